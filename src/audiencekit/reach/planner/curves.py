"""Reach against delivery, and the delivery at which a curve gets to a given height."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.adjust.official import require_number
from audiencekit.reach.adjust.scaling import MOST_FACTOR, Scaling
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.steps import media_with_counts
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Interval

FACTORS = (0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.5, 3)
WHOLE_PLAN = "whole plan"


def checked_factors(factors: Iterable[float] | None) -> FloatArray:
    chosen = list(FACTORS if factors is None else factors)
    for factor in chosen:
        require_number("A curve's factor", factor)
    if not chosen or not all(0 <= factor <= MOST_FACTOR for factor in chosen):
        raise InputError(f"A curve's factors are {chosen}. Give some from 0 to {MOST_FACTOR:g}.")
    return np.unique(np.array(chosen, float))


def curve_rows(
    scaling: Scaling,
    tabulator: Tabulator,
    groups: Groups,
    factors: FloatArray,
    delivery: pl.DataFrame,
    spend: Mapping[str, float],
) -> pl.DataFrame:
    """A medium's own reach depends on its own factor alone, so one pass that scales them all gives every curve."""
    media, places = tabulator.data.media, media_with_counts(scaling.measured.campaign)
    parts = np.eye(len(media))[places]
    if len(media) > 1:
        parts = np.vstack([parts, parts.sum(0)])
    names = [*(media[place] for place in places), WHOLE_PLAN][: len(parts)]
    sets = tabulator.sets([*(Figure("reach", place) for place in places), Figure("net", len(media) - 1)][: len(parts)])
    moved, panelists = parts[-1] > 0, tabulator.effective_panelists(groups)[:, None]
    along = scaling.along(groups, (np.where(moved, factor, 1) for factor in factors))
    points = [tabulator.floored(shares.combined(sets).interval(), panelists).clipped(0, 1) for shares in along]
    reach = Interval(*np.stack([(each.estimate, each.low, each.high) for each in points], axis=-1))

    # From here on, arrays broadcast to groups × curves × factors.
    grps = delivery["grps"].to_numpy().reshape(len(groups), -1)[:, : len(places)] @ parts[:, places].T
    amounts = [sum(spend.get(name, np.nan) for name in np.compress(part, media)) for part in parts]
    held = (np.arange(len(parts)) == len(places)) * sum(spend.get(name, 0) for name in np.compress(~moved, media))
    most = [min(map(scaling.most, np.flatnonzero(part).tolist())) for part in parts]
    columns = {
        "medium": np.array(names)[:, None],
        "factor": factors,
        "grps": grps[..., None] * factors,
        "spend": np.outer(amounts, factors) + held[:, None],
        **reach.columns("reach"),
        **reach.scaled(groups.population[:, None, None]).columns("reach_people"),
        "extrapolated": np.outer((parts * scaling.asked).max(1), factors) > 1 + 1e-9,
    }
    flat = {
        name: np.broadcast_to(values, reach.estimate.shape).reshape(len(groups), -1) for name, values in columns.items()
    }
    return groups.long(flat).filter(np.tile((factors <= np.array(most)[:, None]).ravel(), len(groups)))


def crossing(places: FloatArray, heights: FloatArray) -> FloatArray:
    """Where curves, with the places on their first axis, first get to 0. Infinite where they never do."""
    after = (heights >= 0).argmax(0)
    before = (after - 1).clip(0)
    low, high = (np.take_along_axis(heights, each[None], 0)[0] for each in (before, after))
    return np.where(high >= 0, places[before] + (places[after] - places[before]) * ratio(low, low - high), np.inf)
