"""What a study costs beyond its fits, and what a second core gives. Also planning and enriched regression."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

import audiencekit as ak
from audiencekit.demo.campaigns import campaign_files
from audiencekit.reach.inputs.two_media import read_two_media
from audiencekit.reach.methods import METHODS
from audiencekit.reach.model.groups import select_groups
from audiencekit.reach.paper.threads import single_threaded
from audiencekit.reach.study.population import Population
from audiencekit.reach.study.replicate import Experiment
from benchmarks.harness import Figure, command_line, seconds

DEMOGRAPHICS, ORDERED = ["age", "gender", "education", "employed"], ["age", "education"]
EXPOSURES = {"tv": "tv_chrome", "online": "online_chrome"}
SIZES = (6000, 13_000)
PAPERS_METHODS = ("deir", "panel_only", "fusion")
ALL_METHODS = ("bayes", *PAPERS_METHODS)


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    files = campaign_files(0)
    paths = [folder / f"study_{name}" for name in ("panel.csv", "online.csv")]
    for path in paths:
        files[path.name.removeprefix("study_")].write_csv(path)
    yield from _against_fits(paths)
    yield from _cores(paths)
    yield from _sizes(paths)
    yield Figure("plan, Python", seconds(lambda: ak.plan_panels(tv=0.7, online=0.1, margin=0.003)), "s")
    yield Figure("plan, command line", command_line("plan", "--tv", 0.7, "--online", 0.1, "--margin", 0.003)[0], "s")
    yield from _regression()


def _study(
    paths: Sequence[Path], methods: Sequence[str], replicates: int, intervals: bool, workers: int, scale: int = 1
) -> None:
    ak.reach_study(
        *paths,
        **EXPOSURES,
        demographics=DEMOGRAPHICS,
        ordered=ORDERED,
        panel_size=SIZES[0] * scale,
        online_panel_size=SIZES[1] * scale,
        methods=methods,
        replicates=replicates,
        intervals=intervals,
        workers=workers,
    )


def _against_fits(paths: Sequence[Path]) -> Iterator[Figure]:
    """A whole study on one core, reading included, over the bare fits to the same panels."""
    panels = read_two_media(*paths, {"demographics": DEMOGRAPHICS, "ordered": ORDERED}, **EXPOSURES)
    population = Population.of(panels.campaign(None).data)
    experiment = Experiment(population, select_groups(population.cells), *SIZES, (), 0)
    for name, methods, replicates, intervals in (
        ("the paper's three methods", PAPERS_METHODS, 300, False),
        ("the default methods, with coverage", ALL_METHODS, 2, True),
    ):
        _study(paths, methods, 2, False, 1)
        ratios = []
        for _ in range(3):
            drawn = [experiment.draw(replicate) for replicate in range(replicates)]
            start = time.process_time()
            with single_threaded(), threadpool_limits(1):
                for data, seed in drawn:
                    for method in methods:
                        METHODS[method].estimate(data, intervals=intervals, seed=seed)
            fitted = time.process_time()
            _study(paths, methods, replicates, intervals, 1)
            ratios.append((time.process_time() - fitted) / (fitted - start))
        yield Figure(f"study replicate / its fits, {name}", float(np.median(ratios)), "x", at_most=1.2)


def _cores(paths: Sequence[Path]) -> Iterator[Figure]:
    """The paper's 1,000 replicates. The first run on two workers pays for starting them."""
    if joblib.cpu_count() < 2:
        return
    one, first, again = (_once(partial(_study, paths, ALL_METHODS, 1000, False, workers)) for workers in (1, 2, 2))
    yield Figure("study of 1,000 replicates and four methods, one core", one, "s")
    yield Figure("study on two cores / one, with the workers' start", one / first, "x", at_least=1.7)
    yield Figure("study on two cores / one, workers already started", one / again, "x", at_least=1.7)
    words = ["study", *paths, "--tv", EXPOSURES["tv"], "--online", EXPOSURES["online"], "--replicates", 20]
    words += ["--demographics", ",".join(DEMOGRAPHICS), "--ordered", ",".join(ORDERED)]
    one, two = (command_line(*words, "--workers", workers)[0] for workers in (1, 2))
    yield Figure("the whole command with coverage, 20 replicates, two cores / one", one / two, "x", at_least=1.7)


def _sizes(paths: Sequence[Path]) -> Iterator[Figure]:
    words = ["study", *paths, "--tv", EXPOSURES["tv"], "--online", EXPOSURES["online"], "--no-intervals"]
    words += ["--demographics", ",".join(DEMOGRAPHICS), "--ordered", ",".join(ORDERED), "--replicates", 100]
    for scale in (1, 10):
        name = f"study of 100 replicates, panels of {SIZES[0] * scale:,} and {SIZES[1] * scale:,}"
        yield Figure(f"{name}, Python", _once(partial(_study, paths, ALL_METHODS, 100, False, 1, scale)), "s")
        sizes = ["--panel-size", SIZES[0] * scale, "--online-panel-size", SIZES[1] * scale]
        yield Figure(f"{name}, command line", command_line(*words, *sizes, "--workers", 1)[0], "s")


def _regression() -> Iterator[Figure]:
    rng, times = np.random.default_rng(0), []
    model = {"outcome": "minutes", "numeric": "income", "categorical": ["age", "region"]}
    for scale in (1, 10):
        samples = [
            pl.DataFrame(
                {
                    "age": rng.integers(6, size=rows).astype(str),
                    "region": rng.integers(12, size=rows).astype(str),
                    "income": rng.lognormal(10, 1, rows),
                    "minutes": rng.gamma(2, 60, rows),
                }
            )
            for rows in (6000 * scale, 100_000 * scale)
        ]
        times.append(seconds(partial(ak.enriched_regression, *samples, **model), 3))
    yield Figure("enriched regression, 6,000 and 100,000 rows, 18 coefficients", times[0], "s")
    yield Figure("enriched regression, ten times the rows / that", times[1] / times[0], "x")


def _once(call: partial[None]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
