"""Data enriched linear regression: equation 3 of Chen et al., with the large sample's errors weighted by τ.

    |Y_S − X_S β|² + τ |Y_B − X_B (β + γ)|² + λ |X_S γ|²

In a basis where X_S'X_S is the identity and X_B'X_B is diagonal, the problem falls apart into one
weighted mean of the two samples' own fits for each direction.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from audiencekit.stats.arrays import BoolArray, FloatArray, ratio

# A direction with less than this share of the information is taken to have none.
_NEGLIGIBLE = 1e-10
# Each round of the search for λ tries this many values, between the neighbours of the last round's best.
_GRID, _ROUNDS = 41, 3


@dataclass(frozen=True)
class Sample:
    design: sparse.csr_array  # rows × coefficients
    outcome: FloatArray
    weight: FloatArray  # averaging 1

    def cross_product(self, power: int = 1) -> FloatArray:
        """X'WX, with the weights raised to a power."""
        weighted = sparse.diags_array(self.weight**power) @ self.design
        return np.asarray((self.design.T @ weighted).toarray(), float)


@dataclass(frozen=True)
class OwnFit:
    """One sample's least-squares fit, in the shared basis."""

    position: FloatArray
    covariance: FloatArray
    error_variance: float  # NaN when the fit leaves no degrees of freedom


@dataclass(frozen=True)
class Enrichment:
    """Both samples' own fits, from which the fit for any λ and τ follows."""

    basis: FloatArray  # coefficients × directions
    information: FloatArray  # of the large sample in each direction, as a multiple of the small one's
    small: OwnFit
    large: OwnFit

    def borrowed(self, penalty: float, variance_ratio: float) -> FloatArray:
        """The large sample's weight in each direction: w = 1 / (1 + 1/λ + 1/(τ d))."""
        pooled = variance_ratio * self.information / (1 + variance_ratio * self.information)
        return pooled / (1 + pooled / penalty) if penalty > 0 else np.zeros_like(pooled)

    def coefficients(self, penalty: float, variance_ratio: float) -> FloatArray:
        return self.basis @ self.position(self.borrowed(penalty, variance_ratio))

    def position(self, borrowed: FloatArray) -> FloatArray:
        return self.small.position + borrowed * (self.large.position - self.small.position)

    def risk(self, borrowed: FloatArray, bias: FloatArray) -> float:
        """E |X_S (β̂ − β)|² when the large sample's coefficients are off by `bias` in the shared basis."""
        from_small = (1 - borrowed) ** 2 * self.small.covariance.diagonal()
        return float(np.sum(from_small + borrowed**2 * (self.large.covariance.diagonal() + bias**2)))

    def known_in_large(self, combinations: FloatArray) -> BoolArray:
        """Which combinations of the coefficients (one a row) the large sample determines by itself."""
        parts = np.abs(combinations @ self.basis)
        known: BoolArray = parts[:, self.information == 0].sum(1) <= np.sqrt(_NEGLIGIBLE) * parts.sum(1)
        return known


def first_redundant_column(sample: Sample) -> int | None:
    """The first column of the design that the earlier ones determine, if there is one."""
    remainder = sample.cross_product()
    sizes = remainder.diagonal().copy()
    for column, size in enumerate(sizes):
        pivot = remainder[column, column]
        if pivot <= _NEGLIGIBLE * size:
            return column
        rest = slice(column + 1, None)
        remainder[rest, rest] -= np.outer(remainder[rest, column], remainder[column, rest] / pivot)
    return None


def enrich(small: Sample, large: Sample) -> Enrichment:
    """Fit each sample alone. The small one's design must have no redundant column; the large one's may."""
    information, basis = linalg.eigh(large.cross_product(), small.cross_product())
    information[information < _NEGLIGIBLE * information.max()] = 0
    fits = _own_fit(small, basis, np.ones_like(information)), _own_fit(large, basis, information)
    return Enrichment(basis, information, *fits)


def plug_in_penalty(fits: Enrichment, variance_ratio: float) -> float:
    """The λ of least risk, taking the gap between the two fits as γ and their residuals for the variances."""
    # The gap's square overstates γ² by its own noise. That caution is what keeps the risk below the small sample's.
    gap = fits.large.position - fits.small.position
    return _best_penalty(lambda penalty: fits.risk(fits.borrowed(penalty, variance_ratio), gap))


def leave_one_out_error(fits: Enrichment, small: Sample, variance_ratio: float) -> Callable[[float], float]:
    """The weighted squared error in predicting each row of the small sample from the rest, as a function of λ.

    The penalty keeps every row's predictors, so the fit is linear in the outcomes and no refitting is needed.
    """
    rotated = small.design @ fits.basis
    leverage = small.weight[:, None] * rotated**2
    # A row that alone decides a coefficient cannot be predicted at λ = 0, so no λ is scored on it.
    scored = leverage.sum(1) < 1 - np.sqrt(_NEGLIGIBLE)
    rotated, leverage, outcome, weight = rotated[scored], leverage[scored], small.outcome[scored], small.weight[scored]

    def error(penalty: float) -> float:
        borrowed = fits.borrowed(penalty, variance_ratio)
        residual = (outcome - rotated @ fits.position(borrowed)) / (1 - leverage @ (1 - borrowed))
        return float(weight @ residual**2)

    return error


def cross_validated_penalty(fits: Enrichment, small: Sample, variance_ratio: float) -> float:
    return _best_penalty(leave_one_out_error(fits, small, variance_ratio))


def _own_fit(sample: Sample, basis: FloatArray, information: FloatArray) -> OwnFit:
    inverse = ratio(1, information)
    position = inverse * (basis.T @ (sample.design.T @ (sample.weight * sample.outcome)))
    residual = sample.outcome - sample.design @ (basis @ position)
    # Sampling weights are not precisions, so the covariance is a sandwich around X'W²X.
    filling = basis.T @ sample.cross_product(2) @ basis
    spare = sample.weight.sum() - inverse @ filling.diagonal()
    has_spare_rows = len(residual) > np.count_nonzero(information)
    error_variance = float(sample.weight @ residual**2 / spare) if has_spare_rows else np.nan
    return OwnFit(position, error_variance * filling * np.outer(inverse, inverse), error_variance)


def _best_penalty(loss: Callable[[float], float]) -> float:
    """The λ from 0 to ∞ of least loss, by ever finer grids on log λ, as the loss can have several dips."""
    grid = np.linspace(-8, 8, _GRID)
    for _ in range(_ROUNDS):
        best = int(np.argmin([loss(10**power) for power in grid]))
        penalty = float(10 ** grid[best])
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, _GRID - 1)], _GRID)
    return min((0.0, np.inf, penalty), key=loss)
