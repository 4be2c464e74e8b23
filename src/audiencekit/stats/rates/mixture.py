"""Latent classes with a Poisson rate for each variable, which each stratum multiplies by its own offset."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammainc, gammaincinv, gammaln

from audiencekit.stats.arrays import FloatArray, IntArray, Singles, ratio, sum_by, unique_rows

CLASSES = 120
# Far short of convergence, on purpose: the likelihood's maximum has a few sharp classes, and extrapolates worse.
ROUNDS = 20
# Nobody with this many events would have had none at any multiple of interest, so larger counts are all alike.
CEILING = 50
LEAST_RATE = 1e-9
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29)  # multiples of their roots fill a cube more evenly than random points


@dataclass(frozen=True)
class CountSample:
    """The distinct rows of stratum and counts. A count at its variable's ceiling means that many or more."""

    stratum: IntArray
    counts: IntArray  # rows × variables
    weight: FloatArray  # adds up to 1
    row: IntArray  # of each unit
    offsets: FloatArray  # strata × variables
    ceilings: IntArray

    @classmethod
    def of(cls, stratum: IntArray, counts: IntArray, weight: FloatArray, offsets: FloatArray) -> "CountSample":
        ceilings = np.array([cap_of(column) or min(column.max() + 1, CEILING) for column in counts.T])
        rows, row = unique_rows(np.column_stack([stratum, np.minimum(counts, ceilings)]))
        return cls(rows[:, 0], rows[:, 1:], sum_by(row, weight / weight.sum(), len(rows)), row, offsets, ceilings)


@dataclass(frozen=True)
class Mixture:
    weights: FloatArray
    rates: FloatArray  # classes × variables


def cap_of(counts: IntArray) -> int | None:
    """The largest count, if something kept units from passing it. Values of only 0 and 1 are taken as capped.

    In a Poisson mixture k! p(k) is log-convex, which puts a floor under the number expected at the next count.
    """
    most = int(counts.max())
    if most <= 1:
        return 1
    at, below = (counts == most).sum(), (counts == most - 1).sum()
    return most if most < CEILING and at >= 20 and at**2 * most / (most + 1) > 10 * below else None


class Likelihood:
    """Each variable has few distinct pairs of stratum and count, so chances are worked out for those alone."""

    def __init__(self, sample: CountSample) -> None:
        rows, variables = sample.counts.shape
        variable = np.tile(np.arange(variables), rows)
        terms, term = unique_rows(np.column_stack([variable, sample.stratum.repeat(variables), sample.counts.ravel()]))
        self.variable, self.count = terms[:, 0], terms[:, 2:].astype(np.float32)
        self.offset = sample.offsets[terms[:, 1], self.variable][:, None].astype(np.float32)
        self.censored = np.flatnonzero(terms[:, 2] == sample.ceilings[self.variable])
        self.terms = sparse.csr_array((np.ones(len(term), np.float32), term, variables * np.arange(rows + 1)))

    def __call__(self, rates: FloatArray) -> tuple[Singles, Singles]:
        """Rows × classes, each row up to a factor, and the count that each term stands for in each class."""
        means = self.offset * rates.T.astype(np.float32)[self.variable]
        logs, counts = self.count * np.log(means) - means, np.repeat(self.count, len(rates), 1)
        least, means = self.count[self.censored].astype(float), means[self.censored]
        tail = np.log(gammainc(least, means).clip(1e-300))
        excess = least * np.exp(logs[self.censored] - gammaln(least + 1) - tail)
        logs[self.censored], counts[self.censored] = tail, np.maximum(means + excess, least)
        chances = self.terms @ logs
        chances -= chances.max(1, keepdims=True)
        # The floor keeps clear of denormal numbers, which are slow.
        return np.exp(np.maximum(chances, -30, out=chances), out=chances), counts


def fit_mixture(sample: CountSample) -> Mixture:
    """By EM. The start is the same on every run, so that estimates depend on no seed."""
    likelihood, (weights, rates) = Likelihood(sample), _start(sample)
    by_variable = (likelihood.variable == np.arange(rates.shape[1])[:, None]).astype(np.float32)
    by_term = likelihood.terms.T.tocsc()
    for _ in range(ROUNDS):
        chances, counts = likelihood(rates)
        chances *= (sample.weight / (chances @ weights.astype(np.float32))).astype(np.float32)[:, None]
        members = by_term @ chances
        rates = ratio(by_variable @ (members * counts), by_variable * likelihood.offset.T @ members).T.clip(LEAST_RATE)
        weights = (weights * (by_variable[0] @ members)).clip(1e-12)
    return Mixture(weights / weights.sum(), rates)


def standard_order(sample: CountSample) -> IntArray:
    """The variables in an order of their own, so that the one in which they were given changes nothing."""
    return np.argsort(np.round(sample.weight @ np.sqrt(sample.counts), 12), kind="stable")


def _start(sample: CountSample) -> tuple[FloatArray, FloatArray]:
    """Classes near rows spread through the sample. Rare rows get more classes than their share, with less weight."""
    columns = standard_order(sample)
    counts, offsets = sample.counts[:, columns], sample.offsets[sample.stratum][:, columns]
    patterns, pattern = unique_rows(np.log2(1 + counts).astype(np.int64))
    rarity = sum_by(pattern, sample.weight, len(patterns))[pattern].clip(1e-12) ** -0.3
    order = np.lexsort([*counts.T, sample.stratum, pattern])
    passed, places = np.cumsum((sample.weight * rarity)[order]), np.arange(CLASSES) + 0.5
    chosen = order[np.searchsorted(passed, places / CLASSES * passed[-1])]

    # Each takes its rates from its row's posterior under the gamma distribution that fits counts of 0, 1 and 2.
    none, one, two = (sample.weight @ (counts == count) + 1e-4 for count in range(3))
    shape = 1 / (2 * none * two / one**2 - 1).clip(0.2, 20)
    evenly = places[:, None] * np.sqrt(PRIMES[: len(columns)]) % 1
    rates = gammaincinv(counts[chosen] + shape, evenly) / (offsets[chosen] + (shape * none / one - 1).clip(0))
    return 1 / rarity[chosen] / (1 / rarity[chosen]).sum(), rates[:, np.argsort(columns)].clip(LEAST_RATE)
