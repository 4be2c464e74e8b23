"""Splits a fit's reach by what is known only of panelists: how often, and from when, they were exposed.

Nothing is refitted. Within a cell and outcome, the fitted share is spread over donors: the panelists
with that outcome in the same cell or, where they are few, in the nearest wider group. So the parts
add up to the main table, and groups add up to everyone.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy import sparse

from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.counts import BOTH, INCREMENTAL, TV_ONLY
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.intervals import Interval, Sampled, wilson

OUTCOMES = (TV_ONLY, INCREMENTAL, BOTH)
FEWEST_DONORS = 3
# Before its own panelists are seen, a group is taken to be as far from its donors as a random sample of this size.
# That is an intraclass correlation of 0.02, as is usual for areas in surveys.
LIKENESS = 50
# Quantities whose draws are in memory at once.
BATCH = 16


class Splitter:
    """Quantities are given for each donor, as donors × quantities."""

    def __init__(self, campaign: Campaign, tabulator: Tabulator, seed: int) -> None:
        self.tabulator, self._seed = tabulator, seed
        panel = campaign.data.panel
        nested = _nested_groups(campaign)
        donors = [_donors(panel.outcome, outcome) for outcome in OUTCOMES]
        self.person = np.concatenate(donors)
        outcome = np.repeat(OUTCOMES, [len(people) for people in donors])
        self.saw_tv, self.saw_online = outcome != INCREMENTAL, outcome != TV_ONLY

        # A pool is one nested group's donors for one outcome. A cell takes its narrowest pool with enough of them.
        width = int(nested.max()) + 1
        offered = nested[panel.cell[self.person]] + (outcome[:, None] - TV_ONLY) * width
        wanted = nested[:, None, :] + np.arange(len(OUTCOMES))[:, None] * width
        size = np.bincount(offered.ravel(), minlength=len(OUTCOMES) * width)
        depth = (size[wanted[:, :, 1:]] >= FEWEST_DONORS).sum(2, keepdims=True)
        pools, pool = np.unique(np.take_along_axis(wanted, depth, 2), return_inverse=True)
        self._pool_of_cell = pool.reshape(-1, len(OUTCOMES))
        self._donor, level = np.nonzero(np.isin(offered, pools))
        self._pool = np.searchsorted(pools, offered[self._donor, level])
        self._size, self._outcome_of_pool = size[pools], pools // width
        self._outcome = outcome - TV_ONLY
        weight = panel.weight[self.person[self._donor]]
        self._part = weight / sum_by(self._pool, weight, len(pools))[self._pool]
        self._household = np.unique(panel.household[self.person[self._donor]], return_inverse=True)[1]

    def series(self, groups: Groups, steps: pl.DataFrame, shares: Mapping[str, tuple[str, BoolArray]]) -> pl.DataFrame:
        """A row for each group and step.

        Each share comes as the figure of the main table that it cannot exceed, and who counts at each step.
        """
        tables = []
        for block in groups.blocks():
            main = self.tabulator.figures(block, self.tabulator.shares(block))
            columns: dict[str, FloatArray] = {}
            for name, (ceiling, counted) in shares.items():
                columns |= self._share(block, counted.astype(float), main[ceiling].high).columns(name)
            rows, flags = [], self.tabulator.flags(block)
            for place, step in enumerate(steps.iter_rows(named=True)):
                labels = {name: [value] * len(block) for name, value in step.items()}
                figures = {name: values[:, place] for name, values in columns.items()}
                rows.append(block.frame({**labels, **figures, "flag": flags}))
            tables.append(block.interleaved(rows))
        return pl.concat(tables)

    def split(self, groups: Groups, quantities: FloatArray) -> Sampled:
        """Means per head of population: groups × quantities."""
        fitted = self.tabulator.estimate
        means = self._pool_means(quantities)
        estimate = self.mass(groups) @ means
        if (draws := fitted.draws) is None:
            return Sampled(estimate, None)

        def quantity_draws(cells: IntArray) -> FloatArray:
            return means[self._pool_of_cell[cells]].transpose(0, 2, 1) @ draws(cells)[:, TV_ONLY:]

        return Sampled(estimate, groups.mean_draws(quantity_draws))

    def widened(self, split: Sampled, standard_error: FloatArray) -> Interval:
        """The fit's own uncertainty, and that of having only a sample of donors."""
        if split.draws is None:
            return Interval.from_draws(split.estimate, None)
        noise = np.random.default_rng([self._seed, 1]).standard_normal(split.draws.shape[-1])
        # On the log scale, which keeps a rare quantity positive.
        spread = np.nan_to_num(ratio(standard_error, split.estimate))
        return Interval.from_draws(split.estimate, split.draws * np.exp(spread[..., None] * noise))

    def mass(self, groups: Groups) -> FloatArray:
        """The share of each group that each pool stands for."""
        pools = len(self._size)
        slot = groups.group[:, None] * pools + self._pool_of_cell[groups.cell]
        people = groups.people[:, None] * self.tabulator.estimate.shares[groups.cell, TV_ONLY:]
        return sum_by(slot.ravel(), people.ravel(), len(groups) * pools).reshape(-1, pools) / groups.population[:, None]

    def standard_error(self, mass: FloatArray, quantities: FloatArray) -> FloatArray:
        """Of each row's sum over pools, by linearisation with households as the sampled units."""
        size = self._size[self._pool]
        residuals = quantities[self._donor] - self._pool_means(quantities)[self._pool]
        influence = residuals * (self._part * np.sqrt(size / np.maximum(size - 1, 1)))[:, None]
        by_household = (sparse.csr_array((column, (self._pool, self._household))) for column in influence.T)
        return np.column_stack([np.linalg.norm(mass @ matrix, axis=1) for matrix in by_household])

    def borrowing_error(self, groups: Groups, mass: FloatArray, quantities: FloatArray) -> FloatArray:
        """How far a group may be from those of its donors who are outside it. For everyone it is 0."""
        panel = self.tabulator.data.panel
        cell, weight = panel.cell[self.person], panel.weight[self.person] / panel.weight.mean()
        shape = (len(groups), len(self._pool_of_cell))
        inside = sparse.csc_array((np.ones(len(groups.cell)), (groups.group, groups.cell)), shape)[:, cell]
        parts = sparse.csr_array((self._part, (self._donor, self._pool)), (len(cell), len(self._size)))
        borrowed = mass * (1 - (inside @ parts).toarray()).round(12)
        residuals = quantities - self._pool_means(quantities)[self._pool_of_cell[cell, self._outcome]]

        gap, variance = np.zeros((2, len(groups), quantities.shape[1]))
        for outcome in range(len(OUTCOMES)):
            own, pools = weight * (self._outcome == outcome), self._outcome_of_pool == outcome
            share, outside = mass[:, pools].sum(1), borrowed[:, pools].sum(1)
            evidence = inside @ own + LIKENESS
            # The gap that the group's own panelists show, shrunk, and the variance of what they leave unknown.
            gap += (np.sqrt(share * outside) / evidence)[:, None] * (inside @ (own[:, None] * residuals))
            variance += np.outer(share * outside / evidence, own @ residuals**2 / own.sum())
        error: FloatArray = np.sqrt(gap**2 + variance)
        return error

    def _error(self, groups: Groups, mass: FloatArray, quantities: FloatArray) -> FloatArray:
        """From having only a sample of donors, and from borrowing some."""
        both: FloatArray = np.hypot(
            self.standard_error(mass, quantities), self.borrowing_error(groups, mass, quantities)
        )
        return both

    def _share(self, groups: Groups, counted: FloatArray, ceiling: FloatArray) -> Interval:
        mass = self.mass(groups)
        batches = np.array_split(counted, range(BATCH, counted.shape[1], BATCH), axis=1)
        parts = [self.widened(self.split(groups, batch), self._error(groups, mass, batch)) for batch in batches]
        estimate, low, high = np.concatenate([(part.estimate, part.low, part.high) for part in parts], axis=2).clip(
            0, 1
        )
        panelists = self.tabulator.effective_panelists(groups)[:, None]
        share = self.tabulator.floored(Interval(estimate, low, high), panelists)
        # No donor at a step does not prove that nobody is there.
        high = np.where(share.high == 0, wilson(estimate, panelists).high, share.high)
        return Interval(estimate, share.low, np.minimum(high, ceiling[:, None]).clip(estimate))

    def _pool_means(self, quantities: FloatArray) -> FloatArray:
        return sum_by(self._pool, quantities[self._donor] * self._part[:, None], len(self._size))


