"""The counts that the model is fitted to."""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.joint.tables import combinations_within

STEADYING_UNITS = 20  # a design effect counts for as much as the prevailing one when it rests on this many units


@dataclass(frozen=True)
class Units:
    """A sample's members one by one, for when they come in clusters."""

    cell: IntArray
    outcome: IntArray
    weight: FloatArray
    cluster: IntArray  # 0, 1, 2…


@dataclass(frozen=True)
class Tally:
    variables: tuple[int, ...]  # which of the model's variables each bit of its outcomes stands for
    counts: FloatArray  # cells × outcomes, in weights that add up to the effective sample size
    sizes: FloatArray  # the units with each outcome
    squares: FloatArray  # the sum of their squared weights
    units: Units | None = None

    def weight_effects(self, order: int) -> FloatArray:
        """The further design effect on each log odds (order 1) or log odds ratio (2), when weights depend on outcomes.

        The weights of the rarest combination matter most.
        """
        within = combinations_within(len(self.variables), order)
        size, weight, squared = (sums @ within for sums in (self.sizes, self.counts.sum(0), self.squares))
        rarity = 1 / (weight + 0.5)
        effects: FloatArray = np.vecdot(steadied(ratio(squared, weight, empty=1.0), size), rarity) / rarity.sum(1)
        return effects


def steadied(effect: FloatArray, size: FloatArray) -> FloatArray:
    return (size * effect + STEADYING_UNITS) / (size + STEADYING_UNITS)
