"""A simulation study on the user's own panels, or on a survey taken as the population."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from numbers import Integral
from typing import Unpack

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.request import Names, PanelOptions
from audiencekit.reach.inputs.shapes import PanelLike, SourceLike, several
from audiencekit.reach.inputs.two_media import read_two_media
from audiencekit.reach.methods import MethodLike, MethodName
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.groups import By, select_groups
from audiencekit.reach.study.population import Population
from audiencekit.reach.study.replicate import Experiment
from audiencekit.reach.study.result import Study
from audiencekit.reach.study.running import run_replicates
from audiencekit.reach.study.summary import summarise
from audiencekit.record import Record

METHODS: tuple[MethodName, ...] = ("bayes", "deir", "panel_only", "fusion")
LIMITS = {
    "panel_size": (100, 1_000_000),
    "online_panel_size": (0, 10**10),
    "replicates": (2, 100_000),
    "workers": (1, 256),
}
# With fewer incrementally reached people than this in a cell on average, the truth is mostly sampling noise.
FEWEST_EVENTS_IN_A_CELL = 5


def reach_study(
    panel: PanelLike,
    online_panel: SourceLike | None = None,
    *,
    tv: Names = "tv",
    online: Names = "online",
    campaigns: Names | None = None,
    methods: MethodLike | Sequence[MethodLike] = METHODS,
    panel_size: int | None = None,
    online_panel_size: int | None = None,
    replicates: int = 100,
    by: By = None,
    intervals: bool = True,
    seed: int = 0,
    workers: int | None = None,
    **options: Unpack[PanelOptions],
) -> Study:
    """Take the data as the population, draw new panels from it many times, and score each method on them.

    The panels, census and campaigns are given as for `campaign_reach`.

    Args:
        panel: The population, whose incremental reach is the truth: a single-source panel or a large survey.
        online_panel: The population that online panels are drawn from. Without it they come from `panel`, unbiased.
        methods: Names of methods, and `DeirOptions` for variants of DEIR.
        panel_size: People in each simulated panel. With both panels given, as many as `panel` has by default.
        online_panel_size: The same for each simulated online panel.
        replicates: How many pairs of panels to draw.
        by: The groups that are scored beside cells and the total. By default, those of the first demographic.
        intervals: Also measure coverage. For a tree method that takes a bootstrap in every replicate.
        seed: Fixes the random draws.
        workers: Processes to use, by default one for each core. The result does not depend on it.

    Example:
        >>> import audiencekit as ak
        >>> columns = {"tv": "tv_chrome", "online": "online_chrome", "demographics": "age"}
        >>> study = ak.reach_study("panel.csv", "online.csv", **columns, methods="bayes", replicates=3, workers=1)
        >>> study.table()["method"].unique().to_list()
        ['bayes']
    """
    counts = {"panel_size": panel_size, "online_panel_size": online_panel_size, "replicates": replicates}
    _check_counts({**counts, "workers": workers})
    if online_panel is None and None in (panel_size, online_panel_size):
        raise InputError(
            "With no online panel, both panels are drawn from the one table. Give the sizes to simulate as"
            " panel_size and online_panel_size, such as 6000 and 13000."
        )
    chosen = _by_label(methods, intervals, seed)
    panels = read_two_media(panel, online_panel, options, tv, online, campaigns)
    by = by or several(options["demographics"])[0]

    experiments, records = {}, []
    for name in panels.campaigns:
        campaign = panels.campaign(name)
        label, data = panels.label(name), campaign.data
        population = Population.of(data)
        experiment = Experiment(
            population,
            select_groups(population.cells, by),
            len(data.panel.cell) if panel_size is None else int(panel_size),
            round(sum(source.counts.people.sum() for source in data.sources))
            if online_panel_size is None
            else int(online_panel_size),
            tuple(chosen.values()),
            seed,
        )
        experiments[label] = experiment
        records += [campaign.record, _describe(label, data, experiment)]
    records.append(_thin_truths({name: each.population for name, each in experiments.items()}))

    with closing(run_replicates(list(experiments.values()), replicates, workers)) as scores:
        parts = [summarise(name, list(chosen), each, islice(scores, replicates)) for name, each in experiments.items()]
        next(scores, None)  # run to its end, the pool keeps its workers for the next study
    given = Record.of_options(methods=list(chosen), **counts, by=by, intervals=intervals, seed=seed)
    summary, each_replicate = (pl.concat(frames) for frames in zip(*parts, strict=True))
    return Study(_without_repeats(sum(records, Record()) + given), summary, each_replicate)


def _check_counts(counts: dict[str, int | None]) -> None:
    for name, count in counts.items():
        least, most = LIMITS[name]
        if (count is not None or name == "replicates") and not (isinstance(count, Integral) and least <= count <= most):
            raise InputError(f"{name} cannot be {count!r}. Give a whole number from {least:,} to {most:,}.")


def _by_label(methods: MethodLike | Sequence[MethodLike], intervals: bool, seed: int) -> dict[str, Settings]:
    given = [methods] if isinstance(methods, str) or not isinstance(methods, Sequence) else methods
    chosen = {each.method.label: each for each in (Settings.of(method, intervals, seed) for method in given)}
    if not chosen:
        raise InputError("No method is given. Name at least one in methods.")
    return chosen


def _describe(name: str, data: ReachData, experiment: Experiment) -> Record:
    """What a reader must know about a campaign's population, which is refused if it has nothing to estimate."""
    population = experiment.population
    if not population.cells.population @ population.truth:
        raise InputError(
            f'Nobody in campaign "{name}" was reached online and not by TV, so an error cannot be set against'
            " the truth. Leave that campaign out."
        )
    adjustments = [f"Each replicate draws {experiment.panel_size:,} panelists and {experiment.online_size:,} online."]
    if not data.sources and experiment.online_size:
        adjustments.append("Both panels are drawn from one population, so the online panel has no bias.")
    if lost := 1 - population.cells.population.sum() / data.cells.population.sum():
        adjustments.append(
            f"{lost:.2%} of the population is in cells with no panelist and no known truth, and is left out."
        )
    return Record(adjustments=tuple(adjustments))


def _thin_truths(populations: dict[str, Population]) -> Record:
    thin = [name for name, population in populations.items() if population.events_in_a_cell < FEWEST_EVENTS_IN_A_CELL]
    warning = (
        f"The truth for {listed(thin)} rests on under {FEWEST_EVENTS_IN_A_CELL} incrementally reached people a cell, so"
        " its cells differ largely by chance. That favours methods which follow the panel closely, and counts as bias"
        " in those which smooth. Go by the errors of groups and the total, or take a larger survey as the population."
    )
    return Record(warnings=(warning,) if thin else ())


def _without_repeats(record: Record) -> Record:
    """Campaigns share their files, so their records repeat each other."""
    return replace(
        record,
        inputs=tuple(dict.fromkeys(record.inputs)),
        dropped=tuple(dict.fromkeys(record.dropped)),
        adjustments=tuple(dict.fromkeys(record.adjustments)),
        warnings=tuple(dict.fromkeys(record.warnings)),
    )
