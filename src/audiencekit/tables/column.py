"""One column's distinct values. Text is parsed once for each of them, however many rows there are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.int64]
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
    if column.dtype.is_integer() and len(column) and not column.null_count() and column.dtype != pl.Int128:
        stored = column.to_numpy()
        if (least := int(stored.min())) >= 0 and int(stored.max()) - least < _SMALL_RANGE:
            offsets = (stored - least).astype(np.int64, copy=False)
            present = np.bincount(offsets) > 0
            return [least + int(offset) for offset in np.flatnonzero(present)], (present.cumsum() - 1)[offsets]
    if isinstance(column.dtype, pl.Categorical | pl.Enum | pl.Null):
        column = column.cast(pl.String)
    elif column.dtype == pl.Float32:
        column = column.cast(pl.String).cast(pl.Float64)  # keeps 0.1 from becoming 0.10000000149
    distinct = column.unique().drop_nulls()
    if column.dtype == pl.String:
        places = column.cast(pl.Enum(distinct)).to_physical()
    else:
        places = column.rank("dense") - 1
        distinct = distinct.sort()
    if column.null_count():
        places = places.cast(pl.Int64).fill_null(-1)
    return distinct.to_list(), places.to_numpy().astype(np.int64)
