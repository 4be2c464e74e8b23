"""The currency and base period that a title's new figures stand on."""

from dataclasses import dataclass

import numpy as np

from audiencekit.errors import InputError
from audiencekit.readership.inputs.currency import Currency, Editions
from audiencekit.readership.labels import Group, describe
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import DateArray, Period, Title, within

LEAST_CHANGE = 1e-4  # of a currency, as a share of it; less is what rounding in a spreadsheet does
MOST_REVISION = 0.03  # of a figure that is published again for the same period


@dataclass(frozen=True)
class Footing:
    currency: Currency | None
    period: Period | None  # with none, the base is the earlier release's, or else all final issues
    remark: str = ""  # what a user should know of it, to be followed by the titles that it applies to


def choose_footing(
    title: Title, editions: Editions | None, stated: Period | None, released: Released | None, restated: bool
) -> Footing:
    """`stated` is the `base` option, and `restated` is whether all of the title's final figures are refitted."""
    frozen = title.dates[:0] if released is None else released.dates
    issues, final = np.union1d(title.dates, frozen), np.union1d(title.dates[title.final], frozen)
    held, kept = (released.currency, released.period) if released else (None, None)
    periods = editions.periods if editions else []

    # A period none of whose issues is final yet waits, unless there is nothing else to stand on.
    ready = [period for period in periods if period and _spans(period, final)]
    if not ready and None not in periods and held is None:
        ready = [period for period in periods if period and _spans(period, issues)]
    if editions and ready:
        waiting = "The latest currency waits for two final issues of its period, and an earlier one is used"
        if held and kept == ready[0] and not restated and (change := _change(held, editions.of(kept), MOST_REVISION)):
            raise InputError(
                f"The currency of {describe(title.name, change[0])} has gone from {change[1]:,.0f} to "
                f"{change[2]:,.0f} for the same issues, {kept[0]} to {kept[1]}. If it is a new survey's, give its own "
                f'"start" and "end". If it corrects the old figure, give --restate-only "{title.name}".'
            )
        return Footing(editions.of(ready[0]), ready[0], waiting * (ready[0] != periods[0]))

    remark = ""
    if stated and not _spans(stated, issues):
        stated, remark = None, "The base period has fewer than two of their issues, so these titles have their own base"
    if editions is None or None not in periods:
        if held and not (restated and editions is None):
            return Footing(held, kept, "The currency has no usable row, so the previous release's stays in use")
        if editions:
            remark = (
                "The currency's period has fewer than two measured issues, so there are indices only. "
                "Blank its start and end to take it as the average of the issues measured"
            )
        currency = None
    else:
        currency = editions.of(None)
    if released is None:
        return Footing(currency, stated, remark)

    base = kept or (released.start, released.end)
    known = issues if kept else final
    moved = stated is not None and bool((within(known, stated) != within(known, base)).any())
    if currency and held is None:
        # Nothing has been sold on the old base, which for a launch is just its first two issues.
        return Footing(currency, stated or kept or (final[0].item(), final[-1].item()), remark)
    if currency and held and (change := _change(held, currency, LEAST_CHANGE)):
        afresh = kept is None and np.isin(frozen, title.dates).all()
        if not (moved or (restated and (stated or afresh))):
            raise InputError(
                f"The currency of {describe(title.name, change[0])} has gone from {change[1]:,.0f} to "
                f"{change[2]:,.0f}, and its period is not known. On the old base, {base[0]} to {base[1]}, a rise or "
                'fall would be counted twice. Add columns "start" and "end": the issues that the figure describes.'
            )
    return Footing(currency, stated or kept, remark)


def _spans(period: Period, dates: DateArray) -> bool:
    return bool(within(dates, period).sum() >= 2)


def _change(before: Currency, now: Currency, least: float) -> tuple[Group, float, float] | None:
    pairs = ((group, before.audiences.get(group, people), people) for group, people in now.audiences.items())
    return next((pair for pair in pairs if abs(pair[2] - pair[1]) > max(least * pair[1], 1)), None)
