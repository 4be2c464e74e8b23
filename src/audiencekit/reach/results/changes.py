"""A what-if beside the actual campaign."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.adjust.scaling import Scaling
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.results.best_split import BestSplit
from audiencekit.report.result import Result
from audiencekit.stats.intervals import Interval


def change_rows(
    scaling: Scaling,
    tabulator: Tabulator,
    groups: Groups,
    labels: Mapping[str, Sequence[str]],
    figures: Sequence[Figure],
) -> pl.DataFrame:
    """The two share their draws, so a change is far surer than either figure."""
    sets, same = tabulator.sets(figures), np.ones(len(scaling.asked))
    before, after = replace(scaling, asked=same).along(groups, [same, scaling.asked])
    actual, moved = before.combined(sets), after.combined(sets)
    draws = None if actual.draws is None or moved.draws is None else moved.draws - actual.draws
    # A figure that the what-if leaves alone differs only by rounding.
    moves = np.abs(moved.estimate - actual.estimate) > 1e-12
    change = Interval.from_draws(moved.estimate - actual.estimate, draws).scaled(moves.astype(float))
    columns = tabulator.figures(groups, sets, after).columns("what_if") | change.columns("change")
    columns |= change.scaled(groups.population[:, None]).columns("change_people")
    flags = tabulator.flags(groups, [figure.medium for figure in figures])
    flags = np.where(
        np.char.endswith(flags, "incremental panelists") & [each.kind != "incremental" for each in figures], "", flags
    )
    return groups.long({**labels, "actual": actual.estimate, **columns, "flag": flags})


def stacked(frames: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Each scenario's rows, after its name."""
    if any("scenario" in frame.columns for frame in frames.values()):
        raise InputError('The demographic "scenario" has the name of a column in the results. Rename it.')
    return pl.concat(frame.select(pl.lit(name).alias("scenario"), pl.all()) for name, frame in frames.items())


def named_scenarios(scaling: Scaling, scenarios: Any) -> dict[str, Any]:
    if isinstance(scenarios, Result):
        scenarios = [scenarios]
    if not isinstance(scenarios, Mapping):
        kinds = ["Best split" if isinstance(each, BestSplit) else "What-if" for each in scenarios]
        names = (
            f"{kind} {kinds[:n].count(kind)}" if kinds.count(kind) > 1 else kind for n, kind in enumerate(kinds, 1)
        )
        scenarios = dict(zip(names, scenarios, strict=True))
    for name, each in scenarios.items():
        own = getattr(each.what_if if isinstance(each, BestSplit) else each, "scaling", None)
        if (
            own is None
            or not np.array_equal(own.start.shares, scaling.start.shares)
            or (own.official != scaling.official).any()
        ):
            raise InputError(f'The scenario "{name}" is not a result of this fit\'s what_if or best_split.')
    return {str(name): each for name, each in scenarios.items()}
