"""Allowing for units that come in clusters."""

from dataclasses import dataclass
from functools import cached_property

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

    matrix: FloatArray  # the design
    cell: IntArray
    cluster: IntArray
    values: FloatArray  # units × predictors
    assumed: FloatArray

    @cached_property
    def excess(self) -> FloatArray:
        """The variance of the clusters' scores for the coefficients, less what the likelihood assumed.

        One design effect cannot suit every contrast: it is large for a trait that a cluster's members share and
        small for one that tells them apart.
        """
        excess = np.zeros((len(self.assumed) * self.matrix.shape[1],) * 2)
        inflation = np.repeat(np.sqrt(self.assumed), self.matrix.shape[1])
        for first in range(0, self.cluster.max() + 1, CHUNK):
            members = np.flatnonzero((self.cluster >= first) & (self.cluster < first + CHUNK))
            scores = (self.values[members, :, None] * self.matrix[self.cell[members], None]).reshape(len(members), -1)
            together = sum_by(self.cluster[members] - first, scores, CHUNK)
            scores *= inflation
            excess += together.T @ together - scores.T @ scores
        return excess

    def sandwich(self, root: FloatArray) -> FloatArray:
        """A root of Σ + Σ M Σ, given one of Σ, where M is the excess."""
        leading = root[: len(self.excess)]
        change, axes = np.linalg.eigh(leading.T @ self.excess @ leading)
        # No contrast is taken to be known better than from independent units.
        stretched: FloatArray = root @ (axes * np.sqrt(np.maximum(1 + change, 1 / self.assumed.max()))) @ axes.T
        return stretched
