"""A schedule of insertions: the gross audience delivered against the plan, and when it arrives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.analyses.pace import built_share, observed_curve
from audiencekit.readership.labels import ISSUE, SERIES, describe
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.methods.weighting import Curves
from audiencekit.readership.release.stored import curve_from
from audiencekit.readership.schedules.guarantees import shortfalls
from audiencekit.readership.schedules.insertions import ENDS, TO_COME
from audiencekit.stats.arrays import FloatArray

VIEWS = ("insertion", "title", "total", "week", "frequency")


def by_insertion(rows: pl.DataFrame) -> pl.DataFrame:
    delivered, forecast = ([f"{name}_gross{end}" for end in ENDS] for name in ("delivered", "forecast"))
    listing = _rates(rows.select(*ISSUE, "insertions", "status", "flag", "cost", "planned_gross", *delivered))
    listing = listing.hstack(rows.select(forecast))
    if rows["guaranteed"].is_null().all():
        return listing
    # Where only some of a title's rows have a figure, it is for all of them together.
    own = pl.when(pl.col("guaranteed").is_not_null().all().over(SERIES)).then("guaranteed")
    each = _guarantees(rows.with_row_index("row").with_columns(own), [*SERIES, "row"])
    return listing.hstack(each.drop(*SERIES, "row"))


def _guarantees(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """A final issue's figure is what a guarantee is settled on, so only the other issues leave any doubt."""
    final = pl.col("status") == "final"
    rows = rows.with_columns(
        pl.coalesce(f"delivered_gross{end}", f"forecast_gross{end}").alias(f"open{end}") for end in ENDS
    )
    sums = rows.group_by(keys, maintain_order=True).agg(
        guaranteed=pl.when(pl.col("guaranteed").is_not_null().any()).then(pl.sum("guaranteed")),
        settled=pl.when(pl.col("open").is_not_null().all()).then(pl.col("open").filter(final).sum()),
        next_issue=pl.mean("next_issue"),
    )
    doubtful = summed(rows.filter(~final), keys, "open")
    return shortfalls(sums.join(doubtful, on=keys, how="left", nulls_equal=True, maintain_order="left"))


def totals(rows: pl.DataFrame, keys: list[str], guarantee: float | None = None) -> pl.DataFrame:
    """Sums over the measured insertions, and a forecast for the rest, apart for each target group."""
    measured = pl.col("status") != TO_COME
    sums = rows.group_by(keys, maintain_order=True).agg(
        insertions=pl.col("insertions").filter(measured).sum(),
        provisional=pl.col("insertions").filter(pl.col("status") == "provisional").sum(),
        to_come=pl.col("insertions").filter(~measured).sum(),
        # A total that left out the insertions with no price would understate the cost per thousand.
        cost=pl.when(pl.col("cost").filter(measured).is_not_null().all()).then(pl.col("cost").filter(measured).sum()),
        planned_gross=pl.col("planned_gross").filter(measured).sum(),
        delivered_gross=pl.sum("delivered_gross"),
    )
    delivered = summed(rows.filter(measured), keys, "delivered_gross").drop("delivered_gross")
    sums = _rates(sums.join(delivered, on=keys, how="left", nulls_equal=True, maintain_order="left"))
    forecast = summed(rows.filter(~measured), keys, "forecast_gross")
    sums = sums.join(forecast, on=keys, how="left", nulls_equal=True, maintain_order="left")
    if guarantee is not None:
        rows = rows.with_columns(guaranteed=pl.when(pl.int_range(pl.len()) == 0).then(float(guarantee)).otherwise(0))
    covered = rows.filter(pl.col("guaranteed").is_not_null().any().over(SERIES))
    if covered.is_empty():
        return sums
    return sums.join(_guarantees(covered, keys), on=keys, how="left", nulls_equal=True, maintain_order="left")


def summed(rows: pl.DataFrame, keys: list[str], name: str) -> pl.DataFrame:
    """A figure's sum and interval. What a title's issues have in common adds up, and their other errors offset."""
    figure, shared, ends = pl.col(name), pl.col("shared"), [f"{name}_low", f"{name}_high"]
    own = [key for key in keys if key not in ISSUE]
    margins = (_strict_sum(pl.col(end) - figure) for end in ends)
    issues = rows.group_by(*ISSUE, *own).agg(_strict_sum(figure), *margins, shared.first()).sort(ISSUE)
    variances = (_strict_sum(end * shared.sqrt()) ** 2 + (end**2 * (1 - shared)).sum() for end in map(pl.col, ends))
    titles = issues.group_by(*SERIES, *own, maintain_order=True).agg(_strict_sum(figure), *variances)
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
    measured = rows.filter(pl.col("status") != TO_COME)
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
