"""A column of moments or times of day as whole seconds, worked out inside its engine.

A text is split into its clock, which is arithmetic, and the rest (day, am or pm, and zone), which has few distinct
values. Those are read here and sent back as a lookup.
"""

import re
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.tables.scan import Scan
from audiencekit.tables.values.clocks import epoch_seconds, shown_clock
from audiencekit.tables.values.numbers import SPACES

DAY = 86_400
NOT_A_TIME = "Give a time such as 20:15:00 or 25:30, or a date and a time such as 2026-03-02 20:15:00."
_LATEST_HOUR = 47
_SERIAL_1970 = 25_569  # of a spreadsheet's days
_CLOCK = r"(?:^|T|,?\s+)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?"
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Times:
    column: str
    seconds: nw.Expr  # null where blank or unreadable; for text, of the clock alone
    dated: bool  # so that its seconds count from 1970, not from midnight
    zoned: bool = False  # so that they are in UTC
    rest: nw.Expr | None = None  # of a text, with @ for its clock

    @classmethod
    def of(cls, scan: Scan, column: str) -> "Times":
        """The first rows show the form, which the others must then have."""
        value = nw.col(scan.key(column))
        kind = scan.frame.collect_schema()[scan.key(column)]
        is_polars = scan.frame.implementation.is_polars()
        if isinstance(kind, nw.Datetime) and is_polars:
            return cls(column, value.dt.timestamp("ms") // 1000, True, bool(kind.time_zone))
        if isinstance(kind, nw.Datetime) and not kind.time_zone:  # Narwhals has no timestamp() for other engines
            years = value.dt.year().cast(nw.Int64) - 1970
            days = years * 365 + (years + 1) // 4 + value.dt.ordinal_day() - 1
            return cls(column, ((days * 24 + value.dt.hour()) * 60 + value.dt.minute()) * 60 + value.dt.second(), True)
        if kind == nw.Duration and is_polars:
            return cls(column, value.dt.total_seconds(), False)
        text = value.cast(nw.String).str.strip_chars(SPACES)
        sample = scan.fetch(scan.frame.head(_SAMPLE_ROWS).select(text)).to_series().drop_nulls()
        if sample.str.contains(":").any():
            return cls._of_text(column, text, sample)
        number = scan.number(column)
        shown = scan.fetch(scan.frame.head(_SAMPLE_ROWS).select(number)).to_series().drop_nulls().to_numpy()
        if (largest := shown.max(initial=0)) >= 1e9:
            return cls(column, epoch_seconds(number).floor().cast(nw.Int64), True, True)
        if (shown % 1).any() and not 2 < largest < _SERIAL_1970:  # a spreadsheet's fractions of a day
            seconds = ((number - _SERIAL_1970 * int(largest > 2)) * DAY).round().cast(nw.Int64)
            return cls(column, seconds, bool(largest > 2))
        digits = nw.when((number == number.floor()) & number.is_between(0, 1e6)).then(number).cast(nw.Int64)
        return cls(column, _clock(digits if largest > _LATEST_HOUR * 100 + 59 else digits * 100), False)

    @classmethod
    def _of_text(cls, column: str, text: nw.Expr, sample: pl.Series) -> "Times":
        dated = bool(sample.str.contains(r"^[^:]*\d[^:]*[T\s]\d+:").any())
        clock = text.str.replace_all(r"^[^:]*[T\s]|[^:0-9].*$", "")
        clock = nw.when(clock.str.contains("^[0-9]{1,2}(?::[0-9]{2}){1,2}$")).then(clock)
        digits = clock.str.replace_all(":", "", literal=True).cast(nw.Int64)
        seconds = _clock(nw.when(clock.str.len_chars() <= 5).then(digits * 100).otherwise(digits))
        if sample.str.contains("(?i)[ap]m").any():
            half = nw.when(text.str.contains("(?i)pm")).then(DAY // 2).when(text.str.contains("(?i)am")).then(0)
            seconds = nw.coalesce(seconds % (DAY // 2) + half, seconds)
        if not dated:
            return cls(column, seconds, False)
        # A spreadsheet leaves out the time at midnight.
        seconds = nw.when(text.str.contains(":")).then(seconds).when(~text.is_null()).then(0)
        zoned = any(map(shown_clock, sample.head(100)))
        return cls(column, seconds, True, zoned, text.str.replace_all(_CLOCK, "@"))

    def whole(self, scan: Scan, rests: pl.Series | None) -> nw.Expr:
        """The seconds, given the distinct values of `rest`."""
        if self.rest is None or rests is None:
            return self.seconds
        texts = rests.drop_nulls().unique().sort()
        midnights = day_numbers(scan, self.column, texts.str.replace("@.*", "")) * DAY
        zones = [shown_clock(re.sub(r"(?i)@(\s*[ap]m)?", " 00:00", text)) for text in texts]
        starts = {
            text: None
            if midnight is None or bool(zone) != self.zoned
            else midnight - (zone[1].days * DAY + zone[1].seconds if zone else 0)
            for text, midnight, zone in zip(texts, midnights, zones, strict=True)
        }
        return self.seconds + looked_up(self.rest, starts)


def day_numbers(scan: Scan, column: str, values: pl.Series) -> pl.Series:
    """Some of a column's dates as days since 1970."""
    return scan.as_table(values.to_frame(column)).dates(column, required=True).cast(pl.Int64)


def looked_up(value: nw.Expr, numbers: dict[Any, int | None]) -> nw.Expr:
    known: dict[Any, Any] = {key: number for key, number in numbers.items() if number is not None}
    return value.replace_strict(known or {"": None}, default=nw.lit(None, nw.Int64), return_dtype=nw.Int64)


def _clock(digits: nw.Expr) -> nw.Expr:
    """253000 as the seconds of 25:30:00."""
    hours, minutes, seconds = digits // 10_000, digits // 100 % 100, digits % 100
    return nw.when(hours <= _LATEST_HOUR, minutes < 60, seconds < 60).then(hours * 3600 + minutes * 60 + seconds)
