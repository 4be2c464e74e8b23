"""Finding the scaling that agrees with the official figures.

Impressions fix a medium's factor. With only a reach, the factor is the likeliest one. What is then left of the gap in
reach, and all of it on yes/no data, is closed by a shift in the odds of having seen the medium.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar

from audiencekit.errors import InputError
from audiencekit.reach.adjust.claims import MOST_METER_FACTOR, Claim
from audiencekit.reach.adjust.odds import ShiftedDraws, Shifts, shifted
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.adjust.scaling import MOST_FACTOR, STEP, Measured, Scaling
from audiencekit.reach.model.outcomes import membership
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.planner.splitting import Splitter
from audiencekit.stats.arrays import FloatArray, ratio, sum_by

# The prior deviation of a meter's log factor. Where reach hardly moves with delivery, it stops the panel's
# sampling error from being blamed on a great many missed impressions.
METER_SPREAD = 0.35


def match(measured: Measured, official: Official) -> tuple[Scaling, tuple[str, ...]]:
    """With a sentence on each adjustment."""
    matcher = _Matcher(measured, [Claim.of(measured, official, name) for name in official.matched])
    scaling = matcher.scaling()
    return scaling, tuple(matcher.note(claim, scaling) for claim in matcher.claims)


class _Matcher:
    def __init__(self, measured: Measured, claims: Sequence[Claim]) -> None:
        self.measured, self.claims, self.fitted = measured, claims, measured.estimate.shares
        self.seen = membership(len(measured.campaign.exposures))
        self.reaches = {claim: claim.reach for claim in claims if claim.reach is not None}
        self.rates = {claim: claim.per_head for claim in claims if claim.per_head is not None}

    def scaling(self) -> Scaling:
        factors, spreads = self._factors(self.fitted, np.ones(self.seen.shape[1])), {}
        for claim in self.rates:
            claim.check_factor(factors[claim.medium])
        for claim in self.reaches:
            if claim in self.rates:
                claim.check_agreement(self._reach(claim, factors, {}))
            elif self.measured.campaign.exposures[claim.medium].has_frequency:
                factors[claim.medium], spreads[claim.medium] = self._likeliest_factor(claim)

        start = fitted = self.measured.estimate
        if shifts := self._shifts(factors):
            shares, exact = shifted(self.fitted, shifts), tuple(c.medium for c in self.reaches if not c.among)
            draws = fitted.draws and ShiftedDraws(fitted.draws, self.fitted, shares, shifts)
            start = replace(fitted, shares=shares, draws=draws, exact=exact)
        known = {claim.medium: claim.group for claim in self.rates}
        factors, same = self._factors(start.shares, factors), np.ones(len(factors))
        matched = factors.copy()
        for claim in (claim for claim in self.reaches if claim in self.rates or claim.medium in spreads):
            matched[claim.medium] *= self._per_head(claim, start.shares) / self._per_head(claim, self.fitted)
        scaling = Scaling(self.measured, start, factors, same, self._lifts(shifts), matched, known)
        if start.draws is None:
            return scaling
        errors = {claim.medium: self._factor_error(claim, scaling) for claim in self.rates}
        scaling = replace(scaling, factor_errors=errors, factor_spreads=spreads)
        return replace(scaling, pins=self._pins(scaling)) if self.reaches else scaling

    def note(self, claim: Claim, scaling: Scaling) -> str:
        factor, before = scaling.matched[claim.medium], self._reach(claim, scaling.asked, {})
        said = []
        if claim.per_head is not None:
            said.append(
                f"{claim.title} delivery{claim.among} was multiplied by {factor:.3f} to match the official "
                f"{claim.delivery(claim.per_head)}, which must count only people in the census population."
            )
        if claim.reach is None:
            after = self._reach(claim, scaling.official, {})
            return f"{said[0]} Its reach went from {before:.2%} to {after:.2%}."
        said.append(
            f"{claim.title} reach{claim.among} was moved from {before:.2%} to the official {claim.reach:.2%}, "
            "which is taken as exact."
        )
        if claim.per_head is None and factor != 1:
            said.append(f"Its delivery was multiplied by {factor:.3f}.")
        return " ".join(said)

    def _reach(self, claim: Claim, factors: FloatArray, shifts: Shifts) -> float:
        shares = shifted(self.fitted, shifts)
        if (factors == 1).all():
            return float(claim.group.mean(shares)[0] @ self.seen[:, claim.medium])
        parts = self.measured.response.by_stratum(claim.group, shares)[0]
        scaled = self.measured.response.scaled(parts, np.arange(len(parts)), factors, self._lifts(shifts))
        return float(scaled.sum(0) @ self.seen[:, claim.medium])

    def _lifts(self, shifts: Shifts) -> FloatArray:
        return np.exp([float(shifts.get(medium, 0.0)) for medium in range(self.seen.shape[1])])

    def _per_head(self, claim: Claim, shares: FloatArray) -> float:
        return float(claim.group.mean(shares * self._frequencies[..., claim.medium]).sum())

    @cached_property
    def _frequencies(self) -> FloatArray:
        """Cells × outcomes × media: the mean exposures that the delivery table counts."""
        campaign = self.measured.campaign
        splitter = Splitter(campaign, Tabulator(campaign.data, self.measured.estimate), self.measured.seed)
        return splitter.cell_values(splitter.donors.exposures(campaign))(np.arange(len(self.fitted)))

    def _factors(self, shares: FloatArray, others: FloatArray) -> FloatArray:
        factors = others.copy()
        for claim, official in self.rates.items():
            factors[claim.medium] = ratio(official, self._per_head(claim, shares), np.inf)
        return factors

    def _likeliest_factor(self, claim: Claim) -> tuple[float, float]:
        """With the standard error of its logarithm."""
        official, alone = self.reaches[claim], np.arange(self.seen.shape[1]) == claim.medium
        error, widest = np.sqrt(official * (1 - official) / claim.size), np.log(MOST_METER_FACTOR)

        def gap(log: float) -> float:
            return float((self._reach(claim, np.exp(log * alone), {}) - official) / error)

        bounds = -widest, min(widest, np.log(self.measured.most_factor(claim.medium)))
        best = minimize_scalar(lambda log: gap(log) ** 2 + (log / METER_SPREAD) ** 2, bounds=bounds).x
        return float(np.exp(best)), float(1 / np.hypot((gap(best) - gap(best - STEP)) / STEP, 1 / METER_SPREAD))

    def _shifts(self, factors: FloatArray) -> Shifts:
        def named(values: FloatArray) -> Shifts:
            return {claim.medium: value for claim, value in zip(self.reaches, values, strict=True)}

        def gaps(values: FloatArray) -> list[float]:
            own = self._factors(shifted(self.fitted, named(values)), factors).clip(max=MOST_FACTOR)
            return [self._reach(claim, own, named(values)) - official for claim, official in self.reaches.items()]

        # Newton's method in short steps. One medium's shift hardly moves another's reach, so one slope each will do.
        found = np.zeros(len(self.reaches))
        for _ in range(50):
            if np.abs(gap := np.array(gaps(found))).max(initial=0) < 1e-12:
                break
            found -= ratio(gap * STEP, gaps(found + STEP) - gap).clip(-0.5, 0.5)
        needed = self._factors(shifted(self.fitted, named(found)), factors)
        for (claim, official), left in zip(self.reaches.items(), gaps(found), strict=True):
            if claim in self.rates and (abs(left) > 1e-6 or not 1 / MOST_FACTOR < needed[claim.medium] < MOST_FACTOR):
                frequency, seen = self.rates[claim] / official, self._per_head(claim, self.fitted)
                seen /= self._reach(claim, np.ones(len(factors)), {})
                claim.contradict(f"they make an average frequency of {frequency:.2f}, far from the panel's {seen:.2f}")
            if abs(left) > 1e-6:
                raise InputError(
                    f"{claim.title} reach cannot be moved to {official:.1%}: {claim.title} reached all or none of the "
                    f"panel in too many groups, so {official + left:.1%} is the nearest. Check that figure and "
                    "its column, or use the default method."
                )
        return named(found)

    def _factor_error(self, claim: Claim, scaling: Scaling) -> FloatArray:
        """A panel that by chance saw too many impressions gets too small a factor."""
        response, start = self.measured.response, scaling.sampled_start(claim.group)
        assert start.draws is not None
        counts, outcome = response.counts[:, claim.medium], self.measured.campaign.data.panel.outcome
        total, people = (sum_by(outcome, claim.weight * each, len(self.seen)) for each in (counts, 1))
        means = ratio(total, people)
        error = means @ (start.draws[0] - start.estimate.T) + response.resampler(
            claim.weight * (counts - means[outcome])
        )
        return -ratio(error, claim.weight @ counts)

    def _pins(self, scaling: Scaling) -> Mapping[int, FloatArray]:
        """One medium's shift leaves the others' reach alone, so they are found in turn."""
        draws, pins = scaling.estimate().draws, dict[int, FloatArray]()
        assert draws is not None
        for claim, official in self.reaches.items():
            shares = shifted(draws.means(claim.group, len(self.seen)), pins)
            halves = (
                shares.reshape(-1, 2, 2**claim.medium, shares.shape[-1]).swapaxes(0, 1).reshape(2, -1, shares.shape[-1])
            )
            pins[claim.medium] = _shift_to(official - halves[1].sum(0), *halves.clip(0))
        return pins


def _shift_to(rise: FloatArray, missed: FloatArray, seen: FloatArray) -> FloatArray:
    """The shift that raises each draw's reach by so much, by Newton's method in short steps."""
    shift, wanted = np.zeros(len(rise)), seen.sum(0) + rise
    for _ in range(40):
        chance = ratio(seen * np.exp(shift), missed + seen * np.exp(shift))
        gap = wanted - ((missed + seen) * chance).sum(0)
        if np.abs(gap).max() < 1e-13:
            break
        shift += ratio(gap, ((missed + seen) * chance * (1 - chance)).sum(0)).clip(-0.5, 0.5)
    return shift
