"""How far the mixture could be wrong, as draws of changes to the weights of its classes and of rivals to them.

Every figure is linear in those weights. With a normal prior on the changes, each unit has a known influence on the
posterior mean. What the counts cannot tell apart, such as no rate from a very low one, keeps its prior variance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
from audiencekit.stats.rates.mixture import LEAST_RATE, Likelihood, Mixture, Sample, standard_order

RIVALS = 2  # for each class
RIVAL_SPREAD = 1.2  # in log rates
# The prior is as firm as a sample of this many units whose rates were seen.
FIRMNESS = 15.0
BUCKETS = 1000


@dataclass(frozen=True)
class Doubt:
    """Changes are given for the classes and then their rivals, and each set adds up to 0."""

    rates: FloatArray
    by_outcome: FloatArray  # classes × outcomes: the change for each unit of share that an outcome gains
    sampling: FloatArray  # classes × draws, with the outcomes' shares held fixed
    shape: FloatArray  # classes × draws
    influence: FloatArray  # rows of the sample × classes: the change if every unit were like that row


@dataclass(frozen=True)
class Resampler:
    """Draws of the sampling error of a sum over units. Clusters fall into buckets, each with a random sign."""

    buckets: sparse.csr_array  # buckets × units
    noise: NDArray[np.float32]  # buckets × draws

    @classmethod
    def of(cls, cluster: IntArray, draws: int, rng: np.random.Generator) -> "Resampler":
        clusters = int(cluster.max()) + 1
        bucket, sign = rng.permutation(clusters) % BUCKETS, rng.choice([-1.0, 1.0], clusters)
        buckets = sparse.csr_array((sign[cluster], (bucket[cluster], np.arange(len(cluster)))), (BUCKETS, len(cluster)))
        return cls(buckets, rng.standard_normal((BUCKETS, draws), np.float32))

    def __call__(self, residuals: FloatArray) -> FloatArray:
        draws: FloatArray = (self.buckets @ residuals).T @ self.noise
        return draws


def doubt_about(
    mixture: Mixture, sample: Sample, weight: FloatArray, size: float, resampler: Resampler, rng: np.random.Generator
) -> Doubt:
    """`weight` is each unit's and adds up to 1. `size` is the number of independent units that they are worth."""
    rates, classes = _with_rivals(mixture.rates, standard_order(sample)), len(mixture.weights)
    spread = np.sqrt(np.tile(mixture.weights, 1 + RIVALS) / (1 + RIVALS) / FIRMNESS)
    chances = Likelihood(sample)(rates)[0].astype(float)
    # A rival can suit an outlying row far better than any class does, but one row is only so much evidence.
    scores = ((chances / (chances[:, :classes] @ mixture.weights)[:, None]).clip(max=size) - 1) * spread
    covariance = np.linalg.inv(size * (scores.T * sample.weight) @ scores + np.eye(len(rates)))
    # Whatever one class gains is taken from the fitted classes in proportion.
    changes = covariance * spread
    changes[:, :classes] -= changes.sum(1, keepdims=True) * mixture.weights
    influence = size * scores @ changes

    outcome, outcomes = (sample.counts > 0) @ 2 ** np.arange(rates.shape[1]), 2 ** rates.shape[1]
    shares = sum_by(outcome, sample.weight, outcomes)[:, None]
    by_outcome = ratio(sum_by(outcome, influence * sample.weight[:, None], outcomes), shares)
    residuals = (influence - by_outcome[outcome]).astype(np.float32)
    rows = sparse.csr_array((weight, (np.arange(len(weight)), sample.row)), (len(weight), len(outcome)))
    sampling = (resampler.buckets @ rows @ residuals).astype(np.float32).T @ resampler.noise
    shape = changes.T @ rng.standard_normal((len(rates), resampler.noise.shape[1]))
    return Doubt(rates, by_outcome.T, sampling, shape, (influence - sample.weight @ influence).astype(np.float32))


def _with_rivals(rates: FloatArray, order: IntArray) -> FloatArray:
    moves = np.random.default_rng(0).standard_normal((RIVALS, *rates.shape))[..., np.argsort(order)]
    # A high rate is well measured, so a rival far from it would be ruled out and add nothing.
    rivals = rates * np.exp(RIVAL_SPREAD * moves / np.sqrt(1 + rates))
    return np.concatenate([rates, *rivals]).clip(LEAST_RATE)
