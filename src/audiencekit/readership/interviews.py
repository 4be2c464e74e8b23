"""Respondent-level rows as checked answers: who was asked each title's screen, and who was shown each cover."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import names_total, refuse_first, refuse_repeats
from audiencekit.record import Dropped, Record
from audiencekit.tables import Source, Table, TableLike, read_table

COLUMNS = ("respondent", "date", "title", "screened_in", "read")
ISSUE_COLUMNS = ("issue_date", "issue")
FEWEST_YESES = 20  # with never a no, before that is more than chance
LEAST_CHANCE = 1e-12  # of one week's yeses with never a no, going by the title's other weeks
MOST_GROUPS = 200  # in one breakdown
CROSS = " × "

_INTERVIEW = ["respondent", "date"]  # someone may be interviewed in several waves
_SCREEN = [*_INTERVIEW, "title"]
_COVER = [*_SCREEN, "issue_date"]
# Weights are held as whole numbers, whose sums do not depend on the order of the rows.
_LARGEST_WEIGHT = 2.0**48


@dataclass(frozen=True)
class Interviews:
    """Both frames have `title`, `date`, `weight`, and a column for each breakdown, named by `group_column`."""

    source: str
    screens: pl.DataFrame  # a row for each interview and title, with `screened_in`
    covers: pl.DataFrame  # a row for each issue that a row names, with `screened_in`, `issue_date` and `read`
    record: Record


def breakdown_columns(by: object) -> dict[str, list[str]]:
    """Each breakdown's name and columns. A list within `by` crosses its columns."""
    items = [by] if isinstance(by, str) else list(by) if isinstance(by, Iterable) else [by]
    crossed: list[list[Any]] = [list(item) if isinstance(item, list | tuple) else [item] for item in items]
    if not all(columns and all(isinstance(name, str) for name in columns) for columns in crossed):
        raise InputError(f'by is {by!r}. Name columns, as ["gender", "age"], or cross them, as [["gender", "age"]].')
    return {CROSS.join(columns): columns for columns in crossed}


def group_column(breakdown: str) -> str:
    return f"by {breakdown}"


def read_interviews(source: TableLike, breakdowns: Mapping[str, list[str]], weight: str | None) -> Interviews:
    by = list(dict.fromkeys(name for columns in breakdowns.values() for name in columns))
    if isinstance(source, Source) and source.stated_columns(["weight"], ()).get("weight", "") is None:
        weight = None
    table = read_table(source, "waves", [*COLUMNS, *by, *([weight] if weight else [])], ISSUE_COLUMNS)
    if not any(map(table.has, ISSUE_COLUMNS)):
        raise InputError(f'{table.name} has no column "issue_date". Add the publication date of each cover shown.')
    if not len(table):
        raise InputError(f"{table.name} has no rows. Give one for each respondent, title and issue.")
    issue = next(filter(table.has, ISSUE_COLUMNS))
    rows = pl.DataFrame(
        {
            "respondent": _coded(table.identifiers("respondent", required=True)),
            "date": table.dates("date", required=True),
            "title": _coded(table.text("title", required=True)),
            "issue_date": table.dates(issue),
            "screened_in": _yes_or_no(table, "screened_in"),
            "read": _yes_or_no(table, "read"),
            "weight": _weights(table, weight),
            **{group_column(name): _coded(_groups(table, name)) for name in by},
        }
    )
    undated = rows["screened_in"] & rows["read"].is_not_null() & rows["issue_date"].is_null()
    refuse_first(table, issue, undated, "Give the publication date of the issue that this answer is about.")
    if rows.select(_COVER).hash_rows().n_unique() < len(rows):  # much quicker than finding the row
        refuse_repeats(table, rows, _COVER)
    personal = {group_column(name): name for name in by} | ({"weight": weight} if weight else {})
    rows = _filled_alike(table, rows, _INTERVIEW, personal, "respondent and date")
    rows = _filled_alike(table, rows, _SCREEN, {"screened_in": "screened_in"}, "respondent, date and title")

    for name in ("title", *by):
        table.refuse_strays(name)
    _require_noes(table, rows)
    for name, columns in breakdowns.items():
        if len(columns) > 1:
            groups = rows.select(pl.concat_str(map(group_column, columns), separator=", ")).to_series()
            _require_few(table, name, groups)
            rows = rows.with_columns(_coded(groups).alias(group_column(name)))

    usable = rows.filter(pl.col("weight") > 0, pl.col("screened_in").is_not_null())
    screens = usable.unique(_SCREEN)
    _require_screened_out(screens, table.name)
    record = table.record + _record(table.name, rows, usable, list(breakdowns))
    return Interviews(table.name, screens, usable.drop_nulls("issue_date"), record)


def _coded(text: pl.Series) -> pl.Series:
    """Codes are grouped faster than text, and take a quarter of the memory."""
    return text.cast(pl.Categorical(pl.Categories.random()))


