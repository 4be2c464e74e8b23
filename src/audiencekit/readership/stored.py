"""The stored release: the one output that is read back. docs/releases.md describes the format."""

import re

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.labels import ISSUE, read_labels, refuse_first, refuse_repeats
from audiencekit.readership.readings import MOST_WEEKS, whole_weeks
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import Table, TableLike, read_table

FORMAT_VERSION = 1
AUDIENCE_COLUMNS = ("audience", "audience_low", "audience_high", "average_audience", "readers_per_copy")
_INDEX_COLUMNS = ("raw_index", "index", "index_low", "index_high")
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
        "format_version": pl.Int64(),
    }
)
# The letter keeps a spreadsheet from taking the text for a number, a date or a formula.
_CURVE_WEEK = r"w([1-9][0-9]{0,2})=([01]\.[0-9]+)"
_AS_WRITTEN = "Pass the earlier output as it was written."


def curve_text(curve: FloatArray) -> str | None:
    weeks = [f"w{week}={share:.7f}" for week, share in enumerate(curve.tolist(), 1) if share >= 0]
    return " ".join(weeks) or None


def curve_from(text: str | None, weeks: int) -> FloatArray:
    shares = {int(week): float(share) for week, share in re.findall(_CURVE_WEEK, text or "")}
    return np.array([shares.get(week, np.nan) for week in range(1, min(weeks, MOST_WEEKS) + 1)])


def read_release(source: TableLike) -> tuple[pl.DataFrame, Record]:
    """An earlier table, with every column of SCHEMA."""
    table = read_table(source, "previous release", ["format_version"], [n for n in SCHEMA if n != "format_version"])
    if not len(table):
        raise InputError(f"{table.name} has no rows, so it would freeze nothing. {_AS_WRITTEN}")
    versions = table.numbers("format_version", required=True)
    newer = f"This audiencekit reads format {FORMAT_VERSION}. Upgrade it to read a release from a newer one."
    refuse_first(table, "format_version", versions > FORMAT_VERSION, newer)
    refuse_first(table, "format_version", versions != FORMAT_VERSION, _AS_WRITTEN)
    optional = ("readers_per_copy",) if any(map(table.has, AUDIENCE_COLUMNS)) else AUDIENCE_COLUMNS
    for name in SCHEMA:
        if not table.has(name) and name not in optional:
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
        format_version=versions,
    )
    refuse_first(table, "status", ~release["status"].is_in(["final", "provisional"]), _AS_WRITTEN)
    refuse_first(table, "base_curve", ~release["base_curve"].str.contains(f"^({_CURVE_WEEK} ?)+$"), _AS_WRITTEN)
    refuse_repeats(table, release, ISSUE)
    return release.select(pl.col(name).cast(kind) for name, kind in SCHEMA.items()), table.record


def _figures(table: Table, name: str) -> pl.Series | pl.Expr:
    return table.numbers(name, minimum=0) if table.has(name) else pl.lit(None, pl.Float64).alias(name)


def _counts(table: Table, name: str, least: int) -> pl.Series:
    counts = table.numbers(name, minimum=least, required=True)
    refuse_first(table, name, (counts != counts.round()) | (counts > 1e6), _AS_WRITTEN)
    return counts
