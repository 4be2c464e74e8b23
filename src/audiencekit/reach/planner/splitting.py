"""Splits a fit's reach by what is known only of panelists: how often, and from when, they were exposed.

Nothing is refitted. Within a cell and outcome, the fitted share is spread over donors: the panelists
with that outcome in the same cell or, where they are few, in the nearest wider group. So the parts
add up to the main table, and groups add up to everyone.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse

from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import Figure, membership
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.steps import Donors
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.intervals import Interval, Sampled, wilson

FEWEST_DONORS = 3
# Before its own panelists are seen, a group is taken to be as far from its donors as a random sample of this size.
# That is an intraclass correlation of 0.02, as is usual for areas in surveys.
LIKENESS = 50
# Groups times quantities whose draws are in memory at once.
BATCH = 4096


class Splitter:
    """Quantities are given as donors × quantities. Outcomes are counted from the first that has some medium."""

    def __init__(self, campaign: Campaign, tabulator: Tabulator, seed: int) -> None:
        self.tabulator, self._seed = tabulator, seed
        panel = campaign.data.panel
        nested = _nested_groups(campaign)
        self._outcomes = panel.outcomes - 1
        donors = [_donors(panel.outcome, outcome + 1) for outcome in range(self._outcomes)]
        person, self._outcome = np.concatenate(donors), np.repeat(np.arange(self._outcomes), list(map(len, donors)))
        self.donors = Donors(person, membership(len(campaign.exposures))[self._outcome + 1])

        # A pool is one nested group's donors for one outcome. A cell takes its narrowest pool with enough of them.
        width = int(nested.max()) + 1
        offered, first = nested[panel.cell[person]] + self._outcome[:, None] * width, np.arange(self._outcomes) * width
        size = np.bincount(offered.ravel(), minlength=self._outcomes * width)
        wanted = nested[:, :1] + first
        for group in nested.T[1:]:
            narrower = group[:, None] + first
            wanted = np.where(size[narrower] >= FEWEST_DONORS, narrower, wanted)
        pools, pool = np.unique(wanted, return_inverse=True)
        self._pool_of_cell = pool.reshape(wanted.shape)
        self._donor, level = np.nonzero(np.isin(offered, pools))
        self._pool = np.searchsorted(pools, offered[self._donor, level])
        self._size, self._outcome_of_pool = size[pools], pools // width
        weight = panel.weight[person[self._donor]]
        self._part = weight / sum_by(self._pool, weight, len(pools))[self._pool]
        self._household = np.unique(panel.household[person[self._donor]], return_inverse=True)[1]

    def shares(self, groups: Groups, counted: Mapping[Figure, BoolArray]) -> dict[Figure, Interval]:
        """Each figure as groups × steps, from who counts at each step."""
        tabulator, mass, together = self.tabulator, self.mass(groups), np.hstack(list(counted.values()))
        parts, size = [], min(256, BATCH // len(groups))
        for start in range(0, together.shape[1], size):
            batch = together[:, start : start + size].astype(float)
            error = np.hypot(self.standard_error(mass, batch), self.borrowing_error(groups, mass, batch))
            parts.append(self.widened(self.split(groups, batch), error))
        panelists = tabulator.effective_panelists(groups)[:, None]
        share = tabulator.floored(Interval.side_by_side(parts).clipped(0, 1), panelists)
        # No donor at a step does not prove that nobody is there.
        high = np.where(share.high == 0, wilson(share.estimate, panelists).high, share.high)
        # A part cannot exceed the main table's whole.
        wholes = tabulator.sets(Figure("net" if kind == "net" else "reach", medium) for kind, medium in counted)
        steps = together.shape[1] // len(counted)
        high = np.minimum(high, tabulator.figures(groups, wholes).high.repeat(steps, 1)).clip(share.estimate)
        share = Interval(share.estimate, share.low, high)
        return {figure: share.column(slice(k * steps, (k + 1) * steps)) for k, figure in enumerate(counted)}

    def split(self, groups: Groups, quantities: FloatArray) -> Sampled:
        """Means per head of population: groups × quantities."""
        fitted = self.tabulator.estimate
        estimate = self.mass(groups) @ self._pool_means(quantities)
        if (draws := fitted.draws) is None:
            return Sampled(estimate, None)
        return Sampled(estimate, draws.weighted_means(groups, self.cell_values(quantities)))

    def cell_values(self, quantities: FloatArray) -> Callable[[IntArray], FloatArray]:
        """For any cells, the donors' means as cells × outcomes × quantities. Here the outcome with no medium counts."""
        means = self._pool_means(quantities)
        return lambda cells: np.pad(means[self._pool_of_cell[cells]], ((0, 0), (1, 0), (0, 0)))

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
        people = groups.people[:, None] * self.tabulator.estimate.shares[groups.cell, 1:]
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
        panel, person = self.tabulator.data.panel, self.donors.person
        cell, weight = panel.cell[person], panel.weight[person] / panel.weight.mean()
        shape = (len(groups), len(self._pool_of_cell))
        inside = sparse.csc_array((np.ones(len(groups.cell)), (groups.group, groups.cell)), shape)[:, cell]
        parts = sparse.csr_array((self._part, (self._donor, self._pool)), (len(cell), len(self._size)))
        borrowed = mass * (1 - (inside @ parts).toarray()).round(12)
        residuals = quantities - self._pool_means(quantities)[self._pool_of_cell[cell, self._outcome]]

        # From here on, arrays are groups × outcomes × quantities.
        outcomes, (group, donor) = self._outcomes, inside.tocoo().coords
        slot = group.astype(np.int64) * outcomes + self._outcome[donor]
        own = sparse.csr_array((weight[donor], (slot, donor)), (len(groups) * outcomes, len(cell)))
        evidence = own.sum(1).reshape(len(groups), outcomes) + LIKENESS
        share, outside = (sum_by(self._outcome_of_pool, each.T, outcomes).T for each in (mass, borrowed))
        spread = sum_by(self._outcome, weight[:, None] * residuals**2, outcomes)
        # The gap that the group's own panelists show, shrunk, and the variance of what they leave unknown.
        shown = (own @ residuals).reshape(len(groups), outcomes, -1)
        gap = np.einsum("go,goq->gq", np.sqrt(share * outside) / evidence, shown)
        variance = (share * outside / evidence) @ ratio(spread, sum_by(self._outcome, weight, outcomes)[:, None])
        error: FloatArray = np.sqrt(gap**2 + variance)
        return error

    def _pool_means(self, quantities: FloatArray) -> FloatArray:
        return sum_by(self._pool, quantities[self._donor] * self._part[:, None], len(self._size))


def _donors(outcomes: IntArray, outcome: int) -> IntArray:
    """Those with the outcome or, failing them, those who saw the most of its media."""
    shared = np.bitwise_count(outcomes & outcome)
    return np.flatnonzero(outcomes == outcome if outcome in outcomes else shared == shared.max())


def _nested_groups(campaign: Campaign) -> IntArray:
    """Each cell's group at every depth, from everyone down to the cell, numbered across the depths.

    The demographic that says most about frequency comes first, so it is the last to be given up.
    """
    codes, panel = campaign.data.cells.codes, campaign.data.panel
    reached = panel.outcome > 0
    score = np.log(sum(exposure.count[reached] for exposure in campaign.exposures))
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
