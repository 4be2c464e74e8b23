"""A test of whether the shift varies, which shrinks neither it nor the base."""

import numpy as np
from scipy.special import chdtrc

from audiencekit.stats.logit.design import Block
from audiencekit.stats.logit.gaussian import covariance_root
from audiencekit.stats.logit.mixture import shift_evidence
from audiencekit.stats.logit.posterior import Posterior

# The binomial variance that a contrast needs for its score to be near normal, like five expected events in a table.
LEAST_INFORMATION = 4.0
# As good as unconstrained. Whatever a learned prior shrank out of the base would be counted as a shift.
BASE_VARIANCE = 100.0


def most_varying(posterior: Posterior) -> tuple[Block, float] | None:
    """The block of the shift that a score test finds least likely to be zero, and its Bonferroni p-value.

    None when no block has the data to be tested.
    """
    columns, evidence = posterior.columns, posterior.evidence
    joint, bases = columns.precision(evidence.precision), columns.matrix.shape[1]
    shift = shift_evidence(
        joint, columns.information(evidence.information), covariance_root(joint[:bases, :bases], BASE_VARIANCE)
    )
    precision, information = shift.precision, shift.information
    if precision[0, 0] < LEAST_INFORMATION:
        return None
    explained = precision[0] / precision[0, 0]
    precision, score = precision - np.outer(explained, precision[0]), information - explained * information[0]
    tests, end = [], 0
    for block in posterior.shift_blocks:
        part, end = slice(end, end + block.size), end + block.size
        strength, axes = np.linalg.eigh(precision[part, part])
        usable = strength >= LEAST_INFORMATION
        if usable.any():
            chi_square = float(((score[part] @ axes[:, usable]) ** 2 / strength[usable]).sum())
            tests.append((float(chdtrc(usable.sum(), chi_square)), -chi_square, block))
    if not tests:
        return None
    p_value, _, block = min(tests, key=lambda test: test[:2])
    return block, min(p_value * len(tests), 1.0)
