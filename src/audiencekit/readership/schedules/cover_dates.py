"""A schedule's cover dates, such as "Mar 2026", as the on-sale dates of their issues."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence

import polars as pl

from audiencekit.errors import listed
from audiencekit.readership.analyses.course import MOST_WEEKS_AHEAD, next_dates
from audiencekit.readership.inputs.attributes import COVER
from audiencekit.tables import Table

_MONTH = re.compile(r"[^\W\d_]{3,}\.?[-/, ]*\d{4}|\d{4}[-/ ]*[^\W\d_]{3,}|\d{4}[-/]\d{1,2}|\d{1,2}[-/]\d{4}")
EARLY_DAYS = 10  # an issue that goes on sale this near to a month's end may bear the next month's date
Covers = Mapping[
    tuple[str, dt.date], Sequence[dt.date]
]  # on-sale dates, by title and the first day of the cover's month


def _month(day: dt.date) -> int:
    return 12 * day.year + day.month


def cover_months(attributes: pl.DataFrame) -> Covers:
    if COVER not in attributes.columns:
        return {}
    months = attributes.drop_nulls(COVER).group_by("title", pl.col(COVER).dt.month_start()).agg("issue_date")
    return {(title, month): days for title, month, days in months.iter_rows()}


def with_on_sale_dates(table: Table, rows: pl.DataFrame, issues: pl.DataFrame, covers: Covers) -> pl.DataFrame:
    """`rows` are the table's, with a month read as its first day."""
    days = rows["issue_date"].to_list()
    for row, (title, text) in enumerate(zip(rows["title"], table.text("issue_date"), strict=True)):
        if _MONTH.fullmatch(text) and len(dates := issues.filter(title=title)["issue_date"].unique().sort().to_numpy()):
            known = [*dates.tolist(), *next_dates(dates, MOST_WEEKS_AHEAD).tolist()]
            days[row] = _on_sale_date(table, row, title, days[row], known, covers)
    return rows.with_columns(issue_date=pl.Series(days, dtype=pl.Date))


def _on_sale_date(
    table: Table, row: int, title: str, month: dt.date, dates: Sequence[dt.date], covers: Covers
) -> dt.date:
    """`dates` are the title's issues, those to come included."""
    fitting = list(covers.get((title, month), ()))
    if not fitting:
        # Covers that are not listed are taken to be as far ahead of their sale as the latest one that is.
        listed_last = max(((cover, days[-1]) for (name, cover), days in covers.items() if name == title), default=None)
        ahead = _month(listed_last[0]) - _month(listed_last[1]) if listed_last else 0
        fitting = [day for day in dates if _month(day) + ahead == _month(month)]
        if not listed_last:
            fitting = [day for day in dates if 0 < (month - day).days <= EARLY_DAYS] + fitting
    if len(fitting) != 1:
        nearest = min(dates, key=lambda day: abs(day - month))
        problem = (
            f'That could be the issue of "{title}" that goes on sale on any of {listed(fitting)}. '
            if fitting
            else f'"{title}" has no issue in that month. The nearest is {nearest}. '
        )
        table.refuse("issue_date", row, f'{problem}Give the on-sale date, or a column "cover_date" in the attributes.')
    return fitting[0]
