"""Whether the rows of a staggered panel have different slopes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.staggered.linear import Layout, Normal, Priors, solve

# Prior precisions, against weights that average 1, which leave an effect free or hold it at zero.
FREE, ABSENT = 1e-7, 1e12


def row_lines(response: FloatArray, weight: FloatArray, covariate: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each row's weighted least-squares slope, and its precision, which is 0 for a row with under two cells."""
    centre = ratio((weight * covariate[:, None]).sum(2), weight.sum(2))
    centred = covariate[:, None] - centre[..., None]
    precision = (weight * centred**2).sum(2) * (np.count_nonzero(weight, axis=2) > 1)
    return ratio((weight * centred * response).sum(2), precision), precision


def slopes_test(layouts: Sequence[Layout], response: FloatArray, weight: FloatArray) -> dict[str, FloatArray]:
    """The F test of a slope for each row, once rows, ages and shocks all have free effects of their own.

    The layouts differ in how a shock loads on cells. What a wrong loading leaves of a large shock would pass
    for slopes, so each series takes the layout that fits it best without them.
    """
    cells = np.count_nonzero(weight, axis=(1, 2))
    weight = weight * ratio(cells, weight.sum((1, 2)))[:, None, None]
    fits = np.array([_free_fit(layout, response, weight, ABSENT) for layout in layouts])
    best, series = fits[:, 0].argmin(0), np.arange(len(response))
    without, fewer = fits[best, :, series].T
    loading = np.array([layout.loading for layout in layouts])[best, series]
    left, more = _free_fit(replace(layouts[0], loading=loading), response, weight, FREE)

    added, spare = np.round(more - fewer), np.round(cells - more)
    f = np.where((added > 0) & (spare > 0), ratio(np.maximum(without - left, 0) * spare, left * added, np.nan), np.nan)
    return {"f": f, "df": added, "residual_df": spare, "p_value": fdtrc(added, spare, f)}


def _free_fit(
    layout: Layout, response: FloatArray, weight: FloatArray, slope_precision: float
) -> tuple[FloatArray, FloatArray]:
    """Each series' residual sum of squares and number of parameters."""
    series, rows, _ = response.shape
    loading = layout.loading * (weight > 0)
    scaled = replace(layout, loading=ratio(loading, loading.max((1, 2), keepdims=True)))
    level = Normal(np.full((series, rows), FREE), np.zeros((series, rows)))
    column = np.ones((series, 1))
    fit = solve(scaled, response, weight, Priors(level, column * slope_precision, column * FREE, column[:, :0]))
    # Rounding error is all that a perfect fit leaves, and two of those must not make a ratio.
    return (weight * (response - fit.fitted) ** 2).sum((1, 2)) + 1e-9, fit.parameters
