"""Waves with one row for each respondent, 78 weeks × 2,500 respondents × 200 titles, and a schedule's net reach."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from audiencekit.tables import read_table
from benchmarks.harness import Figure, process

WEEKS, INTERVIEWS, TITLES, COVERS = 78, 2500, 200, 8
FIRST_MONDAY = np.datetime64("2024-01-01")


def write_waves(folder: Path, weeks: int = WEEKS) -> None:
    """Synthetic: a file a week, in which a fifth pass each screen and are asked about the eight latest issues."""
    rng, book = np.random.default_rng(0), set()
    (folder / "waves").mkdir()
    for week in range(weeks):
        columns = {
            "respondent": week * INTERVIEWS + np.arange(INTERVIEWS),
            "date": FIRST_MONDAY + 7 * week + rng.integers(0, 7, INTERVIEWS),
            "weight": rng.gamma(8, 1 / 8, INTERVIEWS).round(3),
            "gender": rng.choice(["female", "male"], INTERVIEWS),
        }
        keenness = rng.gamma(3, 1 / 3, INTERVIEWS)
        for title in range(TITLES):
            passed, loyalty = rng.random(INTERVIEWS) < 0.2 * keenness, rng.beta(0.8, 1.5, INTERVIEWS)
            columns[f"s{title}"] = passed.astype(np.int8)
            book.add((f"s{title}", f"Synthetic {title}", None))
            for issue in range(week - COVERS + 1, week + 1):
                read = rng.random(INTERVIEWS) < loyalty * (1 - 0.5 ** (week - issue + 1))
                columns[name := f"c{title}_{issue + COVERS}"] = np.where(passed, read, np.nan).astype(np.float32)
                book.add((name, f"Synthetic {title}", str(FIRST_MONDAY + 7 * issue)))
        frame = pl.DataFrame(columns, nan_to_null=True).cast({pl.Float32: pl.Int8})
        frame.write_csv(folder / "waves" / f"week-{week:02}.csv")
    codebook = pl.DataFrame(list(book), ["column", "title", "issue_date"], orient="row").sort("column")
    codebook.write_csv(folder / "codebook.csv")


def _timed(call):
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    write_waves(folder)
    waves = ak.Waves(folder / "waves", ["gender"], codebook=folder / "codebook.csv")
    files = list((folder / "waves").iterdir())
    _, bare = _timed(lambda: [len(pl.read_csv(file)) for file in files])
    _, checked = _timed(lambda: [len(read_table(file, "waves", ["date"], others=True)) for file in files])
    readings, reduction = _timed(waves.readings)
    yield Figure("Polars reading the 78 files", bare, "s")
    yield Figure("reducing them to readings by gender, over that", reduction / bare, "x", at_most=2)
    yield Figure("the same, over reading them as any table is read", reduction / checked, "x", at_most=2)
    words = "readings", folder / "waves", "--codebook", folder / "codebook.csv", "--by", "gender"
    seconds, memory = process(sys.executable, "-m", "audiencekit", *words, "--output", folder / "readings.parquet")
    yield Figure("the same as a command", seconds, "s")
    yield Figure("the same as a command, peak memory", memory, "MB", at_most=1024)

    totals = readings.table().filter(pl.col("breakdown").is_null(), week=COVERS)
    currency = totals.group_by("title").agg(audience=5e7 * pl.mean("read"))
    result, fit = _timed(lambda: ak.issue_audiences(waves, currency))
    issues = result.table().filter(pl.col("breakdown").is_null()).select("title", "issue_date")
    _, first = _timed(lambda: result.schedule(issues.sample(100, seed=0), by="total"))
    _, again = _timed(lambda: result.schedule(issues.sample(100, seed=0), by="total"))
    yield Figure("the fit, from the files", fit, "s")
    yield Figure("net reach of 100 insertions among 200 titles, over the fit", first / fit, "x", at_most=1)
    yield Figure("the same, over the fit less the reduction", first / (fit - reduction), "x")
    yield Figure("the same, once its titles' duplication is learned", again, "s")
