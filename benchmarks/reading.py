"""Reading each format against its library's bare read, and the growth of CSV and magazine waves. Data are synthetic."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import narwhals as nw
import numpy as np
import polars as pl
import pyreadstat
from python_calamine import load_workbook

import audiencekit as ak
from audiencekit.tables import read_table, scan_table
from benchmarks.harness import Figure, command_line, seconds

DEMOGRAPHICS = ["age", "gender", "education", "employed"]
AGES = ["18-24", "25-34", "35-44", "45-54", "55-64", "65+"]
FORMATS: dict[str, tuple[Callable[..., object], Callable[..., object]]] = {
    "csv": (pl.DataFrame.write_csv, pl.read_csv),
    "parquet": (pl.DataFrame.write_parquet, pl.read_parquet),
    "xlsx": (
        pl.DataFrame.write_excel,
        lambda path: load_workbook(path).get_sheet_by_index(0, load_merged_cells=False).to_python(),
    ),
    "sav": (pyreadstat.write_sav, partial(pyreadstat.read_sav, output_format="polars")),
    "dta": (pyreadstat.write_dta, partial(pyreadstat.read_dta, output_format="polars")),
}


def people(size: int) -> pl.DataFrame:
    rng = np.random.default_rng(size)
    return pl.DataFrame(
        {
            "age": pl.Series(AGES).gather(rng.integers(6, size=size)),
            "gender": pl.Series(["female", "male"]).gather(rng.integers(2, size=size)),
            "education": rng.integers(1, 5, size),
            **{name: rng.integers(2, size=size) for name in ("employed", "tv", "online")},
        }
    )


def waves(weeks: int, respondents: int = 500, titles: int = 10, covers: int = 8) -> pl.DataFrame:
    """A third pass each title's screen and see its latest covers. The others have one row for the title."""
    rng = np.random.default_rng(weeks)
    rows = people(weeks * respondents).select("age", "gender").with_row_index("respondent")
    day = pl.date(2020, 1, 6) + pl.duration(weeks=pl.col("respondent") // respondents)
    rows = rows.with_columns(date=day, weight=rng.lognormal(0, 0.3, len(rows)).round(4))
    rows = rows.join(pl.DataFrame({"title": [f"Title {number}" for number in range(titles)]}), how="cross")
    rows = rows.with_columns(screened_in=rng.random(len(rows)) < 1 / 3)
    rows = rows.with_columns(old=pl.when("screened_in").then(pl.lit(list(range(covers))))).explode(
        "old", keep_nulls=True
    )
    read = pl.when("screened_in").then(pl.Series(rng.random(len(rows)) < 0.4))
    return rows.with_columns(issue_date=pl.col("date") - pl.duration(weeks="old"), read=read).drop("old")


def read_panel(source: object) -> None:
    table = read_table(source, "panel", [*DEMOGRAPHICS, "tv", "online"])
    for column in DEMOGRAPHICS:
        table.levels(column)
    table.exposures("tv")
    table.exposures("online")


def count_online(source: object) -> None:
    scan = scan_table(source, "online panel", [*DEMOGRAPHICS, "online"])
    cells = scan.collect(scan.frame.group_by(*DEMOGRAPHICS, "online").agg(people=nw.len()))
    for column in DEMOGRAPHICS:
        cells.levels(column)
    cells.exposures("online")


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    panel, online = people(6_000), people(13_000)
    both = seconds(lambda: (read_panel(panel), count_online(online)), 50)
    yield Figure("reading 6,000 and 13,000 people from Polars frames", both, "s")
    yield from _formats(folder)
    yield from _streamed_text(folder)
    yield from _waves(folder)


def _formats(folder: Path) -> Iterator[Figure]:
    for extension, (write, bare) in FORMATS.items():
        path, times = folder / f"panel.{extension}", []
        for size in (6_000, 60_000):
            write(people(size), path)
            times.append(seconds(partial(read_panel, path), 3))
        yield Figure(f"60,000 panelists from .{extension}, checked", times[1], "s")
        yield Figure("  over the library's bare read", times[1] / seconds(partial(bare, path), 3), "x")
        yield Figure("  over a tenth of the rows", times[1] / times[0], "x", at_most=12)


def _streamed_text(folder: Path) -> Iterator[Figure]:
    path, times = folder / "online.csv", []
    for size in (1_000_000, 10_000_000):
        people(size).write_csv(path)
        times.append(seconds(partial(count_online, path), 1))
    bare = seconds(lambda: pl.scan_csv(path).group_by(*DEMOGRAPHICS, "online").len().collect(), 1)
    yield Figure("counting 10 million people in a CSV file", times[1], "s")
    yield Figure("  over Polars' bare group-by", times[1] / bare, "x")
    yield Figure("  over a tenth of the rows", times[1] / times[0], "x", at_most=12)


def _waves(folder: Path) -> Iterator[Figure]:
    path, reductions, commands = folder / "waves.csv", [], []
    for weeks in (13, 130):
        rows = waves(weeks)
        rows.write_csv(path)
        reductions.append(seconds(ak.Waves(rows, by=["age", "gender"]).readings, 3))
        commands.append(command_line("issues", path, "--waves", "--by=age,gender", "--output", folder / "issues.csv"))
    yield Figure(f"reducing {len(rows):,} rows of waves to a total and two breakdowns", reductions[1], "s")
    yield Figure("  over a tenth of the rows", reductions[1] / reductions[0], "x", at_most=12)
    yield Figure("audiencekit issues --waves on the same rows as CSV", commands[1][0], "s")
    yield Figure("  over a tenth of the rows", commands[1][0] / commands[0][0], "x", at_most=12)
    yield Figure("  peak memory", commands[1][1], "MB")
