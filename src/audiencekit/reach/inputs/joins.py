"""Checks that a roster and a log belong together. They run in whichever engine holds the data."""

from collections.abc import Callable
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.errors import InputError
from audiencekit.record import Dropped

LEAST_JOINED = 0.5

Lazy = nw.LazyFrame[Any]
Fetch = Callable[[Lazy], pl.DataFrame]


def check_roster(people: Lazy, fetch: Fetch, roster: str, column: str) -> None:
    """`people` has each row's ID in "person"."""
    rows = people.group_by("person").agg(rows=nw.len())
    faults = fetch(rows.filter((nw.col("rows") > 1) | nw.col("person").is_null()).sort("person").head(1))
    for person, count in faults.iter_rows():
        fault = f"is blank in {count:,} rows" if person is None else f'has "{person}" {count:,} times'
        raise InputError(f'Column "{column}" in {roster} {fault}. A roster needs one row and one ID for each person.')


def check_join(people: Lazy, entries: Lazy, fetch: Fetch, rows: int, roster: str, log: str) -> tuple[Dropped, ...]:
    """The log's rows whose "person" is not on the roster, out of all its `rows`."""

    def unpadded(frame: Lazy) -> Lazy:
        text = nw.col("person").cast(nw.String)
        return frame.with_columns(unpadded=text.str.replace_all("^0+", "").str.to_lowercase())

    strays = entries.select("person").join(people.select("person"), on="person", how="anti")
    count, example = fetch(strays.select(rows=nw.len(), example=nw.col("person").min().cast(nw.String))).row(0)
    if not count:
        return ()
    # An ID that matches but for its zeros or case was damaged on saving, unless the roster tells such IDs apart.
    alike = unpadded(strays).join(unpadded(people.select("person")).rename({"person": "listed"}), on="unpadded")
    for stray, listed in fetch(alike.select("person", "listed").sort("person").head(1)).iter_rows():
        raise InputError(
            f'{log} has person "{stray}" where {roster} has "{listed}". IDs are matched as text, and a spreadsheet '
            "may have dropped leading zeros. Spell the IDs alike in both files."
        )
    if count > (1 - LEAST_JOINED) * rows:
        raise InputError(
            f"Only {rows - count:,} of the {rows:,} rows in {log} name a person in {roster}, so the files cannot "
            f'belong together; "{example or ""}" is one who is not there. Check that they use the same IDs. '
            "If the log covers more people than the roster, cut it down to the roster first."
        )
    return Dropped.some(log, count, f"a person who is not in {roster}")
