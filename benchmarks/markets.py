"""A synthetic magazine market, surveyed person by person, with courses that the estimator was not built from."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

FIRST_MONDAY = dt.date(2024, 1, 1)
BASE = (FIRST_MONDAY, FIRST_MONDAY + dt.timedelta(weeks=26, days=-1))
GROUPS = ("older", "younger")

Course = Callable[[np.ndarray, np.random.Generator], np.ndarray]  # years → the log of an issue's appeal
COURSES: dict[str, Course] = {
    "flat": lambda years, rng: 0 * years,
    "declining": lambda years, rng: -0.2 * years,
    "falling ever faster": lambda years, rng: -0.15 * years**2,
    "a launch that levels off": lambda years, rng: -0.6 * np.exp(-2.5 * years),
    "wandering": lambda years, rng: np.cumsum(rng.normal(0, 0.12 * np.sqrt(np.gradient(years)))),
    "a relaunch that fades": lambda years, rng: 0.3 * np.exp(-(since := years - rng.uniform(0.6, 1.2))) * (since > 0),
    "a price rise": lambda years, rng: -0.05 * years - 0.25 * (years > rng.uniform(0.6, 1.4)),
    "a December peak": lambda years, rng: 0.25 * (years % 1 > 11 / 12) - 0.08 * years,
}
MARKET_FALL: Course = lambda years, rng: -0.2 * (years >= 50 / 52.2)  # noqa: E731


@dataclass(frozen=True)
class Market:
    """Each week's respondents answer about every title, so that a keen sample lifts all of that week's readings."""

    course: Course = COURSES["declining"]
    titles: int = 6
    survey_weeks: int = 78
    interviews: int = 1500
    weeks: int = 8
    weeks_apart: int = 1
    weekday: int | None = 0  # on which issues go on sale; None for each title its own
    appeal: float = 0.05
    spread: float = 0.07
    drift: float = 0.0  # of the younger half from the older, each year
    mood: float = 0.02  # the spread of a week's log claims, beyond what sampling people gives
    supplier: Callable[[np.ndarray], np.ndarray] = lambda day: 1 + 0 * day  # multiplies the claims of each day
    weeks_ahead: int = 13

    def draw(self, seed: int, *, groups: bool = False) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The readings, and the true index of every issue, those still to come included."""
        rng = np.random.default_rng(seed)
        day = np.repeat(np.arange(7 * self.survey_weeks), self.interviews // 7)
        younger, keenness = rng.random(len(day)) < 0.35, rng.normal(0, 0.7, len(day))
        claims = np.exp(rng.normal(0, self.mood, self.survey_weeks))[day // 7] * self.supplier(day)
        parts = [self._title(f"Synthetic {n}", rng, day, younger, keenness, claims) for n in range(self.titles)]
        tables = (pl.concat(pl.DataFrame(rows) for part in parts for rows in part[side]) for side in (0, 1))
        readings, truth = (
            table.with_columns(
                pl.col("group").replace("", None),
                issue_date=pl.lit(FIRST_MONDAY) + pl.duration(days="issue_date"),
                breakdown=pl.when(pl.col("group") != "").then(pl.lit("age")),
            ).filter(pl.col("group").is_null() | groups)
            for table in tables
        )
        return readings, truth

    def _title(self, name, rng, day, younger, keenness, claims):
        weekday = rng.integers(7) if self.weekday is None else self.weekday
        on_sale = 7 * np.arange(0, self.survey_weeks + self.weeks_ahead, self.weeks_apart) + weekday
        years = on_sale / 365.25
        size = self.course(years, rng) + self.spread * rng.standard_t(8, len(years)) + rng.normal(0, 0.5)
        appeal = self.appeal * np.exp([size, size + self.drift * years + rng.normal(0, 0.03, len(years))])
        delay = self.weeks * np.exp(rng.normal(0, 0.1, len(years)))  # the mean days from sale to reading
        liking = np.exp(keenness + rng.normal(0, 0.7, len(day)) - 0.49)

        def chance(rate, days, delay):
            return -np.expm1(-rate) * -np.expm1(-(days + 0.5) / delay)

        counts = np.zeros((2, 2, len(years), self.weeks))
        for issue, first in enumerate(on_sale):
            who = slice(*np.searchsorted(day, [first, first + 7 * self.weeks]))
            days, group = day[who] - first, younger[who].astype(int)
            read = rng.random(len(days)) < claims[who] * chance(appeal[group, issue] * liking[who], days, delay[issue])
            cell = (2 * group + read) * self.weeks + days // 7
            counts[:, :, issue] = np.bincount(cell, minlength=4 * self.weeks).reshape(2, 2, -1)
        nodes, weights = np.polynomial.hermite_e.hermegauss(15)
        ever = -np.expm1(-appeal[..., None] * np.exp(0.99 * nodes - 0.49)) @ (weights / weights.sum())
        built = chance(np.inf, np.arange(7 * self.weeks), delay[:, None]).reshape(len(years), -1, 7).mean(2)
        readings, truth = [], []
        for group, mix in zip(("", *GROUPS), ([0.65, 0.35], [1, 0], [0, 1]), strict=True):
            missed, read = counts[np.array(mix) > 0].sum(0)
            issue, age = np.nonzero(missed + read)
            size = (missed + read)[issue, age]
            labels = {"title": name, "group": group}
            readings.append(labels | {"issue_date": on_sale[issue], "week": age + 1, "read": read[issue, age] / size})
            readings[-1]["sample_size"] = size
            shares = (mix @ ever)[:, None] * built
            index = 100 * (shares / shares[on_sale < 26 * 7].mean(0)).mean(1)
            truth.append(labels | {"issue_date": on_sale, "truth": index})
        return readings, truth
