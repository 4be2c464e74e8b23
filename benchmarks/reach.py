"""One campaign's fit, against the paper's method on R's rpart, on synthetic panels and on real surveys."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

import audiencekit as ak
from audiencekit.reach.paper.threads import single_threaded
from benchmarks.harness import Figure, command_line, has_r, rscript, seconds
from benchmarks.panels import EIGHT, Market
from benchmarks.reach_accuracy import Scenario
from benchmarks.surveys import available, ordered, survey

DEIR = {"method": "deir", "intervals": False}
# The columns that stand for online and TV exposure, and the demographics if they are not the usual ones.
SURVEYS = {
    "cces2016": ("prays_daily", "democrat", ("age", "gender", "education", "income")),
    "ces2020_media": ("newspaper_online", "tv_news"),
    "atus_media": ("computer_leisure", "tv_2h_plus"),
}


@dataclass(frozen=True)
class Case:
    """Pairs of a panel and an online panel, and their census."""

    pairs: list[tuple[pl.DataFrame, pl.DataFrame]]
    census: pl.DataFrame

    @classmethod
    def synthetic(cls, market: Market, count: int = 1, scale: int = 1) -> "Case":
        return cls([market.panels(scale, seed) for seed in range(count)], market.census)

    @classmethod
    def surveyed(cls, name: str, data: Path | None) -> "Case":
        scenario = Scenario(name, survey(name, data), *SURVEYS[name])
        return cls(list(scenario.draws(3)), scenario.truth().drop("truth"))

    @property
    def names(self) -> dict[str, list[str]]:
        demographics = self.census.drop("population").columns
        return {"demographics": demographics, "ordered": ordered(demographics)}

    def fit_seconds(self, repeats: int = 21, **options: object) -> float:
        """From data frames to a table by age."""

        def table(pair: tuple) -> pl.DataFrame:
            return ak.incremental_reach(*pair, census=self.census, **self.names, **options).table(by="age")

        return statistics.median(seconds(partial(table, pair), repeats) for pair in self.pairs)

    def command(self, folder: Path, *flags: str) -> tuple[float, float]:
        """The median seconds and peak megabytes of the whole command, on the first pair."""
        _write(folder, *self.pairs[0], self.census)
        files = [folder / "panel_0.csv", folder / "online_0.csv", f"--census={folder / 'census.csv'}"]
        names = [f"--{name}={','.join(values)}" for name, values in self.names.items()]
        return _median_run(["reach", *files, *names, "--by=age", *flags])

    def in_r(self, folder: Path) -> tuple[float, float]:
        """The median seconds of a DEIR fit, and of a whole process that makes one."""
        # The script takes only numbers as ordered.
        levels = {name: self.census[name].unique().sort() for name in self.names["ordered"]}
        coded = [pl.col(name).replace_strict(own, own.rank("dense")) for name, own in levels.items()]
        times = []
        for pair in self.pairs:
            _write(folder, *(frame.with_columns(coded) for frame in (*pair, self.census)))
            start = time.perf_counter()
            (fit,) = rscript("deir.R", folder, ",".join(self.names["demographics"]))
            times.append((fit, time.perf_counter() - start))
        fits, processes = zip(*times, strict=True)
        return statistics.median(fits), statistics.median(processes)


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    usual, tenfold = Case.synthetic(Market.of(), 3), Case.synthetic(Market.of(), scale=10)
    wide, tenth = (Case.synthetic(Market.of(EIGHT, cells=cells)) for cells in (5_400, 540))

    deir, default, wide_default = usual.fit_seconds(**DEIR), usual.fit_seconds(), wide.fit_seconds(3)
    yield Figure("deir without intervals, 96 cells", deir, "s")
    with single_threaded():
        one_thread = usual.fit_seconds(**DEIR)
    yield Figure("the same with its folds in one thread", one_thread, "s")
    yield Figure("default with intervals, 96 cells", default, "s")
    yield Figure("default with intervals, 8 demographics, 5,400 cells", wide_default, "s")
    yield Figure("deir, ten times the people", tenfold.fit_seconds(7, **DEIR) / deir, "x", at_most=10)
    yield Figure("default, ten times the people", tenfold.fit_seconds(7) / default, "x", at_most=10)
    yield Figure("default, ten times the cells", wide_default / tenth.fit_seconds(3), "x", at_most=10)
    cpu, start = time.process_time(), time.perf_counter()
    yield Figure("deir with its bootstrap, 96 cells", Case.synthetic(Market.of()).fit_seconds(3, method="deir"), "s")
    yield Figure("cores busy in the bootstrap", (time.process_time() - cpu) / (time.perf_counter() - start), "x")

    whole, larger = usual.command(folder), tenfold.command(folder)
    yield Figure("audiencekit reach, CSV to table", whole[0], "s")
    yield Figure("audiencekit reach, peak memory", whole[1], "MB")
    with_deir = usual.command(folder, "--method=deir", "--no-intervals")
    yield Figure("audiencekit reach --method deir --no-intervals", with_deir[0], "s")
    yield Figure("audiencekit reach, ten times the people", larger[0] / whole[0], "x", at_most=10)
    yield Figure("audiencekit reach, ten times the people, peak memory", larger[1], "MB")
    yield Figure("audiencekit reach, 8 demographics, peak memory", wide.command(folder)[1], "MB", at_most=1024)
    yield Figure("audiencekit --help", _median_run(["--help"])[0], "s")
    if not has_r("rpart"):
        return

    yield Figure(
        "default on 8 demographics, times faster than R", wide.in_r(folder)[0] / wide_default, "x", at_least=10
    )
    yield from _against_r("synthetic", usual, folder)
    for name in SURVEYS:
        if available(name, data):
            yield from _against_r(name, Case.surveyed(name, data), folder)


def _against_r(name: str, case: Case, folder: Path) -> Iterator[Figure]:
    fit, process = case.in_r(folder)
    yield Figure(f"{name}: R's DEIR fit, {len(case.census)} cells", fit, "s")
    for task, ratio, aim in (
        ("deir without intervals", fit / case.fit_seconds(**DEIR), 300),
        ("default with intervals", fit / case.fit_seconds(), 200),
        ("whole process", process / case.command(folder)[0], 4),
    ):
        yield Figure(f"{name}: {task}, times faster than R", ratio, "x", at_least=aim)


def _write(folder: Path, panel: pl.DataFrame, online: pl.DataFrame, census: pl.DataFrame) -> None:
    """The files as the R script expects them."""
    for name, frame in (("panel_0", panel), ("online_0", online), ("census", census)):
        frame.write_csv(folder / f"{name}.csv")


def _median_run(command: list) -> tuple[float, float]:
    return sorted(command_line(*command) for _ in range(5))[2]
