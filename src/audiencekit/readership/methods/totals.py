"""The series that a currency calls for, and a total's readings where only its groups were measured."""

from dataclasses import replace

import numpy as np

from audiencekit.readership.inputs.currency import Currency
from audiencekit.readership.labels import TOTAL
from audiencekit.readership.methods.base import in_period
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Period, Title
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.filling import multiplicative_fit


def with_currency_series(title: Title, currency: Currency, period: Period | None, released: Released | None) -> Title:
    """With a series for each audience of the currency, leaving out a total of which nothing is known."""
    whole = title.including(currency.audiences)
    if TOTAL not in currency.audiences or whole.weeks[0].all():
        return whole
    audiences = currency.of(whole.groups)
    # Unless the currency vouches for it, a lone group is only a part of the total.
    parts = [part for part in whole.breakdowns[1:] if len(whole.groups[part]) > 1 or audiences[part][0] > 0]
    if not parts:
        return title.including(currency.audiences.keys() - {TOTAL})
    # The breakdown whose measured groups hold most of the audience, and then the one with most sample.
    held = np.nan_to_num(audiences) * whole.weeks.any(1)
    part = max(parts, key=lambda part: (round(float(held[part].sum())), whole.sizes[part].sum()))

    pooled, effective = _pooled(whole, part, audiences[part], period, released)
    both = (whole.sizes[0] > 0) & (effective > 0)
    # A measured total mixes the groups in the survey's own proportions, and the pooled one has to match its level.
    pooled *= ratio(whole.shares[0][both].sum(), pooled[both].sum(), 1.0)
    lacking = whole.weeks[0] == 0
    shares, sizes = whole.shares.copy(), whole.sizes.copy()
    shares[0, lacking], sizes[0, lacking] = np.minimum(pooled[lacking], 1), effective[lacking]
    return replace(whole, shares=shares, sizes=sizes)


def _pooled(
    title: Title, part: slice, audiences: FloatArray, period: Period | None, released: Released | None
) -> tuple[FloatArray, FloatArray]:
    """A total's readings and effective sample sizes, with each group weighted to its audience or else its sample."""
    shares, sizes = title.shares[part], title.sizes[part]
    stored = _stored_curves(title, part, period, released)
    curve = _base_curves(title, part, period) if stored is None else stored[1:, None]
    if np.isnan(audiences).any():
        people = ratio(sizes.sum((1, 2)), np.count_nonzero(sizes, axis=(1, 2)))[:, None, None]
    else:
        # A group's audience over its share of readers is in proportion to its population.
        people = ratio(audiences[:, None, None], ratio(curve.sum(2), np.count_nonzero(curve, axis=2))[..., None])
    total_curve = ratio((people * curve).sum(0), people.sum(0)) if stored is None else stored[0]
    present = people * (sizes > 0)
    index = ratio((present * np.nan_to_num(shares)).sum(0), (present * curve).sum(0))
    effective = ratio(present.sum(0) ** 2, ratio(present**2, sizes).sum(0))
    return np.where(effective > 0, index * total_curve, np.nan), effective


def _stored_curves(title: Title, part: slice, period: Period | None, released: Released | None) -> FloatArray | None:
    """The released base of the total and then of each group, which this week's issues may be far from."""
    groups = (TOTAL, *title.groups[part])
    if released is None or any(group not in released.latest for group in groups):
        return None
    curves = np.nan_to_num(released.curves(groups, released.base_dates(period), title.final_week))
    return curves if curves[0].any() and curves[1:].any() else None


def _base_curves(title: Title, part: slice, period: Period | None) -> FloatArray:
    """Groups × 1 × weeks, at the level of the issues that the currency describes."""
    level, curve = multiplicative_fit(title.shares[part])
    issues = in_period(title, period) if period else title.final
    return curve * level[:, issues].mean(1, keepdims=True) if issues.any() else curve
