"""What noisy estimates of like quantities say about the true ones, and about the next of their kind.

Each estimate is a common mean, plus a true departure whose standard deviation is the spread, plus an error of known
variance. A share of every error's variance, the correlation, comes from one cause that all of them have in common.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.stats.arrays import FloatArray, from_logs

SPREADS = np.geomspace(0.01, 30, 32)  # the grid that a spread is averaged over, in units of its prior's scale
FEW = 3.0  # estimates, around which the prior on their spread turns cautious


def log_prior(estimates: float = np.inf) -> FloatArray:
    """On the grid. It has a Cauchy's tail, and a peak at no spread that only many estimates are allowed to claim.

    A few estimates often agree by chance, as when they all come from the commoner of two kinds.
    """
    power = 0.5 + FEW / estimates
    return np.log(SPREADS**power / (1 + SPREADS ** (power + 1)))


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """The posterior at each spread of a grid. Several means may share the one spread."""

    weight: FloatArray
    spread: FloatArray
    mean: FloatArray  # spreads × means, as are the next two
    own_variance: FloatArray  # of the mean's error, apart from the common cause
    common_error: FloatArray  # the deviation that the common cause gives it, which no number of estimates lessens

    @classmethod
    def of(cls, estimates: FloatArray, errors: FloatArray, correlation: float, scale: float) -> "RandomEffects":
        """From estimates × means and their standard errors. The spread's prior has this scale."""
        spread = scale * SPREADS
        precision = 1 / (spread[:, None, None] ** 2 + (1 - correlation) * errors**2)
        total = precision.sum(1)
        mean = (precision * estimates).sum(1) / total
        misfit = precision * (estimates - mean[:, None]) ** 2 - np.log(precision)
        weight = from_logs(log_prior(len(estimates)) - (misfit.sum((1, 2)) + np.log(total).sum(1)) / 2)
        return cls(weight, spread, mean, 1 / total, np.sqrt(correlation) * (precision * errors).sum(1) / total)

    def reordered(self, order: Sequence[int]) -> "RandomEffects":
        if list(order) == sorted(order):
            return self
        parts = (each[:, order] for each in (self.mean, self.own_variance, self.common_error))
        return RandomEffects(self.weight, self.spread, *parts)

    @cached_property
    def centre(self) -> FloatArray:
        return self.weight @ self.mean

    @cached_property
    def centre_variance(self) -> FloatArray:
        variance: FloatArray = self.weight @ (self.own_variance + self.common_error**2 + (self.mean - self.centre) ** 2)
        return variance

    @cached_property
    def median_spread(self) -> float:
        return float(np.interp(0.5, np.cumsum(self.weight) - self.weight / 2, self.spread))


@dataclass(frozen=True)
class Ensemble:
    """The distribution of the true values behind some estimates: the average of their posteriors.

    The estimates themselves are too spread out, and their posterior means are too close together.
    """

    values: FloatArray
    below: FloatArray  # the share of the true values that lie under each

    @classmethod
    def of(cls, estimates: FloatArray, errors: FloatArray, correlation: float, scale: float) -> "Ensemble":
        from scipy.special import ndtr, ndtri  # slow to load, and a fit without norms never gets here

        effects = RandomEffects.of(estimates[:, None], errors[:, None], correlation, scale)
        variance, spread = (1 - correlation) * errors**2, effects.median_spread
        kept = spread**2 / (spread**2 + variance)
        mean, deviation = effects.centre + kept * (estimates - effects.centre), np.sqrt(kept * variance)
        values = np.sort(mean + deviation * ndtri([[1e-4], [0.05], [0.3], [0.7], [0.95], [1 - 1e-4]]), axis=None)
        values = np.quantile(values, np.linspace(0, 1, 200))
        return cls(values, ndtr((values[:, None] - mean) / deviation).mean(1))

    def quantiles(self, shares: FloatArray) -> FloatArray:
        return np.asarray(np.interp(shares, self.below, self.values))

    def share_below(self, values: FloatArray) -> FloatArray:
        return np.asarray(np.interp(values, self.values, self.below, 0, 1))
