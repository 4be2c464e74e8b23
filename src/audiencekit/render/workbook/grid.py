"""A frame in a worksheet's cells, as real numbers and dates."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import polars as pl
from rich.cells import cell_len
from xlsxwriter.utility import xl_rowcol_to_cell

from audiencekit.display.charts import MUTED
from audiencekit.display.styles import ENDS, Style, figure_name, share_decimals, style_of
from audiencekit.render.text import wrapped

NAVY, LINE = "#12304A", 15  # a line's height is in points
CAUTION = {"bg_color": "#FCECC4", "font_color": "#7A5200"}
GRADES = {
    "pass": {"bg_color": "#D5EFE6", "font_color": "#00634A"},
    "review": CAUTION,
    "fail": {"bg_color": "#F8D5BC", "font_color": "#8A3A00"},
}
WIDEST = 70  # of a column, and of the frozen ones together
WIDEST_LABEL = 45  # so that one long name does not push the figures off the screen
_HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"}
_NUMBER_FORMATS = {
    Style.DATE: "yyyy-mm-dd",
    Style.CHANGE: "+#,##0.0;-#,##0.0;0.0",
    Style.TENTHS: "#,##0.0",
    Style.HUNDREDTHS: "#,##0.00",
    Style.MONEY: "#,##0.00",
    Style.P_VALUE: "[<0.001]0.0E+00;0.000",
}
_EXCEL_1970 = 25569


class Grid:
    """A worksheet that is written from the top down. `form` gives the workbook's format of some properties."""

    def __init__(self, sheet: Any, form: Callable[..., Any]) -> None:
        self.sheet, self.form, self.row = sheet, form, 0
        sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
        sheet.set_landscape()

    def text(self, row: int, place: int, text: str, form: Any) -> None:
        """Never a formula or a link. XlsxWriter would pass on text in <r> tags as XML, unless it comes in pieces."""
        if text.startswith("<r>") and text.endswith("</r>"):
            self.sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], form)
        else:
            self.sheet.write_string(row, place, text, form)

    def tidy(self, frame: pl.DataFrame, wanted: Callable[[str], Style]) -> None:
        """The header is the frame's own column names, which is what lets a workbook be read back."""
        styles = [style_of(values, wanted(figure_name(values.name))) for values in frame]
        # The filter's button covers the right-hand end of the header.
        widths = [
            max(min(width_of(values, style), WIDEST_LABEL if style is Style.TEXT else WIDEST), cell_len(name) + 5, 10)
            for name, values, style in zip(frame.columns, frame, styles, strict=True)
        ]
        self.table(frame, styles, frame.columns, widths, indent=2)
        labels = next((place for place, style in enumerate(styles) if not style.is_label), 0)
        self.sheet.freeze_panes(1, labels if sum(widths[:labels]) <= WIDEST else min(labels, 1))
        self.sheet.autofilter(0, 0, len(frame), frame.width - 1)
        self.sheet.repeat_rows(0)

    def table(
        self, frame: pl.DataFrame, styles: list[Style], headings: Sequence[str], widths: list[int], indent: int = 0
    ) -> None:
        sheet, rows = self.sheet, range(self.row + 1, self.row + 1 + len(frame))
        sheet.set_row(self.row, _height(zip(headings, widths, strict=True)) + 7)
        writers, stored, wrapping = [], [], []
        for place, (values, style, width) in enumerate(zip(frame, styles, widths, strict=True)):
            sheet.set_column(place, place, width)
            side = {"align": "left", "indent": 1} if style.is_text else {"align": "right", "indent": indent}
            self.text(self.row, place, headings[place], self.form(**_HEADER, **side))
            if style.is_text:
                wraps = style is not Style.CODE and width_of(values, style) > width
                wrapping += [place] if wraps else []
                write = sheet.write_boolean if values.dtype == pl.Boolean else self.text
                writers.append((place, write, self.form(**side, text_wrap=wraps)))
                stored.append(values if values.dtype == pl.Boolean else values.cast(pl.String).replace("", None))
                self._colour(values.name, style, place, rows)
            else:
                # The end of an interval takes the number format of its figure.
                digits = _number_format(style, frame.get_column(figure_name(values.name), default=values))
                look = {"font_color": MUTED} if values.name.endswith(ENDS) else {}
                writers.append((place, sheet.write_number, self.form(num_format=digits, **look)))
                stored.append(values.to_physical() + _EXCEL_1970 if style is Style.DATE else values)
        for row, cells in zip(rows, pl.DataFrame(stored).iter_rows(), strict=True):
            if wrapping:
                sheet.set_row(row, _height((cells[place], widths[place]) for place in wrapping))
            for (place, write, form), value in zip(writers, cells, strict=True):
                if value is not None:
                    write(row, place, value, form)
        self.row = rows.stop

    def _colour(self, name: str, style: Style, place: int, rows: range) -> None:
        """Grades, provisional figures and flags. A flag colours its row's first cell too, which stays in view."""
        looks = GRADES if style is Style.GRADE else {"provisional": CAUTION} if name == "status" else {}
        rules = {'<>""': CAUTION} if style is Style.FLAG else {f'="{text}"': look for text, look in looks.items()}
        for test, look in rules.items():
            rule = {"type": "formula", "criteria": f"={xl_rowcol_to_cell(rows[0], place, col_abs=True)}{test}"}
            for column in {0, place} if style is Style.FLAG else {place}:
                self.sheet.conditional_format(rows[0], column, rows[-1], column, rule | {"format": self.form(**look)})


def _number_format(style: Style, values: pl.Series) -> str:
    if style in (Style.SHARE, Style.POINTS):
        return f"0.{'0' * max(share_decimals(values.gather_every(len(values) // 1000 + 1)), 2)}%"
    if style is Style.NUMBER:
        return "0.000E+00" if values.cast(pl.Float64).abs().is_between(0, 0.001, "none").any() else "#,##0.0000"
    return _NUMBER_FORMATS.get(style, "#,##0")


def width_of(values: pl.Series, style: Style) -> int:
    if style.is_text:
        return max((cell_len(text) for text in values.cast(pl.String).drop_nulls().unique()), default=0) + 3
    if style is Style.DATE:
        return 13
    largest = values.cast(pl.Float64).abs().fill_nan(0).fill_null(0).to_numpy().max(initial=0)
    return len(f"{largest:,.0f}") + {Style.MONEY: 6, Style.NUMBER: 11}.get(style, 4)


def _height(texts: Iterable[tuple[str | None, int]]) -> int:
    """Of a row that holds each text in its width. Not every spreadsheet fits a row to wrapped text by itself."""
    return LINE * max(len(wrapped(text or "", width - 3)) for text, width in texts)
