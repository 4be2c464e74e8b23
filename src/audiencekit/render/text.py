"""Blocks as plain text that fits a terminal.

Rich's tables take nine times as long to lay out, and cannot continue a wide table below.
"""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells

from audiencekit.display.blocks import Block, Facts, Section, Table, Text, Verdicts, Written
from audiencekit.display.styles import Style, printable

GAP = "  "
_MARKED = (Style.NOTE, Style.FLAG)  # set as footnotes
NARROWEST, WIDEST_PROSE = 40, 100


def as_text(parts: Iterable[Block | Section]) -> str:
    width = max(shutil.get_terminal_size((WIDEST_PROSE, 24)).columns, NARROWEST)
    paragraphs = ("\n".join(line.rstrip() for line in _lines(part, width)) for part in parts)
    return "\n\n".join(filter(None, paragraphs))


def wrapped(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, where a Chinese or Japanese character takes two."""
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line, width)] or [""]


def _lines(part: Block | Section, width: int) -> Iterator[str]:
    prose = min(width, WIDEST_PROSE)
    match part:
        case Section():
            if heading := printable(part.title):
                yield from wrapped(heading, prose)
                yield "=" * min(cell_len(heading), prose)
            yield as_text(part.blocks)
        case Text(text):
            yield from wrapped(printable(text), prose)
        case Facts(items):
            for term, text in items:
                yield from _hanging(f"{term}: {text}" if term else text, prose)
        case Verdicts(items):
            for subject, grade, text in items:
                yield from _hanging(f"{subject}. {text}", prose, f"{grade.upper():8}")
        case Table():
            yield from wrapped(printable(part.caption), prose) if part.caption else ()
            yield from _table(part, width)
        case _:
            raise TypeError(f"A terminal cannot show a {type(part).__name__}.")


def _hanging(text: str, width: int, marker: str = "") -> list[str]:
    indent = len(marker) or len(GAP)
    first, *rest = wrapped(printable(text), width - indent)
    return [marker + first, *(" " * indent + line for line in rest)]


@dataclass(frozen=True, eq=False)
class _Strip:
    """One column, with each cell as its lines."""

    heading: list[str]
    cells: list[list[str]]
    left: bool
    spare: bool

    @property
    def width(self) -> int:
        return max(cell_len(line) for cell in (self.heading, *self.cells) for line in cell)


def _table(table: Table, width: int) -> Iterator[str]:
    notes: dict[str, str] = {}
    columns = table.written()
    markers = [_strip(written, notes, width) for written in columns if written.style in _MARKED]
    columns = [written for written in columns if written.style not in _MARKED]
    strips = [_strip(written, notes, width) for written in columns]
    if _width(strips + markers) > width:
        strips = [_strip(written, notes, width // 3) for written in columns]
    while _width(strips + markers) > width and (spare := [strip for strip in strips if strip.spare]):
        strips.remove(spare[-1])
    labels = next((place for place, written in enumerate(columns) if not written.style.is_label), 0)
    for number, panel in enumerate(_panels(strips[:labels], strips[labels:], markers, width)):
        yield from [""] if number else []
        yield from _grid(panel)
    for note, marker in notes.items():
        yield from _hanging(note, min(width, WIDEST_PROSE), f"{marker} ")


def _strip(written: Written, notes: dict[str, str], widest: int) -> _Strip:
    heading, values = printable(written.column.heading), written.values
    if written.style in _MARKED:
        heading, values = "", [text and notes.setdefault(text, f"[{len(notes) + 1}]") for text in values]
    elif room := max(map(len, written.intervals)):
        spans = (f"({span})" if span else "" for span in written.intervals)
        values = [f"{value} {span:>{room + 2}}" for value, span in zip(values, spans, strict=True)]
    text = written.style.is_text
    cells = [wrapped(value, widest) if text and cell_len(value) > widest else [value] for value in values]
    needed = max(map(cell_len, [*(line for cell in cells for line in cell), *heading.split(), "x" * 8]))
    return _Strip(wrapped(heading, min(needed, widest)), cells, text, written.column.spare)


def _width(strips: Sequence[_Strip]) -> int:
    return sum(strip.width + len(GAP) for strip in strips) - len(GAP)


def _panels(labels: list[_Strip], figures: list[_Strip], markers: list[_Strip], width: int) -> Iterator[list[_Strip]]:
    """A table that is too wide continues below, with its labels and footnote markers repeated."""
    panel: list[_Strip] = []
    for strip in figures:
        if panel and _width([*labels, *panel, strip, *markers]) > width:
            yield labels + panel + markers
            panel = []
        panel.append(strip)
    if panel:
        yield labels + panel + markers


def _grid(strips: Sequence[_Strip]) -> Iterator[str]:
    widths = [strip.width for strip in strips]

    def lines(cells: Sequence[list[str]]) -> Iterator[str]:
        for number in range(max(map(len, cells))):
            texts = (cell[number] if number < len(cell) else "" for cell in cells)
            pairs = ((text, " " * (width - cell_len(text))) for text, width in zip(texts, widths, strict=True))
            yield GAP.join("".join(pair if s.left else pair[::-1]) for pair, s in zip(pairs, strips, strict=True))

    height = max(len(strip.heading) for strip in strips)
    yield from lines([[""] * (height - len(strip.heading)) + strip.heading for strip in strips])
    yield GAP.join("-" * width for width in widths)
    for row in zip(*(strip.cells for strip in strips), strict=True):
        yield from lines(row)