def _donors(outcomes: IntArray, outcome: int) -> IntArray:
    """Those with the outcome; failing them, those who saw one of its media; failing them, everyone."""
    for chosen in (outcomes == outcome, (outcomes & outcome) > 0):
        if chosen.any():
            return np.flatnonzero(chosen)
    return np.arange(len(outcomes))


def _nested_groups(campaign: Campaign) -> IntArray:
    """Each cell's group at every depth, from everyone down to the cell, numbered across the depths.

    The demographic that says most about frequency comes first, so it is the last to be given up.
    """
    codes, panel = campaign.data.cells.codes, campaign.data.panel
    reached = panel.outcome > 0
    score = np.log((campaign.tv.count + campaign.online.count)[reached])
    score -= score.mean() if len(score) else 0
    explained = []
    for level in codes[panel.cell[reached]].T:
        people = np.bincount(level)
        by_chance = np.count_nonzero(people) * ratio(score @ score, len(score))
        explained.append(ratio(sum_by(level, score, len(people)) ** 2, people).sum() - by_chance)
    order = np.argsort(-np.round(explained, 6), kind="stable")
    groups = np.column_stack([unique_rows(codes[:, order[:depth]])[1] for depth in range(len(order) + 1)])
    sizes = groups.max(0) + 1
    numbered: IntArray = groups + np.cumsum(sizes) - sizes
    return numbered
