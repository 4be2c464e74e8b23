"""A fitted mixed model's predictors under a trusting and a sceptical prior, as means and as draws."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.stats.joint import prior
from audiencekit.stats.joint.clusters import Scores, sandwich
from audiencekit.stats.joint.design import Design
from audiencekit.stats.joint.gaussian import covariance_root
from audiencekit.stats.joint.mode import Mode
from audiencekit.stats.joint.prior import Belief

# Draws are in single precision, which halves their cost and is far finer than their own noise.
Singles = NDArray[np.float32]

# Trust lowers the error on average, but its own intervals miss when an assumption fails by too little to be seen.
# So most draws take every assumption to fail. The rest keep the estimate inside its interval.
SCEPTICAL_SHARE = 0.75
STRIDE = 23  # fresh noises in each draw


def single(values: FloatArray) -> Singles:
    return values.astype(np.float32)


@dataclass(frozen=True)
class Deviations:
    """Draws of how far the truth is from the estimate, from which those of any cell's predictors follow."""

    matrix: Singles
    coefficients: Singles  # predictors × columns × draws
    response: Singles  # cells × wanted predictors × (every predictor's columns, then the wanted ones' noise)
    # Each cell reads these streams from its own starting place and with its own signs. Cells are then uncorrelated,
    # and nothing of size cells × draws is stored.
    noise: Singles

    def causes(self, cells: IntArray) -> Singles:
        """What `response` multiplies, with draws on the last axis."""
        predictors, _, count = self.coefficients.shape
        causes = np.empty((len(cells), self.response.shape[2], count), np.float32)
        np.matmul(self.matrix[cells], self.coefficients, out=causes[:, :predictors].swapaxes(0, 1))
        causes[:, predictors:] = sliding_window_view(self.noise, count, axis=1).swapaxes(0, 1)[cells]
        return causes

    def of(self, cells: IntArray) -> Singles:
        """Cells × wanted predictors × draws."""
        return self.response[cells] @ self.causes(cells)


@dataclass(frozen=True)
class Normal:
    mean: FloatArray
    root: FloatArray  # of the covariance


@dataclass(frozen=True)
class Posterior:
    design: Design
    observed: BoolArray  # the cells that the mode was fitted to
    mode: Mode
    beliefs: tuple[Belief, ...]  # about the departures, which are the last predictors
    scores: Scores | None = None

    def trusting(self) -> Normal:
        variance = self.mode.variance.copy()
        for place, (estimate, error_variance) in enumerate(zip(*self.mode.constants(), strict=True)):
            if place >= self.levels:
                variance[place, 0] = self.beliefs[place - self.levels].variance(estimate, error_variance)
        return self.under(variance, self.beliefs)

    def sceptical(self) -> Normal:
        variance = self.mode.variance.copy()
        squares = (self.mode.coefficients**2 + self.mode.uncertainty)[self.levels :, :1]
        kind = np.repeat([block.kind for block in self.design.blocks], self.design.sizes)
        variance[self.levels :, 0] = squares[:, 0]
        variance[self.levels :] += prior.DOUBT[kind] ** 2 + prior.DOUBT_PER_CONSTANT[kind] ** 2 * squares
        estimates, error_variances = self.mode.constants()
        for place, belief in enumerate(self.beliefs, self.levels):
            if belief.measured:
                variance[place, 0] = belief.variance(estimates[place], error_variances[place])
        return self.under(variance, self.beliefs)

    @property
    def levels(self) -> int:
        return len(self.mode.variance) - len(self.beliefs)

    def under(self, variance: FloatArray, beliefs: Sequence[Belief] = ()) -> Normal:
        """The coefficients' posterior for these prior variances, with the constants centred on the beliefs."""
        centre = np.zeros_like(variance)
        centre[len(centre) - len(beliefs) :, 0] = [belief.mean for belief in beliefs]
        root = covariance_root(self.mode.precision, variance.ravel())
        return Normal(root @ ((self.mode.information + (centre / variance).ravel()) @ root), root)

    def predictors(self, coefficients: FloatArray) -> FloatArray:
        """Cells × predictors."""
        fitted = self.design.matrix @ coefficients.reshape(len(self.mode.variance), -1).T
        fitted[self.observed] += self.mode.evidence.own_terms(fitted[self.observed])
        return fitted

    def mixed_draws(self, trusting: Normal, rng: np.random.Generator, count: int) -> Singles:
        """Coefficients × draws, less the trusting mean."""
        sceptics = 2 * round(count * SCEPTICAL_SHARE / 2) if self.beliefs else 0
        parts = [(self.sceptical(), sceptics)] if sceptics else []
        return self.draws([*parts, (trusting, count - sceptics)], trusting.mean, rng)

    def draws(self, parts: Sequence[tuple[Normal, int]], origin: FloatArray, rng: np.random.Generator) -> Singles:
        """So many from each normal, in mirrored pairs, less the origin."""
        excess = None if self.scores is None else self.scores.excess(self.design.matrix)
        draws = []
        for normal, count in parts:
            root = normal.root
            if self.scores is not None and excess is not None:
                root = sandwich(root, excess, self.scores.assumed.max())
            middle = single(normal.mean - origin)[:, None]
            # Overlapping windows on one stream, since making the noise would otherwise take longer than using it.
            stream = rng.standard_normal(len(root) + STRIDE * (count // 2 - 1), np.float32)
            away = single(root) @ np.ascontiguousarray(sliding_window_view(stream, len(root))[::STRIDE]).T
            draws += [middle + away, middle - away]
        return np.hstack(draws)

    def deviations(self, draws: Singles, wanted: int, rng: np.random.Generator) -> Deviations:
        """Add the cells' own terms to draws of the coefficients, for the first `wanted` predictors."""
        cells, own_variance = len(self.observed), self.mode.evidence.own_variance
        count, carried = len(own_variance), self.mode.evidence.carried()[:, :wanted]
        own = carried[:, :, :wanted] * own_variance[:wanted]
        response = np.empty((cells, wanted, count + wanted), np.float32)
        response[:] = np.hstack([np.eye(wanted, count), np.diag(np.sqrt(own_variance[:wanted]))])
        response[self.observed] = np.concatenate([carried, np.linalg.cholesky(own + 1e-12 * np.eye(wanted))], axis=2)
        response[:, :, count:] *= np.copysign(1, rng.random((cells, 1, wanted), np.float32) - 0.5)
        noise = rng.standard_normal((wanted, draws.shape[1] + cells), np.float32)
        return Deviations(single(self.design.matrix), draws.reshape(count, -1, draws.shape[1]), response, noise)
