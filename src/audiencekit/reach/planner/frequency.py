"""Reach at k or more exposures, and what each medium delivered."""

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.planner.splitting import Splitter
from audiencekit.stats.arrays import FloatArray, ratio

MOST_EXPOSURES = 100

DEFINITIONS = {
    "reach at k+": "the share of the group exposed k times or more; net counts TV and online exposures together",
    "gain at k+": "net reach at k+ less TV reach at k+: those whom online took to k exposures",
    "impressions": "exposures summed over the group's population",
    "average frequency": "impressions divided by the people reached at least once",
    "GRPs": "impressions per 100 of the group's population, which is reach in points times average frequency",
    "on-target share": "the group's impressions as a share of those delivered to the whole census population",
}


def frequency_table(campaign: Campaign, splitter: Splitter, groups: Groups, up_to: int) -> pl.DataFrame:
    if not 1 <= up_to <= MOST_EXPOSURES:
        raise InputError(f"Frequency can be shown up to 1 to {MOST_EXPOSURES} exposures, not {up_to}.")
    counts = _counts(campaign, splitter)
    steps = np.arange(1, up_to + 1)
    reached = {name: count[:, None] >= steps for name, count in counts.items()}
    if "net" in reached:
        reached["gain"] = reached["net"] & ~reached["tv"]
    ceilings = {"tv": "tv", "online": "online", "net": "net", "gain": "online"}
    shares = {name: (ceilings[name], holds) for name, holds in reached.items()}
    return splitter.series(groups, pl.DataFrame({"exposures": steps}), shares)


def delivery_table(campaign: Campaign, splitter: Splitter, groups: Groups) -> pl.DataFrame:
    counts = _counts(campaign, splitter)
    return pl.concat(
        block.interleaved([_delivery(splitter, block, medium, count) for medium, count in counts.items()])
        for block in groups.blocks()
    )


def _counts(campaign: Campaign, splitter: Splitter) -> dict[str, FloatArray]:
    """Each donor's exposures, for the media that have counts."""
    media = {"tv": (campaign.tv, splitter.saw_tv), "online": (campaign.online, splitter.saw_online)}
    counts = {
        name: np.maximum(exposure.count[splitter.person], 1) * saw
        for name, (exposure, saw) in media.items()
        if exposure.has_frequency
    }
    if not counts:
        raise InputError("Frequency needs counts of exposures, but no panelist has more than one in either medium.")
    return counts | {"net": counts["tv"] + counts["online"]} if len(counts) == 2 else counts


def _delivery(splitter: Splitter, groups: Groups, medium: str, count: FloatArray) -> pl.DataFrame:
    everyone = splitter.tabulator.everyone
    exposures = count[:, None]
    per_head, overall = splitter.split(groups, exposures), splitter.split(everyone, exposures)
    mass = splitter.mass(groups)
    borrowing = splitter.borrowing_error(groups, mass, exposures)
    error = np.hypot(splitter.standard_error(mass, exposures), borrowing)
    rating = splitter.widened(per_head, error)

    reach = splitter.split(groups, (exposures > 0).astype(float))
    average = splitter.widened(per_head.over(reach), ratio(error, reach.estimate))

    part = (groups.population / everyone.population)[:, None]
    relative = per_head.over(overall)
    beyond_everyone = splitter.standard_error(mass - relative.estimate * splitter.mass(everyone), exposures)
    beyond_everyone = np.hypot(beyond_everyone, borrowing)
    on_target = splitter.widened(relative, ratio(beyond_everyone, overall.estimate)).scaled(part)

    figures = {
        "impressions": rating.scaled(groups.population[:, None]),
        "grps": rating.scaled(100),
        "average_frequency": average.clipped(1, np.inf),
        "on_target_share": on_target.clipped(0, 1),
    }
    columns = {key: value[:, 0] for name, figure in figures.items() for key, value in figure.columns(name).items()}
    media = ["combined" if medium == "net" else medium] * len(groups)
    return groups.frame({"medium": media, **columns, "flag": splitter.tabulator.flags(groups)})
