"""Tidy sheets: a frame in a worksheet's cells, as real numbers and dates.

XlsxWriter makes each sheet with its header and formats. It would spend 6 µs on every cell below, so Polars spells those
rows a column at a time, and they join the sheet as the file is packed.
"""

import html
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import polars as pl
from rich.cells import cell_len
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from audiencekit.display.charts import MUTED
from audiencekit.display.look import Look
from audiencekit.display.styles import ENDS, Style, figure_name, style_of
from audiencekit.progress import track
from audiencekit.render.layout import lines_in
from audiencekit.render.workbook.cells import CAUTION, EXCEL_1970, GRADES, LINE, number_format

WIDEST = 70  # of a column, and of the frozen ones together
WIDEST_LABEL = 45  # so that one long name does not push the figures off the screen
PRINTED_WIDTH = 230  # letters across a page
MOST_LETTERS = 32_767  # in a cell
_ROW = "\x00row"  # the column of row numbers
# Excel spells these as _x001B_, and guards the underscore of text that already looks so.
_SPELT_OUT = re.compile("_(?=x[0-9a-fA-F]{4}_)|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Rows:
    frame: pl.DataFrame
    forms: Sequence[Any]  # each column's format, which has a number once the workbook is closed
    wrapping: Mapping[str, int]  # the widths of the columns whose text takes several lines

    def xml(self) -> Iterator[bytes]:
        cells = [_cell(self.frame[:, place], place, form.xf_index) for place, form in enumerate(self.forms)]
        lines = [
            _each(self.frame[name], lambda text, width=width: lines_in(text, width - 3), pl.Int64)  # type: ignore[misc]
            for name, width in self.wrapping.items()
        ]
        # Not every spreadsheet fits a row to wrapped text by itself.
        height = pl.format('ht="{}" customHeight="1"', LINE * pl.max_horizontal(1, *lines).clip(1, 27))
        start = pl.format('<row r="{}" {}>', _ROW, height if lines else pl.lit(""))
        row = pl.concat_str(start, *cells, pl.lit("</row>"), ignore_nulls=True)
        numbered = self.frame.with_columns(pl.int_range(2, pl.len() + 2).cast(pl.String).alias(_ROW))
        for part in numbered.iter_slices(20_000):
            yield part.select(row.str.join("").cast(pl.Binary)).item()


def _column(values: pl.Series) -> pl.Expr:
    return pl.selectors.by_name(values.name).as_expr()


def _each(values: pl.Series, change: Callable[[str], object], kind: type[pl.DataType]) -> pl.Expr:
    """A function of text, called once for each distinct value."""
    texts = [text for text in values.cast(pl.String).unique() if text]
    changed = pl.Series(list(map(change, texts)), dtype=kind)
    return _column(values).cast(pl.String).replace_strict(pl.Series(texts, dtype=pl.String), changed, default=None)


def _inline(text: str) -> str:
    spelt = _SPELT_OUT.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:MOST_LETTERS])
    return f' t="inlineStr"><is><t xml:space="preserve">{html.escape(spelt, quote=False)}</t></is>'


def _cell(values: pl.Series, place: int, form: int) -> pl.Expr:
    """Null where it is blank. Text is never a formula."""
    column = _column(values)
    if values.dtype == pl.Boolean:
        content = pl.format(' t="b"><v>{}</v>', column.cast(pl.Int8))
    elif values.dtype.is_temporal():
        content = pl.format("><v>{}</v>", column.cast(pl.Date).to_physical() + EXCEL_1970)
    elif values.dtype.is_numeric():
        content = pl.format("><v>{}</v>", column)
        if values.dtype.is_float() and not values.is_finite().all():
            content = pl.when(~column.is_finite()).then(pl.lit(' t="e"><v>#NUM!</v>')).otherwise(content)
    else:
        content = _each(values, _inline, pl.String)
    return pl.format(f'<c r="{xl_col_to_name(place)}{{}}" s="{form}"{{}}</c>', _ROW, content)


