"""Waves with a row for each respondent, title and cover, checked and packed."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.labels import refuse_first, refuse_repeats
from audiencekit.readership.waves.respondents import (
    FEWEST_YESES,
    Block,
    Respondents,
    group_column,
    overruled_record,
    read_groups,
    read_weights,
    weight_column,
)
from audiencekit.record import Dropped, Record
from audiencekit.tables import Table, TableLike, read_table
from audiencekit.tables.grids import BLANK

COLUMNS = ("respondent", "date", "title", "screened_in", "read")
ISSUE_COLUMNS = ("issue_date", "issue")
LEAST_CHANCE = 1e-12  # of one week's yeses with never a no, going by the title's other weeks
BLOCK = 4096  # respondents; in so short a time few issues are in the field

_INTERVIEW = ["respondent", "date"]  # someone may be interviewed in several waves
_SCREEN = [*_INTERVIEW, "title"]
_COVER = [*_SCREEN, "issue_date"]


def read_interviews(source: TableLike, by: Sequence[str], weight: str | None) -> tuple[Respondents, Record]:
    weight = weight_column(source, weight)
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
            "weight": read_weights(table, weight),
            **{group_column(name): _coded(read_groups(table, name)) for name in by},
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

    usable = rows.filter(pl.col("weight") > 0, pl.col("screened_in").is_not_null())
    _require_screened_out(usable.unique(_SCREEN), table.name)
    return _packed(table.name, usable, by), table.record + _record(table.name, rows, usable)


def _packed(source: str, rows: pl.DataFrame, by: Sequence[str]) -> Respondents:
    # In an order that gives the same sums however the file was sorted.
    people = rows.unique(_INTERVIEW).sort("date", "weight", pl.col("respondent").cast(pl.String)).with_row_index()
    rows = rows.join(people.select(*_INTERVIEW, "index"), on=_INTERVIEW).select(
        "title",
        pl.col("screened_in", "read").cast(pl.Int8).fill_null(BLANK),
        pl.col("issue_date").cast(pl.Int32),
        start=pl.col("index") // BLOCK * BLOCK,
        person=pl.col("index") % BLOCK,
    )
    titles = defaultdict(list)
    for (title, start), part in sorted(rows.partition_by("title", "start", as_dict=True).items()):
        screens = np.full(min(BLOCK, len(people) - start), BLANK, np.int8)
        screens[part["person"].to_numpy()] = part["screened_in"].to_numpy()
        dated = part.drop_nulls("issue_date")
        issues, issue = np.unique(dated["issue_date"].to_numpy().astype(np.int64), return_inverse=True)
        covers = np.full((len(issues), len(screens)), BLANK, np.int8)
        covers[issue, dated["person"].to_numpy()] = dated["read"].to_numpy()
        titles[title].append(Block.of(start, screens, issues, covers))
    groups = (pl.col(group_column(name)).cast(pl.String) for name in by)
    return Respondents(source, people.select("date", "weight", *groups), titles)


def _coded(text: pl.Series) -> pl.Series:
    """Codes are grouped faster than text, and take a quarter of the memory."""
    return text.cast(pl.Categorical(pl.Categories.random()))


def _yes_or_no(table: Table, column: str) -> pl.Series:
    answers = table.exposures(column)
    refuse_first(table, column, answers > 1, "Give yes or no, or 1 or 0, and a blank if it was not asked.")
    return answers > 0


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


def _record(source: str, rows: pl.DataFrame, usable: pl.DataFrame) -> Record:
    weightless = int((rows["weight"] == 0).sum())
    dropped = Dropped.some(source, weightless, "a weight of 0")
    dropped += Dropped.some(source, len(rows) - len(usable) - weightless, "no answer to the title's screen")
    passed, read = usable["screened_in"], usable["read"]
    not_shown = (passed & read.is_null() & usable["issue_date"].is_not_null()).sum()
    dropped += Dropped.some(source, not_shown, "a cover that was not shown, or not answered")
    claims = int((~passed & read).sum()), int((passed & read).sum())
    return Record(dropped=dropped) + overruled_record(source, *claims, '"screened_in"')
