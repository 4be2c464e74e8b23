"""The stored release: the one output that is read back. docs/releases.md describes the format."""

import json
import re

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.inputs.readings import MOST_WEEKS, whole_weeks
from audiencekit.readership.labels import ISSUE, SERIES, Group, describe, read_labels, refuse_first, refuse_repeats
from audiencekit.readership.release.break_records import STORED_BREAKS
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import Table, TableLike, read_table

FORMAT_VERSION = 2
IS_FINAL = pl.col("status") == "final"
FEWEST_BASE_ISSUES = 6
AUDIENCE_COLUMNS = ("audience", "audience_low", "audience_high", "average_audience", "readers_per_copy")
_INDEX_COLUMNS = ("raw_index", "index", "index_low", "index_high")
_ADDED_IN_2: dict[str, pl.DataType] = {
    **dict.fromkeys(("period_start", "period_end"), pl.Date()),
    **dict.fromkeys(("mean_read", "former_titles", "breaks"), pl.String()),
    "series_rows": pl.Int64(),
}
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("title", "breakdown", "group"), pl.String()),
        "issue_date": pl.Date(),
        **dict.fromkeys((*_INDEX_COLUMNS, *AUDIENCE_COLUMNS), pl.Float64()),
        "weeks": pl.Int64(),
        **dict.fromkeys(("status", "flag", "method", "weighting"), pl.String()),
        "final_week": pl.Int64(),
        **dict.fromkeys(("base_start", "base_end"), pl.Date()),
        "base_issues": pl.Int64(),
        "base_curve": pl.String(),
        **_ADDED_IN_2,
        "format_version": pl.Int64(),
    }
)
# The letter keeps a spreadsheet from taking the text for a number, a date or a formula.
_CURVE_WEEK = r"w([1-9][0-9]{0,2})=([01]\.[0-9]+)"
_TEXTS = {
    "base_curve": f"^({_CURVE_WEEK} ?)+$",
    "mean_read": r"^r[0-9]+$",
    "breaks": STORED_BREAKS,
    "former_titles": r'^was \[("([^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"(, |\]$))+$',
}
_AS_WRITTEN = "Pass the earlier output as it was written."


def curve_text(curve: FloatArray) -> str | None:
    weeks = [f"w{week}={share:.7f}" for week, share in enumerate(curve.tolist(), 1) if share >= 0]
    return " ".join(weeks) or None


def curve_from(text: str | None, weeks: int) -> FloatArray:
    shares = {int(week): float(share) for week, share in re.findall(_CURVE_WEEK, text or "")}
    return np.array([shares.get(week, np.nan) for week in range(1, min(weeks, MOST_WEEKS) + 1)])


