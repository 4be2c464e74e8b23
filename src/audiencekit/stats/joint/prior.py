"""Priors on the size of each block of effects, in log odds. docs/reach-model.md gives the reasons.

A predictor is a level, whose constant is unconstrained, or a departure from an assumption, which tends to be small.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.stats.arrays import BoolArray, FloatArray
from audiencekit.stats.joint.design import Block, Kind

# A level's median standard deviation for each Kind.
TYPICAL = np.array([10, 0.2, 0.2, 0.06, 0.06])
# Added in square to a level's deviations. A huge sample that finds most blocks to be nil would otherwise drag
# down what they have in common, and a real effect on the level could then be taken for a departure.
LEAST_DEVIATION = 0.02
# A departure's varying terms are this share of a level's, and more in proportion to its constant.
DEPARTURE_SHARE, SHARE_PER_CONSTANT = 0.15, 0.5
# What a sceptic adds in square to a departure's deviations, for each Kind, and again in proportion to its constant.
DOUBT = np.array([1.2, 0.25, 0.25, 0.03, 0.0])
DOUBT_PER_CONSTANT = np.array([1, 0.5, 0.4, 0.0, 0.0])
MOST_DOUBT = 1.0  # that the data's own suggestion of a main effect can add
KINSHIP = 0.5  # the usual deviation of like departures from their mean, and of that mean from zero
WIDE_CONSTANT = 2.0  # the deviation of a departure's constant while the likelihood's peak is found

_DEVIATIONS = 1.7 ** np.arange(-3, 12)  # the grid that a constant's deviation is averaged over, in spreads
_SCALES = np.exp([-1.2, 0, 1.2])  # a learned scale is itself uncertain, by about a factor of e


@dataclass(frozen=True)
class Belief:
    """What is expected of a departure's constant before the data are seen.

    The spread is only a guess, so the deviation is half-Cauchy on that scale, and at least `least`.
    """

    mean: float
    spread: float
    least: float = 0.0

    def variance(self, estimate: float, error_variance: float, scale: float) -> float:
        """That of the normal prior which would shrink this estimate as far as the belief does.

        The spread is multiplied by `scale`, the size of the departure's varying terms: one that is nil in some
        respects is likely to be nil in the others.
        """
        deviations = self.spread * _DEVIATIONS
        size = _DEVIATIONS / (scale * _SCALES[:, None])
        density = (deviations >= self.least) * size / (1 + size**2)
        weights = (density / density.sum(1, keepdims=True)).mean(0)
        total = deviations**2 + error_variance
        surprise = (estimate - self.mean) ** 2 / total + np.log(total)
        weights = weights * np.exp((surprise[weights > 0].min() - surprise).clip(max=0) / 2) / total
        return float(weights @ deviations**2 / weights.sum())


def pooled_beliefs(beliefs: Sequence[Belief], estimates: FloatArray, error_variances: FloatArray) -> tuple[Belief, ...]:
    """Each guess moved toward the mean of the other departures, as far as those agree.

    Many departures of one sign can each be too small to see. Shrunk to nothing one by one, they would add up to a
    large error.
    """
    weights = (1 - np.eye(len(beliefs))) / (error_variances + KINSHIP**2)
    means = weights @ estimates / (weights.sum(1) + KINSHIP**-2)
    excess = (estimates - means[:, None]) ** 2 - error_variances
    between = np.vecdot(weights**2, excess).clip(0) / ((weights**2).sum(1) + KINSHIP**-4)
    # The mean counts for little unless it stands clear of both the others' spread and its own error.
    means *= means**2 / (means**2 + between + 1 / (weights.sum(1) + KINSHIP**-2))
    return tuple(replace(belief, mean=mean) for belief, mean in zip(beliefs, means, strict=True))


@dataclass(frozen=True)
class ScalePrior:
    """Above the floor, log standard deviations are `centre` + `loadings` × independent standard normal causes.

    Each predictor has the design's blocks and then its cells' own terms.
    """

    centre: FloatArray  # predictors × blocks, as are the next two
    floor: FloatArray  # on the variance
    follows: BoolArray  # whether a block grows with its predictor's constant
    loadings: FloatArray  # (predictors × blocks) × causes

    def variances(self, causes: FloatArray, constants: FloatArray) -> FloatArray:
        growth = 1 + self.follows * (constants[:, None] * SHARE_PER_CONSTANT / DEPARTURE_SHARE) ** 2
        drawn = np.exp(2 * (self.centre + (self.loadings @ causes).reshape(self.centre.shape)))
        variances: FloatArray = self.floor + growth * drawn
        return variances


def scale_prior(blocks: Sequence[Block], constants: Sequence[float], departures: FloatArray) -> ScalePrior:
    """Blocks that share a predictor, a kind or a factor tend to be large together, so a small one learns from the rest.

    The levels come first, with these deviations for their `constants`.
    `departures` has a rough value for each of the other predictors.
    """
    levels, count = len(constants), len(constants) + len(departures)
    kind = np.array([*(block.kind for block in blocks), Kind.CELL])
    departs, varies = np.arange(count)[:, None] >= levels, kind != Kind.CONSTANT
    typical = TYPICAL[kind] * np.where(departs, DEPARTURE_SHARE, 1)
    typical[:, 0] = [*constants, *np.maximum(WIDE_CONSTANT, np.abs(departures) / 1.5)]
    floor = np.broadcast_to(~departs * LEAST_DEVIATION**2, typical.shape)
    return ScalePrior(np.log(typical), floor, departs & varies, _loadings(tuple(blocks), levels, count))


def _loadings(blocks: tuple[Block, ...], levels: int, count: int) -> FloatArray:
    kind = np.array([*(block.kind for block in blocks), Kind.CELL])
    departs, varies = np.arange(count) >= levels, np.tile(kind != Kind.CONSTANT, count)
    predictor, block = np.divmod(np.arange(len(varies)), len(kind))
    factors = np.zeros((len(kind), 1 + max(max(each.factors, default=0) for each in blocks)))
    for row, each in enumerate(blocks):
        for factor in each.factors:
            factors[row, factor] = 1 / len(each.factors)
    causes = [
        np.diag(np.where(departs, 0.7, 0.4))[predictor],
        0.7 * departs[predictor],
        0.4 * ((kind[block, None] == np.arange(1, len(Kind))) & ~departs[predictor, None]),
        0.6 * factors[block],
        0.7 * np.eye(len(varies))[:, varies],
    ]
    loadings: FloatArray = np.column_stack(causes) * varies[:, None]
    return loadings
