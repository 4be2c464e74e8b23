"""The difference between two targets, or between two campaigns, with its interval."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.tabulator import FIGURES, PARTS, Tabulator
from audiencekit.stats.arrays import FloatArray, ratio, sum_by
from audiencekit.stats.intervals import Interval, Sampled, wilson


def between_targets(tabulator: Tabulator, pair: Groups) -> pl.DataFrame:
    """The first of two groups less the second. Their draws are joint, so overlap is allowed for."""
    figures = tabulator.shares(pair).combined(PARTS)
    draws = None if figures.draws is None else figures.draws[:1] - figures.draws[1:]
    found = Sampled(figures.estimate[:1] - figures.estimate[1:], draws).interval()
    if tabulator.estimate.bootstrapped:
        # A tree that puts both targets in one segment would otherwise be sure that they are equal.
        panelists, population = tabulator.effective_panelists(pair), pair.population
        shared = np.intersect1d(pair.cell[pair.group == 0], pair.cell[pair.group == 1])
        overlap = tabulator.data.cells.population[shared].sum() / np.sqrt(population.prod())
        first, second = (wilson(figures.estimate[k : k + 1].clip(0, 1), panelists[k]) for k in range(2))
        found = found.at_least(first.minus(second, overlap))
    first_name, second_name = pair.labels["target"]
    row = next(pair.blocks(1))
    differences = {name: found.column(place) for place, name in enumerate(FIGURES)}
    return _table(row, first_name, second_name, differences).drop("target")


def between_campaigns(
    first: tuple[Campaign, Tabulator], second: tuple[Campaign, Tabulator], groups: Groups
) -> pl.DataFrame:
    """Each campaign's own interval, combined with the correlation that their common panelists give."""
    tables = []
    for block in groups.blocks():
        one, other = (tabulator.figures(block, tabulator.shares(block)) for _, tabulator in (first, second))
        correlation = np.concatenate([_correlation(first[0], second[0], row) for row in block.blocks(1)])
        differences = {name: one[name].minus(other[name], correlation[:, k]) for k, name in enumerate(FIGURES)}
        tables.append(_table(block, str(first[0].name), str(second[0].name), differences))
    return pl.concat(tables)


def _correlation(first: Campaign, second: Campaign, group: Groups) -> FloatArray:
    """Between the two campaigns' direct counts of each figure in one group."""
    people = int(max(first.person.max(), second.person.max())) + 1
    # One person's place in the roster stands for the household, whichever campaign measured them.
    head = np.arange(people)
    for campaign in (first, second):
        heads = np.zeros(people, np.int64)
        np.maximum.at(heads, campaign.data.panel.household, head[campaign.person])
        head[campaign.person] = heads[campaign.data.panel.household]

    def influence(campaign: Campaign) -> FloatArray:
        panel = campaign.data.panel
        inside = np.isin(panel.cell, group.cell)
        weight, counted = panel.weight[inside], PARTS.T[panel.outcome[inside]]
        residuals = weight[:, None] * (counted - ratio(weight @ counted, weight.sum()))
        return sum_by(head[campaign.person[inside]], residuals, people)

    one, other = influence(first), influence(second)
    return ratio((one * other).sum(0), np.linalg.norm(one, axis=0) * np.linalg.norm(other, axis=0))[None]


def _table(groups: Groups, first: str, second: str, differences: Mapping[str, Interval]) -> pl.DataFrame:
    count = len(groups)
    return groups.interleaved(
        [
            groups.frame(
                {"first": [first] * count, "second": [second] * count, "figure": [name] * count}
                | dict(difference.columns("difference"))
            )
            for name, difference in differences.items()
        ]
    )
