"""Charts of one series of a title."""

import datetime as dt
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from audiencekit.charts.drawing import canvas as ink
from audiencekit.charts.drawing.canvas import Easel, bars, points, scale, spaced, values

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEIGHT = 1.95
_EPOCH = dt.date(1970, 1, 1)  # Matplotlib's too, so that a user can add dates to the chart


def issues(table: pl.DataFrame, name: str, easel: Easel) -> "Figure":
    """Audiences against the currency line, or indices against 100 where there is no currency."""
    in_people = "audience" in table.columns and table["audience"].is_not_null().any()
    figure = "audience" if in_people else "index"
    average = values(table, "average_audience") if in_people else np.full(len(table), 100.0)
    estimate, low, high = (values(table, figure + end) for end in ("", "_low", "_high"))
    raw, days = values(table, "raw_index") / 100 * average, table["issue_date"].to_physical().to_numpy()
    final = (table["status"] == "final").to_numpy()

    canvas = easel.canvas(f"{name}: {figure} by issue", HEIGHT, 5.8, below=0.3, key_rows=1)
    axes, size = canvas.axes, float(np.clip(230 / len(table), 3, 5.5))
    margin = max((days[-1] - days[0]) * 0.025, 4)
    edges = [days[0] - margin, *days[1:], days[-1] + margin]
    line = axes.plot(edges, [*average, average[-1]], color=ink.INK, linewidth=1, drawstyle="steps-post")[0]
    key = {}
    for words, chosen, colour in (("Final", final, ink.BLUE), ("Provisional", ~final, ink.VERMILION)):
        if chosen.any():
            bars(
                axes,
                days[chosen],
                low[chosen],
                high[chosen],
                upright=True,
                color=colour,
                alpha=0.3,
                linewidth=size * 0.65,
            )
            key[words] = points(axes, days[chosen], estimate[chosen], colour, size=size, hollow=words != "Final")
    key["Raw"] = points(axes, days, raw, ink.MUTED, "x", size * 0.9)
    key["Raw"].set(markeredgewidth=0.8, zorder=1.9)
    key["Currency" if in_people else "Average issue"] = line

    everything = np.concatenate([estimate, low, high, raw, average])
    least, most = np.nanmin(everything), np.nanmax(everything)
    room = 0.06 * (most - least) or 0.1 * most or 1
    axes.set(xlim=(edges[0], edges[-1]), ylim=(least - room, most + room))
    axes.set_xticks(*_date_ticks(table["issue_date"]))
    scale(axes.yaxis)
    canvas.key(key)
    return canvas.figure


def _date_ticks(dates: pl.Series) -> tuple[list[int], list[str]]:
    """The starts of some months, or the issues' own dates where they span only a few."""
    first, last = dates[0], dates[-1]
    months = range(12 * first.year + first.month - (first.day == 1), 12 * last.year + last.month)
    if len(months) < 3:
        days, form = [dates[place] for place in spaced(len(dates), 4)], "{0.day} {0:%b %Y}"
    else:
        step = next((step for step in (1, 2, 3, 6) if len(months) <= 5 * step), 12 * -(-len(months) // 60))
        days, form = [dt.date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0], "{:%b %Y}"
    return [(day - _EPOCH).days for day in days], [form.format(day) for day in days]


def accumulation(table: pl.DataFrame, easel: Easel) -> "Figure":
    canvas = easel.canvas("How an issue's audience builds", HEIGHT - 0.2, 3.4, key_rows=1, right=0.15)
    axes, weeks, key = canvas.axes, values(table, "week"), {}
    for name, words, style in (
        ("share", "All issues", {"color": ink.BLUE, "linewidth": 2, "zorder": 3, "marker": "o", "markersize": 3}),
        ("share_large_issues", "Large", {"color": ink.ORANGE, "linewidth": 1.2, "linestyle": "--"}),
        ("share_small_issues", "Small", {"color": ink.GREEN, "linewidth": 1.4, "linestyle": ":"}),
    ):
        if table[name].is_not_null().any():
            key[words] = axes.plot(weeks, values(table, name), **style)[0]  # type: ignore[arg-type]
    last = int(weeks[-1])
    axes.set(xlim=(0.6, last + 0.4), ylim=(0, 1.05))
    axes.set_xticks([place + 1 for place in spaced(last, 6)])
    scale(axes.yaxis, percent=True, ticks=3)
    canvas.name_x("Weeks since publication")
    canvas.key(key)
    return canvas.figure
