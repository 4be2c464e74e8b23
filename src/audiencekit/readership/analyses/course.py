"""Each title's course: where it has been going, how issues did against it, and the issues still to come."""

import numpy as np
import polars as pl

from audiencekit.readership.frames import Cells
from audiencekit.readership.labels import TOTAL
from audiencekit.readership.methods.bayes import forecast
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.methods.reconcile import with_tie_errors
from audiencekit.readership.title import DateArray
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.intervals import Interval

MOST_WEEKS_AHEAD = 104
RECENT_GAPS = 5  # between issues; enough to outvote a double issue


def course(estimate: TitleEstimate) -> Cells:
    title, model = estimate.title, estimate.model
    expected = model.course(title.dates)
    return estimate.measured, {
        "issue_date": title.dates,
        **expected.scaled(100).columns("course"),
        **model.against_course.scaled(100).columns("against_course"),
        "course_audience": expected.estimate * _average_audiences(estimate),
        "base_start": np.datetime64(estimate.indexed.base.start),
        "base_end": np.datetime64(estimate.indexed.base.end),
    }


def next_issues(estimate: TitleEstimate, weeks: int) -> Cells:
    return issues_to_come(estimate, next_dates(estimate.title.dates, weeks))


def issues_to_come(estimate: TitleEstimate, dates: DateArray) -> Cells:
    """Forecasts for these dates. A breakdown's groups add up to the total, as they do in measured issues."""
    title, average = estimate.title, _average_audiences(estimate)
    index, shared = forecast(estimate.indexed, estimate.best_model, dates)
    if TOTAL in title.groups:
        unmeasured = np.where(estimate.has_base, np.arange(len(title.groups)), 0)
        index, scale = index[unmeasured], np.ones_like(index.estimate)
        for part in title.breakdowns[1:]:
            scale[part] = ratio(average[0] * index.estimate[0], (average * index.estimate)[part].sum(0), 1)
        index = index.scaled(np.nan_to_num(scale, nan=1))
    known = estimate.has_base[:, None] | ~np.isnan(average)
    return known & (dates <= title.dates[-1] + 7 * MOST_WEEKS_AHEAD), {
        "issue_date": dates,
        **index.scaled(100).columns("index"),
        **with_tie_errors(index.scaled(average), estimate.currency, title.groups).columns("audience"),
        "shared": shared,
    }


def yearly_trend(estimate: TitleEstimate) -> Interval:
    """Of each series, in percent a year, over the latest year of its issues."""
    dates = estimate.title.dates
    growth = estimate.model.trend(min(max(dates[0], dates[-1] - 365), dates[-1] - 1), dates[-1])
    return Interval(*(100 * (end - 1) for end in (growth.estimate, growth.low, growth.high)))


def _average_audiences(estimate: TitleEstimate) -> FloatArray:
    groups = estimate.title.groups
    return (estimate.currency.of(groups) if estimate.currency else np.full(len(groups), np.nan))[:, None]


def next_dates(dates: DateArray, weeks: int) -> DateArray:
    """At the title's recent frequency, for this many weeks after its latest issue, and at least one."""
    recent = pl.Series(dates[-RECENT_GAPS - 1 :])
    gaps = np.diff(dates[-RECENT_GAPS - 1 :]).astype(int)
    gap = int(np.quantile(gaps, 0.5, method="lower")) if len(gaps) else 7
    months = round(gap / 30.4)
    steps = pl.int_range(1, max(7 * weeks // gap, 1) + 1, eager=True)
    if months and recent.dt.day().n_unique() == 1:
        offsets = (steps * months).cast(pl.String) + "mo"
    elif months and gap % 7 == 0 and set(gaps % 7) == {0} and np.ptp(gaps) == 7:
        # On one weekday of each month, so four or five weeks apart.
        offsets = (steps * months * 30.44 / 7).round().cast(pl.Int64).cast(pl.String) + "w"
    else:
        offsets = (steps * gap).cast(pl.String) + "d"
    return pl.repeat(recent[-1], len(steps), eager=True).dt.offset_by(offsets).to_numpy()
