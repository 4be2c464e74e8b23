"""What a table argument may be, and what is known about a table besides its values."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, Literal, TypeAlias
from zoneinfo import available_timezones

from narwhals.typing import IntoFrame

from audiencekit.errors import InputError, near_match, require_choice
from audiencekit.record import Dropped, Input
from audiencekit.tables.roles import header_key
from audiencekit.tables.units import PEOPLE_IN, Units

MOST_ROWS = 20_000_000  # of a table that is held in memory
MOST_BYTES = 1_000_000_000  # of its file, once unpacked
MOST_COLUMNS = 20_000
MOST_DISTINCT = 100_000  # values in a column of levels, exposures or dates
DAY_ZERO = date(1899, 12, 30)  # of a spreadsheet's serial numbers
LINES_A_FILE = 2**40  # a row's place among several files is its file's place times this, plus its line
LINE = "\x00line"  # the column that carries each row's place in its file; no header can spell it


@dataclass(frozen=True, eq=False)
class Source:
    """A path or a data frame, with the answers to what it leaves open.

    Args:
        data: The path or the frame. A folder, a pattern such as "logs/*.csv" or a list is read as one table.
        sheet: A workbook's sheet, by name or by number from 1.
        decimal: The decimal mark, for numbers such as 1.234.
        dates: The order of dates such as 01/02/2024.
        time_zone: Where a timestamp that has a zone gets its day, such as "America/New_York". By default, UTC.
        columns: The heading of the column that plays each role, or None where none does.
        units: What a census's or a currency's numbers of people are in.

    Example:
        >>> import audiencekit as ak
        >>> log = ak.Source("log.csv", columns={"campaign": "Campaign Name", "count": None})
        >>> census = ak.Source("census.xlsx", sheet="Adults", units="thousands")
    """

    data: "str | PathLike[str] | IntoFrame | list[Any] | tuple[Any, ...]"
    _: KW_ONLY
    sheet: str | int | None = None
    decimal: Literal["point", "comma"] | None = None
    dates: Literal["day-first", "month-first"] | None = None
    time_zone: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict)
    units: Units | None = None

    def __post_init__(self) -> None:
        choices = {"decimal": ("point", "comma"), "dates": ("day-first", "month-first"), "units": tuple(PEOPLE_IN)}
        for option, allowed in choices.items():
            if getattr(self, option) is not None:
                require_choice(option, getattr(self, option), allowed)
        if self.time_zone is not None and self.time_zone not in (zones := available_timezones()):
            hint = near_match(str(self.time_zone), zones) or " Give a name such as America/New_York."
            raise InputError(f'There is no time zone "{self.time_zone}".{hint}')
        if not isinstance(self.columns, Mapping) or not all(isinstance(x, str | None) for x in self.columns.values()):
            raise InputError('Give columns as each role and its heading, such as {"campaign": "Campaign Name"}.')

    @property
    def path(self) -> Path | None:
        return Path(self.data).expanduser().resolve() if isinstance(self.data, str | PathLike) else None

    def stated_columns(self, roles: Sequence[str], header: Sequence[str]) -> Mapping[str, str | None]:
        """What the user said about the columns of a table with this header, from which these roles are read."""
        return self.columns

    def as_input(self, role: str, origin: "Origin", rows: int, parts: Sequence["Source"]) -> Input:
        """Its entry in a result's record."""
        stated = {"decimal": self.decimal, "dates": self.dates, "time zone": self.time_zone}
        answers = [f"{option} {answer}" for option, answer in stated.items() if answer]
        for name, heading in origin.headings.items():
            if heading is None or header_key(heading) != header_key(name):
                answers.append(f'{name} from "{heading}"' if heading else f"no {name} column")
        paths = tuple(dict.fromkeys(filter(None, (each.path for each in (self, *parts)))))
        name = origin.name if paths else "data frame"
        return Input(role, name, rows, paths, ", ".join(answers), tuple(origin.headings.items()))


@dataclass(frozen=True, eq=False)
class SharedSource(Source):
    """One of several files that were given their answers together. It takes the first for each role that fits it."""

    offered: Sequence[tuple[str, str | None]] = field(default=(), kw_only=True)

    def stated_columns(self, roles: Sequence[str], header: Sequence[str]) -> Mapping[str, str | None]:
        keys = {None, *map(header_key, header)}
        fitting = [(role, heading) for role, heading in self.offered if (heading and header_key(heading)) in keys]
        fitting.sort(key=lambda answer: answer[1] is None)
        return {role: heading for role, heading in reversed(fitting) if role in roles} | dict(self.columns)


TableLike: TypeAlias = str | PathLike[str] | IntoFrame | Source | list[Any]


def answered(given: TableLike, columns: Mapping[str, str], offered: Sequence[tuple[str, str]] = ()) -> Source:
    """The table with what a function's own options say of its columns. What its Source says comes first."""
    own = vars(given if isinstance(given, Source) else Source(given))
    own = own | {"columns": {**columns, **own["columns"]}, "offered": [*own.get("offered", ()), *offered]}
    return SharedSource(**own)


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
    headings: Mapping[str, str | None] = field(default_factory=dict)  # each role's own heading in the source
    captions: Mapping[str, str] = field(default_factory=dict)  # the unit row by heading, and the titles under ""
    questions: Mapping[str, str] = field(default_factory=dict)  # a survey file's variable labels, by column
    day_zero: date = DAY_ZERO
    merged: Mapping[str, int] = field(default_factory=dict)  # column → the first row of a number in merged cells
    parts: tuple[tuple[str, str], ...] = ()  # the name and unit of each file, where there are several

    def where(self, line: int) -> str:
        name, unit = self.parts[line // LINES_A_FILE] if self.parts else (self.name, self.unit)
        return f"{name}, {unit} {line % LINES_A_FILE}"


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
