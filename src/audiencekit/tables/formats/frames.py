"""Data frames and Parquet, whose columns already have types."""

from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.tables.formats.engines import by_place, own_name
from audiencekit.tables.headers import HEAD_ROWS, Wanted
from audiencekit.tables.rows import further_headings, headings_left_out, without_footer
from audiencekit.tables.source import LINE, MOST_ROWS, Origin, require_within, unreadable
from audiencekit.tables.values.spelling import as_text

_ENGINES = ("polars", "duckdb", "_duckdb", "pyspark", "py4j", "pyarrow", "narwhals")


@contextmanager
def engine_errors(name: str) -> Iterator[None]:
    """Turns an engine's failure on a source into a refusal. Engines are optional, so they are known by name."""
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"{name} cannot be read from its engine ({str(error).splitlines()[0]}). In a clone of audiencekit, run "
            'pip install ".[duckdb]" or pip install ".[spark]".'
        ) from None
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, OSError) or type(error).__module__.split(".")[0] in _ENGINES:
            raise unreadable(name, "a table", error) from None
        raise


def _from_pandas(column: Any) -> pl.Series:
    """One column, without needing PyArrow, and whatever mix of objects it holds."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if hasattr(column.dtype, "pyarrow_dtype"):
        arrow = column.array.__arrow_array__()
        return pl.Series(arrow.cast(arrow.type.value_type) if hasattr(arrow.type, "index_type") else arrow)
    try:
        codes, distinct = column.factorize()
    except TypeError:
        codes, distinct = column.astype(str).factorize()
    values = distinct.tolist()
    if values and all(isinstance(value, Decimal) and value.is_finite() for value in values):
        stored = pl.Series([*values, None])
    elif all(isinstance(value, Real) for value in values) and not all(isinstance(value, int) for value in values):
        stored = pl.Series([*map(float, values), None], dtype=pl.Float64)
    else:
        stored = pl.Series([*map(str, values), None], dtype=pl.String)
    return stored.gather(codes)  # a missing value's code is -1, the last


def _pandas_columns(data: Any, name: str, wanted: Wanted) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    if any(level is not None and level not in data.columns for level in data.index.names):
        data = data.reset_index(allow_duplicates=True)
    places = wanted.places(name, [str(column) for column in data.columns])
    columns = {column: data.iloc[:, place] for column, place in places.items()}
    orders = {
        column: [as_text(level) for level in values.dtype.categories]
        for column, values in columns.items()
        if getattr(values.dtype, "ordered", False)
    }
    return pl.DataFrame({column: _from_pandas(values) for column, values in columns.items()}), orders


def _enum_orders(frame: pl.DataFrame) -> dict[str, list[str]]:
    kinds = zip(frame.columns, frame.dtypes, strict=True)
    return {name: kind.categories.to_list() for name, kind in kinds if isinstance(kind, pl.Enum)}


def as_narwhals(data: Any, name: str) -> nw.DataFrame[Any] | nw.LazyFrame[Any]:
    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputError(f"Give {name} as a file's path or a data frame, not as {type(data).__name__}.")
    return frame


def lazy_columns(frame: nw.LazyFrame[Any], name: str, wanted: Wanted) -> tuple[nw.LazyFrame[Any], Origin]:
    with engine_errors(name):
        schema = frame.collect_schema()
    header, types = schema.names(), schema.dtypes()
    places = wanted.places(name, header)
    orders = {
        column: list(kind.categories) for column, place in places.items() if isinstance(kind := types[place], nw.Enum)
    }
    with engine_errors(name):
        chosen = by_place(frame, places)
    return chosen, Origin(name, orders=orders, headings=wanted.headings)


def eager_columns(data: Any, name: str, wanted: Wanted) -> tuple[pl.DataFrame, Origin]:
    if nw.dependencies.is_pandas_dataframe(data):
        with engine_errors(name):
            frame, orders = _pandas_columns(data, name, wanted)
    else:
        with engine_errors(name):
            whole = data if isinstance(data, pl.DataFrame) else as_narwhals(data, name).lazy().collect().to_polars()
        places = wanted.places(name, whole.columns)
        stored = whole.get_columns()
        frame = pl.DataFrame([stored[place].alias(column) for column, place in places.items()])
        orders = _enum_orders(frame)
    further = 0
    if set(frame.dtypes) == {pl.String()}:  # as a survey's further headings leave every column
        further = further_headings(frame.columns, frame.head(HEAD_ROWS).fill_null("").rows())
    frame, dropped = without_footer(frame, name)
    if further:
        frame, dropped = frame.with_row_index(LINE, 1).slice(further), headings_left_out(name, further) + dropped
    return frame, Origin(name, orders=orders, dropped=dropped, headings=wanted.headings)


def collected(frame: nw.LazyFrame[Any], name: str, **options: Any) -> pl.DataFrame:
    with engine_errors(name):
        fetched = frame.collect(backend="polars", **options).to_polars()
    # Polars counts rows in 32 bits, and a sum of such counts would wrap.
    columns = (column.cast(pl.Int64) if column.dtype == pl.UInt32 else column for column in fetched.get_columns())
    return pl.DataFrame([column.alias(own_name(column.name)) for column in columns])


def collected_within_limit(frame: nw.LazyFrame[Any], name: str) -> pl.DataFrame:
    if frame.columns:
        require_within(name, collected(frame.select(nw.len()), name).item(), MOST_ROWS, "rows")
    return collected(frame, name)
