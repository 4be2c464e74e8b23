"""Making TV reach match the official figure."""

from dataclasses import replace

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.model.counts import Cells
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.groups import select_groups
from audiencekit.stats.arrays import FloatArray, IntArray, ratio

# Odds multiplied by more than e to this power mean that the target is out of reach.
WIDEST_SHIFT = 25.0


def match_tv_reach(cells: Cells, estimate: Estimate, tv_reach: float) -> Estimate:
    """Multiply everyone's odds of TV exposure by one factor, whether or not they were reached online.

    That leaves online reach and each cell's odds ratio as they were. Every draw gets its own factor.
    """

    def point(chosen: IntArray) -> FloatArray:
        return estimate.shares[chosen, :, None]

    shares = _matched(cells, point, tv_reach)(np.arange(len(cells)))[:, :, 0]
    found = np.average(shares[:, 1::2].sum(1), weights=cells.population)
    if abs(found - tv_reach) > 1e-6:
        raise InputError(
            f"TV reach cannot be moved to {tv_reach:.1%}: TV reached all or none of the panel in too many groups, so "
            f"{found:.1%} is the nearest. Check tv_reach and the TV column, or use the default method."
        )
    draws = None if estimate.draws is None else _matched(cells, estimate.draws, tv_reach)
    return replace(estimate, shares=shares, draws=draws, tv_is_exact=True)


def _matched(cells: Cells, draws: Draws, tv_reach: float) -> Draws:
    everyone = select_groups(cells)
    shift = np.zeros(draws(everyone.cell[:1]).shape[-1])
    low, high = shift - WIDEST_SHIFT, shift + WIDEST_SHIFT

    def shifted(chosen: IntArray) -> FloatArray:
        shares = draws(chosen)
        missed, seen = shares[:, 0::2], shares[:, 1::2]
        raised = seen * np.exp(shift)
        scale = ratio(missed + seen, missed + raised)
        return np.stack([missed * scale, raised * scale], axis=2).reshape(shares.shape)

    def reach_and_slope(chosen: IntArray) -> FloatArray:
        shares = shifted(chosen)
        missed, seen = shares[:, 0::2], shares[:, 1::2]
        return np.stack([seen.sum(1), ratio(missed * seen, missed + seen).sum(1)], axis=1)

    # Newton's method, which falls back on halving when a step leaves the bracket.
    for _ in range(60):
        reach, slope = everyone.mean_draws(reach_and_slope)[0]
        gap = tv_reach - reach
        unsettled = (np.abs(gap) > 1e-12) & (high - low > 1e-9)
        if not unsettled.any():
            break
        low, high = np.where(gap > 0, shift, low), np.where(gap > 0, high, shift)
        step = shift + ratio(gap, slope, empty=np.inf)
        shift = np.where(unsettled, np.where((low < step) & (step < high), step, (low + high) / 2), shift)
    return shifted
