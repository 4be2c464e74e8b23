"""The weekly release: carrying final figures forward, and listing what changed."""

from collections.abc import Iterable

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import ISSUE, SERIES, describe, in_order
from audiencekit.readership.options import Restatement
from audiencekit.readership.release.stored import AUDIENCE_COLUMNS, IS_FINAL, SCHEMA
from audiencekit.record import Record

LEAST_MOVE = 1e-6  # of a figure, as a share of it; less is what saving in a spreadsheet does
LEAST_CORRECTION = 1e-3  # of an issue's mean reading, as a share of it; less is another export's rounding
_DATED = ["title", "issue_date"]


def carry_forward(
    fresh: pl.DataFrame, previous: pl.DataFrame, restatement: Restatement, closed: Iterable[str]
) -> tuple[pl.DataFrame, Record]:
    """This week's table. A final figure gives way only to a restatement of it."""
    _refuse_lost_titles(fresh.filter(~restatement.covers), previous)
    in_field = previous.filter(~IS_FINAL)["title"].unique()
    # A closed title that has left the readings keeps its last estimates.
    ended = pl.col("title").is_in(list({*closed} - {*fresh["title"].unique()}))
    previous = previous.with_columns(status=pl.when(ended).then(pl.lit("final")).otherwise("status"))
    weeks = _weeks_against(fresh, previous.filter((~IS_FINAL | restatement.covers) & ~restatement.names))
    starved = weeks.filter(2 * pl.col("weeks") <= pl.col("weeks_before"))
    usable = _without(fresh, starved, _DATED)
    kept = pl.concat([previous.filter(IS_FINAL), previous.filter(~IS_FINAL).join(starved, on=_DATED, how="semi")])

    restated = usable.filter(restatement.covers)
    standing = _with_first_audiences(_not_covered(kept, restated), usable)
    new = pl.concat([restated, _not_covered(usable.filter(~restatement.covers), standing)])
    found = {
        **_restatement_gaps(restated, kept.filter(restatement.covers)),
        **_changed_terms(fresh.filter(~restatement.covers), previous.filter(~restatement.covers)),
        "Final issues' readings have since been corrected. The table of changes lists them, to restate": _corrected(
            _without(fresh, restated, _DATED), previous
        )["title"],
        "Some issues have fewer weeks than the previous release had, and keep its figures if half are gone. "
        "Give all of an issue's readings": weeks.filter(pl.col("weeks") < pl.col("weeks_before"))["title"],
    }
    warnings = tuple(f"{what}: {listed(names)}." for what, titles in found.items() if (names := sorted(set(titles))))
    table = in_order(pl.concat(part.select(SCHEMA.names()) for part in (standing, new)))
    table = table.with_columns(series_rows=pl.min_horizontal("series_rows", pl.len().over(SERIES)))
    return table, Record(adjustments=(*_adjustments(new), *_closures(in_field, closed)), warnings=warnings)


def _refuse_lost_titles(fresh: pl.DataFrame, previous: pl.DataFrame) -> None:
    """A file cut off between two titles looks whole, but for the last ones' issues that should long be final."""
    if previous.is_empty():
        return
    due = pl.col("issue_date") + pl.duration(weeks=pl.col("final_week") + 1) <= pl.lit(previous["issue_date"].max())
    old = fresh.filter(IS_FINAL, due, pl.col("title") > pl.lit(previous["title"].max())).select(_DATED).unique()
    for title in old.filter(pl.len().over("title") > 2)["title"].sort().head(1):
        raise InputError(
            f"The previous release ends before {describe(title)}, whose issues were final by then, so it may be cut "
            f'short. If the title is a new one, give --restate-only "{title}" (in Python, restate=["{title}"]).'
        )


