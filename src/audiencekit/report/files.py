"""Saving a result in the format that its file name asks for."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Protocol

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.record import Record
from audiencekit.tables import write_table

FORMATS = (".csv", ".tsv", ".parquet")


class Result(Protocol):
    @property
    def record(self) -> Record: ...

    def table(self) -> pl.DataFrame: ...


def save(result: Result, path: str | PathLike[str], *, table: pl.DataFrame | None = None) -> None:
    """Write a result whole or not at all."""
    write_table(result.table() if table is None else table, path)


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f'The output "{path}" has no known format. End its name in one of: {listed(FORMATS)}.')
    if not path.expanduser().parent.is_dir():
        raise InputError(f'The output "{path}" is in a folder that does not exist. Make the folder first.')
    target = path.expanduser().resolve()
    for source in (source.expanduser() for source in inputs):
        if source.exists() and any(place.exists() and place.samefile(source) for place in (target, *target.parents)):
            raise InputError(f'The output "{path}" would overwrite the input {source}. Choose another name.')
