"""Every method's incremental reach, side by side."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.pair import FIGURES, Pair, as_pair
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.paper.closed_forms import ASSUMPTIONS, closed_forms
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.intervals import Interval, wilson


def comparison_table(data: ReachData, fits: Mapping[Method, Tabulator], groups: Groups) -> pl.DataFrame:
    tables, pair = [], as_pair(data)
    # Targets can overlap, and a closed form takes one group for each cell.
    for block in groups.blocks(1 if "target" in groups.labels else 128):
        rows = [
            (method.name, method.assumption, fit.figures(block, fit.sets([FIGURES["incremental"]])))
            for method, fit in fits.items()
        ]
        names, assumptions, found = zip(*rows, *_closed_forms(pair, block), strict=True)
        figures = Interval.side_by_side(found).columns("incremental")
        tables.append(block.long({"method": names, **figures, "assumption": assumptions}))
    return pl.concat(tables)


def _closed_forms(data: Pair, groups: Groups) -> Iterator[tuple[str, str, Interval]]:
    group = np.full(len(data.cells), -1)
    group[groups.cell] = groups.group
    for name, (share, error) in closed_forms(data, group, len(groups)).items():
        # With one panel there is nothing to pool, and these would repeat the other two.
        if data.sources or name not in ("ida", "ida_and_cia"):
            yield name, ASSUMPTIONS[name], _around(share[:, None], error[:, None])


def _around(share: FloatArray, error: FloatArray) -> Interval:
    """Wilson's interval at the sample size that the standard error implies, which suits rare events."""
    inside = wilson(share, ratio(share * (1 - share), error**2))
    at_edge = (share == 0) | (share == 1)
    low = np.where(at_edge, share - NORMAL_95 * error, inside.low)
    return Interval(share, low, np.where(at_edge, share + NORMAL_95 * error, inside.high)).clipped(0, 1)
