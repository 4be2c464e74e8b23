"""The base: the issues whose average is index 100 and equals the currency."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.readership.labels import Group
from audiencekit.readership.title import DateArray, Title, Unestimable
from audiencekit.readership.weighting import Weighting
from audiencekit.stats.arrays import BoolArray, FloatArray
from audiencekit.stats.filling import fill_additive, mean_present, multiplicative_fit

Period = tuple[dt.date, dt.date]


@dataclass(frozen=True)
class Base:
    start: dt.date
    end: dt.date
    count: int
    issues: BoolArray  # which of the title's issues; none, when only an earlier release still knows them
    curve: FloatArray  # series × weeks: the average base issue's readings


@dataclass(frozen=True)
class Released:
    """What an earlier release fixed for one title."""

    final_week: int
    start: dt.date
    end: dt.date
    count: int
    curves: dict[Group, FloatArray]
    readings: dict[Group, int]  # how many lay behind each curve
    dates: DateArray  # of the final issues
    audiences: FloatArray  # of the final issues' totals, NaN where there was none
    mean_index: float  # of the total over the base, which is not quite 1 under the paper's rule

    @property
    def base_dates(self) -> DateArray:
        return self.dates[(self.dates >= np.datetime64(self.start)) & (self.dates <= np.datetime64(self.end))]


@dataclass(frozen=True)
class Indexed:
    """A title made ready for any estimator."""

    title: Title
    filled: FloatArray  # the readings, with the gaps of final issues filled
    base: Base
    weights: FloatArray  # series × weeks, adding up to 1, or to 0 for a series with no readers in the base


def index_title(title: Title, weighting: Weighting, period: Period | None, released: Released | None) -> Indexed:
    """Choose the base: the earlier release's, or else the final issues of the period, or else all final issues."""
    if released is not None:
        title = replace(title, final=title.final | np.isin(title.dates, released.dates))
    elif title.final.sum() < 2:
        # One issue is no base to freeze a figure against.
        title = replace(title, final=np.zeros_like(title.final))
    filled = title.shares.copy()
    filled[:, title.final] = fill_additive(title.shares[:, title.final]).clip(0, 1)
    base = _released_base(title, filled, released) if released else _base(title, filled, _base_issues(title, period))
    weights = weighting.weights(title.name, base.curve)
    if not (weights[:, None] * title.sizes).any():
        raise Unestimable("no readers in the base period" if np.nansum(title.shares) else "no readers")
    return Indexed(title, filled, base, weights)


def in_period(title: Title, period: Period) -> BoolArray:
    return title.final & (title.dates >= np.datetime64(period[0])) & (title.dates <= np.datetime64(period[1]))


def _base_issues(title: Title, period: Period | None) -> BoolArray:
    measured = title.sizes.any(0)
    if len(title.dates) < 2:
        raise Unestimable("only one issue, so there is nothing to compare it with")
    if measured.sum(0).max() < 2:
        raise Unestimable("no two issues were measured at the same age")
    if period is None:
        return title.final if title.final.any() else np.ones_like(title.final)
    issues = in_period(title, period)
    if issues.sum() < 2:
        raise Unestimable(f"fewer than two final issues in the base period, {period[0]} to {period[1]}")
    return issues


def _base(title: Title, filled: FloatArray, issues: BoolArray) -> Base:
    shares = filled[:, issues]
    if not title.final.any():
        # Until there are final issues the later weeks have only the older ones, whose size must not shape the curve.
        level, curve = multiplicative_fit(shares)
        shares = np.where(np.isnan(shares) & (curve > 0), level * curve, shares)
    dates = title.dates[issues]
    return Base(dates[0].item(), dates[-1].item(), len(dates), issues, mean_present(shares, axis=1)[:, 0])


def _released_base(title: Title, filled: FloatArray, released: Released) -> Base:
    """The same issues if the readings still have them in full, and otherwise their stored curve."""
    issues = np.isin(title.dates, released.base_dates)
    counts = zip(title.groups, title.weeks[:, issues].sum(1), strict=True)
    if issues.sum() == released.count and all(count >= released.readings.get(group, 0) for group, count in counts):
        return _base(title, filled, issues)
    unknown = np.full(title.final_week, np.nan)
    curve = np.array([released.curves.get(group, unknown) for group in title.groups])
    return Base(released.start, released.end, released.count, np.zeros_like(issues), curve)
