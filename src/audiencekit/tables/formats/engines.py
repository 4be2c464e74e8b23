"""Columns of DuckDB and Spark, which ignore the case of a name and take a dot in it for a path."""

from collections.abc import Collection, Mapping
from typing import Any

import narwhals as nw
import polars as pl

_ESCAPE = "_named_"


def engine_name(name: str, others: Collection[str]) -> str:
    """What an engine can call a column among others, and beside the "person" that joins add."""
    clashes = name != name.lower() and name.lower() in {"person", *(other.lower() for other in others if other != name)}
    return _ESCAPE + name.encode().hex() if clashes or "." in name or "`" in name else name


def own_name(name: str) -> str:
    return bytes.fromhex(name.removeprefix(_ESCAPE)).decode() if name.startswith(_ESCAPE) else name


def beside(frame: nw.LazyFrame[Any], numbers: pl.DataFrame) -> nw.LazyFrame[Any]:
    """A small table of whole numbers, in the engine and the connection of a frame."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        # A relation does not tell its connection, so the numbers are unpacked from one row that it makes.
        lists = (f"unnest('{column.to_list()}'::bigint[]) as \"{column.name}\"" for column in numbers)
        native = native.limit(0).aggregate("count(*)").project(", ".join(lists))
    elif frame.implementation.is_spark_like():
        native = native.sparkSession.createDataFrame(numbers.rows(), numbers.columns)
    else:
        native = numbers.lazy()
    placed: nw.LazyFrame[Any] = nw.from_native(native)
    return placed


def by_place(frame: nw.LazyFrame[Any], places: Mapping[str, int]) -> nw.LazyFrame[Any]:
    """The columns at these places, under names that their engine can use."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        native = native.project(", ".join(f"#{place + 1} as _{place}" for place in range(len(native.columns))))
    elif frame.implementation.is_spark_like():
        # As text, Spark's instants would show the session's clock and not say so.
        kinds = [kind for _, kind in native.dtypes]
        native = native.toDF(*(f"_{place}" for place in range(len(kinds)))).selectExpr(
            *(
                f"date_format(_{place}, 'yyyy-MM-dd HH:mm:ssxxx') as _{place}" if kind == "timestamp" else f"_{place}"
                for place, kind in enumerate(kinds)
            )
        )
    else:
        return frame.select(nw.nth(place).alias(name) for name, place in places.items())
    renamed: nw.LazyFrame[Any] = nw.from_native(native)
    return renamed.select(nw.col(f"_{place}").alias(engine_name(name, places)) for name, place in places.items())
