"""Keeping the expansion of the likelihood near the estimate that is made from it."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.experience import Inform, Standing
from audiencekit.stats.joint.mode import Expansion, Likelihood, Mode
from audiencekit.stats.joint.posterior import Deviations, Normal, Posterior

FARTHEST = 0.5  # in log odds, on average over cells
ROUNDS = 6


@dataclass(frozen=True)
class Stage:
    at_peak: Posterior  # expanded about the likelihood's peak, which no belief affects
    settled: Posterior
    trusting: Normal
    standings: list[Standing | None]  # of each departure

    def predictors(self) -> FloatArray:
        return self.settled.predictors(self.trusting.mean)

    def deviations(self, wanted: int, rng: np.random.Generator) -> Deviations:
        return self.settled.deviations(self.trusting, wanted, rng)


def settle(at_peak: Posterior, likelihood: Likelihood, inform: Inform) -> Stage:
    """Where a count is near zero the likelihood is flat at its peak and steep on one side (Hauck and Donner).

    An expansion at the peak would let a belief pull the estimate to where the data rule it out.
    """
    posterior, standings = inform(at_peak)
    trusting, matrix = posterior.trusting(), at_peak.design.matrix[at_peak.observed]
    for _ in range(ROUNDS):
        mode = posterior.mode
        gap = posterior.predictors(trusting.mean)[posterior.observed] - mode.about
        if np.abs(gap.mean(0)).max() < FARTHEST:
            break
        # Halfway, since the estimate comes back to meet it.
        expansion = Expansion.of(likelihood, mode.about + gap / 2)
        mode = Mode.of(matrix, expansion, mode.variance, mode.evidence.own_variance, mode.scales)
        posterior, standings = inform(replace(at_peak, mode=mode))
        trusting = posterior.trusting()
    return Stage(at_peak, posterior, trusting, standings)
