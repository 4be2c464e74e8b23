"""Overlapping circles, with each region's share written in it."""

from typing import Any

from matplotlib.patches import Circle

from audiencekit.display.charts import INK, MUTED, Venn
from audiencekit.display.styles import Style, printable, writer
from audiencekit.render.figures.canvas import SIZE, Canvas, as_typed
from audiencekit.render.text import wrapped

# For two circles and for three, of radius 1: the centres, and the middle of each region.
_CENTRES = {2: [(-0.55, 0.0), (0.55, 0.0)], 3: [(-0.55, 0.32), (0.55, 0.32), (0.0, -0.63)]}
_MIDDLES = {
    2: [(-1.0, 0.0), (1.0, 0.0), (0.0, 0.0)],
    3: [(-0.98, 0.55), (0.98, 0.55), (0.0, 0.68), (0.0, -1.12), (-0.6, -0.36), (0.6, -0.36), (0.0, 0.0)],
}
NAME_LETTERS = 20


def venn(chart: Venn) -> Canvas:
    count, (series,) = len(chart.circles), chart.series
    canvas = Canvas.of(chart, count, left=0.2)
    axes, write = canvas.axes, writer(Style.SHARE, [max(share or 0, 0.001) for share in series.values])
    for (name, colour), (x, y) in zip(chart.circles, _CENTRES[count], strict=True):
        axes.add_patch(Circle((x, y), 1, facecolor=(colour, 0.2), edgecolor=colour, linewidth=1.4))
        text, above = "\n".join(wrapped(printable(name), NAME_LETTERS)), y >= 0
        look: dict[str, Any] = {"ha": "center", "va": "bottom" if above else "top", "weight": "bold"}
        axes.text(2 * x, y + (1.03 if above else -1.06), text, size=SIZE, color=INK, **look, **as_typed(text))
    for share, middle in zip(series.values, _MIDDLES[count], strict=True):
        axes.text(*middle, write(share), ha="center", va="center", size=SIZE, color=INK)
    axes.text(1, 0, "Not to scale", ha="right", va="bottom", size=SIZE, color=MUTED, transform=axes.transAxes)
    axes.set(xlim=(-2.2, 2.2), ylim=(-1.05, 1.45) if count == 2 else (-1.95, 1.75), aspect=1, xticks=[], yticks=[])
    return canvas
