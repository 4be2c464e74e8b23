"""CSV and its kin, read a block at a time so that a file of any size needs little memory."""

import codecs
import csv
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import polars as pl
from bs4 import UnicodeDammit

from audiencekit.errors import InputError
from audiencekit.tables.headers import HEAD_ROWS, Head, Wanted, filled, read_head
from audiencekit.tables.inspection import refuse_or_note
from audiencekit.tables.rows import headings_left_out, is_note, without_filler, without_footer, without_units
from audiencekit.tables.source import LINE, Origin, unreadable

BLOCK_BYTES = 8_000_000
_HEAD_CHARACTERS = 1_000_000
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "cp1252")
_MOST_RAGGED = 5  # that a check lists
_SEPARATORS = ",;\t|"
_GUARDED = r"^'('*[-=+@\t\r])"  # as write_table keeps text from becoming a formula

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # what it would print, we refuse


def _last_row_end(data: bytes) -> int:
    """Just past the last line end that is not between quotes."""
    newline = b"\n" if b"\n" in data else b"\r"
    last = end = data.rfind(newline)
    quotes = data.count(b'"', 0, end) if b'"' in data else 0
    for _ in range(1000):
        if quotes % 2 == 0 and end >= 0:
            return end + 1
        earlier = data.rfind(newline, 0, max(end, 0))
        quotes -= data.count(b'"', earlier + 1, end)
        end = earlier
    return last + 1  # a stray quote, as in 12" single


def _byte_blocks(path: Path) -> Iterator[tuple[bytes, bool]]:
    """Blocks of whole rows, and whether each is the last, which is never so short as to split a footer."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = file.read(BLOCK_BYTES)
            while len(ahead := file.read(BLOCK_BYTES)) == BLOCK_BYTES:
                if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    raise InputError(
                        f'{path.name} is UTF-16 and over {2 * BLOCK_BYTES:,} bytes. Save it as "CSV UTF-8".'
                    )
                if not (end := _last_row_end(data)):
                    raise InputError(f"{path.name} has a line of over {BLOCK_BYTES:,} bytes. Give a table as CSV.")
                yield data[:end], False
                data = data[end:] + ahead
            yield data + ahead, True
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable(path.name, "a CSV file", error) from None


def _text(data: bytes, name: str) -> str:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = decoded.unicode_markup or ""
    if text and (decoded.contains_replacement_characters or decoded.original_encoding not in _ENCODINGS):
        raise InputError(f'{name} is not text in a known encoding. Save it as "CSV UTF-8", or fix its extension.')
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    header_end: int  # the number of the header's last line
    sample: list[list[str]]
    head: Head

    @property
    def schema(self) -> dict[str, pl.DataType]:
        return {str(place): pl.String() for place in range(len(self.header))}


def _layout_with(separator: str, head: str, wanted: Wanted) -> _Layout:
    reader = csv.reader(io.StringIO(head), delimiter=separator, skipinitialspace=True)
    rows, ends = [[""]], [0]
    with suppress(csv.Error):  # reported with its line when the rows are read
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    found = read_head(rows, wanted)
    header, last = [re.sub(_GUARDED, r"\1", cell) for cell in found.headings], found.top + found.further
    return _Layout(separator, header, ends[last], rows[last + 1 :], found)


def _layout(text: str, name: str, wanted: Wanted) -> _Layout:
    head = text[:_HEAD_CHARACTERS]
    layouts = [_layout_with(separator, head, wanted) for separator in _SEPARATORS if separator in head]
    layout = max(
        layouts or [_layout_with(",", head, wanted)],
        key=lambda each: (wanted.count_in(each.header), filled(each.header)),
    )
    if not filled(layout.header):
        raise InputError(f"{name} is empty. It needs a header and at least one row.")
    return layout


def _regular_rows(text: str, layout: _Layout, first_line: int) -> pl.DataFrame | None:
    """The rows by Polars' fast parser, if every line is one row with all its values."""
    quoted, separator = '"' in text, layout.separator
    if quoted and f'{separator} "' in text:
        return None
    try:
        frame = pl.read_csv(text.encode(), has_header=False, separator=separator, schema=layout.schema)
    except pl.exceptions.PolarsError:
        return None
    # Polars pads a short row without a word, so the separators are counted.
    separators = len(frame) * (frame.width - 1)
    if quoted:
        separators += sum(frame.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0))
    if len(frame) != text.count("\n") + 1 or separators != text.count(separator):
        return None
    return frame.hstack([pl.int_range(first_line, first_line + len(frame), eager=True).alias(LINE)])


