"""Jumps in time that many staggered panels share: a lasting step, or a spike in one period.

Every row has a free level, so only the rows that straddle a jump can show it. Whatever goes by row is left alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.learning import SHOCK_SCALE, SLOPE_SCALE
from audiencekit.stats.staggered.linear import Normal, Priors, Rows, solve
from audiencekit.stats.staggered.proportions import Panel, Working

FALSE_ALARMS = 0.008  # a bound on the chance of finding a jump anywhere in panels that have none
LEAST_JUMP = 0.03  # on the log scale; in huge samples the model's own approximations would pass for smaller ones
MOST_JUMPS = 8
MOST_PERIODS = 520  # the latest are searched, which keeps the cost linear
FREE = np.array(1e-6)  # a prior precision
COMMON_ERRORS = np.append(0, np.geomspace(0.002, 0.5, 24))  # the standard deviations of a period's error that are tried


@dataclass(frozen=True)
class Linearised:
    """One series, about its best fit by rows and ages alone."""

    working: Working
    periods: IntArray  # rows × ages
    residual: FloatArray
    weight: FloatArray  # reduced where the residuals scatter more than the sample sizes allow

    @classmethod
    def of(cls, panel: Panel, periods: IntArray) -> "Linearised":
        working = Working.of(panel)
        response, weight = working.linearised(working.first_level)
        residual = response - ratio((weight * response).sum(2, keepdims=True), weight.sum(2, keepdims=True))
        freedom = np.count_nonzero(weight) - np.count_nonzero(weight.any(1)) - np.count_nonzero(weight.any(2))
        dispersion = max(float((weight * residual**2).sum()) / max(int(freedom), 1), 1)
        return cls(working, periods, residual, weight / dispersion)

    def evidence(self, patterns: FloatArray) -> Normal:
        """On the size of each pattern of patterns × rows × ages, each tried alone."""
        layout, count = self.working.layout, len(patterns)
        band = Band(layout.band.positions[:, 0], layout.band.width, count)
        weight, column = self.weight.repeat(count, 0), np.ones((count, 1))
        level = Normal(FREE * np.ones(weight.shape[:2]), np.zeros(weight.shape[:2]))
        priors = Priors(level, column / SLOPE_SCALE**2, column / SHOCK_SCALE**2, column[:, :0])
        layout = replace(layout, band=band, covariate=layout.covariate * column, reference=level.shift)
        unexplained = weight * (patterns - solve(layout, patterns, weight, priors).fitted)
        return Normal((unexplained * patterns).sum((1, 2)), (unexplained * self.residual).sum((1, 2)))


@dataclass(frozen=True)
class Jump:
    period: float  # a jump halfway through a period has half its effect there
    lasting: bool


class Periods:
    """What all the panels together say of each period's effect, in directions whose errors are independent."""

    def __init__(self, panels: Sequence[Linearised]) -> None:
        seen = np.unique(np.concatenate([panel.periods[panel.weight[0] > 0] for panel in panels]))
        self.periods = seen[-MOST_PERIODS:]
        count = len(self.periods)
        information, score = np.zeros((count + 1, count + 1)), np.zeros(count + 1)
        own, size = np.zeros((2, count + 1))
        for panel in panels:
            place = np.where(np.isin(panel.periods, self.periods), np.searchsorted(self.periods, panel.periods), count)
            weight = panel.weight * (place < count)
            rows = Rows.of(weight, panel.working.layout.covariate, FREE, np.array(SLOPE_SCALE**-2)).information[0]
            np.add.at(information, (place[:, :, None], place[:, None]), rows)
            np.add.at(score, place, (rows @ panel.residual[0, ..., None])[..., 0])
            np.add.at(size, place, weight[0])
            own += np.bincount(place.ravel(), np.sqrt(weight).ravel(), count + 1) ** 2
        # A period's error is the panels' own shocks, which average out, and one that they share. On this scale the
        # first is even over periods, and the second is taken to be.
        spread = np.sqrt(ratio(own, size**2))[:count]
        self._usual = float(np.median(spread)) if count else 1.0
        self._scale = np.maximum(spread / self._usual, 1)
        precision, self._directions = np.linalg.eigh(self._scale[:, None] * information[:-1, :-1] * self._scale)
        self._precision = np.maximum(precision, 0)
        self._score = (self._scale * score[:-1]) @ self._directions

    def search(self, known: Sequence[Jump]) -> list[Jump]:
        """The further jumps that chance cannot explain. Likely ones are gathered first, as one can hide another."""
        starts = np.union1d(self.periods[1:], self.periods[1:-1] + 0.5).tolist()
        tried = [Jump(start, lasting) for start in starts for lasting in (True, False)]
        if len(self.periods) < 5:
            return []
        found: list[Jump] = []
        while len(found) < min(MOST_JUMPS, len(self.periods) / 5):
            size, error, fit = self.sizes(tried, [*known, *found])
            best = int(fit.argmax())
            if not self._beyond(size[best], error[best], 3):
                break
            found.append(tried[best])
        freedom = len(self.periods) - 3 - len(known)
        # Both tails count, but jumps half a period apart are much the same test.
        # Were a doubtful jump left out of the noise, the others would look surer than they are.
        while found:
            others = ([*known, *found[:place], *found[place + 1 :]] for place in range(len(found)))
            size, error, _ = np.hstack([self.sizes([jump], rest) for jump, rest in zip(found, others, strict=True)])
            errors = -float(stdtrit(max(freedom - len(found), 1), FALSE_ALARMS / len(tried)))
            sure = self._beyond(size, error, errors)
            if sure.all():
                break
            del found[int(np.where(sure, np.inf, np.abs(size) / error).argmin())]
        return found

    def sizes(self, tried: Sequence[Jump], given: Sequence[Jump]) -> FloatArray:
        """Each tried jump's size, standard error and log likelihood, with the periods' noise that fits it best."""
        # A straight line in time is the rows' and the ages' business.
        fixed = self._rotated(np.column_stack([self.periods - self.periods.mean(), self._patterns(given)]))
        patterns = self._rotated(self._patterns(tried))
        noise = (COMMON_ERRORS**2 + (self._usual * SHOCK_SCALE / 2) ** 2)[:, None]
        damping = 1 / (1 + noise * self._precision)
        precision, score = damping * self._precision, damping * self._score
        weighted = fixed.T * precision[:, None]
        covariance = np.linalg.inv(weighted @ fixed + np.eye(fixed.shape[1]))
        cross, fixed_score = weighted @ patterns, (score @ fixed)[..., None]
        information = np.maximum(precision @ patterns**2 - (cross * (covariance @ cross)).sum(1), 1e-9)
        shift = score @ patterns - (cross * (covariance @ fixed_score)).sum(1)
        fit = (noise * score * self._score + np.log(damping)).sum(1) + np.linalg.slogdet(covariance)[1]
        fit = fit[:, None] + (fixed_score * (covariance @ fixed_score)).sum(1) + shift**2 / (information + 1)
        best = (fit - np.log1p(information)).argmax(0), np.arange(len(tried))
        return np.array([shift[best] / information[best], information[best] ** -0.5, fit[best] / 2])

    def _patterns(self, jumps: Sequence[Jump]) -> FloatArray:
        since = self.periods[:, None] - np.array([jump.period for jump in jumps])
        return np.asarray((since + 1).clip(0, 1) - since.clip(0, 1) * [not jump.lasting for jump in jumps])

    def _rotated(self, patterns: FloatArray) -> FloatArray:
        return np.asarray(self._directions.T @ (patterns / self._scale[:, None]))

    @staticmethod
    def _beyond(size: FloatArray, error: FloatArray, errors: float) -> BoolArray:
        """A rise is judged by its two-thirds power, which takes the long upper tail from small counts."""
        distance = np.maximum(1.5 * ((1 + np.maximum(size, 0)) ** (2 / 3) - 1), -size)
        return np.asarray(distance > np.maximum(errors * error, LEAST_JUMP))
