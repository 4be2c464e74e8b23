"""Many campaigns. The other methods are refitted only on request, as that costs far more than the run itself."""

from dataclasses import replace
from functools import partial

import polars as pl

from audiencekit import charts
from audiencekit.charts.drawing import reach as drawing
from audiencekit.display.blocks import ENDS, Block, Chart, Section, Table, Text, column, label
from audiencekit.display.styles import Style, counted
from audiencekit.display.vocabulary import METHODS
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.comparison import comparison_table
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.report import reach_parts, wording
from audiencekit.report.document import Report
from audiencekit.report.reach_blocks import (
    caveats,
    definitions,
    groups_title,
    printed_sections,
    shown_table,
    table_section,
    title_of,
    verdicts,
)
from audiencekit.report.reach_parts import MOST_CHARTED, OPTIONS, available, groupings
from audiencekit.report.reach_tables import TABLES, can_give, fits_of
from audiencekit.report.reach_tables import reach_table as table
from audiencekit.report.view import View

__all__ = ["OPTIONS", "printed", "report", "table"]

EXTRAS = ("checks", "segments", "frequency", "delivery", "build-up", "cost")
MOST_IN_FULL = 12  # campaigns that get every chart


def printed(result: CampaignReach, view: View) -> list[Section]:
    return printed_sections(result, view, result.digest())


def report(result: CampaignReach, view: View) -> Report:
    finding, overview = result.digest()
    assert isinstance(overview, Table)
    anchors = {name: f"campaign-{number}" for number, name in enumerate(result.fits, 1)}
    summary: list[Block] = [finding]
    if len(anchors) <= MOST_CHARTED:
        fitted = overview.frame.drop_nulls("incremental")
        summary += [
            Chart(partial(drawing.incremental, fitted, ["campaign"]), "Incremental reach of each campaign"),
            Chart(partial(drawing.split, fitted, ["campaign"]), "Reach of each campaign"),
        ]
    summary.append(replace(overview, links=[anchors.get(name) for name in overview.frame["campaign"]]))

    asked, usual = view.choice(TABLES), available(result, ("checks", "cost"))
    sections = [] if asked == "reach" else [table_section(result, view)]
    sections += [_beside_direct(result)] * (asked != "compare")
    sections += [table_section(result, View(name)) for name in usual if name != asked]
    in_full = len(anchors) <= MOST_IN_FULL
    sections.append(Section("Each campaign", [] if in_full else [Text(wording.MANY_CAMPAIGNS)]))
    sections += [Section(name, _campaign(fit, view, in_full), anchors[name]) for name, fit in result.fits.items()]
    return Report(
        "Incremental reach",
        f"{counted(len(overview.frame), 'campaign')} · {METHODS[fits_of(result)[0].method.name]}",
        summary,
        [*sections, reach_parts.sheets(result, view, EXTRAS)],
        [*reach_parts.method(result), *[definitions()] * bool(available(result, ["frequency"]))],
        reach_parts.record(result, view),
    )


def _beside_direct(result: CampaignReach) -> Section:
    """The chosen method beside the closed forms, which need no fit."""
    method = fits_of(result)[0].method.name

    def row(fit: ReachFit) -> pl.DataFrame:
        found = comparison_table(fit.campaign.data, {fit.method: fit.tabulator}, fit.groups()).iter_rows(named=True)
        return pl.DataFrame(
            [{each["method"] + end: each["incremental" + end] for each in found for end in ("", *ENDS)}]
        )

    columns = [
        column(name, METHODS[name], Style.SHARE, interval=True) for name in (method, "direct", "random_duplication")
    ]
    text = Text(" ".join([wording.BESIDE_DIRECT, *caveats(result, "compare")]))
    return Section(title_of("compare"), [text, Table(result.each(row), [label("campaign", "Campaign"), *columns])])


def _campaign(fit: ReachFit, view: View, in_full: bool) -> list[Block]:
    finding, context, _ = fit.digest()
    drawn: list[Block] = []
    tables: list[Block] = []
    for each, by in groupings(fit, view):
        shown, title = shown_table(fit, each, by), groups_title(fit, each, by)
        tables.append(replace(shown, caption=title, folded=True))
        if len(shown.frame) <= MOST_CHARTED and (in_full or not drawn):
            drawn.append(
                Chart(partial(charts.incremental, fit, by, targets=each.targets), f"Incremental reach: {title}")
            )
    for name, draw in (
        ("frequency", partial(charts.frequency, fit, up_to=view.up_to, tv=not fit.campaign.exposures[1].has_frequency)),
        ("build-up", partial(charts.build_up, fit, tv=False)),
        ("segments", partial(charts.deir_weights, fit)),
    ):
        if in_full and can_give(fit, name):
            drawn.append(Chart(draw, title_of(name)))
    for name in available(fit, ("segments", "frequency", "delivery", "build-up") if in_full else ("segments",)):
        tables.append(replace(shown_table(fit, View(name, up_to=view.up_to)), caption=name.capitalize(), folded=True))
    return [finding, context, *drawn, verdicts(fit), *tables]
