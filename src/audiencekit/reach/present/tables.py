"""The list of reach's tables, in the order of a report. The command reads it, so it loads no numerical library."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from audiencekit.display.blocks import Block, Table
from audiencekit.display.styles import Style
from audiencekit.errors import InputError
from audiencekit.reach.present import evidence, findings, media_charts, planning, scenarios, yardstick
from audiencekit.reach.present.table import GROUPED, ReachTable, bought
from audiencekit.reach.present.wording import column, combination_title, figure_title
from audiencekit.report.view import Breakdown, by_name

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.results.campaign_reach import CampaignReach
    from audiencekit.reach.results.reach_fit import ReachFit


def _between_targets(fit: "ReachFit", by: Breakdown, targets: Any) -> "pl.DataFrame":
    if by or not isinstance(targets, list | tuple) or len(targets) != 2:
        raise InputError("A difference needs two campaigns, or two targets and no breakdown. Give --target twice.")
    return fit.difference(*targets)


def _between_campaigns(result: "CampaignReach[ReachFit]", by: Breakdown, targets: Any) -> "pl.DataFrame":
    if len(campaigns := [*result.fits, *result.failures]) != 2:
        raise InputError(f"A difference needs two campaigns, not {len(campaigns)}. Choose them with --campaign.")
    return result.difference(campaigns[0], campaigns[1], by, targets=targets)


def _dashboard(result: Any, **options: Any) -> "pl.DataFrame":
    from audiencekit.reach.results.dashboard import dashboard

    return dashboard(result, **options)


def _with_sides(result: object, table: Table) -> list[Block]:
    return [replace(table, caption="{} less {}".format(*table.frame.select("first", "second").row(0)))]


REACH = ReachTable(
    "reach",
    "Incremental, TV, online, overlapping and net reach",
    [
        column("incremental", interval=True),
        *column.each("incremental_people index"),
        *column.each("tv online net share_of_online", spare=True),
        *column.each("panelists flag"),
    ],
    compute=lambda fit, **groups: fit.table(**groups),
    compute_many=lambda campaigns, **groups: campaigns.table(**groups),
    takes=GROUPED,
    places=["workbook"],
)
OVERLAPS = ReachTable(
    "overlaps",
    "The share reached by each combination of media, and by no other medium",
    [column("media", words=combination_title), *column.each("share share_people flag", interval=True)],
    takes=GROUPED,
    places=(),
    introduction="Everyone who was reached is in just one combination. Those under 0.1% are not listed.",
    charts=lambda fit, frame, view: [media_charts.overlap(fit, bought(view).targets)],
    finding=findings.overlaps,
)
DIFFERENCE = ReachTable(
    "difference",
    "The first less the second, for each figure",
    [column("figure", words=figure_title), column("difference", "Difference in points", interval=True)],
    compute=_between_targets,
    compute_many=_between_campaigns,
    takes=GROUPED,
    places=(),
    introduction="The first less the second, in points. An interval that leaves out 0 shows a credible difference.",
    show=_with_sides,
    show_many=_with_sides,
)
DASHBOARD = ReachTable(
    "dashboard",
    "Every figure, in one long table",
    [
        *column.each("window breakdown", spare=True),
        *column.each("group medium measure"),
        *(column(name, style=Style.NUMBER, spare=name != "value") for name in ("value", "low", "high")),
        column("flag"),
    ],
    compute=_dashboard,
    takes=(*GROUPED, "up_to"),
    places=(),
    whole=True,
)
TABLES = by_name(
    REACH,
    OVERLAPS,
    evidence.COMPARE,
    evidence.CHECKS,
    yardstick.AGAINST_NORMS,
    evidence.GAIN,
    evidence.SEGMENTS,
    evidence.CROSS_VALIDATION,
    planning.FREQUENCY,
    planning.DELIVERY,
    planning.BUILD_UP,
    planning.COST,
    scenarios.CURVES,
    scenarios.BEST_SPLIT,
    scenarios.WHAT_IF,
    yardstick.YARDSTICK,
    DIFFERENCE,
    DASHBOARD,
)
