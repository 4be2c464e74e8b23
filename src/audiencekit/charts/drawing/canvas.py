"""What all charts share: colours, the frame around the plot, and the handling of users' text.

Margins are worked out here from the length of the text. A layout engine would draw every chart twice.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from rich.cells import cell_len

from audiencekit.display.styles import printable
from audiencekit.display.text import wrapped
from audiencekit.stats.arrays import FloatArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, SKY, GREEN, VERMILION, ORANGE, PURPLE = "#0072B2", "#56B4E9", "#009E73", "#D55E00", "#E69F00", "#CC79A7"
INK, MUTED, GREY, RULE = "#1c2733", "#566270", "#8c96a1", "#e2e6ea"

FONT, SIZE = "DejaVu Sans", 9
WIDTH = 4.6  # inches: two charts fit across a laptop or a page, and one across a phone
LINE, LETTER = 0.16, 0.075  # inches that text of SIZE takes
LABEL_LETTERS = 22
MANY_ROWS = 20


def values(frame: pl.DataFrame, name: str) -> FloatArray:
    """A column with NaN for null, which Matplotlib leaves undrawn."""
    return frame[name].cast(pl.Float64).to_numpy()


def as_typed(*texts: str) -> dict[str, Any]:
    """The text properties under which these show as typed: no formulas, and fonts that have their characters."""
    others = {_font_with(letter) for text in texts for letter in text if not letter.isascii()}
    return {"parse_math": False, "usetex": False, "fontfamily": [FONT, *sorted(others - {FONT})]}


@cache
def _font_with(letter: str) -> str:
    return next((name for name in _font_names() if ord(letter) in _letters_of(name)), FONT)


@cache
def _font_names() -> list[str]:
    from matplotlib.font_manager import fontManager

    regular = (font.name for font in fontManager.ttflist if (font.weight, font.style) == (400, "normal"))
    names = {name for name in regular if "Last Resort" not in name}  # that one has a box for every character
    return sorted(names, key=lambda name: (name != FONT, "Sans" not in name, "Mono" in name, name))


@cache
def _letters_of(name: str) -> frozenset[int]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    return frozenset(get_font(findfont(FontProperties(family=[name]))).get_charmap())


@dataclass(frozen=True)
class Canvas:
    figure: "Figure"
    axes: "Axes"
    key_top: float  # as a share of the figure's height

    @classmethod
    def of(
        cls,
        title: str,
        height: float,
        *,
        width: float = WIDTH,
        left: float = 0.55,
        right: float = 0.25,
        below: float = 0.5,
        above: float = 0.08,
        key_rows: int = 0,
    ) -> "Canvas":
        """Sizes are in inches, and `height` is that of the plot alone."""
        from matplotlib.figure import Figure

        lines = _title_lines(title, width)
        heading = 0.1 + 1.2 * LINE * len(lines)
        total = below + height + above + key_rows * 1.4 * LINE + heading
        figure = Figure((width, total), facecolor="white")
        text = "\n".join(lines)
        figure.text(
            0.03 / width, 1 - 0.04 / total, text, va="top", size=SIZE + 1, weight="bold", color=INK, **as_typed(text)
        )
        axes = figure.add_axes(
            (left / width, below / total, 1 - (left + right) / width, height / total), frame_on=False
        )
        axes.set_axisbelow(True)
        # Fixed places for the names, since Matplotlib would otherwise measure every tick, even for an empty one.
        axes.set_title("", y=1)
        axes.xaxis.set_label_coords(0.5, (0.05 - below) / height)
        axes.yaxis.set_label_coords((0.2 - left) / (width - left - right), 0.5)
        axes.tick_params(left=False, bottom=False, length=0, pad=4, labelsize=SIZE, labelcolor=MUTED, grid_color=RULE)
        return cls(figure, axes, 1 - heading / total)

    @classmethod
    def of_rows(
        cls, title: str, labels: Sequence[str], *, row: float = 0.3, key_rows: int = 0
    ) -> tuple["Canvas", FloatArray]:
        """A plot with a labelled row for each group from the top down, and the rows' places, at least 1 apart."""
        lines = [wrapped(printable(text), LABEL_LETTERS) for text in labels]
        left = 0.15 + LETTER * 1.1 * max(cell_len(line) for label in lines for line in label)
        tall = len(labels) > MANY_ROWS
        row = 0.19 if tall else row
        heights = np.maximum([(LINE * len(label) + (0.03 if len(label) == 1 else 0.12)) / row for label in lines], 1)
        places = heights.cumsum() - heights / 2
        canvas = cls.of(
            title, max(row * heights.sum(), 0.7), left=left, above=0.25 if tall else 0.08, key_rows=key_rows
        )
        texts = ["\n".join(label) for label in lines]
        canvas.axes.set_yticks(places, texts, ha="left", va="center", color=INK, **as_typed(*texts))
        canvas.axes.set_ylim(heights.sum(), 0)
        canvas.axes.tick_params(axis="y", pad=72 * (left - 0.03))
        canvas.axes.tick_params(axis="x", labeltop=tall)
        return canvas, places

    def key(self, entries: Mapping[str, Any], columns: int = 4) -> None:
        names = [printable(name) for name in entries]
        spacing = {
            "handlelength": 1.3,
            "handletextpad": 0.4,
            "columnspacing": 1.4,
            "borderaxespad": 0,
            "borderpad": 0.2,
        }
        legend = self.figure.legend(
            list(entries.values()),
            names,
            loc="upper left",
            bbox_to_anchor=(0, self.key_top),
            ncols=columns,
            frameon=False,
            fontsize=SIZE,
            labelcolor=MUTED,
            **spacing,
        )
        for text in legend.get_texts():
            text.set(**as_typed(*names))

    def name_x(self, text: str) -> None:
        self.axes.set_xlabel(printable(text), size=SIZE, color=MUTED, va="bottom", **as_typed(text))


