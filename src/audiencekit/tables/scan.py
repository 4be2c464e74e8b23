"""Sources that may be too large to load. They stay in their engine, and only summaries come back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl
from polars.io.plugins import register_io_source

from audiencekit.errors import InputError
from audiencekit.record import Input, Record
from audiencekit.tables.files import as_source, each_file, file_format
from audiencekit.tables.formats.engines import own_name
from audiencekit.tables.formats.frames import collected
from audiencekit.tables.headers import Wanted
from audiencekit.tables.inspection import note_input
from audiencekit.tables.read import load, open_lazy
from audiencekit.tables.source import LINE, Origin, Source, TableLike
from audiencekit.tables.stacking import dropped_in, stacked
from audiencekit.tables.table import Table
from audiencekit.tables.values.clocks import coarse_epochs, coarse_timestamps
from audiencekit.tables.values.conventions import Conventions
from audiencekit.tables.values.identifiers import identifier_expression
from audiencekit.tables.values.numbers import SPACES, number_expression
from audiencekit.tables.values.typed import decimal_mark, labelled_numbers

_SAMPLE_ROWS = 100_000  # from which a column of text shows its decimal mark
_FEW_VALUES = 200_000  # rows × columns of a table that counts as small
_MOST_HELD = 20_000_000  # values from several text files; the later files are parsed afresh for each query


class _TextStream:
    """A large text file as a Polars source, parsed afresh for each query."""

    def __init__(self, path: Path, wanted: Wanted, first: pl.DataFrame, origin: Origin) -> None:
        self._path, self._wanted, self.origin = path, wanted, origin
        self.refusal: InputError | None = None  # Polars would bury it in an error of its own
        self.frame = register_io_source(self._blocks, schema=first.schema)

    def _blocks(
        self, columns: list[str] | None, keep: pl.Expr | None, rows: int | None, _batch: int | None
    ) -> Iterator[pl.DataFrame]:
        from audiencekit.tables.formats.delimited import read_blocks

        try:
            for block, origin, size in read_blocks(self._path, self._wanted):
                if size is None:
                    self.origin = origin
                if rows is not None:
                    block = block.head(rows)
                    rows -= len(block)
                block = block if keep is None else block.filter(keep)
                yield block if columns is None else block.select(columns)
                if rows == 0:
                    return
        except InputError as error:
            self.refusal = error
            raise


class Scan:
    """`frame` holds the raw values. Reduce it in its engine, and give the result to `collect`."""

    def __init__(
        self,
        numbered: nw.LazyFrame[Any],
        origin: Origin,
        role: str,
        source: Source,
        files: Sequence[Source],
        streams: Sequence[_TextStream] = (),
        *,
        small: bool = False,
    ) -> None:
        # Polars' streaming engine takes longer to start than a small table takes to count.
        self._options = {"engine": "in-memory"} if small else {}
        self._numbered, self._origin, self._source, self._streams = numbered, origin, source, streams
        self._files = files
        self.name, columns = origin.name, numbered.columns
        self._keys = {own_name(column): column for column in columns if column != LINE}
        self.columns = list(self._keys)
        self.frame = numbered.drop(LINE) if LINE in columns else numbered
        self._schema = self._checked_schema()
        note_input(self.as_input(role.removeprefix("the "), -1))

    def as_input(self, role: str, rows: int) -> Input:
        return self._source.as_input(role, self._origin, rows, self._files)

    def has(self, column: str) -> bool:
        return column in self.columns

    def key(self, column: str) -> str:
        """What `frame` calls a column. Fetched results have its own name again."""
        return self._keys.get(column, column)

    def _checked_schema(self) -> nw.Schema:
        schema = {own_name(key): kind for key, kind in self.frame.collect_schema().items()}
        for column, kind in schema.items():
            if kind.is_nested() or kind == nw.Map:
                raise InputError(f'{self.name}: column "{column}" holds {kind}. Give it as text or numbers.')
        return nw.Schema(schema)

    def number(self, column: str) -> nw.Expr:
        """Finite Float64, or null where the value is blank or unreadable."""
        value, labels = nw.col(self.key(column)), self._origin.labels.get(column, {})
        if self._schema[column].is_numeric() or self._schema[column] == nw.Boolean:
            number = value.cast(nw.Float64)
            for code, meant in labelled_numbers(labels).items():
                number = nw.when(value == code).then(nw.lit(meant, nw.Float64)).otherwise(number)
        else:
            sample = self.fetch(self.frame.head(_SAMPLE_ROWS).with_columns(value.cast(nw.String)))
            conventions = Conventions(sample, self._origin, self._source)
            mark, _ = decimal_mark(sample[column].str.strip_chars(SPACES), conventions)
            text = value.cast(nw.String).str.strip_chars(SPACES)
            number = number_expression(text, mark, stated=bool(self._source.decimal))
        return nw.when(number.is_finite()).then(number).alias(self.key(column))

    def holds_integers(self, column: str) -> bool:
        """Whether the column is stored as whole numbers that fit in 64 signed bits."""
        return self._schema[column].is_integer() and self._schema[column] not in (nw.UInt64, nw.Int128, nw.UInt128)

    def identifier(self, column: str) -> nw.Expr:
        return identifier_expression(self.key(column), self._schema[column])

    def day(self, column: str) -> nw.Expr:
        """Dates or timestamps as few distinct texts, which `Table.dates` reads."""
        value, kind = nw.col(self.key(column)), self._schema[column]
        if kind in (nw.Date, nw.Datetime) and not getattr(kind, "time_zone", None):
            return value.cast(nw.Date).cast(nw.String)
        if kind.is_numeric():
            epoch = coarse_epochs(value.cast(nw.Float64)).cast(nw.String)
            return nw.coalesce(epoch, nw.when(epoch.is_null()).then(value).cast(nw.String)).alias(self.key(column))
        return coarse_timestamps(value.cast(nw.String), self._source.time_zone).alias(self.key(column))

    def collect(self, summary: nw.LazyFrame[Any]) -> Table:
        return self.as_table(self.fetch(summary))

    def as_table(self, frame: pl.DataFrame) -> Table:
        """A fetched result as a table. Its record lists the rows that were not data, and no input."""
        origin = self._origin
        if self._streams:  # whose footers are known only once they have been read
            origin = replace(origin, dropped=dropped_in([origin, *(each.origin for each in self._streams)], self.name))
        # Codes that the query turned to text must meet their labels again.
        if coded := [name for name in origin.labels if name in frame.columns and self._schema[name].is_numeric()]:
            frame = frame.with_columns(pl.col(coded).cast(pl.Float64))
        return Table(frame, origin, self._source, Record(dropped=origin.dropped), self._locate)

    def fetch(self, frame: nw.LazyFrame[Any]) -> pl.DataFrame:
        """A small result with its values as they are stored."""
        try:
            return collected(frame, self.name, **self._options)
        except InputError:
            for refusal in filter(None, (stream.refusal for stream in self._streams)):
                raise refusal from None
            raise

    def _locate(self, value: pl.Series) -> int | None:
        """The first line that holds a refused value. An engine's rows have no order, and so no line."""
        rows = self._numbered.to_native()
        if not isinstance(rows, pl.LazyFrame) or rows.collect_schema().get(value.name) != value.dtype:
            return None
        rows = rows if LINE in self._numbered.columns else rows.with_row_index(LINE, 1)
        first = rows.filter(pl.col(value.name).eq_missing(pl.lit(value).first())).select(LINE).head(1)
        return next(iter(self.fetch(nw.from_native(first))[LINE]), None)


