"""Weighted counts as the numbers of independent people that they are worth."""

import numpy as np

from audiencekit.reach.model.counts import Cells, Counts
from audiencekit.stats.arrays import FloatArray, ratio, sum_by
from audiencekit.stats.joint.tallies import steadied


def weight_scale(cells: Cells, counts: Counts) -> FloatArray:
    """For each cell, the factor s on its weights that makes Σ sw = Σ (sw)², so that Σ sw is Kish's sample size.

    One factor for everyone would misstate the precision of an oversampled group, and each cell's own would
    undo the weights where cells hold one person. So it is a product of factors for the levels, fitted twice over.
    """
    people, weight, squared = (sums.sum(1) for sums in (counts.people, counts.weight, counts.weight_squared))
    scale = np.full(len(cells), ratio(weight.sum(), squared.sum()))
    if np.array_equal(weight, people) and np.array_equal(squared, people):
        return scale
    for group in (*cells.codes.T, *cells.codes.T):
        groups = int(group.max()) + 1
        size = sum_by(group, people, groups)
        excess = ratio(sum_by(group, scale * squared, groups), sum_by(group, weight, groups), empty=1.0)
        scale /= steadied(excess, size)[group]
    return scale
