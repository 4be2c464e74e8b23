"""What all charts share: the frame around the plot, and the handling of users' text.

Margins are worked out here from the length of the text. A layout engine would draw every chart twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ticker import MaxNLocator
from rich.cells import cell_len

from audiencekit.display.charts import INK, MUTED, RULE, Chart
from audiencekit.display.styles import printable
from audiencekit.render.layout import LABEL_LETTERS
from audiencekit.render.text import wrapped

FONT, SIZE = "DejaVu Sans", 9
LINE, LETTER = 0.16, 0.075  # inches that text of SIZE takes
MANY_ROWS = 20
_KEY = {"handlelength": 1.3, "handletextpad": 0.4, "columnspacing": 1.4, "borderaxespad": 0, "borderpad": 0.2}


def as_typed(*texts: str) -> dict[str, Any]:
    """The text properties under which these show as typed: no formulas, and fonts that have their characters."""
    others = {_font_with(letter) for text in texts for letter in text if not letter.isascii()}
    return {"parse_math": False, "usetex": False, "fontfamily": [FONT, *sorted(others - {FONT})]}


@cache
def _font_with(letter: str) -> str:
    regular = (font.name for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal"))
    names = {name for name in regular if "Last Resort" not in name}  # that one has a box for every character
    ranked = sorted(names, key=lambda name: (name != FONT, "Sans" not in name, "Mono" in name, name))
    return next((name for name in ranked if ord(letter) in _letters_of(name)), FONT)


@cache
def _letters_of(name: str) -> frozenset[int]:
    return frozenset(get_font(findfont(FontProperties(family=[name]))).get_charmap())


@dataclass(frozen=True)
class Canvas:
    figure: Figure
    axes: Axes
    key_top: float  # as a share of the figure's height

    @classmethod
    def of(
        cls, chart: Chart, height: float, *, left: float = 0.55, right: float = 0.2, above: float = 0.08
    ) -> "Canvas":
        """Sizes are in inches, and `height` is that of the plot alone."""
        width, below = chart.width, 0.5 if chart.axis else 0.3
        lines = _title_lines(chart)
        heading = 0.1 + 1.2 * LINE * len(lines)
        total = below + height + above + heading
        figure, text = Figure((width, total), facecolor="white"), "\n".join(lines)
        look: dict[str, Any] = {"va": "top", "size": SIZE + 1, "weight": "bold", "color": INK} | as_typed(text)
        figure.text(0.03 / width, 1 - 0.04 / total, text, **look)
        area = (left / width, below / total, 1 - (left + right) / width, height / total)
        axes = figure.add_axes(area, frame_on=False, axisbelow=True)
        # Fixed places for the names, since Matplotlib would otherwise measure every tick, even for an empty one.
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0.5, (0.05 - below) / height)
        axes.tick_params(left=False, bottom=False, length=0, pad=4, labelsize=SIZE, labelcolor=MUTED, grid_color=RULE)
        return cls(figure, axes, 1 - heading / total)

    @classmethod
    def of_rows(cls, chart: Chart, row: float) -> tuple["Canvas", Any]:
        """A plot with a labelled row for each place from the top down, and the rows' positions, at least 1 apart."""
        lines = [wrapped(printable(text), LABEL_LETTERS) for text in chart.places]
        left = 0.15 + LETTER * 1.1 * max(cell_len(line) for label in lines for line in label)
        tall = len(lines) > MANY_ROWS
        row = 0.19 if tall else 0.75 * row if len(lines) > 8 else row
        heights = np.maximum([(LINE * len(label) + (0.03 if len(label) == 1 else 0.12)) / row for label in lines], 1)
        places, above = heights.cumsum() - heights / 2, _key_layout(chart)[1] + (0.25 if tall else 0.08)
        canvas = cls.of(chart, max(row * heights.sum(), 0.7), left=left, right=0.25, above=above)
        texts = ["\n".join(label) for label in lines]
        canvas.axes.set_yticks(places, texts, ha="left", va="center", color=INK, **as_typed(*texts))
        canvas.axes.set_ylim(heights.sum(), 0)
        canvas.axes.tick_params(axis="y", pad=72 * (left - 0.03))
        canvas.axes.tick_params(axis="x", labeltop=tall)
        return canvas, places

    def named(self, chart: Chart, marks: Sequence[Any], extras: Mapping[str, Any] = {}) -> "Canvas":
        """With its axis's name, and a key to the series that were drawn."""
        self.axes.set_xlabel(printable(chart.axis), size=SIZE, color=MUTED, va="bottom", **as_typed(chart.axis))
        drawn = {printable(each.name): mark for each, mark in zip(chart.series, marks, strict=True)}
        if key := {name: mark for name, mark in (drawn | dict(extras)).items() if name and mark}:
            place = {"loc": "upper left", "bbox_to_anchor": (0, self.key_top), "ncols": _key_layout(chart)[0]}
            look: dict[str, Any] = {"frameon": False, "fontsize": SIZE, "labelcolor": MUTED, **place, **_KEY}
            for text in self.figure.legend(list(key.values()), list(key), **look).get_texts():
                text.set(**as_typed(*key))
        return self


def _key_layout(chart: Chart) -> tuple[int, float]:
    """The most columns in which the key fits across the chart, and the inches that its rows then take."""
    names = [series.name for series in chart.series if series.name]
    names += [reference[0]] if (reference := getattr(chart, "reference", None)) else []
    widths = np.array([0.36 + 0.9 * LETTER * cell_len(name) for name in names])
    tried = range(len(names), 1, -1)
    columns = next((n for n in tried if sum(map(max, np.array_split(widths, n))) <= chart.width + 0.1), 1)
    return columns, 1.4 * LINE * -(-len(names) // columns)


class Easel:
    """Hands out the same canvas again, wiped of its lines. Making axes and ticks is nearly half of a chart's cost."""

    def __init__(self) -> None:
        self._canvases: dict[object, Canvas] = {}

    def canvas(self, chart: Chart) -> Canvas:
        lines, above = _title_lines(chart), _key_layout(chart)[1] + 0.08
        if (shape := (len(lines), chart.width, above, bool(chart.axis), type(chart.places[0]))) not in self._canvases:
            self._canvases[shape] = Canvas.of(chart, 1.8 if chart.axis else 2.0, above=above)
        canvas = self._canvases[shape]
        for artist in (*canvas.axes.lines, *canvas.axes.collections, *canvas.figure.legends):
            artist.remove()
        canvas.figure.texts[0].set(text="\n".join(lines), **as_typed(*lines))
        return canvas


def _title_lines(chart: Chart) -> list[str]:
    return wrapped(printable(chart.title), int(chart.width / (1.25 * LETTER)))


def scale(axis: Axis, *, percent: bool, whole: bool = False) -> None:
    """Round ticks with grid lines, for an axis whose limits are set."""
    low, high = axis.get_view_interval()
    places = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high))
    places = places[(places >= low) & (places <= high)]
    size, unit = (0.01, "%") if percent else (1e6, "m") if high >= 1e6 else (1e3, "k") if high >= 1e4 else (1, "")
    axis.set_ticks(places, [f"{round(place / size, 8):z,g}{unit}" for place in places])
    axis.grid(True, linewidth=0.8)
