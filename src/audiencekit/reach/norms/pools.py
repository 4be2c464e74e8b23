"""Past campaigns' evidence on each quantity, chosen for one purpose and pooled."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from audiencekit.reach.norms.quantities import Quantity
from audiencekit.reach.norms.stored import History, Measurement
from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.joint.experience import CONSTANT_SPREAD, PATTERN_SPREAD
from audiencekit.stats.random_effects import Ensemble, RandomEffects
from audiencekit.tables import level_key

FEWEST_CAMPAIGNS = 2  # that can show a spread
FEWEST_IN_CATEGORY = 5  # below which all campaigns are used
CLEAR = 2.0  # standard errors, within which a covariance is taken for none
FIGURE_SPREAD = 1.0  # the scale of the prior on how far a figure's logarithm varies between campaigns


@dataclass(frozen=True)
class Pool:
    measurements: list[Measurement]
    places: list[int]  # of their campaigns
    category: str | None

    def __len__(self) -> int:
        return len(self.measurements)

    @cached_property
    def correlation(self) -> float:
        own = [each.correlation_in_category if self.category else each.correlation for each in self.measurements]
        return float(np.mean(own))

    @cached_property
    def constant(self) -> RandomEffects:
        return self._effects(self._evidence[:, :, None], CONSTANT_SPREAD)

    @cached_property
    def patterns(self) -> dict[str, RandomEffects]:
        found = defaultdict(list)
        for name, pattern in (item for each in self.measurements for item in each.patterns.items()):
            found[name].append((pattern.estimates, pattern.standard_errors))
        return {
            name: self._effects(np.swapaxes(rows, 0, 1), PATTERN_SPREAD)
            for name, rows in found.items()
            if len(rows) >= FEWEST_CAMPAIGNS
        }

    @cached_property
    def ensemble(self) -> Ensemble:
        return Ensemble.of(self._evidence[0], self._evidence[1], self.correlation, FIGURE_SPREAD)

    def covariance(self, other: "Pool") -> float:
        """How much of the two quantities' covariance over campaigns, of either sign, stands clear of its error."""
        _, mine, theirs = np.intersect1d(self.places, other.places, assume_unique=True, return_indices=True)
        products, weights = self._departures[:, mine] * other._departures[:, theirs]
        if not (found := abs(weights @ products)):
            return 0.0
        return float(max(found - CLEAR**2 * weights.sum() / found, 0) / weights.sum())

    @cached_property
    def _departures(self) -> FloatArray:
        """Each estimate's distance from the mean, and the inverse of that distance's variance."""
        (estimates, errors), constant = self._evidence, self.constant
        return np.array([estimates - constant.centre, 1 / (constant.median_spread**2 + errors**2)])

    def _effects(self, evidence: FloatArray, scale: float) -> RandomEffects:
        return RandomEffects.of(evidence[0], evidence[1], self.correlation, scale)

    @property
    def _evidence(self) -> FloatArray:
        return np.array([(each.estimate, each.standard_error) for each in self.measurements]).T


@dataclass(frozen=True)
class Pools:
    history: History
    _whole: dict[tuple[Quantity, str | None], Pool] = field(default_factory=dict, init=False)

    @cached_property
    def evidence(self) -> dict[Quantity, dict[int, Measurement]]:
        """By the campaign's place."""
        found: dict[Quantity, dict[int, Measurement]] = defaultdict(dict)
        for place, campaign in enumerate(self.history.campaigns):
            for each in campaign.measurements:
                found[Quantity.of(each)][place] = each
        return dict(found)

    @cached_property
    def categories(self) -> dict[str, str]:
        """By what their spellings share."""
        return {level_key(each.category): each.category for each in self.history.campaigns if each.category}

    def same_campaigns(self, name: str | None, fingerprints: Mapping[Quantity, str]) -> frozenset[int]:
        """The past campaigns with this name, or with these counts in every quantity that both have."""
        agree: dict[int, bool] = {}
        for quantity, mark in fingerprints.items():
            for place, each in self.evidence.get(quantity, {}).items():
                agree[place] = agree.get(place, True) and each.fingerprint == mark
        return frozenset([*filter(agree.get, agree), *self._named.get(level_key(name or ""), ())])

    def pool(
        self, quantity: Quantity, category: str | None, without: frozenset[int] = frozenset(), mark: str = ""
    ) -> Pool | None:
        """The category's evidence if it has enough, or else everyone's, less some campaigns' and any with this mark."""
        evidence, own = self.evidence.get(quantity, {}), self.categories.get(level_key(category or ""))
        kept = {place: each for place, each in evidence.items() if place not in without and each.fingerprint != mark}
        in_category = [(own, FEWEST_IN_CATEGORY)] if own else []
        for among, fewest in [*in_category, (None, FEWEST_CAMPAIGNS)]:
            # Campaigns that share a medium's schedule have the same counts for it, which are one look and not several.
            distinct = {
                each.fingerprint: place
                for place, each in kept.items()
                if among in (None, self.history.campaigns[place].category)
            }
            if len(distinct) >= fewest:
                pool = Pool([kept[place] for place in distinct.values()], list(distinct.values()), among)
                return self._whole.setdefault((quantity, among), pool) if len(kept) == len(evidence) else pool
        return None

    def each_category(self, quantity: Quantity) -> list[Pool]:
        """Everyone's, then those of the categories that have their own."""
        pools = {each: self.pool(quantity, each) for each in (None, *sorted(self.categories.values()))}
        return [pool for category, pool in pools.items() if pool and pool.category == category]

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, campaign in enumerate(self.history.campaigns):
            if campaign.name:
                places[level_key(campaign.name)].append(place)
        return places
