"""A schedule of insertions: the gross audience delivered against the plan, and when it arrives."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.readership.course import issues_to_come
from audiencekit.readership.estimate import TitleEstimate
from audiencekit.readership.frames import Cells, gather
from audiencekit.readership.labels import ISSUE, SERIES, Group, describe, read_labels, refuse_first, spelt_like
from audiencekit.readership.lifetimes import with_names
from audiencekit.readership.pace import built_share, observed_curve
from audiencekit.readership.stored import curve_from, former_titles
from audiencekit.readership.weighting import Curves
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import Table, TableLike, read_table
from audiencekit.tables.units import PEOPLE_IN

GROSS_NOTE = "Gross audiences count a reader once for each insertion. These data cannot give net reach."
VIEWS = ("insertion", "title", "total", "week")
_ENDS = ("", "_low", "_high")
_TO_COME = "to come"


def insertions(
    source: TableLike, issues: pl.DataFrame, estimates: Sequence[TitleEstimate], closed: Collection[str]
) -> pl.DataFrame:
    """Each row of the schedule with its issue's audience, or its forecast if it is later than the title's last."""
    if issues["audience"].null_count() == len(issues):
        raise InputError("A schedule needs audiences in people. Give the currency too.")
    optional = ["breakdown", "group", "insertions", "planned", "cost"]
    table = read_table(source, "schedule", ["title", "issue_date"], optional)
    if not len(table):
        raise InputError(f"{table.name} has no insertions. Give a row for each title and issue_date.")
    rows = with_names(spelt_like(read_labels(table), issues), former_titles(issues)).with_columns(
        issue_date=table.dates("issue_date", required=True),
        **{name: _amounts(table, name) for name in optional[2:]},
    )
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
    refuse_first(table, "issue_date", rows["status"].is_null() & rows["title"].is_in(closed), "That title has closed.")

    count = pl.col("insertions").fill_null(1)
    return _with_model(rows, estimates).with_columns(
        *(count.mul(pl.col(f"audience{end}")).alias(f"delivered_gross{end}") for end in _ENDS),
        *(count.mul(pl.col(f"audience{end}_ahead")).alias(f"forecast_gross{end}") for end in _ENDS),
        insertions=count.cast(pl.Int64),
        status=pl.col("status").fill_null(_TO_COME),
        planned_gross=pl.coalesce("planned", count * pl.coalesce("average_audience", "latest_average")),
    )


def _with_model(rows: pl.DataFrame, estimates: Sequence[TitleEstimate]) -> pl.DataFrame:
    """With the forecasts, and the share of each figure's variance that its title's other issues have too."""
    ahead = dict(rows.group_by("title").agg(pl.col("issue_date").filter(pl.col("status").is_null()).unique()).rows())
    bought = [estimate for estimate in estimates if estimate.title.name in ahead] or estimates[:1]

    def forecasts(estimate: TitleEstimate) -> Cells:
        return issues_to_come(estimate, np.array(ahead.get(estimate.title.name, []), "datetime64[D]"))

    def measured(estimate: TitleEstimate) -> Cells:
        return estimate.measured, {"issue_date": estimate.title.dates, "shared": estimate.model.shared}

    for cells in (measured, forecasts):
        found = gather(bought, cells, "Fitting titles")
        rows = rows.join(found, on=ISSUE, how="left", nulls_equal=True, maintain_order="left", suffix="_ahead")
    return rows.with_columns(shared=pl.coalesce("shared", "shared_ahead", 1))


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


def by_insertion(rows: pl.DataFrame) -> pl.DataFrame:
    delivered, forecast = ([f"{name}_gross{end}" for end in _ENDS] for name in ("delivered", "forecast"))
    listing = _rates(rows.select(*ISSUE, "insertions", "status", "flag", "cost", "planned_gross", *delivered))
    return listing.hstack(rows.select(forecast))


def totals(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Sums over the measured insertions, and a forecast for the rest, apart for each target group."""
    measured = pl.col("status") != _TO_COME
    sums = rows.group_by(keys, maintain_order=True).agg(
        insertions=pl.col("insertions").filter(measured).sum(),
        provisional=pl.col("insertions").filter(pl.col("status") == "provisional").sum(),
        to_come=pl.col("insertions").filter(~measured).sum(),
        # A total that left out the insertions with no price would understate the cost per thousand.
        cost=pl.when(pl.col("cost").filter(measured).is_not_null().all()).then(pl.col("cost").filter(measured).sum()),
        planned_gross=pl.col("planned_gross").filter(measured).sum(),
        delivered_gross=pl.sum("delivered_gross"),
    )
    delivered = _summed(rows.filter(measured), keys, "delivered_gross").drop("delivered_gross")
    sums = _rates(sums.join(delivered, on=keys, how="left", nulls_equal=True, maintain_order="left"))
    forecast = _summed(rows.filter(~measured), keys, "forecast_gross")
    return sums.join(forecast, on=keys, how="left", nulls_equal=True, maintain_order="left")


