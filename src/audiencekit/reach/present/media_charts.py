"""The charts of any number of media, from tables that have a row for each medium."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from audiencekit.display import charts as ink
from audiencekit.display.charts import Bars, Chart, Lines, Ranges, Series, Venn
from audiencekit.reach.present.charts import titled
from audiencekit.reach.present.wording import combination_title, own_title

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.model.targets import Targets
    from audiencekit.reach.results.fit import Fit

# A medium has the same colour and marker in every chart.
COLOURS = (
    ink.BLUE,
    ink.VERMILION,
    ink.GREEN,
    ink.ORANGE,
    ink.PURPLE,
    ink.SKY,
    "#7B4B2A",
    ink.GREY,
    "#4B3A8F",
    "#B5B82B",
)
MARKERS = "o^Dv<>PX*h"
MOST_COMBINATIONS = 12


def stacked(table: "pl.DataFrame", labels: Sequence[str]) -> Chart:
    """What each medium added, for each group. For everyone, a bar for each medium shows the reach so far."""
    each = table.partition_by("medium")
    names, added = [own_title(rows["medium"][0]) for rows in each], [rows["incremental"].to_list() for rows in each]
    title, places = titled("Incremental reach", each[0], labels)
    if not labels:
        title, places = "Net reach as each medium is added", [names[0], *(f"+ {name}" for name in names[1:])]
        added = [[0.0] * place + shares * (len(each) - place) for place, shares in enumerate(added)]
    return Bars(title, places, list(map(Series, names, added, COLOURS)), "Share reached")


def unique(table: "pl.DataFrame", labels: Sequence[str] = ()) -> Chart:
    titles = table["medium"].replace({name: own_title(name) for name in table["medium"]})
    _, places = titled("", table.with_columns(titles), [*labels, "medium"])
    parts = [
        Series("By it alone", table["unique"].to_list(), ink.INK),
        Series("By another too", (table["reach"] - table["unique"]).to_list(), ink.GREY),
    ]
    return Bars("Each medium's reach", places, parts, "Share reached")


def nets(table: "pl.DataFrame") -> "pl.DataFrame":
    """The last medium's rows, with only the flags that bear on net reach."""
    rows = table.filter(medium=table["medium"][-1])
    return rows.with_columns(rows["flag"].replace("mostly model: few incremental panelists", ""))


def net(table: "pl.DataFrame", labels: Sequence[str], everyone: float | None = None) -> Chart:
    rows = nets(table)
    flagged = rows["flag"] != ""
    series = [
        Series.of(name, rows, "net", ink.INK, "s", where=where, hollow=where is flagged)
        for name, where in (("Estimate", ~flagged), ("Flagged", flagged))
    ]
    axis = "Share reached by any medium" + (", with 95% intervals" if rows["net_low"].is_not_null().any() else "")
    return Ranges(
        *titled("Net reach", rows, labels), series, axis, None if everyone is None else ("Everyone", everyone)
    )


def overlap(fit: "Fit", targets: "Targets | None" = None) -> Chart:
    """A Venn diagram for two or three media, and otherwise the largest combinations."""
    table = fit.overlaps(targets=targets, least=0)
    if len(fit.media) in (2, 3):
        shares, names = dict(table.select("media", "share").iter_rows()), fit.combinations()
        series, circles = Series("", [shares[name] for name in names], ink.BLUE), map(own_title, fit.media)
        places = list(map(combination_title, names))
        return Venn("Overlap", places, [series], circles=list(zip(circles, COLOURS, strict=False)))
    places, values = list(map(combination_title, table["media"])), table["share"].to_list()
    if len(places) > MOST_COMBINATIONS + 1:
        places = [*places[:MOST_COMBINATIONS], f"{len(places) - MOST_COMBINATIONS:,} others"]
        values = [*values[:MOST_COMBINATIONS], sum(values[MOST_COMBINATIONS:])]
    return Bars("Overlap", places, [Series("", values, ink.BLUE)], "Share reached by these and no others")


def frequency(media: Sequence[str], table: "pl.DataFrame") -> Chart:
    steps = [f"{count}+" for count in table["exposures"].unique().sort()]
    return Lines("Reach by frequency", steps, _curves(media, table), "Exposures")


def build_up(media: Sequence[str], table: "pl.DataFrame") -> Chart:
    weeks = [f"{day.day} {day:%b}" for day in table["week_ending"].unique().sort()]
    return Lines("Build-up of reach", weeks, _curves(media, table), "Week ending")


def _curves(media: Sequence[str], table: "pl.DataFrame") -> list[Series]:
    curves = [
        Series.of(own_title(medium), rows, "reach", colour, marker, "solid")
        for medium, colour, marker in zip(media, COLOURS, MARKERS, strict=False)
        if len(rows := table.filter(medium=medium))
    ]
    if len(curves) == len(media) > 1:
        curves.insert(0, Series.of("All media", table.filter(medium=media[-1]), "net", ink.INK, "s", "solid"))
    return curves
