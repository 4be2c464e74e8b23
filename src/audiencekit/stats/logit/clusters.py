"""Draws that allow for observations that come in clusters."""

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, sum_by
from audiencekit.stats.logit.mixture import Singles, single
from audiencekit.stats.logit.posterior import Posterior

CHUNK = 4096  # clusters whose scores are in memory at once


def design_effect(residual: FloatArray, cluster: IntArray) -> float:
    """How many times clustering multiplies the variance of a sum, taken as at least 1."""
    apart = residual @ residual
    return max(float((np.bincount(cluster, residual) ** 2).sum() / apart), 1.0) if apart else 1.0


def sandwich(
    posterior: Posterior,
    draws: Singles,
    *,
    cell: IntArray,
    arm: IntArray,
    cluster: IntArray,
    residual: FloatArray,
    assumed: FloatArray,
) -> Singles:
    """Stretch draws of the coefficients from covariance Σ to Σ + Σ M Σ.

    M is the variance of the clusters' scores less what the likelihood assumed, which is each observation's
    own times its `assumed` design effect. One design effect cannot suit every contrast: it is large for a
    trait that a cluster's members share and small for one that tells them apart.
    """
    columns, root = posterior.columns, posterior.root
    excess = np.zeros_like(root)
    for first in range(0, cluster.max() + 1, CHUNK):
        members = np.flatnonzero((cluster >= first) & (cluster < first + CHUNK))
        rows = columns.matrix[cell[members]] * residual[members, None]
        scores = np.hstack([rows, rows[:, : columns.shifts] * posterior.arms.loading[arm[members], 1:]])
        together = sum_by(cluster[members] - first, scores, CHUNK)
        scores *= np.sqrt(assumed[members, None])
        excess += together.T @ together - scores.T @ scores
    change, axes = np.linalg.eigh(root.T @ excess @ root)
    # No contrast is taken to be known better than from independent observations.
    stretch = np.sqrt(np.maximum(1 + change, 1 / assumed.max()))
    middle = draws.mean(1, keepdims=True)
    return single(middle + (root @ (axes * stretch) @ axes.T) @ np.linalg.solve(root, draws - middle))
