"""The web survey's readings, long or wide, as one checked frame."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import (
    ISSUE,
    SERIES,
    Group,
    describe,
    read_labels,
    refuse_first,
    refuse_repeats,
    refuse_stray_labels,
)
from audiencekit.record import Dropped, Record
from audiencekit.tables import Table, TableLike, read_table, summed_levels

MOST_WEEKS = 104
LONG_COLUMNS = ["read", "week", "title", "issue_date"]
_WEEK_NAME = re.compile(r"(?:(?:weeks?|wk|w)\.?)?[ _]*(\d+)(?:\.0|(?:st|nd|rd|th)?[ _]*(?:weeks?|wk))?", re.IGNORECASE)
_FEWEST_SUMS = 6  # readings that must add up, so that chance cannot explain it
_MOST_VANISHED = 30  # readers in a sample who cannot all be gone a week later by chance


def read_readings(source: TableLike, sample_size: float | None, *, notice: bool = True) -> tuple[pl.DataFrame, Record]:
    """One row for each series, issue and week, with `read` and `sample_size`. `notice` is of unused attributes."""
    optional = ["title", "breakdown", "group", "week", "read", "sample_size", "surveyed_to"]
    table = read_table(source, "readings", ["issue_date"], optional, others=True)
    weeks = {name: int(found[1]) for name in table.columns if (found := _WEEK_NAME.fullmatch(name.strip()))}
    if weeks and not table.has("week") and not table.has("read"):
        readings = _wide(table, weeks, sample_size)
    else:
        if not all(map(table.has, LONG_COLUMNS)):
            read_table(source, "readings", LONG_COLUMNS)  # refuses, with the nearest header
        readings, weeks = _long(table, sample_size), {}
    _refuse_placeholder_zeros(table, readings, list(weeks) or ["read"])

    unused = _unused_attributes(table, readings, ["issue_date", *optional, *weeks]) if notice else Record()
    blank = readings["read"].null_count()
    if blank == len(readings):
        raise InputError(f"There are no readings in {table.name}. Give the share who read each issue in each week.")
    dropped = Dropped.some(table.name, blank, "blank readings, taken as weeks not measured")
    readings, totals = _with_summed_totals(table.name, readings.drop_nulls("read"))
    return readings, table.record + Record(dropped=dropped) + totals + unused


def _unused_attributes(table: Table, readings: pl.DataFrame, known: list[str]) -> Record:
    """Other columns that describe issues, such as a cover's topic."""
    if table.has("surveyed_to"):  # reduced from waves, with their sums
        return Record()
    found = []
    for name in (name for name in table.columns if name not in known):
        with suppress(InputError):  # as for a column of IDs
            issues = readings.head(len(table)).select("title", "issue_date", value=table.levels(name)[1]).unique()
            if issues["value"].n_unique() > 1 and issues.n_unique(["title", "issue_date"]) == len(issues):
                found.append(f'"{name}"')
    note = (
        f"{table.name} also has {listed(found)}, which no estimate uses. For the effects of such columns, give a "
        "table of them as the attributes option."
    )
    return Record(adjustments=(note,) if found else ())


def _with_summed_totals(source: str, readings: pl.DataFrame) -> tuple[pl.DataFrame, Record]:
    """A group whose sample and readers are the others' together is their total, whatever it is called."""
    sums = readings.drop_nulls("group").with_columns(readers=pl.col("read") * pl.col("sample_size"))
    cells = ["title", "breakdown", "issue_date", "week"]
    sizes = sums.group_by(SERIES).agg(pl.sum("sample_size")).sort(SERIES)
    doubted = sizes.filter(pl.len().over(cells[:2]) > 2, pl.col("sample_size") == pl.max("sample_size").over(cells[:2]))
    doubted = doubted.filter(pl.len().over(cells[:2]) == 1).select(*cells[:2], largest="group")
    record = Record()
    for (title, breakdown, largest), rows in sums.join(doubted, on=cells[:2]).group_by(*cells[:2], "largest"):
        names, group = np.unique(rows["group"].to_numpy(), return_inverse=True)
        cell = rows.select(pl.struct(cells[2:]).rank("dense") - 1).to_series().to_numpy()
        amounts = np.zeros((2, cell.max() + 1, len(names)))
        amounts[:, cell, group] = rows.select("sample_size", "readers").to_numpy().T
        place = names.tolist().index(largest)
        # Samples of 25, 50 and 25 add up by design. Only a total's readers do so in every week too.
        if len(rows) < _FEWEST_SUMS * len(names) or not (
            parts := summed_levels(amounts.reshape(-1, len(names)), place, 0.03)
        ):
            continue
        own = (
            pl.col("title").eq(title) & pl.col("breakdown").eq_missing(breakdown) & pl.col("group").eq_missing(largest)
        )
        if len(parts) < len(names) - 1:
            raise InputError(
                f"In {source}, {describe(title, Group(breakdown, largest))} is {listed(names[parts])} together. "
                "The groups of a breakdown must not overlap: give it a breakdown of its own, or remove it."
            )
        readings = readings.with_columns(pl.when(~own).then(pl.col("breakdown", "group")), summed=own).sort(
            "summed", maintain_order=True
        )
        readings = readings.unique([*ISSUE, "week"], keep="first", maintain_order=True).drop("summed")
        record += Record(
            adjustments=(
                f'In {source}, {breakdown} "{largest}" is the sum of the other groups, and is taken as the total.',
            )
        )
    return readings, Record(adjustments=tuple(sorted(set(record.adjustments))))


