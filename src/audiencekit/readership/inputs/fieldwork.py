"""Leaving out the weeks that are still being surveyed."""

import polars as pl

from audiencekit.record import Dropped, Record

WEEK_END = pl.col("issue_date").cast(pl.Int64) + 7 * pl.col("week")  # the day after a reading's last
# A cut on Sunday takes a day or more from any week that did not start on Monday, so those are judged strictly:
# against the lower quartile of recent samples, and Monday's against their smallest.
FULL_WEEK, FULL_CALENDAR_WEEK = 6.5 / 7, 0.75
RECENT_WEEKS = 8


def complete_weeks(readings: pl.DataFrame, source: str) -> tuple[pl.DataFrame, Record]:
    """A week's first days have fewer readers than all seven, and would make an issue final too soon.

    Waves say in `surveyed_to` how far each title has come. In other readings a short latest sample shows it.
    """
    if "surveyed_to" in readings.columns:
        complete = readings.filter(pl.col("surveyed_to").cast(pl.Int64) >= WEEK_END).drop("surveyed_to")
    else:
        complete = (
            readings.with_columns(end=WEEK_END)
            .join(_short_weeks(readings), on=["title", "end"], how="anti")
            .drop("end")
        )
    reason = "readings of a week that is still being surveyed"
    return complete, Record(dropped=Dropped.some(source, len(readings) - len(complete), reason))


def _short_weeks(readings: pl.DataFrame) -> pl.DataFrame:
    weeks = readings.group_by("title", end=WEEK_END).agg(
        size=pl.max("sample_size"), monday=pl.first("issue_date").dt.weekday() == 1
    )
    latest = pl.col("end") > pl.max("end") - 7
    recent = pl.col("size").filter(~latest).tail(RECENT_WEEKS)
    full = pl.when("monday").then(FULL_CALENDAR_WEEK * recent.min()).otherwise(FULL_WEEK * recent.quantile(0.25))
    return weeks.sort("end").filter((latest & (pl.col("size") < full)).over("title"))
