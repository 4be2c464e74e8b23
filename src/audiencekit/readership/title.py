"""One title's readings as series × issues × weeks, with its calendar."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.readership.labels import TOTAL, Group
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray

DateArray = NDArray[np.datetime64]
Period = tuple[dt.date, dt.date]

YEAR = 365.25
LONGEST_PAUSE = 26  # weeks
MOST_ISSUES = 3_000
MOST_WORK = 10_000_000  # series × issues × weeks², which is what the fit's memory grows with


class Unestimable(Exception):
    """Why one title has no estimate. The other titles go on."""


@dataclass(frozen=True)
class Title:
    name: str
    groups: tuple[Group, ...]  # one for each series: the total first, and each breakdown's groups together
    dates: DateArray  # of the issues, rising
    shares: FloatArray  # NaN where not measured
    sizes: FloatArray  # effective sample sizes, zero where not measured
    final: BoolArray  # of each issue
    break_errors: FloatArray | None = None  # breaks × issues: the doubt about the log of what was taken out

    @classmethod
    def of(cls, readings: pl.DataFrame, final_week: int | None) -> "Title":
        """From one title's rows. Readings past the final week are left out."""
        labels = readings.select("breakdown", "group")
        groups = labels.unique().sort("breakdown", "group")
        series = labels.join(groups.with_row_index(), on=labels.columns, nulls_equal=True, maintain_order="left")
        dates, issue = np.unique(readings["issue_date"].to_numpy(), return_inverse=True)
        cell = (series["index"].to_numpy(), issue, readings["week"].to_numpy() - 1)
        shape = (len(groups), len(dates), max(int(cell[2].max()) + 1, final_week or 0))
        if shape[1] > MOST_ISSUES or shape[0] * shape[1] * shape[2] ** 2 > MOST_WORK:
            raise Unestimable("too large, at {:,} series × {:,} issues × {} weeks: give fewer at a time".format(*shape))
        shares, sizes = np.full(shape, np.nan), np.zeros(shape)
        shares[cell], sizes[cell] = readings["read"].to_numpy(), readings["sample_size"].to_numpy()

        measured = sizes.sum(0) > 0
        weeks = np.arange(1, shape[2] + 1)
        starts = _calendar_weeks(dates)
        if _counts_calendar_weeks(measured, starts):
            raise Unestimable('its "week" rises with the issue date, like a week of the year: count from publication')
        final_week = final_week or _usual_last_week(measured, starts[:, None] + weeks)
        last = (measured * weeks)[:, :final_week].max(1)
        days = dates.astype(np.int64)
        surveyed = _surveyed_to(days, days + 7 * (measured * weeks).max(1))
        final = _final(days + 7 * final_week <= surveyed, last, final_week)
        names = tuple(Group(*row) for row in groups.iter_rows())
        kept = np.flatnonzero(last)
        cells = np.s_[:, kept, :final_week]
        return cls(readings["title"][0], names, dates[kept], shares[cells].copy(), sizes[cells].copy(), final[kept])

    @property
    def final_week(self) -> int:
        return int(self.shares.shape[2])

    @property
    def weeks(self) -> IntArray:
        """How many weeks each series of each issue was measured."""
        counts: IntArray = np.count_nonzero(self.sizes, axis=2)
        return counts

    @property
    def starts(self) -> IntArray:
        """Each issue's first survey week, counted from 0, with stretches that no issue spans cut out."""
        steps = np.minimum(np.diff(_calendar_weeks(self.dates)), self.final_week)
        return np.concatenate([[0], np.cumsum(steps)])

    @property
    def breakdowns(self) -> list[slice]:
        """The series of each breakdown. The total counts as one."""
        runs = [list(run) for _, run in groupby(range(len(self.groups)), lambda place: self.groups[place].breakdown)]
        return [slice(run[0], run[-1] + 1) for run in runs]

    def including(self, groups: Iterable[Group]) -> "Title":
        """With a series, never measured, for each of these groups that has none."""
        wanted = sorted({*self.groups, *groups}, key=lambda group: () if group == TOTAL else group)
        places = [wanted.index(group) for group in self.groups]
        shape = (len(wanted), *self.shares.shape[1:])
        shares, sizes = np.full(shape, np.nan), np.zeros(shape)
        shares[places], sizes[places] = self.shares, self.sizes
        return replace(self, groups=tuple(wanted), shares=shares, sizes=sizes)


def within(dates: DateArray, period: Period) -> BoolArray:
    return (dates >= np.datetime64(period[0])) & (dates <= np.datetime64(period[1]))


def years(dates: DateArray) -> FloatArray:
    return dates.astype(np.int64) / YEAR


def _calendar_weeks(dates: DateArray) -> IntArray:
    """Weeks that run from Monday to Sunday. Day 0 was a Thursday."""
    return (dates.astype(np.int64) + 3) // 7


def _surveyed_to(days: IntArray, ends: IntArray) -> IntArray:
    """For each issue, the first day that is not known to have been surveyed. `ends` are those of its own readings."""
    if len(days) > 1 and days[-1] - ends[:-1].max() > 7 * LONGEST_PAUSE:
        # A lone issue so late may have a mistyped year, and figures that become final are frozen.
        return np.append(np.full(len(days) - 1, ends[:-1].max()), ends[-1])
    return np.asarray(ends.max())


def _final(past: BoolArray, last: IntArray, final_week: int) -> BoolArray:
    """An issue dropped in the first half of its run is not final, unless three in a row show that runs are shorter."""
    final = past & (2 * last > final_week)
    for first in np.flatnonzero(past[2:] & (last[2:] == last[1:-1]) & (last[2:] == last[:-2])):
        final[first : first + 3] = True
    return final & (last > 0)


def _usual_last_week(measured: BoolArray, survey_weeks: IntArray) -> int:
    """The last week in which more than half of the issues that could have been measured in it were."""
    issues, fieldwork = measured.sum(0), survey_weeks[measured]
    usual = 2 * issues > (survey_weeks <= fieldwork.max()).sum(0)
    if issues[usual].sum() < 0.9 * issues.sum():
        # More than stray readings lie outside, as when the survey runs only in some weeks. Count just those weeks.
        usual = 2 * issues > np.isin(survey_weeks, fieldwork).sum(0)
    return int(np.flatnonzero(usual if usual.any() else issues)[-1]) + 1


def _counts_calendar_weeks(measured: BoolArray, starts: IntArray) -> bool:
    """Whether each issue's first week is later than the last one's by just the time between them."""
    steps = np.diff(starts)
    in_step = (steps > 0) & (np.diff(measured.argmax(1)) == steps)
    return len(steps) >= 5 and bool(in_step.mean() > 2 / 3)
