"""Charts of a simulation study."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from audiencekit.charts.drawing import canvas as ink
from audiencekit.charts.drawing.canvas import Canvas, from_zero, points, scale, values
from audiencekit.display.vocabulary import METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_POINTS = 1000


def pairs(replicates: pl.DataFrame, campaign: str, method: str, against: str) -> "Figure":
    """One panel of the paper's Figures 6.1 and 6.2."""
    rows = replicates.filter(campaign=campaign).sort("replicate")
    x, y = (values(rows.filter(method=name), "relative_error") for name in (against, method))
    name, other = (METHODS.get(name, name) for name in (method, against))
    canvas = Canvas.of(campaign, 2.1, width=3.0, below=0.55, left=0.8, right=0.15, above=0.25)
    axes, limits = canvas.axes, (0, from_zero(x, y)[1])
    axes.plot(limits, limits, color=ink.MUTED, linewidth=1)
    points(axes, x[:MOST_POINTS], y[:MOST_POINTS], ink.BLUE, size=3.5).set(alpha=0.45, markeredgewidth=0)
    axes.set(xlim=limits, ylim=limits)
    axes.tick_params(pad=7)
    for axis in (axes.xaxis, axes.yaxis):
        scale(axis, percent=True, ticks=5)
    canvas.name_x(f"Error of {other}")
    axes.set_ylabel(f"Error of {name}", size=ink.SIZE, color=ink.MUTED)
    wins = f"Below the line: {np.mean(y < x):.0%} of {len(x):,}"
    axes.text(-0.375, 1.05, wins, transform=axes.transAxes, size=ink.SIZE, color=ink.MUTED)
    return canvas.figure


def errors(summary: pl.DataFrame, campaign: str) -> "Figure":
    """Each method's mean squared error, split as in the paper's Table 6.1."""
    rows = summary.filter(campaign=campaign)
    canvas, places = Canvas.of_rows(campaign, [METHODS.get(name, name) for name in rows["method"]], key_rows=1)
    axes, total = canvas.axes, values(rows, "mse") / (values(rows, "mse").max() or 1)
    bias = total * np.nan_to_num(values(rows, "bias_share"))
    key = {
        "Squared bias": axes.barh(places, bias, 0.6, color=ink.BLUE),
        "Variance": axes.barh(places, total - bias, 0.6, bias, color=ink.SKY),
    }
    axes.set_xlim(0, 1.02)
    scale(axes.xaxis, percent=True)
    canvas.name_x("MSE, against the largest")
    canvas.key(key)
    return canvas.figure
