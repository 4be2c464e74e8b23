"""How far the mixture could be wrong, as draws of changes to the weights of its classes and of rivals to them.

Every figure is linear in those weights. With a normal prior on the changes, each unit has a known influence on the
posterior mean. What the counts cannot tell apart, such as no rate from a very low one, keeps its prior variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from audiencekit.stats.arrays import FloatArray, IntArray, Singles, ratio
from audiencekit.stats.rates.mixture import LEAST_RATE, CountSample, Likelihood, Mixture, standard_order

RIVALS = 2  # for each class
RIVAL_SPREAD = 1.2  # in log rates
# The prior is as firm as a sample of this many units whose rates were seen.
FIRMNESS = 15.0
BUCKETS = 500


@dataclass(frozen=True)
class Resampler:
    """Draws of the sampling error of a sum over units. Clusters fall into buckets, each with a random sign."""

    buckets: sparse.csr_array  # buckets × units
    noise: Singles  # buckets × draws

    @classmethod
    def of(cls, cluster: IntArray, draws: int, rng: np.random.Generator) -> "Resampler":
        clusters = int(cluster.max()) + 1
        bucket, sign = rng.permutation(clusters) % BUCKETS, rng.choice([-1.0, 1.0], clusters)
        buckets = sparse.csr_array((sign[cluster], (bucket[cluster], np.arange(len(cluster)))), (BUCKETS, len(cluster)))
        return cls(buckets, rng.standard_normal((BUCKETS, draws), np.float32))

    def __call__(self, residuals: FloatArray) -> FloatArray:
        draws: FloatArray = (self.buckets @ residuals).T @ self.noise
        return draws


@dataclass(frozen=True)
class Doubt:
    """Its methods take some figures' values in each class and then in each rival, as classes × figures."""

    rates: FloatArray
    changes: FloatArray  # scores × classes; each row adds up to 0
    scores: Singles  # rows of the sample × scores, centred
    outcome_scores: FloatArray  # their mean in each outcome
    bucket_scores: Singles  # and each bucket's sum of what that leaves
    sampling_noise: Singles
    shape_noise: Singles

    @classmethod
    def of(
        cls, mixture: Mixture, sample: CountSample, weight: FloatArray, size: float, resampler: Resampler, seed: int
    ) -> "Doubt":
        """`weight` is each unit's and adds up to 1. `size` is the number of independent units that they are worth."""
        rates, classes = _with_rivals(mixture.rates, standard_order(sample)), len(mixture.weights)
        spread = np.sqrt(np.tile(mixture.weights, 1 + RIVALS) / (1 + RIVALS) / FIRMNESS)
        scores, shares = Likelihood(sample)(rates)[0], sample.weight.astype(np.float32)
        scores /= (scores[:, :classes] @ mixture.weights.astype(np.float32))[:, None]
        # A rival can suit an outlying row far better than any class does, but one row is only so much evidence.
        np.minimum(scores, size, out=scores)
        scores -= 1
        scores *= (size * spread).astype(np.float32)
        weighted = scores * np.sqrt(shares)[:, None]
        changes = np.linalg.inv((weighted.T @ weighted).astype(float) / size + np.eye(len(rates))) * spread
        # Whatever one class gains is taken from the fitted classes in proportion.
        changes[:, :classes] -= changes.sum(1, keepdims=True) * mixture.weights
        scores -= shares @ scores

        rows, outcome = np.arange(len(shares)), (sample.counts > 0) @ 2 ** np.arange(rates.shape[1])
        by_outcome = sparse.csr_array((shares, (outcome, rows)), (2 ** rates.shape[1], len(rows)))
        means = ratio(by_outcome @ scores, by_outcome.sum(1)[:, None])
        units = sparse.csr_array((weight, (np.arange(len(weight)), sample.row)), (len(weight), len(rows)))
        buckets = (resampler.buckets @ units).astype(np.float32) @ (scores - means.astype(np.float32)[outcome])
        noise = np.random.default_rng([seed, 2]).standard_normal((len(rates), resampler.noise.shape[1]), np.float32)
        return cls(rates, changes, scores, means, buckets, resampler.noise, noise)

    def slopes(self, values: FloatArray) -> FloatArray:
        """Figures × outcomes: the change for each unit of share that an outcome gains in the sample."""
        slopes: FloatArray = (self.outcome_scores @ (self.changes @ values)).T
        return slopes

    def shown(self, weights: sparse.csr_array, values: FloatArray) -> FloatArray:
        """The change that each row of weights on the sample's rows asks for."""
        shown: FloatArray = (weights.astype(np.float32) @ self.scores) @ (self.changes @ values)
        return shown

    def draws(self, values: FloatArray, inflation: float) -> FloatArray:
        """Figures × draws, with the outcomes' shares held fixed and the sampling error multiplied by `inflation`."""
        weights = (self.changes @ values).T.astype(np.float32)
        sampling = (inflation * weights @ self.bucket_scores.T) @ self.sampling_noise
        return np.asarray(sampling + weights @ self.shape_noise, float)


def _with_rivals(rates: FloatArray, order: IntArray) -> FloatArray:
    moves = np.random.default_rng(0).standard_normal((RIVALS, *rates.shape))[..., np.argsort(order)]
    # A high rate is well measured, so a rival far from it would be ruled out and add nothing.
    rivals = rates * np.exp(RIVAL_SPREAD * moves / np.sqrt(1 + rates))
    return np.concatenate([rates, *rivals]).clip(LEAST_RATE)
