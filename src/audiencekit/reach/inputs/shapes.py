"""The shapes that a panel or a census can come in, beside a plain table."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, get_args, overload

from audiencekit.errors import InputError, require_choice
from audiencekit.tables import TableLike
from audiencekit.tables.inspection import refuse_or_note

Oddity = Literal["repeats", "outsiders", "no-rows", "similar-names", "unwatched"]


@dataclass(frozen=True, eq=False)
class Viewing:
    """A TV panel's viewing sessions and a spot list, which together serve as one of `Logged`'s logs.

    Args:
        sessions: `person`, `channel`, `start`, and `end`, `minutes` or `seconds`. With `date`, times of day will do.
        spots: `channel`, `time`, and optionally `campaign` and `date`.
        medium: The medium that the spots count for. By default "tv", or else the first medium.
        day_starts: When a broadcast day begins.
        small_hours: Whether the date beside a time such as 01:30 is the "calendar" day or the "broadcast" day.

    Example:
        >>> import audiencekit as ak
        >>> panel = ak.Logged("panel.csv", [ak.Viewing("sessions.csv", "spots.csv"), "online_log.csv"])
    """

    sessions: TableLike
    spots: TableLike
    _: KW_ONLY
    medium: str | None = None
    day_starts: str = "06:00"
    small_hours: Literal["calendar", "broadcast"] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(0?[0-9]|1[01]):[0-5][0-9](:00)?", str(self.day_starts)):
            raise InputError(f'day_starts is "{self.day_starts}". Give a time from 00:00 to 11:59, such as 06:00.')
        if self.small_hours is not None:
            require_choice("small_hours", self.small_hours, ("calendar", "broadcast"))

    @property
    def first_second(self) -> int:
        hours, minutes = str(self.day_starts).split(":")[:2]
        return int(hours) * 3600 + int(minutes) * 60


@dataclass(frozen=True, eq=False)
class Logged:
    """A panel given as a roster of people and logs of their exposures. Whoever is in no log was not exposed.

    Args:
        roster: `person` and the demographics.
        log: One table or several, with `person` and `medium`, and optionally `campaign`, `date` and `count`.
            The single-source panel's may include a `Viewing`, and {"meta": table} for a log of one medium.
        daily_weights: The single-source panel's `person`, `date` and optionally `weight`, for each day in tabulation.
        person: The column of IDs, in the roster and the logs.
        minimum_days: Leave out those who reported on under this share of the days, by `daily_weights` or the
            roster's `days`. For the single-source panel the default is 0.5, and the others' missing days are filled.
        period_days: The days in the period. By default, the most that anyone reported.
        ignore: Media of the log that are no part of this analysis.
        allow: What looks like a fault in the log but is meant: rows that are all "repeats", many rows of "outsiders"
            who are not on the roster, a campaign with "no-rows" in a medium, campaigns with "similar-names", or spots
            on "unwatched" channels or days.

    Example:
        >>> import audiencekit as ak
        >>> panel = ak.Logged("panel.csv", "log.csv")
        >>> fit = ak.incremental_reach(panel, campaign="chrome", demographics="age")
    """

    roster: TableLike
    log: "Log | Sequence[Log]"
    _: KW_ONLY
    daily_weights: TableLike | None = None
    person: str = "person"
    minimum_days: float | None = None
    period_days: float | None = None
    ignore: str | Sequence[str] = ()
    allow: Oddity | Sequence[Oddity] = ()

    def __post_init__(self) -> None:
        if self.minimum_days is not None and not 0 <= self.minimum_days <= 1:
            raise InputError(f"minimum_days is {self.minimum_days:g}. Give a share of days from 0 to 1, such as 0.75.")
        if self.period_days is not None and not self.period_days > 0:
            raise InputError(f"period_days is {self.period_days:g}. Give the number of days that were measured.")
        if self.period_days is not None and self.daily_weights is not None:
            raise InputError("period_days applies to a roster's days, which daily weights replace. Leave it out.")
        if not self.logs:
            raise InputError("No log was given with the roster.")
        for oddity in several(self.allow):
            require_choice("allow", oddity, get_args(Oddity))

    @property
    def logs(self) -> list[tuple[str | None, TableLike | Viewing]]:
        """Each log, after its medium if that was given for the whole of it."""
        logs = self.log if isinstance(self.log, Sequence | Set) and not isinstance(self.log, str) else [self.log]
        return [pair for log in logs for pair in (log.items() if isinstance(log, Mapping) else [(None, log)])]

    def refuse_unless(self, oddity: Oddity, problem: str) -> None:
        """`problem` ends with the condition on which the oddity is fine."""
        if oddity not in several(self.allow):
            refuse_or_note(f'{problem}, say --allow {oddity}, or in Python ak.Logged(..., allow="{oddity}").')


@dataclass(frozen=True, eq=False)
class Counted:
    """A further source that is already counted.

    Args:
        cells: The demographics, the people measured, the people reached and optionally `campaign`.
        people: The column of people measured.
        reached: The column of people reached.
        medium: The medium that it measures, where it could be any of several.

    Example:
        >>> import audiencekit as ak, polars as pl
        >>> cells = pl.DataFrame({"gender": ["female", "male"], "people": [9000, 8000], "reached": [1010, 1060]})
        >>> options = {"tv": "tv_chrome", "online": "online_chrome", "demographics": "gender"}
        >>> fit = ak.incremental_reach("panel.csv", ak.Counted(cells), **options)
    """

    cells: TableLike
    _: KW_ONLY
    people: str = "people"
    reached: str = "reached"
    medium: str | None = None


@dataclass(frozen=True, eq=False)
class Margins:
    """A census known only by its one-way and two-way totals.

    Args:
        tables: One table or several, each with `population` and the demographics that its rows are about.
        cap: The largest weight after raking, as a multiple of the mean.

    Example:
        >>> import audiencekit as ak, polars as pl
        >>> census = ak.Margins(pl.DataFrame({"gender": ["female", "male"], "population": [127.5e6, 122.5e6]}))
        >>> options = {"tv": "tv_chrome", "online": "online_chrome", "demographics": "gender"}
        >>> fit = ak.incremental_reach("panel.csv", census=census, **options)
    """

    tables: TableLike | Sequence[TableLike]
    _: KW_ONLY
    cap: float | None = None

    def __post_init__(self) -> None:
        if self.cap is not None and not self.cap > 1:
            raise InputError(
                f"The cap on weights is {self.cap:g}. Give a multiple of the mean weight above 1, such as 5."
            )


Log: TypeAlias = TableLike | Viewing | Mapping[str, TableLike]
PanelLike: TypeAlias = TableLike | Logged
SourceLike: TypeAlias = TableLike | Logged | Counted


@overload
def several(items: str | Sequence[str]) -> list[str]: ...
@overload
def several(items: TableLike | Sequence[TableLike]) -> list[TableLike]: ...
@overload
def several(items: SourceLike | Sequence[SourceLike]) -> list[SourceLike]: ...
def several(items: Any) -> list[Any]:
    """One name or table, or any collection of them, as a list."""
    return list(items) if isinstance(items, list | tuple | Set) else [items]
