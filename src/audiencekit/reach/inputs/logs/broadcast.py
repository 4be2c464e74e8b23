"""Viewing sessions or a spot list, placed in time and on channels. Broadcast days run past midnight."""

from dataclasses import dataclass

import narwhals as nw
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.shapes import Viewing
from audiencekit.tables import Scan, level_key
from audiencekit.tables.roles import how_to_name
from audiencekit.tables.values.times import DAY, NOT_A_TIME, Times, day_numbers, looked_up

_MOST_COMBINATIONS = 2_000_000  # of channel and day
_LONGEST_OVERNIGHT = DAY // 2  # beyond it, an end before its start is a slip


@dataclass(frozen=True)
class Timed:
    """A file in its engine, with what one pass over it found."""

    scan: Scan
    start: nw.Expr  # seconds since 1970
    length: nw.Expr | None
    day: nw.Expr | None  # the broadcast day as days since 1970, where the file gives it
    zoned: bool
    doubtful: bool  # whether it has a time such as 01:30, beside a date that could be that day or the one before
    span: tuple[int, int]  # the first and last start
    days: pl.DataFrame  # each "channel" key's "first" and "last" start, and its "rows", on each day
    rows: int
    channel: nw.Expr  # its raw text
    channels: dict[str, str]  # the key of each such text

    @classmethod
    def read(cls, scan: Scan, role: str, viewing: Viewing) -> "Timed":
        """`role` is the column that says when a row begins."""
        start, end = Times.of(scan, role), Times.of(scan, "end") if scan.has("end") else None
        if not start.dated and not scan.has("date"):
            raise InputError(
                f'Column "{role}" of {scan.name} has times of day, and there is no date column. '
                + how_to_name("date", "HEADING", optional=False)
            )
        places = [nw.col(name).cast(nw.String) for name in ("channel", "region") if scan.has(name)]
        channel = places[0] if len(places) == 1 else nw.concat_str(places, separator=", ")
        keys = {"channel": channel} | ({} if start.dated else {"date": scan.day("date")})
        keys |= {each.column: each.rest for each in (start, end) if each and each.rest is not None}
        seconds = nw.col("_seconds")
        rows = scan.frame.select(**keys, _seconds=start.seconds)
        groups = rows.with_columns(_day=(seconds - viewing.first_second) // DAY).group_by(*keys, "_day")
        sums = groups.agg(_rows=nw.len(), _first=seconds.min(), _last=seconds.max())
        if not len(found := scan.fetch(sums.head(_MOST_COMBINATIONS + 1))):
            raise InputError(f"{scan.name} has no rows. Check the file.")
        if len(found) > _MOST_COMBINATIONS:
            raise InputError(f"{scan.name} has over {_MOST_COMBINATIONS:,} combinations of {listed(keys)}. Split it.")
        names = scan.as_table(found).text("channel", required=True)
        channels = dict(zip(found["channel"], map(level_key, names), strict=True))

        begins, day, doubtful = start.whole(scan, found.get_column(role, default=None)), None, False
        first, last = found["_first"], found["_last"]
        if start.rest is not None:
            days = day_numbers(scan, role, found[role].str.replace("@.*", ""))
            first, last = first + days * DAY, last + days * DAY
        elif not start.dated:
            days = day_numbers(scan, "date", found["date"])
            day = looked_up(keys["date"], dict(zip(found["date"], days, strict=True)))
            # A file that writes 25:30 has said how it dates the small hours.
            wraps = bool((first < viewing.first_second).any() and not (last >= DAY).any())
            doubtful = wraps and viewing.small_hours is None
            if wraps and viewing.small_hours == "broadcast":
                begins += (begins < viewing.first_second).cast(nw.Int64) * DAY
                first, last = (each + (each < viewing.first_second).cast(pl.Int64) * DAY for each in (first, last))
            begins, day = begins + day * DAY, None if wraps else day
            first, last = first + days * DAY, last + days * DAY
        span = int(first.fill_null(2**62).to_numpy().min()), int(last.fill_null(0).to_numpy().max())
        length = _length(scan, begins, start, end, found)
        named = found["channel"].replace_strict(channels)
        daily = pl.DataFrame({"channel": named, "first": first, "last": last, "rows": found["_rows"]})
        total = int(found["_rows"].sum())
        return cls(scan, begins, length, day, start.zoned, doubtful, span, daily, total, channel, channels)

    def refuse_first(self, wrong: nw.Expr, column: str, problem: str = NOT_A_TIME) -> None:
        if len(rows := self.scan.collect(self.scan.frame.filter(wrong).head(1))):
            rows.refuse(column, 0, problem)


def _length(scan: Scan, begins: nw.Expr, start: Times, end: Times | None, found: pl.DataFrame) -> nw.Expr | None:
    if end is None:
        units = (scan.number(name) * size for name, size in (("seconds", 1), ("minutes", 60)) if scan.has(name))
        return next((length.round().cast(nw.Int64) for length in units), None)
    if end.dated and end.zoned != start.zoned:
        raise InputError(f"In {scan.name}, only one of start and end has a time zone. Write them alike.")
    if end.dated:
        return end.whole(scan, found.get_column("end", default=None)) - begins
    if start.zoned:
        raise InputError(f"In {scan.name}, start has a date and a time zone, and end has not. Write them alike.")
    length = end.seconds - (start.seconds if start.rest is not None or not start.dated else begins % DAY)
    return nw.when(length < _LONGEST_OVERNIGHT - DAY).then(length + DAY).otherwise(length)
