"""From any path or frame to a table in memory."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.errors import InputError, near_match
from audiencekit.record import Record
from audiencekit.tables import frames
from audiencekit.tables.headers import Wanted
from audiencekit.tables.parquet import scan_parquet
from audiencekit.tables.source import MOST_BYTES, MOST_ROWS, Origin, Source, TableLike, require_within
from audiencekit.tables.table import Table

_FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".sav", ".zsav", ".dta"), "labelled"),
}


def as_source(given: TableLike) -> Source:
    """The argument as a Source whose data is a frame or the Path of something that exists."""
    source = given if isinstance(given, Source) else Source(given)
    if isinstance(source.data, nw.DataFrame | nw.LazyFrame):
        return replace(source, data=source.data.to_native())
    if not isinstance(source.data, str | PathLike):
        return source
    try:
        path = Path(source.data).expanduser()
        if source.data and (path.is_file() or path.is_dir()):
            return replace(source, data=path)
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    except (OSError, RuntimeError) as error:
        raise InputError(f'"{str(source.data)[:200]}" cannot be opened as a file ({type(error).__name__}).') from None
    raise InputError(f'There is no file "{source.data}".{near_match(path.name, beside) or " Check the path."}')


def file_format(path: Path) -> str:
    return "parquet" if path.is_dir() else _FORMATS.get(path.suffix.lower(), "text")


def _frame_name(role: str) -> str:
    return f"the {role.removeprefix('the ')}"


def open_lazy(source: Source, role: str, wanted: Wanted) -> tuple[nw.LazyFrame[Any], Origin] | None:
    """The wanted columns of a source that lives in an engine, or None for any other."""
    data = source.data
    if isinstance(data, Path):
        if file_format(data) != "parquet":
            return None
        name = data.resolve().name if data.is_dir() else data.name
        with frames.engine_errors(name):
            parts = scan_parquet(data)
        return frames.lazy_columns(nw.from_native(parts), name, wanted)
    if isinstance(data, pl.DataFrame) or nw.dependencies.is_pandas_dataframe(data):
        return None
    frame = frames.as_narwhals(data, _frame_name(role))
    return frames.lazy_columns(frame, _frame_name(role), wanted) if isinstance(frame, nw.LazyFrame) else None


def load(source: Source, role: str, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    """The wanted columns of a source that is in no engine. A format's library is imported when it is needed."""
    path = source.data
    if not isinstance(path, Path):
        return frames.eager_columns(path, _frame_name(role), wanted)
    require_within(path.name, path.stat().st_size, MOST_BYTES, "bytes")
    if file_format(path) == "workbook":
        from audiencekit.tables.excel import read_workbook

        return read_workbook(path, source.sheet, wanted)
    if file_format(path) == "labelled":
        from audiencekit.tables.labelled import read_labelled

        return read_labelled(path, wanted)
    from audiencekit.tables.delimited import read_blocks

    blocks = []
    for block, origin, size in read_blocks(path, wanted):
        blocks.append(block)
        require_within(origin.name, size or 0, MOST_BYTES, "bytes")
        require_within(origin.name, sum(map(len, blocks)), MOST_ROWS, "rows")
    return pl.concat(blocks), origin


def read_table(
    source: TableLike, role: str, columns: Iterable[str], optional: Iterable[str] = (), *, others: bool = False
) -> Table:
    """The named columns of a path or frame. `role` ("panel") stands in for a frame's name in messages."""
    source = as_source(source)
    wanted = Wanted(tuple(columns), tuple(optional), others, source)
    if lazy := open_lazy(source, role, wanted):
        frame, origin = frames.collected_within_limit(lazy[0], lazy[1].name), lazy[1]
    else:
        frame, origin = load(source, role, wanted)
        require_within(origin.name, len(frame), MOST_ROWS, "rows")
    record = Record((source.as_input(role.removeprefix("the "), origin, len(frame)),), origin.dropped)
    return Table(frame, origin, source, record)
