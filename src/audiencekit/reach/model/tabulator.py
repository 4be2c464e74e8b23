"""The reach table: every figure of any group, from the four shares of its cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.model.counts import INCREMENTAL, ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.groups import Column, Groups, select_groups
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Interval, Sampled, wilson

# Which outcomes (neither, TV only, incremental, both) each figure counts.
FIGURES = {
    "incremental": (0, 0, 1, 0),
    "tv": (0, 1, 0, 1),
    "online": (0, 0, 1, 1),
    "both": (0, 0, 0, 1),
    "tv_only": (0, 1, 0, 0),
    "net": (0, 1, 1, 1),
}
PARTS = np.array(list(FIGURES.values()), float)

# Below these a direct count would not be published, so the figure is mostly the model's.
FEWEST_PANELISTS = 50
FEWEST_EVENTS = 5


@dataclass(frozen=True)
class Tabulator:
    data: ReachData
    estimate: Estimate

    def table(self, groups: Groups) -> pl.DataFrame:
        return pl.concat(self._rows(block) for block in groups.blocks())

    @cached_property
    def everyone(self) -> Groups:
        return select_groups(self.data.cells)

    def shares(self, groups: Groups) -> Sampled:
        """Each group's four shares."""
        return self._overall if self._is_everyone(groups) else self._average(groups)

    def figures(self, groups: Groups, shares: Sampled) -> dict[str, Interval]:
        """Each of FIGURES as a share of the group, with its interval."""
        found = self.floored(shares.combined(PARTS).interval(), self.effective_panelists(groups)[:, None])
        found = found.clipped(0, 1)
        figures = {name: found.column(place) for place, name in enumerate(FIGURES)}
        if self.estimate.tv_is_exact and self._is_everyone(groups):
            tv, both, extra = figures["tv"].estimate, figures["both"], figures["incremental"]
            # Only the overlap is then uncertain. Ends stay NaN where there are no intervals.
            ends = {
                "tv": (tv + 0 * both.low, tv + 0 * both.high),
                "tv_only": (tv - both.high, tv - both.low),
                "net": (tv + extra.low, tv + extra.high),
            }
            figures |= {name: Interval(figures[name].estimate, *ends[name]).clipped(0, 1) for name in ends}
        return figures

    def floored(self, share: Interval, panelists: FloatArray) -> Interval:
        """A bootstrap interval is never narrower than a direct count's: trees hide differences within a segment."""
        return share.at_least(wilson(share.estimate, panelists)) if self.estimate.bootstrapped else share

    def effective_panelists(self, groups: Groups) -> FloatArray:
        counts = self.data.panel_counts
        return ratio(groups.total(counts.weight.sum(1)) ** 2, groups.total(counts.weight_squared.sum(1)))

    def _is_everyone(self, groups: Groups) -> bool:
        return len(groups) == 1 and len(groups.cell) == len(self.everyone.cell)

    @cached_property
    def _overall(self) -> Sampled:
        return self._average(self.everyone)

    def _average(self, groups: Groups) -> Sampled:
        draws = self.estimate.draws
        return Sampled(groups.mean(self.estimate.shares), None if draws is None else groups.mean_draws(draws))

    def _rows(self, groups: Groups) -> pl.DataFrame:
        shares, population = self.shares(groups), groups.population
        figures = self.figures(groups, shares)
        columns: dict[str, Column] = {"population": population}
        for name, figure in figures.items():
            columns |= figure.columns(name)
        columns |= self._share_of_online(groups, shares).columns("share_of_online")
        columns |= self._index(groups, shares).scaled(100).columns("index")
        for name, figure in figures.items():
            columns |= figure.scaled(population).columns(f"{name}_people")
        columns["panelists"] = groups.total(self.data.panel_counts.people.sum(1)).astype(np.int64)
        columns["flag"] = self.flags(groups)
        return groups.frame(columns)

    def _share_of_online(self, groups: Groups, shares: Sampled) -> Interval:
        online = figure_of(shares, "online")
        found = figure_of(shares, "incremental").over(online).interval().column(0)
        return self.floored(found, self.effective_panelists(groups) * online.estimate[:, 0]).clipped(0, 1)

    def _index(self, groups: Groups, shares: Sampled) -> Interval:
        found = figure_of(shares, "incremental").over(figure_of(self._overall, "incremental")).interval().column(0)
        overall = self._overall.estimate[0, INCREMENTAL]
        if not self.estimate.bootstrapped or not overall:
            return found
        # A group can differ from everyone only through those outside it.
        outside = np.sqrt((1 - groups.population / self.everyone.population).clip(0))
        floor = wilson(shares.estimate[:, INCREMENTAL], self.effective_panelists(groups)).scaled(1 / overall)
        low, high = (found.estimate + (end - found.estimate) * outside for end in (floor.low, floor.high))
        return found.at_least(Interval(found.estimate, low, high))

    def flags(self, groups: Groups) -> list[str]:
        """Why each group's figures rest mostly on the model, if they do."""
        people = self.data.panel_counts.people
        reasons = {
            "model only: no panelists": groups.total(people.sum(1)) == 0,
            "mostly model: levels with no panelists": groups.mean(self._unobserved[:, None])[:, 0] > 0.5,
            "mostly model: few panelists": self.effective_panelists(groups) < FEWEST_PANELISTS,
            "mostly model: few incremental panelists": groups.total(people[:, INCREMENTAL]) < FEWEST_EVENTS,
        }
        flags: list[str] = np.select(list(reasons.values()), list(reasons), "").tolist()
        return flags

    @cached_property
    def _unobserved(self) -> FloatArray:
        return self.data.cells.unobserved(self.data.panel.cell)


def figure_of(shares: Sampled, name: str) -> Sampled:
    """One of FIGURES, as groups × 1."""
    return shares.combined(np.array([FIGURES[name]], float))
