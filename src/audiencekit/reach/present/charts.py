"""Reach's charts, each from the table of the same name."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from audiencekit.display import charts as ink
from audiencekit.display.charts import Bars, Chart, Lines, Ranges, Series, Simplex
from audiencekit.reach.methods import METHODS
from audiencekit.reach.present.wording import method_title

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.results.fit import Fit

_PARTS = {
    "tv_only": ("TV only", ink.BLUE),
    "both": ("Both", ink.SKY),
    "incremental": ("Online only (incremental)", ink.VERMILION),
}
_CURVES = {
    "net": ("Net", ink.INK, "s"),
    "tv": ("TV", ink.BLUE, "o"),
    "online": ("Online", ink.GREEN, "^"),
    "incremental": ("Incremental", ink.VERMILION, "D"),
    "gain": ("Gain from online", ink.VERMILION, "D"),
}
_MARKS = list(zip((ink.VERMILION, ink.BLUE, ink.GREEN, ink.ORANGE, ink.PURPLE, ink.SKY), "os^vPX", strict=True))


def titled(title: str, table: "pl.DataFrame", labels: Sequence[str]) -> tuple[str, list[str]]:
    if not labels:
        return title, ["Everyone"]
    return f"{title} by {' and '.join(labels)}", [", ".join(row) for row in table.select(labels).iter_rows()]


def split(table: "pl.DataFrame", labels: Sequence[str]) -> Chart:
    parts = [Series(words, table[name].to_list(), colour) for name, (words, colour) in _PARTS.items()]
    return Bars(*titled("Reach", table, labels), parts, "Share reached")


def incremental(table: "pl.DataFrame", labels: Sequence[str], everyone: float | None = None) -> Chart:
    flagged, spanned = table["flag"] != "", table["incremental_low"].is_not_null().any()
    series = [
        Series.of(name, table, "incremental", ink.VERMILION, "o", where=rows, hollow=rows is flagged)
        for name, rows in (("Estimate", ~flagged), ("Flagged", flagged))
    ]
    axis = "Share reached online only" + (", with 95% intervals" if spanned else "")
    reference = None if everyone is None or not labels else ("Everyone", everyone)
    return Ranges(*titled("Incremental reach", table, labels), series, axis, reference)


def methods(fit: "Fit", table: "pl.DataFrame", labels: Sequence[str]) -> Chart:
    """The paper's Figure 4.1. Lines join the levels only where they have an order, and fit side by side."""
    fitted = METHODS | {fit.method.name: fit.method}
    marks = {name: _MARKS[place % len(_MARKS)] for place, name in enumerate(fitted)}
    if not labels:
        names = table["method"]
        looks = {name: marks.get(name, (ink.MUTED, "D")) for name in names}
        series = [Series.of("", table, "incremental", *looks[n], where=names == n, hollow=n == "direct") for n in names]
        axis = "Everyone, with 95% intervals" if table["incremental_low"].is_not_null().any() else "Everyone"
        titles = [fitted[name].title if name in fitted else method_title(name) for name in names]
        return Ranges("Incremental reach by method", titles, series, axis)
    direct = table.filter(method="direct")
    title, levels = titled("Methods", direct, labels)
    letters = max(map(len, levels)) + 2
    ordered = any([each.name] == list(labels) for each in fit.campaign.data.cells.demographics if each.ordered)
    across = ordered and (letters * len(levels) <= 50 or letters <= 8)
    series = [Series.of(method_title("direct"), direct, "incremental", ink.INK, "D", hollow=True)]
    for name, mark in marks.items():
        if shares := table.filter(method=name)["incremental"].to_list():
            series.append(Series(fitted[name].title, shares, *mark, "solid" if across else ""))
    return Lines(title, levels, series) if across else Ranges(title, levels, series, "Incremental reach")


def weights(surface: "pl.DataFrame", chosen: Mapping[str, float]) -> Chart:
    """The simplex has the last two imputed data sets at two corners, and the rest at the third."""
    imputed = [name for name in chosen if name != "D0"][-2:]
    best = surface.sort("error").unique(imputed or "D0", keep="first").sort(imputed or "D0")
    errors = best["error"].to_numpy()
    excess = Series("Error above the least", list(errors / (errors.min() or 1) - (errors.min() > 0)), ink.BLUE)
    places = [[row[name] for name in imputed] for row in best.iter_rows(named=True)]
    corners = [" + ".join(name for name in chosen if name not in imputed), *imputed]
    return Simplex("DEIR's weights", places, [excess], corners=corners, chosen=[chosen[name] for name in imputed])


def frequency(table: "pl.DataFrame", *, tv: bool) -> Chart:
    title = "Reach by frequency" if tv else "Online frequency, on its own scale"
    return Lines(title, [f"{count}+" for count in table["exposures"]], _curves(table, tv), "Exposures")


def build_up(table: "pl.DataFrame", *, tv: bool) -> Chart:
    title = "Build-up of reach" if tv else "Online build-up, on its own scale"
    return Lines(title, [f"{day.day} {day:%b}" for day in table["week_ending"]], _curves(table, tv), "Week ending")


def _curves(table: "pl.DataFrame", tv: bool) -> list[Series]:
    shown = (name for name in _CURVES if name in table.columns and (tv or name not in ("tv", "net")))
    return [Series.of(_CURVES[name][0], table, name, *_CURVES[name][1:], "solid") for name in shown]
