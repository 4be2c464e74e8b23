"""What an earlier release fixed for one title."""

import datetime as dt
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audiencekit.readership.inputs.currency import Currency
from audiencekit.readership.labels import SERIES, Group
from audiencekit.readership.release.stored import IS_FINAL, curve_from
from audiencekit.readership.title import DateArray, Period, within
from audiencekit.stats.arrays import FloatArray


@dataclass(frozen=True)
class Released:
    final_week: int
    start: dt.date  # of the latest base
    end: dt.date
    count: int
    period: Period | None  # that the base was chosen by, if one was stated
    currency: Currency | None
    dates: DateArray  # of the final issues
    audiences: FloatArray  # of the final issues' totals, NaN where there was none
    mean_index: float  # of the total over the base, which is not quite 1 under the paper's rule
    latest: dict[Group, str | None]  # each series' curve on the latest base
    rows: pl.DataFrame  # the final ones

    @classmethod
    def of(cls, rows: pl.DataFrame) -> "Released":
        """From one title's rows by date. Those frozen earlier may be on an older base than the latest issue's."""
        last = rows.row(-1, named=True)
        start, end, count = last["base_start"], last["base_end"], last["base_issues"]
        period = (last["period_start"], last["period_end"]) if last["period_start"] else None
        current = rows.filter(base_start=start, base_end=end).unique(SERIES, keep="last")
        final = rows.filter(IS_FINAL)
        totals = final.group_by("issue_date", maintain_order=True).agg(
            pl.col("audience", "index", "base_start", "base_end").filter(pl.col("breakdown").is_null()).first()
        )
        indices = totals.filter(pl.col("issue_date").is_between(start, end), base_start=start, base_end=end)["index"]
        return cls(
            last["final_week"],
            start,
            end,
            count,
            period,
            _currency(rows.filter(issue_date=last["issue_date"]), period),
            dates=totals["issue_date"].to_numpy(),
            audiences=totals["audience"].to_numpy(),
            mean_index=float(indices.sum()) / count / 100 if indices.count() == count and indices.sum() else 1.0,
            latest={Group(*row[:2]): row[2] for row in current.select("breakdown", "group", "base_curve").iter_rows()},
            rows=final,
        )

    def base_dates(self, period: Period | None) -> DateArray:
        """The final issues of a period, or else of the latest base."""
        return self.dates[within(self.dates, period or (self.start, self.end))]

    def is_base(self, dates: DateArray) -> bool:
        return len(dates) == self.count and (dates[0].item(), dates[-1].item()) == (self.start, self.end)

    def weeks(self, groups: tuple[Group, ...], dates: DateArray, most: int) -> FloatArray:
        """How many readings of each series lay behind these issues, counting up to `most` for each."""
        sums = self._of(dates).group_by("breakdown", "group").agg(pl.col("weeks").clip(0, most).sum())
        counts = {Group(*row[:2]): row[2] for row in sums.iter_rows()}
        return np.array([counts.get(group, 0) for group in groups], float)

    def curves(self, groups: tuple[Group, ...], dates: DateArray, weeks: int) -> FloatArray:
        """Series × weeks: the average readings of these final issues, which the readings need no longer have."""
        if self.is_base(dates):
            return np.array([curve_from(self.latest.get(group), weeks) for group in groups])
        # An issue's readings were its raw index times the curve of the base that it was frozen on.
        parts = self._of(dates).drop_nulls(["raw_index", "base_curve"])
        sums = parts.group_by("breakdown", "group", "base_curve", maintain_order=True).agg(
            pl.sum("raw_index"), pl.len()
        )
        total, count = np.zeros((2, len(groups), weeks))
        for breakdown, group, text, indices, issues in sums.iter_rows():
            if (breakdown, group) in groups:
                curve, place = curve_from(text, weeks), groups.index((breakdown, group))
                total[place] += np.nan_to_num(curve) * indices / 100
                count[place] += issues * ~np.isnan(curve)
        return total / np.where(count > 0, count, np.nan)

    def reopened(self, dates: DateArray) -> "Released":
        """With these issues' totals free to move."""
        return replace(self, audiences=np.where(np.isin(self.dates, dates), np.nan, self.audiences))

    def _of(self, dates: DateArray) -> pl.DataFrame:
        return self.rows.filter(np.isin(self.rows["issue_date"].to_numpy(), dates))


def released_titles(previous: pl.DataFrame) -> dict[str, Released]:
    """For each title that has final figures."""
    titles = previous.filter(IS_FINAL.any().over("title")).sort("issue_date", *SERIES).partition_by("title")
    return {rows["title"][0]: Released.of(rows) for rows in titles}


def _currency(issue: pl.DataFrame, period: Period | None) -> Currency | None:
    """The one that an issue's rows were given."""
    rows = issue.drop_nulls("average_audience")
    audiences = {Group(*row[:2]): row[2] for row in rows.select("breakdown", "group", "average_audience").iter_rows()}
    copies = (rows["audience"] / rows["readers_per_copy"]).drop_nulls().drop_nans()
    return Currency(audiences, next(iter(copies), None), period) if audiences else None
