"""An online source of server-log size, against the engine's bare group-by."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, command_line, seconds
from benchmarks.panels import Market, as_log

PART = 1_000_000


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    market = Market.of()
    panel = market.panels()[0].with_columns(weight=1.0)
    panel.write_csv(folder / "panel.csv")
    flags, keys = market.flags(folder), [*market.levels, "online"]

    def fit(source: object, **options: object) -> None:
        ak.incremental_reach(panel, source, **market.options, **options).table()

    def part(number: int) -> pl.DataFrame:
        people = market.sample(PART, number).drop("tv").with_columns(pl.col("online").clip(0, 1))
        return people.with_columns(weight=np.random.default_rng(number).lognormal(0, 0.3, PART).round(4))

    for name in ("small", "large"):
        (folder / name).mkdir()
    for number in range(50):
        for name in ("small", "large")[number >= 5 :]:
            part(number).write_parquet(folder / name / f"{number}.parquet")
    files, weight = str(folder / "large" / "*.parquet"), pl.col("weight")
    large, small = (ak.Source(folder / name, columns={"weight": None}) for name in ("large", "small"))
    whole = seconds(partial(fit, large), 3)
    bare = seconds(lambda: pl.scan_parquet(files).group_by(keys).len().collect(), 3)
    yield Figure("whole fit on 50 million Parquet rows", whole, "s")
    yield Figure("the same, over Polars' bare group-by", whole / bare, "x", at_most=1.2)
    weighted = seconds(partial(fit, folder / "large", weight="weight"), 3)
    sums = [pl.len(), weight.sum(), (weight * weight).sum().alias("squared")]
    bare = seconds(lambda: pl.scan_parquet(files).group_by(keys).agg(sums).collect(), 3)
    yield Figure("the same with weights, over the bare group-by", weighted / bare, "x", at_most=1.2)
    yield Figure("Parquet, ten times the rows", whole / seconds(partial(fit, small), 3), "x", at_most=11)
    _, memory = command_line("reach", folder / "panel.csv", folder / "large", *flags, "--weight=weight")
    yield Figure("audiencekit reach on 50 million Parquet rows, peak memory", memory, "MB", at_most=1024)

    yield from _people(folder, market, fit, flags)


def _people(folder: Path, market: Market, fit: Callable[..., None], flags: list[str]) -> Iterator[Figure]:
    """A million people and ten million, as one CSV file and as a roster and a log."""
    csv, roster, log = (folder / name for name in ("online.csv", "roster.parquet", "log.parquet"))
    times, memory = defaultdict(list), {}

    def bare_join() -> None:
        reached = pl.scan_parquet(log).select("person").unique()
        reached.join(pl.scan_parquet(roster), on="person").group_by(*market.levels).len().collect()

    def measure(name: str, source: object, *words: object) -> None:
        times[name].append(seconds(partial(fit, source), 3))
        memory[name] = command_line("reach", folder / "panel.csv", *words, *flags)[1]

    for size in (PART, 10 * PART):
        people = market.sample(size, 99)
        people.drop("tv").write_csv(csv)
        measure("CSV", csv, csv)
        for kind, person in (("numbers", pl.col("person")), ("text", pl.format("P{}", "person"))):
            for path, frame in zip((roster, log), as_log(people, ("online",)), strict=True):
                frame.with_columns(person=person).write_parquet(path)
            measure(f"roster and log, IDs as {kind}", ak.Logged(roster, log), roster, "--online-log", log)
            times[f"Polars' bare join, IDs as {kind}"].append(seconds(bare_join, 3))
            own, bare = (times[f"{name}, IDs as {kind}"] for name in ("roster and log", "Polars' bare join"))
            name = f"roster and log of {size:,}, IDs as {kind}, over the bare join"
            yield Figure(name, own[-1] / bare[-1], "x", at_most=1.2)
    for name, (small, large) in times.items():
        yield Figure(f"10 million people, {name}", large, "s")
        yield Figure("  over a tenth of the rows", large / small, "x", at_most=12 if name in memory else None)
        if name in memory:
            yield Figure("  the command's peak memory", memory[name], "MB")