def whole_weeks(table: Table, column: str, *, required: bool) -> pl.Series:
    texts, places = table.levels(column, required=required)
    if all(named := [_WEEK_NAME.fullmatch(text) for text in texts]):
        weeks = pl.Series(column, [*(float(found[1]) for found in named if found), None], pl.Float64).gather(places)
    else:
        weeks = table.numbers(column, required=required)
    wrong = (weeks != weeks.round()) | ~weeks.is_between(1, MOST_WEEKS)
    refuse_first(table, column, wrong, f"Give whole weeks since publication, from 1 to {MOST_WEEKS}.")
    return weeks.cast(pl.Int64)


def _long(table: Table, sample_size: float | None) -> pl.DataFrame:
    shares = table.shares("read")
    readings = read_labels(table).with_columns(
        issue_date=table.dates("issue_date", required=True),
        week=whole_weeks(table, "week", required=True),
        read=shares,
        sample_size=_sample_sizes(table, sample_size, shares.is_not_null()),
    )
    if table.has("surveyed_to"):
        readings = readings.with_columns(table.dates("surveyed_to", required=True))
    refuse_repeats(table, readings, [*ISSUE, "week"])
    refuse_stray_labels(table, readings)
    return readings


def _wide(table: Table, weeks: dict[str, int], sample_size: float | None) -> pl.DataFrame:
    """The layout of the paper's Table I: a row for each issue and a column for each week."""
    for name, week in weeks.items():
        if not 1 <= week <= MOST_WEEKS or list(weeks.values()).count(week) > 1:
            raise InputError(
                f'{table.name} has a column "{name}". '
                f"Head one column with each week since publication, from 1 to at most {MOST_WEEKS}."
            )
    for name in table.columns:
        if (found := _WEEK_NAME.match(name)) and int(found[1]) <= MOST_WEEKS and int(found[1]) not in weeks.values():
            raise InputError(
                f'{table.name} has a column "{name}". If it holds the readings of week {found[1]}, head it '
                f'"Week {found[1]}" and nothing more. Otherwise remove it.'
            )
    shares = pl.DataFrame({name: table.shares(name) for name in weeks})
    measured = shares.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    issues = read_labels(table, Path(table.name).stem).with_columns(
        issue_date=table.dates("issue_date", required=True), sample_size=_sample_sizes(table, sample_size, measured)
    )
    refuse_repeats(table, issues, ISSUE)
    refuse_stray_labels(table, issues)
    return pl.concat(
        issues.with_columns(week=pl.lit(week, pl.Int64), read=shares[name]) for name, week in weeks.items()
    )


def _refuse_placeholder_zeros(table: Table, readings: pl.DataFrame, columns: list[str]) -> None:
    """A zero for a week still to come would make its issue final, and small. Each column gave len(table) readings."""
    if not (readings["read"] == 0).any():
        return
    earlier = pl.col("read", "sample_size").shift().over(ISSUE, order_by="week").name.prefix("earlier_")
    expected = pl.col("earlier_read") * pl.min_horizontal("sample_size", "earlier_sample_size")
    measured = readings.with_row_index().drop_nulls("read").with_columns(earlier)
    for place in measured.filter(expected >= _MOST_VANISHED, read=0)["index"].head(1):
        problem = "The issue had too many readers the week before to have none. Leave a week not measured blank."
        table.refuse(columns[place // len(table)], place % len(table), problem)


def _sample_sizes(table: Table, stated: float | None, measured: pl.Series) -> pl.Series:
    if not table.has("sample_size"):
        if stated is None:
            raise InputError(
                f'{table.name} has no column "sample_size". Add the effective sample size behind each reading, '
                "or give one for all of them as the sample_size option."
            )
        return pl.repeat(stated, len(table), dtype=pl.Float64, eager=True)
    sizes = table.numbers("sample_size")
    if stated is not None:
        if sizes.null_count() == 0:
            raise InputError(f'{table.name} has its own "sample_size" in every row. Leave out the sample_size option.')
        sizes = sizes.fill_null(stated)
    wrong = measured & ~sizes.is_between(1, 1e9).fill_null(False)
    refuse_first(table, "sample_size", wrong, "Give the effective sample size behind the reading, from 1 to 1e9.")
    return sizes
