"""The two ways in: one campaign, or many on the same panels."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import replace

from audiencekit.errors import InputError, near_match
from audiencekit.progress import track
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.exposures import Request
from audiencekit.reach.inputs.panels import Panels, read_panels
from audiencekit.reach.inputs.shapes import Columns, Counted, Logged, Margins, Ordered, Window, several
from audiencekit.reach.methods import MethodLike
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key, read_table

FIGURES = ("tv_reach", "tv_spend", "online_spend")


def incremental_reach(
    panel: TableLike | Logged,
    online_panel: TableLike | Logged | Counted | None = None,
    *,
    tv: str = "tv",
    online: str = "online",
    demographics: str | Sequence[str],
    ordered: Ordered | None = None,
    census: TableLike | Margins | None = None,
    weight: str | None = None,
    household: str | None = None,
    campaign: str | None = None,
    window: tuple[dt.date | str | None, dt.date | str | None] | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    tv_reach: float | None = None,
    tv_spend: float | None = None,
    online_spend: float | None = None,
) -> ReachFit:
    """Estimate who an online campaign reached that TV did not.

    panel: the single-source panel, with demographics and both exposures.
    online_panel: the larger source, with demographics and online exposure.
    tv, online: the exposure columns (yes/no or counts), or the media of a log.
    ordered: the demographics whose levels have an order, or a mapping from each to its levels, lowest first.
    census: demographics and `population`. Without it the population is the panel's own mix.
    weight, household: column names. Weights may be on any scale.
    campaign, window: which campaign of a log to use, and its first and last day (either may be None).
    method: "bayes", "deir", "panel_only", "fusion" or "odds_ratio_fusion", or DeirOptions for a variant of DEIR.
    tv_reach: the official TV reach, as a share, for the estimate to match.
    tv_spend, online_spend: what each medium cost, for `cost()`.
    """
    if not isinstance(tv, str) or not isinstance(online, str) or "*" in tv + online:
        raise InputError("tv and online each name one column. For several campaigns, use ak.campaign_reach.")
    settings, official = Settings.of(method, intervals, seed), _official(tv_reach, tv_spend, online_spend)
    columns = Columns.checked(demographics, ordered, weight, household)
    request = Request(tv, online, None if campaign is None else [campaign], False, Window.of(window))
    panels = read_panels(panel, online_panel, census, columns, request)
    return ReachFit.of(panels.campaign(panels.campaigns[0]), settings, official)


def campaign_reach(
    panel: TableLike | Logged,
    online_panel: TableLike | Logged | Counted | None = None,
    *,
    tv: str | Sequence[str] = "tv",
    online: str | Sequence[str] = "online",
    demographics: str | Sequence[str],
    ordered: Ordered | None = None,
    census: TableLike | Margins | None = None,
    weight: str | None = None,
    household: str | None = None,
    campaigns: str | Sequence[str] | None = None,
    window: tuple[dt.date | str | None, dt.date | str | None] | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    figures: TableLike | None = None,
) -> CampaignReach:
    """Estimate many campaigns from one reading of the panels. Each gets what `incremental_reach` would give it.

    tv, online: lists of columns, or patterns such as "tv_*" and "online_*". With a log, its media.
    campaigns: the ones to run. By default, all.
    figures: a table with `campaign` and any of `tv_reach`, `tv_spend` and `online_spend`.
    """
    settings = Settings.of(method, intervals, seed)
    columns = Columns.checked(demographics, ordered, weight, household)
    request = Request(tv, online, None if campaigns is None else several(campaigns), True, Window.of(window))
    panels = read_panels(panel, online_panel, census, columns, request)
    known, read = ({}, Record()) if figures is None else _read_figures(figures, panels)
    fits, failures = {}, {}
    for name in track(panels.campaigns, "Campaigns", len(panels.campaigns)):
        label = panels.label(name)
        try:
            campaign = replace(panels.campaign(name), name=label)
            fits[label] = ReachFit.of(campaign, settings, _official(*known.get(level_key(label), ())))
        except InputError as error:
            failures[label] = str(error)
    warnings = tuple(f'Campaign "{name}" failed: {reason}' for name, reason in failures.items())
    if not fits:
        raise InputError(warnings[0] + (" So did every other." if len(warnings) > 1 else ""))
    return CampaignReach(fits, failures, panels.record + read + settings.record + Record(warnings=warnings))


def _official(
    tv_reach: float | None = None, tv_spend: float | None = None, online_spend: float | None = None
) -> Official:
    return Official.of({"tv": tv_reach}, {"tv": tv_spend, "online": online_spend})


def _read_figures(source: TableLike, panels: Panels) -> tuple[Mapping[str, tuple[float | None, ...]], Record]:
    table = read_table(source, "the campaign figures", ["campaign"], FIGURES)
    if not any(map(table.has, FIGURES)):
        raise InputError(f"{table.name} has none of the columns {', '.join(FIGURES)}. Add at least one.")
    values = [
        (table.shares(name) if name == "tv_reach" else table.numbers(name)) if table.has(name) else [None] * len(table)
        for name in FIGURES
    ]
    names = panels.exposures.found
    figures: dict[str, tuple[float | None, ...]] = {}
    for row, (name, *own) in enumerate(zip(table.text("campaign", required=True), *values, strict=True)):
        if level_key(name) in figures:
            table.refuse("campaign", row, "It is listed twice. Keep one row for each campaign.")
        if level_key(name) not in map(level_key, names):
            table.refuse("campaign", row, f"The panel has no such campaign.{near_match(name, names)} Use one spelling.")
        figures[level_key(name)] = tuple(own)
    return figures, table.record
