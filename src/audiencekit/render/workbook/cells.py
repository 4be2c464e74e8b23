"""How Excel shows each style of figure."""

import polars as pl

from audiencekit.display.styles import Style, printable, share_decimals

LINE = 15  # points
CAUTION = {"bg_color": "#FCECC4", "font_color": "#7A5200"}
GRADES = {
    "pass": {"bg_color": "#D5EFE6", "font_color": "#00634A"},
    "review": CAUTION,
    "fail": {"bg_color": "#F8D5BC", "font_color": "#8A3A00"},
}
EXCEL_1970 = 25569
_NUMBER_FORMATS = {
    Style.DATE: "yyyy-mm-dd",
    Style.CHANGE: "+#,##0.0;-#,##0.0;0.0",
    Style.TENTHS: "#,##0.0",
    Style.HUNDREDTHS: "#,##0.00",
    Style.P_VALUE: "[<0.001]0.0E+00;0.000",
}


def number_format(style: Style, values: pl.Series, currency: str) -> str:
    if style in (Style.SHARE, Style.POINTS):
        return f"0.{'0' * max(share_decimals(values.gather_every(len(values) // 1000 + 1)), 2)}%"
    if style is Style.NUMBER:
        return "0.000E+00" if values.cast(pl.Float64).abs().is_between(0, 0.001, "none").any() else "#,##0.0000"
    if style is Style.MONEY:
        return as_literal(currency) + "#,##0.00"
    return _NUMBER_FORMATS.get(style, "#,##0")


def as_literal(text: str) -> str:
    """Within a number format."""
    return "".join(f"\\{letter}" for letter in printable(text))
