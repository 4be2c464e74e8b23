"""How a workbook's cells look, and how a column is written."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import polars as pl
from rich.cells import cell_len
from xlsxwriter.utility import xl_rowcol_to_cell

from audiencekit.display.styles import Style, figure_name, share_decimals
from audiencekit.render.text import wrapped

NAVY, MUTED, RULE = "#12304A", "#566270", "#D5DAE0"
CAUTION = {"bg_color": "#FCECC4", "font_color": "#7A5200"}
GRADES = {
    "pass": {"bg_color": "#D5EFE6", "font_color": "#00634A"},
    "review": CAUTION,
    "fail": {"bg_color": "#F8D5BC", "font_color": "#8A3A00"},
}
HEADER = {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "text_wrap": True, "valign": "vcenter"}
LEFT = {"align": "left", "indent": 1}
NUMBER_FORMATS = {
    Style.DATE: "yyyy-mm-dd",
    Style.PEOPLE: "#,##0",
    Style.STEP: "#,##0",
    Style.WHOLE: "#,##0",
    Style.CHANGE: "+#,##0.0;-#,##0.0;0.0",
    Style.TENTHS: "#,##0.0",
    Style.HUNDREDTHS: "#,##0.00",
    Style.MONEY: "#,##0.00",
    Style.P_VALUE: "[<0.001]0.0E+00;0.000",
}
LINE = 15  # points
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


class Cells(NamedTuple):
    """One column, ready to be written."""

    write: Callable[..., None]
    form: Any
    stored: pl.Series  # as Excel stores them, with null for a blank

    @classmethod
    def of(
        cls, sheet: Any, formats: Formats, values: pl.Series, style: Style, frame: pl.DataFrame, **look: object
    ) -> "Cells":
        """The end of an interval takes the number format of its figure in the frame."""
        if values.dtype == pl.Boolean:
            return cls(sheet.write_boolean, formats(**LEFT, **look), values)
        if style.is_text:
            return cls(partial(write_text, sheet), formats(**LEFT, **look), values.cast(pl.String).replace("", None))
        figure = frame.get_column(figure_name(values.name), default=values)
        stored = values.to_physical() + _EXCEL_1970 if style is Style.DATE else values
        return cls(sheet.write_number, formats(num_format=_number_format(style, figure), **look), stored)


def _number_format(style: Style, values: pl.Series) -> str:
    if style in (Style.SHARE, Style.POINTS):
        return f"0.{'0' * max(share_decimals(values.gather_every(len(values) // 1000 + 1)), 2)}%"
    if style is Style.NUMBER:
        tiny = values.cast(pl.Float64).abs().is_between(0, 0.001, closed="none")
        return "0.000E+00" if tiny.any() else "#,##0.0000"
    return NUMBER_FORMATS[style]


def width_of(values: pl.Series, style: Style) -> int:
    if style.is_text:
        return max((cell_len(text) for text in values.cast(pl.String).drop_nulls().unique()), default=0) + 3
    if style is Style.DATE:
        return 13
    largest = values.cast(pl.Float64).abs().fill_nan(0).fill_null(0).to_numpy().max(initial=0)
    return len(f"{largest:,.0f}") + {Style.MONEY: 6, Style.NUMBER: 11}.get(style, 4)


def height_for(texts: Iterable[tuple[str | None, int]]) -> int:
    """Of a row that holds each text in its width. Not every spreadsheet fits a row to wrapped text by itself."""
    return LINE * max((len(wrapped(text or "", width - 3)) for text, width in texts), default=1)


def colour(sheet: Any, formats: Formats, name: str, style: Style, place: int, rows: range) -> None:
    """Colour grades, provisional figures and flags. A flag colours its row's first cell too, which stays in view."""
    if style is Style.FLAG:
        rule = {"type": "formula", "criteria": f'={xl_rowcol_to_cell(rows[0], place, col_abs=True)}<>""'}
        for column in {0, place}:
            sheet.conditional_format(rows[0], column, rows[-1], column, rule | {"format": formats(**CAUTION)})
    looks = GRADES if style is Style.GRADE else {"provisional": CAUTION} if name == "status" else {}
    for text, look in looks.items():
        rule = {"type": "cell", "criteria": "==", "value": f'"{text}"', "format": formats(**look)}
        sheet.conditional_format(rows[0], place, rows[-1], place, rule)
