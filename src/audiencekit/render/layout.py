"""Fitting blocks to a sheet of paper or a slide, which cannot scroll."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from rich.cells import cell_len

from audiencekit.display.blocks import Table, Written
from audiencekit.display.charts import Bars, Chart, Ranges, Venn
from audiencekit.display.styles import Style, printable
from audiencekit.render.text import wrapped

CARE = "Treat with care"
LABEL_LETTERS = 22  # to a line of a chart's row


def lines_in(text: str, letters: float) -> int:
    return len(wrapped(text, max(int(letters), 2)))


def in_parts(charts: Sequence[Chart], most: int, letters: int = 0) -> list[Chart]:
    """A chart with over `most` lines of labels is cut into parts on one scale. Like parts stay side by side.

    A native chart has `letters` to a line, and rows all as tall as the tallest. A figure's rows fit their labels.
    """
    cut = [list(_parts(chart, most, letters)) for chart in charts]
    return [part for part in chain.from_iterable(zip_longest(*cut)) if part is not None]


def _parts(chart: Chart, most: int, letters: int) -> Iterator[Chart]:
    if not isinstance(chart, Bars | Ranges) or not chart.places or (isinstance(chart, Venn) and not letters):
        yield chart
        return
    lines = [lines_in(printable(place), letters or LABEL_LETTERS) for place in chart.places]
    height = (lambda rows: len(rows) * max(rows)) if letters else lambda rows: sum((row + 1) / 2 for row in rows)
    count = len(_runs(lines, most, height))
    # The shortest parts that come to no more of them, so that the last is not a stub.
    runs = next(runs for room in range(1, most + 1) if len(runs := _runs(lines, room, height)) <= count)
    for number, rows in enumerate(runs, 1):
        series = [replace(one, values=one.values[rows], low=one.low[rows], high=one.high[rows]) for one in chart.series]
        title = f"{chart.title} ({number} of {count})" if count > 1 else chart.title
        yield replace(chart, title=title, places=chart.places[rows], series=series, extent=chart.limits())


def _runs(lines: Sequence[int], room: int, height: Callable[[Sequence[int]], float]) -> list[slice]:
    starts = [0]
    for row in range(1, len(lines)):
        if height(lines[starts[-1] : row + 1]) > room:
            starts.append(row)
    return list(map(slice, starts, [*starts[1:], len(lines)]))


def key_lines(chart: Chart, letters: int) -> int:
    """How many lines its key takes, in columns of one width."""
    names = [cell_len(series.name) + 5 for series in chart.series if series.name]
    return -(-len(names) // max(letters // max(names), 1)) if len(names) > 1 else 0


def footnoted(table: Table) -> tuple[list[Written], dict[str, set[int]]]:
    """The columns without flags and notes, which become marks in the first column. Each footnote has its rows."""
    columns, marks, notes = [], dict[str, str](), dict[str, set[int]]()
    written = table.written()
    ends = [""] * len(table.frame)
    for each in written:
        if each.style not in (Style.NOTE, Style.FLAG) or each is written[0]:
            columns.append(each)
            continue
        for row, text in enumerate(each.values):
            if text:
                ends[row] += f" {marks.setdefault(text, f'[{len(marks) + 1}]')}"
                said = f"{CARE} ({text})." if each.style is Style.FLAG else text
                notes.setdefault(f"{marks[text]} {said}", set()).add(row)
    if notes:
        first, marked = columns[0], [text + end for text, end in zip(columns[0].values, ends, strict=True)]
        columns[0] = first._replace(style=Style.TEXT, values=marked)
    return columns, notes


def panels(columns: Sequence[Written], room: float, width: Callable[[Written], float]) -> Iterator[list[Written]]:
    """A table that is too wide loses its spare columns, and then goes on in another that repeats its labels."""
    kept = list(columns)
    while sum(map(width, kept)) > room and (spare := [each for each in kept if each.column.spare]):
        kept.remove(spare[-1])
    count = next((place for place, each in enumerate(kept) if not each.style.is_label), 1)
    labels, figures = kept[:count], kept[count:]
    for pieces in range(1, len(figures) + 1):
        size = math.ceil(len(figures) / pieces)
        found = [labels + figures[start : start + size] for start in range(0, len(figures), size)]
        if size == 1 or all(sum(map(width, panel)) <= room for panel in found):
            yield from found
            return
    yield from [labels] if labels else []
