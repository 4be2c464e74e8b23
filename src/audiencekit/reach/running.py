"""From panels that have been read to one campaign's fit or many, each with its official figures."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from audiencekit.errors import InputError, listed, near_match, require_choice
from audiencekit.progress import track
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.many_media import MediaLike
from audiencekit.reach.inputs.panels import Panels
from audiencekit.reach.inputs.request import Media
from audiencekit.reach.model.pair import require_two
from audiencekit.reach.results.campaign_reach import CampaignReach, F
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key, read_table
from audiencekit.tables.units import PEOPLE_IN


def check_media(media: MediaLike, settings: Settings, official: Official) -> None:
    """Refuse what cannot work with these media, before the files are read."""
    names = list(Media.named(media).parts)
    if settings.method.two_media:
        require_two(names)
    for kind, figures in vars(official).items():
        for medium in figures:
            require_choice(f"The medium of {kind}", medium, names)


def one_or_many(
    kind: type[F], panels: Panels, settings: Settings, figures: TableLike | None, own: Official
) -> F | CampaignReach[F]:
    """A lone campaign's fit, which may have its `own` figures, or the fits of however many more the panels hold."""
    if len(panels.campaigns) == 1 and figures is None:
        return kind.of(panels.campaign(panels.campaigns[0]), settings, own)
    if own != Official():
        raise InputError("Official figures and spend are for one --campaign. For many, give --figures alone.")
    many = fit_each(kind, panels, settings, figures)
    if len(panels.campaigns) > 1:
        return many
    (fit,) = many.values()
    return replace(fit, record=replace(fit.record, inputs=many.record.inputs))


def fit_each(kind: type[F], panels: Panels, settings: Settings, figures: TableLike | None) -> CampaignReach[F]:
    known, categories, read = (
        ({}, {}, Record()) if figures is None else _read_figures(figures, panels, kind.figures(panels.media))
    )
    fits, failures = {}, {}
    for name in track(panels.campaigns, "Campaigns", len(panels.campaigns)):
        label = panels.label(name)
        try:
            campaign = replace(panels.campaign(name), name=label)
            own = replace(settings, category=categories.get(level_key(label), settings.category))
            fits[label] = kind.of(campaign, own, Official(**known.get(level_key(label), {})))
        except InputError as error:
            failures[label] = str(error)
    warnings = tuple(f'Campaign "{name}" failed: {reason}' for name, reason in failures.items())
    if not fits:
        raise InputError(warnings[0] + (" So did every other." if len(warnings) > 1 else ""))
    record = panels.record + read + settings.record + Record(warnings=warnings)
    if settings.norms is not None:
        from audiencekit.reach.norms.use import changes

        record += changes(fit.tabulator.estimate for fit in fits.values())
    return CampaignReach(fits, failures, record)


def _read_figures(
    source: TableLike, panels: Panels, offered: Mapping[str, tuple[str, str]]
) -> tuple[dict[str, dict[str, dict[str, Any]]], dict[str, str], Record]:
    """Each campaign's figures, by kind and medium, and its category."""
    table = read_table(source, "the campaign figures", ["campaign"], [*offered, "category"])

    def amounts(name: str) -> pl.Series:
        return table.numbers(name) * PEOPLE_IN[table.units(name, own=True) or "people"]

    readers: dict[str, Callable[[str], pl.Series]] = {"reach": table.shares, "target": table.text}
    columns = {offered[name]: readers.get(offered[name][0], amounts)(name) for name in filter(table.has, offered)}
    if not columns and not table.has("category"):
        raise InputError(f"{table.name} has none of the columns {listed(['category', *offered])}. Add at least one.")
    names = panels.exposures.found
    figures: dict[str, dict[str, dict[str, Any]]] = {}
    for row, name in enumerate(table.text("campaign", required=True)):
        if level_key(name) in figures:
            table.refuse("campaign", row, "It is listed twice. Keep one row for each campaign.")
        if level_key(name) not in map(level_key, names):
            table.refuse("campaign", row, f"The panel has no such campaign.{near_match(name, names)} Use one spelling.")
        own = figures[level_key(name)] = {}
        for (kind, medium), values in columns.items():
            if values[row] is not None:
                own.setdefault(kind, {})[medium] = values[row]
    given = zip(figures, table.text("category"), strict=True) if table.has("category") else ()
    return figures, {name: category for name, category in given if category}, table.record
