"""Issue audiences for 200 titles × 12 groups × 52 issues × 8 weeks, against lme4 and at ten times the issues."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, command_line, has_r, rscript, seconds
from benchmarks.magazines import Survey, currency_for

FULL = Survey(titles=200, groups=12, issues=52, sample_size=400)
ANALYSES = ("persistence", "pace_test", "titles", "accumulation", "mri_working", "seasonality", "year_on_year")


def _written(survey: Survey, folder: Path) -> tuple[Path, Path]:
    readings = survey.draw(0).drop("truth")
    paths = (folder / f"{name}-{survey.titles}-{survey.issues}.csv" for name in ("readings", "currency"))
    readings.write_csv(readings_path := next(paths))
    currency_for(readings).write_csv(currency_path := next(paths))
    return readings_path, currency_path


def _lme4_seconds(folder: Path) -> float:
    """The median time of one series' fit. The script times twenty, so two titles are enough to hand it."""
    readings, _ = _written(replace(FULL, titles=2), folder)
    return rscript("lme4.R", readings)[0]


def _analyses(result: ak.IssueAudiences) -> dict[str, float]:
    """Timed once each, since a result keeps what it has worked out."""
    schedule = (
        result.table().filter(pl.col("breakdown").is_null()).select("title", "issue_date", cost=1).gather_every(5)
    )
    calls = {name: getattr(result, name) for name in ANALYSES} | {
        "schedule": lambda: result.schedule(schedule, by="week")
    }
    times = {}
    for name, call in calls.items():
        start = time.perf_counter()
        call()
        times[name] = time.perf_counter() - start
    return times


def _full_size(folder: Path) -> Iterator[Figure]:
    readings, currency = _written(FULL, folder)
    series = FULL.titles * FULL.groups
    first, second = folder / "first.csv", folder / "second.csv"
    command, memory = command_line("issues", readings, "--currency", currency, "--output", first)
    yield Figure("the command, with a currency", command, "s")
    yield Figure("the command, peak memory", memory, "MB", at_most=1024)
    again, memory = command_line("issues", readings, "--currency", currency, "--previous", first, "--output", second)
    yield Figure("the command with --previous, over without", again / command, "x")
    yield Figure("the command with --previous, peak memory", memory, "MB", at_most=1024)

    python = seconds(lambda: ak.issue_audiences(readings).table(), repeats=1)
    yield Figure("2,400 series from CSV, bayes", python, "s")
    for method in ("mri", "raw"):
        call = lambda method=method: ak.issue_audiences(readings, method=method).table()  # noqa: E731
        yield Figure(f"2,400 series from CSV, {method}", seconds(call, repeats=1), "s")

    if has_r("lme4"):
        lme4 = _lme4_seconds(folder)
        yield Figure("lme4, one series", lme4, "s")
        yield Figure("faster than lme4 per series, Python", lme4 * series / python, "x", at_least=20)
        yield Figure("faster than lme4 per series, the whole command", lme4 * series / command, "x", at_least=20)


def _tenfold(folder: Path) -> Iterator[Figure]:
    # Two years, so that the seasonal tables have work to do at both sizes.
    usual = replace(FULL, titles=10, issues=104)
    times = []
    for survey in (usual, replace(usual, issues=1040)):
        readings, currency = _written(survey, folder)
        python = seconds(lambda paths=(readings, currency): ak.issue_audiences(*paths).table(), repeats=1)
        command, _ = command_line("issues", readings, "--currency", currency, "--output", folder / "issues.csv")
        times.append({"Python": python, "the command": command, **_analyses(ak.issue_audiences(readings, currency))})
    for name in ANALYSES:
        yield Figure(f"{name}, over the estimate", times[0][name] / times[0]["Python"], "x")
    for name, before in times[0].items():
        yield Figure(f"ten times the issues: {name}", times[1][name] / before, "x", at_most=15)


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    yield from _full_size(folder)
    yield from _tenfold(folder)
