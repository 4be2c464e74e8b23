"""A campaign in which each medium delivered some multiple of what the panel saw.

Official figures, what-ifs, reach curves, the best split and the cost on TV all come from here.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.adjust.odds import GroupDraws, Shifts, shifted
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.groups import Groups, select_groups
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Sampled

# These load SciPy's special functions, which a plain fit does without.
if TYPE_CHECKING:
    from audiencekit.reach.adjust.response import Response

# Further than this from the actual delivery, the panel's frequencies say too little.
MOST_FACTOR = 5.0
STEP = 1e-3  # in a log factor, for slopes

# From Poisson means as classes × media, and each medium's factor, to classes × figures.
Figures = Callable[[FloatArray, FloatArray], FloatArray]


@dataclass(frozen=True, eq=False)
class Measured:
    """The campaign as the panels saw it. Every scaling of it shares this, so that its response is fitted once."""

    campaign: Campaign
    estimate: Estimate
    seed: int

    @cached_property
    def response(self) -> "Response":
        from audiencekit.reach.adjust.response import Response

        draws, everyone = self.estimate.draws, select_groups(self.campaign.data.cells)
        count = 0 if draws is None else draws(everyone.cell[:1]).shape[-1]
        return Response(self.campaign, self.estimate.shares, count, self.seed)

    def require_counts(self, medium: int, needed_for: str) -> None:
        if not self.campaign.exposures[medium].has_frequency:
            raise InputError(
                f'{needed_for} needs counts of exposures, but no panelist has more than one in "'
                f'{self.campaign.data.media[medium]}". Yes/no data cannot show whom more or less of it would reach. '
                "Give each panelist's number of exposures, or a log."
            )

    def most_factor(self, medium: int) -> float:
        """A frequency cap limits what the people who can be reached can be served."""
        delivered = self.response.capped_delivery.get(medium)
        return np.inf if delivered is None else float(delivered[-1])


@dataclass(frozen=True, eq=False)
class Scaling:
    measured: Measured
    start: Estimate  # at factors of 1: the estimator's, with the part of an official reach that no factor explains
    official: FloatArray  # each medium's factor, from the official figures
    asked: FloatArray  # and from a what-if, on top of that
    lifts: FloatArray  # of each medium's odds of reach, from the estimator's shares to the start's
    matched: FloatArray  # the official delivery over the panel's, which the factor and the lift make between them
    known: Mapping[int, Groups] = field(default_factory=dict)  # the media with official impressions, and among whom
    # For those, each draw's error in the log factor. For a factor from an official reach, its standard error.
    factor_errors: Mapping[int, FloatArray] = field(default_factory=dict)
    factor_spreads: Mapping[int, float] = field(default_factory=dict)
    pins: Shifts = field(default_factory=dict)  # which take each draw to the official reach

    @classmethod
    def none(cls, measured: Measured) -> "Scaling":
        return cls(measured, measured.estimate, *np.ones((4, len(measured.campaign.exposures))))

    @property
    def factors(self) -> FloatArray:
        return self.official * self.asked

    @property
    def changes_delivery(self) -> bool:
        return bool((self.factors != 1).any())

    def times(self, factors: FloatArray) -> "Scaling":
        return replace(self, asked=self.asked * factors)

    def most(self, medium: int) -> float:
        """The largest further factor that can be answered for."""
        most = min(MOST_FACTOR, self.measured.most_factor(medium) / self.official[medium])
        return float(ratio(most, self.asked[medium], MOST_FACTOR))

    def estimate(self) -> Estimate:
        start, shares = self.start, self.start.shares
        if self.changes_delivery:
            shares = self.measured.response.scaled(shares, self.measured.response.stratum, self.factors, self.lifts)
        elif not self.pins and not self.factor_errors:
            return start
        exact = tuple(medium for medium in start.exact if self.asked[medium] == 1)
        return replace(start, shares=shares, draws=start.draws and _ScaledDraws(self, shares), exact=exact)

    def along(self, groups: Groups, further: Iterable[FloatArray]) -> Iterator[Sampled]:
        """The groups' shares of the outcomes at each set of further factors, as a what-if would give them."""
        response, start = self.measured.response, self.sampled_start(groups)
        parts = response.by_stratum(groups, self.start.shares)
        rows, stratum = parts.reshape(-1, parts.shape[2]), np.tile(np.arange(parts.shape[1]), len(groups))
        for scaling in map(self.times, further):
            shares = response.scaled(rows, stratum, scaling.factors, self.lifts).reshape(parts.shape).sum(1)
            yield Sampled(shares, None if start.draws is None else scaling.drawn(groups, start, shares))

    def sampled_start(self, groups: Groups) -> Sampled:
        shares, draws = self.start.shares, self.start.draws
        return Sampled(groups.mean(shares), None if draws is None else draws.means(groups, shares.shape[1]))

    def drawn(self, groups: Groups, start: Sampled, shares: FloatArray) -> FloatArray:
        """Draws around the groups' scaled shares."""
        assert start.draws is not None
        draws = start.draws + (shares - start.estimate)[..., None]
        if self.changes_delivery or self.factor_errors:
            from audiencekit.stats.rates.scaling import outcome_chances

            response = self.measured.response

            def change(means: FloatArray, factors: FloatArray) -> FloatArray:
                return outcome_chances(means * response.multiples(factors)) - outcome_chances(means)

            # An outcome that cannot occur, as with a medium that is dropped, is in no doubt.
            draws = (draws + self.errors(groups, start, change)) * (shares > 0)[..., None]
            draws /= draws.sum(1, keepdims=True)
        return shifted(draws, self.pins)

    def errors(self, groups: Groups, start: Sampled, change: Figures) -> FloatArray:
        """Draws of the error in some changes, as groups × figures × draws."""
        assert start.draws is not None
        response = self.measured.response
        deviations = start.draws - start.estimate[..., None]
        errors = response.errors(groups, lambda means: change(means, self.factors), deviations)
        mix = response.by_stratum(groups, self.start.shares).sum(2)
        for medium, error in self.factor_errors.items():
            raised = self.factors * np.exp(STEP * (np.arange(len(self.factors)) == medium))
            rises = [change(means, raised) - change(means, self.factors) for means in response.means]
            errors += (mix @ (response.mixture.weights @ np.array(rises)) / STEP)[..., None] * error
        return errors


@dataclass(frozen=True, eq=False)
class _ScaledDraws(GroupDraws):
    scaling: Scaling
    shares: FloatArray

    def means(self, groups: Groups, outcomes: int) -> FloatArray:
        return self.scaling.drawn(groups, self.scaling.sampled_start(groups), groups.mean(self.shares))
