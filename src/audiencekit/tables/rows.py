"""Rows that are not data: empty ones, the header again, and totals and notes below the table."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

import polars as pl

from audiencekit.record import Dropped
from audiencekit.tables.source import LINE
from audiencekit.tables.totals import names_everyone
from audiencekit.tables.units import without_unit
from audiencekit.tables.values.answers import is_unanswered, yes_or_no
from audiencekit.tables.values.dates import looks_like_date
from audiencekit.tables.values.numbers import SPACES, is_blank, is_number, readings
from audiencekit.tables.values.spelling import as_text

_AVERAGE = re.compile(r"(?i)(average|avg|mean)\.?:?")
_NOTE = re.compile(r"(?i)(sources?|notes?|base|n)\s*[:=]|[*©#]\s|\*|```|\(?\d+ rows?\b|end of |copyright ")
_UNIT = re.compile(r"[-–%#]|[(\[][^\d]*[)\]]")
_LABEL = re.compile(r"[^\W\d]\D*:")  # "Report Time:", before its value
_FILLER = re.compile(r"(?i)[-–—]+|n/?a")
_OF_TOTAL = re.compile(r"(?i)^(report|campaign|account) (?=total)|(?<=total)s?\s*([-:]\s.*|\(.*\))$")
_MOST_FOOTER_ROWS = 30
_MOST_FURTHER_HEADINGS = 3


def is_note(cells: Sequence[str]) -> bool:
    """Whether a row, as wide as its table, is a remark such as "Source: panel, 2024"."""
    first = cells[0].strip()
    rest = [cell for cell in cells[1:] if cell.strip()]
    is_sentence = len(cells) > 1 and not rest and (len(first.split()) > 3 or ": " in first)
    is_detail = len(rest) < min(2, len(cells) - 1) or (len(cells) == 2 and not any(map(is_number, rest)))
    if is_detail and _LABEL.fullmatch(first):
        return True
    return is_sentence or (bool(_NOTE.match(first)) and len(rest) < max(1, len(cells) - 1))


def is_unit_row(row: Sequence[str | None]) -> bool:
    """Whether a row such as "-", "%", "(people)" or "years", "thousands" belongs to the header above it."""
    cells = [cell.strip() for cell in row if cell and cell.strip()]
    rest = [cell for cell in cells if not _UNIT.fullmatch(cell)]
    # Beside other values, a bare 000 is a code.
    scales = [cell for cell in rest if not without_unit(cell) and (len(rest) == 1 < len(row) or not cell.isdigit())]
    return bool(cells) and (not rest or (bool(scales) and not any(is_number(cell) for cell in {*rest} - {*scales})))


def further_headings(header: Sequence[str], rows: Sequence[Sequence[str]]) -> int:
    """How many of the rows below a header go on describing its columns, as a survey's questions and codes do."""
    most = min(_MOST_FURTHER_HEADINGS, len(rows) - 1)
    first = next((k for k in range(most) if any(is_number(x) or looks_like_date(x) for x in rows[k])), most)
    if first <= 0:
        return 0
    columns = [[cell for cell in own if not is_blank(cell)] for own in zip_longest(*rows[first:], fillvalue="")]
    return next((k for k in range(first) if not _is_heading(rows[k], header, columns)), first)


