"""Fit the model, and give each cell's chances as means and as draws."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import expit

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.logit.design import Design
from audiencekit.stats.logit.gaussian import CellEvidence, Columns
from audiencekit.stats.logit.mixture import Mixture, average_over_scales
from audiencekit.stats.logit.mode import Arms, find_mode
from audiencekit.stats.logit.prior import shift_prior

Singles = NDArray[np.float32]

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


@dataclass(frozen=True)
class Posterior:
    columns: Columns
    arms: Arms
    evidence: CellEvidence
    mixture: Mixture
    spread: FloatArray  # the variance of the log odds, arms × cells

    def chances(self) -> FloatArray:
        """Posterior means, arms × cells."""
        fitted = self.columns.fitted(self.mixture.mean())
        log_odds = self.arms.log_odds(fitted + self.evidence.own_terms(fitted))
        at_nodes = expit(log_odds[..., None] + np.sqrt(self.spread)[..., None] * _NODES)
        means: FloatArray = at_nodes @ (_NODE_WEIGHTS / _NODE_WEIGHTS.sum())
        return means

    def sample(self, rng: np.random.Generator, count: int) -> "Sample":
        cells = len(self.columns.matrix)
        evidence, loading = self.evidence, _loading(self.arms)
        carried = evidence.carried()
        own = np.einsum("ai,ijc,j,bj->abc", loading, carried, evidence.own_variance, loading)
        first = np.sqrt(own[0, 0])
        shared = own[0, 1] / first
        own_root = np.array([[first, np.zeros(cells)], [shared, np.sqrt(np.maximum(own[1, 1] - shared**2, 0))]])
        return Sample(
            self.columns,
            self.mixture.draw(rng, count).astype(np.float32),
            (loading * evidence.own_variance @ evidence.information).astype(np.float32),
            np.einsum("ai,ijc->ajc", loading, carried).astype(np.float32),
            (own_root * rng.choice([-1, 1], (2, cells))).astype(np.float32),
            sliding_window_view(rng.standard_normal((2, count + cells), np.float32), count, axis=1),
        )


@dataclass(frozen=True)
class Sample:
    """Draws of the coefficients, from which any cell's draws follow."""

    columns: Columns
    coefficients: Singles
    level: Singles  # arms × cells
    carried: Singles  # arms × (base, shift) × cells
    own_root: Singles  # arms × noises × cells
    # Each cell reads one stream of noise from its own starting place and with its own sign. Cells are then
    # uncorrelated, and nothing of size cells × draws is stored.
    noise: Singles

    def chances(self, cells: IntArray, arms: int) -> Singles:
        """The first `arms` arms × cells × draws."""
        rows = self.columns.matrix[cells].astype(np.float32)
        bases = rows.shape[1]
        base, shift = rows @ self.coefficients[:bases], rows[:, : self.columns.shifts] @ self.coefficients[bases:]
        noise = self.noise[:arms, cells]
        against = np.empty((arms, *base.shape), np.float32)
        for arm, out in enumerate(against):
            np.multiply(base, -self.carried[arm, 0, cells, None], out=out)
            out -= shift * self.carried[arm, 1, cells, None]
            out -= self.level[arm, cells, None]
            for source in range(arm + 1):
                out -= noise[source] * self.own_root[arm, source, cells, None]
        # Several times faster than expit, which has no vector form.
        np.exp(np.minimum(against, 80, out=against), out=against)
        against += 1
        return np.reciprocal(against, out=against)


def fit_logit(design: Design, shift: Design, arms: Arms) -> Posterior:
    """`shift` is the leading part of `design` that may differ between the arms."""
    columns = Columns(design.matrix, shift.matrix.shape[1])
    bases = design.matrix.shape[1]
    mode = find_mode(columns, design.blocks, shift.blocks, arms)
    spread = _spread(mode.evidence, _loading(arms), columns.covariances(mode.root @ mode.root.T))
    evidence = arms.evidence(mode.log_odds, mode.evidence.own_variance, spread)
    mixture = average_over_scales(
        columns.precision(evidence.precision),
        columns.information(evidence.information),
        _base_root(columns, evidence, mode.deviations[:bases]),
        mode.deviations[bases + 1 :] / mode.shift_scale,
        shift_prior(),
    )
    return Posterior(columns, arms, evidence, mixture, spread)


def _base_root(columns: Columns, evidence: CellEvidence, deviations: FloatArray) -> FloatArray:
    from audiencekit.stats.logit.gaussian import _gram, covariance_root

    return covariance_root(_gram(columns.matrix, evidence.precision[0, 0]) + np.diag(deviations**-2))


def _loading(arms: Arms) -> FloatArray:
    return np.column_stack([np.ones(2), arms.contrast])


def _spread(evidence: CellEvidence, loading: FloatArray, fitted_covariance: FloatArray) -> FloatArray:
    carried = np.einsum("ai,ijc->ajc", loading, evidence.carried())
    own = np.einsum("ajc,aj->ac", carried, loading * evidence.own_variance)
    spread: FloatArray = own + np.einsum("aic,ijc,ajc->ac", carried, fitted_covariance, carried)
    return spread
