"""The Gaussian model that stands in for the logit one near given log odds, with the cells' own terms removed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from audiencekit.stats.arrays import FloatArray

CHUNK = 1024  # cells whose products are formed at once, which keeps them in the cache


@dataclass(frozen=True)
class CellEvidence:
    """What each cell's data say about the sums of its base and shift columns.

    With A and h the precision and information for (base, shift), and D the variances of the cell's own
    terms, integrating those terms out leaves (I + AD)⁻¹A and (I + AD)⁻¹h.
    """

    precision: FloatArray  # 2 × 2 × cells
    information: FloatArray  # 2 × cells
    own_variance: FloatArray  # of the base and of the shift

    def own_terms(self, fitted: FloatArray) -> FloatArray:
        """The mean of each cell's own terms, given its fitted base and shift."""
        unexplained: FloatArray = self.information - (self.precision * fitted).sum(1)
        return self.own_variance[:, None] * unexplained

    def in_arms(self, loading: FloatArray) -> tuple[FloatArray, FloatArray]:
        """How each arm's log odds follow the fitted base and shift, and the covariance that the own terms add.

        Both are 2 × 2 × cells. The own terms absorb part of any change, the more so the larger the cell.
        """
        kept = np.eye(2)[:, :, None] - self.own_variance[:, None, None] * self.precision
        carried = (loading @ kept.reshape(2, -1)).reshape(kept.shape)
        return carried, (loading * self.own_variance) @ carried


def cell_evidence(
    weight: FloatArray, information: FloatArray, loading: FloatArray, own_variance: FloatArray
) -> CellEvidence:
    """From the precision (`weight`) and information of each arm's log odds."""
    powers = loading[:, 1] ** np.arange(3)[:, None]
    a, b, c = powers @ weight
    h0, h1 = powers[:2] @ information
    u, v = own_variance
    # ac − b², written so that nothing cancels; the arms' loadings on the shift are 1 apart.
    determinant = weight[0] * weight[1]
    scale = 1 / (1 + u * a + v * c + u * v * determinant)
    return CellEvidence(
        np.array([[a + v * determinant, b], [b, c + u * determinant]]) * scale,
        np.array([h0 + v * (c * h0 - b * h1), h1 + u * (a * h1 - b * h0)]) * scale,
        own_variance,
    )


@dataclass(frozen=True)
class Columns:
    """The base's columns, of which the first few are the shift's too. Coefficients run base, then shift."""

    matrix: FloatArray
    shifts: int

    def fitted(self, coefficients: FloatArray) -> FloatArray:
        bases = self.matrix.shape[1]
        return np.array([self.matrix @ coefficients[:bases], self.matrix[:, : self.shifts] @ coefficients[bases:]])

    def information(self, by_cell: FloatArray) -> FloatArray:
        sums = by_cell @ self.matrix
        return np.concatenate([sums[0], sums[1, : self.shifts]])

    def precision(self, by_cell: FloatArray) -> FloatArray:
        bases = self.matrix.shape[1]
        total = np.zeros((bases + self.shifts,) * 2)
        for part, base, shift in self._chunks():
            total[:bases, :bases] += _gram(base, by_cell[0, 0, part])
            total[bases:, bases:] += _gram(shift, by_cell[1, 1, part])
            total[bases:, :bases] += (shift.T * by_cell[0, 1, part]) @ base
        total[:bases, bases:] = total[bases:, :bases].T
        return total

    def covariances(self, covariance: FloatArray) -> FloatArray:
        """Of each cell's fitted base and shift, from the coefficients' covariance: 2 × 2 × cells."""
        cells, bases = self.matrix.shape
        found = np.empty((2, 2, cells))
        for part, base, shift in self._chunks():
            found[0, 0, part] = np.vecdot(base @ covariance[:bases, :bases], base)
            found[0, 1, part] = found[1, 0, part] = np.vecdot(base @ covariance[:bases, bases:], shift)
            found[1, 1, part] = np.vecdot(shift @ covariance[bases:, bases:], shift)
        return found

    def _chunks(self) -> Iterator[tuple[slice, FloatArray, FloatArray]]:
        for start in range(0, len(self.matrix), CHUNK):
            part = slice(start, start + CHUNK)
            yield part, self.matrix[part], self.matrix[part, : self.shifts]


def _gram(matrix: FloatArray, weight: FloatArray) -> FloatArray:
    scaled = matrix * np.sqrt(weight)[:, None]
    return scaled.T @ scaled


def covariance_root(precision: FloatArray, prior_variance: FloatArray | float) -> FloatArray:
    """The upper triangular R for which R Rᵀ is the posterior covariance."""
    total = precision.copy()
    total.flat[:: len(total) + 1] += 1 / prior_variance
    upper, failed = lapack.dpotrf(total.T, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The precision is not positive definite.")
    root: FloatArray = lapack.dtrtri(upper, overwrite_c=1)[0]
    return root
