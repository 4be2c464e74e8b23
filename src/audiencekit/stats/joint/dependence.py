"""The interactions of the variables, given their margins: the pairs' in each cell, and higher ones common to all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.clusters import Scores, design_effects
from audiencekit.stats.joint.design import Block, Design, Kind
from audiencekit.stats.joint.mode import find_mode
from audiencekit.stats.joint.posterior import Posterior
from audiencekit.stats.joint.prior import Belief, ScalePrior, scale_prior
from audiencekit.stats.joint.samples import Sample
from audiencekit.stats.joint.tables import bits, independent, indicators, logistic, pair_moments, raked, subsets

# The median deviations of the pooled table's terms: the constant, the variables, the pairs, and then the three that
# are learned, which are the triples, the number of variables in the outcome, and the outcome itself.
TYPICAL = np.array([30, 10, 2, 0.25, 0.15, 0.15])


def pair_effects(sample: Sample) -> tuple[FloatArray, FloatArray]:
    """The design effect on each log odds ratio, and the part of it that is due to clusters."""
    effects, count = sample.weight_effects(2), len(sample.variables)
    if (units := sample.units) is None:
        return effects, np.ones_like(effects)
    pooled = sample.counts.sum(0) / sample.counts.sum()
    left = _unexplained(count, pair_moments(pooled[None])[0][0])
    clustering = design_effects(units.weight[:, None] * (left - pooled @ left)[units.outcome], units.cluster)
    return effects * clustering, clustering


def _unexplained(count: int, slope: FloatArray) -> FloatArray:
    """Outcomes × pairs: each pair's indicator less its regression on the variables."""
    return indicators(count, subsets(count, 2)) - bits(count) @ slope.T


def fit_higher(sample: Sample, mixing: FloatArray, effect: float) -> tuple[Posterior, FloatArray, FloatArray]:
    """A Poisson model of the table pooled over cells, offset by `mixing`, whose cells are the outcomes.

    Also gives its log odds ratios, and the rest of its interactions as a term for each outcome.
    """
    count, counts = len(sample.variables), sample.counts.sum(0)[:, None] / effect
    rate = (counts[:, 0] @ bits(count) + 0.5) / (counts.sum() + 1)
    # Centred products, so that a pair's term is its average over the other variables.
    centred = bits(count) - rate
    blocks = [
        np.where(bits(count)[list(subsets(count, size))], centred[:, None], 1).prod(2) for size in (0, 1, 2, 3)
    ] + [np.eye(count + 1)[bits(count).sum(1).astype(int)]]
    design = Design(np.hstack(blocks), tuple(Block(Kind.MAIN, (), block.shape[1]) for block in blocks))
    learned = np.arange(len(TYPICAL)) >= 3
    loadings = 0.7 * np.column_stack([learned, np.diag(learned)])
    prior = ScalePrior(np.log(TYPICAL)[None], np.zeros((1, len(TYPICAL))), np.zeros((1, 1), bool), loadings)
    unrelated = independent(rate)[:, None]
    counts = counts + unrelated * 0.5
    offset = (mixing - unrelated[:, 0] @ mixing)[:, None]

    def likelihood(predictors: FloatArray) -> tuple[FloatArray, FloatArray]:
        expected = np.exp(predictors + offset)
        return expected[:, :, None], counts - expected

    start = np.log(counts + np.minimum(unrelated * counts.sum(), 0.5)) - offset
    mode = find_mode(design.matrix, design.sizes, prior, likelihood, start)
    posterior = Posterior(design, np.ones(len(counts), bool), mode, ())
    terms, lower = posterior.predictors(mode.coefficients)[:, 0], np.hstack(blocks[:3])
    # The centred products are orthogonal when the variables are independent.
    parts = (terms @ (unrelated * lower)) / (unrelated * lower**2).sum(0)
    return posterior, parts[1 + count :], terms - lower @ parts


class Pairs:
    """The trusted sample's likelihood for the pairs' log odds ratios, given the margins and the higher terms."""

    def __init__(self, counts: FloatArray, log_odds: FloatArray, higher: FloatArray, effects: FloatArray) -> None:
        self.counts, self.log_odds, self.effects = counts, log_odds, effects
        self.log_tables = higher + log_odds @ bits(log_odds.shape[1]).T
        self.ratios = np.zeros((len(counts), len(effects)))

    def expand(self, ratios: FloatArray) -> tuple[FloatArray, FloatArray]:
        count = self.log_odds.shape[1]
        moved = self.log_tables + pair_terms(ratios - self.ratios, self.log_odds)
        self.tables, self.log_tables = raked(moved, self.log_odds, tolerance=0.01)
        self.ratios = ratios.copy()
        self.slope, covariance = pair_moments(self.tables)
        trials = self.counts.sum(1, keepdims=True)
        surplus = self.counts - trials * self.tables
        score = surplus @ indicators(count, subsets(count, 2)) - np.matvec(self.slope, surplus @ bits(count))
        # One design effect for all the pairs, so that the estimates still solve the likelihood's equations.
        effect = self.effects.mean()
        return covariance * (trials[:, :, None] / effect), score / effect


def pair_terms(ratios: FloatArray, log_odds: FloatArray) -> FloatArray:
    """Cells × outcomes: Σ ratio × the product of a pair's centred indicators, which barely moves the margins."""
    count, chance = log_odds.shape[1], logistic(log_odds)
    first, second = np.triu_indices(count, 1)
    pull = (ratios * chance[:, second]) @ np.eye(count)[first] + (ratios * chance[:, first]) @ np.eye(count)[second]
    terms: FloatArray = ratios @ indicators(count, subsets(count, 2)).T - pull @ bits(count).T
    return terms


def fit_pairs(
    design: Design, sample: Sample, log_odds: FloatArray, higher: FloatArray, start: FloatArray, beliefs: Sequence[Belief]
) -> Posterior:
    observed, count = sample.counts.sum(1) > 0, len(sample.variables)
    effects, clustering = pair_effects(sample)
    pairs = Pairs(sample.counts[observed], log_odds[observed], higher, effects)
    prior = scale_prior(design.blocks, 0, start)
    mode = find_mode(design.matrix[observed], design.sizes, prior, pairs.expand, np.tile(start, (observed.sum(), 1)))
    posterior = Posterior(design, observed, mode, tuple(beliefs))
    if (units := sample.units) is None:
        return posterior
    row, statistics = (np.cumsum(observed) - 1)[units.cell], indicators(count, subsets(count, 1, 2))
    surplus = (statistics[units.outcome] - (pairs.tables @ statistics)[row]) * (units.weight / effects.mean())[:, None]
    values = surplus[:, count:] - np.matvec(pairs.slope[row], surplus[:, :count])
    return replace(posterior, scores=Scores(units.cell, units.cluster, values, np.full(len(effects), clustering.mean())))