def _yes_or_no(table: Table, column: str) -> pl.Series:
    answers = table.exposures(column)
    refuse_first(table, column, answers > 1, "Give yes or no, or 1 or 0, and a blank if it was not asked.")
    return answers > 0


def _weights(table: Table, column: str | None) -> pl.Series:
    if column is None:
        return pl.ones(len(table), pl.Int64, eager=True)
    weights = table.numbers(column, minimum=0, required=True).to_numpy()
    if not weights.any():
        raise InputError(f'{table.name} has only zeros in column "{column}". Give each respondent a weight.')
    return pl.Series(weights / weights.max() * _LARGEST_WEIGHT).round().cast(pl.Int64)


def _groups(table: Table, column: str) -> pl.Series:
    groups = table.text(column)
    _require_few(table, column, groups)
    refuse_first(table, column, names_total(groups), "That name is kept for a title's total. Give the group another.")
    return groups


def _require_few(table: Table, column: str, groups: pl.Series) -> None:
    names = groups.drop_nulls().unique().sort()
    if not 1 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f'Column "{column}" in {table.name} has {len(names):,} different values ({listed(names, 3) or "blanks"}). '
            f"A breakdown has from 1 to {MOST_GROUPS} groups. Group its values, or leave it out."
        )


def _filled_alike(
    table: Table, rows: pl.DataFrame, keys: list[str], columns: dict[str, str], sharing: str
) -> pl.DataFrame:
    """Rows with the same keys describe one thing, so a blank takes the others' value and a difference is refused."""
    filled = rows.with_columns(pl.col(name).first(ignore_nulls=True).over(keys) for name in columns)
    for name, column in columns.items():
        problem = f"An earlier row with the same {sharing} has another value. Make them agree."
        refuse_first(table, column, rows[name] != filled[name], problem)
    return filled


def _require_noes(table: Table, rows: pl.DataFrame) -> None:
    """Unticked boxes are often left blank or left out. Taken as not asked, they would make everyone a reader."""
    for column, asked in (("screened_in", rows), ("read", rows.filter("screened_in"))):
        yes, no = pl.col("yes"), pl.col("no")
        weeks = asked.group_by("title", week=pl.col("date").dt.truncate("1w")).agg(
            yes=pl.col(column).sum(), no=(~pl.col(column)).sum(), blank=pl.col(column).null_count()
        )
        # With no screening question everyone passes, and then no answer is blank.
        doubted = (no == 0) & ((pl.col("blank") > 0) | (column == "read"))
        never = (no.sum() == 0) & (yes.sum() >= FEWEST_YESES)
        by_chance = (yes.filter(no > 0).sum() / (yes + no).filter(no > 0).sum()).fill_nan(1) ** yes.cast(pl.Float64)
        silent = weeks.filter((doubted & (never | (by_chance < LEAST_CHANCE))).over("title"))
        for title, week in silent.select(pl.col("title").cast(pl.String), "week").sort(pl.all()).head(1).iter_rows():
            raise InputError(
                f'{table.name}: nobody says no to "{title}" in column "{table.heading(column)}" in the week of {week}. '
                "A blank or a missing row counts as not asked, so write 0 for all who were asked and did not say yes."
            )


def _require_screened_out(screens: pl.DataFrame, source: str) -> None:
    """A file of screened-in rows alone would give shares of those who passed the screen, not of everyone."""
    interviews, titles = screens.n_unique(_INTERVIEW), screens["title"].n_unique()
    if screens["screened_in"].all() and len(screens) < interviews * titles:
        raise InputError(
            f'Nobody in {source} failed a screen, yet not every respondent has every title. Add a row with "no" in '
            '"screened_in" for each title that a respondent screened out of: a title with no row counts as not asked.'
        )


def _record(source: str, rows: pl.DataFrame, usable: pl.DataFrame, by: Sequence[str]) -> Record:
    weightless = int((rows["weight"] == 0).sum())
    dropped = Dropped.some(source, weightless, "a weight of 0")
    dropped += Dropped.some(source, len(rows) - len(usable) - weightless, "no answer to the title's screen")
    notes = []
    if overruled := (~usable["screened_in"] & usable["read"]).sum():
        if overruled >= FEWEST_YESES and overruled > (usable["screened_in"] & usable["read"]).sum():
            raise InputError(
                f'Most claims in {source} to have read an issue follow a no in "screened_in". Check its coding: '
                "yes, or 1, is for those who passed the screen."
            )
        notes.append(f"{overruled:,} claims in {source} to have read an issue follow a failed screen and count as no.")
    for name in by:
        if blank := usable.filter(pl.col(group_column(name)).is_null()).n_unique(_INTERVIEW):
            notes.append(
                f'{blank:,} of the {usable.n_unique(_INTERVIEW):,} interviews in {source} have no "{name}". '
                "They count in each title's total, and in no group of that breakdown."
            )
    return Record(dropped=dropped, adjustments=tuple(notes))
