"""Section II: do issues that start above the median stay there?"""

import numpy as np

from audiencekit.readership.frames import Cells
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.persistence import DRAWS, above_median, counts, p_values


def _readings(estimate: TitleEstimate) -> FloatArray:
    """Of final issues, unfilled: a filled cell would copy its issue's other weeks and so look persistent."""
    return np.where(estimate.title.final[:, None], estimate.title.shares, np.nan)


def persistence(estimate: TitleEstimate, seed: int, groups: bool) -> Cells:
    """Without `groups`, it stops after the first series that has a base."""
    count = None if groups else int(estimate.has_base.argmax()) + 1
    readings = _readings(estimate)[:count]
    chi_square = np.array([counts(above).chi_square() for above in above_median(readings)])
    found = np.array([p_values(series, estimate.title.starts, seed) for series in readings])
    p_value = found.max(1)
    return estimate.has_base[:count], {
        "issues": estimate.settled[:count].sum(1),
        "p_value": p_value,
        "p_is_bound": p_value == 1 / (DRAWS + 1),
        "permutation_p": found[:, 0],
        "survey_week_p": found[:, 1],
        "chi_square": chi_square[:, 0],
        "chi_square_p": chi_square[:, 1],
    }


def above_median_cells(estimate: TitleEstimate) -> Cells:
    readings = _readings(estimate)
    return ~np.isnan(readings), {
        "issue_date": estimate.title.dates[:, None],
        "week": np.arange(1, estimate.title.final_week + 1),
        "read": readings,
        "above": above_median(readings),
    }


def persistence_counts(estimate: TitleEstimate) -> Cells:
    found = [counts(above) for above in above_median(_readings(estimate))]
    expected = np.array([series.expected for series in found])
    return expected > 0, {
        "weeks_above": np.arange(expected.shape[1]),
        "expected": expected,
        "actual": np.array([series.actual for series in found]),
    }
