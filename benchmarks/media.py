"""Reach for many media: against two, against one run of R's DEIR for each further medium, and in memory."""

import pickle
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure, has_r, process, rscript, seconds
from benchmarks.panels import EIGHT, Market

_FIT = """
import pickle, sys, audiencekit
panel, sources, options = pickle.load(open(sys.argv[1], "rb"))
audiencekit.media_reach(panel, sources, **options).table(by="age")
"""


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    usual = Market.of()

    def per_fit(media: int, repeats: int) -> float:
        def one(seed: int) -> float:
            panel, sources, options = campaign(usual, media, seed)
            return seconds(lambda: ak.media_reach(panel, sources, **options).table(), repeats)

        return statistics.median(map(one, range(3)))

    two, four, eight = per_fit(2, 21), per_fit(4, 9), per_fit(8, 3)
    yield Figure("two media with table and intervals, 96 cells", two, "s")
    yield Figure("four media and three further sources", four, "s")
    yield Figure("eight media and seven further sources", eight, "s")
    yield Figure("eight media over two", eight / two, "x", at_most=50)
    (folder / "wide.pickle").write_bytes(pickle.dumps(campaign(Market.of(EIGHT, cells=5_000), 8, 0)))
    taken, memory = process(sys.executable, "-c", _FIT, folder / "wide.pickle")
    yield Figure("eight media on 5,000 cells, whole process", taken, "s")
    yield Figure("eight media on 5,000 cells, peak memory", memory, "MB", at_most=1024)
    if not has_r("rpart"):
        return

    panel, sources, options = campaign(usual, 4, 0)
    usual.flags(folder)
    for number, (medium, source) in enumerate(zip(options["media"][1:], sources, strict=True)):
        panel.select(*usual.levels, "tv", online=medium).write_csv(folder / f"panel_{number}.csv")
        source.rename({medium: "online"}).write_csv(folder / f"online_{number}.csv")
    in_r = sum(rscript("deir.R", folder, ",".join(usual.levels)))
    yield Figure("four media, times faster than three runs of R's DEIR", in_r / four, "x", at_least=100)


def campaign(market: Market, media: int, seed: int) -> tuple[pl.DataFrame, list[pl.DataFrame], dict]:
    """The paper's panel, and a source of the size of its online panel for each medium but TV."""
    rng = np.random.default_rng(seed)
    names = ["tv", *(f"platform_{number}" for number in range(1, media))]
    own_rates = [Market.of(market.levels, len(market.census), 20 + number).online_rate for number in range(1, media)]
    rates = np.column_stack([market.tv_rate, *own_rates])
    share = market.census["population"].to_numpy() / market.census["population"].sum()

    def people(size: int) -> pl.DataFrame:
        cell, taste = rng.choice(len(share), size, p=share), rng.gamma(2, 0.5, (size, 1))
        reached = rng.poisson(rates[cell] * taste).clip(0, 1)
        return market.census.drop("population")[cell].hstack(pl.DataFrame(reached, names, orient="row"))

    sources = [people(13_000).select(*market.levels, name) for name in names[1:]]
    return people(6_000), sources, {"media": names, **market.options}
