"""What every reach estimator returns. Tables, intervals and reports are written once, on this."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from audiencekit.reach.model.groups import Groups
from audiencekit.stats.arrays import FloatArray, IntArray


class Draws(ABC):
    """Draws of every cell's shares. All at once they would not fit in memory, so a subclass holds their makings."""

    @abstractmethod
    def __call__(self, cells: IntArray) -> FloatArray:
        """Cells × outcomes × draws. A cell's are the same on every call, whichever cells come with it."""

    def means(self, groups: Groups, outcomes: int) -> FloatArray:
        """Groups × outcomes × draws."""
        return groups.mean_draws(self, outcomes)

    def weighted_means(self, groups: Groups, values: Callable[[IntArray], FloatArray]) -> FloatArray:
        """Groups × quantities × draws, from `values` of those in each outcome: cells × outcomes × quantities."""
        width = max(values(groups.cell[:1]).shape)
        return groups.mean_draws(lambda cells: values(cells).mT @ self(cells), width)


@dataclass(frozen=True)
class Estimate:
    shares: FloatArray  # cells × outcomes; each row sums to 1
    draws: Draws | None = None
    # A bootstrap cannot see events that the panel lacks, so its intervals are given a floor.
    bootstrapped: bool = False
    exact: tuple[int, ...] = ()  # the media whose reach among everyone is an official figure
    working: object = None  # the estimator's own working, such as DEIR's weights and segments
