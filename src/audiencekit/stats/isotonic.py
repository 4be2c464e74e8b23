"""The nearest curve that never falls."""

import numpy as np

from audiencekit.stats.arrays import FloatArray


def rising(values: FloatArray) -> FloatArray:
    """The least-squares fit that never falls, for a curve that starts from 0. Gaps lie on straight lines."""
    from scipy.optimize import isotonic_regression  # slow to load, and most runs never get here

    places = np.flatnonzero(~np.isnan(values))
    if not len(places):
        return values
    fit = isotonic_regression(values[places]).x
    curve: FloatArray = np.interp(np.arange(len(values)), np.append(-1, places), np.append(0, fit))
    return curve
