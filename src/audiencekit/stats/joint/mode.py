"""The posterior mode of a mixed model's predictors, and of the sizes of its blocks of effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.joint.gaussian import CellEvidence, coefficient_precision, covariance_root, times
from audiencekit.stats.joint.prior import ScalePrior

# On the step in any predictor, and in any log deviation. What is left is far below sampling error.
TOLERANCE, SCALE_TOLERANCE = 0.2, 0.35
ROUNDS, UNDAMPED_ROUNDS = 40, 6

# Cells × predictors in; each cell's Fisher information and score there out.
Likelihood = Callable[[FloatArray], tuple[FloatArray, FloatArray]]


class Expansion(NamedTuple):
    about: FloatArray  # cells × predictors
    precision: FloatArray
    information: FloatArray

    @classmethod
    def of(cls, likelihood: Likelihood, about: FloatArray) -> "Expansion":
        precision, score = likelihood(about)
        return cls(about, precision, times(precision, about) + score)


@dataclass(frozen=True)
class Mode:
    """The posterior when the likelihood is expanded about some predictors."""

    about: FloatArray  # cells × predictors
    evidence: CellEvidence
    precision: FloatArray  # of the coefficients, from the data alone, as is the information
    information: FloatArray
    variance: FloatArray  # of each coefficient's prior: predictors × columns, as are the next two
    coefficients: FloatArray
    uncertainty: FloatArray  # their posterior variances
    scales: FloatArray  # how many times its usual size each predictor's blocks are

    @classmethod
    def of(
        cls,
        matrix: FloatArray,
        expansion: Expansion,
        variance: FloatArray,
        own_variance: FloatArray,
        scales: FloatArray,
    ) -> "Mode":
        evidence = CellEvidence.of(expansion.precision, expansion.information, own_variance)
        precision = coefficient_precision(matrix, evidence.precision)
        information = (evidence.information.T @ matrix).ravel()
        root = covariance_root(precision, variance.ravel())
        coefficients = (root @ (information @ root)).reshape(variance.shape)
        uncertainty = np.einsum("ij,ij->i", root, root).reshape(variance.shape)
        return cls(expansion.about, evidence, precision, information, variance, coefficients, uncertainty, scales)

    def unshrunk(self) -> tuple[FloatArray, FloatArray]:
        """Each coefficient as it would be estimated without its own prior, and that estimate's variance."""
        error_variance = 1 / np.maximum(1 / self.uncertainty - 1 / self.variance, 1e-6)
        return self.coefficients / self.uncertainty * error_variance, error_variance

    def constants(self) -> tuple[FloatArray, FloatArray]:
        estimates, error_variances = self.unshrunk()
        return estimates[:, 0], error_variances[:, 0]


def find_mode(
    matrix: FloatArray, sizes: Sequence[int], prior: ScalePrior, likelihood: Likelihood, start: FloatArray
) -> Mode:
    """`sizes` are those of the matrix's blocks, of which the first is the constant."""
    expansion, count = Expansion.of(likelihood, start), start.shape[1]
    firsts = np.cumsum([0, *sizes[:-1]])
    causes, constants = np.zeros(prior.loadings.shape[1]), np.zeros(count)
    for done in range(1, ROUNDS + 1):
        variances = prior.variances(causes, constants)
        variance = np.repeat(variances[:, :-1], sizes, axis=1)
        scales = np.exp((prior.loadings @ causes).reshape(count, -1)[:, 1:].mean(1))
        mode = Mode.of(matrix, expansion, variance, variances[:, -1], scales)
        evidence, coefficients, uncertainty = mode.evidence, mode.coefficients, mode.uncertainty
        fitted = matrix @ coefficients.T
        own_terms = evidence.own_terms(fitted)
        step = fitted + own_terms - mode.about

        squares = np.column_stack([np.add.reduceat(coefficients**2, firsts, axis=1), (own_terms**2).sum(0)])
        loadings = prior.loadings * (1 - prior.floor / variances).reshape(-1, 1)
        freedom = _freedom(1 - uncertainty / variance, firsts, evidence)
        move = _scale_step(loadings, causes, (squares / variances).ravel(), *freedom)
        longest = np.abs(step).max(1, keepdims=True)
        if longest.max() >= TOLERANCE:
            # Far from the mode a full step can overshoot, and an expansion is valid about any point.
            shortening = np.maximum(1 if done < 2 * UNDAMPED_ROUNDS else 2, longest / 1.5)
            expansion = Expansion.of(likelihood, mode.about + step / shortening)
        elif done > 1 and np.abs(loadings @ move).max() < SCALE_TOLERANCE:
            break
        # The steps ignore how the blocks and the expansion depend on each other, so full ones can go round in circles.
        causes += move / max(1 if done < UNDAMPED_ROUNDS else 2, np.abs(prior.loadings @ move).max())
        # Only the part of a constant that stands clear of its error counts as its size.
        constants = np.sqrt((coefficients[:, 0] ** 2 - 4 * uncertainty[:, 0]).clip(0))
    return mode


def _freedom(learned: FloatArray, firsts: IntArray, evidence: CellEvidence) -> tuple[FloatArray, FloatArray]:
    """Each block's degrees of freedom, and the mean share of a term's prior variance that the data remove."""
    learned = np.maximum(learned, 1e-12)
    alone = np.maximum(evidence.own_variance * evidence.precision.diagonal(0, 1, 2), 1e-12)
    total, total_squared = alone.sum(0), (alone**2).sum(0)
    # The columns use up some of the cells' freedom, most of it in the best measured cells.
    left = np.maximum(1 - learned.sum(1) * total_squared / total**2, 0.05)
    freedom = np.column_stack([np.add.reduceat(learned, firsts, axis=1), total * left]).ravel()
    squared = np.column_stack([np.add.reduceat(learned**2, firsts, axis=1), total_squared * left]).ravel()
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
