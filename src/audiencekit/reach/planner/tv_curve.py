"""How TV reach would grow with more of the same schedule.

Some people can never be reached. Among the rest, exposures follow a negative binomial distribution
whose mean grows in proportion to spend.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.negative_binomial import fit_truncated

CURVES = 2000


@dataclass(frozen=True)
class TvCurves:
    """Plausible curves, each through the campaign's own TV reach."""

    shape: FloatArray
    mean: FloatArray
    headroom: FloatArray  # the share that TV has not reached, but could

    def extra_spend(self, extra_reach: FloatArray | float) -> FloatArray:
        """As a multiple of what was spent. Infinite where the curve never gets there."""
        left = 1 - ratio(extra_reach, self.headroom, empty=1.0)
        with np.errstate(divide="ignore", over="ignore"):
            growth = left.clip(0) ** (-1 / self.shape)
        multiple: FloatArray = (growth - 1) * (1 + self.shape / self.mean)
        return np.where(np.asarray(extra_reach) > 0, multiple, 0.0)


def fit_tv_curves(counts: FloatArray, weights: FloatArray, reach: float, rng: np.random.Generator) -> TvCurves:
    """From the exposures of those whom TV reached, with weights that add up to their effective number."""
    candidates = fit_truncated(counts, weights)
    reachable = reach / candidates.nonzero
    # A curve cannot level off above 100%. If all do, the likeliest are kept and cut off there.
    possible = reachable <= 1
    score = np.where(possible | ~possible.any(), candidates.log_likelihood, -np.inf)
    chance = np.exp(score - score.max())
    chosen = rng.choice(len(chance), CURVES, p=chance / chance.sum())
    return TvCurves(candidates.shape[chosen], candidates.mean[chosen], reachable[chosen].clip(max=1) - reach)
