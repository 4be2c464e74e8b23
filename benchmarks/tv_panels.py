"""A synthetic TV panel: the join of sessions to spots against DuckDB's, and partial reporters against a known truth."""

import datetime as dt
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, seconds

START, DAYS, CHANNELS = dt.datetime(2026, 3, 2, 6), 28, 60
KNOWN = ("daily weights", "days", "days, with no dates")


def partial_panel(known: str, size: int, seed: int) -> tuple[ak.Logged, float, float]:
    """A panel with its reach had everyone always reported, and as logged. Rates are not gamma, and days differ."""
    rng = np.random.default_rng(seed)
    age = rng.integers(0, 3, size)
    rate = (rng.random(size) > 0.12) * rng.lognormal(-3.2 + 0.5 * age, 1.0)
    schedule = np.repeat([2.0, 1.0, 0.3, 0.7], 7) * np.tile([1, 1, 1, 1, 1, 1.5, 0], 4) * 1.2
    counts = rng.poisson(rate[:, None] * schedule * rng.gamma(2, 0.5, (size, DAYS)))
    # The young miss more single days, and a third of all join late or leave early.
    out, day = rng.random((size, DAYS)) < (0.16 - 0.05 * age)[:, None], np.arange(DAYS)
    cut, turnover = rng.integers(0, 16, (size, 1)), rng.integers(0, 6, (size, 1))
    out |= ((turnover == 0) & (day < cut)) | ((turnover == 1) & (day >= DAYS - cut))

    def rows(amounts: np.ndarray, name: str) -> pl.DataFrame:
        person, day = amounts.nonzero()
        dates = np.datetime64(START.date()) + day
        return pl.DataFrame({"person": person, "date": dates, name: amounts[person, day]})

    roster, log = pl.DataFrame({"person": range(size), "age": age}), rows(counts * ~out, "count")
    log = log.with_columns(medium=pl.lit("tv"))
    if known == "daily weights":
        panel = ak.Logged(roster, log, daily_weights=rows(~out * rng.uniform(0.9, 1.1, out.shape), "weight"))
    else:
        panel = ak.Logged(roster.with_columns(days=(~out).sum(1)), log if known == "days" else log.drop("date"))
    return panel, counts.any(1).mean(), (counts * ~out).any(1).mean()


def partial_reporters(repeats: int = 100) -> Iterator[Figure]:
    truth = partial_panel("days", 500_000, 0)[1]
    yield Figure("true TV reach", 100 * truth, "%")
    for known in KNOWN:
        errors, ignored, covered = [], [], []
        for seed in range(1, repeats + 1):
            panel, complete, unfilled = partial_panel(known, 3000, seed)
            total = ak.media_reach(panel, media="tv", demographics="age").table().row(0, named=True)
            errors.append(total["reach"] - complete)
            ignored.append(unfilled - complete)
            covered.append(total["reach_low"] <= truth <= total["reach_high"])
        yield Figure(f"bias in points, given {known}", 100 * np.mean(errors), "")
        yield Figure("  its spread among panels", 100 * np.std(errors), "")
        yield Figure("  if partial reporting is ignored", 100 * np.mean(ignored), "")
        yield Figure("  coverage of 95% intervals", np.mean(covered), "")


def join(folder: Path, size: int = 10_000_000, repeats: int = 3) -> Iterator[Figure]:
    import duckdb

    rng, people = np.random.default_rng(0), size // 400
    popularity = 1 / np.arange(1, CHANNELS + 1)

    def placed(rows: int, name: str) -> pl.DataFrame:
        channel = pl.Series(rng.choice(CHANNELS, rows, p=popularity / popularity.sum()))
        moments = np.datetime64(START, "us") + rng.integers(0, DAYS * 86_400, rows).astype("timedelta64[s]")
        return pl.DataFrame({"channel": "Channel " + channel.cast(pl.String), name: moments})

    length = pl.duration(seconds=pl.Series(rng.lognormal(6, 1.2, size).astype(int).clip(1, 40_000)))
    sessions, spots = folder / "sessions.parquet", folder / "spots.parquet"
    viewing = placed(size, "start").with_columns(person=np.sort(rng.integers(0, people, size)))
    viewing.with_columns(end=pl.col("start") + length).write_parquet(sessions)
    placed(20_000, "time").with_columns(campaign=pl.format("c{}", pl.int_range(20_000) % 20)).write_parquet(spots)
    roster = pl.DataFrame({"person": range(people), "age": rng.integers(0, 6, people)})
    query = f"""select person, campaign, count(*) from '{sessions}' v join '{spots}' s
        on v.channel = s.channel and v.start <= s.time and s.time < v."end" group by all"""
    bare = seconds(lambda: duckdb.sql(query).pl(), repeats)
    yield Figure(f"DuckDB's bare range join of {size:,} sessions to 20,000 spots", bare, "s")

    def fit(source: object) -> None:
        ak.media_reach(ak.Logged(roster, ak.Viewing(source, spots)), media="tv", campaign="c0", demographics="age")

    for engine, source in (("Polars", sessions), ("DuckDB", duckdb.read_parquet(str(sessions)))):
        whole = seconds(partial(fit, source), repeats)
        yield Figure(f"  checks, join in {engine} and one fit, over that", whole / bare, "x", at_most=1.5)


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    yield from join(folder)
    yield from partial_reporters()
