"""The three stages together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.dependence import Interactions, fit_pairs, fit_pooled
from audiencekit.stats.joint.design import Factor, build_design
from audiencekit.stats.joint.draws import TableDraws
from audiencekit.stats.joint.experience import Experience, Standing, informed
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
    standings: list[Standing | None]  # of each shift, then each ratio, that was measured


def fit_joint(
    factors: Sequence[Factor],
    weight: FloatArray,
    trusted: Tally,
    biased: Sequence[Tally],
    *,
    shifts: Sequence[Belief],
    ratios: Sequence[Belief],
    rng: np.random.Generator | None,
    measured: Sequence[Experience | None] = (),
) -> Joint:
    """`shifts` has a belief for each variable of each biased sample, and `ratios` one for each pair of variables.

    `measured` has whatever like data showed of each of those in turn, which takes the belief's place.
    Constants are averages over cells with this `weight`. Without `rng` there are no draws.
    """
    count = len(trusted.variables)
    design = build_design(factors, weight, MOST_COEFFICIENTS // (count + len(shifts)))
    measured = measured or [None] * (len(shifts) + len(ratios))
    inform = partial(informed, factors=factors, measured=measured[: len(shifts)])
    margins, mixing = fit_margins(design, trusted, biased, shifts, inform)
    log_odds = margins.predictors()[:, :count]
    drawn = None if rng is None else margins.deviations(count, rng)
    if count == 1:
        tables = logistic(log_odds * [-1, 1])
        return Joint(
            tables,
            margins.at_peak,
            None,
            None if drawn is None else TableDraws(tables, np.empty((2, 0)), drawn),
            margins.standings,
        )

    pooled = fit_pooled(trusted, mixing)
    inform = partial(informed, factors=factors, measured=measured[len(shifts) :])
    pairs = fit_pairs(
        design.mains(MOST_COEFFICIENTS // (len(ratios) + pooled.shapes.shape[1])),
        trusted,
        log_odds,
        pooled,
        ratios,
        inform,
    )
    interactions = pairs.predictors()
    tables = Interactions(log_odds, pooled.higher, pooled.shapes).tables(interactions, tolerance=1e-3)
    draws = None
    if rng is not None and drawn is not None:
        draws = TableDraws(
            tables, pooled.shapes, drawn, pairs.deviations(interactions.shape[1], rng), pooled.draws(rng)
        )
    return Joint(tables, margins.at_peak, pairs.at_peak, draws, margins.standings + pairs.standings)
