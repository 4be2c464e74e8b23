"""Opening a workbook, and the choice of sheet."""

import re
import zipfile
from datetime import date
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.headers import HEAD_ROWS, Wanted, filled, read_head
from audiencekit.tables.source import DAY_ZERO, MOST_BYTES, require_within, settle_with
from audiencekit.tables.values.spelling import as_text, level_key

MOST_CELLS = 50_000_000
_FROM_1904 = {  # the part that says so in .xlsx and .ods, and the words that do
    "xl/workbook.xml": rb"""date1904=["'](1|true)""",
    "content.xml": rb"""null-date [^>]*date-value=["']1904""",
}
_XLS_FROM_1904 = bytes.fromhex("2200 0200 0100 0e00 0200")  # the Date1904 record, and the start of the next


def require_small(path: Path) -> None:
    """A sheet is loaded as one block from its first cell to its last, however empty it is between them."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        require_within(path.name, sum(part.file_size for part in archive.infolist()), MOST_BYTES, "bytes")
        for part in (part for part in archive.namelist() if part.startswith("xl/worksheets/")):
            with archive.open(part) as sheet:
                stated = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            # The stated size may count cells that are only formatted, or be the largest that a sheet can have.
            if _area(stated) > MOST_CELLS:
                cells = re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)>(?!</c>)', archive.read(part))
                require_within(path.name, _area(cells), MOST_CELLS, "cells in use on a sheet")


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    letters = max({column for column, _ in cells}, key=lambda column: (len(column), column), default=b"")
    width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))
    return width * max((int(row) for _, row in cells), default=0)


def day_zero(path: Path) -> date:
    """The day from which a workbook counts dates that have no date format. Calamine does not tell."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = _FROM_1904.keys() & archive.namelist()
            is_1904 = any(re.search(_FROM_1904[part], archive.read(part)) for part in parts)
    else:
        is_1904 = _XLS_FROM_1904 in path.read_bytes()
    return date(1904, 1, 1) if is_1904 else DAY_ZERO


def choose_sheet(book: CalamineWorkbook, sheet: str | int | None, wanted: Wanted, path: Path) -> CalamineSheet:
    """A hidden sheet is read only when it is named: it is never guessed, and has no number."""
    tabs = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    tables = [each.name for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
    shown = [name for name in tables if name in tabs]
    if sheet is not None:
        name = _named_sheet(book.sheet_names, tabs, sheet, path.name)
    else:
        name = shown[0] if shown and len(tables) == 1 else _only_sheet(book, tables, shown, wanted, path.name)
    if name not in tables:
        raise InputError(f'Sheet "{name}" of {path.name} is a chart. Its sheets with cells are: {listed(shown)}.')
    return book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")


def _named_sheet(names: list[str], tabs: list[str], sheet: str | int, file: str) -> str:
    matches = [name for name in names if level_key(name) == level_key(str(sheet))]
    if isinstance(sheet, int) or not matches:
        matches = [name for number, name in enumerate(tabs, 1) if str(number) == str(sheet)] or matches
    if not matches:
        described = (name if name in tabs else f"{name} (hidden)" for name in names)
        raise InputError(
            f'{file} has no sheet "{sheet}".{near_match(str(sheet), names)} Its sheets are: {listed(described)}.'
        )
    return sheet if sheet in matches and isinstance(sheet, str) else matches[0]


def _only_sheet(book: CalamineWorkbook, tables: list[str], shown: list[str], wanted: Wanted, file: str) -> str:
    """The one sheet that has the wanted columns."""
    headers = {}
    for name in tables:
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
        if any(map(filled, head := [list(map(as_text, row)) for row in rows])):
            headers[name] = read_head(head, wanted).headings
    fitting = [name for name, header in headers.items() if wanted.all_in(header) and wanted.count_in(header)]
    visible = [name for name in fitting if name in shown]
    if len(visible) > 1:
        raise InputError(
            f"{file} has {len(visible)} sheets that could be the table: {listed(visible)}. "
            + settle_with("sheet", visible[0])
        )
    if fitting and not visible:
        raise InputError(f"In {file}, only a hidden sheet could be the table. {settle_with('sheet', *fitting)}")
    # With none, the nearest is read, and its missing column is named.
    nearest = max(shown or book.sheet_names, key=lambda name: (wanted.count_in(headers.get(name, ())), name in headers))
    return visible[0] if visible else nearest
