"""Every title of one run, each under the options and the earlier release that apply to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.readership.inputs.currency import Editions
from audiencekit.readership.labels import SERIES, TOTAL, Group, describe, in_order
from audiencekit.readership.methods.base import with_history
from audiencekit.readership.methods.breaks import Break, BreakSearch, without_breaks
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.methods.weighting import Weighting
from audiencekit.readership.options import Restatement
from audiencekit.readership.release.footing import choose_footing
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Period, Title, Unestimable
from audiencekit.readership.waves.targets import Ties
from audiencekit.record import Dropped, Record


@dataclass(frozen=True)
class Run:
    method: str
    weighting: Weighting
    period: Period | None
    restatement: Restatement
    final_weeks: dict[str, int]
    closed: set[str]
    currencies: dict[str, Editions]
    released: dict[str, Released]
    search: BreakSearch
    ties: Ties | None

    def estimate(
        self, readings: pl.DataFrame, source: str
    ) -> tuple[list[TitleEstimate], pl.DataFrame, list[Break], Record]:
        """The titles that can be estimated, the series that cannot, the breaks, and what was done on the way."""
        titles, estimates, skipped, late = [], [], [], 0
        remarks = defaultdict(list)
        for (name,), rows in sorted(readings.partition_by("title", as_dict=True).items()):
            try:
                titles.append(self._title(name, rows))
                late += len(rows) - int(titles[-1].weeks.sum())
            except Unestimable as reason:
                skipped.append((name, TOTAL, str(reason)))
        breaks, record = self.search.settle([with_history(each, self.released.get(each.name)) for each in titles])
        for as_read in titles:
            name, title = as_read.name, without_breaks(as_read, breaks)
            try:
                whole, released = name in self.restatement.titles, self.released.get(name)
                footing = choose_footing(title, self.currencies.get(name), self.period, released, whole)
                if self.ties and footing.currency:
                    footing = replace(
                        footing, currency=self.ties.tied(footing.currency, title, footing.period, released)
                    )
                estimate = TitleEstimate.of(
                    title, self.method, self.weighting, footing.period, footing.currency, self._binding(title)
                )
            except Unestimable as reason:
                skipped.append((name, TOTAL, str(reason)))
                continue
            estimates.append(estimate)
            remarks[footing.remark].append(name)
            record += footing.currency.record if footing.currency else Record()
            groups = zip(estimate.title.groups, estimate.has_base, strict=True)
            skipped += [(name, g, "no readers in the base period") for g, ok in groups if not ok and g in title.groups]

        reasons = [f"{describe(name, group)}: {reason}" for name, group, reason in skipped]
        if not estimates:
            why = listed(reasons, 3) or "No issue has been surveyed for a whole week"
            raise InputError(f"No title of the readings ({source}) can be estimated. {why}.")
        record = replace(record, adjustments=tuple(dict.fromkeys(record.adjustments))) + Record(
            dropped=Dropped.some(source, late, "readings after their title's final week"),
            warnings=(
                *_not_estimated(reasons),
                *_no_final_issues(estimates),
                *(f"{remark}: {listed(names)}." for remark, names in remarks.items() if remark),
            ),
        )
        return estimates, _skipped_frame(skipped), breaks, record

    def _title(self, name: str, rows: pl.DataFrame) -> Title:
        editions, released = self.currencies.get(name), self.released.get(name)
        week = self.final_weeks.get(name) or (editions.final_week if editions else None)
        title = Title.of(rows, week or (released.final_week if released else None))
        if name in self.closed:
            return replace(title, final=np.ones_like(title.final))
        if released is None or (name in self.restatement.titles and title.final_week != released.final_week):
            return title
        return replace(title, final=title.final | np.isin(title.dates, released.dates))

    def _binding(self, title: Title) -> Released | None:
        """The earlier release, unless a restatement refits every one of its figures."""
        if (released := self.released.get(title.name)) is None:
            return None
        if title.name not in self.restatement.titles:
            return released.reopened(self.restatement.dates(title.name))
        return None if np.isin(released.dates, title.dates).all() else released.reopened(released.dates)


def _skipped_frame(skipped: Sequence[tuple[str, Group, str]]) -> pl.DataFrame:
    rows = [(name, *group, reason) for name, group, reason in skipped]
    return in_order(pl.DataFrame(rows, dict.fromkeys([*SERIES, "reason"], pl.String), orient="row"))


def _not_estimated(reasons: list[str]) -> list[str]:
    return [f"Not estimated: {listed(reasons, 5)}."] if reasons else []


def _no_final_issues(estimates: Sequence[TitleEstimate]) -> list[str]:
    young = [each.title.name for each in estimates if each.indexed.base.issues.any() and not each.title.final.any()]
    note = "Until two of its issues are final, a title's are all provisional and indexed to their own average"
    return [f"{note}: {listed(young)}."] if young else []
