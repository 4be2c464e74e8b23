"""The table within a workbook's sheet."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CellError, load_workbook

from audiencekit.errors import InputError
from audiencekit.tables.formats.workbooks import choose_sheet, day_zero, require_small
from audiencekit.tables.headers import HEAD_ROWS, Wanted, filled, read_head
from audiencekit.tables.rows import headings_left_out, without_filler, without_footer, without_units
from audiencekit.tables.source import LINE, Origin, unreadable
from audiencekit.tables.values.identifiers import LARGEST_EXACT
from audiencekit.tables.values.numbers import is_number
from audiencekit.tables.values.spelling import as_text

_NO_VALUE = ("#N/A", "#NULL!", "#DIV/0!")  # any other error is a formula that is broken
_NUMBERS = {float, int, type(None)}


def _text(cell: Any) -> str | None:
    """A number is spelt with no decimal mark, as 1234e-3, so that typed text beside it cannot change its reading."""
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, CellError):
        return None if cell.value in _NO_VALUE else cell.value
    if isinstance(cell, timedelta):  # as 25:30 is
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if not isinstance(cell, float):
        return str(cell).lower()
    if abs(cell) > LARGEST_EXACT:
        return f"{cell:.16E}"
    if cell.is_integer():
        return str(int(cell))
    whole, _, part = f"{Decimal(repr(cell)):f}".partition(".")
    return f"{int(whole + part)}e-{len(part)}"


def _column(cells: Sequence[Any]) -> pl.Series:
    """As numbers if it holds nothing else, and otherwise as text."""
    kinds = set(map(type, cells))
    if kinds <= _NUMBERS and kinds != {type(None)}:
        return pl.Series(cells, dtype=pl.Float64)
    return pl.Series(cells if kinds <= {str, type(None)} else list(map(_text, cells)), dtype=pl.String)


def _fill_merged(sheet: CalamineSheet, rows: list[list[Any]], top: int) -> dict[int, int]:
    """Gives each cell of a merged range its value. Returns each such column's place, and its first such row."""
    merged: dict[int, int] = {}
    above, before = sheet.start or (0, 0)
    for (first, left), (last, right) in sorted(sheet.merged_cell_ranges):
        first, last, left, right = first - above, last - above, left - before, right - before
        if not (top < first < len(rows) and 0 <= left < len(rows[0])) or rows[first][left] is None:
            continue
        # A cell that is alone in its row is a note, merged for its looks.
        if sum(cell is not None for cell in rows[first]) > 1:
            for place in range(left, min(right + 1, len(rows[0]))):
                for row in rows[first : last + 1]:
                    row[place] = rows[first][left]
                if isinstance(rows[first][left], int | float) or is_number(str(rows[first][left])):
                    merged.setdefault(place, first + above + 1)
    return merged


def _table(sheet: CalamineSheet, name: str, wanted: Wanted, *, has_merges: bool) -> tuple[pl.DataFrame, Origin]:
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True, empty_as_none=True)
    head = [[cell if isinstance(cell, str) else as_text(_text(cell)) for cell in row] for row in rows[:HEAD_ROWS]]
    if not any(map(filled, head)):
        raise InputError(f"{name} is empty. It needs a header and at least one row.")
    found, first_line = read_head(head, wanted), (sheet.start or (0, 0))[0] + 1
    top, places = found.top + found.further, wanted.places(name, found.headings)
    merged = _fill_merged(sheet, rows, top) if has_merges else {}
    cells = [[row[place] for row in rows[top + 1 :]] for place in range(len(head[top]))]
    body = pl.DataFrame({str(place): _column(column).cast(pl.String) for place, column in enumerate(cells)})
    body = body.with_columns(pl.int_range(pl.len()).alias(LINE) + first_line + top + 1)
    body, dropped = without_footer(without_filler(without_units(body), head[found.top]), name)
    dropped = headings_left_out(name, found.further) + dropped
    # Now that the rows of data are known, a column may turn out to hold only numbers.
    lines, columns = body[LINE].to_list(), {}
    for column, place in places.items():
        kept = [rows[line - first_line][place] for line in lines]
        if column in wanted.names and CellError in set(map(type, kept)):
            _refuse_errors(kept, lines, name, column)
        columns[column] = _column(kept)
    spans = {column: merged[place] for column, place in places.items() if place in merged and merged[place] in lines}
    origin = Origin(
        name,
        dropped=dropped,
        headings=wanted.headings,
        captions=found.captions,
        questions=found.questions,
        merged=spans,
    )
    return pl.DataFrame({LINE: body[LINE], **columns}), origin


def _refuse_errors(cells: Sequence[Any], lines: Sequence[int], name: str, column: str) -> None:
    for line, cell in zip(lines, cells, strict=True):
        if isinstance(cell, CellError) and cell.value not in _NO_VALUE:
            raise InputError(
                f'{name}, row {line}: column "{column}" has the error {cell.value}. '
                "Mend its formula, or clear the cell if it has no value."
            )


def read_workbook(path: Path, sheet: str | int | None, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    try:
        require_small(path)
        with load_workbook(path) as book:
            chosen = choose_sheet(book, sheet, wanted, path)
            name = f'{path.name} (sheet "{chosen.name}")' if len(book.sheet_names) > 1 else path.name
        frame, origin = _table(chosen, name, wanted, has_merges=path.suffix.lower() != ".ods")
        return frame, replace(origin, day_zero=day_zero(path))
    except (CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise unreadable(path.name, "a workbook", error) from None
