"""A report as an Excel workbook: a summary, tidy sheets, and the method."""

import re
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from audiencekit.display.blocks import Facts, Section, Sheet, Verdicts
from audiencekit.display.styles import printable
from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.report.document import Report
from audiencekit.report.method import record_facts
from audiencekit.report.workbook.cells import Formats
from audiencekit.report.workbook.prose import Prose
from audiencekit.report.workbook.tidy import write_tidy

MOST_ROWS = 1_048_575  # Excel's, under a header
_NAME_LETTERS = 31


def write_workbook(report: Report, path: Path) -> None:
    blocks = [*report.summary, *(block for section in report.sections for block in section.blocks)]
    sheets = [block for block in blocks if isinstance(block, Sheet)]
    filled = [(sheet, frame) for sheet in track(sheets, "Tabulating", len(sheets)) if len(frame := _frame(sheet))]
    names = _names(sheet.name for sheet, _ in filled)
    try:
        with Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
            book.set_properties({"title": report.title, "subject": printable(report.subject)})
            formats = Formats(book)
            contents = {name: sheet.about for name, (sheet, _) in zip(names, filled, strict=True)}
            _summary(Prose(book.add_worksheet("Summary"), formats), report, contents)
            for name, (sheet, frame) in track(zip(names, filled, strict=True), "Writing sheets", len(names)):
                write_tidy(book.add_worksheet(name), formats, frame, sheet.styles)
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
        stem = re.sub(r"[][:*?/\\']", " ", printable(text))
        endings = ("" if number == 1 else f" {number}" for number in range(1, len(taken) + 2))
        tries = (stem[: _NAME_LETTERS - len(ending)].strip() + ending for ending in endings)
        names.append(next(name for name in tries if name.lower() not in taken))
        taken.add(names[-1].lower())
    return names


def _summary(page: Prose, report: Report, contents: dict[str, str]) -> None:
    page.title(report.title, report.subject)
    page.blocks(report.summary)
    if report.record.warnings:
        page.heading("Warnings")
        page.blocks([Facts([("", warning) for warning in report.record.warnings])])
    for section in filter(_has_verdicts, report.sections):
        page.heading(section.title)
        page.blocks(block for block in section.blocks if isinstance(block, Verdicts))
    page.heading("Sheets")
    page.contents(contents | {"Method": "Definitions, inputs, adjustments and options"})


def _has_verdicts(section: Section) -> bool:
    return not section.anchor and any(isinstance(block, Verdicts) for block in section.blocks)


def _method(page: Prose, report: Report) -> None:
    page.title("Method", report.subject)
    page.blocks(report.method)
    for section in report.sections:
        if not section.anchor and (terms := [block for block in section.blocks if isinstance(block, Facts)]):
            page.heading(section.title)
            page.blocks(terms)
    for heading, facts in record_facts(report.record).items():
        page.heading(heading)
        page.blocks([facts])
