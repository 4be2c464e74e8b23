"""A sheet that is read and printed like a page."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any

from rich.cells import cell_len
from xlsxwriter.image import Image

from audiencekit.display.blocks import (
    Block,
    Caution,
    Facts,
    Finding,
    Report,
    Table,
    Text,
    Tiles,
    Verdicts,
    Written,
    shortened,
)
from audiencekit.display.charts import BLUE, MUTED, RULE, Bars, Chart, Ranges
from audiencekit.display.styles import Style, printable
from audiencekit.render.layout import footnoted, in_parts, key_lines, lines_in, panels
from audiencekit.render.workbook.cells import CAUTION, EXCEL_1970, GRADES, LINE, as_literal, number_format
from audiencekit.render.workbook.charts import Charts
from audiencekit.render.workbook.tidy import write_text

COLUMNS, WIDTH, PIXELS = 12, 13, 96  # of equal width: in letters, and in pixels
PAGE = 570  # the points down a page of A4, once the columns fit across it
MOST_LINES, LABEL_LETTERS = 14, 40  # of a chart's labels
MOST_SHOWN = 200  # rows of a table
_MILLIONS = r"[>=99950000]#,##0,,\m;[>=9995000]0.0,,\m;0.00,,\m"
TERM = 3  # the columns that a term takes, before what is said of it


class Page:
    """It is written from the top down. `form` gives the workbook's format of some properties."""

    def __init__(self, sheet: Any, form: Callable[..., Any], charts: Charts, report: Report, title: str) -> None:
        self.sheet, self.form, self.charts, self.look = sheet, form, charts, report.look
        self.heights, self.breaks, self.held = list[float](), [0], 0
        sheet.hide_gridlines(2)
        sheet.ignore_errors({"number_stored_as_text": "A:XFD"})
        sheet.set_column_pixels(0, COLUMNS - 1, PIXELS)
        sheet.set_tab_color(self.look.accent)
        sheet.set_landscape()
        sheet.set_margins(0.5, 0.5, 0.45, 0.6)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer("&L&A&R&P")
        logo, subject = self.look.picture, " · ".join(filter(None, (report.prepared_for, report.subject)))
        banner = {"bg_color": self.look.accent, "font_color": self.look.on_accent, "valign": "vcenter", "indent": 1}
        columns = COLUMNS - 2 if logo else COLUMNS
        self._line([(title, columns, banner | {"font_size": 18, "bold": True})], least=36)
        self._line([(subject, columns, banner)], least=24)
        if logo:
            scale = logo.within(2 * PIXELS - 24, 68)[0] / logo.width
            # XlsxWriter sizes a picture by the dots per inch that its file states.
            picture = Image(io.BytesIO(logo.content))
            scales = {"x_scale": scale * picture.x_dpi / 96, "y_scale": scale * picture.y_dpi / 96}
            offsets = {"x_offset": 14, "y_offset": int(40 - scale * logo.height / 2)}
            sheet.insert_image(0, columns, picture, {**scales, **offsets, "description": "Logo"})
        self._gap()

    @property
    def row(self) -> int:
        return len(self.heights)

    def close(self) -> None:
        self.sheet.set_h_pagebreaks(self.breaks[1:])
        self.sheet.print_area(0, 0, self.row - 1, COLUMNS - 1)

    def heading(self, text: str) -> None:
        look = {"font_size": 14, "bold": True, "font_color": self.look.heading, "bottom_color": self.look.accent}
        self._line([(text, COLUMNS, look | {"bottom": 2})], keep=True)
        self._gap(keep=True)

    def contents(self, sheets: dict[str, str]) -> None:
        self.heading("Sheets")
        for name, about in sheets.items():
            self._line([("", TERM, {}), (about, COLUMNS - TERM, {})])
            self.sheet.write_url(
                self.row - 1, 0, f"internal:'{name}'!A1", self.form(font_color=BLUE, underline=1), name
            )

    def blocks(self, blocks: Iterable[Block]) -> None:
        # The tidy sheets have the folded tables.
        shown = shortened((each for each in blocks if not (isinstance(each, Table) and each.folded)), MOST_SHOWN)
        for drawn, run in groupby(shown, lambda block: isinstance(block, Chart)):
            if drawn:
                self._charts(in_parts([chart for chart in run if isinstance(chart, Chart)], MOST_LINES, LABEL_LETTERS))
            else:
                for block in run:
                    self._block(block)

    def _block(self, block: Block) -> None:
        match block:
            case Finding(text):
                self._line([(text, COLUMNS, {"font_size": 12, "bold": True})], keep=True)
            case Text(text):
                self._line([(text, COLUMNS, CAUTION if isinstance(block, Caution) else {})], keep=True)
            case Facts(items):
                for term, text in items:
                    self._line(
                        [(term, TERM, {"bold": True}), (text, COLUMNS - TERM, {})] if term else [(text, COLUMNS, {})]
                    )
            case Verdicts(items):
                for subject, grade, text in items:
                    self._line([(grade, 1, GRADES.get(grade, {})), (f"{subject}. {text}", COLUMNS - 1, {"indent": 1})])
            case Tiles(items):
                tile = {"bg_color": "#F4F6F8", "font_color": MUTED, "indent": 1, "right": 5, "right_color": "#FFFFFF"}
                value = {"font_size": 18, "bold": True, "font_color": self.look.heading}
                for texts, look in zip(zip(*items, strict=True), (tile, tile | value, tile), strict=True):
                    self._line([(text, COLUMNS // len(items), look) for text in texts], keep=look is not tile)
            case Table():
                self._table(block)
            case _:
                raise TypeError(f"A workbook cannot show a {type(block).__name__}.")
        self._gap(keep=isinstance(block, Text))

    def _charts(self, charts: Sequence[Chart]) -> None:
        for pair in (charts[start : start + 2] for start in range(0, len(charts), 2)):
            rows, left, top = max(map(_rows_for, pair)), 0, self.row
            for chart in pair:
                share = chart.width / sum(each.width for each in pair) if len(pair) > 1 else 2 / 3
                drawn, columns = self.charts.of(chart), round(COLUMNS * share)
                drawn.set_size({"width": min(columns, COLUMNS - left) * PIXELS - 4, "height": rows * 20 - 4})
                self.sheet.insert_chart(top, left, drawn, {"description": printable(chart.title)})
                left += columns
            for row in range(rows):
                self._advance(LINE, keep=row < rows - 1)
        self._gap()

    def _table(self, table: Table) -> None:
        """Figures are numbers. An interval is text beside its figure, and the tidy sheets have its ends."""
        columns, notes = footnoted(table)
        if table.caption and columns:
            self._line([(table.caption, COLUMNS, {"font_color": MUTED})], keep=True)
        head = {"bold": True, "font_color": self.look.heading, "bottom": 1, "valign": "bottom"}
        for panel in panels(columns, COLUMNS, lambda each: sum(_spans(each))):
            parts, spare = list[tuple[Any, ...]](), COLUMNS - sum(sum(_spans(each)) for each in panel)
            for each in panel:
                own, *interval = _spans(each)
                own += each is panel[0] and own < 2 and spare > 0
                side = {"align": "left", "indent": int(bool(parts))} if each.style.is_text else {"align": "right"}
                parts.append((each.column.heading, own, side, *_values(table, each)))
                for span in interval:
                    texts = list(map(each.bracketed, range(len(table.frame))))
                    parts.append(
                        (
                            "95% interval",
                            span,
                            {"font_color": MUTED, "font_size": 9, "align": "left", "indent": 1},
                            texts,
                            {},
                        )
                    )
            for row in range(count := len(table.frame)):
                if turns := row > 2 and count > 10 and sum(self.heights[self.breaks[-1] :]) > PAGE - 3 * LINE:
                    self.breaks.append(self.row)
                if turns or not row:
                    self._line([(heading, span, head | side) for heading, span, side, _, _ in parts], keep=True)
                rule = {"bottom": 1, "bottom_color": RULE, "valign": "vcenter"}
                cells = [(values[row], span, rule | side | digits) for _, span, side, values, digits in parts]
                self._line(cells, keep=row < count - 1 and (count <= 10 or row < 2))
            self._gap()
        for note in notes:
            self._line([(note, COLUMNS, {"font_color": CAUTION["font_color"], "font_size": 9})])

    def _line(self, cells: Sequence[tuple[Any, int, dict[str, Any]]], *, keep: bool = False, least: int = 0) -> None:
        """Each value, the columns that it spans and its look. Excel does not fit a row to merged cells."""
        left, height = 0, float(least)
        for value, span, look in cells:
            form, size = self.form(text_wrap=True, **look), look.get("font_size", 10)
            if span > 1:
                self.sheet.merge_range(self.row, left, self.row, left + span - 1, "", form)
            if value is None or isinstance(value, str):
                write_text(self.sheet, self.row, left, text := printable(value or ""), form)
                letters = (span * (WIDTH + 0.7) - look.get("indent", 0)) * (9.4 if look.get("bold") else 10.3) / size
                height = max(height, lines_in(text, letters) * 1.32 * size + 4)
            else:
                self.sheet.write_number(self.row, left, value, form)
            left += span
        self._advance(min(max(height, 17), 409), keep=keep)

    def _gap(self, *, keep: bool = False) -> None:
        self._advance(6, keep=keep)

    def _advance(self, height: float, *, keep: bool) -> None:
        """A printed page never ends at a row that is to `keep` with the next."""
        self.sheet.set_row(self.row, height)
        self.heights.append(height)
        if sum(self.heights[self.breaks[-1] :]) > PAGE and height > 6:
            self.breaks.append(self.held if self.held > self.breaks[-1] + 3 else self.row - 1)
        if not keep:
            self.held = self.row


def _rows_for(chart: Chart) -> int:
    if not isinstance(chart, Bars | Ranges):
        return 16 + key_lines(chart, 90)
    return (
        5
        + key_lines(chart, 90)
        + max(len(chart.places) * max(lines_in(printable(each), LABEL_LETTERS) for each in chart.places), 6)
    )


def _spans(each: Written) -> list[int]:
    """The columns that it takes, and that its intervals do."""
    words = printable(each.column.heading).split()
    letters = max(*map(cell_len, each.values), *map(cell_len, words), len(each.column.heading) / 3)
    spans = [min(math.ceil(letters / WIDTH), 3)]
    longest = max(map(len, each.intervals))
    return [*spans, math.ceil((longest + 2) / (1.1 * WIDTH))] if longest else spans


def _values(table: Table, each: Written) -> tuple[Sequence[Any], dict[str, Any]]:
    """With the number format that shows them as a page does."""
    if each.style.is_text:
        return each.values, {}
    values, shown = table.frame[each.column.name], next(filter(None, each.values))
    if each.style is Style.DATE:
        return (values.to_physical() + EXCEL_1970).to_list(), {"num_format": "d mmm yyyy"}
    decimals = "." + "0" * count if (count := sum(map(str.isdigit, shown.partition(".")[2]))) else ""
    digits = {
        Style.SHARE: f"0{decimals}%",
        Style.POINTS: f"+0{decimals};-0{decimals};0{decimals}",
        Style.PEOPLE: _MILLIONS if shown.endswith("m") else "#,##0",
        Style.MONEY: f"{as_literal(table.currency)}#,##0{decimals}",
        Style.NUMBER: f"#,##0{decimals}",
    }.get(each.style) or number_format(each.style, values, "")
    return (100 * values if each.style is Style.POINTS else values).to_list(), {"num_format": digits}
