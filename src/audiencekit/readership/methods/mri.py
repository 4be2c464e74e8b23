"""Section IV: the paper's rule, which raises each raw index to a power r."""

from dataclasses import dataclass

import numpy as np

from audiencekit.readership.methods.base import Indexed
from audiencekit.readership.methods.raw import raw, raw_index
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.filling import mean_present
from audiencekit.stats.intervals import Interval

PROBABLE_ERROR = 0.6745


@dataclass(frozen=True)
class Working:
    """Table V, as series × weeks, and what follows from it for each series."""

    cv: FloatArray
    sampling_cv: FloatArray
    true_cv: FloatArray
    target: FloatArray  # the paper's ETCV(C)
    exponent: FloatArray


def mri(indexed: Indexed) -> Interval:
    """The paper gives no interval. Its rule can miss by more than sampling error, so the raw interval is kept."""
    unshrunk = raw(indexed)
    index = np.where(np.isnan(unshrunk.estimate), np.nan, unshrunk.estimate ** working(indexed).exponent[:, None])
    return Interval(index, index, index).at_least(unshrunk)


def working(indexed: Indexed) -> Working:
    title = indexed.title
    issues = title.final if title.final.sum() > 1 else np.ones_like(title.final)
    shares, sizes = indexed.filled[:, issues], title.sizes[:, issues]
    average = mean_present(shares, axis=1)[:, 0]
    cv = ratio(standard_deviation(shares), average, np.nan)
    # The harmonic mean is the one sample size with the same average sampling variance.
    inverse_size = mean_present(ratio(1, sizes, np.nan), axis=1)[:, 0]
    sampling_cv = np.sqrt(ratio((1 - average) * inverse_size, average, np.nan))
    true_cv = cv - PROBABLE_ERROR * sampling_cv
    target = mean_present(true_cv, axis=1)[:, 0]
    # The rule takes the indices' mean as 1, which it is not when the base is only some of these issues.
    indices = raw_index(indexed)[:, issues]
    return Working(
        cv, sampling_cv, true_cv, target, _exponent(ratio(indices, mean_present(indices, 1), np.nan), target)
    )


def standard_deviation(values: FloatArray) -> FloatArray:
    """Over issues, the second axis."""
    squares = np.nansum((values - mean_present(values, axis=1)) ** 2, axis=1)
    return np.sqrt(ratio(squares, np.maximum((~np.isnan(values)).sum(1) - 1, 0), np.nan))


def _exponent(indices: FloatArray, target: FloatArray) -> FloatArray:
    """The r from 0 to 1 at which the indices' standard deviation is the target, by bisection."""
    exponent = np.zeros_like(target)
    for step in 0.5 ** np.arange(1, 36):
        exponent += step * (standard_deviation(indices ** (exponent + step)[:, None]) <= target)
    # With a single issue there is no spread to match, and nothing is shrunk.
    return np.where(standard_deviation(indices) > target, exponent, 1.0) * ~(target <= 0)
