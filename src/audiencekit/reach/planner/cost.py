"""What reach cost in each medium, and what the incremental reach would have cost on TV."""

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.tabulator import Tabulator, figure_of
from audiencekit.reach.planner.spend import Spend
from audiencekit.reach.planner.tv_curve import CURVES, fit_tv_curves
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
from audiencekit.stats.intervals import Interval

FEWEST_FOR_CURVE = 50
EXTRAPOLATION = "Extrapolation from the panel's TV frequencies."


def cost_table(campaign: Campaign, tabulator: Tabulator, groups: Groups, spend: Spend, seed: int) -> pl.DataFrame:
    """The whole spend is set against each group's reach, as it is when a campaign is bought for that target."""
    if not spend:
        raise InputError("Cost needs what was spent. Give tv_spend, online_spend or both.")
    return pl.concat(_costs(campaign, tabulator, block, spend, seed) for block in groups.blocks())


def _costs(campaign: Campaign, tabulator: Tabulator, groups: Groups, spend: Spend, seed: int) -> pl.DataFrame:
    shares = tabulator.shares(groups)
    figures = tabulator.figures(groups, shares)
    thousands = groups.population / 1000 if campaign.data.cells.in_people else np.full(len(groups), np.nan)

    def rows(name: str, amount: Interval, per_reach: Interval, notes: list[str]) -> pl.DataFrame:
        columns = amount.columns("spend") | per_reach.scaled(0.01).columns("per_point")
        columns |= per_reach.scaled(1 / thousands).columns("per_thousand")
        finite = {key: np.where(np.isinf(values), np.nan, values) for key, values in columns.items()}
        return groups.frame({"reach": [name] * len(groups), **finite, "note": notes})

    tables = []
    flags = [flag and f"Treat with care ({flag})." for flag in tabulator.flags(groups)]
    for name, spent in (("tv", spend.tv), ("online", spend.online), ("incremental", spend.online)):
        if spent is not None:
            reach, amount = figures[name], np.full(len(groups), spent, float)
            per_reach = Interval(*(ratio(spent, end, np.inf) for end in (reach.estimate, reach.high, reach.low)))
            cares = flags if name == "incremental" else [""] * len(groups)
            notes = [
                care if share else "Nobody was reached." for care, share in zip(cares, reach.estimate, strict=True)
            ]
            tables.append(rows(name, Interval(amount, amount, amount), per_reach, notes))
    if spend.tv is not None and campaign.tv.has_frequency:
        gained = figure_of(shares, "incremental")
        draws = [None] * len(groups) if gained.draws is None else list(gained.draws[:, 0])
        found = [
            _on_tv(campaign, groups.cell[groups.group == row], figures["tv"].estimate[row], *extra, seed)
            for row, extra in enumerate(zip(gained.estimate[:, 0], draws, strict=True))
        ]
        both = Interval(*np.stack([(one.estimate, one.low, one.high) for one, _ in found], axis=1)).scaled(spend.tv)
        notes = [f"{note} {flag}".strip() for (_, note), flag in zip(found, flags, strict=True)]
        tables.append(rows("incremental on tv", both.column(0), both.column(1), notes))
    return groups.interleaved(tables)


def _on_tv(
    campaign: Campaign, cells: IntArray, tv_reach: float, extra: float, extra_draws: FloatArray | None, seed: int
) -> tuple[Interval, str]:
    """The TV spend that would add one group's incremental reach, in all and per unit of reach, as multiples."""
    panel = campaign.data.panel
    viewers = np.isin(panel.cell, cells) & (campaign.tv.count > 0)
    counts, weights = campaign.tv.count[viewers], panel.weight[viewers]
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
