"""Synthetic magazine files: invented titles, simulated readings and respondents, a currency and a schedule."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from audiencekit.stats.arrays import FloatArray, IntArray

LAST_SURVEY_WEEK = dt.date(2025, 12, 22)  # a Monday; issues still in the field by then are provisional
SKIPPED_SURVEY_WEEK = dt.date(2025, 8, 4)
ADULTS = {"men": 24_000_000, "women": 26_000_000}
WEEKLY_SAMPLE = {"men": 1_100, "women": 1_400}
RESPONDENT_WEEKS, DAILY_INTERVIEWS = 26, 60


@dataclass(frozen=True)
class Title:
    name: str
    issue_dates: list[dt.date]
    weeks: int  # for which an issue is measured
    share: dict[str, float]  # of men and of women who read an average issue
    spread: float  # of the issues' log audiences
    circulation: int
    page_rate: int
    summer_dip: float = 0.0


def _every(weeks: int, first: dt.date) -> list[dt.date]:
    return pl.date_range(first, LAST_SURVEY_WEEK, f"{weeks}w", eager=True).to_list()


def _titles() -> list[Title]:
    # The issues of 23 December 2024 and 30 June 2025 are double ones, with none the week after.
    weekly = [day for day in _every(1, dt.date(2023, 10, 2)) if str(day) not in ("2024-12-30", "2025-07-07")]
    fortnightly = _every(2, dt.date(2025, 1, 6))
    monthly = [dt.date(2024 + month // 12, month % 12 + 1, 1) for month in range(8, 24)]
    return [
        Title("Synthetic Weekly", weekly, 8, {"men": 0.09, "women": 0.16}, 0.16, 1_400_000, 96_000, summer_dip=0.1),
        Title("Synthetic Fortnightly", fortnightly, 10, {"men": 0.07, "women": 0.03}, 0.12, 520_000, 41_000),
        Title("Synthetic Monthly", monthly, 16, {"men": 0.015, "women": 0.05}, 0.1, 310_000, 35_000),
    ]


def magazine_files(seed: int) -> dict[str, pl.DataFrame]:
    """The demo's main magazine tables, by file name. Nothing in them describes a real title."""
    rng = np.random.default_rng(seed)
    titles = _titles()
    return {
        "readings.csv": pl.concat(_readings(title, rng)[0] for title in titles),
        "currency.csv": pl.concat(_currency(title) for title in titles),
        "schedule.csv": pl.concat(_schedule(title) for title in titles),
    }


def publisher_files(seed: int) -> dict[str, pl.DataFrame]:
    """More about the same titles and issues."""
    rng = np.random.default_rng(seed)
    titles = _titles()
    appeals = [_readings(title, rng)[1] for title in titles]
    respondents, codebook = _respondents(titles, appeals, rng)
    return {
        "respondents.csv": respondents,
        "codebook.csv": codebook,
        "attributes.csv": pl.concat(_attributes(*each, rng) for each in zip(titles, appeals, strict=True)),
        "titles.csv": pl.DataFrame(
            {
                "title": [title.name for title in titles],
                "publisher": ["Invented Press", "Imaginary Media", "Invented Press"],
                "set": "Synthetic set",
            }
        ),
    }


