"""The weekly release: carrying final figures forward, and listing what changed."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from audiencekit.errors import listed
from audiencekit.readership.base import Period, Released, in_period
from audiencekit.readership.estimate import TitleEstimate
from audiencekit.readership.labels import ISSUE, SERIES, Group, in_order
from audiencekit.readership.stored import curve_from

IS_FINAL = pl.col("status") == "final"
LEAST_MOVE = 1e-6  # of a figure, as a share of it; less is what saving in a spreadsheet does


def released_titles(previous: pl.DataFrame) -> dict[str, Released]:
    """What is fixed for each title that has final figures."""
    titles = previous.filter(IS_FINAL.any().over("title")).sort("issue_date", *SERIES).partition_by("title")
    return {rows["title"][0]: _released(rows) for rows in titles}


def _released(rows: pl.DataFrame) -> Released:
    # Rows that a restatement could not reach may be on an older base than the latest issue's.
    final_week, start, end, count = rows.select("final_week", "base_start", "base_end", "base_issues").row(-1)
    in_base = IS_FINAL & pl.col("issue_date").is_between(start, end)
    is_total = pl.col("breakdown").is_null()
    series = (
        rows.filter(base_start=start, base_end=end)
        .group_by("breakdown", "group")
        .agg(pl.col("base_curve").last(), pl.col("weeks").filter(in_base).sum())
    )
    issues = rows.filter(IS_FINAL).group_by("issue_date", maintain_order=True)
    totals = issues.agg(pl.col("audience", "index").filter(is_total).first())
    indices = totals.filter(pl.col("issue_date").is_between(start, end))["index"].drop_nulls().to_numpy()
    return Released(
        final_week,
        start,
        end,
        count,
        curves={Group(*row[:2]): curve_from(row[2], final_week) for row in series.iter_rows()},
        readings={Group(*row[:2]): row[3] for row in series.iter_rows()},
        dates=totals["issue_date"].to_numpy(),
        audiences=totals["audience"].to_numpy(),
        mean_index=float(indices.mean() / 100) if len(indices) == count and indices.any() else 1.0,
    )


def carry_forward(fresh: pl.DataFrame, previous: pl.DataFrame, *, restate: bool) -> pl.DataFrame:
    """This week's table. A final figure gives way only to a restatement of it."""
    frozen = previous.filter(IS_FINAL)
    first, second = (fresh, frozen) if restate else (frozen, fresh)
    return in_order(pl.concat([first, _not_covered(second, first)]))


def _not_covered(rows: pl.DataFrame, by: pl.DataFrame) -> pl.DataFrame:
    """An issue's breakdown already adds up to its total, so no row joins it, even one of a renamed group."""
    whole = by.drop_nulls("audience")
    return _without(_without(rows, by, ISSUE), whole, ["title", "breakdown", "issue_date"])


def _without(rows: pl.DataFrame, others: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    return rows.join(others, on=keys, how="anti", nulls_equal=True)


def changes(table: pl.DataFrame, fresh: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """Each row that differs from the earlier release, and each final one that the readings no longer have."""
    figures = ["status", "weeks", "index", "audience"]
    before = previous.select(*ISSUE, pl.col(figures).name.prefix("previous_"))
    both = table.select(*ISSUE, *figures).join(before, on=ISSUE, how="full", coalesce=True, nulls_equal=True)
    both = both.join(fresh.select(*ISSUE, read=True), on=ISSUE, how="left", nulls_equal=True)

    was, now = pl.col("previous_status"), pl.col("status")
    moved = (was != now) | _moved("index") | _moved("audience")
    reasons = {
        "new": was.is_null(),
        "withdrawn": now.is_null(),
        "kept without readings": pl.col("read").is_null(),
        "restated": (was == "final") & moved,
        "now final": was != now,
        "updated": moved,
    }
    listing = both.select(
        *ISSUE,
        pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in reasons.items()).alias("change"),
        *(name for figure in figures for name in (f"previous_{figure}", figure)),
        index_change=pl.col("index") - pl.col("previous_index"),
        audience_change=pl.col("audience") - pl.col("previous_audience"),
    )
    return in_order(listing.drop_nulls("change"))


def _moved(figure: str) -> pl.Expr:
    now, before = pl.col(figure), pl.col(f"previous_{figure}")
    return ((now - before).abs() > LEAST_MOVE * before).fill_null(now.is_null() != before.is_null())


def release_warnings(
    estimates: Sequence[TitleEstimate],
    fresh: pl.DataFrame,
    previous: pl.DataFrame,
    period: Period | None,
    restate: bool,
) -> tuple[str, ...]:
    """Where the figures carried forward do not rest on what this run was given."""
    frozen = previous.filter(IS_FINAL)
    found = _restatement_gaps(fresh, frozen) if restate else _changed_terms(fresh, frozen)
    found["The earlier release's base was kept, though the stated period has other issues. Restate to move it"] = [
        estimate.title.name for estimate in estimates if period and not restate and _other_base(estimate, period)
    ]
    replaced = previous if restate else previous.filter(~IS_FINAL)
    pairs = fresh.join(replaced, on=[*ISSUE, "final_week"], nulls_equal=True, suffix="_before")
    fewer = "Some issues were refitted on fewer weeks than the previous release had. Give all of an issue's readings"
    found[fewer] = pairs.filter(pl.col("weeks") < pl.col("weeks_before"))["title"]
    return tuple(f"{what}: {listed(names)}." for what, titles in found.items() if (names := sorted(set(titles))))


def _restatement_gaps(fresh: pl.DataFrame, frozen: pl.DataFrame) -> dict[str, Iterable[str]]:
    stale = _not_covered(frozen, fresh)
    replaced = _without(_without(frozen, fresh, ISSUE), stale, ISSUE)
    return {
        "Final figures that the readings no longer have were kept, not restated": stale["title"],
        "The groups of a breakdown have changed, and the new ones replace the old": replaced["title"],
    }


def _changed_terms(fresh: pl.DataFrame, frozen: pl.DataFrame) -> dict[str, Iterable[str]]:
    latest = frozen.sort("issue_date").unique(SERIES, keep="last").select(pl.all().name.prefix("previous_"))
    keys = [f"previous_{name}" for name in SERIES]
    both = fresh.unique(SERIES).join(latest, left_on=SERIES, right_on=keys, nulls_equal=True)
    changed = {
        "currency": both.filter(_moved("average_audience")),
        **{name: both.filter(pl.col(name) != pl.col(f"previous_{name}")) for name in ("method", "weighting")},
        "set of groups": _without(_without(fresh, frozen, ISSUE), _not_covered(fresh, frozen), ISSUE),
    }
    kept = "has changed, and final figures keep the old one. Restate to put all issues on one footing"
    return {
        "Final figures were kept for titles that have no estimate this week": _without(frozen, fresh, ["title"])[
            "title"
        ],
        **{f"The {term} {kept}": rows["title"] for term, rows in changed.items()},
    }


def _other_base(estimate: TitleEstimate, period: Period) -> bool:
    base, stated = estimate.indexed.base, estimate.title.dates[in_period(estimate.title, period)]
    outside = (stated < np.datetime64(base.start)) | (stated > np.datetime64(base.end))
    return bool(outside.any()) or base.start < period[0] or base.end > period[1]
