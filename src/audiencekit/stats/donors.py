"""Missing counts of a series, copied from others whose series are alike. It assumes no distribution."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import BoolArray, IntArray

_DRAWS = 9
_SWEEPS = 3  # before the first draw; each leaves about the missing share of the error that the last one left
_LARGEST_TOTAL = 2**16 - 1  # NumPy sorts 16-bit keys in linear time


def filled_from_donors(
    counts: NDArray[Any], missing: BoolArray, kind: IntArray, rng: np.random.Generator
) -> NDArray[Any]:
    """Each missing cell from a row that has that column and the nearest total in the others, then the nearest kind.

    Totals include what has been filled so far, so the columns are swept several times, as in a Gibbs sampler. Of
    its draws, the one with the middle number of empty rows is kept, which takes most of the chance out of that number.
    """
    # To start, a row's own known counts stand in, so that a heavy row is not matched with light ones.
    known_first = np.argsort(missing, axis=1, kind="stable")
    picks = (rng.random(missing.shape) * (~missing).sum(1, keepdims=True)).astype(int)
    own = np.take_along_axis(counts, np.take_along_axis(known_first, picks, 1), 1)
    columns = np.where(missing, own, counts).T.copy()
    totals = columns.sum(0, dtype=float)
    draws = []
    for _ in range(_SWEEPS + _DRAWS):
        mixed = np.lexsort([rng.random(len(kind)), kind])
        for column, absent in zip(columns, missing.T, strict=True):
            if absent.all() or not absent.any():
                continue
            totals -= column
            order = mixed[np.argsort(totals[mixed].clip(0, _LARGEST_TOTAL).astype(np.uint16), kind="stable")]
            takers, donors = np.flatnonzero(absent[order]), order[~absent[order]]
            after = takers - np.arange(len(takers))
            below, above, takers = donors[(after - 1).clip(0)], donors[after.clip(max=len(donors) - 1)], order[takers]
            lean = totals[above] + totals[below] - 2 * totals[takers] + rng.uniform(-0.5, 0.5, len(takers))
            column[takers] = column[np.where(lean > 0, below, above)]
            totals += column
        draws.append((np.count_nonzero(totals), columns[missing.T]))
    columns[missing.T] = sorted(draws[_SWEEPS:], key=lambda draw: draw[0])[_DRAWS // 2][1]
    return columns.T
