"""The most probable coefficients and standard deviations, by Newton steps on both."""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, sum_by
from audiencekit.stats.logit.arms import Arms
from audiencekit.stats.logit.design import Block, Kind
from audiencekit.stats.logit.gaussian import CellEvidence, Columns, covariance_root
from audiencekit.stats.logit.prior import scale_prior

TOLERANCE = 0.2  # on the step in any log odds or log deviation; what is left is far below sampling error
ROUNDS, UNDAMPED_ROUNDS = 40, 6


@dataclass(frozen=True)
class Mode:
    log_odds: FloatArray  # arms × cells, where the likelihood was last expanded
    own_variance: FloatArray  # of a cell's own base and shift
    precision: FloatArray  # of the coefficients, from the data alone
    root: FloatArray  # of their posterior covariance
    deviations: FloatArray  # each coefficient's prior standard deviation
    shift_scale: float  # the factor that all the shift's deviations have in common


def find_mode(columns: Columns, base: tuple[Block, ...], shift: tuple[Block, ...], arms: Arms) -> Mode:
    own = Block(Kind.CELL, (), 0)
    blocks = (*base, own, *shift, own)
    # Wide enough to put the expansion near the likelihood's peak. The mixture would extrapolate wildly from its tail.
    prior = scale_prior((*base, own), (*shift, own), constant=max(1.0, abs(arms.rough_gap()) / 1.5))
    sizes = np.array([block.size for block in blocks])
    block_of = np.repeat(np.arange(len(blocks)), sizes)
    owns = np.flatnonzero(sizes == 0)
    causes = np.zeros(prior.loadings.shape[1])
    log_odds = arms.rough_log_odds()
    for done in range(1, ROUNDS + 1):
        variances = prior.variances(causes)
        variance = variances[block_of]
        evidence = arms.evidence(log_odds, variances[owns])
        precision = columns.precision(evidence.precision)
        root = covariance_root(precision, variance)
        coefficients = root @ (columns.information(evidence.information) @ root)
        fitted = columns.fitted(coefficients)
        own_terms = evidence.own_terms(fitted)
        step = arms.loading @ (fitted + own_terms) - log_odds

        squares = sum_by(block_of, coefficients**2, len(blocks))
        squares[owns] = (own_terms**2).sum(1)
        learned = 1 - np.einsum("ij,ij->i", root, root) / variance
        loadings = prior.loadings * (1 - prior.floor / variances)[:, None]
        move = _scale_step(loadings, causes, squares / variances, *_freedom(learned, block_of, owns, evidence))
        if max(np.abs(step[arms.trials > 0]).max(), np.abs(loadings @ move).max()) < TOLERANCE or done == ROUNDS:
            break
        # Far from the mode a full step can overshoot, and an expansion is valid about any point.
        log_odds += step.clip(-1.5, 1.5)
        # The steps ignore how the blocks and the expansion depend on each other, so full ones can go round in circles.
        causes += move / max(1 if done < UNDAMPED_ROUNDS else 2, np.abs(prior.loadings @ move).max())
    return Mode(log_odds, variances[owns], precision, root, np.sqrt(variance), float(np.exp(causes[0])))


def _freedom(
    learned: FloatArray, block_of: IntArray, owns: IntArray, evidence: CellEvidence
) -> tuple[FloatArray, FloatArray]:
    """Each block's degrees of freedom, and the mean share of a term's prior variance that the data remove."""
    learned = np.maximum(learned, 1e-12)
    freedom = sum_by(block_of, learned, owns[1] + 1)
    squared = sum_by(block_of, learned**2, owns[1] + 1)
    for side, taken in enumerate((freedom[: owns[0]].sum(), freedom[owns[0] :].sum())):
        alone = evidence.own_variance[side] * evidence.precision[side, side] + 1e-12
        # The columns use up some of the cells' freedom, most of it in the best measured cells.
        total, total_squared = alone.sum(), alone @ alone
        left = max(1 - taken * total_squared / total**2, 0.05)
        freedom[owns[side]], squared[owns[side]] = total * left, total_squared * left
    return freedom, squared / freedom


def _scale_step(
    loadings: FloatArray, causes: FloatArray, squares: FloatArray, freedom: FloatArray, resolution: FloatArray
) -> FloatArray:
    """A Newton step. The marginal likelihood's slope in a log deviation is Σβ²/σ² less the degrees of freedom."""
    slope = (squares - freedom) @ loadings - causes
    # Each block's own second derivative, with a floor where the likelihood is not concave.
    observed = 2 * (2 * resolution - 1) * squares + 2 * (1 - resolution) * freedom
    curvature = np.maximum(observed, resolution * np.sqrt(squares * freedom))
    root = covariance_root((loadings.T * curvature) @ loadings, 1.0)
    move: FloatArray = root @ (slope @ root)
    return move
