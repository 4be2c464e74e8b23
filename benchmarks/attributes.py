"""Attributes' effects and their intervals, and what sharpening does to the error, in a simulated market."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.markets import BASE, COURSES, Market

TOPIC_EFFECT, PAGES_POWER = 0.12, 0.3
ISSUE = ["title", "issue_date"]


def described(market: Market, seed: int) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Readings, truth and attributes. Royal covers come mostly in summer, and issues get thinner by the year."""
    drawn = []

    def course(years, rng):
        royal = rng.random(len(years)) < 0.3 - 0.2 * np.cos(2 * np.pi * years)
        pages = np.exp(4.6 - 0.1 * years + rng.normal(0, 0.15, len(years)))
        drawn.append(
            pl.DataFrame({"royal": royal.astype(int), "pages": pages, "noise": rng.lognormal(0, 0.2, len(years))})
        )
        return market.course(years, rng) + TOPIC_EFFECT * royal + PAGES_POWER * np.log(pages / 100)

    readings, truth = replace(market, course=course).draw(seed)
    rng = np.random.default_rng(seed)
    newsstand = truth["truth"] ** 1.5 * rng.lognormal(0, 0.08, len(truth))
    extra = {"newsstand": newsstand, "colour": rng.choice(["red", "blue", "green", "white"], len(truth))}
    return (
        readings,
        truth,
        truth.select(ISSUE).hstack(pl.concat(drawn)).with_columns(pl.Series(*each) for each in extra.items()),
    )


def covered(readings: pl.DataFrame, attributes: pl.DataFrame, appeal: float) -> pl.DataFrame:
    found = ak.issue_audiences(readings, attributes=attributes.drop("newsstand")).drivers()
    # Appeal is a rate of reading, and keen readers can read an issue only once.
    rates = appeal * np.exp(0.99 * np.random.default_rng(0).normal(size=100_000) - 0.49)
    power = (rates * np.exp(-rates)).mean() / -np.expm1(-rates).mean()
    true = {"royal": 100 * np.expm1(power * TOPIC_EFFECT), "pages": 100 * (1.1 ** (power * PAGES_POWER) - 1)}
    truth = pl.col("attribute").replace_strict(true, default=0.0)
    return found.select("attribute", covered=truth.is_between("effect_low", "effect_high"))


def squared_errors(readings: pl.DataFrame, truth: pl.DataFrame, attributes: pl.DataFrame | None) -> pl.DataFrame:
    """Of each issue's log index, with the `weeks` that it was measured: 0 for a forecast."""
    result = ak.issue_audiences(readings, base=BASE, attributes=attributes, sharpen=attributes is not None)
    rows = pl.concat([result.table(), result.forecast(4)], how="diagonal").join(truth, on=ISSUE)
    return rows.select(
        pl.col("weeks").fill_null(0),
        error=(pl.col("index") / pl.col("truth")).log() ** 2,
        covered=pl.col("truth").is_between("index_low", "index_high"),
    )


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    markets = [Market(course, titles=12, interviews=1000) for course in COURSES.values()]
    markets += [replace(market, weeks_apart=4, weeks=16, survey_weeks=130) for market in markets[:4]]
    draws = [described(market, seed) for seed, market in enumerate(markets)]
    intervals = pl.concat(covered(readings, attributes, markets[0].appeal) for readings, _, attributes in draws)
    for name, share, count in (
        intervals.group_by("attribute").agg(pl.mean("covered"), pl.len()).sort("attribute").rows()
    ):
        yield Figure(f"intervals that cover the effect of {name}, of {count}", 100 * share, "%")
    plain = pl.concat(squared_errors(readings, truth, None) for readings, truth, _ in draws)
    for names in (["noise", "colour"], ["royal", "pages"], ["newsstand"]):
        sharp = pl.concat(squared_errors(*draw[:2], draw[2].select(*ISSUE, *names)) for draw in draws)
        for stage, weeks in (("all issues", (1, 16)), ("first week", (1, 1)), ("forecasts", (0, 0))):
            ours, theirs = (each.filter(pl.col("weeks").is_between(*weeks)) for each in (sharp, plain))
            ratio = (ours["error"].mean() / theirs["error"].mean()) ** 0.5
            yield Figure(f"{' and '.join(names)}, {stage}: error over that without", ratio, "x")
            yield Figure(f"{' and '.join(names)}, {stage}: intervals that cover", 100 * ours["covered"].mean(), "%")
