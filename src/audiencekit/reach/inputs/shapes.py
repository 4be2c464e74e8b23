"""The shapes that a panel or a census can come in, beside a plain table."""

from collections.abc import Sequence, Set
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias, get_args, overload

from audiencekit.errors import InputError, require_choice
from audiencekit.tables import TableLike

Oddity = Literal["repeats", "outsiders", "no-rows", "similar-names"]


@dataclass(frozen=True, eq=False)
class Logged:
    """A panel given as a roster of people and logs of their exposures. Whoever is in no log was not exposed.

    Args:
        roster: `person` and the demographics.
        log: One table or several, with `person` and `medium`, and optionally `campaign`, `date` and `count`.
        person: The column of IDs, in the roster and the logs.
        minimum_days: Leave out those whose `days`, in the roster, is under this share of the period.
        period_days: The days in the period. By default, the most that anyone reported.
        ignore: Media of the log that are no part of this analysis.
        allow: What looks like a fault in the log but is meant: rows that are all "repeats", many rows of "outsiders"
            who are not on the roster, a campaign with "no-rows" in a medium, or campaigns with "similar-names".

    Example:
        >>> import audiencekit as ak
        >>> panel = ak.Logged("panel.csv", "log.csv")
        >>> fit = ak.incremental_reach(panel, campaign="chrome", demographics="age")
    """

    roster: TableLike
    log: TableLike | Sequence[TableLike]
    _: KW_ONLY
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
        if self.period_days is not None and self.minimum_days is None:
            raise InputError("period_days applies only with minimum_days (--minimum-days). Give both, or neither.")
        if not several(self.log):
            raise InputError("No log was given with the roster.")
        for oddity in several(self.allow):
            require_choice("allow", oddity, get_args(Oddity))

    def refuse_unless(self, oddity: Oddity, problem: str) -> None:
        """`problem` ends with the condition on which the oddity is fine."""
        if oddity not in several(self.allow):
            raise InputError(f'{problem}, say --allow {oddity}, or in Python ak.Logged(..., allow="{oddity}").')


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
