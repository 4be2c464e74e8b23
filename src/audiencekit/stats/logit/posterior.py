"""Fit the model, and give each cell's chances as means and as draws."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.logit.arms import Arms, logistic
from audiencekit.stats.logit.design import Block, Design
from audiencekit.stats.logit.gaussian import CellEvidence, Columns
from audiencekit.stats.logit.mixture import Mixture, Singles, mix_over_scales, shift_evidence, single
from audiencekit.stats.logit.mode import find_mode

_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True)
class ChanceDraws:
    """Draws of the coefficients, from which any cell's draws follow."""

    columns: Columns
    coefficients: Singles
    level: Singles  # arms × cells: the log odds with all coefficients at zero
    carried: Singles  # arms × (base, shift) × cells
    own_root: Singles  # arms × noises × cells
    # Each cell reads one stream of noise from its own starting place and with its own sign. Cells are then
    # uncorrelated, and nothing of size cells × draws is stored.
    noise: Singles

    def chances(self, cells: IntArray, arm: int) -> Singles:
        """Cells × draws."""
        rows, carried = single(self.columns.matrix[cells]), self.carried[arm][:, cells, None]
        log_odds = np.hstack([rows * carried[0], rows[:, : self.columns.shifts] * carried[1]]) @ self.coefficients
        log_odds += self.level[arm, cells, None]
        windows = sliding_window_view(self.noise, self.coefficients.shape[1], axis=1)
        for source in range(arm + 1):
            noise = windows[source, cells]
            noise *= self.own_root[arm, source, cells, None]
            log_odds += noise
        return logistic(log_odds, out=log_odds)


@dataclass(frozen=True)
class Posterior:
    columns: Columns
    shift_blocks: tuple[Block, ...]
    arms: Arms
    evidence: CellEvidence
    mixture: Mixture
    root: FloatArray  # of the coefficients' covariance at the mode
    spread: FloatArray  # the variance of the log odds there, arms × cells

    def base_and_shift(self, weights: FloatArray) -> FloatArray:
        """Each cell's posterior means, in log odds, under these weights on the mixture's grid."""
        fitted = self.columns.fitted(self.mixture.mean(weights))
        return fitted + self.evidence.own_terms(fitted)

    def chances(self, weights: FloatArray) -> FloatArray:
        """Posterior means, arms × cells."""
        log_odds = self.arms.loading @ self.base_and_shift(weights)
        at_nodes = logistic(log_odds[..., None] + np.sqrt(self.spread)[..., None] * _NODES)
        means: FloatArray = at_nodes @ (_NODE_WEIGHTS / _NODE_WEIGHTS.sum())
        return means

    def sample(self, coefficients: Singles, rng: np.random.Generator) -> ChanceDraws:
        """Add the cells' own terms to draws of the coefficients."""
        cells, count = len(self.columns.matrix), coefficients.shape[1]
        carried, own = self.evidence.in_arms(self.arms.loading)
        first = np.sqrt(own[0, 0])
        shared = own[0, 1] / first
        own_root = np.array([[first, np.zeros(cells)], [shared, np.sqrt(np.maximum(own[1, 1] - shared**2, 0))]])
        return ChanceDraws(
            self.columns,
            coefficients,
            single(self.arms.loading * self.evidence.own_variance @ self.evidence.information),
            single(carried),
            single(np.copysign(1, rng.random((2, cells)) - 0.5) * own_root),
            rng.standard_normal((2, count + cells), np.float32),
        )


def fit_logit(design: Design, shift_blocks: tuple[Block, ...], arms: Arms) -> Posterior:
    """`shift_blocks` are the leading blocks of the design, which may differ between the arms."""
    columns = Columns(design.matrix, sum(block.size for block in shift_blocks))
    bases = design.matrix.shape[1]
    observed = arms.trials.sum(0) > 0
    mode = find_mode(Columns(design.matrix[observed], columns.shifts), design.blocks, shift_blocks, arms.of(observed))
    log_odds = np.zeros_like(arms.trials)
    log_odds[:, observed] = mode.log_odds

    carried, own = arms.evidence(log_odds, mode.own_variance).in_arms(arms.loading)
    from_columns = np.einsum("aic,ijc,ajc->ac", carried, columns.covariances(mode.root @ mode.root.T), carried)
    spread = own[[0, 1], [0, 1]] + from_columns
    evidence = arms.evidence(log_odds, mode.own_variance, spread)
    # The root is triangular, so its leading corner is the root for the base given the shift.
    shift = shift_evidence(mode.precision, columns.information(evidence.information), mode.root[:bases, :bases])
    mixture = mix_over_scales(shift, mode.deviations[bases + 1 :] / mode.shift_scale)
    return Posterior(columns, shift_blocks, arms, evidence, mixture, mode.root, spread)
