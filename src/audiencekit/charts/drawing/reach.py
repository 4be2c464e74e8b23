"""Charts of reach, each from a table of the same name."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from rich.cells import cell_len

from audiencekit.charts.drawing import canvas as ink
from audiencekit.charts.drawing.canvas import Canvas, as_typed, bars, from_zero, points, scale, spaced, values
from audiencekit.display.styles import printable
from audiencekit.display.vocabulary import METHODS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AXIS_LETTERS = 50  # that fit side by side under a chart
MEDIA = {
    "net": ("Net", ink.INK, "s"),
    "tv": ("TV", ink.BLUE, "o"),
    "online": ("Online", ink.GREEN, "^"),
    "incremental": ("Incremental", ink.VERMILION, "D"),
    "gain": ("Gain from online", ink.VERMILION, "D"),
}
MARKS = {
    "bayes": (ink.VERMILION, "o"),
    "deir": (ink.BLUE, "s"),
    "panel_only": (ink.GREEN, "^"),
    "fusion": (ink.ORANGE, "v"),
    "odds_ratio_fusion": (ink.PURPLE, "P"),
}


def _row_names(table: pl.DataFrame, labels: Sequence[str]) -> list[str]:
    return [", ".join(row) for row in table.select(labels).iter_rows()] if labels else ["Everyone"]


def _by(title: str, labels: Sequence[str]) -> str:
    return f"{title} by {' and '.join(labels)}" if labels else title


def split(table: pl.DataFrame, labels: Sequence[str]) -> "Figure":
    canvas, rows = Canvas.of_rows(_by("Reach", labels), _row_names(table, labels), key_rows=1)
    axes, start, key = canvas.axes, np.zeros(len(table)), {}
    for name, words, colour in (
        ("tv_only", "TV only", ink.BLUE),
        ("both", "Both", ink.SKY),
        ("incremental", "Online only (incremental)", ink.VERMILION),
    ):
        key[words] = axes.barh(rows, values(table, name), 0.62 if labels else 0.45, start, color=colour)
        start = start + values(table, name)
    axes.set_xlim(0, min(from_zero(start)[1], 1))
    scale(axes.xaxis, percent=True)
    canvas.name_x("Share reached")
    canvas.key(key)
    return canvas.figure


def incremental(table: pl.DataFrame, labels: Sequence[str], everyone: float | None = None) -> "Figure":
    canvas, rows = Canvas.of_rows(_by("Incremental reach", labels), _row_names(table, labels), key_rows=1)
    axes = canvas.axes
    share, low, high = (values(table, f"incremental{end}") for end in ("", "_low", "_high"))
    flagged = (table["flag"] != "").to_numpy()
    span = bars(axes, rows, low, high, upright=False, color=ink.VERMILION, alpha=0.35, linewidth=4)
    key = {"Estimate": points(axes, share[~flagged], rows[~flagged], ink.VERMILION)}
    if not np.isnan(low).all():
        key["95% interval"] = span
    if flagged.any():
        key["Flagged"] = points(axes, share[flagged], rows[flagged], ink.VERMILION, hollow=True)
    if everyone is not None:
        key["Everyone"] = axes.axvline(everyone, color=ink.MUTED, linewidth=1, linestyle=(0, (3, 2)), zorder=1.9)
    axes.set_xlim(from_zero(share, high, np.array([everyone or 0])))
    scale(axes.xaxis, percent=True)
    canvas.name_x("Share reached online only")
    canvas.key(key)
    return canvas.figure


def methods_overall(table: pl.DataFrame) -> "Figure":
    canvas, rows = Canvas.of_rows("Incremental reach by method", [METHODS[name] for name in table["method"]], row=0.27)
    share, low, high = (values(table, f"incremental{end}") for end in ("", "_low", "_high"))
    for row, name in enumerate(table["method"]):
        colour, marker = MARKS.get(name, (ink.MUTED, "D"))
        bars(canvas.axes, rows[[row]], low[[row]], high[[row]], upright=False, color=colour, alpha=0.35, linewidth=4)
        points(canvas.axes, share[row], rows[row], colour, marker, hollow=name == "direct")
    canvas.axes.set_xlim(from_zero(share, high))
    scale(canvas.axes.xaxis, percent=True)
    canvas.name_x("Everyone, with 95% intervals" if not np.isnan(low).all() else "Everyone")
    return canvas.figure


def methods(table: pl.DataFrame, labels: Sequence[str], *, ordered: bool) -> "Figure":
    """The paper's Figure 4.1. Lines join the levels only where they have an order."""
    direct = table.filter(method="direct")
    names, title = _row_names(direct, labels), _by("Methods", labels)
    shown = [name for name in MARKS if name in table["method"]]
    letters = max(cell_len(printable(name)) for name in names) + 2
    across = ordered and (letters * len(names) <= AXIS_LETTERS or letters <= 8)
    key_rows, many = 1 + len(shown) // 3, len(names) > ink.MANY_ROWS
    if across:
        canvas, places = Canvas.of(title, 2.0, below=0.3, key_rows=key_rows), np.arange(len(names), dtype=float)
    else:
        canvas, places = Canvas.of_rows(title, names, row=0.65 if len(names) <= 6 else 0.5, key_rows=key_rows)
    axes, size = canvas.axes, 3.5 if many else 4.5

    low, high = values(direct, "incremental_low"), values(direct, "incremental_high")
    offsets = np.linspace(-0.3, 0.3, len(shown) + 1) * (not across and not many)
    bars(axes, places + offsets[0], low, high, upright=across, color=ink.GREY, alpha=0.45, linewidth=size * 0.8)
    key = {}
    for name, offset in zip(["direct", *shown], offsets, strict=True):
        colour, marker = MARKS.get(name, (ink.INK, "D"))
        share = values(table.filter(method=name), "incremental")
        x, y = (places, share) if across else (share, places + offset)
        mark = key[METHODS[name]] = points(axes, x, y, colour, marker, size, hollow=name == "direct")
        mark.set(
            markevery=5 if across and many and name != "direct" else None,
            zorder=3 if name == "direct" else 2.5,
            linewidth=1.2,
            linestyle="-" if across and name != "direct" else "none",
        )

    limits = from_zero(values(table.filter(pl.col("method").is_in(shown)), "incremental"), high)
    if across:
        ticks = spaced(len(names), AXIS_LETTERS // letters)
        texts = [printable(names[place]) for place in ticks]
        axes.set_xticks(ticks, texts, color=ink.INK, **as_typed(*texts))
        axes.set(xlim=(-0.5, len(names) - 0.5), ylim=limits)
    else:
        axes.hlines((places[1:] + places[:-1]) / 2, *limits, color=ink.RULE, linewidth=0.8)
        axes.set_xlim(limits)
        canvas.name_x("Incremental reach")
    scale(axes.yaxis if across else axes.xaxis, percent=True)
    canvas.key(key, columns=3)
    return canvas.figure


def weights(surface: pl.DataFrame, chosen: Mapping[str, float]) -> "Figure":
    """The simplex has the last two imputed data sets at two corners, and the rest at the third."""
    imputed = [name for name in chosen if name != "D0"][-2:]
    corners = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    best = surface.group_by(imputed or "D0").agg(pl.min("error")).sort(pl.all())
    errors = values(best, "error")
    places = best.select(imputed).to_numpy().reshape(len(best), len(imputed)) @ corners[1 : 1 + len(imputed)]
    choice = np.array([chosen[name] for name in imputed]) @ corners[1 : 1 + len(imputed)]

    canvas = Canvas.of("DEIR's weights", 2.7, left=0.2, right=1.25, below=0.1)
    axes = canvas.axes
    axes.fill(*corners[: 1 + len(imputed)].T, facecolor="#f4f6f8", edgecolor=ink.GREY, linewidth=0.8)
    excess = 100 * (errors / (errors.min() or 1) - (errors.min() > 0))
    dots = axes.scatter(
        places[:, 0], places[:, 1], c=excess, s=110, cmap="cividis", edgecolors="white", linewidths=0.6, zorder=2
    )
    axes.scatter(choice[0], choice[1], s=300, facecolors="none", edgecolors=ink.VERMILION, linewidths=2, zorder=3)
    rest = " + ".join(name for name in chosen if name not in imputed)
    for name, (x, y) in zip([rest, *imputed], corners, strict=False):
        axes.text(x, y + (0.07 if y else -0.1), name, ha="center", va="center", size=ink.SIZE, color=ink.INK)
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.16, 1), aspect="equal", xticks=[], yticks=[])
    bar = canvas.figure.colorbar(dots, cax=canvas.figure.add_axes((0.76, 0.15, 0.025, 0.65)), format="{x:.3g}%")
    bar.solids.set_rasterized(False)  # type: ignore[union-attr]
    bar.solids.set_edgecolor("face")  # type: ignore[union-attr]
    bar.set_label("Error above the least", size=ink.SIZE, color=ink.MUTED)
    bar.ax.tick_params(length=0, labelsize=ink.SIZE, labelcolor=ink.MUTED)
    bar.ax.set_frame_on(False)
    return canvas.figure


