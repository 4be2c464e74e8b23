"""The main table of TV and online reach."""

import numpy as np
import polars as pl

from audiencekit.reach.model.groups import Column, Groups
from audiencekit.reach.model.outcomes import outcome_sets
from audiencekit.reach.model.pair import FIGURES, INCREMENTAL, ONLINE
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.stats.intervals import Interval, Sampled, wilson

_SETS = outcome_sets(FIGURES.values(), 2)
_INCREMENTAL, _ONLINE = (outcome_sets([FIGURES[name]], 2) for name in ("incremental", "online"))


def pair_rows(tabulator: Tabulator, groups: Groups) -> pl.DataFrame:
    shares, population = tabulator.shares(groups), groups.population
    found = tabulator.figures(groups, _SETS, shares)
    columns: dict[str, Column] = {"population": population}
    for place, name in enumerate(FIGURES):
        columns |= found.column(place).columns(name)
    columns |= _share_of_online(tabulator, groups, shares).columns("share_of_online")
    columns |= _index(tabulator, groups, shares).scaled(100).columns("index")
    for place, name in enumerate(FIGURES):
        columns |= found.column(place).scaled(population).columns(f"{name}_people")
    columns |= {"panelists": tabulator.panelists(groups), "flag": tabulator.flags(groups, [ONLINE])[:, 0].tolist()}
    return groups.frame(columns)


def _share_of_online(tabulator: Tabulator, groups: Groups, shares: Sampled) -> Interval:
    online = shares.combined(_ONLINE)
    found = shares.combined(_INCREMENTAL).over(online).interval().column(0)
    return tabulator.floored(found, tabulator.effective_panelists(groups) * online.estimate[:, 0]).clipped(0, 1)


def _index(tabulator: Tabulator, groups: Groups, shares: Sampled) -> Interval:
    found = shares.combined(_INCREMENTAL).over(tabulator.overall.combined(_INCREMENTAL)).interval().column(0)
    overall = tabulator.overall.estimate[0, INCREMENTAL]
    if not tabulator.estimate.bootstrapped or not overall:
        return found
    # A group can differ from everyone only through those outside it.
    outside = np.sqrt((1 - groups.population / tabulator.everyone.population).clip(0))
    floor = wilson(shares.estimate[:, INCREMENTAL], tabulator.effective_panelists(groups)).scaled(1 / overall)
    low, high = (found.estimate + (end - found.estimate) * outside for end in (floor.low, floor.high))
    return found.at_least(Interval(found.estimate, low, high))
