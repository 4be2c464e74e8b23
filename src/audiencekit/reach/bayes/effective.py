"""Weighted counts as the numbers of independent people that they are worth."""

import numpy as np

from audiencekit.reach.model.counts import Cells, Counts
from audiencekit.stats.arrays import FloatArray, ratio, sum_by

# A group's own design effect counts for as much as the prevailing one when it has this many people.
STEADYING_PEOPLE = 20


def weight_scale(cells: Cells, counts: Counts) -> FloatArray:
    """For each cell, the factor s on its weights that makes Σ sw = Σ (sw)², so that Σ sw is Kish's sample size.

    One factor for everyone would misstate the precision of an oversampled group, and each cell's own would
    undo the weights where cells hold one person. So it is a product of factors for the levels, fitted twice over.
    """
    people, weight, squared = (sums.sum(1) for sums in (counts.people, counts.weight, counts.weight_squared))
    scale = np.full(len(cells), ratio(weight.sum(), squared.sum()))
    for group in (*cells.codes.T, *cells.codes.T):
        groups = int(group.max()) + 1
        size = sum_by(group, people, groups)
        excess = ratio(sum_by(group, scale * squared, groups), sum_by(group, weight, groups), empty=1.0)
        scale /= _steadied(excess, size)[group]
    return scale


def outcome_effect(scaled: Counts) -> float:
    """The further design effect when weights depend on a binary outcome. The rarer value's weights matter most."""
    people, weight, squared = (sums.sum(0) for sums in (scaled.people, scaled.weight, scaled.weight_squared))
    heaviness = _steadied(ratio(squared, weight, empty=1.0), people)
    return float(ratio(heaviness @ weight[::-1], weight.sum(), empty=1.0))


def _steadied(effect: FloatArray, people: FloatArray) -> FloatArray:
    return (people * effect + STEADYING_PEOPLE) / (people + STEADYING_PEOPLE)
