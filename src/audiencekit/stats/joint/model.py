"""The three stages together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.dependence import Interactions, fit_pairs, fit_pooled
from audiencekit.stats.joint.design import Factor, build_design
from audiencekit.stats.joint.draws import TableDraws
from audiencekit.stats.joint.margins import fit_margins
from audiencekit.stats.joint.posterior import Posterior
from audiencekit.stats.joint.prior import Belief
from audiencekit.stats.joint.tables import logistic
from audiencekit.stats.joint.tallies import Tally

MOST_COEFFICIENTS = 1400  # in one stage, beyond which its widest optional blocks are left out


@dataclass(frozen=True)
class Joint:
    tables: FloatArray  # cells × outcomes
    margins: Posterior
    pairs: Posterior | None  # None for one variable
    draws: TableDraws | None


def fit_joint(
    factors: Sequence[Factor],
    weight: FloatArray,
    trusted: Tally,
    biased: Sequence[Tally],
    *,
    shifts: Sequence[Belief],
    ratios: Sequence[Belief],
    rng: np.random.Generator | None,
) -> Joint:
    """`shifts` has a belief for each variable of each biased sample, and `ratios` one for each pair of variables.

    Constants are averages over cells with this `weight`. Without `rng` there are no draws.
    """
    count = len(trusted.variables)
    design = build_design(factors, weight, MOST_COEFFICIENTS // (count + len(shifts)))
    margins, mixing = fit_margins(design, trusted, biased, shifts)
    at_margins = margins.trusting()
    log_odds = margins.predictors(at_margins.mean)[:, :count]
    drawn = None if rng is None else margins.deviations(at_margins, count, rng)
    if count == 1:
        tables = logistic(log_odds * [-1, 1])
        return Joint(tables, margins, None, None if drawn is None else TableDraws(tables, drawn))
    pooled = fit_pooled(trusted, mixing)
    pairs = fit_pairs(design.mains(MOST_COEFFICIENTS // (len(ratios) + 1)), trusted, log_odds, pooled, ratios)
    at_pairs = pairs.trusting()
    interactions = pairs.predictors(at_pairs.mean)
    tables = Interactions(log_odds, pooled.higher, pooled.shape).tables(interactions, tolerance=1e-6)
    if rng is None or drawn is None:
        return Joint(tables, margins, pairs, None)

    wanted = interactions.shape[1]
    draws = TableDraws(tables, drawn, pairs.deviations(at_pairs, wanted, rng))
    if pooled.posterior is not None:
        higher = pooled.posterior.deviations(pooled.posterior.trusting(), 1, rng).of(np.arange(2**count))[:, 0]
        draws = replace(draws, higher=higher, shape=pooled.shape)
    return Joint(tables, margins, pairs, draws)
