"""The negative binomial distribution, fitted to positive counts alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from audiencekit.stats.arrays import FloatArray, sum_by

# From nearly logarithmic to nearly Poisson, in steps of 2%.
SHAPES = np.geomspace(0.01, 1000, 600)


@dataclass(frozen=True)
class Candidates:
    """A grid of distributions that covers the likelihood."""

    shape: FloatArray
    mean: FloatArray
    log_likelihood: FloatArray

    @property
    def nonzero(self) -> FloatArray:
        return _nonzero(self.shape, self.mean)


def fit_truncated(counts: FloatArray, weights: FloatArray) -> Candidates:
    """Weights count as observations, so they should add up to the effective sample size."""
    values, place = np.unique(counts, return_inverse=True)
    seen = sum_by(place, weights, len(values))
    size, total = seen.sum(), seen @ values
    error = np.sqrt(seen @ (values - total / size) ** 2 + 1) / size
    # The mean of the positive counts is nearly independent of the shape, so a coarse grid on it is enough.
    positive_mean = 1 + (total / size - 1) * np.exp(np.linspace(-5, 5, 31) * min(error / (total / size - 1), 1))
    shape, wanted = SHAPES[:, None], positive_mean[None, :]
    low, high = np.zeros((len(SHAPES), len(positive_mean))), wanted + 0 * shape
    for _ in range(45):
        mean = (low + high) / 2
        short = mean < wanted * _nonzero(shape, mean)
        low, high = np.where(short, mean, low), np.where(short, high, mean)
    log_likelihood = (
        ((gammaln(values + shape) - gammaln(shape)) @ seen)[:, None]
        + total * np.log(mean / (mean + shape))
        - size * (shape * np.log1p(mean / shape) + np.log(_nonzero(shape, mean)))
    )
    return Candidates(np.repeat(SHAPES, len(positive_mean)), mean.ravel(), log_likelihood.ravel())


def _nonzero(shape: FloatArray, mean: FloatArray) -> FloatArray:
    return -np.expm1(-shape * np.log1p(mean / shape))
