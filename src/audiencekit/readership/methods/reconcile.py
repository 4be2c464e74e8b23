"""Making a title's issues agree with its currency, and its groups with its total."""

from dataclasses import dataclass

import numpy as np

from audiencekit.readership.inputs.currency import Currency
from audiencekit.readership.labels import TOTAL, Group
from audiencekit.readership.methods.base import Indexed
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Title
from audiencekit.stats.arrays import NORMAL_95, BoolArray, FloatArray, ratio
from audiencekit.stats.intervals import Interval
from audiencekit.stats.raking import Margin, rake

LEAST_INDEX = 1e-9  # lets raking give an issue's audience to groups in which the sample found no reader


@dataclass(frozen=True)
class Reconciled:
    index: Interval
    audience: Interval  # NaN for a series with no currency
    raked: FloatArray  # how far raking moved each index


def reconcile(indexed: Indexed, index: Interval, currency: Currency, released: Released | None) -> Reconciled:
    title, base = indexed.title, indexed.base.issues
    average = currency.of(title.groups)[:, None]
    has_total = TOTAL in currency.audiences and TOTAL in title.groups
    # With nothing to go on, a total is an average issue and a group follows its total.
    fallback = np.nan_to_num(index.estimate[0], nan=1) if has_total else 1.0
    start = np.where(np.isnan(index.estimate) & ~np.isnan(average), fallback, index.estimate)
    mean = start[:, base].mean(1, keepdims=True) if released is None or base.any() else released.mean_index
    audience = average * start / mean

    final, raked = start.copy(), np.zeros_like(start)
    if has_total:
        totals = _issue_totals(title, audience[0], released)
        for part in title.breakdowns[1:]:
            if not np.isnan(average[part]).any():
                # Group factors come from this week's own totals: frozen ones may be on several currencies.
                own = _raked(np.maximum(start[part], LEAST_INDEX), average[part], audience[0], base)
                audience[part] = own * ratio(totals, audience[0])
                final[part] = np.where(average[part] > 0, ratio(audience[part], average[part]), start[part])
                raked[part] = np.where(average[part] > 0, np.abs(ratio(own, average[part]) - start[part]), 0)

    scale = np.where((start > 0) & (final > 0), ratio(final, start), 1)
    moved = Interval(final, np.minimum(index.low * scale, final), np.maximum(index.high * scale, final))
    people = np.where(final > 0, ratio(audience, final), average)
    return Reconciled(moved, with_tie_errors(moved.scaled(people), currency, title.groups), raked)


def with_tie_errors(audience: Interval, currency: Currency | None, groups: tuple[Group, ...]) -> Interval:
    """Wider for the series whose currency was itself estimated."""
    if currency is None or not currency.errors:
        return audience
    middle = audience.estimate
    margin = NORMAL_95 * np.array([[currency.errors.get(group, 0)] for group in groups]) * middle
    below, above = (np.hypot(end - middle, margin) for end in (audience.low, audience.high))
    return Interval(middle, np.maximum(middle - below, 0), middle + above)


def _issue_totals(title: Title, totals: FloatArray, released: Released | None) -> FloatArray:
    """A breakdown that is new this week has to add up to the totals already published."""
    if released is None:
        return totals
    place = np.searchsorted(released.dates, title.dates).clip(max=len(released.dates) - 1)
    frozen = (released.dates[place] == title.dates) & ~np.isnan(released.audiences[place])
    return np.where(frozen, released.audiences[place], totals)


def _raked(index: FloatArray, average: FloatArray, totals: FloatArray, base: BoolArray) -> FloatArray:
    """Groups × issues. The base is raked both ways; other issues take its group factors and meet their own totals."""
    audience = average * index
    if totals[base].any():
        seed = audience[:, base]
        group, issue = np.indices(seed.shape).reshape(2, -1)
        margins = [Margin(group, average[:, 0] / average.sum() * totals[base].sum()), Margin(issue, totals[base])]
        raked = rake(seed.ravel(), margins).weights.reshape(seed.shape)
        largest = totals[base].argmax()  # every issue has the same group factors, unless its total is zero
        audience *= ratio(raked[:, [largest]], seed[:, [largest]])
    return audience * ratio(totals, audience.sum(0))
