"""Each kind of chart as a Matplotlib figure. Nothing here uses pyplot or changes Matplotlib's settings."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len

from audiencekit.display.charts import GREY, INK, MUTED, VERMILION, Bars, Chart, Lines, Ranges, Series, Simplex, Venn
from audiencekit.display.styles import day, printable
from audiencekit.render.figures.canvas import MANY_ROWS, SIZE, Canvas, Easel, as_typed, scale
from audiencekit.render.figures.venn import venn

AXIS_LETTERS = 11  # to an inch under a chart
MOST_MARKERS = 20  # on a line
_EPOCH = dt.date(1970, 1, 1)  # Matplotlib's too, so that a user can add dates to a chart


def draw(chart: Chart, easel: Easel | None = None) -> Figure:
    """With an `easel`, the figure lasts only until the next one is drawn."""
    match chart:
        case Venn():
            return venn(chart).figure
        case Bars():
            return _bars(chart).figure
        case Ranges():
            return _ranges(chart).figure
        case Lines():
            return _lines(chart, easel or Easel()).figure
        case Simplex():
            return _simplex(chart).figure
    raise TypeError(f"A figure cannot show a {type(chart).__name__}.")


def _bars(chart: Bars) -> Canvas:
    canvas, rows = Canvas.of_rows(chart, 0.3)
    start, marks = np.zeros(len(rows)), []
    for series in chart.series:
        lengths = np.nan_to_num(np.array(series.values, float))
        marks.append(canvas.axes.barh(rows, lengths, 0.62 if len(rows) > 1 else 0.45, start, color=series.colour))
        start = start + lengths
    canvas.axes.set_xlim(0, min(1.05 * chart.limits()[1] or 0.01, 1 if chart.shares else np.inf))
    scale(canvas.axes.xaxis, percent=chart.shares)
    return canvas.named(chart, marks)


def _ranges(chart: Ranges) -> Canvas:
    count, many = len(chart.series), len(chart.places) > MANY_ROWS
    crowded = (~np.isnan(np.array([series.values for series in chart.series], float))).sum(0).max() > 1
    canvas, rows = Canvas.of_rows(chart, (0.65 if len(chart.places) <= 6 else 0.5) if crowded else 0.3)
    axes, extras = canvas.axes, {}
    offsets = np.linspace(-0.3, 0.3, count) if crowded and not many else np.zeros(count)
    size = 5.5 if not crowded else 3.5 if many else 4.5
    marks = [_plot(axes, rows + offsets[n], each, size, across=False) for n, each in enumerate(chart.series)]
    if chart.reference:
        extras[chart.reference[0]] = axes.axvline(chart.reference[1], color=MUTED, lw=1, ls=(0, (3, 2)), zorder=1.9)
    axes.set_xlim(_limits(chart))
    if crowded:
        axes.hlines((rows[1:] + rows[:-1]) / 2, *axes.get_xlim(), color=GREY, alpha=0.25, linewidth=0.8)
    scale(axes.xaxis, percent=chart.shares)
    return canvas.named(chart, marks, extras)


def _lines(chart: Lines, easel: Easel) -> Canvas:
    canvas, places = easel.canvas(chart), chart.places
    axes, labelled, dated = canvas.axes, isinstance(places[0], str), isinstance(places[0], dt.date)
    at = np.array(range(len(places)) if labelled else [(each - _EPOCH).days for each in places] if dated else places)
    margin = 0.5 if labelled else max(0.025 * np.ptp(at), 4) if dated else 0.04 * np.ptp(at) or 0.5
    axes.set(xlim=(at.min() - margin, at.max() + margin), ylim=_limits(chart))
    if labelled:
        step = -(-len(at) * (max(*map(cell_len, places), 3) + 2) // int(AXIS_LETTERS * chart.width))
        axes.set_xticks(at[::step], [printable(text) for text in places[::step]], **as_typed(*places))
    elif dated:
        axes.set_xticks(*_date_ticks(places))
    else:
        scale(axes.xaxis, percent=chart.places_are_shares, whole=at.dtype != float)
    scale(axes.yaxis, percent=chart.shares)
    size = float(np.clip(230 / len(at), 3, 5.5))
    return canvas.named(chart, [_plot(axes, at, series, size, across=True) for series in chart.series])


def _date_ticks(dates: Sequence[dt.date]) -> tuple[list[float], list[str]]:
    """The starts of some months, or the dates themselves where they span only a few."""
    first, last = dates[0], dates[-1]
    months = range(12 * first.year + first.month - (first.day == 1), 12 * last.year + last.month)
    step = next((step for step in (1, 2, 3, 6) if len(months) <= 5 * step), 12 * -(-len(months) // 60))
    starts = [dt.date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0]
    texts = {each: f"{each:%b %Y}" for each in starts}
    if len(months) < 3:
        texts = {each: day(each) for each in dates[:: -(-len(dates) // 4)]}
    return [(each - _EPOCH).days for each in texts], list(texts.values())


def _limits(chart: Chart) -> tuple[float, float]:
    """Limits that hold every value and interval, with room for a marker at either end."""
    least, most = chart.limits()
    if chart.shares:
        most = max(most, 0) or 0.01
        return min(least, 0) - 0.02 * most, 1.05 * most
    room = 0.06 * (most - least) or 0.1 * most or 1
    return least - room, most + room


def _plot(axes: Axes, at: Any, series: Series, size: float, *, across: bool) -> Any:
    """One series with its intervals. It returns the mark for the key, or None when there was nothing to draw."""
    values, low, high = (np.array(part, float) for part in (series.values, series.low, series.high))
    if not (known := ~np.isnan(values)).any():
        return None
    look: dict[str, Any] = {"color": series.colour, "marker": series.marker or "None", "markersize": size}
    look |= {"markerfacecolor": "white", "zorder": 3} if series.hollow else {"zorder": 2.5 if len(low) else 2.2}
    if not series.line:
        order = 1 if across else -1
        if len(low):
            # One broken line is several times quicker to draw than a line for each interval.
            spans = np.repeat(at, 3), np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
            axes.plot(*spans[::order], color=series.colour, alpha=0.3, lw=0.7 * size, solid_capstyle="butt")
        return axes.plot(*(at[known], values[known])[::order], linestyle="none", **look)[0]
    if len(low):
        axes.fill_between(at, low, high, color=series.colour, alpha=0.18, linewidth=0)
    if series.line == "steps":
        left, right = axes.get_xlim()
        return axes.plot([left, *at[1:], right], [*values, values[-1]], drawstyle="steps-post", lw=1, **look)[0]
    look |= {"markersize": 3.5, "markevery": -(-len(at) // MOST_MARKERS)}
    return axes.plot(at, values, linestyle=series.line, linewidth=1.4, **look)[0]


def _simplex(chart: Simplex) -> Canvas:
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])[: len(chart.corners)]
    canvas = Canvas.of(chart, 2.7, left=0.2, right=1.25)
    axes, (series,) = canvas.axes, chart.series
    axes.fill(*corners.T, facecolor="#f4f6f8", edgecolor=GREY, linewidth=0.8)
    (x, y), ring = (np.array(chart.places) @ corners[1:]).T, np.array(chart.chosen) @ corners[1:]
    dots = axes.scatter(x, y, c=100 * np.array(series.values), s=110, cmap="cividis", ec="white", lw=0.6, zorder=2)
    axes.scatter(ring[0], ring[1], s=300, facecolors="none", edgecolors=VERMILION, linewidths=2, zorder=3)
    for name, (x, y) in zip(chart.corners, corners, strict=True):
        axes.text(x, y + (0.07 if y else -0.1), name, ha="center", va="center", size=SIZE, color=INK)
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.16, 1), aspect="equal", xticks=[], yticks=[])
    bar: Any = canvas.figure.colorbar(dots, cax=canvas.figure.add_axes((0.76, 0.15, 0.025, 0.65)), format="{x:.3g}%")
    bar.solids.set(rasterized=False, edgecolor="face")
    bar.set_label(series.name, size=SIZE, color=MUTED)
    bar.ax.tick_params(length=0, labelsize=SIZE, labelcolor=MUTED)
    bar.ax.set_frame_on(False)
    return canvas
