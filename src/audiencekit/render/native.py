"""A chart in the terms that Excel and PowerPoint share, so that the reader can edit it."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from audiencekit.display.charts import BLUE, INK, Bars, Chart, Lines, Ranges, Series, Simplex, Venn
from audiencekit.display.styles import printable, share_decimals

MOST_MARKERS = 20  # on a line, which with more has neither markers nor intervals
MARKERS = {"o": "circle", "s": "square", "^": "triangle", "v": "triangle", "D": "diamond", "x": "x", "X": "x"}
DASHES = {"dashed": "dash", "dotted": "round_dot"}


@dataclass(frozen=True)
class Native:
    kind: Literal["bar", "line", "scatter"]
    title: str
    axis: str
    places: Sequence[Any]
    series: Sequence[Series]  # with `low` and `high` as lengths from the value
    scale: tuple[float, float, float]  # the values' axis: its ends and its step
    digits: str  # the number format of that axis
    places_are_shares: bool = False
    stacked: bool = False
    overlaid: bool = False  # no place has more than one bar
    labels: str = ""  # the number format of values that are written after the bars

    @property
    def keyless(self) -> list[int]:
        """The series that the key leaves out."""
        lone = len(self.series) == 1
        return [place for place, series in enumerate(self.series) if lone or not series.name]

    def bar_colour(self, series: Series) -> str:
        """Pale if it is flagged, and light enough for an interval to show on it."""
        under_interval = 0.6 if series.colour == INK else 0.3
        return paler(series.colour, 0.8 if series.hollow else under_interval if series.low else 0)

    def marker_colour(self, series: Series) -> str:
        """Not white, since LibreOffice draws no outline."""
        return paler(series.colour, 0.4 * series.hollow)

    def line_width(self, series: Series) -> float:
        return 1 if series.line == "steps" else 2

    @property
    def marker_size(self) -> int:
        return 6 if len(self.places) <= 40 else 4

    @property
    def date_steps(self) -> tuple[int, str] | None:
        """Between the labels of an axis of dates."""
        if not isinstance(self.places[0], dt.date):
            return None
        days = (self.places[-1] - self.places[0]).days
        return (-(-days // 213), "months") if days > 150 else (7 * (days // 49 + 1), "days")

    @property
    def place_digits(self) -> str:
        if self.date_steps:
            return "mmm yy" if self.date_steps[1] == "months" else "d mmm"
        return "0%" if self.places_are_shares else "General"


def native(chart: Chart) -> Native:
    if isinstance(chart, Simplex):
        weights = [1 - sum(chart.chosen), *chart.chosen]
        chart = Bars(chart.title, chart.corners, [Series("Weight", weights, BLUE)], "The weights chosen")
    if isinstance(chart, Venn):
        values = chart.series[0].values
        order = sorted(range(len(values)), key=lambda place: -(values[place] or 0))
        ranked = replace(chart.series[0], values=[values[place] for place in order])
        chart = Bars(chart.title, [chart.places[k] for k in order], [ranked], "Share reached by these and no others")
    series = [_finite(each) for each in chart.series]
    series = [_as_lengths(each) for each in series if any(value is not None for value in each.values)] or series[:1]
    places = [printable(place) if isinstance(place, str) else place for place in chart.places]
    low, high = chart.limits()
    # A bar is read by its length, so it starts from zero.
    scale = _scale(low if isinstance(chart, Lines) and not chart.shares else min(low, 0), high)
    digits = _digits(*scale[1:], shares=chart.shares)
    found = Native("bar", printable(chart.title), printable(chart.axis), places, series, scale, digits)
    decimals = share_decimals(value for each in series for value in each.values)
    labels = f"0.{'0' * decimals}%" if chart.shares else "#,##0" if high >= 50 else "0.00"
    match chart:
        case Bars():
            return replace(found, stacked=True, overlaid=True) if len(series) > 1 else replace(found, labels=labels)
        case Ranges():
            overlaid = all(len(row) - row.count(None) <= 1 for row in zip(*(s.values for s in series), strict=True))
            if chart.reference:
                name, value = chart.reference
                level = f"{value:.{share_decimals([value])}%}" if chart.shares else f"{value:,.0f}"
                found = replace(found, axis=". ".join(filter(None, (found.axis, f"{printable(name)}: {level}"))))
            return replace(found, overlaid=overlaid)
        case Lines():
            found = replace(found, kind="line" if isinstance(places[0], str | dt.date) else "scatter")
            return replace(found, places_are_shares=chart.places_are_shares)
    raise TypeError(f"Excel and PowerPoint cannot show a {type(chart).__name__}.")


def _finite(series: Series) -> Series:
    parts = (series.values, series.low, series.high)
    values, low, high = ([None if x is None or not math.isfinite(x) else float(x) for x in part] for part in parts)
    return replace(series, name=printable(series.name), values=values, low=low, high=high)


def _as_lengths(series: Series) -> Series:
    if series.line and len(series.values) > MOST_MARKERS:
        return replace(series, marker="", low=(), high=())
    if all(end is None for end in series.low):
        return replace(series, low=(), high=())
    low, high = (
        [0.0 if value is None or end is None else max(sign * (end - value), 0) for value, end in pairs]
        for sign, ends in ((-1, series.low), (1, series.high))
        for pairs in [zip(series.values, ends, strict=True)]
    )
    return replace(series, low=low, high=high)


def _scale(low: float, high: float) -> tuple[float, float, float]:
    """Round ends, at most seven steps apart. Left to itself, Excel may cut off an error bar."""
    span = high - low or abs(high) or 0.01
    power = 10.0 ** math.floor(math.log10(span / 6))
    step = next(power * times for times in (1, 2, 5, 10) if span / (power * times) <= 6)
    first = math.floor(low / step + 1e-9)
    return round(first * step, 12), round(max(math.ceil(high / step - 1e-9), first + 1) * step, 12), round(step, 12)


def _digits(high: float, step: float, *, shares: bool) -> str:
    size, unit = (0.01, "%") if shares else (1e6, ",,\\m") if high >= 1e6 else (1, "")
    decimals = max(-math.floor(math.log10(step / size) + 1e-9), 0)
    return ("0" if unit else "#,##0") + ("." + "0" * decimals if decimals else "") + unit


def paler(colour: str, by: float) -> str:
    return "#" + bytes(round(part + by * (255 - part)) for part in bytes.fromhex(colour[1:])).hex()
