"""What is known of single rows besides their time, as further columns beside a course's parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, logsumexp

from audiencekit.stats.arrays import FloatArray, from_logs
from audiencekit.stats.staggered.course import Course, independent
from audiencekit.stats.staggered.linear import Coefficients
from audiencekit.stats.staggered.pooling import FADING_AT_ZERO, STEPS, log_likelihood

SCALE = 0.1  # of the prior on an effect of one standard deviation, or of one level
FREE = 1.0  # a variance that leaves an effect to the data
NEIGHBOURS = 6


@dataclass(frozen=True)
class Covariate:
    times: FloatArray  # at which it is known, rising
    values: FloatArray  # times × columns, centred: one for a number, or one for each level

    def at(self, times: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Its values, and their variance where they are a guess: the usual level, or the nearest rows' numbers."""
        place = np.searchsorted(self.times, times).clip(max=len(self.times) - 1)
        known = (self.times[place] == times)[:, None]
        if self.values.shape[1] > 1:
            return known * self.values[place], ~known * self.values.var(0)
        nearest = np.abs(times[:, None] - self.times).argsort(1, kind="stable")[:, :NEIGHBOURS]
        doubt = (np.diff(self.values, axis=0) ** 2).mean() / 2 * (1 + 1 / NEIGHBOURS)
        return np.where(known, self.values[place], self.values[nearest].mean(1)), ~known * doubt


@dataclass(frozen=True)
class Informed(Course):
    covariates: tuple[Covariate, ...]
    shrunk: bool  # whether an effect that the data do not show shrinks away, as suits prediction

    @classmethod
    def beside(cls, course: Course, covariates: Sequence[Covariate], *, shrunk: bool) -> "Informed":
        return cls(course.knots, course.bends, course.parts, course.size, tuple(covariates), shrunk)

    @property
    def effects(self) -> list[slice]:
        """Each covariate's coefficients."""
        ends = np.cumsum([super().first_variances(1).size, *(each.values.shape[1] for each in self.covariates)])
        return [slice(start, end) for start, end in pairwise(ends)]

    def terms(self, times: FloatArray, *, season: bool = True) -> FloatArray:
        return np.hstack([super().terms(times, season=season), *(each.at(times)[0] for each in self.covariates)])

    def first_variances(self, series: int) -> FloatArray:
        count = sum(each.values.shape[1] for each in self.covariates)
        return np.hstack([super().first_variances(series), np.full((series, count), SCALE**2 if self.shrunk else FREE)])

    def learned_variances(self, joint: Coefficients, variances: FloatArray, ties: FloatArray | None) -> FloatArray:
        learned = super().learned_variances(joint, variances, ties)
        for place in self.effects if self.shrunk else ():
            evidence = independent(*joint.evidence(place, variances))[0]
            # Even odds that there is an effect at all, and the normal variance that keeps as much as they would.
            fit = log_likelihood(evidence, (SCALE * STEPS) ** 2) + FADING_AT_ZERO - logsumexp(FADING_AT_ZERO)
            chance, spread = expit(logsumexp(fit, 1, keepdims=True)), from_logs(fit, 1) @ (SCALE * STEPS[:, None]) ** 2
            kept = chance * spread / (1 + (1 - chance) * spread * evidence.precision.mean(1, keepdims=True))
            learned[:, place] = np.maximum(kept, 1e-8)
        return learned

    def unexplained(self, times: FloatArray, joint: Coefficients) -> FloatArray:
        squares = joint.mean**2 + np.diagonal(joint.covariance, axis1=1, axis2=2)
        parts = (
            squares[:, place] @ each.at(times)[1].T for place, each in zip(self.effects, self.covariates, strict=True)
        )
        return np.asarray(sum(parts))
