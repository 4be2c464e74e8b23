"""Iterative proportional fitting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by


@dataclass(frozen=True)
class Margin:
    level: IntArray  # of each unit
    total: FloatArray  # wanted for each level


@dataclass(frozen=True)
class Raked:
    weights: FloatArray
    gap: float  # the largest miss of any margin's level, as a share of that margin's total


def rake(
    weights: FloatArray,
    margins: Sequence[Margin],
    *,
    ceiling: FloatArray | None = None,
    tolerance: float = 1e-12,
    rounds: int = 1000,
) -> Raked:
    """Scale weights to each margin in turn until all hold. No weight passes its `ceiling`."""
    free = weights.astype(float)

    def capped() -> FloatArray:
        return free if ceiling is None else np.minimum(free, ceiling)

    for _ in range(rounds):
        gap = 0.0
        for margin in margins:
            found = sum_by(margin.level, capped(), len(margin.total))
            gap = max(gap, float(np.abs(found - margin.total).max() / margin.total.sum()))
            # Capped units keep growing out of sight, which makes the limit independent of the margins' order.
            free *= ratio(margin.total, found)[margin.level]
        if ceiling is not None:
            np.minimum(free, ceiling * 1e6, out=free)
        if gap <= tolerance:
            break
    return Raked(capped(), gap)
