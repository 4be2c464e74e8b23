"""The table of issue audiences, which is also the stored release."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from audiencekit.readership.frames import Cells, gather
from audiencekit.readership.labels import ISSUE, SERIES
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.release.stored import (
    AUDIENCE_COLUMNS,
    FEWEST_BASE_ISSUES,
    FORMAT_VERSION,
    SCHEMA,
    curve_text,
    mean_readings,
)

FEWEST_READERS = 50  # in the sample, over an average issue's measured weeks: a raw error of about 14%
FLAGS = ["not measured", "thin base", "few weeks", "short base period", "no currency", ""]


def issue_table(
    estimates: Sequence[TitleEstimate], readings: pl.DataFrame, method: str, weighting: str, *, with_currency: bool
) -> pl.DataFrame:
    """The columns of SCHEMA, and how far `raked` and how many readings `filled` each row. `readings` are as given."""
    table = gather(estimates, lambda estimate: _issues(estimate, with_currency), "Estimating titles")
    curves = pl.DataFrame(
        [
            (estimate.title.name, *group, curve_text(curve))
            for estimate in estimates
            for group, curve in zip(estimate.title.groups, estimate.indexed.base.curve, strict=True)
        ],
        dict.fromkeys([*SERIES, "base_curve"], pl.String),
        orient="row",
    )
    weeks = table.select("title", "final_week").unique()
    means = mean_readings(readings.join(weeks, on="title")).drop("weeks")
    table = table.join(means, on=ISSUE, how="left", nulls_equal=True, maintain_order="left")
    table = table.join(curves, on=SERIES, nulls_equal=True, maintain_order="left").with_columns(
        status=pl.when("final").then(pl.lit("final")).otherwise(pl.lit("provisional")),
        flag=pl.lit(pl.Series(FLAGS)).gather(pl.col("flag")),
        method=pl.lit(method),
        weighting=pl.lit(weighting),
        **dict.fromkeys(("former_titles", "breaks", "series_rows")),
        format_version=FORMAT_VERSION,
    )
    return table.select(*(pl.col(name).cast(kind) for name, kind in SCHEMA.items()), "raked", "filled")


def without_empty_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Audiences appear only given a currency, and readers per copy only given circulation."""
    if table["audience"].null_count() == len(table):
        return table.drop(AUDIENCE_COLUMNS)
    return table.drop("readers_per_copy") if table["readers_per_copy"].null_count() == len(table) else table.clone()


def _issues(estimate: TitleEstimate, with_currency: bool) -> Cells:
    title, base, currency = estimate.title, estimate.indexed.base, estimate.currency
    audience = estimate.reconciled.audience
    average = currency.of(title.groups)[:, None] if currency else np.full((1, 1), np.nan)
    readers = (title.sizes * np.nan_to_num(base.curve)[:, None]).sum(2)
    start, end = np.array(estimate.period or (None, None), "datetime64[D]")
    reasons = [
        ~estimate.measured | np.isnan(estimate.raw_index),
        readers < FEWEST_READERS,
        title.final & (2 * title.weeks < np.count_nonzero(title.sizes.any(1), axis=1)[:, None]),
        np.array(base.count < FEWEST_BASE_ISSUES),
        np.isnan(average) & with_currency,
    ]
    # An issue with no readings of its own is shown only where a currency's groups need it to add up.
    return estimate.measured | ~np.isnan(audience.estimate), {
        "issue_date": title.dates,
        "raw_index": 100 * estimate.raw_index,
        **estimate.reconciled.index.scaled(100).columns("index"),
        **audience.columns("audience"),
        "average_audience": average,
        "readers_per_copy": audience.estimate / (currency.circulation if currency and currency.circulation else np.nan),
        "weeks": title.weeks,
        "final": title.final,
        "flag": np.select(reasons, list(range(len(reasons))), len(reasons)),
        "final_week": title.final_week,
        "base_start": np.datetime64(base.start),
        "base_end": np.datetime64(base.end),
        "base_issues": base.count,
        "period_start": start,
        "period_end": end,
        "raked": 100 * estimate.reconciled.raked * estimate.measured,
        "filled": (np.isnan(title.shares) & ~np.isnan(estimate.indexed.filled)).sum(2),
    }
