"""One medium's official figures, beside what the panel counted, and the reasons to refuse them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.adjust.scaling import Measured
from audiencekit.reach.model.groups import Groups, select_groups
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.intervals import wilson

# Beyond sampling error, a meter is not believed to be off by more than these factors, in reach or in its odds.
# The first limits a small reach, and the second a large one.
MOST_RATIO, MOST_ODDS_RATIO = 1.5, 2.5
MOST_METER_FACTOR = 2.0  # the same for impressions
# And an official reach may be this far, in odds, from the reach that the official impressions would give.
MOST_DISAGREEMENT = 1.6
ROUNDING = 0.02  # between impressions and GRPs


@dataclass(frozen=True, eq=False)
class Claim:
    measured: Measured
    medium: int
    group: Groups
    reach: float | None
    per_head: float | None  # impressions

    @classmethod
    def of(cls, measured: Measured, official: Official, name: str) -> "Claim":
        data, target = measured.campaign.data, official.target.get(name)
        group = select_groups(data.cells, None, None if target is None else [target])
        rates = [official.grps[name] / 100] if name in official.grps else []
        if name in official.impressions:
            if not data.cells.in_people:
                raise InputError(f"Official impressions need a census in people. Give one, or give {name}'s GRPs.")
            rates.insert(0, official.impressions[name] / group.population[0])
        claim = cls(measured, data.media.index(name), group, official.reach.get(name), next(iter(rates), None))
        if not claim.weight.any():
            raise InputError(f"The panel has nobody{claim.among}, so {name}'s official figures cannot be matched.")
        if rates:
            measured.require_counts(claim.medium, "Matching official impressions or GRPs")
            if abs(rates[0] / rates[-1] - 1) > ROUNDING:
                claim.contradict(f"its impressions make {100 * rates[0]:,.1f} GRPs, not {100 * rates[1]:,.1f}")
            if rates[0] < (claim.reach or 0):
                claim.contradict(f"{100 * rates[0]:,.1f} GRPs cannot reach {claim.reach:.1%}")
        elif claim.reach is not None:
            claim._check_reach(claim.reach)
        return claim

    @property
    def name(self) -> str:
        return self.measured.campaign.data.media[self.medium]

    @property
    def title(self) -> str:
        return "TV" if self.name == "tv" else self.name

    @property
    def among(self) -> str:
        return "".join(f' in the target "{name}"' for name in self.group.labels.get("target", ()))

    @cached_property
    def weight(self) -> FloatArray:
        """Each panelist's share of the group."""
        panel = self.measured.campaign.data.panel
        weight = panel.weight * np.isin(panel.cell, self.group.cell)
        return ratio(weight, weight.sum())

    @property
    def size(self) -> float:
        """The group's effective number of households."""
        return 1 / self._variance(np.ones(len(self.weight)))

    def check_factor(self, factor: float) -> None:
        counts = self.measured.campaign.exposures[self.medium].count
        mean = self.weight @ counts
        error = min(float(ratio(np.sqrt(self._variance(counts - mean)), mean)), 0.3)
        most = MOST_METER_FACTOR * np.exp(NORMAL_95 * error)
        if not 1 / most <= factor <= min(most, self.measured.most_factor(self.medium)):
            assert self.per_head is not None
            raise InputError(
                f"The official {self.title} delivery{self.among} is {self.delivery(self.per_head)}, but the panel "
                f"shows {self.delivery(self.per_head / factor)}. A factor of {factor:.3g} is too far from 1 to be a "
                "meter's fault. Count only what was delivered to people in the census population, in the same dates "
                "and campaign: not abroad, to children outside it, or to robots."
            )

    def check_agreement(self, expected: float) -> None:
        """`expected` is the reach that the official impressions alone would give."""
        assert self.reach is not None
        lower, higher = self._apart(self.reach, expected)
        if higher * (1 - lower) > MOST_DISAGREEMENT * lower * (1 - higher):
            self.contradict(f"at the panel's frequencies its delivery reaches {expected:.1%}, not {self.reach:.1%}")

    def contradict(self, how: str) -> None:
        raise InputError(
            f"The official figures for {self.title}{self.among} contradict each other: {how}. "
            "Check that they are for the same dates and people, or give only one."
        )

    def delivery(self, per_head: float) -> str:
        grps, cells = f"{100 * per_head:,.1f} GRPs", self.measured.campaign.data.cells
        return f"{per_head * self.group.population[0]:,.0f} impressions ({grps})" if cells.in_people else grps

    def _check_reach(self, official: float) -> None:
        """A figure far from the panel's own count is of another period, audience or campaign."""
        counted = float(np.clip(self.weight @ (self.measured.campaign.exposures[self.medium].count > 0), 0, 1))
        lower, higher = self._apart(official, counted)
        if higher > MOST_RATIO * lower or higher * (1 - lower) > MOST_ODDS_RATIO * lower * (1 - higher):
            raise InputError(
                f"The official {self.title} reach{self.among} is {official:.1%}, but the panel counts {counted:.1%}. "
                f"That is more than a meter could have {'missed' if official > counted else 'added'}. Give the figure "
                f"for the same dates, campaign and population as the panel's, or leave it out."
            )

    def _apart(self, official: float, counted: float) -> list[float]:
        """The official reach and the nearest that sampling error allows, the lower first."""
        interval = wilson(np.asarray(counted), self.size)
        return sorted((official, float(np.clip(official, interval.low, interval.high))))

    def _variance(self, values: FloatArray) -> float:
        return float((np.bincount(self.measured.campaign.data.panel.household, self.weight * values) ** 2).sum())
