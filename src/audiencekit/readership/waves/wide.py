"""Waves with one row for each respondent, packed a file at a time."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.progress import track
from audiencekit.readership.labels import refuse_repeats
from audiencekit.readership.waves.codebook import Codebook, Questions
from audiencekit.readership.waves.respondents import (
    FEWEST_YESES,
    Block,
    Grid,
    Respondents,
    group_column,
    overruled_record,
    read_groups,
    read_weights,
    weight_column,
)
from audiencekit.record import Dropped, Record
from audiencekit.tables import Table, TableLike, each_file, level_key, read_table, stray_spellings
from audiencekit.tables.grids import BLANK, NO, YES, variable_labels, yes_no_grid
from audiencekit.tables.inspection import current

_CODES = 'Give yes or no, or 1 or 0. For other codes, add the columns "yes" and "no" to the codebook, as 1 and 2.'


def read_wide_waves(
    data: TableLike, codebook: TableLike, by: Sequence[str], weight: str | None
) -> tuple[Respondents, Record]:
    book, files = Codebook.read(codebook), each_file(data)
    people, titles, labels, used = list[pl.DataFrame](), defaultdict(list), dict[str, str](), set[str]()
    record, start, overruled, upheld = Record(), 0, 0, 0
    for source in track(files, "Reading waves", len(files)):
        weighted = weight_column(source, weight)
        table = read_table(source, "waves", ["date", *by, *filter(None, [weighted])], ["respondent"], others=True)
        if not len(table):
            raise InputError(f"{table.name} has no rows. Give one for each respondent.")
        questions = book.questions(source.path.name if source.path else "", table.name, table.columns)
        _require_same_questions(table, book, questions, labels)
        used.update(questions.columns)

        rows = _people(table, by, weighted)
        grid = yes_no_grid(table, questions.columns, questions.codings, _CODES).take(rows["index"].to_numpy(), axis=1)
        if inspection := current.get():
            inspection.contents |= {(table.name, table.heading(name)): "yes or no" for name in questions.columns}
        # Where a blank means no, it does so only once the cover could be shown.
        if blanks := [place for place, coding in enumerate(questions.codings) if "" in coding.no]:
            early = questions.days[blanks, None] > rows["date"].cast(pl.Int64).to_numpy()
            grid[blanks] = np.where(early & (grid[blanks] == NO), BLANK, grid[blanks])
        for title, screen, covers in questions.titles:
            screens = np.full(len(rows), YES, np.int8) if screen is None else grid[screen]
            block = Block.of(start, screens, questions.days[covers], grid[covers])
            shown, claims = np.bitwise_count(block.bits).sum((1, 2)).tolist()
            if shown == claims >= FEWEST_YESES:
                raise _no_noes(table, title, questions.columns[covers.start])
            if screen is not None and _only_yeses(screens):
                raise _no_noes(table, title, questions.columns[screen])
            upheld, overruled = upheld + claims, overruled + np.count_nonzero(grid[covers] == YES) - claims
            titles[title].append(block)
        people.append(rows.drop("index").with_columns(file=pl.lit(f"{table.name} (file {len(people) + 1})")))
        start += len(rows)
        record += table.record + Record(dropped=Dropped.some(table.name, len(table) - len(rows), "a weight of 0"))

    name = table.name if len(files) == 1 else f"{len(files):,} files of waves"
    everyone = _spelt_alike(name, pl.concat(people), by)
    _refuse_repeated_files(everyone)
    record += (
        book.record + overruled_record(name, overruled, upheld, "the title's screen") + _unused(book, used, titles)
    )
    return Respondents(name, everyone.drop("file", "respondent"), titles), record


def _people(table: Table, by: Sequence[str], weight: str | None) -> pl.DataFrame:
    """Those with a weight, in an order that gives the same sums however the file was sorted."""
    rows = pl.DataFrame(
        {
            "date": table.dates("date", required=True),
            "weight": read_weights(table, weight),
            **{group_column(name): read_groups(table, name) for name in by},
        }
    ).with_columns(respondent=pl.lit(None, pl.String))
    if table.has("respondent"):
        rows = rows.with_columns(table.identifiers("respondent", required=True).cast(pl.String))
        refuse_repeats(table, rows, ["date", "respondent"])
    return rows.with_row_index().filter(pl.col("weight") > 0).sort("date", "weight")


def _only_yeses(screens: Grid) -> bool:
    return NO not in screens and BLANK in screens and int((screens == YES).sum()) >= FEWEST_YESES


def _no_noes(table: Table, title: str, column: str) -> InputError:
    return InputError(
        f'{table.name}: nobody says no to "{title}" in column "{column}". A blank counts as not asked. '
        'If it means no, add a column "no" to the codebook and write "blank" in it.'
    )


def _require_same_questions(table: Table, book: Codebook, questions: Questions, labels: dict[str, str]) -> None:
    """Suppliers reuse a column for next week's cover. `labels` holds those seen so far, by column and issue."""
    for column, day in zip(questions.columns, questions.days.tolist(), strict=True):
        label = variable_labels(table).get(column)
        if label and day > 0 and level_key(earlier := labels.setdefault(f"{column} {day}", label)) != level_key(label):
            raise InputError(
                f'Column "{column}" is "{label}" in {table.name}, but "{earlier}" in an earlier file, and {book.name} '
                'gives both one issue_date. Give each file its own rows, named in a column "file".'
            )


def _spelt_alike(source: str, people: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """One week's "Women" is another's "women"."""
    for name in by:
        column, first = people[group_column(name)], dict[str, str]()
        spellings = {text: first.setdefault(level_key(text), text) for text in column.drop_nulls().unique().sort()}
        people = people.with_columns(column := column.replace(spellings))
        for stray, meant in stray_spellings(dict(column.drop_nulls().value_counts().rows())).items():
            raise InputError(f'Column "{name}" in {source} has "{stray}", which looks like a slip for "{meant}".')
    return people


def _refuse_repeated_files(people: pl.DataFrame) -> None:
    """A copy of a week's file, or a file of all weeks so far, would count its interviews twice."""
    days = people.group_by("file", "date").agg(pl.len(), mark=pl.struct(pl.exclude("file", "date")).hash().sum())
    twice = days.filter(pl.col("len") >= FEWEST_YESES, pl.struct("date", "mark").is_duplicated()).sort("date", "file")
    if len(twice):
        raise InputError(f"{twice['file'][0]} and {twice['file'][1]} hold the same interviews. Give each only once.")


def _unused(book: Codebook, used: set[str], titles: dict[str, list[Block]]) -> Record:
    keys = {level_key(name) for name in used}
    named = book.rows.drop_nulls("title").filter(~pl.col("column").is_in(used), pl.col("title").is_in(list(titles)))
    for column, title in named.filter(pl.col("issue_date").is_null())["column", "title"].rows():
        # Without it, only those who passed would be counted.
        if level_key(column) not in keys and not any((block.screens != YES).any() for block in titles[title]):
            raise InputError(f'{book.name} makes "{column}" the screen of "{title}", but no file has that column.')
    absent = sorted({*book.rows["title"].drop_nulls()} - {*titles})
    return Record(warnings=(f"No file has the columns that {book.name} gives: {listed(absent)}.",) if absent else ())
