"""The Gaussian model that stands in for a likelihood near given predictors.

Each cell has some predictors. Each predictor is the design's columns times its own coefficients, plus a term of the
cell's own. Coefficients run predictor by predictor.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray

CHUNK = 512  # cells whose products are formed at once, which keeps them in the cache
BLOCK = 36  # rows of a matrix that is quicker to invert whole than by halves


def times(matrices: FloatArray, vectors: FloatArray) -> FloatArray:
    """Each cell's matrix times its vector."""
    return (matrices @ vectors[:, :, None])[:, :, 0]


@dataclass(frozen=True)
class CellEvidence:
    """What each cell's data say about the columns' part of its predictors.

    With A and h the precision and information for the predictors, and D the variances of the cell's own terms,
    integrating those terms out leaves A(I + DA)⁻¹ and (I + AD)⁻¹h.
    """

    precision: FloatArray  # cells × predictors × predictors
    information: FloatArray  # cells × predictors
    own_variance: FloatArray  # of each predictor

    @classmethod
    def of(cls, precision: FloatArray, information: FloatArray, own_variance: FloatArray) -> "CellEvidence":
        kept = np.asarray(np.linalg.inv(np.eye(len(own_variance)) + precision * own_variance), float)
        return cls(kept @ precision, times(kept, information), own_variance)

    def own_terms(self, fitted: FloatArray) -> FloatArray:
        """The mean of each cell's own terms, given the columns' part."""
        terms: FloatArray = self.own_variance * (self.information - times(self.precision, fitted))
        return terms

    def carried(self) -> FloatArray:
        """How the predictors follow the columns' part. Own terms absorb some of any change, more in a large cell."""
        return np.eye(len(self.own_variance)) - self.own_variance[:, None] * self.precision


def coefficient_precision(matrix: FloatArray, by_cell: FloatArray) -> FloatArray:
    """Σ over cells of by_cell ⊗ row rowᵀ."""
    count, width = by_cell.shape[1], matrix.shape[1]
    total = np.zeros((count * width, count * width))
    for start in range(0, len(matrix), CHUNK):
        rows, weights = matrix[start : start + CHUNK], by_cell[start : start + CHUNK]
        for place in range(count):
            weighted = (weights[:, place, place:, None] * rows[:, None]).reshape(len(rows), -1)
            total[place * width : (place + 1) * width, place * width :] += rows.T @ weighted
    for first in range(width, count * width, width):
        total[first:, first - width : first] = total[first - width : first, first:].T
    return total


def covariance_root(precision: FloatArray, prior_variance: FloatArray | float) -> FloatArray:
    """The upper triangular R for which R Rᵀ is the posterior covariance."""
    total = precision.copy()
    total.flat[:: len(total) + 1] += 1 / prior_variance
    _invert_factor(total)
    return total


def _invert_factor(matrix: FloatArray) -> None:
    """Overwrite a matrix with the inverse of its upper Cholesky factor, half by half.

    NumPy has no triangular inverse, and loading SciPy's would take a sixth of a whole command.
    """
    if len(matrix) <= BLOCK:
        matrix[:] = np.linalg.inv(np.linalg.cholesky(matrix, upper=True))
        return
    half = len(matrix) // 2
    first, between, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, half:]
    _invert_factor(first)
    shared = first.T @ between
    second -= shared.T @ shared
    _invert_factor(second)
    np.matmul(-(first @ shared), second, out=between)
    matrix[half:, :half] = 0
