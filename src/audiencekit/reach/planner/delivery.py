"""What each medium delivered."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.reach.adjust.scaling import Scaling
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import membership
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.splitting import Splitter
from audiencekit.reach.planner.steps import media_with_counts
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Sampled


def delivery_rows(
    scaling: Scaling,
    splitter: Splitter,
    tabulator: Tabulator,
    groups: Groups,
    flags: Callable[[Groups, Sequence[int]], NDArray[np.str_]],
) -> pl.DataFrame:
    """A row for each medium that has counts and, if all have, one for them together.

    The splitter is of the campaign before it is scaled, so impressions are exact multiples. Reach is the tabulator's.
    """
    campaign, everyone = scaling.measured.campaign, tabulator.everyone
    places, parts = media_with_counts(campaign), np.eye(len(campaign.exposures))
    media, rows = [campaign.data.media[place] for place in places], parts[places]
    if len(places) == len(campaign.exposures) > 1:
        combined = "combined" if "combined" not in media else " + ".join(media)
        media, places, rows = [*media, combined], [*places, 0], np.vstack([rows, parts.sum(0)])
    each = splitter.donors.exposures(campaign) * scaling.factors
    exposures, mass = each @ rows.T, splitter.mass(groups)

    per_head, error = _ratings(scaling, splitter, groups, each, rows)
    rating = splitter.widened(per_head, error)
    reach = tabulator.shares(groups).combined(rows @ membership(len(parts)).T > 0)
    average = splitter.widened(per_head.over(reach), ratio(error, reach.estimate))

    overall = splitter.split(everyone, exposures)
    relative = splitter.split(groups, exposures).over(overall)
    beyond = [
        _error_beyond(splitter, mass, everyone, relative.estimate[:, k], own) for k, own in enumerate(exposures.T)
    ]
    beyond_everyone = np.hypot(np.column_stack(beyond), splitter.borrowing_error(groups, mass, exposures))
    on_target = splitter.widened(relative, ratio(beyond_everyone, overall.estimate))

    figures = {
        "impressions": rating.scaled(groups.population[:, None]),
        "grps": rating.scaled(100),
        "average_frequency": average.clipped(1, np.inf),
        "on_target_share": on_target.scaled((groups.population / everyone.population)[:, None]).clipped(0, 1),
    }
    columns = {key: value for name, figure in figures.items() for key, value in figure.columns(name).items()}
    return groups.long({"medium": media, **columns, "flag": flags(groups, places)})


def _ratings(
    scaling: Scaling, splitter: Splitter, groups: Groups, exposures: FloatArray, rows: FloatArray
) -> tuple[Sampled, FloatArray]:
    """Impressions a head of each row's media, and their standard error from the donors.

    With official impressions, only a group's part of them is in doubt.
    """
    found, mass = splitter.split(groups, exposures), splitter.mass(groups)
    variance = np.zeros_like(found.estimate)
    for medium, spread in scaling.factor_spreads.items():
        variance[:, medium] = (spread * found.estimate[:, medium]) ** 2
    for medium, among in scaling.known.items():
        own = exposures[:, [medium]]
        whole = splitter.split(among, own)
        relative = ratio(found.estimate[:, medium], whole.estimate[0, 0])
        beyond = _error_beyond(splitter, mass, among, relative, own[:, 0])
        borrowed = splitter.borrowing_error(groups, mass, own)[:, 0] * (beyond > 1e-12)
        variance[:, medium] = beyond**2 + borrowed**2
        if found.draws is not None and whole.draws is not None:
            found.draws[:, medium] *= ratio(whole.estimate[0, 0], whole.draws[0, 0], 1)
    counted = np.where(np.isin(np.arange(exposures.shape[1]), list(scaling.known)), 0, exposures) @ rows.T
    error = np.hypot(splitter.standard_error(mass, counted), splitter.borrowing_error(groups, mass, counted))
    return found.combined(rows), np.sqrt(error**2 + variance @ rows.T)


def _error_beyond(
    splitter: Splitter, mass: FloatArray, whole: Groups, relative: FloatArray, exposures: FloatArray
) -> FloatArray:
    """The part of each group's standard error that it does not share with the whole."""
    return splitter.standard_error(mass - relative[:, None] * splitter.mass(whole), exposures[:, None])[:, 0]
