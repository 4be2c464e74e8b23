"""Fitting blocks to a sheet of paper or a slide, which cannot scroll."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from audiencekit.display.blocks import Table, Written
from audiencekit.display.charts import Bars, Chart, Ranges
from audiencekit.display.styles import Style, printable
from audiencekit.render.text import wrapped

LABEL_LETTERS = 22  # to a line of a chart's row


def lines_in(text: str, letters: float) -> int:
    return len(wrapped(text, max(int(letters), 2)))


def in_parts(charts: Sequence[Chart], most: int, letters: int = LABEL_LETTERS) -> list[Chart]:
    """A chart with over `most` lines of labels is cut into parts on one scale. Like parts stay side by side."""
    cut = [list(_parts(chart, most, letters)) for chart in charts]
    return [part for part in chain.from_iterable(zip_longest(*cut)) if part is not None]


def _parts(chart: Chart, most: int, letters: int) -> Iterator[Chart]:
    if not isinstance(chart, Bars | Ranges) or not (total := len(chart.places)):
        yield chart
        return
    count = -(-total // max(most // max(lines_in(printable(place), letters) for place in chart.places), 1))
    for number in range(count):
        rows = slice(number * total // count, (number + 1) * total // count)
        series = [replace(one, values=one.values[rows], low=one.low[rows], high=one.high[rows]) for one in chart.series]
        title = f"{chart.title} ({number + 1} of {count})" if count > 1 else chart.title
        yield replace(chart, title=title, places=chart.places[rows], series=series, extent=chart.limits())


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
                care = "Treat with care: " * (each.style is Style.FLAG)
                notes.setdefault(f"{marks[text]} {care}{text}", set()).add(row)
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