def mean_readings(readings: pl.DataFrame) -> pl.DataFrame:
    """Each series and issue's `weeks` and `mean_read`, up to the `final_week` that each reading carries."""
    # Whole numbers, whose sum does not depend on the order of the rows.
    parts = (pl.col("read") * 1e7).round().cast(pl.Int64)
    sums = readings.filter(pl.col("week") <= pl.col("final_week")).group_by(ISSUE)
    means = sums.agg(weeks=pl.len().cast(pl.Int64), mean_read=parts.sum() // pl.len())
    return means.with_columns(mean_read=pl.format("r{}", "mean_read"))


def former_titles(release: pl.DataFrame) -> dict[str, str]:
    """Each former name's present one."""
    rows = release.select("title", "former_titles").drop_nulls().unique(maintain_order=True)
    return {old: title for title, text in rows.iter_rows() for old in json.loads(text.removeprefix("was "))}


def read_release(source: TableLike, role: str = "previous release") -> tuple[pl.DataFrame, Record]:
    """An earlier table, with every column of SCHEMA."""
    table = read_table(source, role, ["format_version"], [n for n in SCHEMA if n != "format_version"])
    if not len(table):
        raise InputError(f"{table.name} has no rows, so it would freeze nothing. {_AS_WRITTEN}")
    versions = table.numbers("format_version", required=True)
    newer = f"This audiencekit reads formats up to {FORMAT_VERSION}. Upgrade it to read a release from a newer one."
    refuse_first(table, "format_version", versions > FORMAT_VERSION, newer)
    refuse_first(table, "format_version", ~versions.is_in([1.0, 2.0]) | (versions != versions[0]), _AS_WRITTEN)
    optional = ("readers_per_copy",) if any(map(table.has, AUDIENCE_COLUMNS)) else AUDIENCE_COLUMNS
    first_format = versions[0] == 1
    for name in SCHEMA:
        if not table.has(name) and name not in optional and not (first_format and name in _ADDED_IN_2):
            raise InputError(f'{table.name} has lost its column "{name}". {_AS_WRITTEN}')

    release = read_labels(table).with_columns(
        *(table.dates(name, required=True) for name in ("issue_date", "base_start", "base_end")),
        *(_figures(table, name) for name in (*_INDEX_COLUMNS, *AUDIENCE_COLUMNS)),
        *(table.text(name, required=True).str.to_lowercase() for name in ("status", "method", "weighting")),
        weeks=_counts(table, "weeks", 0),
        base_issues=_counts(table, "base_issues", 1),
        flag=table.text("flag").fill_null(""),
        final_week=whole_weeks(table, "final_week", required=True),
        base_curve=table.text("base_curve"),
        format_version=FORMAT_VERSION,
    )
    refuse_first(table, "status", ~release["status"].is_in(["final", "provisional"]), _AS_WRITTEN)
    release = _from_first_format(release) if first_format else _with_added_columns(table, release)
    for name, pattern in _TEXTS.items():
        refuse_first(table, name, ~release[name].str.contains(pattern), _AS_WRITTEN)
    refuse_repeats(table, release, ISSUE)
    _require_whole(table.name, release, first_format)
    return release.select(pl.col(name).cast(kind) for name, kind in SCHEMA.items()), table.record


def _with_added_columns(table: Table, release: pl.DataFrame) -> pl.DataFrame:
    release = release.with_columns(
        *(table.dates(name) for name in ("period_start", "period_end")),
        *(table.text(name) for name in ("mean_read", "former_titles", "breaks")),
        series_rows=table.numbers("series_rows", minimum=0).clip(0, 1e15),
    )
    refuse_first(table, "period_end", release["period_start"].is_null() != release["period_end"].is_null(), _AS_WRITTEN)
    # Each row has the count from when it was written, which takes in the later issues then in the field.
    counts = release.group_by(SERIES, maintain_order=True).agg(pl.len(), pl.max("series_rows"))
    for title, *group, found, written in counts.filter(pl.col("len") < pl.col("series_rows")).head(1).iter_rows():
        raise InputError(
            f"{table.name} is cut short: {describe(title, Group(*group))} had {written:,.0f} rows, and has {found:,}. "
            f'{_AS_WRITTEN} If rows were taken out on purpose, blank its column "series_rows".'
        )
    return release


def _require_whole(source: str, release: pl.DataFrame, first_format: bool) -> None:
    """Every breakdown has its groups and, where format 1 gives no count of rows, every base its issues."""
    day, start, end = pl.col("issue_date"), pl.col("base_start"), pl.col("base_end")
    final = release.filter(IS_FINAL)
    bases = final.filter(pl.lit(first_format)).select("title", "base_start", "base_end", "base_issues").unique()
    counted = bases.join(release.select("title", day).unique(), on="title").group_by(bases.columns)
    short = counted.agg(found=day.is_between(start, end).sum()).filter(pl.col("found") < pl.col("base_issues"))
    sums = final.drop_nulls("audience").group_by("title", day, "breakdown").agg(pl.sum("audience"))
    uneven = sums.filter(
        pl.col("audience") < 0.98 * pl.col("audience").filter(pl.col("breakdown").is_null()).max().over("title", day)
    )
    for title in sorted({*short["title"], *uneven["title"]})[:1]:
        raise InputError(f"{source} is cut short: final rows of {describe(title)} are missing. {_AS_WRITTEN}")


def _from_first_format(release: pl.DataFrame) -> pl.DataFrame:
    """Format 1 does not say whether its base was stated."""
    day, start, end = pl.col("issue_date"), pl.col("base_start"), pl.col("base_end")
    # A base that leaves out final issues is what the currency was tied to, unless a young chain just began with it.
    first, last = (edge(day.filter(IS_FINAL)).over("title") for edge in (pl.Expr.min, pl.Expr.max))
    chosen = (first < start) | ((last > end) & (pl.col("base_issues") >= FEWEST_BASE_ISSUES))
    blank = release.with_columns(pl.lit(None, kind).alias(name) for name, kind in _ADDED_IN_2.items())
    return blank.with_columns(period_start=pl.when(chosen).then(start), period_end=pl.when(chosen).then(end))


def _figures(table: Table, name: str) -> pl.Series | pl.Expr:
    return table.numbers(name, minimum=0) if table.has(name) else pl.lit(None, pl.Float64).alias(name)


def _counts(table: Table, name: str, least: int) -> pl.Series:
    counts = table.numbers(name, minimum=least, required=True)
    refuse_first(table, name, (counts != counts.round()) | (counts > 1e6), _AS_WRITTEN)
    return counts
