"""The day on which a timestamp falls.

One with no zone is on the day that it shows. One with a zone is an instant, on its day in UTC or in the zone that the
user names. Every source comes here as text, so that files, frames and engines cannot differ.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import narwhals as nw

_SECONDS = r"(?::\d\d(?:[.,]\d+)?)?"
_TIME = rf"(?i)(?:t|,?\s+)(\d{{1,2}}):(\d\d){_SECONDS}\s*([ap]m)?\s*"
_OFFSET = r"(?:utc|gmt)?([-+])(\d\d?)(?::?(\d\d))?"
_ZONE = rf"(?:z|utc|gmt|{_OFFSET})"
CLOCK = rf"{_TIME}{_ZONE}?\s*$"
_ZONED = rf"{_TIME}{_ZONE}\s*$"


def coarse_timestamps(text: nw.Expr, time_zone: str | None) -> nw.Expr:
    """Timestamps with no more of their time than decides the day, so that a log has few distinct ones.

    Zones differ by whole quarters of an hour. Engines spell a pattern's groups differently, so none is used.
    """
    moves = text.str.contains(_ZONED)
    if time_zone is None:
        moves &= ~text.str.contains(r"(?i)(z|utc|gmt|[-+]00(:?00)?)\s*$")
    zoned = nw.when(moves).then(text)
    minutes = zoned.str.replace_all(r"^[^:]*:", "")
    quarter = nw.lit(":45")
    for pattern, start in (
        ("[0-3]|4[0-4]", ":30"),
        ("[0-2]", ":15"),
        ("0|1[0-4]", ":01"),
        ("00(:00([.,]0+)?)?[^:.,0-9]", ":00"),
    ):
        quarter = nw.when(minutes.str.contains(f"^(?:{pattern})")).then(nw.lit(start)).otherwise(quarter)
    hour, zone = zoned.str.replace_all(":.*$", ""), minutes.str.replace_all(rf"^\d\d{_SECONDS}", "")
    return nw.coalesce(nw.concat_str(hour, quarter, zone), text.str.replace_all(CLOCK, ""))


def in_one_zone(days: Sequence[date | None], texts: Sequence[str], time_zone: str | None) -> list[date | None]:
    """The days that the texts show, moved to where their instants fall."""
    clocks = [_clock(text) for text in texts]
    # Nothing but midnights is a column of dates that a program gave a zone.
    if not any(clock and clock[0] for clock in clocks):
        return list(days)
    zone = ZoneInfo(time_zone) if time_zone else UTC
    return [
        (datetime(day.year, day.month, day.day, tzinfo=UTC) + clock[0] - clock[1]).astimezone(zone).date()
        if day and clock and 1 < day.year < 9999
        else day
        for day, clock in zip(days, clocks, strict=True)
    ]


def _clock(text: str) -> tuple[timedelta, timedelta] | None:
    """The time of day and its offset from UTC, if the text has a zone."""
    if not (found := re.search(_ZONED, text)):
        return None
    hour, minute, half, sign, hours_ahead, minutes_ahead = found.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    offset = timedelta(hours=int(hours_ahead or 0), minutes=int(minutes_ahead or 0))
    return timedelta(hours=hours, minutes=int(minute)), -offset if sign == "-" else offset