def _summed(rows: pl.DataFrame, keys: list[str], name: str) -> pl.DataFrame:
    """A figure's sum and interval. What a title's issues have in common adds up, and their other errors offset."""
    figure, shared, ends = pl.col(name), pl.col("shared"), [f"{name}_low", f"{name}_high"]
    margins = (_strict_sum(pl.col(end) - figure) for end in ends)
    issues = rows.group_by(ISSUE).agg(_strict_sum(figure), *margins, shared.first()).sort(ISSUE)
    variances = (_strict_sum(end * shared.sqrt()) ** 2 + (end**2 * (1 - shared)).sum() for end in map(pl.col, ends))
    titles = issues.group_by(SERIES, maintain_order=True).agg(_strict_sum(figure), *variances)
    sums = titles.group_by(keys).agg(_strict_sum(figure), *(_strict_sum(pl.col(end)).sqrt() for end in ends))
    return sums.with_columns(-pl.col(ends[0]) + figure, pl.col(ends[1]) + figure)


def _strict_sum(values: pl.Expr) -> pl.Expr:
    return pl.when(values.is_not_null().all()).then(values.sum())


def _rates(rows: pl.DataFrame) -> pl.DataFrame:
    def over(top: pl.Expr, bottom: str) -> pl.Expr:
        return pl.when(pl.col(bottom) > 0).then(top / pl.col(bottom))

    thousands = 1000 * pl.col("cost")
    return rows.with_columns(
        delivery_index=over(100 * pl.col("delivered_gross"), "planned_gross"),
        planned_cpm=over(thousands, "planned_gross"),
        cpm=over(thousands, "delivered_gross"),
        cpm_low=over(thousands, "delivered_gross_high"),
        cpm_high=over(thousands, "delivered_gross_low"),
    )


def by_week(rows: pl.DataFrame, estimates: Sequence[TitleEstimate], curves: Curves | None) -> pl.DataFrame:
    """Each target group's gross audience by calendar week, with the plan spread by the average issue's curve."""
    measured = rows.filter(pl.col("status") != _TO_COME)
    bought = set(measured["title"])
    by_title = {each.title.name: (each, observed_curve(each)) for each in estimates if each.title.name in bought}
    built = (_built(row, by_title, curves) for row in measured.iter_rows(named=True))
    shares = [[np.diff(curve, prepend=0).tolist() for curve in pair] for pair in built]
    kinds = dict.fromkeys(("usual", "own"), pl.List(pl.Float64))
    weeks = (
        measured.hstack(pl.DataFrame(shares, kinds, orient="row"))
        .with_columns(week=pl.int_ranges(pl.col("own").list.len()))
        .explode("usual", "own", "week")
        .with_columns(week_start=pl.col("issue_date").dt.truncate("1w") + pl.duration(weeks="week"))
    )
    target = ["breakdown", "group"]
    sums = weeks.group_by(*target, "week_start").agg(
        planned_gross=(pl.col("planned_gross") * pl.col("usual")).sum(),
        delivered_gross=(pl.col("delivered_gross") * pl.col("own")).sum(),
    )
    # Weeks in which nothing is delivered get a row too, so that the running totals can be charted.
    calendar = sums.group_by(target).agg(week_start=pl.date_range(pl.min("week_start"), pl.max("week_start"), "1w"))
    gross = pl.col("planned_gross", "delivered_gross")
    full = calendar.explode("week_start").join(sums, on=[*target, "week_start"], how="left", nulls_equal=True)
    full = full.sort(*target, "week_start").with_columns(gross.fill_null(0))
    return full.with_columns(gross.cum_sum().over(target).name.prefix("cumulative_"))


def _built(
    row: dict[str, Any], observed: dict[str, tuple[TitleEstimate, FloatArray]], curves: Curves | None
) -> tuple[FloatArray, FloatArray]:
    """The share of the audience built by each week, for the title's average issue and for this one."""
    if curves is not None:
        return curves.of(row["title"]), curves.of(row["title"])
    usual, slope = curve_from(row["base_curve"], row["final_week"]), 0.0
    if row["title"] in observed:
        estimate, averages = observed[row["title"]]
        # A group with no readers in the sample builds like the title's first measured series.
        measured = [int(series) for series in np.flatnonzero(estimate.has_base)]
        own = (series for series in measured if estimate.title.groups[series] == (row["breakdown"], row["group"]))
        series = next(own, measured[0])
        usual = averages[series]
        slope = estimate.model.pace.estimate[series, estimate.title.dates == np.datetime64(row["issue_date"])].sum()
    built = built_share(np.array([usual, usual * np.arange(1, len(usual) + 1) ** slope]))
    if np.isnan(built).any():
        raise InputError(f"{describe(row['title'])} has no accumulation curve of its own. Give a curve.")
    return built[0], built[1]
