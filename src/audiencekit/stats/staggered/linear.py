"""The linear model of a staggered panel, solved exactly for given priors.

    response[row, age] = age effect + terms[row] · coefficients + level[row] + slope[row] × covariate[age]
                         + loading[row, age] × shock[start[row] + age] + error

Age effects are fixed and the rest have independent normal priors. Arrays have a first axis of separate series.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.staggered.banded import Band

AGE_PRECISION = 1e-3  # all but flat; it keeps an age with no data from making the system singular


@dataclass(frozen=True)
class Layout:
    band: Band
    covariate: FloatArray  # series × ages
    loading: FloatArray  # series × rows × ages
    terms: FloatArray  # rows × coefficients
    reference: FloatArray  # series × rows: the weights of the average that rows are compared with


@dataclass(frozen=True)
class Normal:
    """A normal density as precision and precision × mean, so that a product of two is a sum."""

    precision: FloatArray
    shift: FloatArray

    def widened(self, variance: FloatArray) -> "Normal":
        kept = 1 / (1 + self.precision * variance)
        return Normal(self.precision * kept, self.shift * kept)


@dataclass(frozen=True)
class Priors:
    level: Normal  # series × rows
    slope_precision: FloatArray  # series × 1, or series × rows
    shock_precision: FloatArray  # series × 1
    coefficient_precision: FloatArray  # series × coefficients


@dataclass(frozen=True)
class Posterior:
    mean: FloatArray
    variance: FloatArray

    def without(self, precision: FloatArray, shift: FloatArray | float = 0.0) -> Normal:
        """What the data and all other effects say of each effect, with its own prior taken out."""
        return Normal(np.maximum(1 / self.variance - precision, 0), self.mean / self.variance - shift)


@dataclass(frozen=True)
class Coefficients:
    """The coefficients and then the reference: the weighted average of the rows' terms and levels."""

    mean: FloatArray
    covariance: FloatArray

    def of(self, terms: FloatArray, reference: float) -> Posterior:
        """What each row of terms comes to, plus this multiple of the reference."""
        contrast = np.column_stack([terms, np.full(len(terms), reference)])
        return Posterior(self.mean @ contrast.T, (contrast @ self.covariance * contrast).sum(2))

    def evidence(self, place: slice, variances: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The information and shift of some coefficients, with their own prior `variances` taken out."""
        precision = np.linalg.inv(self.covariance[:, place, place])
        shift = precision @ self.mean[:, place, None]
        return precision - np.eye(shift.shape[1]) / variances[:, place, None], shift


@dataclass(frozen=True)
class Solution:
    level: Posterior
    slope: Posterior
    shock: Posterior
    joint: Coefficients
    relative: Posterior  # each row's terms and level, less the reference
    own_variance: FloatArray  # the part of that variance which no other row shares
    expected: FloatArray  # of each cell, before its shock
    fitted: FloatArray
    parameters: FloatArray  # the effective number fitted in each series


@dataclass(frozen=True)
class RowEffects:
    """What is left of each row's cells once its own level and slope are eliminated."""

    line: FloatArray  # series × ages × 2
    covariance: FloatArray  # of the level and slope, given all else
    gain: FloatArray  # series × rows × 2 × ages: how far each cell moves them
    information: FloatArray  # series × rows × ages × ages

    @classmethod
    def of(
        cls, weight: FloatArray, covariate: FloatArray, level_precision: FloatArray, slope_precision: FloatArray
    ) -> "RowEffects":
        line = np.stack([np.ones_like(covariate), covariate], axis=-1)
        sums = weight @ covariate[..., None] ** np.arange(3)
        level, both, slope = sums[..., 0] + level_precision, sums[..., 1], sums[..., 2] + slope_precision
        inverse = np.stack([slope, -both, -both, level], axis=-1) / (level * slope - both**2)[..., None]
        covariance = inverse.reshape(*level.shape, 2, 2)
        cross = weight[:, :, None] * line.mT[:, None]
        gain = covariance @ cross
        information = -(cross.mT @ gain)
        ages = np.arange(weight.shape[2])
        information[..., ages, ages] += weight
        return cls(line, covariance, gain, information)


def solve(layout: Layout, response: FloatArray, weight: FloatArray, priors: Priors) -> Solution:
    """Eliminate the rows' effects and then the shocks, which are banded. That leaves a small dense system."""
    band, loading, terms, reference = layout.band, layout.loading, layout.terms, layout.reference
    series, rows, ages = response.shape
    own = RowEffects.of(weight, layout.covariate, priors.level.precision, priors.slope_precision)
    effects = (own.gain @ response[..., None])[..., 0] + own.covariance[..., 0] * priors.level.shift[..., None]
    score = weight * (response - effects @ own.line.mT)
    exposure = own.gain * loading[:, :, None]  # of a row's effects to its shocks
    whole_row = np.einsum("srab->sra", own.information)

    # The dense unknowns are the age effects and the coefficients. Two more sides give the shocks and the reference.
    loaded = own.information * loading[..., None]
    last = np.stack([loading * score, exposure[:, :, 0] * reference[..., None]], axis=-1)
    sides = band.columns(np.concatenate([loaded, (loading * whole_row)[..., None] * terms[:, None], last], axis=-1))
    solved, inverse = band.solve(band.matrix(loaded * loading[..., None, :], priors.shock_precision), sides)

    dense_prior = np.concatenate([np.full((series, ages), AGE_PRECISION), priors.coefficient_precision], axis=1)
    explained = sides[..., :-2].mT @ solved
    precision = dense_prior[..., None] * np.eye(dense_prior.shape[1]) - explained[..., :-2]
    precision[:, :ages, :ages] += own.information.sum(1)
    precision[:, :ages, ages:] += (mixed := whole_row.mT @ terms)
    precision[:, ages:, :ages] += mixed.mT
    precision[:, ages:, ages:] += terms.T * whole_row.sum(2)[:, None] @ terms
    covariance = np.linalg.inv(precision)
    dense = covariance @ (np.concatenate([score.sum(1), score.sum(2) @ terms], axis=1) - explained[..., -2])[..., None]

    def variance(sensitivity: FloatArray) -> FloatArray:
        """What the dense unknowns add to the variance of effects that move with them."""
        added: FloatArray = np.einsum("snd,snd->sn", sensitivity @ covariance, sensitivity)
        return added

    by_shock = solved[..., :-2]
    shock = Posterior(solved[..., -2] - (by_shock @ dense)[..., 0], band.diagonal(inverse) + variance(by_shock))
    through_shocks = exposure @ solved[:, band.positions]
    moves = through_shocks[..., :-2]
    moves[..., :ages] -= own.gain
    moves[..., ages:] -= own.gain.sum(3, keepdims=True) * terms[:, None]
    effects += (moves @ dense[:, None])[..., 0] - through_shocks[..., -2]
    given = own.covariance[..., [0, 1], [0, 1]] + np.einsum(
        "srka,srka->srk", exposure @ band.windows(inverse), exposure
    )
    level, slope = (Posterior(effects[..., k], given[..., k] + variance(moves[:, :, k])) for k in (0, 1))

    from_terms = dense[:, ages:, 0] @ terms.T
    height = from_terms + level.mean
    height_moves = moves[:, :, 0] + np.column_stack([np.zeros((rows, ages)), terms])
    reference_moves = reference[:, None] @ height_moves
    with_reference = reference * own.covariance[..., 0, 0] + through_shocks[:, :, 0, -1]  # given the dense unknowns
    average, left_over = ((reference * values).sum(1, keepdims=True) for values in (height, with_reference))
    relative_variance = given[..., 0] - 2 * with_reference + left_over + variance(height_moves - reference_moves)
    kept = np.concatenate([np.eye(dense.shape[1])[None, ages:].repeat(series, 0), reference_moves], axis=1)
    joint = Coefficients(np.concatenate([dense[:, ages:, 0], average], axis=1), kept @ covariance @ kept.mT)
    joint.covariance[:, -1, -1] += left_over[:, 0]

    expected = dense[:, None, :ages, 0] + from_terms[..., None] + effects @ own.line.mT
    variances = level.variance, slope.variance, shock.variance, np.diagonal(covariance, axis1=1, axis2=2)
    precisions = priors.level.precision, priors.slope_precision, priors.shock_precision, dense_prior
    parameters = np.sum([(1 - left * prior).sum(1) for left, prior in zip(variances, precisions, strict=True)], axis=0)
    relative = Posterior(height - average, np.maximum(relative_variance, 0))
    fitted = expected + loading * shock.mean[:, band.positions]
    return Solution(level, slope, shock, joint, relative, own.covariance[..., 0, 0], expected, fitted, parameters)
