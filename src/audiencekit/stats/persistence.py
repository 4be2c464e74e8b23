"""Whether the rows of a table stay above or below their columns' medians."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom, chdtrc

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.filling import mean_present

DRAWS = 999


@dataclass(frozen=True)
class Counts:
    """How many rows lie above the median in 0, 1, 2, … columns."""

    expected: FloatArray
    actual: IntArray

    def chi_square(self) -> tuple[float, float]:
        """The statistic and its usual p-value, which small expected counts make far too small."""
        possible = self.expected > 0
        if possible.sum() < 2:
            return np.nan, np.nan
        statistic = float(((self.actual - self.expected)[possible] ** 2 / self.expected[possible]).sum())
        return statistic, float(chdtrc(possible.sum() - 1, statistic))


def above_median(values: FloatArray) -> FloatArray:
    """1 above the column's median, 0 below it, and NaN for a tie with it or a gap. Arrays end in rows × columns."""
    ordered, present = np.sort(values, axis=-2), (~np.isnan(values)).sum(-2, keepdims=True)
    middle = [np.take_along_axis(ordered, place, axis=-2) for place in (np.maximum(present - 1, 0) // 2, present // 2)]
    side = np.sign(values - (middle[0] + middle[1]) / 2)
    return np.where(side == 0, np.nan, (side + 1) / 2)


def counts(above: FloatArray) -> Counts:
    """Each row is expected to be binomial in the columns where it is neither tied nor missing."""
    trials = (~np.isnan(above)).sum(1)
    successes = np.nansum(above, axis=1).astype(np.int64)[trials > 0]
    possible = np.arange(above.shape[1] + 1)
    rows = np.bincount(trials[trials > 0], minlength=len(possible))
    expected = (rows * 0.5**possible) @ binom(possible[:, None], possible)
    return Counts(expected, np.bincount(successes, minlength=len(possible)))


def p_values(values: FloatArray, starts: IntArray, seed: int) -> tuple[float, float]:
    """Two randomisation tests of the sum of squared row totals. Each is at least 1 / (DRAWS + 1).

    The first shuffles each column, which keeps its median and ties. The second flips the signs of all cells
    of one time (start + column) together, which keeps whatever error they share.
    """
    sides = np.where(np.isnan(values), np.nan, np.nan_to_num(2 * above_median(values) - 1))
    scores = np.nan_to_num(sides - mean_present(sides, axis=0)).astype(np.float32)
    if np.count_nonzero(scores.any(0)) < 2:
        return np.nan, np.nan
    shuffled, flipped = np.zeros((2, len(scores), DRAWS), np.float32)
    signs = _signs(int(starts.max()) + scores.shape[1], seed)
    for column, score in enumerate(scores.T):
        rows = np.flatnonzero(~np.isnan(values[:, column]))
        shuffled[rows] += score[rows].take(_shuffles(len(rows), column, seed))
        flipped += score[:, None] * signs[starts + column]
    observed = (scores.sum(1) ** 2).sum() * (1 - 1e-5)  # a draw that ties with it counts as being as extreme
    first, second = ((1 + (np.einsum("rd,rd->d", s, s) >= observed).sum()) / (DRAWS + 1) for s in (shuffled, flipped))
    return float(first), float(second)


# Most series have the same shape, and drawing costs more than the test.
@lru_cache(maxsize=32)
def _shuffles(rows: int, column: int, seed: int) -> IntArray:
    return np.random.default_rng([seed, column]).permuted(np.tile(np.arange(rows)[:, None], DRAWS), axis=0)


@lru_cache(maxsize=4)
def _signs(times: int, seed: int) -> NDArray[np.float32]:
    return np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), (times, DRAWS))
