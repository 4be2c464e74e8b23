"""The default: a variance-components model of age, issue, pace and survey week, pooled within each breakdown."""

from dataclasses import dataclass

import numpy as np

from audiencekit.readership.base import Indexed
from audiencekit.readership.weighting import log_age
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio
from audiencekit.stats.filling import mean_present
from audiencekit.stats.intervals import Interval
from audiencekit.stats.staggered.proportions import Panel, fit


@dataclass(frozen=True)
class Model:
    index: Interval  # series × issues, with 1 for an average issue
    index_variance: FloatArray
    pace: Interval  # the slope of an issue's log index on log weeks
    survey_week_error: FloatArray  # of each series, in binomial standard errors
    residual_error: FloatArray  # likewise


def bayes(indexed: Indexed) -> Model:
    panel, base = _panel(indexed)
    found = fit(panel, indexed.title.breakdowns)
    level, slope = found.level, found.slope
    # An index is a contrast with the base, whose own error counts too.
    variance = level.variance * (1 - 2 * base) + (base**2 * level.variance).sum(1, keepdims=True)
    built = (np.exp(slope.mean[..., None] * panel.covariate[:, None]) * indexed.weights[:, None]).sum(2)
    median = np.exp(level.mean) * np.where(built > 0, built, 1)
    mean = median * np.exp(variance / 2)
    average = (base * mean).sum(1, keepdims=True)
    margin = np.exp(NORMAL_95 * np.sqrt(variance))

    issues = slice(len(indexed.title.dates))
    index = Interval(*((values / average)[:, issues] for values in (mean, median / margin, median * margin)))
    pace, pace_margin = slope.mean[:, issues], NORMAL_95 * np.sqrt(slope.variance[:, issues])
    return Model(
        index,
        index.estimate**2 * np.expm1(variance[:, issues]),
        Interval(pace, pace - pace_margin, pace + pace_margin),
        np.sqrt(found.shock_variance),
        np.sqrt(found.dispersion),
    )


def _panel(indexed: Indexed) -> tuple[Panel, FloatArray]:
    """The readings, and the share of each series' base that each row makes up."""
    title, base = indexed.title, indexed.base
    shares, sizes, starts = title.shares, title.sizes, title.starts
    in_base = base.issues & (title.weeks > 0)
    in_base |= base.issues & ~in_base.any(1, keepdims=True)
    if not base.issues.any():
        # The stored average of the base enters as one more issue, with all their sample and survey weeks of its own.
        size = np.nan_to_num(mean_present(np.where(sizes > 0, sizes, np.nan).reshape(len(sizes), -1), axis=1))
        shares = np.concatenate([shares, base.curve[:, None]], axis=1)
        sizes = np.concatenate([sizes, (base.count * size * ~np.isnan(base.curve))[:, None]], axis=1)
        starts = np.append(starts, starts[-1] + title.final_week)
        in_base = np.column_stack([in_base, np.ones(len(in_base), bool)])
    return Panel(shares, sizes, starts, log_age(indexed.weights)), ratio(in_base, in_base.sum(1, keepdims=True))