class Easel:
    """Hands out the same canvas again, wiped of its lines. Making axes and ticks is nearly half of a chart's cost.

    For many like charts, each of which is saved before the next is drawn.
    """

    def __init__(self) -> None:
        self._canvases: dict[object, Canvas] = {}

    def canvas(self, title: str, height: float, width: float, **margins: Any) -> Canvas:
        lines = _title_lines(title, width)
        if (shape := (len(lines), height, width, *margins.items())) not in self._canvases:
            self._canvases[shape] = Canvas.of(title, height, width=width, **margins)
        canvas = self._canvases[shape]
        for artist in (*canvas.axes.lines, *canvas.figure.legends):
            artist.remove()
        canvas.figure.texts[0].set(text="\n".join(lines), **as_typed(*lines))
        return canvas


def _title_lines(title: str, width: float) -> list[str]:
    return wrapped(printable(title), int(width / (1.25 * LETTER)))


def scale(axis: "Axis", *, percent: bool = False, ticks: int = 6) -> None:
    """Round ticks with grid lines, for an axis whose limits are set."""
    from matplotlib.ticker import MaxNLocator

    low, high = axis.get_view_interval()
    places = np.asarray(MaxNLocator(ticks, steps=[1, 2, 5, 10]).tick_values(low, high))
    places = places[(places >= low) & (places <= high)]
    size, unit = (0.01, "%") if percent else (1e6, "m") if high >= 1e6 else (1e3, "k") if high >= 1e4 else (1, "")
    axis.set_ticks(places, [f"{round(place / size, 8):z,g}{unit}" for place in places])
    axis.grid(True, linewidth=0.8)


def from_zero(*columns: FloatArray) -> tuple[float, float]:
    """Limits that hold these shares, with room for a marker at either end."""
    most = float(np.nanmax(np.concatenate([*columns, [0]]))) or 0.01
    return -0.02 * most, 1.05 * most


def spaced(count: int, most: int) -> range:
    """The places of at most `most` labels, evenly spread."""
    return range(0, count, -(-count // most))


def bars(axes: "Axes", at: Any, low: FloatArray, high: FloatArray, *, upright: bool, **style: Any) -> Any:
    """Intervals, as one broken line, which is several times quicker to draw than a line for each."""
    across = np.repeat(np.asarray(at, float), 3)
    along = np.column_stack([low, high, np.full(len(low), np.nan)]).ravel()
    return axes.plot(*((across, along) if upright else (along, across)), solid_capstyle="butt", **style)[0]


def points(
    axes: "Axes", x: Any, y: Any, colour: str, marker: str = "o", size: float = 5.5, *, hollow: bool = False
) -> Any:
    fill = "white" if hollow else colour
    return axes.plot(x, y, linestyle="none", marker=marker, markersize=size, color=colour, markerfacecolor=fill)[0]
