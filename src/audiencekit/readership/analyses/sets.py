"""Competitive sets: each title's share of its set, and its index against the set's, by month."""

import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.inputs.memberships import Members
from audiencekit.readership.labels import SERIES, in_order
from audiencekit.stats.arrays import NORMAL_95

OVERDUE = 1.5  # of a title's usual gaps, after which its latest issue no longer stands for it
_SET_MONTH = ["set", "breakdown", "group", "month"]


def require_rivals(sets: Members) -> None:
    for name, titles in sets.items():
        if len(titles) < 2:
            raise InputError(f'The set "{name}" has only one measured title. Give it two or more.')


def competitive_sets(issues: pl.DataFrame, sets: Members) -> pl.DataFrame:
    """`issues` has `shared`, the part of each issue's variance that its title's other issues have too."""
    pairs = [(name, title) for name, titles in sets.items() for title in titles]
    members = pl.DataFrame(pairs, {"set": pl.String, "title": pl.String}, orient="row")
    rows = members.join(_months(issues.join(members, on="title", how="semi")), on="title")
    # A group counts only if every title of the set has it, so that its shares are of the same set as the total's.
    present = pl.col("title").n_unique()
    rows = rows.filter(present.over(_SET_MONTH) == present.over("set", "month"), present.over(_SET_MONTH) > 1)

    def total(values: pl.Expr) -> pl.Expr:
        return values.sum().over(_SET_MONTH)

    # With no currency, titles count equally in the set's index and there are no shares.
    priced = pl.col("audience").is_not_null().all().over(_SET_MONTH)
    size = pl.when(priced).then("audience").otherwise("index")
    usual = pl.when(priced).then("average_audience").otherwise(100.0)
    rows = rows.sort(*_SET_MONTH, "title").with_columns(size=size, share=size / total(size), usual=usual / total(usual))
    share, variance = pl.col("share"), pl.col("variance")
    rivals = (total(share**2 * variance) - share**2 * variance).clip(0) / (1 - share) ** 2
    margin = NORMAL_95 * (variance + rivals).sqrt()  # of the log odds of the share
    ends = {"": share} | {
        end: share / (share + (1 - share) * (side * margin).exp()) for end, side in (("_low", 1), ("_high", -1))
    }
    found = rows.select(
        "set",
        *SERIES,
        "month",
        "issues",
        "audience",
        *(pl.when(priced).then(figure).alias(f"share{end}") for end, figure in ends.items()),
        *((100 * figure / pl.col("usual")).alias(f"against_set{end}") for end, figure in ends.items()),
        titles=pl.len().over(_SET_MONTH).cast(pl.Int64),
        status=pl.when(total(pl.col("provisional")) > 0).then(pl.lit("provisional")).otherwise(pl.lit("final")),
    )
    return in_order(found.sort("month").fill_nan(None)).sort("set", maintain_order=True)


def _months(issues: pl.DataFrame) -> pl.DataFrame:
    """Each series' average issue of each month, or the issue still on sale in a month that has none."""
    day, first = pl.col("issue_date"), pl.col("issue_date").dt.month_start()
    gap = day.diff().median().over(SERIES).fill_null(pl.duration(days=30))
    until = pl.min_horizontal(day + gap * OVERDUE, day.shift(-1).over(SERIES).dt.month_start() - pl.duration(days=1))
    until = pl.when(day.shift(-1).over(SERIES).is_null()).then(day + gap - pl.duration(days=28)).otherwise(until)
    rows = issues.filter(pl.col("index") > 0).sort(*SERIES, "issue_date")
    rows = rows.with_columns(month=pl.date_ranges(first, pl.max_horizontal(until.cast(pl.Date), first), "1mo"))
    size, shared = pl.coalesce("audience", "index"), pl.col("shared")
    error = size * (pl.col("index_high") - pl.col("index_low")) / pl.col("index") / (2 * NORMAL_95)
    return (
        rows.explode("month")
        .group_by(*SERIES, "month")
        .agg(
            pl.mean("audience", "average_audience", "index"),
            issues=(first == pl.col("month")).sum().cast(pl.Int64),
            provisional=(pl.col("status") != "final").sum(),
            variance=((error * shared.sqrt()).sum() ** 2 + (error**2 * (1 - shared)).sum()) / size.sum() ** 2,
        )
    )
