"""The spread of past campaigns' true figures, and where one campaign stands in it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.norms import quantities
from audiencekit.reach.norms.matching import Match
from audiencekit.reach.norms.pools import Pool, Pools
from audiencekit.reach.norms.quantities import FIGURES, Quantity, on_log_scale, on_own_scale
from audiencekit.stats.intervals import Interval

QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
_LABELS = dict.fromkeys(("category", "medium", "added_to", "figure"), pl.String) | {"campaigns": pl.Int64}
_PLACING = [name + end for name in ("value", "percentile") for end in ("", "_low", "_high")]


def quartiles(pools: Pools) -> pl.DataFrame:
    wanted = [quantity for quantity in quantities.figures(pools.history.media) if quantity in pools.evidence]
    rows = [_row(quantity, pool) for quantity in wanted for pool in pools.each_category(quantity)]
    found = pl.DataFrame(rows, _LABELS | dict.fromkeys(QUARTILES, pl.Float64))
    return found.sort("category", maintain_order=True)


def placing(match: Match, tabulator: Tabulator, spend: Mapping[str, float]) -> pl.DataFrame:
    media, overall, rows = tabulator.data.media, tabulator.overall, []
    for quantity in quantities.figures(media):
        measure, medium = quantity.measure, quantity.media[-1]
        if (measure == FIGURES[-1] and medium not in spend) or not (pool := match.pool(quantity)):
            continue
        shares = overall.combined(quantities.figure_sets(media, medium))
        draws = None if shares.draws is None else on_log_scale(measure, shares.draws[0], spend.get(medium))
        found = Interval.from_draws(on_log_scale(measure, shares.estimate[0], spend.get(medium)), draws)
        ends = np.array([found.estimate, found.low, found.high])
        figures = [*on_own_scale(measure, ends), *(100 * pool.ensemble.share_below(ends))]
        rows.append(_row(quantity, pool) | dict(zip(_PLACING, figures, strict=True)))
    return pl.DataFrame(rows, _LABELS | dict.fromkeys([*QUARTILES, *_PLACING], pl.Float64)).fill_nan(None)


def _row(quantity: Quantity, pool: Pool) -> dict[str, Any]:
    *before, medium = quantity.media
    values = on_own_scale(quantity.measure, pool.ensemble.quantiles(np.array([*QUARTILES.values()])))
    labels = pool.category, medium, " + ".join(before), quantity.measure, len(pool)
    return dict(zip([*_LABELS, *QUARTILES], [*labels, *values.tolist()], strict=True))
