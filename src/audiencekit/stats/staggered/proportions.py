"""The staggered-panel model for sample proportions, with a log link and variances learned from the data.

Each round linearises the binomial likelihood, solves every series exactly, and then takes each effect's own
prior out of its posterior. What is left is evidence from which the variances are learned and the series of a
family are pooled; the pooled result goes back as the next round's priors (expectation propagation).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.filling import multiplicative_fit
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.linear import Design, Normal, Posterior, Priors, Solution, solve
from audiencekit.stats.staggered.pooling import learned_variance, pool

# A fixed number of rounds, so that no series' answer depends on how fast another one settles.
ROUNDS = 6
# Scales of the weak priors on standard deviations. Shocks are in binomial standard errors.
LEVEL_SCALE, SLOPE_SCALE, SHOCK_SCALE = 0.25, 0.1, 1.0
DISPERSION_PRIOR = 20  # degrees of freedom behind the belief that the stated sample sizes are right
MOST_SHARE = 0.98  # beyond it the binomial variance vanishes and one cell would decide the fit


@dataclass(frozen=True)
class Panel:
    shares: FloatArray  # series × rows × ages, NaN where not observed
    sizes: FloatArray  # the sample size behind each share
    starts: IntArray  # the time of each row's first age
    covariate: FloatArray  # series × ages, centred where a row's level is to be read


@dataclass(frozen=True)
class Fit:
    level: Posterior  # series × rows, on the log scale
    slope: Posterior
    shock_variance: FloatArray  # of each series, in binomial variances
    dispersion: FloatArray  # what is left, in binomial variances


@dataclass(frozen=True)
class Working:
    """A panel with its gaps given no weight, ready to be linearised."""

    design: Design
    shares: FloatArray
    sizes: FloatArray  # zero where a cell says nothing about its row
    curve: FloatArray  # series × 1 × ages: the offset from which effects are measured
    first_level: FloatArray  # series × rows × 1: a rough level to start from

    @classmethod
    def of(cls, panel: Panel) -> "Working":
        seen = ~np.isnan(panel.shares)
        shares = np.where(seen, panel.shares, 0)
        level, curve = multiplicative_fit(panel.shares)
        # An age at which only one row was seen, or only zeros, cannot tell rows apart.
        telling = seen & (curve > 0) & (seen.sum(1, keepdims=True) > 1)
        sizes = np.where(telling, panel.sizes, 0)
        curve = np.where(curve > 0, np.minimum(curve, MOST_SHARE), 0.5)
        expected = (sizes * curve).sum(2, keepdims=True)
        band = Band(panel.starts, shares.shape[2], len(shares))
        design = Design(band, panel.covariate, np.sqrt(ratio(1 - curve, sizes * curve)))
        # Five imagined average successes keep a row of zeros finite.
        return cls(design, shares, sizes, curve, np.log((level * expected + 5) / (expected + 5)))

    def linearised(self, effects: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The working response and weight of iteratively reweighted least squares, about `effects`."""
        mean = np.clip(self.curve * np.exp(np.clip(effects, -10, 10)), 0, 1)
        response = np.log(mean / self.curve) + self.shares / mean - 1
        return response, self.sizes * mean / (1 - np.minimum(mean, MOST_SHARE))


def fit(panel: Panel, families: Sequence[slice]) -> Fit:
    """Fit every series. Those of one family share a level for each row; families are independent of each other."""
    working = Working.of(panel)
    series, rows, _ = panel.shares.shape
    cells = (working.sizes > 0).sum((1, 2))
    column = np.ones((series, 1))
    level_prior = Normal(np.full((series, rows), LEVEL_SCALE**-2), np.zeros((series, rows)))
    priors = Priors(level_prior, column / SLOPE_SCALE**2, column / SHOCK_SCALE**2)
    effects, dispersion = working.first_level, np.ones(series)

    for _ in range(ROUNDS):
        response, weight = working.linearised(effects)
        solution = solve(working.design, response, weight / dispersion[:, None, None], priors)
        # Shocks are sampling error, and linearising about them would chase the noise of small counts.
        # A step of the log link can overshoot far when a rare outcome turns up, so steps are capped and damped.
        effects = effects + 2 / 3 * np.clip(solution.expected - effects, -1, 1)
        squares = (weight * (response - solution.fitted) ** 2).sum((1, 2))
        dispersion = (squares + DISPERSION_PRIOR) / (np.maximum(cells - solution.parameters, 0) + DISPERSION_PRIOR)
        level, priors = _relearn(solution, priors, families)
    return Fit(level, solution.slope, 1 / priors.shock_precision[:, 0], dispersion)


def _relearn(solution: Solution, priors: Priors, families: Sequence[slice]) -> tuple[Posterior, Priors]:
    """The pooled levels, and the priors under which the next solution will reproduce them."""
    evidence = solution.level.without(priors.level.precision, priors.level.shift)
    pooled = []
    for family in families:
        # A family's mean level belongs in the age effects.
        evidence.shift[family] -= evidence.precision[family] * solution.level.mean[family].mean()
        pooled.append(pool(Normal(evidence.precision[family], evidence.shift[family]), LEVEL_SCALE))
    level = Posterior(np.concatenate([part.mean for part in pooled]), np.concatenate([p.variance for p in pooled]))

    # An outlier's posterior can be wider than its evidence alone; its prior then has the least precision allowed.
    precision = np.maximum(1 / level.variance - evidence.precision, 0.1)
    level_prior = Normal(precision, level.mean * (precision + evidence.precision) - evidence.shift)
    slope_variance = learned_variance(solution.slope.without(priors.slope_precision), SLOPE_SCALE)
    shock_variance = learned_variance(solution.shock.without(priors.shock_precision), SHOCK_SCALE)
    return level, Priors(level_prior, 1 / slope_variance, 1 / shock_variance)
