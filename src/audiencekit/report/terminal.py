"""Results as text."""

import sys

import polars as pl

from audiencekit.record import Record
from audiencekit.report.files import Result


def show(result: Result, table: pl.DataFrame | None = None) -> None:
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=1000, float_precision=6, fmt_str_lengths=200):
        print(result.table() if table is None else table)
    show_notes(result.record)


def show_notes(record: Record) -> None:
    for dropped in record.dropped:
        print(f"Left out of {dropped.source}: {dropped.rows:,} rows, for {dropped.reason}.", file=sys.stderr)
    for note in (*record.adjustments, *record.warnings):
        print(note, file=sys.stderr)
