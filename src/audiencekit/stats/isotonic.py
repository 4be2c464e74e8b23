"""The nearest curve that never falls."""

import numpy as np

from audiencekit.stats.arrays import FloatArray


def rising(values: FloatArray) -> FloatArray:
    """The least-squares fit that never falls, for a short curve that starts from 0. Gaps lie on straight lines."""
    places = np.flatnonzero(~np.isnan(values))
    if not len(places):
        return values
    # The fit at k is the largest, over starts i ≤ k, of the smallest mean of a run from i that reaches k.
    sums = np.append(0, np.cumsum(values[places]))
    start, end = np.indices((len(places),) * 2)
    means = (sums[end + 1] - sums[start]) / np.maximum(end - start + 1, 1)
    smallest = np.minimum.accumulate(means[:, ::-1], axis=1)[:, ::-1]
    fit = np.where(start <= end, smallest, -np.inf).max(0)
    curve: FloatArray = np.interp(np.arange(len(values)), np.append(-1, places), np.append(0, fit))
    return curve
