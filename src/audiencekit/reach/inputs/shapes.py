"""The shapes that a panel or a census can come in, beside a plain table, and the columns to read from them."""

import datetime as dt
from collections.abc import Mapping, Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, overload

import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables import TableLike

MOST_DEMOGRAPHICS = 10
OUTSIDE_WINDOW = "a date outside the window"

Ordered = str | Sequence[str] | Mapping[str, Sequence[str] | None]


@dataclass(frozen=True, eq=False)
class Logged:
    """A panel given as a roster of people and logs of their exposures. Whoever is in no log was not exposed.

    The roster has `person` and the demographics. A log has `person` and `medium`, and may have `campaign`,
    `date` and `count`. With `minimum_days`, a share from 0 to 1, the roster's `days` column says on how many
    of `period_days` each person reported.
    """

    roster: TableLike
    log: TableLike | Sequence[TableLike]
    _: KW_ONLY
    person: str = "person"
    minimum_days: float | None = None
    period_days: float | None = None  # by default, the most days that anyone reported

    def __post_init__(self) -> None:
        if self.minimum_days is not None and not 0 <= self.minimum_days <= 1:
            raise InputError(f"minimum_days is {self.minimum_days:g}. Give a share of days from 0 to 1, such as 0.75.")
        if self.period_days is not None and not self.period_days > 0:
            raise InputError(f"period_days is {self.period_days:g}. Give the number of days that were measured.")
        if not several(self.log):
            raise InputError("No log was given with the roster.")


@dataclass(frozen=True, eq=False)
class Counted:
    """An online source that is already counted: demographics, people, people reached and optionally `campaign`."""

    cells: TableLike
    _: KW_ONLY
    people: str = "people"
    reached: str = "reached"


@dataclass(frozen=True, eq=False)
class Margins:
    """A census known only by its one-way and two-way totals. No weight is raked above `cap` times the mean."""

    tables: TableLike | Sequence[TableLike]
    _: KW_ONLY
    cap: float | None = None

    def __post_init__(self) -> None:
        if self.cap is not None and not self.cap > 1:
            raise InputError(
                f"The cap on weights is {self.cap:g}. Give a multiple of the mean weight above 1, such as 5."
            )


@dataclass(frozen=True)
class Window:
    """The days of a log to use, both ends included."""

    start: dt.date | None = None
    end: dt.date | None = None

    @classmethod
    def of(cls, window: tuple[dt.date | str | None, dt.date | str | None] | None) -> "Window":
        try:
            start, end = (
                None if day is None else dt.date.fromisoformat(str(day)[:10]) for day in window or (None, None)
            )
        except (TypeError, ValueError):
            raise InputError(
                f"The window {window} is not a first and a last day, each written like 2026-03-31."
            ) from None
        return cls(start, end)

    def __post_init__(self) -> None:
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The window starts on {self.start}, after it ends on {self.end}. Swap start and end.")

    def __bool__(self) -> bool:
        return bool(self.start or self.end)

    def holds(self, dates: pl.Series) -> pl.Series:
        return dates.is_between(self.start or dt.date.min, self.end or dt.date.max)


@dataclass(frozen=True)
class Columns:
    """The columns that describe a person, in either panel."""

    demographics: tuple[str, ...]
    orders: Mapping[str, Sequence[str] | None]  # the ordered demographics, with their levels where the user gave them
    weight: str | None
    household: str | None

    @classmethod
    def checked(
        cls, demographics: str | Sequence[str], ordered: Ordered | None, weight: str | None, household: str | None
    ) -> "Columns":
        names = tuple(several(demographics))
        if not 1 <= len(names) <= MOST_DEMOGRAPHICS:
            raise InputError(f"Give from 1 to {MOST_DEMOGRAPHICS} demographics, not {len(names)}.")
        used = [name.casefold() for name in (*names, weight, household) if name is not None]
        if repeated := [name for name in used if used.count(name) > 1]:
            raise InputError(f'The column "{repeated[0]}" is named twice among demographics, weight and household.')
        by_folded = {name.casefold(): name for name in names}
        orders = {}
        for name, levels in (
            ordered if isinstance(ordered, Mapping) else dict.fromkeys(several(ordered or ()))
        ).items():
            if name.casefold() not in by_folded:
                raise InputError(
                    f'"{name}" is given as ordered but is not among the demographics: {listed(names)}.'
                    + near_match(name, names)
                )
            orders[by_folded[name.casefold()]] = levels
        return cls(names, orders, weight, household)


@overload
def several(items: str | Sequence[str]) -> list[str]: ...
@overload
def several(items: TableLike | Sequence[TableLike]) -> list[TableLike]: ...
def several(items: Any) -> list[Any]:
    """One name or table, or any collection of them, as a list."""
    return list(items) if isinstance(items, list | tuple | Set) else [items]