def _readings(title: Title, rng: np.random.Generator) -> tuple[pl.DataFrame, FloatArray]:
    """With the log of each issue's appeal."""
    issues = len(title.issue_dates)
    season = np.cos([2 * np.pi * (day.month - 1) / 12 for day in title.issue_dates])
    appeal = title.summer_dip * season + rng.normal(0, title.spread, issues)
    pace = rng.normal(0, 0.05, issues)
    mondays = [day - dt.timedelta(day.weekday()) for day in title.issue_dates]
    weeks_left = np.array([(LAST_SURVEY_WEEK - day).days // 7 for day in mondays])[:, None] - np.arange(title.weeks)
    issue, age = np.nonzero((weeks_left >= 0) & (weeks_left != (LAST_SURVEY_WEEK - SKIPPED_SURVEY_WEEK).days // 7))

    readers: dict[str, IntArray] = {}
    for group, sample_size in WEEKLY_SAMPLE.items():
        shares = _true_shares(title, group, appeal + rng.normal(0, 0.06, issues), pace)[issue, age]
        survey_week_error = rng.normal(0, 0.7, weeks_left.max() + 1)[weeks_left[issue, age]]
        shares *= np.exp(survey_week_error * np.sqrt((1 - shares) / shares / sample_size))
        readers[group] = rng.binomial(sample_size, shares)

    series = [(None, None, readers["men"] + readers["women"], sum(WEEKLY_SAMPLE.values()))]
    by_gender = [("gender", group, readers[group], WEEKLY_SAMPLE[group]) for group in WEEKLY_SAMPLE]
    readings = pl.concat(
        pl.select(
            title=pl.lit(title.name),
            breakdown=pl.lit(breakdown, pl.String),
            group=pl.lit(group, pl.String),
            issue_date=pl.Series(title.issue_dates).gather(issue),
            week=pl.Series(age + 1),
            read=(pl.Series(count) / sample_size).round(5),
            sample_size=pl.lit(sample_size),
        )
        for breakdown, group, count, sample_size in [*series, *by_gender]
    )
    return readings, appeal


def _respondents(
    titles: Sequence[Title], appeals: Sequence[FloatArray], rng: np.random.Generator
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A smaller survey of the last half year, with a row for each respondent, and its codebook."""
    count, last = 7 * RESPONDENT_WEEKS * DAILY_INTERVIEWS, np.datetime64(LAST_SURVEY_WEEK) + 6
    days = last - np.arange(count)[::-1] // DAILY_INTERVIEWS
    gender, age, keenness = rng.choice(list(ADULTS), count), rng.integers(18, 80, count), rng.gamma(3, 1 / 3, count)
    people = {"respondent": np.arange(count) + 1, "date": days, "weight": rng.gamma(12, 1 / 12, count).round(2)}
    codebook: list[tuple[str, str, dt.date | None]]
    columns, codebook = [pl.Series(name, each) for name, each in (people | {"gender": gender, "age": age}).items()], []
    for title, appeal in zip(titles, appeals, strict=True):
        passed = rng.random(count) < 2.8 * keenness * np.where(gender == "men", *title.share.values())
        loyalty = np.where(rng.random(count) < 0.3, 0.85, 0.25)
        columns.append(pl.Series(f"{title.name} screen", passed.astype(int)))
        codebook.append((columns[-1].name, title.name, None))
        for day, size in zip(title.issue_dates, np.exp(appeal), strict=True):
            weeks = (days - np.datetime64(day)).astype(int) / 7
            if (shown := passed & (weeks >= 0) & (weeks < title.weeks)).any():
                built = 1 - np.exp(-((6 * (weeks.clip(0) + 0.5) / title.weeks) ** 0.6))
                read = np.where(shown, rng.random(count) < (1 - (1 - loyalty) ** size) * built, np.nan)
                columns.append(pl.Series(f"{title.name} {day}", read, nan_to_null=True).cast(pl.Int8))
                codebook.append((columns[-1].name, title.name, day))
    schema = {"column": pl.String, "title": pl.String, "issue_date": pl.Date}
    return pl.DataFrame(columns), pl.DataFrame(codebook, schema, orient="row")


def _attributes(title: Title, appeal: FloatArray, rng: np.random.Generator) -> pl.DataFrame:
    """Topic and newsstand sale go with an issue's appeal, and its pages do not."""
    count = len(appeal)
    topic = np.digitize(appeal + rng.normal(0, 0.2, count), [-0.1, 0.1])
    return pl.DataFrame(
        {
            "title": title.name,
            "issue_date": title.issue_dates,
            "topic": np.array(["money", "travel", "celebrity"])[topic],
            "newsstand": (0.3 * title.circulation * np.exp(1.5 * appeal + rng.normal(0, 0.12, count))).astype(int),
            "pages": 4 * rng.integers(20, 32, count),
        }
    )


def _true_shares(title: Title, group: str, appeal: FloatArray, pace: FloatArray) -> FloatArray:
    week = np.arange(1, title.weeks + 1)
    built = 1 - np.exp(-((6 * week / title.weeks) ** 0.6))
    log_age = np.log(week) - np.log(week).mean()
    # Web panels overstate reading, which is why the level has to come from the currency.
    shares: FloatArray = 1.3 * title.share[group] * built * np.exp(appeal[:, None] + pace[:, None] * log_age)
    return shares


def _currency(title: Title) -> pl.DataFrame:
    audiences = [round(ADULTS[group] * title.share[group]) for group in ADULTS]
    return pl.DataFrame(
        {
            "title": title.name,
            "breakdown": [None, "gender", "gender"],
            "group": [None, *ADULTS],
            "audience": [sum(audiences), *audiences],
            "circulation": [title.circulation, None, None],
        }
    )


def _schedule(title: Title) -> pl.DataFrame:
    autumn = [day for day in title.issue_dates if dt.date(2025, 9, 1) <= day <= dt.date(2025, 11, 30)]
    return pl.DataFrame({"title": title.name, "issue_date": autumn[:: len(autumn) // 3][:3], "cost": title.page_rate})
