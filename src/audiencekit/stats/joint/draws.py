"""Draws of a group's table, without forming any for its cells.

The draws of each cell's parameters give, to first order, those of its variables' and pairs' shares. These add up over
cells. The group's own table is then tilted to follow them, which keeps every share positive.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, Singles
from audiencekit.stats.joint.posterior import Deviations, single
from audiencekit.stats.joint.tables import bits, indicators, moments, regression, subsets, variables_of

CELLS, SHARES = 128, 256  # whose draws are in memory at once
WIDEST_VARIANCE = 2.0  # beyond which a share's relative draws are too far from normal to be recentred any further


@dataclass(frozen=True)
class TableDraws:
    tables: FloatArray  # cells × outcomes
    shapes: FloatArray
    margins: Deviations
    pairs: Deviations | None = None
    higher: Singles | None = None  # outcomes × draws; beyond two variables only

    @property
    def count(self) -> int:
        return int(self.margins.coefficients.shape[2])

    @property
    def _strengths(self) -> slice:
        count = variables_of(self.tables)
        return slice(count, count + self.shapes.shape[1])

    def means(self, group: IntArray, cell: IntArray, share: FloatArray, order: IntArray) -> FloatArray:
        """Groups × outcomes in this order × draws, from pairs of a group (sorted) and a cell with this share of it."""
        groups, outcomes = int(group[-1]) + 1, self.tables.shape[1]
        means, step = np.empty((groups, outcomes, self.count)), max(SHARES // outcomes, 1)
        for first in range(0, groups, step):
            part = slice(*np.searchsorted(group, [first, first + step]))
            drawn = self._tilted(*self._sums(group[part] - first, cell[part], share[part]))
            means[first : first + step] = drawn[:, order]
        means /= means.sum(1, keepdims=True)
        return means

    def _sums(self, group: IntArray, cell: IntArray, share: FloatArray) -> tuple[FloatArray, Singles]:
        """Each group's table, and draws of the change in its variables' and pairs' shares."""
        count, groups = variables_of(self.tables), int(group[-1]) + 1
        statistics = len(subsets(count, 1, 2)) + self.shapes.shape[1]
        tables, change = np.zeros((groups, 2**count)), np.zeros((groups, statistics, self.count), np.float32)
        for start in range(0, len(cell), CELLS):
            part = slice(start, start + CELLS)
            cells, shares, groups_of = cell[part], share[part], group[part]
            own = self.tables[cells]
            chance = own @ bits(count)
            slope, covariance = regression(own, self.shapes)
            by_margins, by_pairs = (np.zeros((len(cells), statistics, size)) for size in (count, statistics - count))
            by_margins[:, :count], by_margins[:, count:], by_pairs[:, count:] = np.eye(count), slope, covariance
            by_margins *= (chance * (1 - chance))[:, None]
            # A shape's row holds its strength, where the others hold shares.
            by_margins[:, self._strengths] = 0
            by_pairs[:, self._strengths] = np.eye(self.shapes.shape[1], statistics - count)
            firsts = np.flatnonzero(np.diff(groups_of, prepend=-1))
            tables[groups_of[firsts]] += np.add.reduceat(own * shares[:, None], firsts)
            for deviations, slopes in ((self.margins, by_margins), (self.pairs, by_pairs)):
                if deviations is not None:
                    change[groups_of[firsts]] += deviations.summed(cells, slopes * shares[:, None, None], firsts)
        return tables, change

    def _tilted(self, tables: FloatArray, change: Singles) -> Singles:
        count = variables_of(tables)
        means, covariance = moments(tables, subsets(count, 1, 2))
        centred = indicators(count, subsets(count, 1, 2)) - means[:, None]
        # The ridge stops rounding in the draws from counting as a change to an outcome that never occurs.
        response = single(centred @ np.linalg.inv(covariance * (1 + 1e-4 * np.eye(means.shape[1]))))
        if self.higher is None:
            tilt = response @ change
        else:
            tilt = self.higher + single(self.shapes) @ change[:, self._strengths]
            tilt -= single(tables[:, None]) @ tilt
            shares = np.delete(change, self._strengths, axis=1)
            tilt += response @ (shares - single(centred.mT * tables[:, None]) @ tilt)
        drawn = _moved(tables, tilt)
        for variable in range(count):
            # The skew has moved the margins a little, so they are put back at their own draws.
            sides = np.column_stack([1 - means[:, variable], means[:, variable]]).clip(1e-12)
            wanted = _moved(sides, single([-1, 1] / sides)[:, :, None] * change[:, variable, None])
            halves = drawn.reshape(len(tables), -1, 2, 2**variable, self.count)
            wanted /= np.einsum("gashd->gsd", halves)
            halves *= wanted[:, None, :, None]
        return drawn


def _moved(shares: FloatArray, relative: Singles) -> Singles:
    """Shares after these first-order relative changes, which it overwrites.

    A share that rests on few events has a gamma posterior, whose cube root is near normal (Wilson and Hilferty).
    On the log scale the draws would rule out the low values that a count of none suggests.
    """
    count = relative.shape[-1]
    shift = relative @ np.full(count, 1 / count, np.float32)
    # A count's estimate moves by the whole of its first-order shift, and its variance follows its mean.
    centre = np.maximum(1 + shift, 0.2)
    variance = (np.vecdot(relative, relative) / count - shift**2) / centre
    root = np.sqrt(centre)
    relative += ((3 - np.minimum(variance, WIDEST_VARIANCE) / 3) * root - shift)[..., None]
    np.maximum(relative, 0.01, out=relative)
    moved: Singles = relative * relative
    moved *= relative
    moved *= (single(shares.clip(1e-20) / 27) / root)[..., None]
    return moved
