"""Workbooks: the choice of sheet, and the table within it."""

import re
import zipfile
import zlib
from pathlib import Path

import fastexcel
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.headers import HEAD_ROWS, Wanted, captions, filled, find_header
from audiencekit.tables.rows import without_filler, without_footer, without_units
from audiencekit.tables.source import LINE, MOST_BYTES, Origin, require_within, settle_with, unreadable
from audiencekit.tables.spelling import level_key

MOST_CELLS = 50_000_000


def _cells(book: fastexcel.ExcelReader, sheet: str, rows: int | None = None) -> pl.DataFrame:
    return book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes="string").to_polars()


def _head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]


def _named_sheet(names: list[str], sheet: str | int, file: str) -> str:
    matches = [name for name in names if level_key(name) == level_key(str(sheet))]
    if isinstance(sheet, int) or not matches:
        matches = [name for number, name in enumerate(names, 1) if str(number) == str(sheet)] or matches
    if not matches:
        raise InputError(
            f'{file} has no sheet "{sheet}".{near_match(str(sheet), names)} Its sheets are: {listed(names)}.'
        )
    return sheet if sheet in matches and isinstance(sheet, str) else matches[0]


def _only_sheet(book: fastexcel.ExcelReader, wanted: Wanted, file: str) -> str:
    """The one sheet that has the wanted columns."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    heads = {sheet: _head(_cells(book, sheet, HEAD_ROWS)) for sheet in book.sheet_names}
    headers = {sheet: head[find_header(head, wanted)] for sheet, head in heads.items() if any(map(filled, head))}
    fitting = [sheet for sheet, header in headers.items() if wanted.all_in(header) and wanted.count_in(header)]
    if len(fitting) > 1:
        raise InputError(
            f"{file} has {len(fitting)} sheets that could be the table: {listed(fitting)}. "
            + settle_with("sheet", fitting[0])
        )
    # With none, the nearest is read, and its missing column is named.
    nearest = max(headers, key=lambda sheet: wanted.count_in(headers[sheet]), default=book.sheet_names[0])
    return fitting[0] if fitting else nearest


def _holds_numbers(texts: pl.Series) -> bool:
    return texts.cast(pl.Float64, strict=False).is_not_null().any()


def _require_small(path: Path) -> None:
    """A sheet is loaded as one block from its first cell to its last, however empty it is between them."""
    with zipfile.ZipFile(path) as archive:
        require_within(path.name, sum(part.file_size for part in archive.infolist()), MOST_BYTES, "bytes")
        for part in (part for part in archive.namelist() if part.startswith("xl/worksheets/")):
            with archive.open(part) as sheet:
                if last := re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096)):
                    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last[1])))
                    require_within(path.name, width * int(last[2]), MOST_CELLS, "cells in use on a sheet")


def _read(path: Path, sheet: str | int | None, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    book = fastexcel.read_excel(path)
    sheet = _only_sheet(book, wanted, path.name) if sheet is None else _named_sheet(book.sheet_names, sheet, path.name)
    name = f'{path.name} (sheet "{sheet}")' if len(book.sheet_names) > 1 else path.name
    cells = _cells(book, sheet)
    head = _head(cells)
    if not any(map(filled, head)):
        raise InputError(f"{name} is empty. It needs a header and at least one row.")
    top = find_header(head, wanted)
    places = wanted.places(name, head[top])
    body = cells.with_columns(pl.int_range(1, len(cells) + 1).alias(LINE)).slice(top + 1)
    body, dropped = without_footer(without_filler(without_units(body), head[top]), name)
    lines = body[LINE]
    columns = {column: body.to_series(place) for column, place in places.items()}
    # As text, numbers keep only nine decimals. Now that the rows are known, those columns are read again.
    numeric = sorted({place for column, place in places.items() if _holds_numbers(columns[column])})
    if numeric:
        rows = {"skip_rows": top + 1, "n_rows": lines[-1] - top - 1}
        typed = book.load_sheet(
            sheet, header_row=None, schema_sample_rows=None, use_columns=lambda column: column.index in numeric, **rows
        ).to_polars()
        for column, place in places.items():
            stored = typed.to_series(numeric.index(place)).gather(lines - top - 2) if place in numeric else None
            # The typed read takes words such as "None" for blanks.
            if stored is not None and stored.dtype == pl.Float64 and stored.count() == columns[column].count():
                columns[column] = stored
    return pl.DataFrame({LINE: lines, **columns}), Origin(
        name, dropped=dropped, headings=wanted.headings, captions=captions(head, top)
    )


def read_workbook(path: Path, sheet: str | int | None, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    try:
        if zipfile.is_zipfile(path):
            _require_small(path)
        return _read(path, sheet, wanted)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise unreadable(path.name, "a workbook", error) from None
