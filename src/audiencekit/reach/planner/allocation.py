"""The split of a budget that reaches most of a target, and how sure its gain is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, brentq, minimize

from audiencekit.reach.adjust.scaling import Scaling
from audiencekit.reach.model.groups import Groups
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.intervals import Interval
from audiencekit.stats.rates.scaling import chance_of_least, share_with_none

RIVALS = 200


@dataclass(frozen=True, eq=False)
class Allocator:
    """A split is the spend on each of `media`. The other media stay as they were."""

    scaling: Scaling
    group: Groups
    least: int  # exposures
    media: IntArray
    actual: FloatArray
    low: FloatArray
    high: FloatArray

    def factors(self, split: FloatArray) -> FloatArray:
        factors = np.ones(len(self.scaling.factors))
        factors[self.media] = split / self.actual
        return factors

    def change(self, split: FloatArray) -> float:
        """In reach, from the actual split."""
        return self._reach(split) - self._actual_reach

    def usual(self, budget: float) -> FloatArray:
        """The actual split of another budget."""
        return self.actual * (budget / float(self.actual.sum()))

    def best(self, budget: float) -> FloatArray:
        """Net reach is concave in spend. Reach at more exposures is not, so each medium also gets a head start."""
        leads = np.eye(len(self.actual)) * budget if self.least > 1 else ()
        rise = max(self._actual_reach * (1 - self._actual_reach), 1e-3)  # so that the tolerance is relative

        def loss(shares: FloatArray) -> float:
            return -self._reach(shares * budget) / rise

        found = [
            minimize(
                loss,
                self._allowed(start, budget) / budget,
                method="SLSQP",
                bounds=Bounds(self.low / budget, self.high / budget),
                constraints=LinearConstraint(np.ones(len(start)), 1, 1),
                options={"ftol": 1e-10},
            ).x
            for start in (self.usual(budget), *leads)
        ]
        splits = [self._allowed(split, budget) for split in (self.usual(budget), *(budget * each for each in found))]
        return max(splits, key=self._reach)

    def least_budget(self, change: float) -> float | None:
        """That whose best split changes reach by so much, if any within the bounds does."""
        least, most = max(self.low.sum(), 1e-6 * self.actual.sum()), self.high.sum()
        if self.change(self.high) < change:
            return None
        if self.change(self.best(least)) >= change:
            return float(least)
        return float(brentq(lambda budget: self.change(self.best(budget)) - change, least, most, rtol=1e-6))

    def errors(self, splits: FloatArray, against: FloatArray) -> FloatArray | None:
        """Splits × draws: the error in each one's gain over another."""
        start, response = self.scaling.sampled_start(self.group), self.scaling.measured.response
        if start.draws is None:
            return None

        def gains(means: FloatArray, factors: FloatArray) -> FloatArray:
            each = np.array([response.multiples(factors * self.factors(split)) for split in (against, *splits)])
            chances = chance_of_least(means[:, None] * each, response.caps, self.least)
            return chances[:, 1:] - chances[:, :1]

        errors: FloatArray = self.scaling.errors(self.group, start, gains)[0]
        return errors

    def gain(self, best: FloatArray, seed: int) -> Interval:
        """Over the actual split of the same budget.

        The best split is best partly by luck. So each draw chooses its own from many rivals, and the lower limit
        allows for as much as the draws flatter their own choices.
        """
        usual, rivals = self.usual(best.sum()), self._rivals(best, np.random.default_rng([seed, 5]))
        gains = np.array(list(map(self._reach, rivals))) - self._reach(usual)
        if (errors := self.errors(rivals, usual)) is None:
            return Interval.from_draws(gains[:1], None)
        flattery = np.take_along_axis(errors, (gains[:, None] + errors).argmax(0)[None], 0)
        plain = Interval.from_draws(gains[:1], gains[0] + errors[:1])
        return plain.at_least(Interval.from_draws(gains[:1], gains[0] - flattery))

    def _rivals(self, best: FloatArray, rng: np.random.Generator) -> FloatArray:
        """The best split, then others at every distance from it."""
        budget = best.sum()
        steps = np.sqrt(self.actual * budget) * rng.standard_normal((RIVALS, len(best)))
        others = best + np.geomspace(0.01, 0.5, RIVALS)[:, None] * steps
        return np.array([best, *(self._allowed(split, budget) for split in (self.usual(budget), *others))])

    def _allowed(self, split: FloatArray, budget: float) -> FloatArray:
        """Within the bounds, with what is over or under the budget shared by the media that have room."""
        split = split.clip(self.low, self.high)
        room = (self.high if split.sum() < budget else self.low) - split
        return (split + room * ratio(budget - split.sum(), room.sum())).clip(self.low, self.high)

    def _reach(self, split: FloatArray) -> float:
        response, (members, means) = self.scaling.measured.response, self._people
        multiples = response.multiples(self.scaling.factors * self.factors(split))
        if self.least == 1:
            return 1 - share_with_none(members, means, multiples, self.scaling.lifts)
        return float(members.sum(1) @ chance_of_least(means * multiples, response.caps, self.least))

    @cached_property
    def _actual_reach(self) -> float:
        return self._reach(self.actual)

    @cached_property
    def _people(self) -> tuple[FloatArray, FloatArray]:
        """The group's classes in every stratum: their shares of the outcomes, and their means."""
        response = self.scaling.measured.response
        members = response.members(self.group, self.scaling.start.shares)
        present = members.sum(2) > 0
        return members[present], response.means[present]
