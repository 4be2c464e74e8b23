"""Reach curves, what-ifs and best splits."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from audiencekit.display.blocks import Block, Finding, Table, Text, Vocabulary
from audiencekit.display.charts import INK, Chart, Lines, Series
from audiencekit.display.styles import ENDS, Style, in_words, share_decimals
from audiencekit.reach.present.findings import everyone
from audiencekit.reach.present.media_charts import COLOURS
from audiencekit.reach.present.table import GROUPED, ReachTable
from audiencekit.reach.present.wording import column, figure_title, own_title, sentence
from audiencekit.report.view import EVERYWHERE

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.results.best_split import BestSplit
    from audiencekit.reach.results.fit import Fit

COLUMNS = Vocabulary(
    {
        Style.SHARE: "actual what_if reach actual_reach share",
        Style.POINTS: "change gain",
        Style.MONEY: "spend actual_spend budget",
        Style.HUNDREDTHS: "factor",
        Style.PEOPLE: "*_people",
    },
    {"factor": "Times the actual", "change": "Change in points", "change_people": "People", "share": "Of the budget"},
)
MEDIUM = column("medium", words=lambda name: "Whole plan" if name == "whole plan" else own_title(name))
_MEANING = (
    "More or less weight in the same weeks, on the same schedule and at the same prices. More weeks is a different"
    " question."
)


def in_factors(factors: Mapping[str, float]) -> str:
    return ", ".join(f"{own_title(name)} × {factor:.2f}" for name, factor in factors.items())


def provisos(fit: "Fit") -> list[str]:
    """What a reader must know of figures that are not simply the panels'."""
    said, matched = [], {name: float(fit.scaling.matched[fit.media.index(name)]) for name in fit.official.matched}
    if fit.scenario:
        said.append(f"This is a what-if, not the actual campaign: {in_factors(fit.scenario)}.")
    if matched:
        scaled = in_factors({name: factor for name, factor in matched.items() if factor != 1})
        said.append(
            f"The {'actual campaign is' if fit.scenario else 'figures are'} matched to the official ones for "
            + ", ".join(map(own_title, matched))
            + (f", by multiplying the delivery that the panel saw: {scaled}." if scaled else ".")
        )
    return said


def curve_charts(fit: "Fit", frame: "pl.DataFrame") -> Iterator[Chart]:
    """A chart for each curve, since media differ too much in size to share an axis."""
    colours = dict(zip(fit.media, COLOURS, strict=False))
    for rows in frame.partition_by("medium"):
        name, beyond = rows["medium"][0], rows["extrapolated"]
        colour, axis = colours.get(name, INK), "grps" if rows["spend"].has_nulls() else "spend"
        series = [
            Series.of("Measured", rows, "reach", colour, "", "solid", where=~beyond),
            Series.of("Extrapolated", rows, "reach", colour, "", "dashed", where=beyond.shift(-1, fill_value=True)),
            Series(
                "What-if" if fit.scenario else "Actual",
                rows["reach"].set(rows["factor"] != 1, None).to_list(),
                colour,
                "o",
            ),
        ]
        title = f"Reach of {own_title(name)}" if name in colours else "Net reach of the whole plan"
        unit, words = (1e6, ", in millions") if rows[axis][-1] > 1e5 else (1, "")
        yield Lines(title, (rows[axis] / unit).to_list(), series, f"Spend{words}" if axis == "spend" else "GRPs")


def split_blocks(best: "BestSplit[Fit]", currency: str = "", caption: str = "") -> list[Block]:
    def money(amount: float) -> str:
        return currency + in_words(amount, 3)

    decimals = share_decimals([max(abs(best.gain), 0.001)])
    what = "net reach" + (f" at {best.at_least}+" if best.at_least > 1 else "")
    what += f" among {best.target or everyone(best.what_if)}"
    gain = f"{100 * best.gain:z.{decimals}f} points"
    if best.gain_low is not None and best.gain_high is not None:
        gain += f", 95% interval {100 * best.gain_low:z.{decimals}f} to {100 * best.gain_high:z.{decimals}f}"
    budget = money(best.budget)
    if best.credible is False:
        said = [
            f"No split of {budget} is credibly better than the actual one for {what}.",
            f"The likeliest adds {gain}.",
        ]
    else:
        change = "+" * (best.gain > 0) + gain
        said = [f"Against the actual proportions, the best split of {budget} changes {what} by {change}."]
    if best.wanted is not None:
        span = ""
        if best.budget_low is not None:
            high = "or more" if best.budget_high is None else f"to {money(best.budget_high)}"
            span = f", 95% interval {money(best.budget_low)} {high}"
        said.insert(0, f"The least spend for {best.wanted:.1%} {what} is {budget}{span}.")
    spent = money(sum(best.actual_spend.values()))
    said.append(f"It would reach {best.reach:.1%}, where the actual {spent} reached {best.actual_reach:.1%}.")
    table = Table(best.table(), [MEDIUM, *COLUMNS.each("actual_spend spend factor share")], caption, currency=currency)
    return [Finding(said[0]), Text(" ".join([*said[1:], *best.notes])), table]


