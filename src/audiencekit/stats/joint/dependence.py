"""The interactions of the variables, given their margins: the pairs' in each cell, and higher ones common to all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, Singles
from audiencekit.stats.joint.clusters import Scores, design_effects
from audiencekit.stats.joint.design import Block, CellDesign, Kind
from audiencekit.stats.joint.experience import Inform
from audiencekit.stats.joint.gaussian import times
from audiencekit.stats.joint.mode import find_mode
from audiencekit.stats.joint.posterior import Posterior
from audiencekit.stats.joint.prior import Belief, ScalePrior, pooled_beliefs, scale_prior
from audiencekit.stats.joint.settling import Stage, settle
from audiencekit.stats.joint.tables import bits, independent, indicators, logistic, raked, regression, subsets
from audiencekit.stats.joint.tallies import Tally

# The median deviations of the pooled table's terms: the constant, the variables, the pairs, and then the three that
# are learned, which are the triples, the number of variables in the outcome, and the outcome itself.
TYPICAL = np.array([30, 10, 2, 0.25, 0.15, 0.15])
SHAPE_SCALES = np.array([0.5, 0.2, 0.2])  # how much each shape's strength usually varies, as a share of a level
FIXED = 1e-3  # the deviation of a strength's constant, since the pooled table has settled that


@dataclass(frozen=True)
class Pooled:
    """The interactions that all cells have in common. Beyond two variables, each array has a term for each outcome."""

    ratios: FloatArray  # each pair's log odds ratio
    higher: FloatArray
    shapes: FloatArray  # outcomes × the patterns of higher terms whose strength may differ between cells
    posterior: Posterior | None = None

    def draws(self, rng: np.random.Generator) -> Singles | None:
        """Outcomes × draws: the errors in the log of the pooled table."""
        if (posterior := self.posterior) is None:
            return None
        deviations, outcomes = posterior.deviations(posterior.trusting(), 1, rng), np.arange(len(self.higher))
        return deviations.summed(outcomes, np.ones((len(outcomes), 1, 1)), outcomes)[:, 0]


def pair_effect(sample: Tally) -> tuple[float, float]:
    """The mean design effect on the log odds ratios, and the part of it that is due to clusters."""
    effect, count = float(sample.weight_effects(2).mean()), len(sample.variables)
    if (units := sample.units) is None:
        return effect, 1.0
    pooled = sample.counts.sum(0) / sample.counts.sum()
    left = (
        indicators(count, subsets(count, 2)) - bits(count) @ regression(pooled[None], np.empty((2**count, 0)))[0][0].T
    )
    residuals = units.weight[:, None] * (left - pooled @ left)[units.outcome]
    clustering = float(design_effects(residuals, units.cluster).mean())
    return effect * clustering, clustering


def fit_pooled(sample: Tally, mixing: FloatArray) -> Pooled:
    """A Poisson model of the table pooled over cells, offset by `mixing`, whose cells are the outcomes."""
    if (count := len(sample.variables)) == 2:
        return Pooled(
            np.array([[1, -1, -1, 1]]) @ (np.log(sample.counts.sum(0) + 0.5) - mixing), np.zeros(4), np.empty((4, 0))
        )
    counts = sample.counts.sum(0)[:, None] / pair_effect(sample)[0]
    rate = (counts[:, 0] @ bits(count) + 0.5) / (counts.sum() + 1)
    # Centred products, so that a pair's term is its average over the other variables.
    centred = bits(count) - rate
    blocks = [
        np.where(bits(count)[list(subsets(count, size))], centred[:, None], 1).prod(2) for size in (0, 1, 2, 3)
    ] + [np.eye(count + 1)[bits(count).sum(1).astype(int)]]
    design = CellDesign(np.hstack(blocks), tuple(Block(Kind.MAIN, (), block.shape[1]) for block in blocks))
    learned = np.arange(len(TYPICAL)) >= 3
    loadings = np.where(np.column_stack([learned, np.diag(learned)]), 0.7, 0.0)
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
    ratios, higher = parts[1 + count :], terms - lower @ parts
    # Where a group holds more units that no variable touches, all the interactions are stronger at once, and no pair
    # alone has the data to show it. The outcomes with none or one of the variables are those most asked about.
    shapes = np.column_stack([higher + blocks[2] @ ratios, blocks[4][:, :2]])
    return Pooled(ratios, higher, SHAPE_SCALES * shapes, posterior)


class Interactions:
    """Tables with given margins, whose interactions are the `higher` terms plus those of each cell's predictors.

    The predictors are how much of each of the `shapes` is added, and then the pairs' log odds ratios.
    """

    def __init__(self, log_odds: FloatArray, higher: FloatArray, shapes: FloatArray) -> None:
        count = log_odds.shape[1]
        self.log_odds, self.bits = log_odds, bits(count)
        self.statistics = np.hstack([shapes, indicators(count, subsets(count, 2))])
        self.members = self.bits[list(subsets(count, 2))]
        # Products of centred indicators barely move the margins, which leaves raking less to do.
        self.others = (logistic(log_odds) @ self.members.T)[:, :, None] * self.members
        self.others -= logistic(log_odds)[:, None] * self.members
        self.log_tables = higher + log_odds @ self.bits.T
        self.predictors = np.zeros((len(log_odds), self.statistics.shape[1]))

    def tables(self, predictors: FloatArray, tolerance: float) -> FloatArray:
        change, self.predictors = predictors - self.predictors, predictors.copy()
        centring = times(self.others.mT, change[:, -len(self.members) :])
        moved = self.log_tables + change @ self.statistics.T - centring @ self.bits.T
        tables, self.log_tables = raked(moved, self.log_odds, tolerance)
        return tables


def fit_pairs(
    design: CellDesign,
    sample: Tally,
    log_odds: FloatArray,
    pooled: Pooled,
    beliefs: Sequence[Belief],
    inform: Inform,
) -> Stage:
    """Each cell's log odds ratios, after the strengths of the pooled shapes."""
    observed, levels = sample.counts.sum(1) > 0, pooled.shapes.shape[1]
    counts, (effect, clustering) = sample.counts[observed], pair_effect(sample)
    trials, model = counts.sum(1, keepdims=True), Interactions(log_odds[observed], pooled.higher, pooled.shapes)
    tables = slope = np.empty(0)

    def likelihood(predictors: FloatArray) -> tuple[FloatArray, FloatArray]:
        nonlocal tables, slope
        tables = model.tables(predictors, tolerance=0.05)
        slope, covariance = regression(tables, pooled.shapes)
        surplus = counts - trials * tables
        score = surplus @ model.statistics - times(slope, surplus @ model.bits)
        return covariance * (trials[:, :, None] / effect), score / effect

    start = np.tile([*[0.0] * levels, *pooled.ratios], (len(counts), 1))
    prior = scale_prior(design.blocks, [FIXED] * levels, pooled.ratios)
    mode = find_mode(design.matrix[observed], design.sizes, prior, likelihood, start)
    scores = None
    if (units := sample.units) is not None:
        row = (np.cumsum(observed) - 1)[units.cell]
        own, by_bits = (values[units.outcome] - (tables @ values)[row] for values in (model.statistics, model.bits))
        values = (own - times(slope[row], by_bits)) * (units.weight / effect)[:, None]
        scores = Scores(design.matrix, units.cell, units.cluster, values, np.full(start.shape[1], clustering))
    pooled_with_others = pooled_beliefs(beliefs, *(values[levels:] for values in mode.constants()))
    return settle(Posterior(design, observed, mode, pooled_with_others, scores), likelihood, inform)
