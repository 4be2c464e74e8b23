"""Section VII: how an issue's audience builds, and whether all issues build alike."""

import numpy as np
from scipy.special import stdtr

from audiencekit.readership.estimate import TitleEstimate
from audiencekit.readership.frames import Cells
from audiencekit.readership.weighting import log_age
from audiencekit.stats.arrays import BoolArray, FloatArray, ratio
from audiencekit.stats.filling import mean_present
from audiencekit.stats.intervals import Interval
from audiencekit.stats.isotonic import rising
from audiencekit.stats.staggered.proportions import Panel, Working
from audiencekit.stats.staggered.slopes import row_lines, slopes_test

# Pace is reported as the gain in index for each doubling of age, which is a slope on log weeks times this.
PER_DOUBLING = np.log(2)


def issue_paces(estimate: TitleEstimate) -> Cells:
    slope = estimate.model.pace
    pace = Interval(*(100 * np.expm1(-PER_DOUBLING * end) for end in (slope.estimate, slope.high, slope.low)))
    return estimate.measured, {
        "issue_date": estimate.title.dates,
        **pace.columns("pace"),
        "final": estimate.title.final,
    }


def pace_tests(estimate: TitleEstimate) -> Cells:
    title = estimate.title
    shares = np.where(title.final[:, None], title.shares, np.nan)
    working = Working.of(Panel(shares, title.sizes, title.starts, log_age(estimate.indexed.weights)))
    response, weight = working.linearised(working.first_level)
    test = slopes_test(working.design, response, weight)
    effect, p_value = _size_test(response, weight, working.design.covariate)
    return estimate.has_base, {
        "issues": estimate.settled.sum(1),
        **test,
        "size_effect": 100 * np.expm1(-PER_DOUBLING * effect * np.log(1.1)),
        "size_p_value": p_value,
    }


def _size_test(response: FloatArray, weight: FloatArray, age: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The regression of issues' slopes on their log sizes, judged against the scatter between issues."""
    slope, precision = row_lines(response, weight, age)
    size = ratio((weight * response).sum(2), weight.sum(2))
    counted = precision > 0
    # Issues count equally, since real differences in pace do not shrink with the sample.
    size, slope = (counted * (v - ratio((counted * v).sum(1), counted.sum(1))[:, None]) for v in (size, slope))
    spread, freedom = (size**2).sum(1), counted.sum(1) - 2
    effect = np.where(freedom > 0, ratio((size * slope).sum(1), spread, np.nan), np.nan)
    # A leverage-corrected sandwich (HC3), because small issues have noisier slopes.
    leverage = ratio(size**2, spread[:, None]) + ratio(1, counted.sum(1))[:, None]
    influence = ratio(size * (slope - effect[:, None] * size), 1 - leverage)
    t = ratio(effect * spread, np.sqrt((influence**2).sum(1)), np.nan)
    return effect, 2 * stdtr(freedom, -np.abs(t))


def accumulation(estimate: TitleEstimate) -> Cells:
    curve = observed_curve(estimate)
    size = np.where(estimate.settled, estimate.raw_index, np.nan)
    average = mean_present(size, axis=1)
    return ~np.isnan(curve) & estimate.has_base[:, None], {
        "week": np.arange(1, estimate.title.final_week + 1),
        "read": curve,
        "share": built_share(curve),
        "share_large_issues": built_share(_mean_curve(estimate, size > average)),
        "share_small_issues": built_share(_mean_curve(estimate, size <= average)),
    }


def observed_curve(estimate: TitleEstimate) -> FloatArray:
    """Series × weeks: the readings of the average final issue, or of the base while too few are final."""
    enough = estimate.settled.sum(1, keepdims=True) > 1
    return np.where(enough, _mean_curve(estimate, estimate.settled), estimate.indexed.base.curve)


def _mean_curve(estimate: TitleEstimate, issues: BoolArray) -> FloatArray:
    return mean_present(np.where(issues[..., None], estimate.indexed.filled, np.nan), axis=1)[:, 0]


def built_share(curves: FloatArray) -> FloatArray:
    """Each curve as a share of its end. Noise and forgetting can make readings fall, but an audience cannot."""
    built = np.array([rising(curve) for curve in curves])
    return ratio(built, built[:, -1:], np.nan)
