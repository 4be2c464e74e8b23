"""The day on which a timestamp falls.

One with no zone is on the day that it shows. One with a zone is an instant, on its day in UTC or in the zone that the
user names. Every source comes here as text, so that files, frames and engines cannot differ.
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import narwhals as nw

_SECONDS = r"(?::[0-9]{2}(?:[.,][0-9]+)?)?"
_TIME = rf"(?i)(?:t|,?\s+)(\d{{1,2}}):(\d\d){_SECONDS}\s*([ap]m)?\s*"
_OFFSET = r"(?:utc|gmt)?([-+])(\d\d?)(?::?(\d\d))?"
_ZONE = rf"(?:z|utc|gmt|{_OFFSET})"
CLOCK = rf"{_TIME}{_ZONE}?\s*$"
_ZONED = rf"{_TIME}{_ZONE}\s*$"
_QUARTERS = {
    "0[1-9]|1[0-4]|00:(?:0[1-9]|[1-5][0-9]|00[.,]0*[1-9])[0-9.,]*": ":01",  # so that only midnight stays midnight
    "1[5-9]|2[0-9]": ":15",
    "3[0-9]|4[0-4]": ":30",
    "4[5-9]|5[0-9]": ":45",
}
_EPOCH = r"^1[0-9]{9}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?$"
_EPOCHS = range(10**9, 2 * 10**9)  # 2001 to 2033. Beyond them, 2026030214 is a date and an hour.


def epoch_seconds(number: nw.Expr) -> nw.Expr:
    """Times that count seconds, milli-, micro- or nanoseconds since 1970, as seconds. Other numbers are null."""
    return nw.coalesce(
        nw.when(number.is_between(_EPOCHS.start * unit, _EPOCHS.stop * unit, closed="left")).then(number / unit)
        for unit in (1.0, 1e3, 1e6, 1e9)
    )


def coarse_epochs(number: nw.Expr) -> nw.Expr:
    """As `coarse_timestamps`, in whole seconds. Only midnight itself stays midnight."""
    seconds = epoch_seconds(number).floor().cast(nw.Int64)
    return seconds // 900 * 900 + (seconds % 900 > 0).cast(nw.Int64) * 60


def coarse_timestamps(text: nw.Expr, time_zone: str | None) -> nw.Expr:
    """Timestamps with no more of their time than decides the day, so that a log has few distinct ones.

    Zones differ by whole quarters of an hour. Engines spell a pattern's groups differently, so none is used.
    """
    stays = "" if time_zone else r"(?:z|utc|gmt|(?:utc|gmt)?[-+]00?(?::?00)?)?"
    coarse = text.str.replace_all(rf"{_TIME}{stays}\s*$", "")
    # These also meet an offset's minutes, but those are 00, 30 or 45, which stay as they are.
    for minutes, quarter in _QUARTERS.items():
        coarse = coarse.str.replace_all(f":(?:{minutes}){_SECONDS}", quarter)
    epoch = coarse_epochs(nw.when(text.str.contains(_EPOCH)).then(text).cast(nw.Float64))
    return nw.coalesce(epoch.cast(nw.String), coarse)


def spelt_out(text: str) -> str:
    """Seconds since 1970 as a timestamp in UTC. Any other text stays as it is."""
    is_epoch = len(text) == 10 and text.isdecimal() and int(text) in _EPOCHS
    return datetime.fromtimestamp(int(text), UTC).isoformat() if is_epoch else text


def in_one_zone(days: Sequence[date | None], texts: Sequence[str], time_zone: str | None) -> list[date | None]:
    """The days that the texts show, moved to where their instants fall."""
    clocks = [shown_clock(text) for text in texts]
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


def shown_clock(text: str) -> tuple[timedelta, timedelta] | None:
    """The time of day and its offset from UTC, if the text has a zone."""
    if not (found := re.search(_ZONED, text)):
        return None
    hour, minute, half, sign, hours_ahead, minutes_ahead = found.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    offset = timedelta(hours=int(hours_ahead or 0), minutes=int(minutes_ahead or 0))
    return timedelta(hours=hours, minutes=int(minute)), -offset if sign == "-" else offset
