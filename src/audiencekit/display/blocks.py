"""The typed pieces that a printout, a page and a workbook are all made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from audiencekit.display.styles import Style, printable, writer
from audiencekit.display.vocabulary import HEADINGS, STEPS, STYLES, WORDS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ENDS = ("_low", "_high")


@dataclass(frozen=True)
class Column:
    name: str
    heading: str
    style: Style
    interval: bool = False
    spare: bool = False  # the first to go on a narrow screen
    words: Mapping[str, str] = field(default_factory=dict)


def column(
    name: str, heading: str | None = None, style: Style | None = None, *, interval: bool = False, spare: bool = False
) -> Column:
    """A column of a result, headed and styled as the vocabulary says unless told otherwise."""
    heading = heading or HEADINGS.get(name, name.replace("_", " ").capitalize())
    return Column(name, heading, style or STYLES.get(name, Style.WHOLE), interval, spare, WORDS.get(name, {}))


def label(name: str, heading: str | None = None) -> Column:
    """A column of users' text, shown as typed."""
    return Column(name, name if heading is None else heading, Style.TEXT)


def figure_name(name: str) -> str:
    """The figure that a column holds, or whose interval it ends."""
    return name.removesuffix("_low").removesuffix("_high")


def style_of(values: pl.Series, wanted: Style | None = None) -> Style:
    """The wanted or usual style of a column, as far as its type allows."""
    style = wanted or STYLES.get(figure_name(values.name), Style.WHOLE if values.dtype.is_integer() else Style.NUMBER)
    if values.dtype == pl.Date:
        return Style.DATE
    if values.dtype.is_numeric():
        return Style.NUMBER if style.is_text else Style.WHOLE if values.dtype.is_integer() else style
    return style if style.is_text else Style.TEXT


def is_label(name: str, style: Style) -> bool:
    """Whether a column at the left of a table says which row it is."""
    return style in (Style.TEXT, Style.DATE) or name in STEPS


class Written(NamedTuple):
    """One column as text, with an empty string for each blank."""

    column: Column
    style: Style
    values: list[str]
    intervals: list[str]


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    columns: Sequence[Column]
    caption: str = ""
    folded: bool = False  # on a page, closed under its caption until it is wanted
    links: Sequence[str | None] = ()  # on a page, the anchor that each row leads to

    @classmethod
    def whole(cls, frame: pl.DataFrame, styles: Mapping[str, Style] | None = None) -> "Table":
        """Every column of a frame, with each interval beside its figure."""
        ends = {name + end for name in frame.columns for end in ENDS}
        kept = (values for values in frame if values.name not in ends)
        styled = ((values.name, style_of(values, (styles or {}).get(values.name))) for values in kept)
        return cls(frame, [column(name, None, style, interval=True) for name, style in styled])

    def written(self) -> list[Written]:
        """The columns that the frame has and that are not blank throughout."""
        present = (self._write(column) for column in self.columns if column.name in self.frame.columns)
        return [written for written in present if any(written.values)]

    def _write(self, column: Column) -> Written:
        series = self.frame[column.name]
        style, values = style_of(series, column.style), series.to_list()
        write = writer(style, values)
        if series.dtype == pl.Boolean:
            values = [None if value is None else "yes" if value else "no" for value in values]
        texts = ["" if value is None else write(column.words.get(value, value)) for value in values]
        if not (column.interval and column.name + ENDS[0] in self.frame.columns):
            return Written(column, style, texts, [""] * len(texts))
        lows, highs = (self.frame[column.name + end].to_list() for end in ENDS)
        signed = style in (Style.POINTS, Style.CHANGE) or any(low is not None and low < 0 for low in lows)

        def span(low: float | None, high: float | None) -> str:
            # An exact figure, such as the official TV reach, has ends that differ by rounding error at most.
            if low is None or (high is not None and abs(high - low) <= 1e-9 * abs(low)):
                return ""
            first, last = (None if end is None else write(end).rstrip("%m") for end in (low, high))
            return f"{first} or more" if last is None else f"{first}{' to ' if signed else '-'}{last}"

        return Written(column, style, texts, [span(*ends) for ends in zip(lows, highs, strict=True)])


@dataclass(frozen=True)
class Finding:
    """The one sentence to take away."""

    text: str


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Facts:
    """Terms, each with what is said of it."""

    items: Sequence[tuple[str, str]]


class Verdict(NamedTuple):
    subject: str
    grade: str
    text: str


@dataclass(frozen=True)
class Verdicts:
    items: Sequence[Verdict]


class Tile(NamedTuple):
    name: str
    value: str
    detail: str


@dataclass(frozen=True)
class Tiles:
    """Headline figures, for a page."""

    items: Sequence[Tile]


@dataclass(frozen=True)
class Chart:
    """Drawn only for a page."""

    draw: Callable[[], "Figure"]
    about: str  # for those who cannot see it


@dataclass(frozen=True)
class Sheet:
    """A tidy table, worked out only for a workbook. One with no rows is left out."""

    name: str
    about: str
    frame: Callable[[], pl.DataFrame]
    styles: Mapping[str, Style] = field(default_factory=dict)


Block = Finding | Text | Facts | Verdicts | Tiles | Table | Chart | Sheet


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    anchor: str | None = None  # set for one of many like sections, which a table links to

    @property
    def heading(self) -> str:
        return printable(self.title)
