"""Priors on the size of each block of effects, in log odds. docs/reach-model.md gives the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.logit.design import Block, Kind

# The median standard deviation of each Kind. The base's constant is as good as unconstrained.
TYPICAL = np.array([10, 0.2, 0.2, 0.06, 0.06])
SHIFT_SHARE = 0.25  # of those, for the shift's varying terms
# Added in square to the base's deviations. A huge sample that finds most blocks to be nil would otherwise drag
# down what they have in common, and a real effect of the base could then be taken for a shift.
LEAST_DEVIATION = 0.02

# The grid that the shift's size is averaged over: a factor on all its varying terms × its constant's deviation.
SCALES = np.exp(np.linspace(-2.5, 2.5, 11))
CONSTANTS = 0.1 * 1.7 ** np.arange(-3, 10)


@dataclass(frozen=True)
class ScalePrior:
    """Above the floor, log standard deviations are `centre` + `loadings` × independent standard normal causes."""

    centre: FloatArray
    loadings: FloatArray  # blocks × causes; the first cause is the log of the factor that SCALES runs over
    floor: FloatArray  # on each block's variance

    def variances(self, causes: FloatArray) -> FloatArray:
        variances: FloatArray = self.floor + np.exp(2 * (self.centre + self.loadings @ causes))
        return variances


def scale_prior(base: Sequence[Block], shift: Sequence[Block], constant: float) -> ScalePrior:
    """Blocks that share a kind or a factor tend to be large together, so a small block learns from the rest.

    `constant` is the fixed deviation of the shift's constant.
    """
    blocks = [*base, *shift]
    kind = np.array([block.kind for block in blocks])
    shifted = np.arange(len(blocks)) >= len(base)
    varies = kind != Kind.CONSTANT
    typical = TYPICAL[kind] * np.where(shifted, SHIFT_SHARE, 1)
    typical[len(base)] = constant
    factors = np.zeros((len(blocks), 1 + max(max(block.factors, default=0) for block in base)))
    for row, block in enumerate(blocks):
        for factor in block.factors:
            factors[row, factor] = 1 / len(block.factors)
    causes = [
        varies & shifted,
        0.4 * (varies & ~shifted),
        0.4 * ((kind[:, None] == np.arange(1, len(Kind))) & ~shifted[:, None]),
        0.6 * factors,
        0.7 * np.diag(varies),
    ]
    return ScalePrior(np.log(typical), np.column_stack(causes), np.where(shifted, 0, LEAST_DEVIATION**2))


def small_shift(least: float) -> FloatArray:
    """Log prior on the grid for a shift that is usually small, though its constant's deviation is `least` or more.

    That deviation is half-Cauchy, in proportion to the varying terms: a shift that is nil in one
    respect is likely to be nil in the others.
    """
    size = CONSTANTS / (0.1 * SCALES[:, None])
    density = np.where(least <= CONSTANTS, size / (1 + size**2), 1e-300)
    log_prior: FloatArray = np.log(density / density.sum(1, keepdims=True)) - np.log(SCALES[:, None]) ** 2 / 2
    return log_prior


def sizeable_shift(least: float) -> FloatArray:
    """Log prior on the grid for a shift that is taken to exist, with a constant whose deviation is `least` or more.

    Its varying terms are at least 0.4 of a typical base's. Both scales have heavy tails.
    """
    scales = SCALES[:, None]
    possible = (least <= CONSTANTS) & (scales * SHIFT_SHARE >= 0.4)
    log_prior: FloatArray = np.where(possible, -np.log(CONSTANTS * scales), -np.inf)
    return log_prior
