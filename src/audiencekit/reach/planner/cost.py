"""What reach cost in each medium, and what the incremental reach would have cost on TV."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.pair import INCREMENTAL, ONLINE, TV
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.tv_curve import CURVES, fit_tv_curves
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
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


def on_tv_columns(
    campaign: Campaign, tabulator: Tabulator, groups: Groups, spend: float, seed: int
) -> dict[str, NDArray[Any]]:
    """The same columns, as groups × 1, for online's incremental reach if more TV had been bought instead."""
    shares, found, notes = tabulator.shares(groups), [], []
    tv_reach = shares.estimate @ tabulator.sets([Figure("reach", TV)])[0]
    for row, care in enumerate(_cares(tabulator, groups, [ONLINE])[:, 0]):
        extra = shares.estimate[row, INCREMENTAL], None if shares.draws is None else shares.draws[row, INCREMENTAL]
        multiples, note = _on_tv(campaign, groups.cell[groups.group == row], tv_reach[row], *extra, seed)
        found.append((multiples.estimate, multiples.low, multiples.high))
        notes.append([f"{note} {care}".strip()])
    both = Interval(*np.stack(found, axis=1)).scaled(spend)
    return _columns(tabulator, groups, both.column(slice(1)), both.column(slice(1, 2)), np.array(notes))


def _cares(tabulator: Tabulator, groups: Groups, media: Sequence[int]) -> NDArray[np.str_]:
    return np.array([[flag and f"Treat with care ({flag})." for flag in row] for row in tabulator.flags(groups, media)])


def _columns(
    tabulator: Tabulator, groups: Groups, amount: Interval, per_reach: Interval, notes: NDArray[np.str_]
) -> dict[str, NDArray[Any]]:
    thousands = groups.population[:, None] / 1000 if tabulator.data.cells.in_people else np.nan
    columns = amount.columns("spend") | per_reach.scaled(0.01).columns("per_point")
    columns |= per_reach.scaled(1 / thousands).columns("per_thousand")
    return {**{key: np.where(np.isinf(values), np.nan, values) for key, values in columns.items()}, "note": notes}


def _on_tv(
    campaign: Campaign, cells: IntArray, tv_reach: float, extra: float, extra_draws: FloatArray | None, seed: int
) -> tuple[Interval, str]:
    """The TV spend that would add one group's incremental reach, in all and per unit of reach, as multiples."""
    panel, tv = campaign.data.panel, campaign.exposures[TV]
    viewers = np.isin(panel.cell, cells) & (tv.count > 0)
    counts, weights = tv.count[viewers], panel.weight[viewers]
    if len(counts) < FEWEST_FOR_CURVE or counts.max() == 1:
        return Interval.from_draws(np.full(2, np.nan), None), "Too few TV viewers in the panel to fit a reach curve."
    # Members of a household may share every exposure, so each household counts once.
    by_household = sum_by(panel.household[viewers], weights, int(panel.household.max()) + 1)
    weights = weights * weights.sum() / (by_household @ by_household)
    curves = fit_tv_curves(counts, weights, tv_reach, np.random.default_rng([seed, 2]))

    def multiples(reach: FloatArray) -> FloatArray:
        spend = curves.extra_spend(reach)
        return np.stack([spend, ratio(spend, reach, np.inf)])

    middle = np.quantile(multiples(np.full(CURVES, extra)), 0.5, axis=1, method="lower")
    found = Interval.from_draws(middle, None if extra_draws is None else multiples(np.resize(extra_draws, CURVES)))
    if np.isinf(middle[0]):
        ceiling = tv_reach + np.median(curves.headroom)
        verdict = f" TV could not have delivered this at any price: its reach levels off at {ceiling:.1%}."
    else:
        verdict = " It may be beyond TV at any price, so there is no upper limit." if np.isinf(found.high[0]) else ""
    return found, EXTRAPOLATION + verdict
