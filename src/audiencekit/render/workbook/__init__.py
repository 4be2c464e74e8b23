"""A report as an Excel workbook: a summary, tidy sheets, and the method."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from audiencekit.display.blocks import Block, Facts, Finding, Report, Section, Sheet, Table, Text, Tiles, Verdicts
from audiencekit.display.charts import BLUE, MUTED, Chart
from audiencekit.display.styles import ENDS, printable
from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.render.text import wrapped
from audiencekit.render.workbook.grid import GRADES, LINE, NAVY, Grid, width_of

MOST_ROWS = 1_048_575  # Excel's, under a header
_NAME_LETTERS = 31  # in UTF-16, where an emoji takes two
_FIRST, _OTHER, _COLUMNS = 30, 14, 9  # the widths of a page's columns, and how many a paragraph spans


def write_workbook(report: Report, path: Path) -> None:
    filled: dict[str, tuple[Sheet, pl.DataFrame]] = {}
    for sheet in track(report.sheets, "Tabulating", len(report.sheets)):
        if len(frame := sheet.frame()) > MOST_ROWS:
            raise InputError(
                f'The sheet "{sheet.name}" would have {len(frame):,} rows, and Excel takes {MOST_ROWS:,}. '
                "Save the table as .csv or .parquet."
            )
        if len(frame):
            filled[_name(sheet.name, ["Summary", "Method", *filled])] = sheet, frame
    try:
        with Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
            book.set_properties({"title": report.title, "subject": printable(report.subject)})
            form = cache(lambda **properties: book.add_format({"valign": "top"} | properties))
            page = _Page(book.add_worksheet("Summary"), form, report.title, report.subject)
            page.blocks(report.summary)
            if report.warnings:
                page.excerpts([Section("Warnings", [Facts([("", warning) for warning in report.warnings])])], Facts)
            page.excerpts(report.sections, Verdicts)
            contents = {name: sheet.about for name, (sheet, _) in filled.items()}
            page.contents(contents | {"Method": "Definitions, inputs, adjustments and options"})
            for name, (sheet, frame) in track(filled.items(), "Writing sheets", len(filled)):
                Grid(book.add_worksheet(name), form).tidy(frame, sheet.style)
            page = _Page(book.add_worksheet("Method"), form, "Method", report.subject)
            page.blocks(report.method)
            page.excerpts([*report.sections, *report.record], Facts)
    except FileCreateError as error:
        raise error.args[0] from None


def _name(wanted: str, taken: list[str]) -> str:
    """One that Excel accepts: short, distinct, and without the characters that it reserves."""
    stem = re.sub(r"[][:*?/\\']", " ", printable(wanted)).encode("utf-16-le")
    endings = ("" if number == 1 else f" {number}" for number in range(1, len(taken) + 2))
    tries = (stem[: 2 * (_NAME_LETTERS - len(end))].decode("utf-16-le", "ignore").strip() + end for end in endings)
    return next(name for name in tries if name.lower() not in map(str.lower, taken))


class _Page(Grid):
    """A sheet that is read like a page."""

    def __init__(self, sheet: Any, form: Callable[..., Any], title: str, subject: str) -> None:
        super().__init__(sheet, form)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        for place in range(_COLUMNS):
            sheet.set_column(place, place, _OTHER if place else _FIRST)
        self._paragraph(title, font_size=18, bold=True, font_color=NAVY)
        self._paragraph(subject, font_color=MUTED)
        self.row += 1

    def excerpts(self, sections: Iterable[Section], kind: type) -> None:
        """The blocks of one kind under their headings. The sections' figures are in the tidy sheets."""
        for section in sections:
            if not section.anchor and (blocks := [block for block in section.blocks if isinstance(block, kind)]):
                self._heading(section.title)
                self.blocks(blocks)

    def contents(self, sheets: dict[str, str]) -> None:
        self._heading("Sheets")
        for name, about in sheets.items():
            self.sheet.write_url(self.row, 0, f"internal:'{name}'!A1", self.form(font_color=BLUE, underline=1), name)
            self._paragraph(about, 1)

    def blocks(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            match block:
                case Finding(text):
                    self._paragraph(text, font_size=14, bold=True)
                case Text(text):
                    self._paragraph(text)
                case Facts(items):
                    for term, text in items:
                        self._entry(term, text)
                case Verdicts(items):
                    for subject, grade, text in items:
                        self._entry(grade, f"{subject}. {text}", **GRADES.get(grade, {}))
                case Table():
                    self._figures(block)
                case Chart() | Tiles():
                    continue  # a page's pictures of figures that the tables hold
                case _:
                    raise TypeError(f"A workbook cannot show a {type(block).__name__}.")
            self.row += 0 if isinstance(block, Finding) else 1

    def _heading(self, text: str) -> None:
        self._paragraph(text, font_size=13, bold=True, font_color=NAVY, bottom=1, bottom_color=NAVY)

    def _entry(self, term: str, text: str, **look: object) -> None:
        if term:
            self.text(self.row, 0, printable(term), self.form(text_wrap=True, bold=True, **look))
        self._paragraph(text, 1 if term else 0, len(wrapped(term, _FIRST - 2)))

    def _paragraph(self, text: str, first: int = 0, least_lines: int = 1, font_size: int = 11, **look: object) -> None:
        """Excel does not fit a row to merged cells, so its height is worked out here."""
        room = _OTHER * (_COLUMNS - 1) + (0 if first else _FIRST)
        lines = max(len(wrapped(text, int(room * 10.5 / font_size))), least_lines)
        form = self.form(text_wrap=True, font_size=font_size, **look)
        self.sheet.set_row(self.row, lines * LINE * font_size / 11 + 3)
        self.sheet.merge_range(self.row, first, self.row, _COLUMNS - 1, "", form)
        self.text(self.row, first, printable(text), form)
        self.row += 1

    def _figures(self, table: Table) -> None:
        """With the ends of each interval in columns of their own."""
        parts = []
        for column, style, texts, spans in table.written():
            values = pl.Series(column.name, texts) if column.words else table.frame[column.name]
            parts.append((values, style, column.heading))
            parts += [(table.frame[column.name + end], style, f"95% {end[1:]}") for end in ENDS if any(spans)]
        columns, styles, headings = map(list, zip(*parts, strict=True))
        widths = [max(min(width_of(values, style), 50), _OTHER) for values, style, _ in parts]
        self.table(pl.DataFrame(columns), styles, headings, [_FIRST, *widths[1:]])