def _irregular_rows(text: str, layout: _Layout, first_line: int, name: str) -> pl.DataFrame:
    """The rows one by one, which finds each one's line and refuses those of the wrong length."""
    reader = csv.reader(io.StringIO(text), delimiter=layout.separator, skipinitialspace=True, strict=True)
    width = len(layout.header)
    named = max(place for place, cell in enumerate(layout.header, 1) if cell.strip())
    rows, line, ragged = [], first_line, 0
    try:
        for row in reader:
            cells = row if len(row) == width else (row + [""] * width)[:width]
            if (len(row) < named and filled(row) and not is_note(cells)) or (len(row) > width and filled(row[width:])):
                if (ragged := ragged + 1) <= _MOST_RAGGED:
                    refuse_or_note(_ragged(f"{name}, line {line}", row, named, layout.separator))
            else:
                rows.append((*cells, line))
            line = first_line + reader.line_num
    except csv.Error:
        raise InputError(
            f"{name}, line {line} has a quotation mark that does not close where its value ends. Write one inside a "
            'value as "", and check that the file was not cut short.'
        ) from None
    return pl.DataFrame(rows, schema={**layout.schema, LINE: pl.Int64()}, orient="row")


def _ragged(where: str, row: list[str], width: int, separator: str) -> str:
    remedy = (
        "Fill in or remove the line, and check that the file was not cut short."
        if len(row) < width
        else f"Put quotation marks around any value that contains {separator!r}."
    )
    return (
        f"{where} has {len(row)} value{'s' * (len(row) > 1)} where the header has {width}: "
        f'"{separator.join(row)[:80]}". {remedy}'
    )


def read_blocks(path: Path, wanted: Wanted) -> Iterator[tuple[pl.DataFrame, Origin, int | None]]:
    """Each block's wanted columns as text with their lines, and the bytes read so far, or None at the end."""
    name, size = path.name, 0
    blocks = ((_text(data, name), last) for data, last in _byte_blocks(path))
    head, is_whole = next(blocks)
    layout = _layout(head, name, wanted)
    places = wanted.places(name, layout.header)
    line = layout.header_end + 1
    body = "".join(head.split("\n", layout.header_end)[layout.header_end :])
    for text, last in chain([(body, is_whole)], blocks):
        rows = text.rstrip("\n\x1a")
        frame = _regular_rows(rows, layout, line)
        frame = _irregular_rows(rows, layout, line, name) if frame is None else frame
        frame = without_filler(frame if size else without_units(frame), layout.header)
        frame, dropped = without_footer(frame, name) if last else (frame, ())
        stored = frame.get_columns()
        frame = pl.DataFrame([frame[LINE], *(stored[place].alias(column) for column, place in places.items())])
        if "'" in text:
            frame = frame.with_columns(pl.col(pl.String).str.replace(_GUARDED, "$1"))
        line, size = line + text.count("\n"), size + len(text)
        origin = Origin(
            name,
            "line",
            separator=layout.separator,
            sample=layout.sample,
            dropped=headings_left_out(name, layout.head.further * last) + dropped,
            headings=wanted.headings,
            captions=layout.head.captions,
            questions=layout.head.questions,
        )
        yield frame, origin, None if last else size