def _is_heading(row: Sequence[str], header: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """None of its cells is among its column's values, and at least two could not be."""
    cells = [own for own in zip(row, header, columns, strict=False) if not is_blank(own[0])]
    if is_unit_row(row) or any(cell in values for cell, _, values in cells):
        return False
    uses, sure, odd = Counter(row), 0, 0
    for cell, heading, values in cells:
        if is_unanswered(cell) or _is_figure(cell):
            return False
        worded = cell == heading or uses[cell] > 1 or cell.rstrip().endswith(("?", "}"))
        sure += worded or (bool(values) and all(map(_is_figure, values)))
        odd += len(values) >= 4 * len(set(values)) > 0
    return sure >= 2 or (sure == 1 and odd >= 2 and len(cells) > 2)


def _is_figure(cell: str) -> bool:
    return is_number(cell) or yes_or_no(cell) is not None or looks_like_date(cell)


def headings_left_out(source: str, rows: int) -> tuple[Dropped, ...]:
    return Dropped.some(source, rows, "further headings below the header")


def without_units(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.slice(1) if len(frame) and is_unit_row(frame.row(0)[:-1]) else frame  # the last is its line


def without_filler(frame: pl.DataFrame, header: Sequence[str]) -> pl.DataFrame:
    """A frame of text without its empty rows, and without the headers of files that were joined end to end."""
    names, titles = [name for name in frame.columns if name != LINE], [title.strip(SPACES) for title in header]
    if not frame[names[0]].fill_null("").str.strip_chars(SPACES + "\ufeff").is_in(["", titles[0]]).any():
        return frame
    cells = [pl.col(name).fill_null("").str.strip_chars(SPACES + "\ufeff") for name in names]
    empty = pl.all_horizontal(cell == "" for cell in cells)
    return frame.filter(~empty & ~pl.all_horizontal(cell == title for cell, title in zip(cells, titles, strict=True)))


def _summed_values(cell: str, above: pl.Series) -> int:
    """How many values other than 0 the cell is the sum of, or -1 if it is not the sum of the column above it."""
    if above.dtype == pl.String:
        above = above.str.strip_chars().str.replace(",", ".", literal=True)
    elif not above.dtype.is_numeric():
        return -1
    values = above.cast(pl.Float64, strict=False).drop_nulls().to_numpy()
    adds_up = any(math.isclose(total, values.sum(), rel_tol=1e-4) for total in readings(cell).values())
    return int((values != 0).sum()) if adds_up else -1


def _is_total(cells: list[str], above: pl.DataFrame) -> bool:
    labels = [place for place, cell in enumerate(cells) if cell and not is_number(cell) and not _FILLER.fullmatch(cell)]
    if labels:
        if not all(names_everyone(_OF_TOTAL.sub("", cells[place])) for place in labels):
            return False
        # Where other rows have the same word, it is a level.
        return cells[labels[0]] not in above.to_series(labels[0]).cast(pl.String)
    cells = ["" if _FILLER.fullmatch(cell) else cell for cell in cells]
    if all(cells) or not any(cells):
        return False
    summed = [_summed_values(cell, above.to_series(place)) for place, cell in enumerate(cells) if cell]
    return min(summed) >= 0 and max(summed) > 2


def _is_average(cells: list[str], above: pl.DataFrame) -> bool:
    """Only below a column of dates, since among names "average" may be a level."""
    labels = [place for place, cell in enumerate(cells) if cell and not is_number(cell)]
    if len(labels) != 1 or not _AVERAGE.fullmatch(cells[labels[0]]):
        return False
    return looks_like_date(as_text(above[-1, labels[0]]))


def without_footer(frame: pl.DataFrame, source: str) -> tuple[pl.DataFrame, tuple[Dropped, ...]]:
    values = pl.DataFrame([column for column in frame.get_columns() if column.name != LINE])  # quicker than `drop`
    rows, dropped = len(values), []
    while rows > max(1, len(values) - _MOST_FOOTER_ROWS):
        cells, above = [as_text(value) for value in values.row(rows - 1)], values.head(rows - 1)
        if not any(cells):
            break
        if is_note(cells):
            dropped.append(Dropped(source, 1, f'a note below the table ("{cells[0][:100]}")'))
        elif _is_total(cells, above):
            dropped.append(Dropped(source, 1, "a row of totals below the table"))
        elif _is_average(cells, above):
            dropped.append(Dropped(source, 1, "a row of averages below the table"))
        else:
            break
        rows -= 1
    return frame.head(rows) if dropped else frame, tuple(dropped)
