"""One replicate: draw a pair of panels, fit each method and compare it with the truth."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.reach.fitting import Settings
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.pair import INCREMENTAL, Pair
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.paper.threads import single_threaded
from audiencekit.reach.study.population import Population
from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.intervals import Interval


@dataclass(frozen=True)
class Score:
    """One method's result in one replicate. The coverages are NaN without intervals."""

    errors: FloatArray  # of each cell
    group_coverage: float
    total_coverage: float


@dataclass(frozen=True)
class Experiment:
    """Everything that a replicate of one campaign needs."""

    population: Population
    groups: Groups
    panel_size: int
    online_size: int
    methods: tuple[Settings, ...]
    seed: int

    def draw(self, replicate: int) -> tuple[Pair, int]:
        """The panels and the methods' seed. They depend on nothing but the study's seed and this number."""
        rng = np.random.default_rng([self.seed, replicate])
        seed = int(rng.integers(2**31))
        return self.population.draw(self.panel_size, self.online_size, rng), seed

    def run(self, replicate: int) -> list[Score]:
        data, seed = self.draw(replicate)
        with single_threaded():
            return [self._score(data, replace(method, seed=seed).estimate(data)) for method in self.methods]

    def _score(self, data: Pair, estimate: Estimate) -> Score:
        errors = estimate.shares[:, INCREMENTAL] - self.population.truth
        if estimate.draws is None:
            return Score(errors, np.nan, np.nan)
        tabulator, groups = Tabulator(data, estimate), self.groups
        shares, truth = groups.mean(np.column_stack([estimate.shares[:, INCREMENTAL], self.population.truth])).T
        draws = estimate.draws.means(groups, data.panel.outcomes)[:, INCREMENTAL]
        by_group = tabulator.floored(Interval.from_draws(shares, draws), tabulator.effective_panelists(groups))
        # The groups make up everyone, so the cells' draws need not be made a second time.
        mix = groups.population[None] / groups.population.sum()
        everyone = tabulator.effective_panelists(replace(groups, group=groups.group * 0))
        in_total = tabulator.floored(Interval.from_draws(mix @ shares, mix @ draws), everyone)
        return Score(errors, _coverage(by_group, truth), _coverage(in_total, mix @ truth))


def _coverage(interval: Interval, truth: FloatArray) -> float:
    return float(np.mean((interval.low <= truth) & (truth <= interval.high)))
