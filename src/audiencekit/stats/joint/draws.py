"""Draws of a group's table, without forming any for its cells.

The draws of each cell's parameters give, to first order, those of its variables' and pairs' shares. These add up over
cells. The group's own table is then tilted to follow them, which keeps every share positive.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, sum_by
from audiencekit.stats.joint.posterior import Deviations, Singles, single
from audiencekit.stats.joint.tables import indicators, logistic, logit, moments, regression, subsets, variables_of

CHUNK = 2048  # cells × statistics, or groups × outcomes, whose draws are in memory at once
SWEEPS = 2
WIDEST_VARIANCE = 2.0  # beyond which a log share's draws are too far from normal to be recentred any further


@dataclass(frozen=True)
class TableDraws:
    tables: FloatArray  # cells × outcomes
    margins: Deviations
    pairs: Deviations
    higher: Singles | None = None  # outcomes × draws; beyond two variables only, as is the shape
    shape: FloatArray | None = None

    @property
    def count(self) -> int:
        return int(self.margins.coefficients.shape[2])

    def means(self, group: IntArray, cell: IntArray, share: FloatArray) -> FloatArray:
        """Groups × outcomes × draws, from pairs of a group (0, 1, 2…, sorted) and a cell with this share of it."""
        groups, outcomes = int(group[-1]) + 1, self.tables.shape[1]
        means, step = np.empty((groups, outcomes, self.count)), max(CHUNK // outcomes // 4, 1)
        for first in range(0, groups, step):
            part = slice(*np.searchsorted(group, [first, first + step]))
            means[first : first + step] = self._tilted(*self._sums(group[part] - first, cell[part], share[part]))
        means /= means.sum(1, keepdims=True)
        return means

    def _sums(self, group: IntArray, cell: IntArray, share: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Each group's table, and draws of the change in its variables' and pairs' shares."""
        count, groups = variables_of(self.tables), int(group[-1]) + 1
        statistics = count + self.pairs.response.shape[1]
        tables, change = np.zeros((groups, 2**count)), np.zeros((groups, statistics, self.count))
        for start in range(0, len(cell), CHUNK // statistics):
            part = slice(start, start + CHUNK // statistics)
            cells, rows = cell[part], slice(group[part][0], group[part][-1] + 1)
            adding = (group[part] == np.arange(groups)[rows, None]) * share[part]
            tables[rows] += adding @ self.tables[cells]
            chance = self.tables[cells] @ indicators(count, subsets(count, 1))
            slope, covariance = regression(self.tables[cells], self.shape)
            by_margin = np.concatenate([np.broadcast_to(np.eye(count), (len(cells), count, count)), slope], axis=1)
            found = single(by_margin * (chance * (1 - chance))[:, None]) @ self.margins.of(cells)
            interactions = self.pairs.of(cells)
            found[:, count:] += single(covariance) @ interactions
            if self.shape is not None:
                found[:, count] = interactions[:, 0]
            change[rows] += (single(adding) @ found.reshape(len(cells), -1)).reshape(-1, statistics, self.count)
        return tables, change

    def _tilted(self, tables: FloatArray, change: FloatArray) -> Singles:
        count = variables_of(tables)
        means, covariance = moments(tables, subsets(count, 1, 2))
        centred = indicators(count, subsets(count, 1, 2)) - means[:, None]
        chance = means[:, :count, None]
        shift = single(change[:, :count] / (chance * (1 - chance)))
        # Each recentring keeps the draws' mean at the estimate, which a skewed scale would otherwise raise.
        wanted = logistic(single(logit(chance) + (chance - 0.5) * _variance(shift)) + shift)
        # The ridge stops rounding in the draws from counting as a change to an outcome that never occurs.
        response = centred @ np.linalg.inv(covariance * (1 + 1e-5 * np.eye(means.shape[1])))
        if self.higher is None or self.shape is None:
            tilt = single(response @ change)
        else:
            tilt = self.higher + single(self.shape[:, None]) * single(change[:, count, None])
            tilt -= single(tables[:, None]) @ tilt
            tilt += single(response @ (np.delete(change, count, axis=1) - single(centred.mT * tables[:, None]) @ tilt))
        tilt += single(np.log(tables + 1e-300)[:, :, None] - _variance(tilt) / 2)
        tilt -= tilt.max(1, keepdims=True)
        drawn = np.exp(np.maximum(tilt, -40, out=tilt), out=tilt)
        for variable in [*range(count)] * SWEEPS:
            halves = drawn.reshape(len(tables), -1, 2, 2**variable, self.count)
            goal = np.stack([1 - wanted[:, variable], wanted[:, variable]], axis=1) + np.float32(1e-12)
            halves *= (goal / halves.sum((1, 3)))[:, None, :, None]
        return drawn


def _variance(draws: Singles) -> Singles:
    spread: Singles = np.vecdot(draws, draws)[..., None] / draws.shape[-1] - draws.mean(-1, keepdims=True) ** 2
    return np.minimum(spread, WIDEST_VARIANCE)
