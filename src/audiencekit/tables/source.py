"""What a table argument may be, and what is known about a table besides its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from narwhals.typing import IntoFrame

from audiencekit.errors import InputError, require_choice
from audiencekit.record import Dropped, Input

MOST_ROWS = 20_000_000  # of a table that is held in memory
MOST_BYTES = 1_000_000_000  # of its file, once unpacked
MOST_COLUMNS = 20_000
MOST_DISTINCT = 100_000  # values in a column of levels, exposures or dates
LINE = "\x00line"  # the column that carries each row's place in its file; no header can spell it


@dataclass(frozen=True, eq=False)
class Source:
    """A path or a data frame, with the answers to what it leaves open.

    `sheet` is a workbook's sheet, by name or by number from 1. `decimal` is "point" or "comma", for numbers such
    as 1.234. `dates` is "day-first" or "month-first", for dates such as 01/02/2024.
    """

    data: "str | PathLike[str] | IntoFrame"
    sheet: str | int | None = field(default=None, kw_only=True)
    decimal: str | None = field(default=None, kw_only=True)
    dates: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.decimal is not None:
            require_choice("decimal", self.decimal, ("point", "comma"))
        if self.dates is not None:
            require_choice("dates", self.dates, ("day-first", "month-first"))

    @property
    def path(self) -> Path | None:
        return Path(self.data).expanduser().resolve() if isinstance(self.data, str | PathLike) else None

    def as_input(self, role: str, name: str, rows: int) -> Input:
        """Its entry in a result's record."""
        answers = (self.decimal and f"decimal {self.decimal}", self.dates and f"dates {self.dates}")
        return Input(role, name if self.path else "data frame", rows, self.path, ", ".join(filter(None, answers)))


TableLike: TypeAlias = str | PathLike[str] | IntoFrame | Source


@dataclass(frozen=True)
class Origin:
    """Where a table came from, and what its format says about reading it."""

    name: str
    unit: str = "row"  # or "line"
    labels: Mapping[str, Mapping[Any, str]] = field(default_factory=dict)  # column → code → label
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of ordered categories
    separator: str | None = None
    sample: Sequence[Sequence[str]] = ()  # a text file's first rows, with the columns that nobody asked for
    dropped: tuple[Dropped, ...] = ()


def require_within(name: str, size: int, most: int, unit: str) -> None:
    if size > most:
        raise InputError(
            f"{name} has more than {most:,} {unit}, which is the limit. Leave out what is not needed. "
            "An online source or a log may have any number of rows, as CSV or Parquet."
        )


def unreadable(name: str, kind: str, error: BaseException) -> InputError:
    cause = next(iter(str(error).strip().splitlines()), type(error).__name__)[:200].rstrip(".")
    return InputError(f"{name} cannot be read as {kind} ({cause}). Check that it is whole, or export it again.")


def settle_with(option: str, *values: str) -> str:
    """The sentence that names an option, as the command and as Python take it."""
    flags = " or ".join(f"--{option} {value}" for value in values)
    return f'Say which with {flags}, or in Python with ak.Source(..., {option}="{values[0]}").'
