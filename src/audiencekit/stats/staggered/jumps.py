"""Jumps in time that many staggered panels share: a lasting step, or a spike in one period.

Every row has a free level, so only the rows that straddle a jump can show it. Whatever goes by row is left alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from audiencekit.stats.arrays import FloatArray, IntArray, from_logs, ratio
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.learning import SHOCK_SCALE, SLOPE_SCALE
from audiencekit.stats.staggered.linear import AGE_PRECISION, Layout, Normal, Priors, RowEffects, Solution, solve
from audiencekit.stats.staggered.pooling import OPEN_AT_ZERO, STEPS
from audiencekit.stats.staggered.proportions import Panel, Working

FALSE_ALARMS = 0.004  # a bound on the chance of finding a jump anywhere in panels that have none
FALSE_SUSPICIONS = 0.1  # the same for a jump that is only named
FEWEST_PERIODS = 52  # that share that chance, since a short history is searched again with every new period
LIKELY = 0.003  # the p-value of a jump that is kept in view while the others are judged
LEAST_JUMP = 0.03  # on the log scale; in huge samples the model's own approximations would pass for smaller ones
MOST_JUMPS = 8
MOST_PERIODS = 520  # the latest are searched, which keeps the cost linear
FREE = np.array(1e-6)  # a prior precision
COMMON_SCALE = 0.05  # of the weak prior on the spread of the error that panels share in a period


@dataclass(frozen=True)
class Residuals:
    """One series, about its best fit by rows and ages alone."""

    working: Working
    periods: IntArray  # rows × ages; negative in a row that only shows the age effects
    residual: FloatArray
    weight: FloatArray  # reduced where the residuals scatter more than the sample sizes allow

    @classmethod
    def of(cls, panel: Panel, periods: IntArray) -> "Residuals":
        working = Working.of(panel)
        response, weight = working.linearised(working.first_level)
        residual = response - ratio((weight * response).sum(2, keepdims=True), weight.sum(2, keepdims=True))
        found = _free_rows(working.layout, residual, weight)
        freedom = max(np.count_nonzero(weight) - found.parameters[0], 1)
        dispersion = float((weight * (residual - found.fitted) ** 2).sum() / freedom)
        return cls(working, periods, residual, weight / max(dispersion, 1))

    def evidence(self, patterns: FloatArray) -> Normal:
        """On the size of each pattern of patterns × rows × ages, each tried alone."""
        unexplained = self.weight * (patterns - _free_rows(self.working.layout, patterns, self.weight).fitted)
        return Normal((unexplained * patterns).sum((1, 2)), (unexplained * self.residual).sum((1, 2)))


def _free_rows(layout: Layout, responses: FloatArray, weight: FloatArray) -> Solution:
    """Several responses on one series' layout, fitted with a free level for each row."""
    column, rows = np.ones((len(responses), 1)), np.zeros(responses.shape[:2])
    priors = Priors(Normal(rows + FREE, rows), column / SLOPE_SCALE**2, column / SHOCK_SCALE**2, column[:, :0])
    band = Band(layout.band.positions[:, 0], layout.band.width, len(responses))
    layout = replace(layout, band=band, covariate=layout.covariate * column, reference=rows)
    return solve(layout, responses, weight.repeat(len(responses), 0), priors)


@dataclass(frozen=True)
class Jump:
    period: float  # a jump halfway through a period has half its effect there
    lasting: bool


