"""A synthetic magazine market, surveyed person by person. Nothing in it has the estimator's form."""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

START = dt.date(2024, 1, 1)  # a Monday
ADULTS = 20_000_000
RUN = 4  # weeks for which a cover is shown


def day(week, weekday=0):
    return START + dt.timedelta(weeks=week, days=weekday)


@dataclass(frozen=True)
class Magazine:
    name: str
    weeks: range  # in which its issues go on sale
    weekday: int
    appeal: float  # on the logit scale
    decline: float  # of the appeal, each week


class Market:
    """People have a lasting keenness for each title. Readers come to an issue some days after it goes on sale."""

    def __init__(self, magazines, weeks, interviews, seed=0):
        rng = np.random.default_rng(seed)
        people = weeks * interviews
        asked = np.sort(rng.integers(0, 7 * weeks, people))
        woman = rng.random(people) < 0.5
        rows, truths = [], []
        for magazine in magazines:
            keenness = rng.normal(0, 1, people) + 0.5 * woman
            for week in magazine.weeks:
                chance = expit(keenness + magazine.appeal - magazine.decline * week + rng.normal(0, 0.2))
                on_sale = day(week, magazine.weekday)
                truths.append((magazine.name, on_sale, ADULTS * chance.mean(), ADULTS * (chance * woman).mean()))
                age = asked - (on_sale - START).days
                who = np.flatnonzero((age >= 0) & (age < 7 * RUN))
                read = (rng.random(len(who)) < chance[who]) & (rng.exponential(5, len(who)) < age[who] + 1)
                answers = {"respondent": who, "day": asked[who], "woman": woman[who], "read": read}
                rows.append(pl.DataFrame(answers).with_columns(title=pl.lit(magazine.name), issue_date=on_sale))
        self.truth = pl.DataFrame(truths, ["title", "issue_date", "truth", "women"], orient="row")
        self.answers = pl.concat(rows).select(
            "respondent",
            "title",
            "issue_date",
            "read",
            date=pl.lit(START) + pl.duration(days="day"),
            gender=pl.when("woman").then(pl.lit("women")).otherwise(pl.lit("men")),
            screened_in=True,
        )

    def currency(self, first, last):
        """The true average issue of each title, over the issues of these weeks."""
        start, end = day(first), day(last, 6)
        issues = self.truth.filter(pl.col("issue_date").is_between(start, end))
        means = issues.group_by("title", maintain_order=True).agg(pl.mean("truth", "women"))
        return means.select("title", audience=pl.col("truth").round(), start=start, end=end)


def readings_of(answers):
    """As a supplier counts them, with the week that is under way on whatever sample it has so far."""
    week = (pl.col("date") - pl.col("issue_date")).dt.total_days() // 7 + 1
    return answers.group_by("title", "issue_date", week=week).agg(pl.mean("read"), sample_size=pl.len())
