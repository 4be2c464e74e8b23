"""The media planner's tables."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from audiencekit.display.blocks import Block, Table, Text
from audiencekit.display.styles import Style, in_words
from audiencekit.reach.present import charts, findings
from audiencekit.reach.present.table import GROUPED, ReachTable
from audiencekit.reach.present.wording import column, medium_title
from audiencekit.report.view import EVERYWHERE

if TYPE_CHECKING:
    from audiencekit.reach.results.reach_fit import ReachFit


def _yes_or_no(fit: "ReachFit") -> list[str]:
    media = zip(map(medium_title, fit.campaign.data.media), fit.campaign.exposures, strict=True)
    note = "{} is left out, and so is net, since no panelist has more than one exposure to it."
    return [note.format(name) for name, exposure in media if exposure.is_yes_no]


def _scales(fit: "ReachFit") -> list[bool]:
    """With TV and then, if both media have counts, without it."""
    return [True] if _yes_or_no(fit) else [True, False]


def _has_frequency(fit: "ReachFit") -> bool:
    return any(exposure.has_frequency for exposure in fit.campaign.exposures)


def _is_dated(fit: "ReachFit") -> bool:
    from audiencekit.reach.planner.steps import MOST_WEEKS

    period, dated = fit.campaign.period, all(each.first_day is not None for each in fit.campaign.exposures)
    return dated and period is not None and (period[1] - period[0]).days < 7 * MOST_WEEKS


def _with_same_on_tv(fit: "ReachFit", table: Table) -> Iterator[Block]:
    def money(amount: float) -> str:
        return table.currency + in_words(amount)

    yield table
    is_everyone = table.columns[0].name == "reach"
    for row in table.frame.filter(is_everyone, reach="incremental on tv").drop_nulls("spend").iter_rows(named=True):
        text = f"By extrapolation, the same extra reach would have cost about {money(row['spend'])} on TV"
        if row["spend_low"] is not None:
            high = "or more" if row["spend_high"] is None else f"to {money(row['spend_high'])}"
            text += f", 95% interval {money(row['spend_low'])} {high}"
        yield Text(f"{table.caption} {text}.".strip())


FREQUENCY = ReachTable(
    "frequency",
    "Reach at each number of exposures or more",
    [
        column("exposures", "At least"),
        *column.each("tv online net", interval=True),
        column("gain", style=Style.SHARE, interval=True),
        column("flag"),
    ],
    takes=(*GROUPED, "up_to"),
    finding=findings.frequency,
    available=_has_frequency,
    notes=_yes_or_no,
    charts=lambda fit, frame, view: [charts.frequency(frame, tv=tv) for tv in _scales(fit)],
    terms=[
        ("Reach at k+", "The share of the group exposed k times or more; net counts TV and online exposures together."),
        ("Gain at k+", "Net reach at k+ less TV reach at k+: those whom online took to k exposures."),
    ],
)
DELIVERY = ReachTable(
    "delivery",
    "Impressions, GRPs, average frequency and on-target share",
    [
        column("medium", words=medium_title),
        *column.each("impressions grps average_frequency on_target_share flag", interval=True),
    ],
    finding=findings.delivery,
    takes=GROUPED,
    available=_has_frequency,
    notes=_yes_or_no,
    terms=[
        ("Impressions", "Exposures summed over the group's population."),
        ("Average frequency", "Impressions divided by the people reached at least once."),
        ("GRPs", "Impressions per 100 of the group's population, which is reach in points times average frequency."),
        ("On-target share", "The group's impressions as a share of those delivered to the whole census population."),
    ],
)
BUILD_UP = ReachTable(
    "build-up",
    "Cumulative reach by week",
    column.each("week_ending tv online net incremental flag", interval=True),
    takes=GROUPED,
    available=_is_dated,
    finding=findings.build_up,
    introduction="Cumulative reach at the end of each week. Incremental reach can fall, as TV reaches people whom"
    " online reached first.",
    charts=lambda fit, frame, view: [charts.build_up(frame, tv=tv) for tv in (True, False)],
)
COST = ReachTable(
    "cost",
    "Cost per point, per GRP and per thousand people or impressions, with the whole spend set against each row",
    [
        column("reach", style=Style.TEXT, words=medium_title),
        column("spend"),
        *column.each("per_point per_thousand", interval=True),
        *column.each("per_thousand_impressions per_grp note"),
    ],
    takes=GROUPED,
    available=lambda fit: bool(fit.official.spend),
    places=EVERYWHERE,
    many="together",
    introduction="The whole spend is set against each row's reach. Amounts are in the currency in which spend was"
    " given.",
    finding=findings.cost,
    show=_with_same_on_tv,
)
