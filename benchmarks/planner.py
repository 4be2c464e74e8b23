"""Many campaigns, and the tables that follow from one fit."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, command_line, seconds
from benchmarks.panels import Market, as_log

TABLES = {
    "frequency": "frequency",
    "delivery": "delivery",
    "build-up": "build_up",
    "cost": "cost",
    "compare": "compare",
}


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    market = Market.of()
    yield from _campaigns(folder, market)
    yield from _tables(folder, market)


def _campaigns(folder: Path, market: Market) -> Iterator[Figure]:
    times = {}
    for count in (10, 100):
        files = [folder / f"panel_{count}.csv", folder / f"online_{count}.csv"]
        market.sample(6_000, 1, count).write_csv(files[0])
        market.sample(13_000, 2, count).drop(pl.selectors.starts_with("tv_")).write_csv(files[1])
        together = partial(ak.campaign_reach, *files, tv="tv_*", online="online_*", **market.options)
        times[count] = seconds(lambda together=together: together().table(), 3)
    frames = [pl.read_csv(file) for file in files]

    def one_by_one() -> None:
        for number in range(100):
            ak.incremental_reach(*frames, tv=f"tv_{number}", online=f"online_{number}", **market.options).table()

    budget = seconds(lambda: [pl.read_csv(file) for file in files]) + seconds(one_by_one, 3)
    yield Figure("100 campaigns from CSV", times[100], "s")
    yield Figure("100 campaigns, over one bare read plus 100 fits from frames", times[100] / budget, "x", at_most=1)
    yield Figure("ten times the campaigns", times[100] / times[10], "x", at_most=11)
    taken, memory = command_line("reach", *files, "--tv=tv_*", "--online=online_*", *market.flags(folder))
    yield Figure("audiencekit reach, 100 campaigns", taken, "s")
    yield Figure("audiencekit reach, 100 campaigns, peak memory", memory, "MB")


def _tables(folder: Path, market: Market) -> Iterator[Figure]:
    """Each table with its fit, from a roster and a log."""
    times: dict[str, list[tuple[float, float, float]]] = {name: [] for name in [*TABLES, "checks"]}
    for scale in (1, 10):
        roster, log = as_log(market.sample(6_000 * scale, 3), ("tv", "online"))
        online = market.panels(scale)[1]
        for name, frame in (("roster", roster), ("log", log), ("online", online)):
            frame.write_csv(folder / f"{name}.csv")
        fit = partial(
            ak.incremental_reach, ak.Logged(roster, log), online, tv_spend=9e6, online_spend=5e5, **market.options
        )
        command = [
            "reach",
            folder / "roster.csv",
            folder / "online.csv",
            "--log",
            folder / "log.csv",
            *market.flags(folder),
        ]
        calls = {name: lambda fit=fit, method=method: getattr(fit(), method)("age") for name, method in TABLES.items()}
        for name, call in (calls | {"checks": lambda fit=fit: fit().diagnostics.checks}).items():
            spend = ["--tv-spend=9e6", "--online-spend=5e5"] * (name == "cost")
            by = [] if name == "checks" else ["--by=age"]
            times[name].append((seconds(call, 1), *command_line(*command, *spend, *by, f"--table={name}")))
    for name, (usual, tenfold) in times.items():
        yield Figure(f"{name} by age, with its fit", usual[0], "s")
        yield Figure(f"{name}, ten times the people", tenfold[0] / usual[0], "x", at_most=10)
        yield Figure(f"audiencekit reach --table {name}", usual[1], "s")
        yield Figure(f"audiencekit reach --table {name}, ten times the people", tenfold[1] / usual[1], "x", at_most=10)
        yield Figure(f"audiencekit reach --table {name}, ten times the people, peak memory", tenfold[2], "MB")
