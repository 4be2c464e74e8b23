"""A schedule as checked rows, each with its issue's audience or forecast."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.readership.analyses.course import issues_to_come, next_issues
from audiencekit.readership.frames import Cells, gather, shared_errors
from audiencekit.readership.labels import ISSUE, SERIES, Group, describe, read_labels, refuse_first, spelt_like
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.release.lifetimes import with_names
from audiencekit.readership.release.stored import former_titles
from audiencekit.readership.schedules.cover_dates import Covers, with_on_sale_dates
from audiencekit.tables import Table, TableLike, level_key, read_table
from audiencekit.tables.units import PEOPLE_IN

TARGET = ["breakdown", "group"]
ENDS = ("", "_low", "_high")
TO_COME = "to come"


def insertions(
    source: TableLike,
    issues: pl.DataFrame,
    estimates: Sequence[TitleEstimate],
    closed: Collection[str],
    covers: Covers,
    hidden: Collection[str],
) -> pl.DataFrame:
    """Each row of the schedule with its issue's audience, or its forecast if it is later than the title's last.

    Rows of the `hidden` titles are left out.
    """
    if issues["audience"].null_count() == len(issues):
        raise InputError("A schedule needs audiences in people. Give the currency too.")
    optional = ["breakdown", "group", "insertions", "planned", "cost", "guaranteed"]
    table = read_table(source, "schedule", ["title", "issue_date"], optional)
    if not len(table):
        raise InputError(f"{table.name} has no insertions. Give a row for each title and issue_date.")
    others = {level_key(title) for title in hidden}
    shown = pl.Series([level_key(title) not in others for title in table.text("title", required=True)])
    table = table.filter(shown)
    rows = with_names(spelt_like(_labels(table, issues), issues), former_titles(issues)).with_columns(
        issue_date=table.dates("issue_date", required=True),
        **{name: _amounts(table, name) for name in optional[2:]},
        whole=shown.all(),
    )
    rows = with_on_sale_dates(table, rows, issues, covers)
    wrong = (rows["insertions"] % 1 != 0) | (rows["insertions"] > 1e6)
    refuse_first(table, "insertions", wrong, "Give a whole number of insertions, up to a million.")
    latest = issues.drop_nulls("audience").group_by(SERIES).agg(last="issue_date", latest_average="average_audience")
    rows = rows.join(issues, on=ISSUE, how="left", nulls_equal=True, maintain_order="left").join(
        latest.with_columns(pl.col("last", "latest_average").list.last()),
        on=SERIES,
        how="left",
        nulls_equal=True,
        maintain_order="left",
    )
    unknown = rows["audience"].is_null() & (rows["issue_date"] <= rows["last"]).fill_null(True)
    for row in unknown.arg_true().head(1):
        _refuse_unknown(table, row, rows.row(row, named=True), issues)
    stopped = rows["status"].is_null() & rows["title"].is_in(closed)
    refuse_first(table, "issue_date", stopped, "That title has closed, or its readings have long stopped.")

    count = pl.col("insertions").fill_null(1)
    return _with_model(rows, estimates).with_columns(
        *(count.mul(pl.col(f"audience{end}")).alias(f"delivered_gross{end}") for end in ENDS),
        *(count.mul(pl.col(f"audience{end}_ahead")).alias(f"forecast_gross{end}") for end in ENDS),
        insertions=count.cast(pl.Int64),
        people=pl.coalesce("audience", "audience_ahead"),
        next_issue=pl.when(~pl.col("title").is_in(list(closed))).then("next_issue"),
        status=pl.col("status").fill_null(TO_COME),
        planned_gross=pl.coalesce("planned", count * pl.coalesce("average_audience", "latest_average")),
    )


def _labels(table: Table, issues: pl.DataFrame) -> pl.DataFrame:
    """A custom target is its own breakdown, so its name is enough."""
    targets = issues.filter(pl.col("breakdown") == pl.col("group"))["group"].unique()
    return read_labels(table, targets={level_key(name) for name in targets})


def _with_model(rows: pl.DataFrame, estimates: Sequence[TitleEstimate]) -> pl.DataFrame:
    """With the forecasts, and the share of each figure's variance that its title's other issues have too."""
    ahead = dict(rows.group_by("title").agg(pl.col("issue_date").filter(pl.col("status").is_null()).unique()).rows())
    bought = [estimate for estimate in estimates if estimate.title.name in ahead]

    def forecasts(estimate: TitleEstimate) -> Cells:
        return issues_to_come(estimate, np.array(ahead.get(estimate.title.name, []), "datetime64[D]"))

    for cells in (shared_errors, forecasts):
        found = gather(bought, cells, "Fitting titles")
        rows = rows.join(found, on=ISSUE, how="left", nulls_equal=True, maintain_order="left", suffix="_ahead")
    rows = rows.with_columns(shared=pl.coalesce("shared", "shared_ahead", 1), next_issue="latest_average")
    coming = gather(bought, partial(next_issues, weeks=13), "Forecasting").group_by(SERIES).agg(pl.mean("audience"))
    rows = rows.join(coming, on=SERIES, how="left", nulls_equal=True, maintain_order="left", suffix="_next")
    return rows.with_columns(next_issue=pl.coalesce("audience_next", "next_issue"))


def _amounts(table: Table, column: str) -> pl.Series | pl.Expr:
    if not table.has(column):
        return pl.lit(None, pl.Float64)
    return table.numbers(column, 0) * PEOPLE_IN[table.units(column, own=True) or "people"]


def _refuse_unknown(table: Table, row: int, wanted: dict[str, Any], issues: pl.DataFrame) -> None:
    name, titles = wanted["title"], issues["title"].unique().sort()
    if name not in titles:
        table.refuse("title", row, f"It has no estimate.{near_match(name, titles)} Use one of: {listed(titles)}.")
    series = issues.filter(pl.col(label).eq_missing(wanted[label]) for label in SERIES).drop_nulls("audience")
    if series.is_empty():
        group = Group(wanted["breakdown"], wanted["group"])
        problem = f"{describe(name, group)} has no audiences. It needs readings and a row in the currency."
        table.refuse("group" if group.group else "title", row, problem)
    nearest = series.sort((pl.col("issue_date") - wanted["issue_date"]).abs())["issue_date"][0]
    table.refuse("issue_date", row, f"{describe(name)} has no issue of that date. The nearest is {nearest}.")
