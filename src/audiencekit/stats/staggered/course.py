"""The course of a series through time: a trend that may bend, wander or step, and a season. Times are in years.

Each part is a few columns whose coefficients share one variance, which is learned. So a part that the history does
not show shrinks away.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.stats.arrays import FloatArray, from_logs
from audiencekit.stats.staggered.linear import Coefficients, Normal
from audiencekit.stats.staggered.pooling import OPEN_AT_ZERO, STEPS, learned_variance, log_likelihood

# Scales of the weak priors on each part's standard deviation, on the log scale and over a year.
SCALES = {"trend": 0.15, "bend": 0.05, "wander": 0.05, "wave": 0.05, "months": 0.02}
STEP_SIZE, STEPS_A_YEAR = 0.25, 0.1
MOST_STEPS = 6
SEASON = ("wave", "months")
SEASON_HISTORY = 1.25  # years; until some months have come twice, a season cannot be told from wandering
HARMONICS = np.arange(1, 7)  # enough for one month to stand out


@dataclass(frozen=True)
class Course:
    knots: FloatArray  # between which it wanders in a straight line
    bends: FloatArray  # where its trend may change
    parts: tuple[str, ...]
    size: float  # times the usual scales

    @classmethod
    def of(cls, times: FloatArray, most_knots: int, size: float, parts: tuple[str, ...] = tuple(SCALES)) -> "Course":
        """A long history gets no more knots than a short one, so that cost is linear. They thin out toward the past."""
        times = np.unique(times)
        span, last = times[-1] - times[0], len(times) - 1
        place = np.arange(min(most_knots, last) + 1)
        back = place + (last - place[-1]) * (place / max(place[-1], 1)) ** 2
        bends = np.linspace(times[0], times[-1], int(min(4 * span, most_knots / 4)) + 2)
        kept = tuple(part for part in parts if span >= SEASON_HISTORY or part not in SEASON)
        return cls(times[last - np.round(back[::-1]).astype(int)], bends, kept, size)

    def columns(self, times: FloatArray) -> dict[str, FloatArray]:
        time, gaps = times[:, None], np.diff(self.knots)
        waves = np.exp(2j * np.pi * time * HARMONICS).view(float)
        columns = {
            "trend": time - self.knots[-1],
            "bend": np.maximum(time - (self.bends[1:] + self.bends[:-1]) / 2, 0) * np.sqrt(np.diff(self.bends)),
            "wander": ((time - self.knots[:-1]) / gaps).clip(0, 1) * np.sqrt(gaps),
            "wave": waves[:, :2],
            "months": waves[:, 2:],
        }
        return {part: columns[part] for part in self.parts}

    def terms(self, times: FloatArray, *, season: bool = True) -> FloatArray:
        parts = self.columns(times).items()
        return np.hstack([columns if season or part not in SEASON else 0 * columns for part, columns in parts])

    @cached_property
    def places(self) -> dict[str, slice]:
        counts = [columns.shape[1] for columns in self.columns(self.knots[:1]).values()]
        ends = np.cumsum(counts)
        return {part: slice(end - count, end) for part, count, end in zip(self.parts, counts, ends, strict=True)}

    def first_variances(self, series: int) -> FloatArray:
        scales = [np.full(place.stop - place.start, SCALES[part]) for part, place in self.places.items()]
        return np.tile((2 * self.size * np.concatenate(scales)) ** 2, (series, 1))

    def learned_variances(self, joint: Coefficients, variances: FloatArray, ties: FloatArray | None) -> FloatArray:
        """Each part's, from what the data say of it given the other parts. Only a series with no ties can step."""
        learned = variances.copy()
        for part, place in self.places.items():
            information, shift = joint.evidence(place, variances)
            scale = self.size * SCALES[part]
            if part == "wander" and ties is None:
                gaps = np.diff(self.knots)
                learned[:, place] = [_with_steps(*each, scale, gaps) for each in zip(information, shift, strict=True)]
            else:
                learned[:, place] = learned_variance(independent(information, shift)[0], scale, ties)
        return learned

    def unexplained(self, times: FloatArray, joint: Coefficients) -> FloatArray:
        """Series × times: the variance that rows have because some of their terms are guesses."""
        return np.zeros((len(joint.mean), len(times)))

    def variance_ahead(self, times: FloatArray, variances: FloatArray) -> FloatArray:
        """Series × times: what the course may yet do after its last knot."""
        ahead = np.maximum(times - self.knots[-1], 0)
        growth = {"wander": ahead, "bend": ahead**3 / 3}
        learned = [
            variances[:, place].min(1, keepdims=True, initial=1) * growth[part]
            for part, place in self.places.items()
            if part in growth
        ]
        total: FloatArray = sum(learned) + STEPS_A_YEAR * (self.size * STEP_SIZE) ** 2 * ahead
        return total


def independent(information: FloatArray, shift: FloatArray) -> tuple[Normal, FloatArray]:
    """The evidence along directions in which its errors are independent, and those directions."""
    precision, directions = np.linalg.eigh(information)
    return Normal(np.maximum(precision, 0), (directions.mT @ shift)[..., 0]), directions


def _with_steps(information: FloatArray, shift: FloatArray, scale: float, gaps: FloatArray) -> FloatArray:
    """The variance of each stretch's move. Wandering is weighed against a step in any one stretch, or none."""
    wander, step = (scale * STEPS) ** 2, STEP_SIZE**2 / gaps
    stepped = np.zeros_like(gaps)
    for _ in range(MOST_STEPS):
        evidence, directions = independent(information[None], shift[None])
        damping = 1 / (1 + wander[:, None] * evidence.precision)
        precision = (damping * evidence.precision) @ directions[0].T ** 2
        score = (damping * evidence.shift) @ directions[0].T
        odds = np.log(STEPS_A_YEAR * gaps) + (score**2 * step / (1 + step * precision) - np.log1p(step * precision)) / 2
        smooth = log_likelihood(evidence, wander).T + OPEN_AT_ZERO[:, None]
        chances = from_logs(smooth + np.column_stack([odds, np.zeros_like(wander)]))
        spread, doubt = chances.sum(1), chances[:, -1].sum()
        # The normal variance that keeps as much of a doubtful step as averaging over the doubt would.
        added = chances[:, :-1].sum(0) * step / (1 + doubt * step * (spread @ precision))
        stepped += added
        if doubt > 0.2:
            break
        allowed = np.linalg.inv(np.eye(len(gaps)) + information * added)
        information, shift = allowed @ information, allowed @ shift
    variances: FloatArray = spread @ wander + stepped
    return variances
