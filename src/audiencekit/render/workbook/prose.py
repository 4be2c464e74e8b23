"""The summary and method sheets."""

from collections.abc import Iterable, Mapping
from typing import Any

from audiencekit.display.blocks import Block, Facts, Finding, Table, Text, Tiles, Verdicts
from audiencekit.display.charts import Chart
from audiencekit.display.styles import ENDS, printable
from audiencekit.render.text import wrapped
from audiencekit.render.workbook.cells import (
    GRADES,
    HEADER,
    LEFT,
    LINE,
    MUTED,
    NAVY,
    RULE,
    Cells,
    Formats,
    colour,
    height_for,
    width_of,
    write_text,
)


class Prose:
    """A sheet that is read from the top, like a page."""

    FIRST, OTHER, COLUMNS = 30, 14, 9  # the widths of columns, and how many a paragraph spans

    def __init__(self, sheet: Any, formats: Formats) -> None:
        self._sheet, self._formats, self._row = sheet, formats, 0
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, self.FIRST)
        sheet.set_column(1, 30, self.OTHER)
        sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)

    def title(self, text: str, subject: str) -> None:
        self._paragraph(text, font_size=18, bold=True, font_color=NAVY)
        self._paragraph(subject, font_color=MUTED)
        self._row += 1

    def heading(self, text: str) -> None:
        self._paragraph(text, font_size=13, bold=True, font_color=NAVY, bottom=1, bottom_color=NAVY)

    def contents(self, sheets: Mapping[str, str]) -> None:
        for name, about in sheets.items():
            link = self._formats(font_color="#0072B2", underline=1)
            self._sheet.write_url(self._row, 0, f"internal:'{name}'!A1", link, name)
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
                        self._entry(term, text, bold=True)
                case Verdicts(items):
                    for subject, grade, text in items:
                        self._entry(grade, f"{subject}. {text}", bold=True, **GRADES.get(grade, {}))
                case Table():
                    self._table(block)
                case Chart() | Tiles():
                    continue  # a page's pictures of figures that the tables hold
                case _:
                    raise TypeError(f"A workbook cannot show a {type(block).__name__}.")
            self._row += not isinstance(block, Finding)

    def _entry(self, term: str, text: str, **look: object) -> None:
        if term:
            write_text(self._sheet, self._row, 0, printable(term), self._formats(text_wrap=True, **look))
        self._paragraph(text, int(bool(term)), len(wrapped(term, self.FIRST - 2)))

    def _paragraph(self, text: str, first: int = 0, least_lines: int = 1, font_size: int = 11, **look: object) -> None:
        """Excel does not fit a row to merged cells, so its height is worked out here."""
        room = self.OTHER * (self.COLUMNS - 1) + self.FIRST * (first == 0)
        lines = max(len(wrapped(text, int(room * 10.5 / font_size))), least_lines)
        form = self._formats(text_wrap=True, font_size=font_size, **look)
        self._sheet.set_row(self._row, lines * LINE * font_size / 11 + 3)
        self._sheet.merge_range(self._row, first, self._row, self.COLUMNS - 1, "", form)
        write_text(self._sheet, self._row, first, printable(text), form)
        self._row += 1

    def _table(self, table: Table) -> None:
        """Real numbers, with the ends of each interval in columns of their own."""
        sheet, formats = self._sheet, self._formats
        parts: list[tuple[str, Any, Any, dict[str, object]]] = []
        for column, style, _, spans in table.written():
            values = table.frame[column.name]
            parts.append(
                (
                    column.heading,
                    values.replace({code: column.words(code) for code in values.drop_nulls()})
                    if column.words
                    else values,
                    style,
                    {},
                )
            )
            for end, heading in zip(ENDS, ("95% low", "95% high"), strict=True) if any(spans) else ():
                parts.append((heading, table.frame[column.name + end], style, {"font_color": MUTED}))
        columns, text_widths = [], {}
        rows = range(self._row + 1, self._row + 1 + len(table.frame))
        sheet.set_row(self._row, height_for((heading, self.OTHER) for heading, *_ in parts) + 6)
        for place, (heading, values, style, look) in enumerate(parts):
            if style.is_text:
                text_widths[place] = max(min(width_of(values, style), 50), self.OTHER) if place else self.FIRST
                sheet.set_column(place, place, text_widths[place])
            side = LEFT if style.is_text else {"align": "right"}
            write_text(sheet, self._row, place, heading, formats(**HEADER, **side))
            look |= {"bottom": 1, "bottom_color": RULE, "text_wrap": style.is_text}
            columns.append(Cells.of(sheet, formats, values, style, table.frame, **look))
            colour(sheet, formats, values.name, style, place, rows)
        for row, *cells in zip(rows, *(column.stored for column in columns), strict=True):
            sheet.set_row(row, height_for((cells[place], width) for place, width in text_widths.items()) + 2)
            for place, ((write, form, _), value) in enumerate(zip(columns, cells, strict=True)):
                (sheet.write_blank if value is None else write)(row, place, value, form)
        self._row = rows.stop
