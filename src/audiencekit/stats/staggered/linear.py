"""The linear model of a staggered panel, solved exactly for given priors.

    response[row, age] = age effect + level[row] + slope[row] × covariate[age]
                         + loading[row, age] × shock[start[row] + age] + error

Age effects are fixed and the rest have independent normal priors. Arrays have a first axis of separate series.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.staggered.banded import Band

AGE_PRECISION = 1e-3  # all but flat; it keeps an age with no data from making the system singular


@dataclass(frozen=True)
class Design:
    band: Band
    covariate: FloatArray  # series × ages
    loading: FloatArray  # series × rows × ages


@dataclass(frozen=True)
class Normal:
    """A normal density as precision and precision × mean, so that a product of two is a sum."""

    precision: FloatArray
    shift: FloatArray


@dataclass(frozen=True)
class Priors:
    level: Normal  # series × rows
    slope_precision: FloatArray  # series × 1, or series × rows
    shock_precision: FloatArray  # series × 1


@dataclass(frozen=True)
class Posterior:
    mean: FloatArray
    variance: FloatArray  # given the age effects

    def without(self, precision: FloatArray, shift: FloatArray | float = 0.0) -> Normal:
        """What the data and all other effects say of each effect, with its own prior taken out."""
        return Normal(np.maximum(1 / self.variance - precision, 0), self.mean / self.variance - shift)


@dataclass(frozen=True)
class Solution:
    level: Posterior
    slope: Posterior
    shock: Posterior
    expected: FloatArray  # of each cell, before its shock
    fitted: FloatArray
    parameters: FloatArray  # the effective number fitted in each series


def solve(design: Design, response: FloatArray, weight: FloatArray, priors: Priors) -> Solution:
    """Eliminate each row's level and slope, which leaves a banded system in the shocks and a small one in the ages."""
    band, loading = design.band, design.loading
    line = np.stack([np.ones_like(design.covariate), design.covariate], axis=-1)  # series × ages × 2
    cross = weight[..., None] * line[:, None]
    covariance = _row_covariance(weight, design.covariate, priors)
    gain = cross @ covariance
    row_effects = (response[:, :, None, :] @ gain)[:, :, 0] + covariance[..., 0] * priors.level.shift[..., None]

    information = -(gain @ cross.mT)
    ages = np.arange(band.width)
    information[..., ages, ages] += weight
    score = weight * (response - row_effects @ line.mT)
    age_effects, shock, shock_windows, age_parameters = _solve_shared(design, information, score, priors)

    shocks = loading * shock.mean[:, band.positions]
    row_effects -= ((age_effects[:, None] + shocks)[:, :, None, :] @ gain)[:, :, 0]
    expected = age_effects[:, None] + row_effects @ line.mT
    exposure = gain * loading[..., None]
    from_shocks = np.einsum("srak,srak->srk", shock_windows @ exposure, exposure)
    level, slope = (Posterior(row_effects[..., k], covariance[..., k, k] + from_shocks[..., k]) for k in (0, 1))

    pairs = (level, priors.level.precision), (slope, priors.slope_precision), (shock, priors.shock_precision)
    parameters = age_parameters + sum((1 - effect.variance * precision).sum(1) for effect, precision in pairs)
    return Solution(level, slope, shock, expected, expected + shocks, parameters)


def _row_covariance(weight: FloatArray, covariate: FloatArray, priors: Priors) -> FloatArray:
    """The 2 × 2 covariance of each row's level and slope, given the shocks."""
    sums = weight @ covariate[..., None] ** np.arange(3)
    level, both, slope = sums[..., 0] + priors.level.precision, sums[..., 1], sums[..., 2] + priors.slope_precision
    inverse: FloatArray = np.stack([slope, -both, -both, level], axis=-1) / (level * slope - both**2)[..., None]
    return inverse.reshape(*level.shape, 2, 2)


def _solve_shared(
    design: Design, information: FloatArray, score: FloatArray, priors: Priors
) -> tuple[FloatArray, Posterior, FloatArray, FloatArray]:
    """Age effects, shocks, the shocks' covariance within each row, and the effective number of age effects."""
    band, loading = design.band, design.loading
    loaded = information * loading[..., None]
    matrix = band.matrix(loaded * loading[..., None, :], priors.shock_precision)
    sides = np.concatenate([band.columns(loaded), band.vector(loading * score)[..., None]], axis=-1)
    solved, inverse = band.solve(matrix, sides)

    explained = sides[..., :-1].mT @ solved
    age_covariance = np.linalg.inv(information.sum(1) - explained[..., :-1] + AGE_PRECISION * np.eye(band.width))
    age_effects = age_covariance @ (score.sum(1) - explained[..., -1])[..., None]
    shock = Posterior(solved[..., -1] - (solved[..., :-1] @ age_effects)[..., 0], band.diagonal(inverse))
    age_parameters = band.width - AGE_PRECISION * np.trace(age_covariance, axis1=1, axis2=2)
    return age_effects[..., 0], shock, band.windows(inverse), age_parameters
