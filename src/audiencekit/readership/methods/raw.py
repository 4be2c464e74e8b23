"""Section III's index with no shrinkage, and its sampling error."""

import numpy as np

from audiencekit.readership.methods.base import Indexed
from audiencekit.readership.methods.weighting import log_age
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.intervals import Interval
from audiencekit.stats.staggered.proportions import MOST_SHARE
from audiencekit.stats.staggered.slopes import row_lines


def raw_index(indexed: Indexed) -> FloatArray:
    """Series × issues, with 1 for an average issue. NaN where no week has both a reading and a base."""
    weights = indexed.weights[:, None] * ~np.isnan(indexed.filled)
    return ratio((weights * _weekly_indices(indexed, indexed.filled)).sum(2), weights.sum(2), np.nan)


def raw(indexed: Indexed) -> Interval:
    """The index with a score interval, which stays open when an issue had no readers."""
    index = raw_index(indexed)
    curve = np.nan_to_num(indexed.base.curve)[:, None]
    precision = indexed.title.sizes * curve / (1 - np.minimum(curve, MOST_SHARE))  # of a week's index of 1
    weights = indexed.weights[:, None] * (precision > 0)
    weights = ratio(weights, weights.sum(2, keepdims=True))
    age = log_age(indexed.weights)
    dispersion, pace_variance = _scatter(_weekly_indices(indexed, indexed.title.shares), precision, age)

    base_error = np.where(indexed.base.issues, 1, 1 + 1 / indexed.base.count)
    spread = NORMAL_95**2 * dispersion * base_error * ratio(weights**2, precision).sum(2)
    half = np.sqrt(spread * index + spread**2 / 4)
    # An issue seen only in its early or late weeks may just be building at its own pace.
    unseen = NORMAL_95 * index * np.sqrt(pace_variance) * (weights * age[:, None]).sum(2)
    low = index - np.hypot(half - spread / 2, unseen)
    return Interval(index, np.maximum(low, 0), index + np.hypot(half + spread / 2, unseen))


def _weekly_indices(indexed: Indexed, shares: FloatArray) -> FloatArray:
    return ratio(np.nan_to_num(shares), np.nan_to_num(indexed.base.curve)[:, None])


def _scatter(indices: FloatArray, precision: FloatArray, age: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each series' scatter within issues as a multiple of binomial error, and the variance of its issues' paces."""
    level = ratio((precision * indices).sum(2), precision.sum(2))[..., None]
    relative, weight = ratio(indices, level), precision * level
    freedom = np.maximum(np.count_nonzero(weight, axis=2) - 1, 0).sum(1, keepdims=True)
    dispersion = ratio((weight * (relative - 1) ** 2).sum((1, 2))[:, None], freedom)
    slope, slope_precision = row_lines(relative, weight, age)
    excess = (slope**2 * slope_precision - (slope_precision > 0)).sum(1, keepdims=True)
    return np.maximum(dispersion, 1), np.maximum(ratio(excess, slope_precision.sum(1, keepdims=True)), 0)
