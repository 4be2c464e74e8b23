"""A fitted mixed model's predictors under a trusting and a sceptical prior, as means and as draws."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, Singles
from audiencekit.stats.joint.clusters import Scores
from audiencekit.stats.joint.design import CellDesign, Kind
from audiencekit.stats.joint.gaussian import covariance_root, times
from audiencekit.stats.joint.mode import Mode
from audiencekit.stats.joint.prior import DOUBT, DOUBT_PER_CONSTANT, MOST_DOUBT, Belief

# Draws are in single precision, which halves their cost and is far finer than their own noise.

# Trust lowers the error on average, but its own intervals miss when an assumption fails by too little to be seen.
# So most draws take every assumption to fail. The rest keep the estimate inside its interval.
DRAWS, SCEPTICAL_DRAWS = 1000, 750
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

    def summed(self, cells: IntArray, slopes: FloatArray, firsts: IntArray) -> Singles:
        """Draws of the sum of slopes × predictors over each run of cells. The draws come in last, which is cheapest."""
        predictors = len(self.coefficients)
        loading = (single(slopes) @ self.response[cells]).transpose(1, 0, 2)
        noise = sliding_window_view(self.noise, DRAWS, axis=1).swapaxes(0, 1)
        rows, from_columns, own = self.matrix[cells], [], []
        for run in map(slice, firsts, [*firsts[1:], len(cells)]):
            from_columns.append(loading[:, run, :predictors].mT @ rows[run])
            own.append(loading[:, run, predictors:].reshape(len(loading), -1) @ noise[cells[run]].reshape(-1, DRAWS))
        shared = np.reshape(from_columns, (len(firsts) * len(loading), -1)) @ self.coefficients.reshape(-1, DRAWS)
        sums: Singles = shared.reshape(len(firsts), -1, DRAWS) + own
        return sums


@dataclass(frozen=True)
class Normal:
    mean: FloatArray
    root: FloatArray  # of the covariance
    scores: Scores | None

    @cached_property
    def robust_root(self) -> FloatArray:
        return self.root if self.scores is None else self.scores.sandwich(self.root)


@dataclass(frozen=True)
class Known:
    """Normal priors that were measured on like data, which the trusting and the sceptical both accept."""

    centre: FloatArray  # predictors × columns
    variance: FloatArray  # NaN for a coefficient that has none


@dataclass(frozen=True)
class Posterior:
    design: CellDesign
    observed: BoolArray  # the cells that the mode was fitted to
    mode: Mode
    beliefs: tuple[Belief, ...]  # about the departures, which are the last predictors
    scores: Scores | None = None
    known: Known | None = None

    def trusting(self) -> Normal:
        variance = self.mode.variance.copy()
        variance[self.levels :, 0] = self._believed()
        return self._believing(variance)

    def sceptical(self) -> Normal:
        """Every departure may be large and may vary widely, in whatever respects it is not known."""
        variance = self.mode.variance.copy()
        squares = (self.mode.coefficients**2 + self.mode.uncertainty)[self.levels :, :1]
        kind = np.repeat([block.kind for block in self.design.blocks], self.design.sizes)
        variance[self.levels :, 0] = 0
        variance[self.levels :] += DOUBT[kind] ** 2 + DOUBT_PER_CONSTANT[kind] ** 2 * squares
        # A main effect that the data suggest gets twice its size as deviation, however small its kin are.
        estimates, error_variances = (values[self.levels :] for values in self.mode.unshrunk())
        suggested = (4 * (estimates**2 - 2 * error_variances)).clip(0, MOST_DOUBT**2)
        variance[self.levels :] += suggested * ((kind == Kind.MAIN) | (kind == Kind.CURVE))
        return self._believing(variance)

    def _believed(self) -> list[float]:
        evidence = np.column_stack([*self.mode.constants(), self.mode.scales])[self.levels :]
        return [belief.variance(*found) for belief, found in zip(self.beliefs, evidence, strict=True)]

    @property
    def levels(self) -> int:
        return len(self.mode.variance) - len(self.beliefs)

    def _believing(self, variance: FloatArray) -> Normal:
        centre = np.zeros_like(variance)
        centre[self.levels :, 0] = [belief.mean for belief in self.beliefs]
        if self.known is not None:
            has = ~np.isnan(self.known.variance)
            centre[has], variance[has] = self.known.centre[has], self.known.variance[has]
        return self.under(variance, centre)

    def under(self, variance: FloatArray, centre: FloatArray | float = 0.0) -> Normal:
        """The coefficients' posterior for these prior variances and means."""
        root = covariance_root(self.mode.precision, variance.ravel())
        return Normal(root @ ((self.mode.information + (centre / variance).ravel()) @ root), root, self.scores)

    def predictors(self, coefficients: FloatArray) -> FloatArray:
        """Cells × predictors."""
        fitted = self.design.matrix @ coefficients.reshape(len(self.mode.variance), -1).T
        fitted[self.observed] += self.mode.evidence.own_terms(fitted[self.observed])
        return fitted

    def _draw(self, normal: Normal, origin: FloatArray, rng: np.random.Generator, out: Singles) -> None:
        """Fill an even number of columns, in mirrored pairs."""
        size, count = out.shape
        # Overlapping windows on one stream, since making the noise would otherwise take longer than using it.
        stream = rng.standard_normal(size + STRIDE * (count // 2 - 1), np.float32)
        away = single(normal.robust_root) @ np.ascontiguousarray(sliding_window_view(stream, size)[::STRIDE]).T
        middle = single(normal.mean - origin)[:, None]
        np.add(middle, away, out=out[:, : count // 2])
        np.subtract(middle, away, out=out[:, count // 2 :])

    def standard_error(self, normal: Normal, gradient: FloatArray) -> float:
        """Of the sum of the predictors with these weights, which are cells × predictors."""
        evidence, passed = self.mode.evidence, gradient.copy()
        passed[self.observed] -= times(evidence.precision, gradient[self.observed] * evidence.own_variance)
        from_columns = (passed.T @ self.design.matrix).ravel() @ normal.robust_root
        return float(np.sqrt(from_columns @ from_columns + (passed * gradient).sum(0) @ evidence.own_variance))

    def deviations(self, trusting: Normal, wanted: int, rng: np.random.Generator) -> Deviations:
        """Draws for the first `wanted` predictors, about their trusting mean."""
        draws = np.empty((len(trusting.mean), DRAWS), np.float32)
        self._draw(self.sceptical() if self.beliefs else trusting, trusting.mean, rng, draws[:, :SCEPTICAL_DRAWS])
        self._draw(trusting, trusting.mean, rng, draws[:, SCEPTICAL_DRAWS:])
        cells, own_variance = len(self.observed), self.mode.evidence.own_variance
        count, carried = len(own_variance), self.mode.evidence.carried()[:, :wanted]
        own = carried[:, :, :wanted] * own_variance[:wanted]
        response = np.empty((cells, wanted, count + wanted), np.float32)
        response[:] = np.hstack([np.eye(wanted, count), np.diag(np.sqrt(own_variance[:wanted]))])
        response[self.observed] = np.concatenate([carried, np.linalg.cholesky(own + 1e-12 * np.eye(wanted))], axis=2)
        response[:, :, count:] *= np.copysign(1, rng.random((cells, 1, wanted), np.float32) - 0.5)
        noise = rng.standard_normal((wanted, DRAWS + cells), np.float32)
        return Deviations(single(self.design.matrix), draws.reshape(count, -1, DRAWS), response, noise)
