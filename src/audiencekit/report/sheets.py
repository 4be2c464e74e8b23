"""Writing the cells of a workbook."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import polars as pl
from rich.cells import cell_len

from audiencekit.display.blocks import ENDS, Block, Facts, Finding, Table, Text, Verdicts, style_of
from audiencekit.display.styles import Style, share_decimals
from audiencekit.display.text import wrapped

NAVY, MUTED, RULE = "#12304A", "#566270", "#D5DAE0"
CAUTION = {"bg_color": "#FCECC4", "font_color": "#7A5200"}
GRADES = {
    "pass": {"bg_color": "#D5EFE6", "font_color": "#00634A"},
    "review": CAUTION,
    "fail": {"bg_color": "#B34D00", "font_color": "#FFFFFF"},
}
HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"}
NUMBER_FORMATS = {
    Style.DATE: "yyyy-mm-dd",
    Style.PEOPLE: "#,##0",
    Style.WHOLE: "#,##0",
    Style.CHANGE: "+#,##0.0;-#,##0.0;0.0",
    Style.TENTHS: "#,##0.0",
    Style.HUNDREDTHS: "#,##0.00",
    Style.MONEY: "#,##0.00",
    Style.P_VALUE: "[<0.001]0.0E+00;0.000",
}
LINE = 15  # points
WIDEST_TEXT = 60
_EXCEL_1970 = 25569


class Formats:
    """Each distinct format, added to the workbook once."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._known: dict[frozenset[tuple[str, object]], Any] = {}

    def __call__(self, **properties: object) -> Any:
        if (key := frozenset(properties.items())) not in self._known:
            self._known[key] = self._book.add_format({"valign": "top"} | properties)
        return self._known[key]


def write_text(sheet: Any, row: int, place: int, text: str, form: Any) -> None:
    """Never a formula or a link. XlsxWriter would pass on text in <r> tags as XML, unless it comes in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], form)
    else:
        sheet.write_string(row, place, text, form)


def _number_format(style: Style, values: pl.Series) -> str:
    if style in (Style.SHARE, Style.POINTS):
        return f"0.{'0' * max(share_decimals(values.gather_every(len(values) // 1000 + 1)), 2)}%"
    return NUMBER_FORMATS.get(style, "General")


def _cells(
    sheet: Any, formats: Formats, values: pl.Series, style: Style, **look: object
) -> tuple[Callable[..., None], Any, pl.Series]:
    """The function that writes one column's cells, their format, and their values as Excel stores them."""
    if values.dtype == pl.Boolean:
        return sheet.write_boolean, formats(align="left", **look), values
    if style.is_text:
        return partial(write_text, sheet), formats(indent=1, **look), values.cast(pl.String).replace("", None)
    stored = values.to_physical() + _EXCEL_1970 if style is Style.DATE else values
    return sheet.write_number, formats(num_format=_number_format(style, values), **look), stored


def _mark(sheet: Any, formats: Formats, name: str, style: Style, area: tuple[int, int, int, int]) -> None:
    """Colour for flags, grades and provisional figures."""
    rules = {Style.FLAG: {None: CAUTION}, Style.GRADE: GRADES}.get(
        style, {"provisional": CAUTION} if name == "status" else {}
    )
    for text, look in rules.items():
        rule = {"type": "cell", "criteria": "==", "value": f'"{text}"'} if text else {"type": "no_blanks"}
        sheet.conditional_format(*area, rule | {"format": formats(**look)})


def _width(values: pl.Series, style: Style) -> int:
    if style.is_text:
        return max((cell_len(text) for text in values.cast(pl.String).drop_nulls().unique()), default=0) + 3
    if style in (Style.DATE, Style.NUMBER):
        return 13
    largest = values.cast(pl.Float64).abs().fill_nan(None).max() or 0
    return len(f"{largest:,.0f}") + (6 if style is Style.MONEY else 3)


