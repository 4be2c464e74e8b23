"""Data in which some people's cells had to be estimated, and intervals that allow for that."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.method import Method
from audiencekit.stats.arrays import FloatArray, IntArray, ratio


@dataclass(frozen=True)
class Placed(ReachData):
    # The same data, with those people placed at random in several other ways that are as plausible.
    others: Callable[[np.random.Generator], Iterable[ReachData]] = field(kw_only=True, repr=False, compare=False)


def estimate_placed(method: Method, data: ReachData, *, intervals: bool, seed: int) -> Estimate:
    """Multiple imputation: the spread of the estimates from other placings is added to the draws."""
    estimate = method.estimate(data, intervals=intervals, seed=seed)
    if estimate.draws is None or not isinstance(data, Placed):
        return estimate
    return replace(estimate, draws=_Widened(estimate.draws, estimate.shares, data, method, seed))


@dataclass(frozen=True)
class _Widened(Draws):
    draws: Draws
    shares: FloatArray
    data: Placed
    method: Method
    seed: int

    @cached_property
    def _others(self) -> tuple[FloatArray, FloatArray]:
        """Cells × outcomes × placings of shares, and cells × placings of population."""
        others = self.data.others(np.random.default_rng([self.seed, 8]))
        fit = partial(self.method.estimate, intervals=False, seed=self.seed)
        shares, people = zip(*((fit(other).shares, other.cells.population) for other in others), strict=True)
        return np.stack(shares, -1), np.stack(people, -1)

    def _added(self, draws: FloatArray, others: FloatArray) -> FloatArray:
        count = others.shape[-1]
        noise = np.random.default_rng([self.seed, 9]).standard_normal((count, draws.shape[-1]))
        noise -= noise.mean(1, keepdims=True)
        change = (others - others.mean(-1, keepdims=True)) @ noise * np.sqrt((1 + 1 / count) / (count - 1))
        moved = np.maximum(draws + change, draws / 10)
        return np.asarray(moved / moved.sum(1, keepdims=True))

    def __call__(self, cells: IntArray) -> FloatArray:
        return self._added(self.draws(cells), self._others[0][cells])

    def means(self, groups: Groups, outcomes: int) -> FloatArray:
        shares, people = self._others
        each = (replace(groups, people=own[groups.cell] + 1e-9 * groups.people) for own in people.T)
        others = np.stack([own.mean(shares[:, :, place]) for place, own in enumerate(each)], -1)
        return self._added(self.draws.means(groups, outcomes), others)

    def weighted_means(self, groups: Groups, values: Callable[[IntArray], FloatArray]) -> FloatArray:
        outcomes = self.shares.shape[1]
        sums = groups.mean_draws(lambda cells: self.shares[cells, :, None] * values(cells), outcomes)
        change = self.means(groups, outcomes) - self.draws.means(groups, outcomes)
        added = ratio(sums, groups.mean(self.shares)[:, :, None]).mT @ change
        return np.asarray(self.draws.weighted_means(groups, values) + added)
