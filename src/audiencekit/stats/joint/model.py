"""The three stages together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.dependence import fit_higher, fit_pairs, pair_effects, pair_terms
from audiencekit.stats.joint.design import Factor, build_design
from audiencekit.stats.joint.draws import TableDraws
from audiencekit.stats.joint.margins import fit_margins
from audiencekit.stats.joint.posterior import Normal, Posterior
from audiencekit.stats.joint.prior import Belief
from audiencekit.stats.joint.samples import Sample
from audiencekit.stats.joint.tables import bits, raked

DRAWS = 1000


@dataclass(frozen=True)
class Joint:
    tables: FloatArray  # cells × outcomes
    margins: Posterior
    pairs: Posterior
    draws: TableDraws | None


def fit_joint(
    factors: Sequence[Factor],
    weight: FloatArray,
    trusted: Sample,
    biased: Sequence[Sample],
    *,
    shifts: Sequence[Belief],
    ratios: Sequence[Belief],
    rng: np.random.Generator | None,
) -> Joint:
    """`shifts` has a belief for each variable of each biased sample, and `ratios` one for each pair of variables.

    Constants are averages over cells with this `weight`. Without `rng` there are no draws.
    """
    count, design = len(trusted.variables), build_design(factors, weight)
    margins, mixing = fit_margins(design, trusted, biased, shifts)
    at_margins = margins.trusting()
    log_odds = margins.predictors(at_margins.mean)[:, :count]
    if count > 2:
        higher, start, terms = fit_higher(trusted, mixing, pair_effects(trusted)[0].mean())
    else:
        terms = np.zeros(4)
        start = np.array([[1, -1, -1, 1]]) @ (np.log(trusted.counts.sum(0) + 0.5) - mixing)
    pairs = fit_pairs(design.mains(), trusted, log_odds, terms, start, ratios)
    at_pairs = pairs.trusting()
    log_tables = terms + log_odds @ bits(count).T + pair_terms(pairs.predictors(at_pairs.mean), log_odds)
    tables = raked(log_tables, log_odds, tolerance=1e-6)[0]
    if rng is None:
        return Joint(tables, margins, pairs, None)

    def deviations(posterior: Posterior, trusting: Normal, wanted: int):
        return posterior.deviations(posterior.mixed_draws(trusting, rng, DRAWS), wanted, rng)

    in_higher = deviations(higher, higher.trusting(), 1).of(np.arange(2**count))[:, 0] if count > 2 else None
    draws = TableDraws(tables, deviations(margins, at_margins, count), deviations(pairs, at_pairs, len(ratios)), in_higher)
    return Joint(tables, margins, pairs, draws)
