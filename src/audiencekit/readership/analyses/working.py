"""Figures behind the table: each series' summary, the paper's Table V, and the filled readings."""

import numpy as np

from audiencekit.readership.analyses.course import yearly_trend
from audiencekit.readership.frames import Cells
from audiencekit.readership.methods import mri
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.stats.arrays import FloatArray, ratio


def summary(estimate: TitleEstimate) -> Cells:
    title, model, settled = estimate.title, estimate.model, estimate.settled

    def volatility(shrunk: FloatArray, unknown: FloatArray) -> FloatArray:
        """The true spread is that of the shrunk figures plus what is still unknown about each."""
        return 100 * np.sqrt(_variance(estimate, shrunk) + ratio((settled * unknown).sum(1), settled.sum(1) - 1))

    return estimate.has_base, {
        "above_course": (estimate.measured & (model.against_course.low > 1)).sum(1),
        "below_course": (estimate.measured & (model.against_course.high < 1)).sum(1),
        **yearly_trend(estimate).columns("trend"),
        "volatility": volatility(model.index.estimate, model.index_variance),
        "course_volatility": volatility(model.against_course.estimate, model.against_course_variance),
        "raw_volatility": 100 * np.sqrt(_variance(estimate, estimate.raw_index)),
        "survey_week_error": model.survey_week_error,
        "residual_error": model.residual_error,
        "sample_size": ratio(title.sizes.sum((1, 2)), title.weeks.sum(1)),
    }


def _variance(estimate: TitleEstimate, index: FloatArray) -> FloatArray:
    return mri.standard_deviation(np.where(estimate.settled, index, np.nan)) ** 2


def mri_working(estimate: TitleEstimate) -> Cells:
    found = mri.working(estimate.indexed)
    return ~np.isnan(found.true_cv), {
        "week": np.arange(1, estimate.title.final_week + 1),
        "cv": found.cv,
        "sampling_cv": found.sampling_cv,
        "true_cv": found.true_cv,
        "mean_true_cv": found.target[:, None],
        "r": found.exponent[:, None],
    }


def readings(estimate: TitleEstimate) -> Cells:
    title, filled = estimate.title, estimate.indexed.filled
    return ~np.isnan(filled), {
        "issue_date": title.dates[:, None],
        "week": np.arange(1, title.final_week + 1),
        "read": filled,
        "sample_size": np.where(title.sizes > 0, title.sizes, np.nan),
        "filled": np.isnan(title.shares),
    }
