"""Section VII over the years: the seasonal pattern, and each issue against the one a year before."""

import numpy as np
import polars as pl
from scipy.special import stdtrit

from audiencekit.readership.labels import SERIES, in_order
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.intervals import Interval

_SEASON_SCHEMA = {
    **dict.fromkeys(SERIES, pl.String),
    **dict.fromkeys(("month", "issues"), pl.Int64),
    **dict.fromkeys(("index", "index_low", "index_high"), pl.Float64),
}
_TWO_YEARS = 728  # days, as 104 weeks


def _with_spacing(table: pl.DataFrame) -> pl.DataFrame:
    """Measured issues by date, with the usual days between those of their series."""
    issues = table.filter(pl.col("raw_index").is_not_null()).sort("issue_date")
    return issues.with_columns(spacing=pl.col("issue_date").diff().dt.total_days().median().over(SERIES))


def seasonality(table: pl.DataFrame) -> pl.DataFrame:
    # Indices on an earlier base have another 100, and the step between the two would pass for a season.
    base = pl.col("base_start", "base_end")
    latest_base = pl.all_horizontal(base == base.last().over(SERIES))
    issues = _with_spacing(table.filter(status="final").sort("issue_date").filter(latest_base))
    days = (pl.col("issue_date").max() - pl.col("issue_date").min()).dt.total_days().over(SERIES)
    rows: list[tuple[object, ...]] = []
    # The last issue is on sale for its own spacing too; a few days' slack allows for short months.
    for labels, series in issues.filter(days + pl.col("spacing") >= _TWO_YEARS - 3).group_by(SERIES):
        months, month, count = np.unique(series["issue_date"].dt.month(), return_inverse=True, return_counts=True)
        if len(series) > len(months) + 1:
            found = _month_effects(month, series["issue_date"].to_physical().to_numpy(), series["raw_index"].to_numpy())
            rows += [(*labels, *row) for row in zip(months, count, found.estimate, found.low, found.high, strict=True)]
    return in_order(pl.DataFrame(rows, _SEASON_SCHEMA, orient="row").fill_nan(None))


def _month_effects(month: IntArray, day: IntArray, index: FloatArray) -> Interval:
    """Month means net of a straight trend, with 100 for their average. Raw indices, as shrinking would flatten them."""
    months = month.max() + 1
    design = np.column_stack([np.eye(months)[month], (day - day.mean()) / 365])
    covariance = np.linalg.pinv(design.T @ design)
    effects = covariance @ design.T @ index
    freedom = len(index) - months - 1
    variance = ((index - design @ effects) ** 2).sum() / freedom
    contrast = np.eye(months) - 1 / months
    margin = stdtrit(freedom, 0.975) * np.sqrt(variance * np.diag(contrast @ covariance[:-1, :-1] @ contrast))
    found = Interval(effects[:-1], effects[:-1] - margin, effects[:-1] + margin)
    return found.scaled(100 / (effects[:-1].mean() or np.nan)).clipped(0, np.inf)


def year_on_year(table: pl.DataFrame) -> pl.DataFrame:
    issues = _with_spacing(table).with_columns(series=pl.struct(SERIES).rank("dense"))
    figures = ["issue_date", "index", "index_low", "index_high", "base_start", "base_end"]
    earlier = issues.select("series", pl.col(figures).name.prefix("earlier_"))
    pairs = issues.with_columns(wanted=pl.col("issue_date").dt.offset_by("-1y")).join_asof(
        earlier,
        left_on="wanted",
        right_on="earlier_issue_date",
        by="series",
        strategy="nearest",
        check_sortedness=False,
    )
    pairs = pairs.filter(
        (pl.col("wanted") - pl.col("earlier_issue_date")).dt.total_days().abs() <= pl.col("spacing").clip(0, 120) / 2,
        pl.col("base_start") == pl.col("earlier_base_start"),
        pl.col("base_end") == pl.col("earlier_base_end"),
    )
    now, then = (
        Interval(*(pairs[f"{name}{end}"].to_numpy() for end in ("", "_low", "_high")))
        for name in ("index", "earlier_index")
    )
    listing = pairs.select(*SERIES, "issue_date", "earlier_issue_date", "status", "index", "earlier_index")
    return in_order(listing.hstack(pl.DataFrame(now.minus(then, 0).columns("change"), nan_to_null=True)))