def write_tidy(sheet: Any, formats: Formats, frame: pl.DataFrame, wanted: Mapping[str, Style]) -> None:
    """A frame under its own column names, which is what lets a workbook be read back."""
    columns = []
    styles = [style_of(values, wanted.get(values.name)) for values in frame]
    for place, (values, style) in enumerate(zip(frame, styles, strict=True)):
        width = _width(values, style)
        look: dict[str, object] = {"font_color": MUTED} if values.name.endswith(ENDS) else {}
        if width > WIDEST_TEXT and values.name != "base_curve":
            look["text_wrap"] = True
        columns.append(_cells(sheet, formats, values, style, **look))
        # The filter's button covers the right-hand end of the header.
        sheet.set_column(place, place, max(min(width, WIDEST_TEXT), cell_len(values.name) + 5, 10))
        write_text(
            sheet,
            0,
            place,
            values.name,
            formats(**HEADER, align="left" if style.is_text else "right", indent=1 if style.is_text else 2),
        )
        _mark(sheet, formats, values.name, style, (1, place, len(frame), place))
    sheet.set_row(0, 1.5 * LINE)
    for row, cells in enumerate(pl.DataFrame([stored for _, _, stored in columns]).iter_rows(), 1):
        for place, ((write, form, _), value) in enumerate(zip(columns, cells, strict=True)):
            if value is not None:
                write(row, place, value, form)
    labels = next((place for place, style in enumerate(styles) if style not in (Style.TEXT, Style.DATE)), 0)
    sheet.freeze_panes(1, labels if sum(_width(frame.to_series(n), styles[n]) for n in range(labels)) <= 70 else 0)
    sheet.autofilter(0, 0, len(frame), frame.width - 1)
    sheet.set_landscape()
    sheet.repeat_rows(0)


class Prose:
    """A sheet that is read from the top, like a page."""

    FIRST, OTHER, COLUMNS = 30, 13, 9  # the widths of columns, and how many a paragraph spans

    def __init__(self, sheet: Any, formats: Formats) -> None:
        self._sheet, self._formats, self._row = sheet, formats, 0
        sheet.hide_gridlines(2)
        sheet.set_column(0, 0, self.FIRST)
        sheet.set_column(1, 30, self.OTHER)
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
                case _:
                    continue
            self._row += not isinstance(block, Finding)

    def _entry(self, term: str, text: str, **look: object) -> None:
        if term:
            write_text(self._sheet, self._row, 0, term, self._formats(text_wrap=True, **look))
        self._paragraph(text, int(bool(term)), len(wrapped(term, self.FIRST - 2)))

    def _paragraph(self, text: str, first: int = 0, least_lines: int = 1, font_size: int = 11, **look: object) -> None:
        """Excel does not fit a row to merged cells, so its height is worked out here."""
        room = self.OTHER * (self.COLUMNS - 1) + self.FIRST * (first == 0)
        lines = max(len(wrapped(text, int(room * 10.5 / font_size))), least_lines)
        form = self._formats(text_wrap=True, font_size=font_size, **look)
        self._sheet.set_row(self._row, lines * LINE * font_size / 11 + 3)
        self._sheet.merge_range(self._row, first, self._row, self.COLUMNS - 1, "", form)
        write_text(self._sheet, self._row, first, text, form)
        self._row += 1

    def _table(self, table: Table) -> None:
        """Real numbers, with the ends of each interval in columns of their own."""
        sheet, formats, columns = self._sheet, self._formats, []
        for column, style, _, spans in table.written():
            values = table.frame[column.name]
            columns.append((column.heading, values.replace(column.words) if column.words else values, style, {}))
            for end, heading in zip(ENDS, ("95% low", "95% high"), strict=True) if any(spans) else ():
                columns.append((heading, table.frame[column.name + end], style, {"font_color": MUTED}))
        sheet.set_row(self._row, LINE * max(len(wrapped(heading, self.OTHER - 1)) for heading, *_ in columns) + 6)
        writers = []
        for place, (heading, values, style, look) in enumerate(columns):
            side = {"align": "left", "indent": 1} if style.is_text else {"align": "right"}
            write_text(sheet, self._row, place, heading, formats(**HEADER, **side))
            wrap = {"text_wrap": True} if style.is_text else {}
            writers.append(_cells(sheet, formats, values, style, bottom=1, bottom_color=RULE, **look, **wrap))
            if style.is_text and place:
                sheet.set_column(place, place, max(min(_width(values, style), 45), self.OTHER))
            _mark(sheet, formats, values.name, style, (self._row + 1, place, self._row + len(values), place))
        for cells in zip(*(stored for _, _, stored in writers), strict=True):
            self._row += 1
            for place, ((write, form, _), value) in enumerate(zip(writers, cells, strict=True)):
                (sheet.write_blank if value is None else write)(self._row, place, value, form)
        self._row += 1