def _shown_changes(fit: "Fit", table: Table) -> Iterator[Block]:
    """Each medium's reach and the campaign's net reach. The workbook has every figure."""
    frame = table.frame
    if "medium" in frame.columns:
        is_net = (frame["figure"] == "net") & (frame["medium"] == fit.media[-1])
        frame = frame.with_columns(frame["medium"].set(is_net, "whole plan")).filter(
            is_net | (frame["figure"] == "reach")
        )
    if "scenario" not in frame.columns:
        yield replace(table, frame=frame)
        return
    for name, scenario in fit.what_ifs().items():
        caption = f"{name}: {in_factors(scenario.scenario) or 'as delivered'}"
        caption += f". {table.caption}" if table.caption else ""
        yield replace(table, frame=frame.filter(scenario=name).drop("scenario"), caption=caption)


def _splits(fit: "Fit") -> "dict[str, BestSplit[Fit]]":
    return fit.best_splits() or {"Best split": fit.best_split()}


def _shown_splits(fit: "Fit", table: Table) -> Iterator[Block]:
    for name, best in (splits := _splits(fit)).items():
        caption = f"{name}, for {best.target or everyone(fit)}." if len(splits) > 1 else ""
        yield from split_blocks(best, table.currency, caption)


def _stacked_splits(fit: "Fit") -> "pl.DataFrame":
    from audiencekit.reach.results.changes import stacked

    return stacked({name: best.table() for name, best in _splits(fit).items()})


def _points(change: float) -> str:
    return f"{100 * change:+.{share_decimals([max(abs(change), 0.001)])}f} points"


def _curves_finding(fit: "Fit", table: Table) -> str:
    reach = dict(table.frame.filter(medium=table.frame["medium"][-1]).select("factor", "reach").iter_rows())
    if 1.5 not in reach:
        return ""
    less, more = (_points(reach[factor] - reach[1]) for factor in (0.5, 1.5))
    return f"The plan's reach would change by {less} with half the delivery, and by {more} with half as much again."


def _changes_finding(fit: "Fit", table: Table) -> str:
    rows = table.frame.filter(figure="net")
    rows = rows.filter(medium=fit.media[-1]) if "medium" in rows.columns else rows
    row = rows.sort("change").row(-1, named=True)
    name = f'The highest of these, "{row["scenario"]}",' if len(rows) > 1 else "The what-if"
    said = f"{name} would take net reach to {row['what_if']:.1%}, a change of {_points(row['change'])}"
    # A best split's own section has the wider interval that allows for its having been chosen.
    if row["change_low"] is not None and row.get("scenario") not in fit.best_splits():
        said += ", 95% interval " + " to ".join(_points(row["change" + end]).split()[0] for end in ENDS)
    return f"{said}."


CURVES = ReachTable(
    "curves",
    "Reach against GRPs and spend, for each medium and for the whole plan",
    [
        MEDIUM,
        COLUMNS("factor", style=Style.HUNDREDTHS),
        *column.each("grps spend reach", interval=True),
        column("extrapolated"),
    ],
    takes=GROUPED,
    available=lambda fit: any(exposure.has_frequency for exposure in fit.campaign.exposures),
    many="asked",
    title="Reach curves",
    introduction=f"{_MEANING} Up to the actual delivery a curve is measured, and beyond it extrapolated. The whole plan"
    " moves every medium that has counts, in proportion.",
    finding=_curves_finding,
    charts=lambda fit, frame, view: curve_charts(fit, frame),
    show=lambda fit, table: [replace(table, caption="The figures", folded=True)],
)
WHAT_IF = ReachTable(
    "what-if",
    "Each what-if beside the actual campaign",
    [
        column("scenario", style=Style.TEXT),
        MEDIUM,
        column("figure", words=lambda name: sentence(name if name in ("incremental", "net") else figure_title(name))),
        *COLUMNS.each("actual what_if change change_people", interval=True),
        column("flag"),
    ],
    compute=lambda fit, **groups: fit.changes(**groups),
    takes=GROUPED,
    available=lambda fit: bool(fit.scenario or fit.scenarios),
    places=EVERYWHERE,
    many="asked",
    title="What if",
    introduction=_MEANING,
    finding=_changes_finding,
    show=_shown_changes,
)
BEST_SPLIT = ReachTable(
    "best-split",
    "The split of the budget that reaches most",
    COLUMNS.each("actual_spend spend factor share budget reach gain actual_reach"),
    compute=_stacked_splits,
    available=lambda fit: bool(fit.best_splits()),
    places=EVERYWHERE,
    many="asked",
    sheet="Best split",
    terms=[("The gain's interval", "It allows for the split having been chosen on the same panel.")],
    show=_shown_splits,
)
