"""One campaign's panel and sources, with everyone placed in a cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audiencekit.reach.inputs.demographics.census import to_population_mix
from audiencekit.reach.inputs.demographics.population import Population
from audiencekit.reach.inputs.demographics.sets import Placer, Random, Sets, divided
from audiencekit.reach.inputs.roster import Roster, numbered_households
from audiencekit.reach.model.counts import Cells, Counts, Panel, ReachData, SourceCounts
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.outcomes import membership
from audiencekit.reach.model.placed import Placed
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by
from audiencekit.stats.raking import Margin, rake

PLACINGS = 12  # whose spread is added to the intervals
NEGLIGIBLE = 0.02  # so small a share of every source is placed without a model, and taken as known


@dataclass(frozen=True)
class Loose:
    """A further source's people, Σw and Σw² for each outcome, in the cells and then in its sets."""

    name: str
    media: tuple[str, ...]
    sets: Sets
    sums: FloatArray


@dataclass(frozen=True)
class Placings:
    media: tuple[str, ...]
    population: Population
    cells: Cells
    roster: Roster
    sets: Sets
    cell: IntArray  # each panelist's, or len(cells) + k for set k
    outcome: IntArray  # one past the last for someone who was not measured
    order: IntArray  # of the panelists, which does not depend on the file's
    sources: Sequence[Loose]

    def best(self) -> tuple[ReachData, IntArray, Record]:
        """The data, each of its panelists' place in the roster, and what was done to the weights."""
        count = len(self.cells)
        loose = [np.mean(self.cell >= count), *(own.sums[0, count:].sum() / own.sums[0].sum() for own in self.sources)]
        if max(loose) <= NEGLIGIBLE and not self.population.borrowed:
            return self._placed(None)
        data, person, record = self._placed(self._pilot.shares if any(loose) else None)
        return Placed(data.cells, data.panel, data.media, data.sources, others=self._others), person, record

    @cached_property
    def _pilot(self) -> Estimate:
        """The default model, fitted to the people whose cells are known."""
        from audiencekit.reach.bayes.method import Bayes

        count = len(self.cells)
        sources = [replace(own, sums=own.sums[:, :count]) for own in self.sources if not own.sets.by_design]
        answered = np.append(np.ones(count, bool), ~self.sets.unanswered)[self.cell]
        known = replace(
            self,
            population=replace(self.population, weigh=None, borrowed=()),
            outcome=np.where(answered, self.outcome, 2 ** len(self.media)),
            sources=[own for own in sources if own.sums.any()],
        )
        known = known if (known.outcome < 2 ** len(self.media)).any() else replace(known, outcome=self.outcome)
        shares = None
        # Where the panel's own bands cross ours, the placing and the model improve each other in turn.
        for _ in range(2 * self.sets.by_design):
            shares = Bayes().estimate(known._placed(shares)[0], intervals=False, seed=0).shares
        return Bayes().estimate(known._placed(shares)[0], intervals=True, seed=0)

    def _others(self, rng: np.random.Generator) -> Iterator[ReachData]:
        chances: Sequence[FloatArray | None] = [None] * PLACINGS
        if (len(self.sets) or any(len(own.sets) for own in self.sources)) and (draws := self._pilot.draws):
            cells = np.arange(len(self.cells))
            chosen = rng.choice(draws(cells[:1]).shape[-1], PLACINGS, replace=False)
            parts = np.array_split(cells, 1 + (len(cells) << len(self.media)) // 2048)
            chances = list(
                np.concatenate([draws(part)[:, :, chosen] for part in parts if len(part)]).transpose(2, 0, 1)
            )
        return (self._placed(each, rng)[0] for each in chances)

    def _placed(self, chances: FloatArray | None, rng: Random = None) -> tuple[ReachData, IntArray, Record]:
        cells, cell, roster, outcomes = self.cells, self.cell, self.roster, 2 ** len(self.media)
        weight, record, population = roster.weight, Record(), self.population
        chances = np.full((len(cells), outcomes), 1 / outcomes) if chances is None else chances
        if len(self.sets):
            order, cell = self.order, cell.copy()
            with_unmeasured = np.column_stack([chances, np.full(len(cells), 1 / outcomes)])
            placer = Placer(population.scales, cells, with_unmeasured, rng)
            cell[order] = placer.people(self.sets, cell[order], self.outcome[order], weight[order])
        if population.weigh:
            weight, record = population.weigh(cells.codes[cell], weight)
            cells = replace(cells, population=sum_by(cell, weight, len(cells)))
        if population.borrowed:
            cells = replace(cells, population=divided(cells, population.borrowed, cell, weight))

        known = np.flatnonzero((self.outcome < outcomes) & (weight > 0))
        slot = (cell * outcomes + self.outcome)[known]
        # NumPy sorts 16-bit keys by radix, in linear time.
        person = known[np.argsort(slot.astype(np.min_scalar_type(outcomes * len(cells))), kind="stable")]
        household = numbered_households(roster.household, person)
        panel = Panel(len(cells), cell[person], self.outcome[person], weight[person], household, outcomes)
        factor, adjusted = to_population_mix(cells, panel.counts(), roster.source)
        panel, record, sources = replace(panel, weight=panel.weight * factor[panel.cell]), record + adjusted, []
        for own in self.sources:
            sums = own.sums
            if sums.shape[1] > len(cells):
                outcome = membership(len(self.media))[:, [*map(self.media.index, own.media)]] @ 2 ** np.arange(
                    len(own.media)
                )
                own_chances = sum_by(outcome, chances.T, sums.shape[2]).T
                sums = Placer(population.scales, self.cells, own_chances, rng).sums(own.sets, sums)
            counts = Counts(sums[0].round(), *sums[1:])
            factor, adjusted = to_population_mix(cells, counts, own.name)
            sources.append(SourceCounts(own.name, own.media, counts.scaled(factor)))
            record += adjusted
        if rng is not None:
            cells = replace(cells, population=self._resampled(cells, cell, weight, rng))
        return ReachData(cells, panel, self.media, tuple(sources)), person, record

    def _resampled(self, cells: Cells, cell: IntArray, weight: FloatArray, rng: np.random.Generator) -> FloatArray:
        """The population as another sample of households might have shown it, so far as it rests on the panel."""
        population, order = self.population, np.lexsort([self.outcome, cell, weight])
        households = numbered_households(self.roster.household, order)
        weight, cell = weight[order] * rng.exponential(size=households.max() + 1)[households], cell[order]
        if population.borrowed:
            return divided(self.cells, population.borrowed, cell, weight)
        if population.from_census:
            return cells.population
        margins = [
            Margin(cells.codes[:, place], sum_by(cells.codes[:, place], cells.population, 1))
            for place in population.raked
        ]
        return rake(sum_by(cell, weight, len(cells)), margins, rounds=10).weights
