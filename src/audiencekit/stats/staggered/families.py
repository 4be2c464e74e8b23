"""The model of sample proportions in families: sets of series, on separate samples, that share their rows' effects.

A family is fitted as its weighted mean and each member's deviation from that. Their sampling errors are independent,
and an error that all members share in some week is the mean's alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.course import Course
from audiencekit.stats.staggered.learning import Learner, Outlook
from audiencekit.stats.staggered.linear import Layout, Posterior, Solution
from audiencekit.stats.staggered.proportions import Panel, Working

# A fixed number of rounds, so that no series' answer depends on how fast another one settles.
# Deviations are small and settle sooner, so they are fitted in every other one.
ROUNDS = 5
MEAN_KNOTS, DEVIATION_KNOTS = 40, 8
DEVIATION_SIZE, DEVIATION_PARTS = 0.5, ("trend", "wander", "wave")


@dataclass(frozen=True)
class Families:
    family: IntArray  # of each series
    membership: FloatArray  # families × series
    share: FloatArray  # of its family's information
    members: IntArray  # the series that have company, and so a deviation
    scale: FloatArray  # of each deviation, in standard deviations of a member's own effect

    @classmethod
    def of(cls, families: Sequence[slice], information: FloatArray) -> "Families":
        family = np.repeat(np.arange(len(families)), [part.stop - part.start for part in families])
        share = ratio(information, np.bincount(family, information)[family])
        members = np.flatnonzero(np.bincount(family, information > 0)[family] > 1)
        scale = np.sqrt(np.maximum(1 - 2 * share + np.bincount(family, share**2)[family], 0))
        return cls(family, np.eye(len(families))[:, family], share, members, scale[members])

    def total(self, values: FloatArray) -> FloatArray:
        sums: FloatArray = self.membership @ values.reshape(len(values), -1)
        return sums.reshape(len(sums), *values.shape[1:])

    def mean(self, values: FloatArray) -> FloatArray:
        return self.total((values.T * self.share).T)

    def deviations(self, scaled: FloatArray) -> FloatArray:
        """Of every series, from its members' scaled ones. They average to nothing."""
        values = np.zeros((len(self.family), *scaled.shape[1:]))
        values[self.members] = (scaled.T * self.scale).T
        return values - self.mean(values)[self.family]

    def combined(self, mean: Posterior, deviation: Posterior | None) -> Posterior:
        centre, variance = mean.mean[self.family], mean.variance[self.family]
        if deviation is not None:
            centre += self.deviations(deviation.mean)
            variance[self.members] += self.scale[:, None] ** 2 * deviation.variance
        return Posterior(centre, variance)

    @property
    def ties(self) -> FloatArray:
        """Deviations add up to nothing, so a family of them holds one series' worth less evidence."""
        same = self.family[self.members, None] == self.family[self.members]
        ties: FloatArray = same * (1 - 1 / same.sum(1))
        return ties


@dataclass(frozen=True)
class Fit:
    """Effects are series × rows, on the log scale."""

    relative: Posterior  # to the reference
    own_variance: FloatArray  # the part of that variance which no other row shares
    level: Posterior  # about the course
    slope: Posterior
    shock_variance: FloatArray  # of each series, in binomial variances
    dispersion: FloatArray  # what is left, in binomial variances
    families: Families
    outlooks: tuple[Outlook, Outlook | None]  # of the means and the deviations

    def ahead(self, question: Callable[[Outlook, FloatArray], Posterior], times: FloatArray) -> Posterior:
        """Every series' answer to one of Outlook's questions."""
        mean, deviation = self.outlooks
        return self.families.combined(question(mean, times), question(deviation, times) if deviation else None)


def fit(
    panel: Panel, parts: Sequence[slice], times: FloatArray, reference: FloatArray, course: Course | None = None
) -> Fit:
    """`times` are the rows', in years. `reference` has each series' weights on the rows that it is compared with."""
    working = Working.of(panel)
    usual = ratio(1, working.layout.loading**2)
    families = Families.of(parts, usual.sum((1, 2)))
    members, family = families.members, families.family
    covariate, reference = families.mean(panel.covariate), families.mean(reference)

    def learner(course: Course, weight: FloatArray, own: IntArray, ties: FloatArray | None) -> Learner:
        band, loading = Band(panel.starts, weight.shape[2], len(weight)), np.sqrt(ratio(1, weight))
        return Learner(Layout(band, covariate[own], loading, course.terms(times), reference[own]), course, times, ties)

    mean = learner(course or Course.of(times, MEAN_KNOTS, 1), families.total(usual), np.arange(len(parts)), None)
    deviation = None
    if len(members):
        course = Course.of(times, DEVIATION_KNOTS, DEVIATION_SIZE, DEVIATION_PARTS)
        deviation = learner(course, _against_rest(families, usual, usual)[1], family[members], families.ties)

    effects, deviations = working.first_level, np.zeros_like(usual)
    for left in reversed(range(ROUNDS)):
        response, weight = working.linearised(effects)
        if deviation and left % 2 == 0:
            residual, precision = _against_rest(families, response - deviations, weight)
            scaled = ratio(deviations[members], families.scale[:, None, None]) + residual
            deviations = families.deviations(deviation.fit(scaled, precision, learn=left > 0))
        total = families.total(weight)
        shared = mean.fit(ratio(families.total(weight * (response - deviations)), total), total, learn=left > 0)
        # Shocks are sampling error, and linearising about them would chase the noise of small counts.
        # A step of the log link can overshoot far when a rare outcome turns up, so steps are capped and damped.
        effects = effects + 2 / 3 * np.clip(shared[family] + deviations - effects, -1, 1)
    return _gathered(families, mean, deviation)


def _against_rest(families: Families, residual: FloatArray, weight: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each member's residual less that of the others seen in the same cell, as a scaled deviation, and its weight."""
    members = families.members
    total, summed = (families.total(values)[families.family[members]] for values in (weight, weight * residual))
    residual, weight = residual[members], weight[members]
    factor = ratio(1 - families.share[members], families.scale)[:, None, None]
    rest = total - weight
    gap = residual - ratio(summed - weight * residual, rest)
    return factor * gap, ratio(weight * rest, total * factor**2)


def _gathered(families: Families, mean: Learner, deviation: Learner | None) -> Fit:
    def effect(of: Callable[[Solution], Posterior]) -> Posterior:
        return families.combined(of(mean.solution), of(deviation.solution) if deviation else None)

    def error(of: Callable[[Learner], FloatArray]) -> FloatArray:
        variance = of(mean)[families.family]
        if deviation:
            share = families.share[families.members]
            variance[families.members] = share * variance[families.members] + (1 - share) * of(deviation)
        return variance

    return Fit(
        effect(lambda found: found.relative),
        effect(lambda found: Posterior(found.relative.mean, found.own_variance)).variance,
        effect(lambda found: found.level),
        effect(lambda found: found.slope),
        error(lambda learner: 1 / learner.priors.shock_precision[:, 0]),
        error(lambda learner: learner.dispersion),
        families,
        (mean.outlook, deviation.outlook if deviation else None),
    )
