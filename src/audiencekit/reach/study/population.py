"""A campaign's data taken as the whole population, and the panels drawn from it."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.reach.inputs.demographics.census import to_population_mix
from audiencekit.reach.model.counts import Cells, Counts, Panel, ReachData
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, NEITHER, TV_ONLY, Pair, as_pair
from audiencekit.stats.arrays import FloatArray, IntArray, ratio

# Equal weights are given this squared coefficient of variation, so that one formula serves every source.
_LEAST_SPREAD = 1e-12


@dataclass(frozen=True)
class Population:
    """The paper's S-population and B-population: each panel's members, copied without end."""

    cells: Cells
    truth: FloatArray  # each cell's incremental reach
    people: Panel  # sorted by household
    household_starts: IntArray  # with one more entry for the end
    online_counts: Counts

    @classmethod
    def of(cls, data: ReachData) -> "Population":
        """Cells with no panelist have no known truth, so they get no population."""
        panel, weight = data.panel, data.panel_counts.weight
        order = np.argsort(panel.household, kind="stable")
        return cls(
            replace(data.cells, population=data.cells.population * (weight.sum(1) > 0)),
            ratio(weight[:, INCREMENTAL], weight.sum(1)),
            Panel(panel.cells, panel.cell[order], panel.outcome[order], panel.weight[order], panel.household[order]),
            np.cumulative_sum(np.bincount(panel.household), include_initial=True),
            as_pair(data).online_counts if data.sources else _online_part(data.panel_counts),
        )

    @property
    def overall_truth(self) -> float:
        return float(np.average(self.truth, weights=self.cells.population))

    @property
    def events_in_a_cell(self) -> float:
        """How many incrementally reached people a cell's truth rests on, on average."""
        return np.count_nonzero(self.people.outcome == INCREMENTAL) / np.count_nonzero(self.cells.population)

    def draw(self, panel_size: int, online_size: int, rng: np.random.Generator) -> Pair:
        """New panels, whose members keep their weights and are adjusted to the population as real ones are."""
        panel = self._draw_panel(panel_size, rng)
        factor, _ = to_population_mix(self.cells, panel.counts(), "the panel")
        online = self._draw_online(online_size, rng)
        if online_size:
            online = online.scaled(to_population_mix(self.cells, online, "the online panel")[0])
        return Pair.of(self.cells, replace(panel, weight=panel.weight * factor[panel.cell]), online)

    def _draw_panel(self, size: int, rng: np.random.Generator) -> Panel:
        """Whole households, as many as hold `size` people on average."""
        people, starts = self.people, self.household_starts
        households = len(starts) - 1
        drawn = rng.integers(households, size=max(1, round(size * households / len(people.cell))))
        first = starts[drawn]
        members = starts[drawn + 1] - first
        household = np.arange(len(drawn)).repeat(members)
        person = np.arange(len(household)) + (first + members - members.cumsum())[household]
        return Panel(people.cells, people.cell[person], people.outcome[person], people.weight[person], household)

    def _draw_online(self, size: int, rng: np.random.Generator) -> Counts:
        """Only sums are known here, so weights are drawn from a gamma law with each count's mean and variance."""
        known = self.online_counts
        people = rng.multinomial(size, known.people.ravel() / known.people.sum()).reshape(-1, 2).astype(float)
        spread = np.maximum(ratio(known.people * known.weight_squared, known.weight**2) - 1, _LEAST_SPREAD)
        weight = rng.gamma(people / spread, spread * ratio(known.weight, known.people))
        # The expected Σw² of that many gamma weights, given their sum.
        return Counts(people, weight, weight**2 * (1 + spread) / (people + spread))


def _online_part(panel: Counts) -> Counts:
    sums = (panel.people, panel.weight, panel.weight_squared)
    return Counts(*(each[:, [NEITHER, INCREMENTAL]] + each[:, [TV_ONLY, BOTH]] for each in sums))