def frequency(table: pl.DataFrame, *, tv: bool) -> "Figure":
    steps = [f"{count}+" for count in table["exposures"]]
    return _curves(
        table, "Reach by frequency" if tv else "Online frequency, on its own scale", tv, steps, "Exposures", 10
    )


def build_up(table: pl.DataFrame, *, tv: bool) -> "Figure":
    steps = [f"{day.day} {day:%b}" for day in table["week_ending"]]
    return _curves(
        table, "Build-up of reach" if tv else "Online build-up, on its own scale", tv, steps, "Week ending", 6
    )


def _curves(table: pl.DataFrame, title: str, tv: bool, steps: Sequence[str], name: str, most_ticks: int) -> "Figure":
    canvas = Canvas.of(title, 2.1, key_rows=1)
    axes, places, key = canvas.axes, np.arange(len(steps)), {}
    present = [figure for figure in MEDIA if figure in table.columns and (tv or figure not in ("tv", "net"))]
    for figure in present:
        words, colour, marker = MEDIA[figure]
        share, low, high = (values(table, figure + end) for end in ("", "_low", "_high"))
        axes.fill_between(places, low, high, color=colour, alpha=0.18, linewidth=0)
        every = spaced(len(steps), 20).step
        key[words] = axes.plot(places, share, color=colour, marker=marker, markersize=3.5, markevery=every)[0]
    ticks = spaced(len(steps), most_ticks)
    axes.set_xticks(ticks, [steps[place] for place in ticks])
    axes.set_ylim(from_zero(*(values(table, figure + end) for figure in present for end in ("", "_high"))))
    scale(axes.yaxis, percent=True)
    canvas.name_x(name)
    canvas.key(key)
    return canvas.figure
