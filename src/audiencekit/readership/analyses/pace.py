"""Section VII: how an issue's audience builds, and whether all issues build alike."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr

from audiencekit.readership.frames import Cells
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.methods.weighting import log_age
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
    # A survey week's error may scale with its sampling error, multiply all its readings, or add to them.
    mean = np.broadcast_to(working.curve, shares.shape)
    others = [replace(working.layout, loading=loading) for loading in (np.ones_like(mean), 1 / mean)]
    test = slopes_test([working.layout, *others], response, weight)
    effect, p_value = _size_test(response, weight, working.layout.covariate)
    return estimate.has_base, {
        "issues": estimate.settled.sum(1),
        **test,
        "size_effect": 100 * np.expm1(-PER_DOUBLING * effect * np.log(1.1)),
        "size_p_value": p_value,
    }


def _size_test(response: FloatArray, weight: FloatArray, age: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The regression of issues' slopes on their log sizes, judged against the scatter between issues."""
    slope, precision = row_lines(response, weight, age)
    counted = precision > 0
    issues = counted.sum(1, keepdims=True)

    def centred(values: FloatArray) -> FloatArray:
        deviations: FloatArray = counted * (values - ratio((counted * values).sum(1, keepdims=True), issues))
        return deviations

    # The weighted mean of an issue's weeks has no sampling error in common with its slope, but it leans toward the
    # late weeks, so a slow issue looks large. The real part of each slope is taken out of it.
    slope = centred(slope)
    noise = ratio(ratio(1, precision).sum(1, keepdims=True), (slope**2).sum(1, keepdims=True), 1.0)
    late = age[:, None] * (slope * np.maximum(1 - noise, 0))[..., None]
    size = centred(ratio((weight * (response - late)).sum(2), weight.sum(2)))

    spread = (size**2).sum(1, keepdims=True)
    effect = np.where(issues > 2, ratio((size * slope).sum(1, keepdims=True), spread, np.nan), np.nan)
    # A leverage-corrected sandwich (HC3), because small issues have noisier slopes.
    influence = ratio(size * (slope - effect * size), 1 - ratio(size**2, spread) - ratio(1, issues))
    t = ratio(effect * spread, np.sqrt((influence**2).sum(1, keepdims=True)), np.nan)
    return effect[:, 0], 2 * stdtr(issues - 2, -np.abs(t))[:, 0]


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
