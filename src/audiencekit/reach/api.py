"""The two ways in: one campaign, or many on the same panels."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Unpack

from audiencekit.errors import InputError, near_match
from audiencekit.progress import track
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.panels import Panels
from audiencekit.reach.inputs.request import Names, PanelOptions
from audiencekit.reach.inputs.shapes import PanelLike, SourceLike
from audiencekit.reach.inputs.two_media import read_two_media
from audiencekit.reach.methods import MethodLike
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key, read_table

FIGURES = ("tv_reach", "tv_spend", "online_spend")


def incremental_reach(
    panel: PanelLike,
    online_panel: SourceLike | None = None,
    *,
    tv: Names = "tv",
    online: Names = "online",
    campaign: str | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    tv_reach: float | None = None,
    tv_spend: float | None = None,
    online_spend: float | None = None,
    **options: Unpack[PanelOptions],
) -> ReachFit:
    """Estimate who an online campaign reached that TV did not.

    Args:
        panel: The single-source panel, with demographics and both exposures.
        online_panel: The larger source, with demographics and online exposure.
        tv: The column of TV exposure, as yes/no or counts. With a log, one or several values of its `medium`.
        online: The same for online exposure.
        demographics: The columns that describe a person. Required.
        ordered: The demographics whose levels have an order, or a mapping from each to its levels, lowest first.
        census: Demographics and `population`, or `Margins`. Without it the population is the panel's own mix.
        weight: The column of weights, on any scale. One called "weight" is used unless this is False.
        household: The column of households' IDs. One called "household" is used unless this is False.
        window: The first and last day of the logs to use. Either may be None.
        campaign: Which campaign of a log to use. With columns, the name that a report shows.
        method: The estimator's name, or `DeirOptions` for a variant of DEIR.
        intervals: Whether to give 95% intervals.
        seed: Fixes the random draws.
        tv_reach: The official TV reach, as a share, for the estimate to match.
        tv_spend: What TV cost, for `cost()`.
        online_spend: What online cost.

    Example:
        >>> import audiencekit as ak
        >>> columns = {"tv": "tv_chrome", "online": "online_chrome", "demographics": ["age", "gender"]}
        >>> fit = ak.incremental_reach("panel.csv", "online.csv", census="census.csv", **columns)
        >>> fit.table(by="gender")["gender"].to_list()
        ['female', 'male']
    """
    settings, official = Settings.of(method, intervals, seed), _official(tv_reach, tv_spend, online_spend)
    panels = read_two_media(panel, online_panel, options, tv, online, campaign, many=False)
    return ReachFit.of(panels.campaign(panels.campaigns[0]), settings, official)


def campaign_reach(
    panel: PanelLike,
    online_panel: SourceLike | None = None,
    *,
    tv: Names = "tv",
    online: Names = "online",
    campaigns: Names | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    figures: TableLike | None = None,
    **options: Unpack[PanelOptions],
) -> CampaignReach:
    """Estimate many campaigns from one reading of the panels. Each gets what `incremental_reach` would give it.

    The other arguments are those of `incremental_reach`.

    Args:
        tv: A column for each campaign, one for them all, or a pattern such as "tv_*". With a log, its medium.
        online: A column for each campaign, or a pattern such as "online_*". With a log, its medium.
        campaigns: The ones to run. By default, all.
        figures: A table with `campaign` and any of `tv_reach`, `tv_spend` and `online_spend`.

    Example:
        >>> import audiencekit as ak
        >>> fits = ak.campaign_reach("panel.csv", "online.csv", tv="tv_*", online="online_*", demographics="age")
        >>> list(fits)
        ['soap1', 'soap2', 'soap3', 'beer', 'salt', 'chrome']
    """
    settings = Settings.of(method, intervals, seed)
    return _fit_each(read_two_media(panel, online_panel, options, tv, online, campaigns), settings, figures)


def one_or_many(
    panels: Panels, settings: Settings, figures: TableLike | None, own: Mapping[str, float | None]
) -> ReachFit | CampaignReach:
    """A lone campaign's fit, which may have its `own` FIGURES, or the fits of however many more the panels hold."""
    if len(panels.campaigns) == 1 and figures is None:
        return ReachFit.of(panels.campaign(panels.campaigns[0]), settings, _official(**own))
    if any(value is not None for value in own.values()):
        raise InputError("--tv-reach and the spend options are for one --campaign. For many, give --figures alone.")
    many = _fit_each(panels, settings, figures)
    if len(panels.campaigns) > 1:
        return many
    (fit,) = many.values()
    return replace(fit, record=replace(fit.record, inputs=many.record.inputs))


def _fit_each(panels: Panels, settings: Settings, figures: TableLike | None) -> CampaignReach:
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
