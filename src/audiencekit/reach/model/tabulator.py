"""Any figure of any group, with its interval, from the shares of its cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.groups import Groups, select_groups
from audiencekit.reach.model.outcomes import Figure, outcome_sets
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio
from audiencekit.stats.intervals import Interval, Sampled, wilson

# Below these a direct count would not be published, so the figure is mostly the model's.
FEWEST_PANELISTS = 50
FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Tabulator:
    data: ReachData
    estimate: Estimate

    @cached_property
    def everyone(self) -> Groups:
        return select_groups(self.data.cells)

    @cached_property
    def overall(self) -> Sampled:
        return self._average(self.everyone)

    def blocks(self, groups: Groups) -> Iterator[Groups]:
        """The groups a few at a time, so that their draws fit in memory."""
        return groups.blocks(min(128, 8192 // self.data.panel.outcomes))

    def sets(self, figures: Iterable[Figure]) -> BoolArray:
        return outcome_sets(figures, len(self.data.media))

    def shares(self, groups: Groups) -> Sampled:
        """Groups × outcomes."""
        return self.overall if self._is_everyone(groups) else self._average(groups)

    def figures(self, groups: Groups, sets: BoolArray, shares: Sampled | None = None) -> Interval:
        """Groups × sets of outcomes. Pass the groups' `shares` if they are at hand."""
        shares, panelists = shares or self.shares(groups), self.effective_panelists(groups)[:, None]
        found = self.floored(shares.combined(sets).interval(), panelists)
        for medium in self.estimate.exact if self._is_everyone(groups) else ():
            # A figure that is the official one with something added or taken away is only as uncertain as that.
            own, unique = self.sets([Figure("reach", medium), Figure("unique", medium)])
            added, taken, other = (sets >= own).all(1), (sets == unique).all(1), sets ^ own
            rest = self.floored(shares.combined(other).interval(), panelists)
            below, above = (rest.estimate - rest.low) * other.any(1), (rest.high - rest.estimate) * other.any(1)
            low = np.select([added, taken], [found.estimate - below, found.estimate - above], found.low)
            high = np.select([added, taken], [found.estimate + above, found.estimate + below], found.high)
            found = Interval(found.estimate, low, high)
        return found.clipped(0, 1)

    def floored(self, share: Interval, panelists: FloatArray) -> Interval:
        """A bootstrap interval is never narrower than a direct count's: trees hide differences within a segment."""
        return share.at_least(wilson(share.estimate, panelists)) if self.estimate.bootstrapped else share

    def panelists(self, groups: Groups) -> IntArray:
        return groups.total(self._by_cell[0]).astype(np.int64)

    def effective_panelists(self, groups: Groups) -> FloatArray:
        return ratio(groups.total(self._by_cell[1]) ** 2, groups.total(self._by_cell[2]))

    def flags(self, groups: Groups, media: Sequence[int]) -> NDArray[np.str_]:
        """Groups × these media: why the figures rest mostly on the model, if they do."""
        events = self.data.panel_counts.people @ self.sets(Figure("incremental", medium) for medium in media).T
        return self.flags_for(groups, events, "incremental")

    def flags_for(self, groups: Groups, events: FloatArray, kind: str) -> NDArray[np.str_]:
        """The same for any figures, given the panelists whom each counts in each cell."""
        reasons = {
            "model only: no panelists": self.panelists(groups)[:, None] == 0,
            "mostly model: levels with no panelists": groups.mean(self._unobserved[:, None]) > 0.5,
            "mostly model: few panelists": self.effective_panelists(groups)[:, None] < FEWEST_PANELISTS,
            f"mostly model: few {kind} panelists": groups.total(events) < FEWEST_EVENTS,
        }
        return np.select(list(reasons.values()), list(reasons), "")

    def _is_everyone(self, groups: Groups) -> bool:
        return len(groups) == 1 and len(groups.cell) == len(self.everyone.cell)

    def _average(self, groups: Groups) -> Sampled:
        shares, draws = self.estimate.shares, self.estimate.draws
        return Sampled(groups.mean(shares), None if draws is None else draws.means(groups, shares.shape[1]))

    @cached_property
    def _by_cell(self) -> list[FloatArray]:
        counts = self.data.panel_counts
        return [sums.sum(1) for sums in (counts.people, counts.weight, counts.weight_squared)]

    @cached_property
    def _unobserved(self) -> FloatArray:
        return self.data.cells.unobserved(self.data.panel.cell)
