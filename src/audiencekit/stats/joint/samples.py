"""The counts that the model is fitted to."""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio
from audiencekit.stats.joint.tables import indicators, subsets, variables_of

STEADYING_UNITS = 20  # a design effect counts for as much as the prevailing one when it rests on this many units


@dataclass(frozen=True)
class Units:
    """A sample's members one by one, for when they come in clusters."""

    cell: IntArray
    outcome: IntArray
    weight: FloatArray
    cluster: IntArray  # 0, 1, 2…


@dataclass(frozen=True)
class Sample:
    variables: tuple[int, ...]  # which of the model's variables each bit of its outcomes stands for
    counts: FloatArray  # cells × outcomes, in weights that add up to the effective sample size
    sizes: FloatArray  # the units with each outcome
    squares: FloatArray  # the sum of their squared weights
    units: Units | None = None

    def of(self, cells: BoolArray) -> FloatArray:
        return self.counts[cells]

    def weight_effects(self, order: int) -> FloatArray:
        """The further design effect on each log odds (order 1) or log odds ratio (2), when weights depend on outcomes.

        The weights of the rarest combination matter most.
        """
        count = variables_of(self.counts)
        sums = np.array([self.sizes, self.counts.sum(0), self.squares])
        effects = []
        for members in subsets(count, order):
            combination = np.unique(np.arange(2**count) & members, return_inverse=True)[1]
            size, weight, squared = sums @ np.eye(2**order)[combination]
            heaviness = steadied(ratio(squared, weight, empty=1.0), size)
            effects.append(np.average(heaviness, weights=1 / (weight + 0.5)))
        return np.array(effects)


def steadied(effect: FloatArray, size: FloatArray) -> FloatArray:
    return (size * effect + STEADYING_UNITS) / (size + STEADYING_UNITS)