def _weeks_against(fresh: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    pairs = fresh.join(previous, on=[*ISSUE, "final_week"], nulls_equal=True, suffix="_before")
    return pairs.group_by(_DATED).agg(pl.max("weeks", "weeks_before"))


def _with_first_audiences(frozen: pl.DataFrame, fresh: pl.DataFrame) -> pl.DataFrame:
    """Rows frozen before they had a currency get audiences from their first one, and keep their indices."""
    lacking = frozen.filter(pl.col("audience").is_null())
    given = _not_covered(fresh.drop_nulls("audience"), frozen.drop_nulls("audience"))
    given = lacking.drop(*AUDIENCE_COLUMNS, "flag").join(
        given.select(*ISSUE, *AUDIENCE_COLUMNS, "flag"), on=ISSUE, nulls_equal=True
    )
    return pl.concat([_without(frozen, given, ISSUE), given.select(frozen.columns)])


def _adjustments(new: pl.DataFrame) -> tuple[str, ...]:
    """What was done to the rows that this run publishes."""
    notes = []
    if filled := new["filled"].sum():
        notes.append(
            f"{filled:,} missing readings of final issues were filled from issue and week means, for the raw index."
        )
    for title, move in new.filter(pl.col("raked") >= 0.05).sort("raked").tail(1).select("title", "raked").iter_rows():
        note = "Groups were raked to each issue's total and to their currencies"
        notes.append(f'{note}, which moved an index by at most {move:.1f} points ("{title}").')
    return tuple(notes)


def _closures(in_field: pl.Series, closed: Iterable[str]) -> list[str]:
    titles = sorted({*in_field} & {*closed})
    note = f"These titles have closed, and their last issues are final as they stand: {listed(titles)}."
    return [note] if titles else []


def _corrected(fresh: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """The final rows whose readings are no longer those that they were frozen on. Losing old weeks is no correction."""
    both = fresh.join(previous.filter(IS_FINAL), on=[*ISSUE, "final_week"], nulls_equal=True, suffix="_before")
    now, before = (pl.col(name).str.slice(1).cast(pl.Float64) for name in ("mean_read", "mean_read_before"))
    # Format 1 kept no readings. There a correction shows as a raw index out of step with the others on its base.
    same_base = pl.all_horizontal(pl.col(name) == pl.col(f"{name}_before") for name in ("base_start", "base_end"))
    step = pl.when(same_base).then(pl.col("raw_index") / pl.col("raw_index_before"))
    out_of_step = (step / step.median().over(SERIES) - 1).abs() > 0.02
    differs = ((now - before).abs() > LEAST_CORRECTION * before).fill_null(
        out_of_step & now.is_not_null() & (pl.col("weeks") == pl.col("final_week"))
    )
    return both.filter(pl.col("weeks") >= pl.col("weeks_before")).filter(differs).select(ISSUE)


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
    corrected = fresh.join(_corrected(fresh, previous), on=ISSUE, how="semi", nulls_equal=True)
    refit = corrected.select(*ISSUE, corrected=True, corrected_index="index", corrected_audience="audience")
    both = both.join(refit, on=ISSUE, how="left", nulls_equal=True)

    was, now = pl.col("previous_status"), pl.col("status")
    moved = (was != now) | _moved("index") | _moved("audience")
    reasons = {
        "new": was.is_null(),
        "withdrawn": now.is_null(),
        "kept without readings": pl.col("read").is_null() & (was == "final"),
        "first audience": (was == "final") & pl.col("previous_audience").is_null() & moved & ~_moved("index"),
        "restated": (was == "final") & moved,
        "readings corrected": pl.col("corrected"),
        "now final": was != now,
        "updated": moved,
    }
    listing = both.select(
        *ISSUE,
        pl.coalesce(pl.when(holds).then(pl.lit(name)) for name, holds in reasons.items()).alias("change"),
        *(name for figure in figures for name in (f"previous_{figure}", figure)),
        index_change=pl.col("index") - pl.col("previous_index"),
        audience_change=pl.col("audience") - pl.col("previous_audience"),
        corrected_index="corrected_index",
        corrected_audience="corrected_audience",
    )
    return in_order(listing.drop_nulls("change"))


def _moved(figure: str) -> pl.Expr:
    now, before = pl.col(figure), pl.col(f"previous_{figure}")
    return ((now - before).abs() > LEAST_MOVE * before).fill_null(now.is_null() != before.is_null())


def _restatement_gaps(fresh: pl.DataFrame, frozen: pl.DataFrame) -> dict[str, Iterable[str]]:
    stale = _not_covered(frozen, fresh)
    replaced = _without(_without(frozen, fresh, ISSUE), stale, ISSUE)
    return {
        "Final figures that the readings no longer have were kept, not restated": stale["title"],
        "The groups of a breakdown have changed, and the new ones replace the old": replaced["title"],
    }


def _changed_terms(fresh: pl.DataFrame, previous: pl.DataFrame) -> dict[str, Iterable[str]]:
    frozen = previous.filter(IS_FINAL)
    latest = frozen.sort("issue_date").unique(SERIES, keep="last").select(pl.all().name.prefix("previous_"))
    keys = [f"previous_{name}" for name in SERIES]
    both = fresh.unique(SERIES).join(latest, left_on=SERIES, right_on=keys, nulls_equal=True)
    changed = {
        **{name: both.filter(pl.col(name) != pl.col(f"previous_{name}")) for name in ("method", "weighting")},
        "set of groups": _without(_without(fresh, frozen, ISSUE), _not_covered(fresh, frozen), ISSUE),
    }
    kept = "has changed, and final figures keep the old one. Restate to put all issues on one footing"
    return {
        "Titles with no estimate this week keep their final figures and lose their provisional ones, unless they are "
        "named as closed": _without(previous.filter(~IS_FINAL), fresh, ["title"])["title"],
        **{f"The {term} {kept}": rows["title"] for term, rows in changed.items()},
    }
