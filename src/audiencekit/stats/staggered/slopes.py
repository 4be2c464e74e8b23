"""Whether the rows of a staggered panel have different slopes."""

import numpy as np
from scipy.special import fdtrc

from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.staggered.linear import Design, Normal, Priors, solve

# Prior precisions, against weights that average 1, which leave an effect free or hold it at zero.
FREE, ABSENT = 1e-7, 1e12


def row_lines(response: FloatArray, weight: FloatArray, covariate: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each row's weighted least-squares slope, and its precision, which is 0 for a row with under two cells."""
    centre = ratio((weight * covariate[:, None]).sum(2), weight.sum(2))
    centred = covariate[:, None] - centre[..., None]
    precision = (weight * centred**2).sum(2) * (np.count_nonzero(weight, axis=2) > 1)
    return ratio((weight * centred * response).sum(2), precision), precision


def slopes_test(design: Design, response: FloatArray, weight: FloatArray) -> dict[str, FloatArray]:
    """The F test of a slope for each row, once rows, ages and shocks all have free effects of their own."""
    series, rows, _ = response.shape
    cells = np.count_nonzero(weight, axis=(1, 2))
    weight = weight * ratio(cells, weight.sum((1, 2)))[:, None, None]
    design = Design(
        design.band, design.covariate, design.loading / design.loading.max((1, 2), keepdims=True).clip(1e-9)
    )
    free = np.full((series, 1), FREE)
    level = Normal(np.full((series, rows), FREE), np.zeros((series, rows)))
    fits = [solve(design, response, weight, Priors(level, slope, free)) for slope in (np.full_like(free, ABSENT), free)]
    without, left = ((weight * (response - fit.fitted) ** 2).sum((1, 2)) for fit in fits)
    added, spare = np.round(fits[1].parameters - fits[0].parameters), np.round(cells - fits[1].parameters)
    f = np.where((added > 0) & (spare > 0), ratio(np.maximum(without - left, 0) * spare, left * added, np.nan), np.nan)
    return {"f": f, "df": added, "residual_df": spare, "p_value": fdtrc(added, spare, f)}
