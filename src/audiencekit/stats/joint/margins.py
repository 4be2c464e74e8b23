"""Each variable's log odds in each cell, and how far off they are in each biased sample."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audiencekit.stats.arrays import BoolArray, FloatArray, ratio
from audiencekit.stats.joint.clusters import Scores, design_effects
from audiencekit.stats.joint.design import CellDesign
from audiencekit.stats.joint.experience import Inform
from audiencekit.stats.joint.gaussian import times
from audiencekit.stats.joint.mode import find_mode
from audiencekit.stats.joint.posterior import Posterior
from audiencekit.stats.joint.prior import Belief, scale_prior
from audiencekit.stats.joint.settling import Stage, settle
from audiencekit.stats.joint.tables import bits, independent, logistic, logit, moments, raked, subsets
from audiencekit.stats.joint.tallies import Tally

FREE = 10.0  # the deviation of a variable's constant, which is as good as unconstrained
RIDGE = 1e-3  # on the variables' correlations, since two of them may be the same


class Arm:
    """One sample's likelihood for its own log odds.

    Its variables' errors are correlated. Interactions that are common to all cells say how much, and are refined
    each time that the likelihood is expanded.
    """

    def __init__(self, sample: Tally, cells: BoolArray, added: float) -> None:
        """`added` units, spread evenly over the outcomes, keep every rate off 0 and 1."""
        counts, self.count = sample.counts[cells], len(sample.variables)
        self.effects = sample.weight_effects(1)
        self.trials, self.events = counts.sum(1, keepdims=True), counts @ bits(self.count)
        self.rate = (self.events.sum(0) + 0.5) / (self.trials.sum() + 1)
        if (units := sample.units) is not None:
            residuals = units.weight[:, None] * (bits(self.count)[units.outcome] - self.rate)
            self.clustering = design_effects(residuals, units.cluster)
            self.effects = self.effects * self.clustering
        extra = ratio(self.trials, self.trials.sum()) * added * self.effects.mean()
        self.trials, self.events = self.trials + extra, self.events + extra / 2
        self.pooled = counts.sum(0) + self.count * independent(self.rate)
        self.interactions = np.log(self.pooled)
        self.log_tables = self.interactions + (self.rough_log_odds() - logit(self.rate)) @ bits(self.count).T
        self.expected = self.pooled
        self.whitening = np.ones((len(counts), 1, 1))

    def rough_log_odds(self) -> FloatArray:
        """From each cell's own rate, drawn well toward the sample's."""
        borrowed = 5 / (self.rate * (1 - self.rate))
        return logit((self.events + borrowed * self.rate) / (self.trials + borrowed))

    def expand(self, log_odds: FloatArray) -> tuple[FloatArray, FloatArray]:
        if self.count > 1:
            self._correlate(log_odds)
        chance = logistic(log_odds)
        deviation = np.sqrt(chance * (1 - chance))
        gain = deviation / np.sqrt(self.effects)
        weight = gain[:, :, None] * self.whitening * gain[:, None]
        self.chance, self.per_residual = chance, weight / deviation[:, None] ** 2
        return weight * self.trials[:, :, None], times(self.per_residual, self.events - self.trials * chance)

    def _correlate(self, log_odds: FloatArray) -> None:
        change = np.log(self.pooled / self.expected)
        self.interactions = self.interactions + change
        tables, self.log_tables = raked(self.log_tables + change, log_odds, tolerance=0.3)
        self.expected = self.trials[:, 0] @ tables + 1e-300
        covariance = moments(tables, subsets(self.count, 1))[1]
        deviation = np.sqrt(covariance.diagonal(0, 1, 2))
        correlation = covariance / (deviation[:, :, None] * deviation[:, None])
        self.whitening = np.linalg.inv((1 - RIDGE) * correlation + RIDGE * np.eye(self.count))


def fit_margins(
    design: CellDesign, trusted: Tally, biased: Sequence[Tally], beliefs: Sequence[Belief], inform: Inform
) -> tuple[Stage, FloatArray]:
    """The predictors are the variables' log odds, then the shift in each biased sample's, each with a belief.

    Also gives the log of how much more often the cells' differences make each outcome occur in the trusted sample.
    """
    samples, count = (trusted, *biased), len(trusted.variables)
    observed = np.hstack([sample.counts for sample in samples]).sum(1) > 0
    arms = [Arm(sample, observed, added=float(sample is trusted)) for sample in samples]
    shifted = [variable for sample in biased for variable in sample.variables]
    loading = np.eye(count + len(shifted))
    loading[np.arange(count, len(loading)), shifted] = 1
    ends = np.cumsum([arm.count for arm in arms])
    parts = [slice(end - arm.count, end) for arm, end in zip(arms, ends, strict=True)]

    def likelihood(predictors: FloatArray) -> tuple[FloatArray, FloatArray]:
        log_odds = predictors @ loading.T
        weight, score = np.zeros((*log_odds.shape, len(loading))), np.zeros_like(log_odds)
        for arm, part in zip(arms, parts, strict=True):
            weight[:, part, part], score[:, part] = arm.expand(log_odds[:, part])
        return loading.T @ weight @ loading, score @ loading

    start = np.hstack([arm.rough_log_odds() for arm in arms])
    start[:, count:] -= start[:, shifted]
    overall = logit(np.concatenate([arm.rate for arm in arms]))
    prior = scale_prior(design.blocks, [FREE] * count, overall[count:] - overall[shifted])
    mode = find_mode(design.matrix[observed], design.sizes, prior, likelihood, start)
    posterior, arm = Posterior(design, observed, mode, tuple(beliefs)), arms[0]
    if (units := trusted.units) is not None:
        row = (np.cumsum(observed) - 1)[units.cell]
        residuals = units.weight[:, None] * (bits(count)[units.outcome] - arm.chance[row])
        scores = Scores(
            design.matrix, units.cell, units.cluster, times(arm.per_residual[row], residuals), arm.clustering
        )
        posterior = replace(posterior, scores=scores)
    mixing = np.log(arm.expected) - arm.interactions
    return settle(posterior, likelihood, inform), mixing
