"""What each medium delivered."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.planner.splitting import Splitter
from audiencekit.reach.planner.steps import media_with_counts
from audiencekit.stats.arrays import ratio


def delivery_rows(
    campaign: Campaign, splitter: Splitter, groups: Groups, flags: Callable[[Groups, Sequence[int]], NDArray[np.str_]]
) -> pl.DataFrame:
    """A row for each medium that has counts and, if all have, one for them together."""
    everyone, places = splitter.tabulator.everyone, media_with_counts(campaign)
    media, exposures = [campaign.data.media[place] for place in places], splitter.donors.exposures(campaign)[:, places]
    if len(places) == len(campaign.exposures) > 1:
        combined = "combined" if "combined" not in media else " + ".join(media)
        media, places, exposures = [*media, combined], [*places, 0], np.column_stack([exposures, exposures.sum(1)])
    per_head, overall = splitter.split(groups, exposures), splitter.split(everyone, exposures)
    mass = splitter.mass(groups)
    borrowing = splitter.borrowing_error(groups, mass, exposures)
    error = np.hypot(splitter.standard_error(mass, exposures), borrowing)
    rating = splitter.widened(per_head, error)

    reach = splitter.split(groups, (exposures > 0).astype(float))
    average = splitter.widened(per_head.over(reach), ratio(error, reach.estimate))

    part = (groups.population / everyone.population)[:, None]
    relative = per_head.over(overall)
    whole = splitter.mass(everyone)
    beyond = [
        splitter.standard_error(mass - relative.estimate[:, [k]] * whole, exposures[:, [k]]) for k in range(len(media))
    ]
    beyond_everyone = np.hypot(np.hstack(beyond), borrowing)
    on_target = splitter.widened(relative, ratio(beyond_everyone, overall.estimate)).scaled(part)

    figures = {
        "impressions": rating.scaled(groups.population[:, None]),
        "grps": rating.scaled(100),
        "average_frequency": average.clipped(1, np.inf),
        "on_target_share": on_target.clipped(0, 1),
    }
    columns = {key: value for name, figure in figures.items() for key, value in figure.columns(name).items()}
    return groups.long({"medium": media, **columns, "flag": flags(groups, places)})
