"""Allowing for units that come in clusters."""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by

CHUNK = 2048  # clusters whose scores are in memory at once


def design_effects(residuals: FloatArray, cluster: IntArray) -> FloatArray:
    """How many times clustering multiplies the variance of each column's sum, taken as at least 1."""
    together = sum_by(cluster, residuals, int(cluster.max()) + 1)
    return np.maximum(ratio((together**2).sum(0), (residuals**2).sum(0)), 1.0)


@dataclass(frozen=True)
class Scores:
    """Each unit's score for the leading predictors, and the design effects that the likelihood assumed for them."""

    cell: IntArray
    cluster: IntArray
    values: FloatArray  # units × predictors
    assumed: FloatArray

    def excess(self, matrix: FloatArray) -> FloatArray:
        """The variance of the clusters' scores for the coefficients, less what the likelihood assumed.

        One design effect cannot suit every contrast: it is large for a trait that a cluster's members share and
        small for one that tells them apart.
        """
        excess = np.zeros((len(self.assumed) * matrix.shape[1],) * 2)
        inflation = np.repeat(np.sqrt(self.assumed), matrix.shape[1])
        for first in range(0, self.cluster.max() + 1, CHUNK):
            members = np.flatnonzero((self.cluster >= first) & (self.cluster < first + CHUNK))
            scores = (self.values[members, :, None] * matrix[self.cell[members], None]).reshape(len(members), -1)
            together = sum_by(self.cluster[members] - first, scores, CHUNK)
            scores *= inflation
            excess += together.T @ together - scores.T @ scores
        return excess


def sandwich(root: FloatArray, excess: FloatArray, most_assumed: float) -> FloatArray:
    """A root of Σ + Σ M Σ, given one of Σ and the excess M for the leading coefficients."""
    leading = root[: len(excess)]
    change, axes = np.linalg.eigh(leading.T @ excess @ leading)
    # No contrast is taken to be known better than from independent units.
    stretched: FloatArray = root @ (axes * np.sqrt(np.maximum(1 + change, 1 / most_assumed))) @ axes.T
    return stretched
