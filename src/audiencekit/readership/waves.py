"""Respondent-level survey waves, reduced to readings with effective sample sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.interviews import Interviews, breakdown_columns, group_column, read_interviews
from audiencekit.readership.labels import SERIES
from audiencekit.readership.readings import MOST_WEEKS
from audiencekit.record import Dropped, Record
from audiencekit.tables import TableLike

MOST_MISDATED = 0.1  # of a title's rows; fewer are slips, or subscribers' early copies
_READING = ["title", "issue_date", "week"]


@dataclass(frozen=True, eq=False)
class Waves:
    """A web survey's own rows, one for each respondent, title and issue shown.

    Args:
        data: `respondent`, `date` (of the interview), `title`, `screened_in`, `issue_date` (or `issue`) and `read`.
            Someone who failed a title's screen needs only one row for it, with no issue.
        by: Columns of demographics. Each becomes a breakdown, beside the title's total. A list among them, as in
            [["gender", "age"]], is one breakdown by all its columns together.
        weight: The column of respondents' weights, or None to count everyone equally.
    """

    data: TableLike
    by: Sequence[str | Sequence[str]] = ()
    weight: str | None = "weight"


def reduce_waves(waves: Waves) -> tuple[pl.DataFrame, Record]:
    """The share who have read each issue in each week since publication, for each title's total and groups."""
    by = breakdown_columns(waves.by)
    interviews = read_interviews(waves.data, by, waves.weight)
    dated = interviews.covers.with_columns(week=(pl.col("date") - pl.col("issue_date")).dt.total_days() // 7 + 1)
    covers = dated.filter(pl.col("week").is_between(1, MOST_WEEKS))
    shown = covers.filter("screened_in", pl.col("read").is_not_null())
    total = _readings(interviews, shown, _possible_readings(covers), None).drop_nulls("read")
    if total.is_empty():
        raise InputError(
            f"{interviews.source} has no answer about an issue in the {MOST_WEEKS} weeks from its publication. "
            'Check that "date" is the day of the interview, and the issue\'s date the day that it went on sale.'
        )
    _require_on_sale_dates(interviews.source, dated)
    groups = (_readings(interviews, shown, total.select(_READING), name) for name in by)
    readings = pl.concat([total, *groups]).cast({"title": pl.String})
    record = interviews.record + _record(interviews.source, dated, covers, readings["read"].null_count())
    readings = readings.drop_nulls("read").join(_surveyed_to(interviews.screens), on="title")
    return readings.sort(*SERIES, "issue_date", "week"), record


def _require_on_sale_dates(source: str, dated: pl.DataFrame) -> None:
    """Cover dates, or swapped days and months, would lose some issues' first weeks and misplace the rest."""
    outside = ~pl.col("week").is_between(1, MOST_WEEKS)
    titles = dated.group_by(pl.col("title").cast(pl.String)).agg(share=outside.mean()).sort("title")
    for title, share in titles.filter(pl.col("share") > MOST_MISDATED).head(1).iter_rows():
        raise InputError(
            f'{source}: {share:.0%} of the rows of "{title}" are about an issue dated after the interview, or over '
            f"{MOST_WEEKS} weeks before it. Give each issue the day that it went on sale, not its cover date."
        )


def _surveyed_to(screens: pl.DataFrame) -> pl.DataFrame:
    """Each title's next day of interviewing, going by the weekdays that it has had. Any week before it is complete."""
    day = pl.col("date").cast(pl.Int64)
    days = screens.select("title", "date").unique().cast({"title": pl.String})
    return days.group_by("title").agg(surveyed_to=(day.max() + 1 + ((day - day.max() - 1) % 7).min()).cast(pl.Date))


def _possible_readings(covers: pl.DataFrame) -> pl.DataFrame:
    """Every issue in every week in which its title is measured. If nobody passed the screen, no row names it."""
    weeks = covers.group_by("title").agg(week=pl.int_range(pl.col("week").min(), pl.col("week").max() + 1))
    return covers.select("title", "issue_date").unique().join(weeks, on="title").explode("week")


def _readings(
    interviews: Interviews, shown: pl.DataFrame, possible: pl.DataFrame, breakdown: str | None
) -> pl.DataFrame:
    """One breakdown's readings. `read` is null where some passed the screen but none was shown the cover."""
    group = pl.col(group_column(breakdown)) if breakdown else pl.lit("")
    weight, passed = pl.col("weight").cast(pl.Int128), pl.col("screened_in")
    daily = interviews.screens.lazy().group_by("title", "date", group=group)
    screens = daily.agg(
        passed=(weight * passed).sum(),
        failed=(weight * ~passed).sum(),
        failed_squared=(weight * weight * ~passed).sum(),
    )
    day = pl.col("issue_date") + pl.duration(days=7 * (pl.col("week") - 1) + pl.col("day"))
    days = possible.lazy().join(pl.LazyFrame({"day": range(7)}), how="cross").select(*_READING, date=day)
    asked = days.join(screens, on=["title", "date"]).drop("date").group_by(*_READING, "group").sum()
    answers = shown.lazy().group_by(*_READING, group=group)
    answered = answers.agg(shown=weight.sum(), readers=(weight * pl.col("read")).sum(), squared=(weight * weight).sum())
    sums = asked.drop_nulls("group").join(answered, on=[*_READING, "group"], how="left")
    sums = sums.with_columns(pl.col(pl.Int128).cast(pl.Float64).fill_null(0))

    # Those shown a cover stand for all who passed the screen. Leaving the others out would overweight those who failed.
    factor = pl.when(pl.col("passed") == 0).then(0).when(pl.col("shown") > 0).then(pl.col("passed") / pl.col("shown"))
    everyone = pl.col("passed") + pl.col("failed")
    return sums.select(
        *_READING,
        read=(factor * pl.col("readers") / everyone).clip(0, 1),
        sample_size=(everyone**2 / (pl.col("failed_squared") + factor**2 * pl.col("squared"))).clip(1),  # Kish
        breakdown=pl.lit(breakdown, pl.String),
        group=pl.col("group").cast(pl.String) if breakdown else pl.lit(None, pl.String),
    ).collect()


def _record(source: str, dated: pl.DataFrame, covers: pl.DataFrame, unmeasured: int) -> Record:
    early = int((dated["week"] < 1).sum())
    dropped = Dropped.some(source, early, "an issue dated after the interview")
    dropped += Dropped.some(source, len(dated) - len(covers) - early, f"an issue over {MOST_WEEKS} weeks old")
    not_shown = (covers["screened_in"] & covers["read"].is_null()).sum()
    dropped += Dropped.some(source, not_shown, "a cover that was not shown, or not answered")
    note = f"{unmeasured:,} readings of groups are missing from {source}: nobody in the group was shown the cover."
    return Record(dropped=dropped, adjustments=(note,) if unmeasured else ())
