"""The difference between two targets, or between two campaigns, with its interval."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.stats.arrays import BoolArray, FloatArray, ratio, sum_by
from audiencekit.stats.intervals import Sampled, wilson

Labels = Mapping[str, Sequence[str]]  # columns that name each figure


def between_targets(tabulator: Tabulator, pair: Groups, labels: Labels, wanted: Sequence[Figure]) -> pl.DataFrame:
    """The first of two groups less the second. Their draws are joint, so overlap is allowed for."""
    figures = tabulator.shares(pair).combined(tabulator.sets(wanted))
    draws = None if figures.draws is None else figures.draws[:1] - figures.draws[1:]
    found = Sampled(figures.estimate[:1] - figures.estimate[1:], draws).interval()
    if tabulator.estimate.bootstrapped:
        # A tree that puts both targets in one segment would otherwise be sure that they are equal.
        panelists, population = tabulator.effective_panelists(pair), pair.population
        shared = np.intersect1d(pair.cell[pair.group == 0], pair.cell[pair.group == 1])
        overlap = tabulator.data.cells.population[shared].sum() / np.sqrt(population.prod())
        first, second = (wilson(figures.estimate[k : k + 1].clip(0, 1), panelists[k]) for k in range(2))
        found = found.at_least(first.minus(second, overlap))
    names = {"first": pair.labels["target"][:1], "second": pair.labels["target"][1:]}
    return next(pair.blocks(1)).long({**names, **labels, **found.columns("difference")}).drop("target")


def between_campaigns(
    first: tuple[Campaign, Tabulator],
    second: tuple[Campaign, Tabulator],
    groups: Groups,
    labels: Labels,
    wanted: Sequence[Figure],
) -> pl.DataFrame:
    """Each campaign's own interval, combined with the correlation that their common panelists give."""
    tables, sets, names = [], first[1].sets(wanted), {"first": [str(first[0].name)], "second": [str(second[0].name)]}
    for block in first[1].blocks(groups):
        one, other = (tabulator.figures(block, sets) for _, tabulator in (first, second))
        correlation = np.concatenate([_correlation(first[0], second[0], row, sets) for row in block.blocks(1)])
        tables.append(block.long({**names, **labels, **one.minus(other, correlation).columns("difference")}))
    return pl.concat(tables)


def _correlation(first: Campaign, second: Campaign, group: Groups, sets: BoolArray) -> FloatArray:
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
        weight, counted = panel.weight[inside], sets.T[panel.outcome[inside]]
        residuals = weight[:, None] * (counted - ratio(weight @ counted, weight.sum()))
        return sum_by(head[campaign.person[inside]], residuals, people)

    one, other = influence(first), influence(second)
    return ratio((one * other).sum(0), np.linalg.norm(one, axis=0) * np.linalg.norm(other, axis=0))[None]
