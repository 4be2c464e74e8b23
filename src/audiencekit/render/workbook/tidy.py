"""A frame as a sheet of its own."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rich.cells import cell_len

from audiencekit.display.styles import ENDS, Style, figure_name, style_of
from audiencekit.render.workbook.cells import (
    HEADER,
    LEFT,
    LINE,
    MUTED,
    Cells,
    Formats,
    colour,
    height_for,
    width_of,
    write_text,
)

WIDEST = 70  # of a column, and of the frozen ones together
WIDEST_LABEL = 45  # so that one long name does not push the figures off the screen


def write_tidy(sheet: Any, formats: Formats, frame: pl.DataFrame, wanted: Callable[[str], Style]) -> None:
    """The header is the frame's own column names, which is what lets a workbook be read back."""
    styles = [style_of(values, wanted(figure_name(values.name))) for values in frame]
    columns, widths, wrapping = [], [], []
    for place, (values, style) in enumerate(zip(frame, styles, strict=True)):
        look: dict[str, object] = {"font_color": MUTED} if values.name.endswith(ENDS) else {}
        width, widest = width_of(values, style), WIDEST_LABEL if style is Style.TEXT else WIDEST
        if width > widest and style.is_text and style is not Style.CODE:
            look["text_wrap"] = True
            wrapping.append(place)
        columns.append(Cells.of(sheet, formats, values, style, frame, **look))
        # The filter's button covers the right-hand end of the header.
        widths.append(max(min(width, widest), cell_len(values.name) + 5, 10))
        sheet.set_column(place, place, widths[-1])
        side = LEFT if style.is_text else {"align": "right", "indent": 2}
        write_text(sheet, 0, place, values.name, formats(**HEADER, **side))
        colour(sheet, formats, values.name, style, place, range(1, len(frame) + 1))
    sheet.set_row(0, 1.5 * LINE)
    writers = [(place, column.write, column.form) for place, column in enumerate(columns)]
    for row, cells in enumerate(pl.DataFrame([column.stored for column in columns]).iter_rows(), 1):
        if wrapping:
            sheet.set_row(row, height_for((cells[place], widths[place]) for place in wrapping))
        for (place, write, form), value in zip(writers, cells, strict=True):
            if value is not None:
                write(row, place, value, form)

    labels = next((place for place, style in enumerate(styles) if not style.is_label), 0)
    sheet.freeze_panes(1, labels if sum(widths[:labels]) <= WIDEST else min(labels, 1))
    sheet.autofilter(0, 0, len(frame), frame.width - 1)
    sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
    sheet.set_landscape()
    sheet.repeat_rows(0)