def scan_table(
    source: TableLike, role: str, columns: Iterable[str], optional: Iterable[str] = (), *, alone: bool = False
) -> Scan:
    """As `read_table`, without loading Parquet, a large text file or an engine's frame.

    `alone` promises that no other source, which might be large, will be joined to it.
    """
    source, names = as_source(source), (tuple(columns), tuple(optional))
    files, streams, held = each_file(source, split_parquet=False), [], 0
    parts: list[tuple[nw.LazyFrame[Any], Origin]] = []
    for file in files:
        wanted = Wanted(*names, source=file)
        if lazy := open_lazy(file, role, wanted):
            parts.append(lazy)
            alone = False
            continue
        if isinstance(file.data, Path) and file_format(file.data) == "text":
            from audiencekit.tables.formats.delimited import read_blocks

            frame, origin, size = next(read_blocks(file.data, wanted))
            if size is not None or held > _MOST_HELD:
                streams.append(_TextStream(file.data, wanted, frame, origin))
                parts.append((nw.from_native(streams[-1].frame), replace(origin, dropped=())))
                continue
        else:
            frame, origin = load(file, role, wanted)
        parts.append((nw.from_native(frame.lazy()), origin))
        held += frame.height * frame.width
    small = alone and not streams and held <= _FEW_VALUES
    if len(parts) == 1:
        return Scan(*parts[0], role, files[0], files, streams, small=small)
    if not all(frame.implementation.is_polars() for frame, _ in parts):
        raise InputError(f"Several frames of an engine were given as {role}. Give their union, made in that engine.")
    whole, origin = stacked([(frame.to_native(), origin) for frame, origin in parts], source, wanted)
    return Scan(nw.from_native(whole), origin, role, source, files, streams, small=small)
