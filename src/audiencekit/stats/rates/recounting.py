"""Each unit's count, and the time of its first event, drawn again at a multiple of its rate."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, pdtr

from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by


def recounted(counts: IntArray, means: FloatArray, multiple: float, luck: FloatArray) -> IntArray:
    """With the same uniform `luck`, no count falls as the multiple rises."""
    if multiple < 1:
        return _quantile(lambda kept: bdtr(kept, counts, multiple), luck, counts)
    extra = (multiple - 1) * means
    return counts + _quantile(lambda more: pdtr(more, extra), luck, (extra + 8 * np.sqrt(extra) + 8).astype(np.int64))


def first_times(times: FloatArray, counts: IntArray, new: IntArray, luck: FloatArray) -> FloatArray:
    """Events are taken to fall at random over one calendar. Times are infinite with no event. `luck` is 2 × units."""
    seen = counts > 0
    days, day = np.unique(times[seen], return_inverse=True)
    # Breslow's estimate of one event's cumulative hazard, since n events are n times as likely to have begun.
    at_risk = np.cumsum(sum_by(day, counts[seen], len(days))[::-1])[::-1]
    hazard = np.cumsum(np.bincount(day) / at_risk)
    first = np.full(len(counts), np.inf)
    first[seen] = hazard[day]
    wait = -np.log1p(-luck[0])
    gained = np.minimum(first, ratio(wait, (new - counts).clip(0), np.inf))
    thinned = first + ratio(wait, new) * (luck[1] * counts >= new)
    place = np.searchsorted(hazard, np.where(new >= counts, gained, thinned)).clip(max=len(days) - 1)
    return np.where(new > 0, days[place], np.inf)


def _quantile(cumulative: Callable[[IntArray], NDArray[np.floating]], chance: FloatArray, high: IntArray) -> IntArray:
    low = np.zeros_like(high)
    while (low < high).any():
        middle = (low + high) // 2
        enough = cumulative(middle) >= chance
        low, high = np.where(enough, low, np.minimum(middle + 1, high)), np.where(enough, middle, high)
    return low
