"""One column's distinct values. Text is parsed once for each of them, however many rows there are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.int64]
_FEW_ROWS = 500  # up to here Python is quicker than a call into Polars
_SMALL_RANGE = 10_000


@dataclass(frozen=True)
class Distinct:
    values: list[Any]
    codes: Codes  # each row's place among the values, or -1 for no value
    labels: Mapping[Any, str]
    refuse_row: Callable[[int, str], NoReturn]

    def refuse(self, problems: Mapping[int, str]) -> None:
        """Refuses the first row whose value has a problem, if any has."""
        if problems:
            row = int(np.isin(self.codes, list(problems)).argmax())
            self.refuse_row(row, problems[int(self.codes[row])])

    def spread(self, parsed: Sequence[Any], kind: type[pl.DataType]) -> pl.Series:
        """One parsed value for each row."""
        return pl.Series([*parsed, None], dtype=kind).gather(self.codes)


def factorize(column: pl.Series) -> tuple[list[Any], Codes]:
    if column.dtype == pl.Float32:
        column = column.cast(pl.String).cast(pl.Float64)  # keeps 0.1 from becoming 0.10000000149
    if len(column) <= _FEW_ROWS:
        rows = column.to_list()
        found = [value for value in dict.fromkeys(rows) if value is not None]
        places = {value: place for place, value in enumerate(found)} | {None: -1}
        return found, np.fromiter(map(places.__getitem__, rows), np.int64, len(rows))
    if column.dtype.is_integer() and column.dtype not in (pl.Int128, pl.UInt128) and not column.null_count():
        stored = column.to_numpy()
        if stored.min() >= 0 and stored.max() < _SMALL_RANGE:
            stored = stored.astype(np.int64, copy=False)
            present = np.bincount(stored) > 0
            return np.flatnonzero(present).tolist(), (present.cumsum() - 1)[stored]
    if isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum | pl.Null):
        categories = pl.Categories.random()
        coded = column.cast(pl.String).cast(pl.Categorical(categories))
        values, ranks = categories.to_series(), coded.to_physical()
    else:
        values, ranks = column.unique().drop_nulls().sort(), column.rank("dense") - 1
    if column.null_count():
        ranks = ranks.cast(pl.Int64).fill_null(-1)
    return values.to_list(), ranks.to_numpy().astype(np.int64)
