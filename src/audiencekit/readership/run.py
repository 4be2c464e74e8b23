"""Every title of one run, each under the options and the earlier release that apply to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.readership.base import Period, Released
from audiencekit.readership.currency import Currency
from audiencekit.readership.estimate import TitleEstimate
from audiencekit.readership.labels import SERIES, TOTAL, Group, describe, in_order
from audiencekit.readership.title import Title, Unestimable
from audiencekit.readership.weighting import Weighting
from audiencekit.record import Dropped, Record


@dataclass(frozen=True)
class Run:
    method: str
    weighting: Weighting
    period: Period | None
    restate: bool
    final_weeks: dict[str, int]
    currencies: dict[str, Currency]
    released: dict[str, Released]

    def estimate(self, readings: pl.DataFrame, source: str) -> tuple[list[TitleEstimate], pl.DataFrame, Record]:
        """The titles that can be estimated, the series that cannot, and what was done on the way."""
        estimates, skipped, late = [], [], 0
        for (name,), rows in sorted(readings.partition_by("title", as_dict=True).items()):
            try:
                title = Title.of(rows, self._final_week(name))
                late += len(rows) - int(title.weeks.sum())
                estimate = TitleEstimate.of(
                    title, self.method, self.weighting, self.period, self.currencies.get(name), self._binding(title)
                )
            except Unestimable as reason:
                skipped.append((name, TOTAL, str(reason)))
                continue
            estimates.append(estimate)
            groups = zip(estimate.title.groups, estimate.has_base, strict=True)
            skipped += [(name, g, "no readers in the base period") for g, ok in groups if not ok and g in title.groups]

        reasons = [f"{describe(name, group)}: {reason}" for name, group, reason in skipped]
        if not estimates:
            raise InputError(f"No title of the readings ({source}) can be estimated. {listed(reasons, 3)}.")
        record = Record(
            dropped=Dropped.some(source, late, "readings after their title's final week"),
            adjustments=_adjustments(estimates),
            warnings=(*_not_estimated(reasons), *_no_final_issues(estimates)),
        )
        return estimates, _skipped_frame(skipped), record

    def _final_week(self, name: str) -> int | None:
        currency, released = self.currencies.get(name), self.released.get(name)
        stated = self.final_weeks.get(name) or (currency.final_week if currency else None)
        if released is None:
            return stated
        if stated not in (None, released.final_week) and not self.restate:
            raise InputError(
                f"The final week of {describe(name)} is {stated}, but its figures were made final at week "
                f"{released.final_week}. Keep that week, or restate."
            )
        return stated or released.final_week

    def _binding(self, title: Title) -> Released | None:
        """The earlier release, unless a restatement is free to choose the base afresh."""
        released = self.released.get(title.name)
        if released is None or not self.restate:
            return released
        # Figures that cannot be refitted stay on the old base, so the refitted ones stay with them.
        afresh = self.period or title.final_week != released.final_week or np.isin(released.dates, title.dates).all()
        return None if afresh else replace(released, audiences=np.full_like(released.audiences, np.nan))


def _skipped_frame(skipped: Sequence[tuple[str, Group, str]]) -> pl.DataFrame:
    rows = [(name, *group, reason) for name, group, reason in skipped]
    return in_order(pl.DataFrame(rows, dict.fromkeys([*SERIES, "reason"], pl.String), orient="row"))


def _not_estimated(reasons: list[str]) -> list[str]:
    return [f"Not estimated: {listed(reasons, 5)}."] if reasons else []


def _no_final_issues(estimates: Sequence[TitleEstimate]) -> list[str]:
    young = [each.title.name for each in estimates if each.indexed.base.issues.any() and not each.title.final.any()]
    note = "Until two of its issues are final, a title's are all provisional and indexed to their own average"
    return [f"{note}: {listed(young)}."] if young else []


def _adjustments(estimates: Sequence[TitleEstimate]) -> tuple[str, ...]:
    filled = sum(int((np.isnan(each.title.shares) & ~np.isnan(each.indexed.filled)).sum()) for each in estimates)
    note = f"{filled:,} missing readings of final issues were filled from issue and week means, for the raw index."
    return (note,) if filled else ()
