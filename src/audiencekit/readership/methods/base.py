"""The base: the issues whose average is index 100 and equals the currency."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.readership.methods.weighting import Weighting
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Period, Title, Unestimable, within
from audiencekit.stats.arrays import BoolArray, FloatArray, ratio
from audiencekit.stats.filling import fill_additive, mean_present, multiplicative_fit


@dataclass(frozen=True)
class Base:
    start: dt.date
    end: dt.date
    count: int
    issues: BoolArray  # which of the title's issues; none, when only an earlier release still knows them
    curve: FloatArray  # series × weeks: the average base issue's readings


@dataclass(frozen=True)
class Indexed:
    """A title made ready for any estimator."""

    title: Title
    filled: FloatArray  # the readings, with the gaps of final issues filled
    base: Base
    weights: FloatArray  # series × weeks, adding up to 1, or to 0 for a series with no readers in the base


def index_title(title: Title, weighting: Weighting, period: Period | None, released: Released | None) -> Indexed:
    """Choose the base: the final issues of the period, or else the earlier release's, or else all final issues."""
    if released is None and title.final.sum() < 2:
        # One issue is no base to freeze a figure against.
        title = replace(title, final=np.zeros_like(title.final))
    filled = title.shares.copy()
    whole = _whole_runs(title)
    filled[:, whole] = fill_additive(title.shares[:, whole]).clip(0, 1)
    if released is None:
        base = _base(title, filled, _base_issues(title, period))
    else:
        base = _released_base(title, filled, period, released)
    weights = weighting.weights(title.name, base.curve)
    if not (weights[:, None] * title.sizes).any():
        raise Unestimable("no readers in the base period" if np.nansum(title.shares) else "no readers")
    return Indexed(title, filled, base, weights)


def _whole_runs(title: Title) -> BoolArray:
    """The final issues that were followed past half way. What a closure or a shorter run left out is not a gap."""
    return title.final & np.asarray(title.sizes[:, :, title.final_week // 2 :].any((0, 2)))


def with_history(title: Title, released: Released | None) -> Title:
    """With one more issue, dated long ago, for those that only the release still has.

    It shows how an issue usually builds. Without it, a few weeks of readings cannot tell a break from that.
    """
    if released is None or not (gone := int((released.dates < title.dates[0]).sum())):
        return title
    curve = released.curves(title.groups, released.base_dates(None), title.final_week)[:, None]
    size = min(gone, released.count) * ratio(title.sizes.sum((1, 2)), title.weeks.sum(1))[:, None, None]
    return replace(
        title,
        dates=np.append(np.datetime64("1900-01-01"), title.dates),
        shares=np.concatenate([curve, title.shares], axis=1),
        sizes=np.concatenate([size * ~np.isnan(curve), title.sizes], axis=1),
        final=np.append(True, title.final),
    )


def in_period(title: Title, period: Period) -> BoolArray:
    """The period's final issues or, until two are final, all of its issues."""
    issues = within(title.dates, period)
    return issues & title.final if (issues & title.final).sum() >= 2 else issues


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
    if not _whole_runs(title)[issues].all():
        # The later weeks have only some of the issues, whose size must not shape the curve.
        level, curve = multiplicative_fit(shares)
        shares = np.where(np.isnan(shares) & (curve > 0), level * curve, shares)
    dates = title.dates[issues]
    return Base(dates[0].item(), dates[-1].item(), len(dates), issues, mean_present(shares, axis=1)[:, 0])


def _released_base(title: Title, filled: FloatArray, period: Period | None, released: Released) -> Base:
    """From the readings if they still have the base's issues in full, and otherwise from what was stored of them."""
    frozen = released.base_dates(period)
    issues = np.isin(title.dates, frozen)
    recent = title.final & within(title.dates, period) & ~issues if period else np.zeros_like(issues)
    stored_weeks = released.weeks(title.groups, frozen, title.final_week)
    if issues.sum() == len(frozen) and (title.weeks[:, issues].sum(1) >= stored_weeks).all():
        return _base(title, filled, in_period(title, period) if period else issues)
    curve = released.curves(title.groups, frozen, title.final_week)
    if recent.any():
        stored = np.repeat(curve[:, None], len(frozen), axis=1)
        curve = mean_present(np.concatenate([stored, filled[:, recent]], axis=1), axis=1)[:, 0]
    dates = np.union1d(frozen, title.dates[recent])
    return Base(dates[0].item(), dates[-1].item(), len(dates), np.zeros_like(issues), curve)
