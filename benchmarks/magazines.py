"""Synthetic magazine surveys in which every issue's true index is known."""

import datetime as dt
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

FIRST_MONDAY = dt.date(2024, 1, 1)
TABLE_1 = Path(__file__).parents[1] / "tests" / "readership" / "data" / "table_1.csv"


def table_1() -> pl.DataFrame:
    """Table I of Frankel, Baim, Galin and Agresti, in the long layout. A sample of 1,400 reproduces their Table V."""
    wide = pl.read_csv(TABLE_1, try_parse_dates=True)
    long = wide.unpivot(index="issue_date", variable_name="week", value_name="read").cast({"week": pl.Int64})
    return long.with_columns(title=pl.lit("Weekly"), sample_size=1400)


@dataclass(frozen=True)
class Survey:
    titles: int = 1
    groups: int = 1  # of one breakdown; with 1 there is only the total
    issues: int = 30
    weeks: int = 8
    days_apart: float = 7
    sample_size: int = 1400
    share: float = 0.15  # who have read an average issue by the last week
    spread: float = 0.15  # of issues' log audiences
    taste: float = 0.05  # of a group's log audience about its title's
    pace: float = 0.04  # of issues' slopes on log weeks
    size_pace: float = 0.0  # the slope that goes with a log audience of 1
    survey_week: float = 0.04  # of the log error that one week's readings of a series share
    panel_week: float = 0.0  # of the log error that one week's readings of all groups share
    gaps: float = 0.0
    in_field: bool = False  # whether the survey stops at the last issue's first week

    def draw(self, seed: int) -> pl.DataFrame:
        """Readings, with each issue's true index in `truth`."""
        rng = np.random.default_rng(seed)
        shape = (self.titles, self.groups, self.issues, self.weeks)
        title, group, issue, age = np.indices(shape)
        day = np.round(issue * self.days_apart).astype(int)
        survey_week = day // 7 + age
        last = survey_week[0, 0, -1, 0 if self.in_field else -1]

        true = self._true_shares(rng)
        final = survey_week[0, 0, :, -1] <= last
        truth = 100 * (true / true[:, :, final].mean(2, keepdims=True)).mean(3, keepdims=True)
        errors = rng.normal(0, self.survey_week, (*shape[:2], survey_week.max() + 1))
        errors += rng.normal(0, self.panel_week, (self.titles, 1, survey_week.max() + 1))
        readers = rng.binomial(self.sample_size, np.minimum(true * np.exp(errors[title, group, survey_week]), 1))

        kept = (survey_week <= last) & ((rng.random(shape) >= self.gaps) | (age == self.weeks - 1))
        cells = {"title": title, "group": group, "day": day, "week": age + 1, "readers": readers, "truth": truth}
        frame = pl.DataFrame({name: np.broadcast_to(values, shape)[kept] for name, values in cells.items()})
        return frame.select(
            title=pl.format("Synthetic {}", pl.col("title").cast(pl.String).str.zfill(4)),
            breakdown=pl.lit("segment" if self.groups > 1 else None, pl.String),
            group=pl.when(self.groups > 1).then(pl.format("segment {}", "group")),
            issue_date=pl.lit(FIRST_MONDAY) + pl.duration(days="day"),
            week="week",
            read=pl.col("readers") / self.sample_size,
            sample_size=self.sample_size,
            truth="truth",
        )

    def _true_shares(self, rng: np.random.Generator) -> np.ndarray:
        week = np.arange(1, self.weeks + 1)
        each_issue = (self.titles, 1, self.issues, 1)
        size = rng.normal(0, self.spread, each_issue)
        slope = rng.normal(0, self.pace, each_issue) + self.size_pace * size
        taste = rng.normal(0, self.taste * (self.groups > 1), (self.titles, self.groups, self.issues, 1))
        built = week / (week + 1) * (self.weeks + 1) / self.weeks
        return np.minimum(self.share * built * np.exp(size + taste + slope * (np.log(week) - np.log(week).mean())), 1)


def currency_for(readings: pl.DataFrame) -> pl.DataFrame:
    """A million readers for each series."""
    return readings.select("title", "breakdown", "group").unique(maintain_order=True).with_columns(audience=1_000_000)
