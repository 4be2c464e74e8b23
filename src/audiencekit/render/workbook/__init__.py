"""A report as an Excel workbook: a summary, tidy sheets, and the method."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from audiencekit.display.blocks import Facts, Report, Section, Sheet, Verdicts
from audiencekit.display.styles import printable
from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.render.workbook.cells import Formats
from audiencekit.render.workbook.prose import Prose
from audiencekit.render.workbook.tidy import write_tidy

MOST_ROWS = 1_048_575  # Excel's, under a header
_NAME_LETTERS = 31  # in UTF-16, where an emoji takes two


def write_workbook(report: Report, path: Path) -> None:
    sheets = track(report.sheets, "Tabulating", len(report.sheets))
    filled = [(sheet, frame) for sheet in sheets if len(frame := _frame(sheet))]
    names = _names(sheet.name for sheet, _ in filled)
    try:
        with Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
            book.set_properties({"title": report.title, "subject": printable(report.subject)})
            formats = Formats(book)
            contents = {name: sheet.about for name, (sheet, _) in zip(names, filled, strict=True)}
            _summary(Prose(book.add_worksheet("Summary"), formats), report, contents)
            for name, (sheet, frame) in track(zip(names, filled, strict=True), "Writing sheets", len(names)):
                write_tidy(book.add_worksheet(name), formats, frame, sheet.style)
            _method(Prose(book.add_worksheet("Method"), formats), report)
    except FileCreateError as error:
        raise error.args[0] from None


def _frame(sheet: Sheet) -> pl.DataFrame:
    frame = sheet.frame()
    if len(frame) > MOST_ROWS:
        raise InputError(
            f'The sheet "{sheet.name}" would have {len(frame):,} rows, and Excel takes {MOST_ROWS:,}. '
            "Save the table as .csv or .parquet."
        )
    return frame


def _names(wanted: Iterable[str]) -> list[str]:
    """Names that Excel accepts: short, distinct, and without the characters that it reserves."""
    names, taken = [], {"summary", "method"}
    for text in wanted:
        stem = re.sub(r"[][:*?/\\']", " ", printable(text)).encode("utf-16-le")
        endings = ("" if number == 1 else f" {number}" for number in range(1, len(taken) + 2))
        tries = (stem[: 2 * (_NAME_LETTERS - len(end))].decode("utf-16-le", "ignore").strip() + end for end in endings)
        names.append(next(name for name in tries if name.lower() not in taken))
        taken.add(names[-1].lower())
    return names


def _summary(page: Prose, report: Report, contents: dict[str, str]) -> None:
    page.title(report.title, report.subject)
    page.blocks(report.summary)
    if report.warnings:
        page.heading("Warnings")
        page.blocks([Facts([("", warning) for warning in report.warnings])])
    _excerpts(page, report.sections, Verdicts)
    page.heading("Sheets")
    page.contents(contents | {"Method": "Definitions, inputs, adjustments and options"})


def _method(page: Prose, report: Report) -> None:
    page.title("Method", report.subject)
    page.blocks(report.method)
    _excerpts(page, [*report.sections, *report.record], Facts)


def _excerpts(page: Prose, sections: Iterable[Section], kind: type) -> None:
    """The blocks of one kind under their headings. The sections' figures are in the tidy sheets."""
    for section in sections:
        if not section.anchor and (blocks := [block for block in section.blocks if isinstance(block, kind)]):
            page.heading(section.title)
            page.blocks(blocks)