def tidy(sheet: Any, form: Callable[..., Any], frame: pl.DataFrame, wanted: Callable[[str], Style], look: Look) -> Rows:
    """The header is the frame's own column names, which is what lets a workbook be read back."""
    header = {"bold": True, "font_color": look.on_accent, "bg_color": look.accent, "valign": "vcenter"}
    styles = [style_of(values, wanted(figure_name(values.name))) for values in frame]
    forms, widths, wrapping = [], [], dict[str, int]()
    for place, (values, style) in enumerate(zip(frame, styles, strict=True)):
        needed, name = _width(values, style), values.name
        # The filter's button covers the right-hand end of the header.
        width = max(min(needed, WIDEST_LABEL if style is Style.TEXT else WIDEST), cell_len(name) + 5, 10)
        side = {"align": "left", "indent": 1} if style.is_text else {"align": "right", "indent": 2}
        if style.is_text:
            wrapping |= {name: width} if style is not Style.CODE and needed > width else {}
            forms.append(form(**side, text_wrap=name in wrapping))
            _colour(sheet, form, name, style, place, len(frame))
        else:
            # The end of an interval takes the number format of its figure.
            digits = number_format(style, frame.get_column(figure_name(name), default=values), look.currency)
            forms.append(form(num_format=digits, **({"font_color": MUTED} if name.endswith(ENDS) else {})))
        widths.append(width)
        sheet.set_column(place, place, width, forms[-1])
        write_text(sheet, 0, place, name, form(**header, **side))
    labels = next((place for place, style in enumerate(styles) if not style.is_label), 0)
    labels = labels if sum(widths[:labels]) <= WIDEST else min(labels, 1)
    sheet.set_row(0, LINE + 7)
    sheet.freeze_panes(1, labels)
    sheet.autofilter(0, 0, len(frame), frame.width - 1)
    sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
    sheet.set_landscape()
    sheet.set_margins(0.4, 0.4, 0.6, 0.6)
    sheet.set_footer("&L&A&R&P")
    sheet.fit_to_pages(-(-sum(widths) // PRINTED_WIDTH), 0)
    sheet.repeat_rows(0)
    if labels:
        sheet.repeat_columns(0, labels - 1)
    return Rows(frame, forms, wrapping)


def write_text(sheet: Any, row: int, place: int, text: str, form: Any) -> None:
    """Never a formula or a link. XlsxWriter would pass on text in <r> tags as XML, unless it comes in pieces."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:], form)
    else:
        sheet.write_string(row, place, text, form)


def _colour(sheet: Any, form: Callable[..., Any], name: str, style: Style, place: int, rows: int) -> None:
    """Grades, provisional figures and flags. A flag colours its row's first cell too, which stays in view."""
    looks = GRADES if style is Style.GRADE else {"provisional": CAUTION} if name == "status" else {}
    rules = {'<>""': CAUTION} if style is Style.FLAG else {f'="{text}"': look for text, look in looks.items()}
    for test, look in rules.items():
        rule = {"type": "formula", "criteria": f"={xl_rowcol_to_cell(1, place, col_abs=True)}{test}"}
        for column in {0, place} if style is Style.FLAG else {place}:
            sheet.conditional_format(1, column, rows, column, rule | {"format": form(**look)})


def _width(values: pl.Series, style: Style) -> int:
    if style.is_text:
        return max((cell_len(text) for text in values.cast(pl.String).drop_nulls().unique()), default=0) + 3
    if style is Style.DATE:
        return 13
    largest = values.cast(pl.Float64).abs().fill_nan(0).fill_null(0).to_numpy().max(initial=0)
    return len(f"{largest:,.0f}") + {Style.MONEY: 9, Style.NUMBER: 11}.get(style, 4)


def pack(book: IO[bytes], rows: Mapping[int, Rows], path: Path) -> None:
    """The closed workbook, with the rows of the sheets at these places."""
    parts = {f"xl/worksheets/sheet{place + 1}.xml": each for place, each in rows.items()}
    with zipfile.ZipFile(book) as made, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as packed:
        for name in track(made.namelist(), "Writing sheets", len(made.namelist())):
            if (own := parts.get(name)) is None:
                packed.writestr(name, made.read(name))
                continue
            head, end, tail = made.read(name).partition(b"</sheetData>")
            extent = f'<dimension ref="A1:{xl_rowcol_to_cell(len(own.frame), own.frame.width - 1)}"'
            with packed.open(name, "w", force_zip64=len(own.frame) * own.frame.width > 20_000_000) as sheet:
                sheet.write(re.sub(rb'<dimension ref="[^"]*"', extent.encode(), head))
                sheet.writelines(own.xml())
                sheet.write(end + tail)
