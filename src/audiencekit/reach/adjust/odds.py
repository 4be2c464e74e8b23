"""Multiplying everyone's odds of seeing a medium, whichever others reached them, and draws that follow a change."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from audiencekit.reach.model.estimate import Draws
from audiencekit.reach.model.groups import Groups
from audiencekit.stats.arrays import FloatArray, IntArray, ratio

# By medium, in the order in which they apply: a change in the log odds, or one for each draw.
Shifts = Mapping[int, FloatArray | float]


def shifted(shares: FloatArray, shifts: Shifts) -> FloatArray:
    """Rows × outcomes, with or without draws. Other media's reach and each row's odds ratios stay as they were."""
    shares = shares.copy()
    for medium, shift in shifts.items():
        halves = shares.reshape(len(shares), -1, 2, 2**medium, *shares.shape[2:])
        missed, seen = halves[:, :, 0].clip(0), halves[:, :, 1].clip(0)
        moved = ratio(missed * seen * np.expm1(shift), missed + seen * np.exp(shift))
        halves[:, :, 0] -= moved
        halves[:, :, 1] += moved
    return shares


class GroupDraws(Draws):
    """Draws that are made for a whole group at once, around the `shares` of its cells."""

    shares: FloatArray

    @abstractmethod
    def means(self, groups: Groups, outcomes: int) -> FloatArray: ...

    def __call__(self, cells: IntArray) -> FloatArray:
        return self.means(Groups({}, np.arange(len(cells)), cells, np.ones(len(cells))), self.shares.shape[1])

    def weighted_means(self, groups: Groups, values: Callable[[IntArray], FloatArray]) -> FloatArray:
        """Each outcome keeps the mix of cells that it is estimated to have."""
        outcomes = self.shares.shape[1]
        sums = groups.mean_draws(lambda cells: self.shares[cells, :, None] * values(cells), outcomes)
        means: FloatArray = ratio(sums, groups.mean(self.shares)[:, :, None]).mT @ self.means(groups, outcomes)
        return means


@dataclass(frozen=True, eq=False)
class ShiftedDraws(GroupDraws):
    draws: Draws
    before: FloatArray
    shares: FloatArray
    shifts: Shifts

    def means(self, groups: Groups, outcomes: int) -> FloatArray:
        # Shifting a group moves it a little further than shifting each of its cells.
        excess = shifted(groups.mean(self.before), self.shifts) - groups.mean(self.shares)
        return shifted(self.draws.means(groups, outcomes), self.shifts) - excess[..., None]
