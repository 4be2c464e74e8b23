"""Every method's incremental reach, side by side."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.paper.closed_forms import ASSUMPTIONS, closed_forms
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.intervals import Interval, wilson

BORROWS = {
    "bayes": "borrows from the online panel and from independence as far as the data allow",
    "deir": "borrows from the online panel and from independence by cross-validated weights",
    "panel_only": "none, apart from equal reach within each segment",
    "fusion": ASSUMPTIONS["ida_and_cia"],
    "odds_ratio_fusion": ASSUMPTIONS["ida"],
}


def comparison_table(data: ReachData, fits: Mapping[str, Tabulator], groups: Groups) -> pl.DataFrame:
    tables = []
    # Targets can overlap, and a closed form takes one group for each cell.
    for block in groups.blocks(1) if "target" in groups.labels else groups.blocks():
        found = [(name, fit.figures(block, fit.shares(block))["incremental"]) for name, fit in fits.items()]
        rows = [
            block.frame(
                {
                    "method": [name] * len(block),
                    **incremental.columns("incremental"),
                    "assumption": [(BORROWS | ASSUMPTIONS)[name]] * len(block),
                }
            )
            for name, incremental in [*found, *_closed_forms(data, block)]
        ]
        tables.append(block.interleaved(rows))
    return pl.concat(tables)


def _closed_forms(data: ReachData, groups: Groups) -> Iterator[tuple[str, Interval]]:
    group = np.full(len(data.cells), -1)
    group[groups.cell] = groups.group
    for name, (share, error) in closed_forms(data, group, len(groups)).items():
        # With one panel there is nothing to pool, and these would repeat the other two.
        if data.has_online_panel or name not in ("ida", "ida_and_cia"):
            yield name, _around(share, error)


def _around(share: FloatArray, error: FloatArray) -> Interval:
    """Wilson's interval at the sample size that the standard error implies, which suits rare events."""
    inside = wilson(share, ratio(share * (1 - share), error**2))
    at_edge = (share == 0) | (share == 1)
    low = np.where(at_edge, share - NORMAL_95 * error, inside.low)
    return Interval(share, low, np.where(at_edge, share + NORMAL_95 * error, inside.high)).clipped(0, 1)
