"""The default: a variance-components model of age, course, issue, pace and survey week, pooled within breakdowns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.readership.methods.base import Indexed
from audiencekit.readership.methods.weighting import log_age
from audiencekit.readership.title import DateArray, years
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.filling import mean_present
from audiencekit.stats.intervals import Interval
from audiencekit.stats.staggered.course import Course
from audiencekit.stats.staggered.covariates import Covariate, Informed
from audiencekit.stats.staggered.families import MEAN_KNOTS, Fit, fit
from audiencekit.stats.staggered.learning import Outlook
from audiencekit.stats.staggered.linear import Posterior
from audiencekit.stats.staggered.proportions import Panel

MOST_VARIANCE = 4  # of a log index; past it nothing is known, and the mean would leave its own interval


@dataclass(frozen=True)
class Model:
    """Figures are series × issues, with 1 for an average issue of the base."""

    index: Interval
    index_variance: FloatArray
    against_course: Interval  # 1 for an issue just as its title's course would have it
    against_course_variance: FloatArray
    pace: Interval  # the slope of an issue's log index on log weeks
    survey_week_error: FloatArray  # of each series, in binomial standard errors
    residual_error: FloatArray  # likewise
    shared: FloatArray  # the share of an index's variance that other issues have too
    found: Fit
    average: FloatArray  # of the base, before it is made 1
    usual: FloatArray  # the average issue over its course's median

    def course(self, dates: DateArray) -> Interval:
        """The index to be expected of issues on these dates."""
        return _lognormal(self.found.ahead(Outlook.course_at, years(dates))).scaled(self.usual / self.average)

    def trend(self, start: np.datetime64, end: np.datetime64) -> Interval:
        """What the course was multiplied by in a year, between two dates and apart from its season."""
        times = years(np.array([start, end]))
        change, span = self.found.ahead(Outlook.change, times), times[1] - times[0]
        return _lognormal(Posterior(change.mean / span, change.variance / span**2)).column(0)


def informed_fit(indexed: Indexed, covariates: Sequence[Covariate], *, shrunk: bool) -> Fit:
    panel, dates, base = _panel(indexed)
    times = years(dates)
    times[len(indexed.title.dates) :] += 1e-6  # a stored base is no issue, and has no issue's attributes
    course = Informed.beside(Course.of(times, MEAN_KNOTS, 1), covariates, shrunk=shrunk)
    return fit(panel, indexed.title.breakdowns, times, base, course)


def bayes(indexed: Indexed, covariates: Sequence[Covariate] = ()) -> Model:
    """Given `covariates`, issues are shrunk toward what those and the course together lead one to expect."""
    panel, dates, base = _panel(indexed)
    if covariates:
        found = informed_fit(indexed, covariates, shrunk=True)
    else:
        found = fit(panel, indexed.title.breakdowns, years(dates), base)
    issues = np.s_[:, : len(indexed.title.dates)]
    relative = Posterior(found.relative.mean, found.relative.variance + _from_breaks(indexed, dates))
    built = (np.exp(found.slope.mean[..., None] * panel.covariate[:, None]) * indexed.weights[:, None]).sum(2)
    size, against = _lognormal(relative).scaled(np.where(built > 0, built, 1)), _lognormal(found.level)
    average, usual = (base * size.estimate).sum(1, keepdims=True), against.estimate.mean(1, keepdims=True)
    index, against = size.scaled(1 / average)[issues], against.scaled(1 / usual)[issues]
    pace, margin = found.slope.mean, NORMAL_95 * np.sqrt(found.slope.variance)
    return Model(
        index,
        index.estimate**2 * np.expm1(relative.variance[issues].clip(max=MOST_VARIANCE)),
        against,
        against.estimate**2 * np.expm1(found.level.variance[issues].clip(max=MOST_VARIANCE)),
        Interval(pace, pace - margin, pace + margin)[issues],
        np.sqrt(found.shock_variance),
        np.sqrt(found.dispersion),
        (1 - ratio(found.own_variance, relative.variance)).clip(0, 1)[issues],
        found,
        average,
        usual,
    )


def forecast(indexed: Indexed, model: Model, dates: DateArray) -> tuple[Interval, FloatArray]:
    """The indices of issues still to come, and the share of their variance that they have in common."""
    issue = model.found.ahead(Outlook.row_at, years(dates))
    own = issue.variance - model.found.ahead(Outlook.course_at, years(dates)).variance
    variance = issue.variance + _from_breaks(indexed, dates)
    ends, course = _lognormal(Posterior(issue.mean, variance)).scaled(1 / model.average), model.course(dates).estimate
    return Interval(course, course, course).at_least(ends), 1 - own / variance


def _from_breaks(indexed: Indexed, dates: DateArray) -> FloatArray:
    """The variance that the doubt about the breaks' sizes gives an index, on the other side of them from its base."""
    title, base = indexed.title, indexed.base
    if title.break_errors is None:
        return np.zeros(len(dates))
    first, last = np.array([base.start, base.end], "datetime64[D]").astype(float)
    base_days = np.linspace(first, last, base.count)
    days, known = np.append(dates.astype(float), base_days), title.dates.astype(float)
    errors = np.array([np.interp(days, known, issues) for issues in title.break_errors])
    variance: FloatArray = ((errors[:, : len(dates)] - errors[:, len(dates) :].mean(1, keepdims=True)) ** 2).sum(0)
    return variance


def _lognormal(effect: Posterior) -> Interval:
    variance = effect.variance.clip(0, MOST_VARIANCE)
    median, margin = np.exp(effect.mean.clip(-50, 50)), np.exp(NORMAL_95 * np.sqrt(variance))
    return Interval(median * np.exp(variance / 2), median / margin, median * margin)


def _panel(indexed: Indexed) -> tuple[Panel, DateArray, FloatArray]:
    """The readings, their rows' dates, and the share of each series' base that each row makes up."""
    title, base = indexed.title, indexed.base
    shares, sizes, starts, dates = title.shares, title.sizes, title.starts, title.dates
    in_base = base.issues & (title.weeks > 0)
    in_base |= base.issues & ~in_base.any(1, keepdims=True)
    if not base.issues.any():
        # The stored average of the base enters as one more issue, in the middle of its period. Its ages shared their
        # survey weeks, so its sample counts for less the more issues were in the field at once.
        at_once = min(base.count * title.final_week / ((base.end - base.start).days / 7 + 1), title.final_week)
        size = np.nan_to_num(mean_present(np.where(sizes > 0, sizes, np.nan).reshape(len(sizes), -1), axis=1))
        size *= base.count * 2 / (1 + max(at_once, 1))
        shares = np.concatenate([shares, base.curve[:, None]], axis=1)
        sizes = np.concatenate([sizes, (size * ~np.isnan(base.curve))[:, None]], axis=1)
        starts = np.append(starts, starts[-1] + title.final_week)
        dates = np.append(dates, np.datetime64(base.start + (base.end - base.start) / 2))
        in_base = np.column_stack([in_base, np.ones(len(in_base), bool)])
    return Panel(shares, sizes, starts, log_age(indexed.weights)), dates, ratio(in_base, in_base.sum(1, keepdims=True))
