"""Making a medium's reach match the official figure."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.groups import select_groups
from audiencekit.reach.model.outcomes import membership
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
from audiencekit.stats.intervals import wilson

# Odds multiplied by more than e to this power mean that the target is out of reach.
WIDEST_SHIFT = 25.0
# Beyond sampling error, a meter is not believed to be off by more than these factors, in reach or in its odds.
# The first limits a small reach, and the second a large one.
MOST_RATIO, MOST_ODDS_RATIO = 1.5, 2.5


def refuse_implausible(data: ReachData, medium: str, official: float) -> None:
    """A figure far from the panel's own count is of another period, audience or campaign."""
    panel, people = data.panel, data.cells.population
    weight = panel.weight * (people[panel.cell] > 0)
    counted = ratio(weight @ membership(len(data.media))[panel.outcome, data.media.index(medium)], weight.sum())
    by_household = sum_by(panel.household, weight, int(panel.household.max()) + 1)
    interval = wilson(counted, ratio(weight.sum() ** 2, by_household @ by_household))
    lower, higher = sorted((official, float(np.clip(official, interval.low, interval.high))))
    if higher > MOST_RATIO * lower or higher * (1 - lower) > MOST_ODDS_RATIO * lower * (1 - higher):
        raise InputError(
            f"The official {_title(medium)} reach is {official:.1%}, but the panel counts {counted:.1%}. That is more "
            f"than a meter could have {'missed' if official > counted else 'added'}. Give the figure for the same "
            f"dates, campaign and population as the panel's, or leave out {medium}_reach."
        )


def match_reach(data: ReachData, estimate: Estimate, medium: str, official: float) -> tuple[Estimate, Record]:
    """Multiply everyone's odds of seeing the medium by one factor, whichever other media reached them.

    That leaves the other media's reach and each cell's odds ratios as they were. Every draw gets its own factor.
    """
    place, name = data.media.index(medium), _title(medium)
    shares = _matched(data, _Fixed(estimate.shares), place, official)(np.arange(len(data.cells)))[:, :, 0]
    reached = membership(len(data.media))[:, place]
    before, after = (np.average(each @ reached, weights=data.cells.population) for each in (estimate.shares, shares))
    if abs(after - official) > 1e-6:
        raise InputError(
            f"{name} reach cannot be moved to {official:.1%}: {name} reached all or none of the panel in too many "
            f"groups, so {after:.1%} is the nearest. Check {medium}_reach and that column, or use the default method."
        )
    draws = None if estimate.draws is None else _matched(data, estimate.draws, place, official)
    note = (
        f"{name} reach was moved from {before:.2%} to the official {official:.2%}, which is taken as exact. "
        "That leaves the reach of other media, and each cell's odds ratios, unchanged."
    )
    return replace(estimate, shares=shares, draws=draws, exact=(*estimate.exact, place)), Record(adjustments=(note,))


def _title(medium: str) -> str:
    return "TV" if medium == "tv" else medium


@dataclass(frozen=True)
class _Fixed(Draws):
    shares: FloatArray

    def __call__(self, cells: IntArray) -> FloatArray:
        return self.shares[cells, :, None]


@dataclass(frozen=True)
class _Shifted(Draws):
    draws: Draws
    medium: int
    shift: FloatArray  # in the log odds, for each draw

    def __call__(self, cells: IntArray) -> FloatArray:
        return np.stack(self.halves(cells), axis=2).reshape(len(cells), -1, len(self.shift))

    def halves(self, cells: IntArray) -> tuple[FloatArray, FloatArray]:
        """The shares missed and reached by the medium, as cells × later media × earlier media × draws."""
        shares = self.draws(cells).reshape(len(cells), -1, 2, 2**self.medium, len(self.shift))
        missed, seen = shares[:, :, 0], shares[:, :, 1]
        raised = seen * np.exp(self.shift)
        scale = ratio(missed + seen, missed + raised)
        return missed * scale, raised * scale

    def reach_and_slope(self, cells: IntArray) -> FloatArray:
        missed, seen = self.halves(cells)
        return np.stack([seen.sum((1, 2)), ratio(missed * seen, missed + seen).sum((1, 2))], axis=1)


def _matched(data: ReachData, draws: Draws, medium: int, official: float) -> Draws:
    everyone = select_groups(data.cells)
    shift = np.zeros(draws(everyone.cell[:1]).shape[-1])
    low, high = shift - WIDEST_SHIFT, shift + WIDEST_SHIFT
    # Newton's method, which falls back on halving when a step leaves the bracket.
    for _ in range(60):
        reach, slope = everyone.mean_draws(_Shifted(draws, medium, shift).reach_and_slope, data.panel.outcomes)[0]
        gap = official - reach
        unsettled = (np.abs(gap) > 1e-12) & (high - low > 1e-9)
        if not unsettled.any():
            break
        low, high = np.where(gap > 0, shift, low), np.where(gap > 0, high, shift)
        step = shift + ratio(gap, slope, empty=np.inf)
        shift = np.where(unsettled, np.where((low < step) & (step < high), step, (low + high) / 2), shift)
    return _Shifted(draws, medium, shift)
