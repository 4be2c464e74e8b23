"""A test of whether a departure varies, which shrinks neither it nor the levels."""

import math

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.design import Block
from audiencekit.stats.joint.posterior import Posterior

# The binomial variance that a contrast needs for its score to be near normal, like five expected events in a table.
LEAST_INFORMATION = 4.0
# As good as unconstrained. Whatever a learned prior shrank out of another predictor would be counted against this one.
FREE_VARIANCE = 100.0


def most_varying(posterior: Posterior) -> list[tuple[Block, float] | None]:
    """For each departure, the block that a score test finds least likely to be zero, and its Bonferroni p-value.

    None when no block has the data to be tested.
    """
    variance = np.full_like(posterior.mode.variance, FREE_VARIANCE)
    # A level with a fixed constant is nearly a sum of the departures, and would leave nothing to test.
    fixed = posterior.mode.variance[:, 0] < 1
    variance[fixed] = posterior.mode.variance[fixed, :1]
    free, width = posterior.under(variance), variance.shape[1]
    tests = []
    for place in range(posterior.levels, len(variance)):
        part = slice(place * width, (place + 1) * width)
        precision = np.linalg.inv(free.root[part] @ free.root[part].T)
        tests.append(
            _test(posterior.design.blocks, precision - np.eye(width) / FREE_VARIANCE, precision @ free.mean[part])
        )
    return tests


def _test(blocks: tuple[Block, ...], precision: FloatArray, information: FloatArray) -> tuple[Block, float] | None:
    """From the likelihood of one predictor's coefficients, with all others integrated out."""
    if precision[0, 0] < LEAST_INFORMATION:
        return None
    explained = precision[0] / precision[0, 0]
    precision, score = precision - np.outer(explained, precision[0]), information - explained * information[0]
    tests, end = [], 0
    for block in blocks:
        part, end = slice(end, end + block.size), end + block.size
        strength, axes = np.linalg.eigh(precision[part, part])
        usable = strength >= LEAST_INFORMATION
        if usable.any():
            chi_square = float(((score[part] @ axes[:, usable]) ** 2 / strength[usable]).sum())
            tests.append((chi_square_tail(int(usable.sum()), chi_square), -chi_square, block))
    if not tests:
        return None
    p_value, _, block = min(tests, key=lambda test: test[:2])
    return block, min(p_value * len(tests), 1.0)


def chi_square_tail(freedom: int, value: float) -> float:
    """The chance of a larger value. It is a finite sum, and loading scipy.special for it would slow every command."""
    half, odd = max(value / 2, 1e-300), freedom % 2
    powers = (step + odd / 2 for step in range(freedom // 2))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return odd * math.erfc(math.sqrt(half)) + sum(terms)
