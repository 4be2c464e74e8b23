"""Charts as data, in a few general kinds that any renderer can draw."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from audiencekit.display.styles import ENDS

if TYPE_CHECKING:
    import polars as pl

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, SKY, GREEN, VERMILION, ORANGE, PURPLE = "#0072B2", "#56B4E9", "#009E73", "#D55E00", "#E69F00", "#CC79A7"
INK, MUTED, GREY, RULE = "#1c2733", "#566270", "#8c96a1", "#e2e6ea"

Values = Sequence[float | None]


@dataclass(frozen=True)
class Series:
    """A value for each of a chart's places. Its intervals are a band if it has a line, and bars if it has none."""

    name: str  # in the key, unless it is empty
    values: Values
    colour: str
    marker: str = ""  # by Matplotlib's letters
    line: Literal["", "solid", "dashed", "dotted", "steps"] = ""
    low: Values = ()
    high: Values = ()
    hollow: bool = False

    @classmethod
    def of(
        cls, name: str, frame: "pl.DataFrame", column: str, *look: Any, where: Any = None, hollow: bool = False
    ) -> "Series":
        """A column with its interval, in the rows `where` a condition holds. `look` is the colour, marker and line."""
        columns = (frame[each] for each in (column, *(column + end for end in ENDS)) if each in frame.columns)
        values, *ends = ((each if where is None else each.set(~where, None)).to_list() for each in columns)
        low, high = ends or ([], [])
        return replace(cls(name, values, *look), low=low, high=high, hollow=hollow)


@dataclass(frozen=True)
class Chart:
    title: str
    places: Sequence[Any]  # labels, or in Lines also numbers or dates
    series: Sequence[Series]
    axis: str = ""  # what runs from left to right
    _: KW_ONLY
    shares: bool = True  # drawn as percentages, from zero
    width: float = 4.6  # inches: two such charts fit across a laptop or a page, and one across a phone
    extent: tuple[float, float] | None = None  # for a part of a chart, the whole one's limits

    def limits(self) -> tuple[float, float]:
        """The least and the most that its scale must show."""
        held = [value for value in self._held() if value is not None and math.isfinite(value)]
        return self.extent or (min(held, default=0), max(held, default=0))

    def _held(self) -> Values:
        return [value for series in self.series for part in (series.values, series.low, series.high) for value in part]


class Bars(Chart):
    """A bar for each place, with the series stacked along it."""

    def _held(self) -> Values:
        rows = zip(*(series.values for series in self.series), strict=True)
        return [0, *(sum(value for value in row if value and math.isfinite(value)) for row in rows)]


@dataclass(frozen=True)
class Venn(Bars):
    """Two or three circles, not to scale. Place k is the region inside those circles that are bits of k + 1."""

    circles: Sequence[tuple[str, str]] = ()  # each one's name and colour


@dataclass(frozen=True)
class Ranges(Chart):
    """A row for each place, with each series' point and interval."""

    reference: tuple[str, float] | None = None

    def _held(self) -> Values:
        return [*super()._held(), *(self.reference or ())[1:]]


@dataclass(frozen=True)
class Lines(Chart):
    """The places from left to right, with each series as a line or as points."""

    places_are_shares: bool = False


@dataclass(frozen=True)
class Simplex(Chart):
    """Places that are weights on the second and third `corners`, shaded by one series, with the `chosen` one ringed."""

    corners: Sequence[str] = ()
    chosen: Sequence[float] = ()
