"""Fitting the linear model while its variances are learned.

Each round solves every series exactly, and then takes each effect's own prior out of its posterior. What is left is
evidence from which the variances are learned. The levels' heavy-tailed posterior goes back as the next round's normal
priors (expectation propagation).
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.staggered.course import Course
from audiencekit.stats.staggered.linear import Coefficients, Layout, Normal, Posterior, Priors, Solution, solve
from audiencekit.stats.staggered.pooling import FADING_AT_ZERO, OPEN_AT_ZERO, learned_variance, shrunk

# Scales of the weak priors on standard deviations. Shocks are in standard errors of one cell.
LEVEL_SCALE, SLOPE_SCALE, SHOCK_SCALE = 0.25, 0.1, 1.0
DISPERSION_PRIOR = 20  # degrees of freedom behind the belief that the stated weights are right


@dataclass(frozen=True)
class Outlook:
    """What a fit knows of any time, relative to the reference."""

    course: Course
    joint: Coefficients
    variances: FloatArray  # of the coefficients
    level_variance: FloatArray  # of a new row about the course

    def course_at(self, times: FloatArray) -> Posterior:
        known = self.joint.of(self.course.terms(times), -1)
        return Posterior(known.mean, known.variance + self.course.variance_ahead(times, self.variances))

    def change(self, times: FloatArray) -> Posterior:
        """Of the course from each time to the next, less its season."""
        return self.joint.of(np.diff(self.course.terms(times, season=False), axis=0), 0)

    def row_at(self, times: FloatArray) -> Posterior:
        """A row that has not been seen."""
        course = self.course_at(times)
        return Posterior(
            course.mean, course.variance + self.level_variance + self.course.unexplained(times, self.joint)
        )


class Learner:
    """Series that are each on their own or, given `ties`, share their levels' spread and their course's variances."""

    solution: Solution

    def __init__(self, layout: Layout, course: Course, times: FloatArray, ties: FloatArray | None = None) -> None:
        self.layout, self.course, self.times, self.ties = layout, course, times, ties
        column, rows = np.ones((len(layout.loading), 1)), np.ones_like(layout.reference)
        self.dispersion = column[:, 0]
        self.level_variance = column * (course.size * LEVEL_SCALE) ** 2
        self.priors = Priors(
            Normal(rows / self.level_variance, 0 * rows),
            column / (course.size * SLOPE_SCALE) ** 2,
            column / SHOCK_SCALE**2,
            1 / course.first_variances(len(column)),
        )

    def fit(self, response: FloatArray, weight: FloatArray, *, learn: bool) -> FloatArray:
        """One round. It gives what is expected of each cell, before its shock."""
        self.solution = solve(self.layout, response, weight / self.dispersion[:, None, None], self.priors)
        if learn:
            squares = (weight * (response - self.solution.fitted) ** 2).sum((1, 2))
            freedom = np.maximum(np.count_nonzero(weight, axis=(1, 2)) - self.solution.parameters, 0)
            self.dispersion = (squares + DISPERSION_PRIOR) / (freedom + DISPERSION_PRIOR)
            self._learn(self.solution, self.priors)
        return self.solution.expected

    @property
    def outlook(self) -> Outlook:
        return Outlook(self.course, self.solution.joint, 1 / self.priors.coefficient_precision, self.level_variance)

    def _learn(self, solution: Solution, priors: Priors) -> None:
        unexplained = self.course.unexplained(self.times, solution.joint)
        evidence = solution.level.without(priors.level.precision, priors.level.shift).widened(unexplained)
        log_prior, ties = (
            (FADING_AT_ZERO, np.eye(len(solution.fitted))) if self.ties is None else (OPEN_AT_ZERO, self.ties)
        )
        level, self.level_variance = shrunk(evidence, self.course.size * LEVEL_SCALE, log_prior, ties)
        # An outlier's posterior can be wider than its evidence alone; its prior then has the least precision allowed.
        precision = np.maximum(1 / level.variance - evidence.precision, 0.1 / self.level_variance)
        self.priors = Priors(
            Normal(precision, level.mean * (precision + evidence.precision) - evidence.shift).widened(unexplained),
            1 / learned_variance(solution.slope.without(priors.slope_precision), self.course.size * SLOPE_SCALE),
            1 / learned_variance(solution.shock.without(priors.shock_precision), SHOCK_SCALE),
            1 / self.course.learned_variances(solution.joint, 1 / priors.coefficient_precision, self.ties),
        )
