"""A report as an Excel workbook: a few sheets for readers, then the tidy sheets, then the method."""

import io
import re
from functools import cache
from pathlib import Path

import polars as pl
from xlsxwriter import Workbook

from audiencekit.display.blocks import MOST_WARNINGS, Caution, Facts, Report, Section, Sheet, Verdicts
from audiencekit.display.styles import printable
from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.render.workbook.charts import DATA, Charts
from audiencekit.render.workbook.page import Page
from audiencekit.render.workbook.tidy import pack, tidy

MOST_ROWS = 1_048_575  # Excel's, under a header
MOST_SECTIONS = 31  # on a sheet for readers, since Excel is slow with hundreds of charts
_FONT = {"font_name": "Arial", "font_size": 10}  # one that every system has, so that text fits where it was measured
_OPTIONS = {"in_memory": True, "nan_inf_to_errors": True, "default_format_properties": _FONT}
_NAME_LETTERS = 31  # in UTF-16, where an emoji takes two


def write_workbook(report: Report, path: Path) -> None:
    chapters: dict[str, list[Section]] = {"Summary": []}
    for section in (section for section in report.sections if not section.technical):
        chapters.setdefault(section.chapter, []).append(section)
    filled = _tabulated(report, [*chapters, "Method", DATA])
    with Workbook(made := io.BytesIO(), _OPTIONS) as book:
        book.set_properties({"title": printable(report.title), "subject": printable(report.subject)})
        form = cache(lambda **properties: book.add_format({"valign": "top"} | properties))
        charts = Charts(book, form)
        for name, sections in chapters.items():
            page = Page(book.add_worksheet(name), form, charts, report, report.title)
            if name == "Summary":
                page.blocks(report.summary)
                page.blocks(map(Caution, report.warnings[:MOST_WARNINGS]))
                if (rest := len(report.warnings) - MOST_WARNINGS) > 0:
                    page.blocks([Caution(f"The sheet Method has {rest:,} more warnings.")])
            for section in sections[:MOST_SECTIONS]:
                page.heading(section.title)
                page.blocks(section.blocks)
            if len(sections) > MOST_SECTIONS:
                page.blocks([Caution(f"{len(sections) - MOST_SECTIONS:,} more are left to the sheets that follow.")])
            page.close()
        rows = {}
        for name, (sheet, frame) in filled.items():
            grid = book.add_worksheet(name)
            rows[grid.index] = tidy(grid, form, frame, sheet.style, report.look)
        charts.close()
        page = Page(book.add_worksheet("Method"), form, charts, report, "Method")
        page.blocks(report.method)
        page.contents({name: sheet.about for name, (sheet, _) in filled.items()})
        for section in (*(each for each in report.sections if each.technical), *report.record):
            # Their figures are in the tidy sheets.
            if words := [block for block in section.blocks if isinstance(block, Facts | Verdicts)]:
                page.heading(section.title)
                page.blocks(words)
        page.close()
    pack(made, rows, path)


def _tabulated(report: Report, taken: list[str]) -> dict[str, tuple[Sheet, pl.DataFrame]]:
    filled: dict[str, tuple[Sheet, pl.DataFrame]] = {}
    for sheet in track(report.sheets, "Tabulating", len(report.sheets)):
        if len(frame := sheet.frame()) > MOST_ROWS:
            raise InputError(
                f'The sheet "{sheet.name}" would have {len(frame):,} rows, and Excel takes {MOST_ROWS:,}. '
                "Save the table as .csv or .parquet."
            )
        if len(frame):
            filled[_name(sheet.name, [*taken, *filled])] = sheet, frame
    return filled


def _name(wanted: str, taken: list[str]) -> str:
    """One that Excel accepts: short, distinct, and without the characters that it reserves."""
    stem = re.sub(r"[][:*?/\\']", " ", printable(wanted)).encode("utf-16-le")
    endings = ("" if number == 1 else f" {number}" for number in range(1, len(taken) + 2))
    tries = (stem[: 2 * (_NAME_LETTERS - len(end))].decode("utf-16-le", "ignore").strip() + end for end in endings)
    return next(name for name in tries if name.lower() not in map(str.lower, taken))
