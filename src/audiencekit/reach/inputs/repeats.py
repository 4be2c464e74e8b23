"""Rows that would count the same people twice."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.labels import overlap, spans
from audiencekit.reach.inputs.request import STACKED, Request
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by, unique_rows
from audiencekit.tables import Table, names_everyone, summed_levels
from audiencekit.tables.roles import words
from audiencekit.tables.totals import find_subtotal
from audiencekit.tables.values.dates import looks_like_date
from audiencekit.tables.values.spelling import is_band

# Such a column gives the same people again, where any other divides them.
_OCCASION = re.compile(
    r"(?!.*\b(birth|born|age|of))(.* )?(year|yr|date|day|week|wk|month|quarter|period|time|wave|vintage|version|"
    r"edition|scenario|variant|projection|source)( (id|no|number|start(ing)?|end(ing)?|commencing))?"
)
_YEAR = re.compile(r"(?<!\d)(199|20[0-9])\d(?!\d)")
MOST_LEVELS_SUMMED, MOST_LEVELS_SEARCHED = 300, 700
MOST_COPIES, FEWEST_COPIED = 4, 20  # so many distinct rows all come in pairs once in a million files
MOST_ROWS_A_CELL = 60  # beyond it, a table with nothing to tell its rows apart lists single people


def refuse_repeated_people(table: Table, request: Request, household: IntArray | None = None) -> None:
    """People may be numbered within their households."""
    keys = list(filter(table.has, request.row_keys))
    if STACKED in keys and len(names := table.levels(STACKED)[0]) > 1:
        raise InputError(
            f"{table.name} has rows for the campaigns {listed(names)}, which would be pooled. Give one row for each "
            "person and columns for each campaign, or a log. If the column means something else, rename it."
        )
    if (role := next(iter(keys), STACKED)) == STACKED or not table.has_repeats(role):
        return
    ids = table.identifiers(role)
    people = ids if household is None else pl.DataFrame({"id": ids, "household": household}).to_struct()
    if (again := ~people.is_first_distinct() & ids.is_not_null()).any():
        table.refuse(
            role,
            again.arg_true()[0],
            "That person has more than one row. Give one row for each person, and exposures that are listed one to a "
            f"row as a log. If the column does not identify people, say --column {role}=none, or in Python "
            f'ak.Source(..., columns={{"{role}": None}}).',
        )


def parts_of(level: IntArray, context: IntArray, amounts: FloatArray, suspect: int) -> list[int]:
    """The other levels that add up to the suspect one in every context."""
    levels = int(level.max()) + 1
    return summed_levels(
        sum_by(context * levels + level, amounts, (context.max() + 1) * levels).reshape(-1, levels), suspect
    )


def _counted_twice(texts: list[str], index: IntArray, context: IntArray, people: FloatArray) -> tuple[int, str] | None:
    """A level that holds the people of some others, by its band or by its sums, and what shows it."""
    if len(texts) > MOST_LEVELS_SEARCHED or len(texts) * (context.max() + 1) > 5e6 or not people.any():
        return None
    if all(map(is_band, texts)):
        own = spans(texts)
        for one, other in np.argwhere(np.triu(np.less(*overlap(own, own)), 1)).tolist():
            return one, f'overlaps "{texts[other]}"'
    levels, first = np.unique(index, return_index=True)
    levels = levels[np.argsort(first)]
    size = len(texts) + 1
    amounts = sum_by(context * size + index + 1, people, (context.max() + 1) * size).reshape(-1, size)
    if found := find_subtotal(amounts[:, levels + 1]):
        return int(levels[found[0]]), f"is the sum of {listed([*texts, 'blank'][levels[part]] for part in found[1])}"
    return None


def refuse_copies(source: str, rows: IntArray, in_order: IntArray | None = None) -> None:
    """Where no ID tells people apart, a file was pasted twice if every one of its distinct `rows` comes in pairs."""
    copies = int(np.gcd.reduce(rows))
    if 2 <= copies <= MOST_COPIES:
        repeated = in_order is not None and len(in_order) >= 60 and not np.ptp(in_order.reshape(copies, -1), 0).any()
        if repeated or np.count_nonzero(rows) >= FEWEST_COPIED:
            raise InputError(
                f"Every row of {source} is there {'twice' if copies == 2 else f'{copies} times'}, as if it had been "
                'pasted again. Give one row for each person. If they are all different people, add IDs as "person".'
            )


def how_to_choose(column: str, value: str) -> str:
    return f'--census-rows "{column}={value}", or census_rows={{"{column}": ...}} in Python'


def refuse_double_counting(
    table: Table, cell: Sequence[IntArray], people: FloatArray, used: Collection[str], *, census: bool = False
) -> int:
    """Rows of one cell are added up, so the table's other columns must divide its people. Gives the number of cells."""
    cells, context = unique_rows(np.column_stack([*cell, np.zeros(len(table), np.int64)]) + 1)
    if len(cells) == len(table):
        return len(cells)
    others = {name: table.levels(name) for name in table.columns if name not in used}
    for name, (texts, index) in others.items():
        choose = f" Choose with {how_to_choose(name, texts[-1])}." if census and texts else ""
        if len(unique_rows(np.column_stack([context, index + 1]))[0]) == len(cells):
            continue
        dated = "birth" not in words(name) and all(
            _YEAR.search(text) or ("-" in text[4:5] and looks_like_date(text)) for text in texts
        )
        if dated or _OCCASION.fullmatch(words(name)):
            problem = f"The rows for {listed(texts, 4)} would be added up, though they describe the same people."
            table.refuse(name, int(index.argmax()), f"{problem} Keep those for one {name}.{choose}")
        totals = [place + 1 for place, text in enumerate(texts) if names_everyone(text)]
        # A total is the largest level, and may be left blank.
        largest = int(sum_by(index + 1, people, len(texts) + 1).argmax())
        if not totals and len(texts) <= MOST_LEVELS_SUMMED:
            parts = parts_of(index + 1, context, people, largest)
            totals = [largest] if len(parts) == len(np.unique(index)) - 1 else []
        if totals:
            problem = f"A total would count people twice. Delete its rows.{choose}"
            table.refuse(name, int(np.argmax(index + 1 == totals[0])), problem)
        if found := _counted_twice(texts, index, context, people):
            choose = f" Or choose with {how_to_choose(name, 'ONE,ANOTHER')}." if census else ""
            problem = f"It {found[1]}, so people would count twice. Keep only rows that do not overlap.{choose}"
            table.refuse(name, int(np.argmax(index == found[0])), problem)
    rows, kind = unique_rows(np.column_stack([context, *(index + 1 for _, index in others.values())]))
    if len(rows) < len(table) <= MOST_ROWS_A_CELL * len(rows):
        first, again = np.flatnonzero(kind == np.bincount(kind).argmax())[:2]
        problem = f"It repeats the group of {table.where(first)}, which would count twice. Keep one, or add them up."
        table.refuse(table.columns[0], int(again), problem)
    return len(cells)
