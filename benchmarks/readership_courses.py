"""Courses, forecasts and breaks, in markets that are simulated person by person."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.markets import BASE, COURSES, MARKET_FALL, Market

KEYS = ["title", "breakdown", "group", "issue_date"]
SURVEYS = 250  # of each kind without a break
WITHOUT_BREAKS = {
    "six weeklies": Market(interviews=700, weekday=None),
    "one weekly": Market(titles=1, course=COURSES["a price rise"]),
    "six monthlies, moody samples": Market(interviews=700, weeks=16, weeks_apart=4, mood=0.06, weekday=None),
    "a young survey of small titles": Market(survey_weeks=20, appeal=0.01, interviews=700),
}


def new_supplier(day: np.ndarray) -> np.ndarray:
    return np.where(day >= 350, 1.2, 1)


def scored(market: Market, seeds: range, *, groups: bool = False) -> pl.DataFrame:
    """The latest 20 weeks' issues and the forecasts, each with its log `error` and whether its interval `held`."""
    parts = []
    for seed in seeds:
        readings, truth = market.draw(seed, groups=groups)
        result = ak.issue_audiences(readings, base=BASE, final_week=market.weeks)
        recent = result.table().filter(pl.col("issue_date") > pl.max("issue_date") - pl.duration(weeks=20))
        both = pl.concat([recent, result.forecast().with_columns(status=pl.lit("to come"))], how="diagonal")
        parts.append(both.join(truth, on=KEYS, nulls_equal=True))
    return pl.concat(parts).select(
        "group",
        ahead=pl.col("status") == "to come",
        error=(pl.col("index") / pl.col("truth")).log(),
        held=pl.col("truth").is_between("index_low", "index_high"),
    )


def breaks_found(market: Market, seeds: range) -> list[pl.DataFrame]:
    return [ak.issue_audiences(market.draw(seed)[0], final_week=market.weeks).breaks() for seed in seeds]


def _scores(name: str, rows: pl.DataFrame) -> Iterator[Figure]:
    recent, ahead = rows.filter(~pl.col("ahead")), rows.filter("ahead")
    yield Figure(f"{name}: bias of recent issues", recent["error"].mean(), "")
    yield Figure(f"{name}: their coverage", recent["held"].mean(), "", at_least=0.88)
    yield Figure(f"{name}: coverage of 13 weeks' forecasts", ahead["held"].mean(), "", at_least=0.9)


def run(folder: Path, reference: Path | None) -> Iterator[Figure]:
    markets = {name: Market(course, survey_weeks=98) for name, course in COURSES.items()}
    markets["a fall across the market"] = Market(MARKET_FALL)
    markets["declining monthlies"] = Market(survey_weeks=120, weeks=16, weeks_apart=4, weekday=None)
    markets["a new supplier"] = Market(supplier=new_supplier, weekday=None)
    markets["a freak week"] = Market(supplier=lambda day: np.where(day // 7 == 70, 0.6, 1), weekday=None)
    for name, market in markets.items():
        yield from _scores(name, scored(market, range(20)))
    drifting = scored(Market(drift=-0.15), range(20), groups=True)
    yield from _scores("a group that drifts away", drifting.filter(group="younger"))

    for name, market in WITHOUT_BREAKS.items():
        false = np.mean([len(found) > 0 for found in breaks_found(market, range(SURVEYS))])
        yield Figure(f"{name}: surveys with a false break", false, "", at_most=0.01)
    for titles in (3, 6, 20):
        found = breaks_found(replace(markets["a new supplier"], titles=titles), range(40))
        yield Figure(f"a step of 20% is found among {titles} titles", np.mean([len(each) > 0 for each in found]), "")