class Periods:
    """What all the panels together say of each period's effect, in directions whose errors are independent."""

    def __init__(self, panels: Sequence[Residuals]) -> None:
        seen = np.unique(np.concatenate([panel.periods[panel.weight[0] > 0] for panel in panels]))
        self.periods = seen[seen >= 0][-MOST_PERIODS:]
        count = len(self.periods)
        information, score = np.zeros((count + 1, count + 1)), np.zeros(count + 1)
        own, size = np.zeros((2, count + 1))
        for panel in panels:
            place = np.where(np.isin(panel.periods, self.periods), np.searchsorted(self.periods, panel.periods), count)
            weight = panel.weight
            rows = RowEffects.of(weight, panel.working.layout.covariate, FREE, np.array(SLOPE_SCALE**-2)).information[0]
            scores, by_age = (rows @ panel.residual[0, ..., None])[..., 0], np.zeros((count + 1, rows.shape[1]))
            np.add.at(information, (place[:, :, None], place[:, None]), rows)
            np.add.at(score, place, scores)
            # In a short history, the panel's own age effects can take up much of a jump.
            np.add.at(by_age, place, rows)
            taken = by_age @ np.linalg.inv(rows.sum(0) + AGE_PRECISION * np.eye(rows.shape[1]))
            information -= taken @ by_age.T
            score -= taken @ scores.sum(0)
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

    def search(self, known: Sequence[Jump]) -> tuple[list[Jump], list[Jump]]:
        """The further jumps that chance cannot explain, and those that it seldom would.

        Likely ones are gathered first, as one can hide another.
        """
        starts = np.union1d(self.periods[1:], self.periods[1:-1] + 0.5).tolist()
        # A jump lasts until two whole periods have shown otherwise.
        tried = [Jump(start, True) for start in starts] + [Jump(start, False) for start in starts[:-4]]
        if len(self.periods) < 5:
            return [], []
        found, suspected = list[Jump](), list[Jump]()
        while len(found) < min(MOST_JUMPS, len(self.periods) / 5):
            p_value, fit = self.sizes(tried, [*known, *found])[2:]
            if p_value[best := int(fit.argmax())] > LIKELY:
                break
            found.append(tried[best])
        # Each period has a step and a spike. Jumps half a period apart are much the same test.
        tests = 2 * max(len(self.periods), FEWEST_PERIODS)
        # Were a doubtful jump left out of the noise, the others would look surer than they are.
        while found:
            others = ([*known, *found[:place], *found[place + 1 :]] for place in range(len(found)))
            p_value = np.hstack([self.sizes([jump], rest)[2] for jump, rest in zip(found, others, strict=True)])
            if p_value.max() < FALSE_ALARMS / tests:
                break
            doubtful = found.pop(int(p_value.argmax()))
            suspected += [doubtful] if p_value.max() < FALSE_SUSPICIONS / tests else []
        return found, suspected

    def sizes(self, tried: Sequence[Jump], given: Sequence[Jump]) -> FloatArray:
        """Each tried jump's size, standard error, p-value and log likelihood, averaged over the periods' noise."""
        fixed, patterns = self._rotated(self._patterns(given)), self._rotated(self._patterns(tried))
        own = (self._usual * SHOCK_SCALE) ** 2
        noise = (STEPS**2 * (COMMON_SCALE**2 + own) + own / 4)[:, None]
        damping = 1 / (1 + noise * self._precision)
        precision, score = damping * self._precision, damping * self._score
        weighted = fixed.T * precision[:, None]
        covariance = np.linalg.inv(weighted @ fixed + np.eye(fixed.shape[1]))
        cross, fixed_score = weighted @ patterns, (score @ fixed)[..., None]
        information = np.maximum(precision @ patterns**2 - (cross * (covariance @ cross)).sum(1), 1e-9)
        shift = score @ patterns - (cross * (covariance @ fixed_score)).sum(1)
        fit = (noise * score * self._score + np.log(damping)).sum(1) + np.linalg.slogdet(covariance)[1]
        fit = fit[:, None] + (fixed_score * (covariance @ fixed_score)).sum(1) + shift**2 / (information + 1)
        fit = (fit - np.log1p(information)) / 2 + OPEN_AT_ZERO[:, None]
        chance, size = from_logs(fit, 0), shift / information
        # A rise is judged by its two-thirds power, which takes the long upper tail from small counts.
        distance = np.maximum(1.5 * ((1 + np.maximum(size, 0)) ** (2 / 3) - 1), -size)
        p_value = np.where(distance > LEAST_JUMP, 2 * ndtr(-distance * np.sqrt(information)), 1)
        size, variance, p_value = (chance * np.array([size, 1 / information, p_value])).sum(1)
        return np.array([size, np.sqrt(variance), p_value, np.logaddexp.reduce(fit)])

    def _patterns(self, jumps: Sequence[Jump]) -> FloatArray:
        since = self.periods[:, None] - np.array([jump.period for jump in jumps])
        return np.asarray((since + 1).clip(0, 1) - since.clip(0, 1) * [not jump.lasting for jump in jumps])

    def _rotated(self, patterns: FloatArray) -> FloatArray:
        return np.asarray(self._directions.T @ (patterns / self._scale[:, None]))
