"""The binomial counts that the model is fitted to, and their likelihood."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import BoolArray, FloatArray, ratio
from audiencekit.stats.logit.gaussian import CellEvidence, cell_evidence

Real = TypeVar("Real", np.float32, np.float64)


def logistic(log_odds: NDArray[Real], out: NDArray[Real] | None = None) -> NDArray[Real]:
    """Several times faster than scipy's expit, which has no vector form."""
    against: NDArray[Real] = np.negative(log_odds, out=out)
    np.exp(np.minimum(against, 80, out=against), out=against)
    against += 1
    np.reciprocal(against, out=against)
    return against


@dataclass(frozen=True)
class Arms:
    trials: FloatArray  # arms × cells, as are the events; both may be fractional
    events: FloatArray
    loading: FloatArray  # arms × (base, shift)

    @classmethod
    def from_counts(cls, trials: FloatArray, events: FloatArray, centre: float) -> "Arms":
        """The base lies `centre` of the way from the first arm to the second.

        Jeffreys' half an event and half a miss go to the base, so that no rate is 0 or 1.
        """
        added = ratio(trials, trials.sum(1, keepdims=True)) * np.array([[1 - centre], [centre]])
        return cls(trials + added, events + added / 2, np.array([[1, -centre], [1, 1 - centre]], float))

    def of(self, cells: BoolArray) -> "Arms":
        return Arms(self.trials[:, cells], self.events[:, cells], self.loading)

    def rough_gap(self) -> float:
        """The difference between the arms' overall log odds, or 0 if an arm is empty."""
        events, trials = self.events.sum(1), self.trials.sum(1)
        return float(np.diff(np.log((events + 0.5) / (trials - events + 0.5)))[0]) if trials.all() else 0.0

    def rough_log_odds(self) -> FloatArray:
        """From each cell's own rate, drawn well toward its arm's."""
        rate = (self.events.sum(1, keepdims=True) + 0.5) / (self.trials.sum(1, keepdims=True) + 1)
        borrowed = 5 / (rate * (1 - rate))
        odds: FloatArray = (self.events + borrowed * rate) / (self.trials - self.events + borrowed * (1 - rate))
        return np.log(odds)

    def evidence(
        self, log_odds: FloatArray, own_variance: FloatArray, spread: FloatArray | None = None
    ) -> CellEvidence:
        """The likelihood's second-order expansion about `log_odds`.

        Given their posterior variance as `spread`, the third-order term moves the mode to the mean. Without
        it, rare events would be overestimated by a factor of exp(spread / 2).
        """
        chance = logistic(log_odds)
        expected = self.trials * chance
        weight = expected * (1 - chance)
        centre = log_odds if spread is None else log_odds - (0.5 - chance) * spread
        return cell_evidence(weight, weight * centre + self.events - expected, self.loading, own_variance)
