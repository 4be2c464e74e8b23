"""The typed pieces that a printout, a page, a workbook and a deck are all made of."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

from audiencekit.display.charts import Chart
from audiencekit.display.look import Look
from audiencekit.display.styles import ENDS, Style, figure_name, printable, style_of, writer

if TYPE_CHECKING:
    import polars as pl

MOST_WARNINGS = 3  # beside a report's summary; its method has them all


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    style: Style = Style.TEXT
    interval: bool = False
    spare: bool = False  # the first to go on a narrow screen
    words: Callable[[str], str] | None = None  # for a column of codes


@dataclass(frozen=True)
class Vocabulary:
    """How one job heads and styles the columns that mean the same in all of its tables."""

    names: Mapping[Style, str] = field(default_factory=dict)  # with spaces between, and * for any letters
    headings: Mapping[str, str] = field(default_factory=dict)  # any other is the name, with spaces and a capital

    def __call__(self, name: str, heading: str = "", style: Style | None = None, **rest: Any) -> Column:
        heading = heading or self.headings.get(name, name.replace("_", " ").capitalize())
        usual = (style for style, names in self.names.items() for each in names.split() if fnmatchcase(name, each))
        return Column(name, heading, style or next(usual, Style.NUMBER), **rest)

    def each(self, names: str, *, interval: bool = False, spare: bool = False) -> list[Column]:
        return [self(name, interval=interval, spare=spare) for name in names.split()]

    def whole(self, names: Sequence[str]) -> list[Column]:
        """Every one of a frame's columns, with each interval beside its figure."""
        return [self(name, interval=True) for name in names if figure_name(name) not in set(names) - {name}]


class Written(NamedTuple):
    """One column as text, with an empty string for each blank."""

    column: Column
    style: Style
    values: list[str]
    intervals: list[str]

    def bracketed(self, row: int) -> str:
        span = self.intervals[row]
        return span and f"({span if ' to ' in span else span.replace('-', '–')})"


@dataclass(frozen=True)
class Table:
    frame: "pl.DataFrame"
    columns: Sequence[Column]
    caption: str = ""
    folded: bool = False  # on a page, closed under its caption until it is wanted
    links: Sequence[str | None] = ()  # on a page, the anchor that each row leads to
    currency: str = ""  # what stands before an amount of money

    def written(self) -> list[Written]:
        """The columns that the frame has and that are not blank throughout."""
        present = (self._write(column) for column in self.columns if column.name in self.frame.columns)
        return [written for written in present if any(written.values)]

    def _write(self, column: Column) -> Written:
        series = self.frame[column.name]
        style, values = style_of(series, column.style), series.to_list()
        write = writer(style, values)
        texts = ["" if value is None else write(column.words(value) if column.words else value) for value in values]
        if style is Style.MONEY:
            texts = [text and printable(self.currency) + text for text in texts]
        if not (column.interval and column.name + ENDS[0] in self.frame.columns):
            return Written(column, style, texts, [""] * len(texts))
        lows, highs = (self.frame[column.name + end].to_list() for end in ENDS)
        signed = style in (Style.POINTS, Style.CHANGE) or any(low is not None and low < 0 for low in lows)

        def span(low: float | None, high: float | None) -> str:
            # An exact figure, such as an official one, has ends that differ by rounding error at most.
            if low is None or (high is not None and abs(high - low) <= 1e-9 * abs(low)):
                return ""
            first, last = (None if end is None else write(end).rstrip("%m") for end in (low, high))
            return f"{first} or more" if last is None else f"{first}{' to ' if signed else '-'}{last}"

        return Written(column, style, texts, [span(*ends) for ends in zip(lows, highs, strict=True)])


@dataclass(frozen=True)
class Text:
    text: str


class Finding(Text):
    """The one sentence to take away. A section's first is the title of its slide."""


class Caution(Text):
    """A reason to trust the figures beside it less. No format leaves it out."""


@dataclass(frozen=True)
class Facts:
    items: Sequence[tuple[str, str]]  # a term, and what is said of it


@dataclass(frozen=True)
class Verdicts:
    items: Sequence[tuple[str, str, str]]  # a subject, its grade and the reason


@dataclass(frozen=True)
class Tiles:
    items: Sequence[tuple[str, str, str]]  # a headline figure's name, value and detail


Block = Text | Facts | Verdicts | Tiles | Table | Chart


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str | None = None  # set for one of many like sections, which a table links to
    technical: bool = False  # for the appendix
    chapter: str = "Details"  # the workbook's sheet for readers that has it


@dataclass(frozen=True)
class Sheet:
    """A tidy table, worked out only for a workbook. One with no rows is left out."""

    name: str
    about: str
    frame: Callable[[], "pl.DataFrame"]
    style: Callable[[str], Style]  # of a figure, by its name


@dataclass(frozen=True)
class Report:
    """A report before it has a format."""

    title: str
    subject: str  # which campaign or titles
    summary: Sequence[Block]
    warnings: Sequence[str]
    sections: Sequence[Section]
    sheets: Sequence[Sheet]
    method: Sequence[Block]
    record: Sequence[Section]  # enough to repeat the run
    look: Look

    @property
    def prepared_for(self) -> str:
        return self.look.client and f"Prepared for {self.look.client}"


def shortened(blocks: Iterable[Block], most: int) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table) and len(block.frame) > most:
            yield replace(block, frame=block.frame.head(most), links=block.links[:most])
            yield Caution(f"The first {most:,} of {len(block.frame):,} rows.")
        else:
            yield block
