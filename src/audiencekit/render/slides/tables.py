"""Tables that PowerPoint can edit, cut to fit a slide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt
from rich.cells import cell_len

from audiencekit.display.blocks import Table, Written
from audiencekit.display.charts import MUTED
from audiencekit.display.styles import printable
from audiencekit.render import layout
from audiencekit.render.layout import footnoted, panels
from audiencekit.render.slides.ink import CARE, HEADING, LETTER, Box, Words, write

PAD, WIDEST_LABEL = 0.08, 34  # inches at each side of a cell, and letters
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"


@dataclass(frozen=True)
class Part:
    """As much of a table as one slide holds. An interval has a column of its own, so that the figures line up."""

    columns: Sequence[Written]
    widths: Sequence[float]  # for each column, and each of its intervals
    rows: Sequence[int]
    heights: Sequence[float]  # the heading's, then each row's
    size: float
    notes: Sequence[Words]

    @property
    def height(self) -> float:
        return sum(self.heights) + sum(note.height(sum(self.widths)) + 0.04 for note in self.notes)

    def draw(self, slide: Any, box: Box) -> None:
        box = box._replace(width=sum(self.widths), height=sum(self.heights))
        table = slide.shapes.add_table(len(self.heights), len(self.widths), *box.placed).table
        table.horz_banding, table._tbl.tblPr[0].text = False, _NO_STYLE
        for column, width in zip(table.columns, self.widths, strict=True):
            column.width = Inches(width)
        for row, height, number in zip(table.rows, self.heights, (None, *self.rows), strict=True):
            row.height, cells = Inches(height), iter(row.cells)
            for each in self.columns:
                cell, spanned = next(cells), any(each.intervals)
                if number is None:
                    words = Words(each.column.heading, self.size - 1, HEADING, bold=True)
                    _cell(cell, words, left=each.style.is_text, heading=True)
                else:
                    _cell(cell, Words(each.values[number], self.size), left=each.style.is_text)
                if spanned:
                    text = "95% interval" if number is None else each.bracketed(number)
                    _cell(next(cells), Words(text, max(self.size - 2, 9), MUTED), left=True, heading=number is None)
        if self.notes:
            room = sum(note.height(box.width) for note in self.notes)
            write(slide, Box(box.left, box.top + box.height + 0.08, box.width, room), self.notes)


def _cell(cell: Any, words: Words, *, left: bool, heading: bool = False) -> None:
    paragraph = cell.text_frame.paragraphs[0]
    paragraph.alignment = PP_ALIGN.LEFT if left else PP_ALIGN.RIGHT
    words.add_to(paragraph)
    # An empty cell would otherwise be as tall as text of 18 points.
    paragraph._p.get_or_add_endParaRPr().sz = Pt(words.size).centipoints
    cell.margin_left = cell.margin_right = Inches(PAD)
    cell.margin_top = cell.margin_bottom = Inches(0.02)
    cell.vertical_anchor = MSO_ANCHOR.BOTTOM if heading else MSO_ANCHOR.MIDDLE
    width, ink = (19050, '"accent1"/>') if heading else (6350, '"bg1"><a:lumMod val="85000"/></a:schemeClr>')
    rule = f'<a:lnB {nsdecls("a")} w="{width}"><a:solidFill><a:schemeClr val={ink}</a:solidFill></a:lnB>'
    cell._tc.get_or_add_tcPr().append(parse_xml(rule))


def parts(table: Table, box: Box) -> Iterator[Part]:
    """In the largest type that keeps it whole, or else in the smallest, over as few slides as will hold it."""
    columns, notes = footnoted(table)
    for size in (14, 12, 10):
        found = [
            part
            for panel in panels(columns, box.width, lambda each, size=size: sum(_widths(each, size)))  # type: ignore[misc]
            for part in _down(panel, notes, box, size)
        ]
        if len(found) == 1 and len(found[0].columns) == len(columns):
            break
    yield from found


def _widths(each: Written, size: float) -> list[float]:
    heading = printable(each.column.heading)
    letters = max(*map(cell_len, each.values), *(1.1 * cell_len(word) for word in heading.split()), len(heading) / 2)
    widths = [(min(letters, WIDEST_LABEL) + 1) * size]
    if any(each.intervals):
        widths.append(max(max(map(len, each.intervals)) + 1, 8) * max(size - 2, 9))
    return [width * LETTER + 2 * PAD for width in widths]


def _down(columns: list[Written], notes: dict[str, set[int]], box: Box, size: float) -> Iterator[Part]:
    needed = [_widths(each, size) for each in columns]
    stretch = min(box.width / sum(map(sum, needed)), 2.2)
    rooms = [stretch * widths[0] - 2 * PAD for widths in needed]
    pairs, spare = list(zip(columns, rooms, strict=True)), {14: 0.14, 12: 0.05}.get(int(size), 0.03)
    heading = max(Words(each.column.heading, size - 1, bold=True).height(room) for each, room in pairs)
    heading = max(heading, 2 * size / 60 if any(any(each.intervals) for each in columns) else 0) + 0.06
    count = len(columns[0].values)
    heights = [max(Words(each.values[row], size).height(room) for each, room in pairs) + spare for row in range(count)]

    def part(rows: range) -> Part:
        own = [
            Words(note, 10, CARE if layout.CARE in note else MUTED) for note, its in notes.items() if its & set(rows)
        ]
        widths = [stretch * width for each in needed for width in each]
        return Part(columns, widths, rows, [heading, *heights[rows.start : rows.stop]], size, own)

    for pieces in range(min(int(sum(heights) / max(box.height, 0.1)) + 1, count), count + 1):
        found = [part(range(n * count // pieces, (n + 1) * count // pieces)) for n in range(pieces)]
        if pieces == count or all(each.height <= box.height for each in found):
            yield from found
            return
