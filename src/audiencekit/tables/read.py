"""From any path or frame to a table in memory."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.record import Record
from audiencekit.tables.files import as_source, each_file, file_format
from audiencekit.tables.formats import frames
from audiencekit.tables.formats.parquet import scan_parquet
from audiencekit.tables.headers import Wanted
from audiencekit.tables.inspection import note_input
from audiencekit.tables.source import MOST_BYTES, MOST_ROWS, Origin, Source, TableLike, require_within
from audiencekit.tables.stacking import stacked
from audiencekit.tables.table import Table


def _frame_name(role: str) -> str:
    return role if role[-1].isdigit() else f"the {role.removeprefix('the ')}"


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
        from audiencekit.tables.formats.excel import read_workbook

        return read_workbook(path, source.sheet, wanted)
    if file_format(path) == "labelled":
        from audiencekit.tables.formats.labelled import read_labelled

        return read_labelled(path, wanted)
    from audiencekit.tables.formats.delimited import read_blocks

    blocks = []
    for block, origin, size in read_blocks(path, wanted):
        blocks.append(block)
        require_within(origin.name, size or 0, MOST_BYTES, "bytes")
        require_within(origin.name, sum(map(len, blocks)), MOST_ROWS, "rows")
    return pl.concat(blocks), origin


def read_table(
    source: TableLike, role: str, columns: Iterable[str], optional: Iterable[str] = (), *, others: bool = False
) -> Table:
    """The named columns of files or frames. `role` ("panel") stands in for a frame's name in messages."""
    source, names = as_source(source), (tuple(columns), tuple(optional), others)
    files, parts = each_file(source, split_parquet=False), []
    for file in files:
        wanted = Wanted(*names, file)
        if lazy := open_lazy(file, role, wanted):
            parts.append((frames.collected_within_limit(lazy[0], lazy[1].name), lazy[1]))
        else:
            parts.append(load(file, role, wanted))
        require_within(parts[-1][1].name, sum(len(frame) for frame, _ in parts), MOST_ROWS, "rows")
    if len(parts) == 1:
        (frame, origin), answers = parts[0], files[0]
    else:
        whole, origin = stacked([(frame.lazy(), origin) for frame, origin in parts], source, wanted)
        frame, answers = frames.collected(nw.from_native(whole), origin.name), source
    record = Record((answers.as_input(role.removeprefix("the "), origin, len(frame), files),), origin.dropped)
    note_input(record.inputs[0])
    return Table(frame, origin, answers, record)
