"""How a campaign's reach responds to more or less delivery, learned from how often its panelists were exposed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from audiencekit.reach.bayes.model import blas
from audiencekit.reach.model.campaign import Campaign, Exposure
from audiencekit.reach.model.groups import Groups
from audiencekit.reach.model.outcomes import membership, outcome_of
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
from audiencekit.stats.rates.doubt import Doubt, Resampler
from audiencekit.stats.rates.mixture import CountSample, Likelihood, Mixture, cap_of, fit_mixture
from audiencekit.stats.rates.recounting import first_times, recounted
from audiencekit.stats.rates.scaling import capped_mean, members, transitions

STRATA = 16
ALIKE = 0.05  # cells whose log odds of reach spread less than this stay in one stratum
# Before its own panelists are seen, a group is taken to be as far from the model as a random sample of this size.
LIKENESS = 100
CAPPED_MULTIPLES = np.append(0, 2 ** np.linspace(-6, 3, 73))

# From Poisson means, as classes × media, to classes × figures.
Chances = Callable[[FloatArray], FloatArray]


class _Simulated(Exposure):
    @property
    def has_frequency(self) -> bool:
        """Even when so little is delivered that nobody sees it twice."""
        return True


@dataclass(frozen=True, eq=False)
class Response:
    """Nothing is fitted until it is asked for. Cells with like reach form a stratum, whose odds scale its rates."""

    campaign: Campaign
    shares: FloatArray  # the estimator's, for each cell
    draws: int
    seed: int

    @cached_property
    def counts(self) -> IntArray:
        """Panelists × media."""
        counts = np.column_stack([each.count for each in self.campaign.exposures])
        return np.maximum(counts.round(), counts > 0).astype(np.int64)

    @cached_property
    def caps(self) -> list[int | None]:
        return [cap_of(column) for column in self.counts.T]

    @cached_property
    def stratum(self) -> IntArray:
        """Each cell's. The stratum with the widest spread in some medium is cut at its mean, again and again."""
        data, odds = self.campaign.data, np.log(self._odds(self.shares))
        people, stratum = data.cells.population / data.cells.population.sum() + 1e-12, np.zeros(len(odds), np.int64)
        for count in range(1, STRATA):
            size = sum_by(stratum, people, count)[:, None]
            gaps = odds - (sum_by(stratum, odds * people[:, None], count) / size)[stratum]
            spread = sum_by(stratum, gaps**2 * people[:, None], count)
            widest, medium = np.unravel_index((spread * (spread > size * ALIKE**2)).argmax(), spread.shape)
            if (spread <= size * ALIKE**2).all():
                break
            stratum[(stratum == widest) & (gaps[:, medium] > 0)] = count
        return stratum

    @cached_property
    def sample(self) -> CountSample:
        data, strata = self.campaign.data, int(self.stratum.max()) + 1
        people = data.cells.population / data.cells.population.sum() + 1e-12
        size = sum_by(self.stratum, people, strata)
        odds = self._odds(sum_by(self.stratum, self.shares * people[:, None], strata) / size[:, None])
        return CountSample.of(self.stratum[data.panel.cell], self.counts, self.weight, odds / np.average(odds, 0, size))

    @cached_property
    def weight(self) -> FloatArray:
        """Each panelist's share of the population."""
        data = self.campaign.data
        weight = data.panel.weight * (data.cells.population[data.panel.cell] > 0)
        return ratio(weight, weight.sum())

    @cached_property
    def mixture(self) -> Mixture:
        with blas().limit(limits=1):
            return fit_mixture(self.sample)

    @cached_property
    def means(self) -> FloatArray:
        """Strata × classes × media."""
        return self.sample.offsets[:, None] * self.mixture.rates

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler.of(self.campaign.data.panel.household, self.draws, np.random.default_rng([self.seed, 3]))

    def multiples(self, factors: FloatArray) -> FloatArray:
        """Of the rates, to multiply impressions by these factors. Under a frequency cap that takes more."""
        multiples = factors.astype(float)
        for medium, delivered in self.capped_delivery.items():
            multiples[medium] = np.interp(factors[medium], delivered, CAPPED_MULTIPLES)
        return multiples

    @cached_property
    def capped_delivery(self) -> dict[int, FloatArray]:
        """For each medium with a frequency cap, its impressions at each of CAPPED_MULTIPLES over those at 1."""
        size, found = sum_by(self.sample.stratum, self.sample.weight, len(self.means)), {}
        for medium, cap in enumerate(self.caps):
            if cap is not None and cap > 1:
                each = [capped_mean(self.means[..., medium] * times, cap) for times in (*CAPPED_MULTIPLES, 1)]
                delivered = size @ np.array(each) @ self.mixture.weights
                found[medium] = delivered[:-1].clip(0) / delivered[-1]
        return found

    def scaled(self, shares: FloatArray, stratum: IntArray, factors: FloatArray, lifts: FloatArray) -> FloatArray:
        """Rows of shares, each in a stratum, after each medium's delivery is multiplied."""
        scaled, multiples = shares.copy(), self.multiples(factors)
        for each in np.unique(stratum) if (factors != 1).any() else ():
            scaled[stratum == each] = shares[stratum == each] @ transitions(
                self.mixture.weights, self.means[each], multiples, lifts
            )
        return scaled

    def by_stratum(self, groups: Groups, shares: FloatArray) -> FloatArray:
        """Groups × strata × outcomes, from the cells' shares. Each group's add up to 1."""
        strata = len(self.means)
        slot = groups.group * strata + self.stratum[groups.cell]
        sums = sum_by(slot, shares[groups.cell] * groups.weights[:, None], len(groups) * strata)
        return sums.reshape(len(groups), strata, -1)

    def members(self, group: Groups, shares: FloatArray) -> FloatArray:
        """One group's people, as strata × classes × outcomes."""
        parts = zip(self.means, self.by_stratum(group, shares)[0], strict=True)
        return np.array([members(self.mixture.weights, means, own) for means, own in parts])

    def errors(self, groups: Groups, change: Chances, deviations: FloatArray) -> FloatArray:
        """Draws of the error in a change, as groups × figures × draws, given those of the measured shares."""
        doubt, panel = self._doubt, self.campaign.data.panel
        changes = np.array([change(offsets * doubt.rates) for offsets in self.sample.offsets])
        overall = np.tensordot(sum_by(self.sample.stratum, self.sample.weight, len(changes)), changes, 1)
        # Those whom a medium reached are the evidence of whom more of it would reach, so the two errors go together.
        errors: FloatArray = doubt.slopes(overall) @ deviations

        inside = sparse.csr_array((np.ones(len(groups.cell)), (groups.group, groups.cell)), (len(groups), panel.cells))
        rows = sparse.csr_array((self.weight, (panel.cell, self.sample.row)), (panel.cells, len(doubt.scores)))
        own, prior = inside @ rows, LIKENESS / self._size
        evidence = own.sum(1) + prior
        # A group also differs from the model by what its own panelists show, and by what they leave unknown.
        gaps = doubt.shown(own, overall) / evidence[:, None]
        noise = np.random.default_rng([self.seed, 4]).standard_normal(self.draws)
        for row, mix in enumerate(self.by_stratum(groups, self.shares).sum(2)):
            inflation = float(np.sqrt((1 + prior) / evidence[row]))
            errors[row] += doubt.draws(np.tensordot(mix, changes, 1), inflation) + gaps[row, :, None] * noise
        return errors

    def simulated(self, factors: FloatArray) -> Campaign:
        """The panel as it might have been. Frequency and build-up split the scaled reach by it."""
        campaign, rng, sample = self.campaign, np.random.default_rng(0), self.sample
        exposures, multiples = list(campaign.exposures), self.multiples(factors)
        passed = np.cumsum(Likelihood(sample)(self.mixture.rates)[0] * self.mixture.weights, axis=1)[sample.row]
        own_class = (passed < rng.random((len(passed), 1)) * passed[:, -1:]).sum(1)
        means = self.means[sample.stratum[sample.row], own_class]
        for medium in np.flatnonzero(factors != 1):
            counts, cap, days = self.counts[:, medium], self.caps[medium], exposures[medium].first_day
            luck = np.random.default_rng(list(campaign.data.media[medium].encode())).random((3, len(counts)))
            mean, topmost = means[:, medium], counts >= sample.ceilings[medium]
            chances = np.where(topmost, np.maximum(counts, mean.round()), counts).astype(np.int64) if cap else counts
            new = recounted(chances, np.where(topmost, chances, mean), multiples[medium], luck[0])
            new = new if cap is None else new.clip(max=cap)
            first_days = None if days is None else first_times(days, counts, new, luck[1:])
            exposures[medium] = _Simulated(new.astype(float), first_days)
        panel = replace(campaign.data.panel, outcome=outcome_of([each.count > 0 for each in exposures]))
        return replace(campaign, data=replace(campaign.data, panel=panel), exposures=tuple(exposures))

    @cached_property
    def _size(self) -> float:
        """Members of a household may share every exposure, so each household counts once."""
        return float(1 / (np.bincount(self.campaign.data.panel.household, self.weight) ** 2).sum())

    @cached_property
    def _doubt(self) -> Doubt:
        with blas().limit(limits=1):
            return Doubt.of(self.mixture, self.sample, self.weight, self._size, self.resampler, self.seed)

    def _odds(self, shares: FloatArray) -> FloatArray:
        """Where rates are exponential, their mean is the odds of being reached."""
        reach = (shares @ membership(len(self.campaign.exposures))).clip(1e-4, 0.99)
        odds: FloatArray = reach / (1 - reach)
        return odds
