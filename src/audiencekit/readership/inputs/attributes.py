"""What drives an issue: a table of attributes, such as cover topic and newsstand sale, and their effects."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.labels import SERIES, refuse_first, spelt_like
from audiencekit.readership.title import DateArray, years
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray
from audiencekit.stats.staggered.covariates import Covariate
from audiencekit.tables import Table, TableLike, read_table
from audiencekit.tables.values.answers import yes_or_no
from audiencekit.tables.values.numbers import is_number
from audiencekit.tables.values.spelling import NO_NUMBER

KEYS = ["title", "issue_date"]
COVER = "cover_date"
_READINGS = ["breakdown", "group", "week", "read", "sample_size"]  # so that the readings can serve as the table
FEWEST_ISSUES = 6
MOST_LEVELS = 30
MOST_ATTRIBUTES = 30


@dataclass(frozen=True)
class Attribute:
    name: str
    covariate: Covariate
    changes: list[str]  # a level, or a step such as "+10%"
    contrasts: FloatArray  # changes × the covariate's columns
    issues: list[int]  # measured, for each change


def read_attributes(source: TableLike, readings: pl.DataFrame, names: Mapping[str, str]) -> tuple[pl.DataFrame, Record]:
    """A row for each issue, with a column of numbers or of text for each attribute, and any COVER dates."""
    table = read_table(source, "attributes", KEYS, [COVER], others=True)
    columns = [name for name in table.columns if name not in KEYS and name.lower() not in _READINGS]
    if not 1 <= len(columns) <= MOST_ATTRIBUTES:
        raise InputError(
            f"{table.name} has {len(columns)} columns besides title and issue_date. Give from 1 to {MOST_ATTRIBUTES}, "
            "such as topic and newsstand sale."
        )
    labels = pl.DataFrame([table.text("title", required=True)]).with_columns(
        pl.lit(None, pl.String).alias(name) for name in SERIES[1:]
    )
    rows = pl.DataFrame(
        [
            spelt_like(labels, readings)["title"].replace(names),
            table.dates("issue_date", required=True),
            *(table.dates(name) if name == COVER else _values(table, name) for name in columns),
        ]
    )
    for name in columns:
        differs = (
            rows[name] != rows.select(pl.nth(rows.columns.index(name)).first(ignore_nulls=True).over(KEYS)).to_series()
        )
        refuse_first(table, name, differs, "An earlier row of this issue has another value. Give one for the issue.")
    rows = rows.group_by(KEYS).first(ignore_nulls=True).sort(KEYS)
    issues = readings.select(KEYS).unique()
    spans = issues.group_by("title").agg(first=pl.min("issue_date"), last=pl.max("issue_date"))
    inside = rows.select(KEYS).join(spans, on="title").filter(pl.col("issue_date").is_between("first", "last"))
    if len(strays := inside.join(issues, on=KEYS, how="anti")) >= len(inside) / 2:
        example = ' "{}" has no issue of {}.'.format(*strays.sort(KEYS).row(0)) if len(strays) else ""
        raise InputError(
            f"Most rows of {table.name} fit no issue of the readings.{example} Use their titles and on-sale dates."
        )
    return rows, table.record + Record(dropped=Dropped.some(table.name, len(strays), "an issue that has no readings"))


def _values(table: Table, name: str) -> pl.Series:
    levels = [level for level in table.levels(name)[0] if level.casefold() not in NO_NUMBER]
    answers = {level: {"0": 0.0, "1": 1.0}.get(level, yes_or_no(level)) for level in levels}
    if None not in answers.values() and len(levels) <= 2:
        words = {level: "yes" if answer else "no" for level, answer in answers.items()}
        return table.text(name).replace_strict(words, default=None, return_dtype=pl.String)
    if 2 * sum(is_number(level.strip("$€£¥ ")) for level in levels) > len(levels):
        return table.numbers(name)
    table.refuse_strays(name)
    return table.text(name)


def title_attributes(rows: pl.DataFrame, measured: DateArray) -> tuple[list[Attribute], list[str]]:
    """Those of one title's that can be fitted, and the names of any that it has values for and that cannot."""
    usable, unusable = [], []
    for column in rows.drop(*KEYS, COVER, strict=False):
        dates, values = rows["issue_date"].filter(column.is_not_null()).to_numpy(), column.drop_nulls()
        seen = np.isin(dates, measured)
        levels = values.filter(seen).unique().sort()
        room = min(MOST_LEVELS, seen.sum() / 2) if column.dtype == pl.String else np.inf
        if seen.sum() >= FEWEST_ISSUES and 2 <= len(levels) <= room:
            usable.append(_attribute(values, levels, years(dates), seen))
        elif len(values):
            unusable.append(column.name)
    return usable, unusable


def _attribute(values: pl.Series, levels: pl.Series, times: FloatArray, seen: BoolArray) -> Attribute:
    if values.dtype == pl.String:
        dummies = (values.to_numpy()[:, None] == levels.to_numpy()).astype(float)
        known, shares, counts = dummies.any(1), dummies[seen].mean(0), dummies[seen].sum(0).astype(int).tolist()
        covariate = Covariate(times[known], dummies[known] - shares)
        if [level.casefold() for level in levels] == ["no", "yes"]:
            return Attribute(values.name, covariate, ["yes, against no"], np.array([[-1.0, 1.0]]), counts[1:])
        return Attribute(values.name, covariate, levels.to_list(), np.eye(len(levels)) - shares, counts)
    numbers = values.to_numpy()
    change, step, numbers = ("+10%", np.log(1.1), np.log(numbers)) if (numbers > 0).all() else ("+1", 1.0, numbers)
    spread = numbers[seen].std()
    covariate = Covariate(times, (numbers[:, None] - numbers[seen].mean()) / spread)
    return Attribute(values.name, covariate, [change], np.array([[step / spread]]), [int(seen.sum())])
