"""What reach cost in each medium, and what the incremental reach would have cost on TV."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.adjust.scaling import Scaling
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, ONLINE, TV, TV_ONLY
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.curves import crossing
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Interval

FEWEST_FOR_CURVE = 50
EXTRAPOLATION = "Extrapolation from the panel's TV frequencies."


def paid_for(figures: Iterable[Figure], media: Sequence[str], spend: Mapping[str, float]) -> dict[Figure, float]:
    """The figures whose medium has a known spend, with that spend."""
    if not spend:
        pair = " For TV and online, give tv_spend or online_spend." if tuple(media) == ("tv", "online") else ""
        raise InputError(f'Cost needs what was spent, as in --spend "{media[0]}=9000000".{pair}')
    return {figure: spend[media[figure.medium]] for figure in figures if media[figure.medium] in spend}


def cost_columns(tabulator: Tabulator, groups: Groups, paid: Mapping[Figure, float]) -> dict[str, NDArray[Any]]:
    """Groups × figures. The whole spend is set against each group's reach, as when it is bought for that target."""
    reach = tabulator.figures(groups, tabulator.sets(paid))
    spent = np.tile(np.array(list(paid.values()), float), (len(groups), 1))
    per_reach = Interval(*(ratio(spent, end, np.inf) for end in (reach.estimate, reach.high, reach.low)))
    cares = _cares(tabulator, groups, [figure.medium for figure in paid])
    cares = np.where([figure.kind == "incremental" for figure in paid], cares, "")
    notes = np.where(reach.estimate > 0, cares, "Nobody was reached.")
    return _columns(tabulator, groups, Interval(spent, spent, spent), per_reach, notes)


def delivery_cost_columns(
    campaign: Campaign, groups: Groups, paid: Mapping[Figure, float], delivery: pl.DataFrame | None
) -> dict[str, FloatArray]:
    """Groups × figures, known for the whole reach of a medium that has counts of exposures."""
    data, grps = campaign.data, np.full((3, len(groups), len(paid)), np.nan)
    for place, (kind, medium) in enumerate(paid):
        if kind == "reach" and delivery is not None and campaign.exposures[medium].has_frequency:
            own = delivery.filter(medium=data.media[medium])
            grps[:, :, place] = own.select("grps", "grps_high", "grps_low").to_numpy().T
    per_grp = Interval(*(np.array(list(paid.values())) / np.where(grps > 0, grps, np.nan)))
    thousands = groups.population[:, None] / 100_000 if data.cells.in_people else np.nan  # of impressions in a GRP
    return per_grp.scaled(1 / thousands).columns("per_thousand_impressions") | per_grp.columns("per_grp")


def on_tv_columns(scaling: Scaling, tabulator: Tabulator, groups: Groups, spend: float) -> dict[str, NDArray[Any]]:
    """The same columns, as groups × 1, for online's incremental reach if more TV had been bought instead."""
    most = max(scaling.most(TV), 1)
    # Close together where the curve bends most, since it is taken as straight between them.
    factors = most ** np.linspace(0, 1, 25) ** 2
    along = scaling.along(groups, (np.array([factor, 1]) for factor in factors))
    # The estimate goes first among its draws. Arrays are then factors × groups × outcomes × draws.
    shares = np.array([np.dstack([each.estimate, *([] if each.draws is None else [each.draws])]) for each in along])
    tv, extra = shares[:, :, TV_ONLY] + shares[:, :, BOTH], shares[0, :, INCREMENTAL].clip(0)
    multiple = crossing(factors - 1, tv - tv[0] - extra)
    both = spend * np.stack([multiple, ratio(multiple, extra, np.inf)], axis=1)
    found = Interval.from_draws(both[..., 0], both[..., 1:] if both.shape[2] > 1 else None)

    viewers = groups.total(tabulator.data.panel_counts.people[:, [TV_ONLY, BOTH]].sum(1))
    found = found.scaled(np.where(viewers < FEWEST_FOR_CURVE, np.nan, 1)[:, None])
    beyond = f"{most:.2g} times the TV delivery, which is as far as the panel's frequencies can be taken."
    reasons = {
        "Too few TV viewers in the panel to fit a reach curve.": viewers < FEWEST_FOR_CURVE,
        f"No figure: it would take more than {beyond}": np.isinf(found.estimate[:, 0]),
        f"{EXTRAPOLATION} No upper limit: it may take more than {beyond}": np.isinf(found.high[:, 0]),
    }
    notes = np.select(list(reasons.values()), list(reasons), EXTRAPOLATION)[:, None]
    notes = np.char.strip(notes + " " + _cares(tabulator, groups, [ONLINE]))
    return _columns(tabulator, groups, found.column(slice(1)), found.column(slice(1, 2)), notes)


def _cares(tabulator: Tabulator, groups: Groups, media: Sequence[int]) -> NDArray[np.str_]:
    return np.array([[flag and f"Treat with care ({flag})." for flag in row] for row in tabulator.flags(groups, media)])


def _columns(
    tabulator: Tabulator, groups: Groups, amount: Interval, per_reach: Interval, notes: NDArray[np.str_]
) -> dict[str, NDArray[Any]]:
    thousands = groups.population[:, None] / 1000 if tabulator.data.cells.in_people else np.nan
    columns = amount.columns("spend") | per_reach.scaled(0.01).columns("per_point")
    columns |= per_reach.scaled(1 / thousands).columns("per_thousand")
    return {**{key: np.where(np.isinf(values), np.nan, values) for key, values in columns.items()}, "note": notes}
