"""Titles that are renamed or close, and issues whose dates move, from one release to the next."""

import json
from collections.abc import Iterable, Mapping

import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.inputs.fieldwork import WEEK_END
from audiencekit.readership.labels import ISSUE, SERIES, describe, in_order, known_title
from audiencekit.readership.options import Restatement
from audiencekit.readership.release.stored import IS_FINAL, former_titles, mean_readings
from audiencekit.readership.title import LONGEST_PAUSE

LEAST_SILENCE = 4  # weeks without a reading, before a title is taken to have closed
FEWEST_MATCHES = 3  # issues with the very same readings, which chance does not give


def new_names(stated: Mapping[str, str] | None, readings: pl.DataFrame, previous: pl.DataFrame) -> dict[str, str]:
    """Each former name's present one: as stated, as the release remembers, or as identical readings show."""
    if not isinstance(stated, Mapping | None):
        raise InputError(f'renamed is {stated!r}. Give each old name and its new one, as {{"Old": "New"}}.')
    names = former_titles(previous)
    known = sorted({*names, *readings["title"].unique(), *previous["title"].unique()})
    for old, new in (stated or {}).items():
        names = _with(names, known_title("renamed", old, known), known_title("renamed", new, known))
    for old, new in _same_readings(with_names(readings, names), with_names(previous, names)):
        names = _with(names, old, new)
    return names


def _with(names: dict[str, str], old: str, new: str) -> dict[str, str]:
    if names.get(new) != old:  # unless it goes back to a former name
        new = names.get(new, new)
    joined = {former: new if name == old else name for former, name in names.items()} | {old: new}
    return {former: name for former, name in joined.items() if former != name}


def with_names(frame: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    return frame.with_columns(pl.col("title").replace(names)) if names else frame


def renamed_readings(readings: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    if not names:
        return readings
    rows = with_names(readings, names).unique([*ISSUE, "week", "read"], keep="first", maintain_order=True)
    for row in rows.filter(pl.struct(*ISSUE, "week").is_duplicated()).head(1).iter_rows(named=True):
        raise InputError(
            f"The readings have week {row['week']} of the issue of {row['issue_date']} under both "
            f"{describe(row['title'])} and its former name, with different shares. Keep one of the two."
        )
    return rows


def renamed_release(previous: pl.DataFrame, names: Mapping[str, str]) -> pl.DataFrame:
    """Where both names have an issue, the figure that stands is the final one that was published first."""
    if not names:
        return previous
    rank = 2 * (~IS_FINAL).cast(pl.Int8) + (~pl.col("title").is_in(list(names))).cast(pl.Int8)
    rows = with_names(previous.with_columns(rank=rank), names)
    return in_order(rows.filter(pl.col("rank") == pl.col("rank").min().over("title", "issue_date")).drop("rank"))


def former_titles_column(names: Mapping[str, str]) -> pl.Expr:
    lists = {new: sorted(old for old in names if names[old] == new) for new in names.values()}
    texts = {new: f"was {json.dumps(olds, ensure_ascii=False)}" for new, olds in lists.items()}
    return pl.col("title").replace_strict(texts, default=None, return_dtype=pl.String)


def _same_readings(readings: pl.DataFrame, previous: pl.DataFrame) -> list[tuple[str, str]]:
    """Pairs of a title that has left the readings and a new one with the same readings of its final issues."""
    gone = previous.filter(IS_FINAL).join(readings, on="title", how="anti").drop_nulls("mean_read")
    if gone.is_empty():
        return []
    new, pairs = readings.join(previous, on="title", how="anti"), []
    for (old,), rows in gone.group_by("title", maintain_order=True):
        means = mean_readings(new.with_columns(final_week=rows["final_week"][-1]))
        both = rows.join(means, on=[*ISSUE[1:], "weeks"], nulls_equal=True, suffix="_now")
        same = pl.col("mean_read") == pl.col("mean_read_now")
        found = both.group_by("title_now").agg(share=same.mean(), issues=pl.col("issue_date").filter(same).n_unique())
        found = found.filter(pl.col("share") > 0.8, pl.col("issues") >= FEWEST_MATCHES)
        pairs += [(old, name) for name in found["title_now"] if len(found) == 1]
    return pairs


def refuse_unstated_renames(readings: pl.DataFrame, previous: pl.DataFrame, closed: Iterable[str]) -> None:
    """A launch starts with a new issue, not with the issues of a title that has just stopped."""
    if previous.is_empty() and readings["title"].n_unique() == 1:
        return
    issues = readings.group_by("title", "issue_date").agg(first=pl.min("week"), last=pl.max("week"))
    # The new name takes over in mid-run, from another in the readings or from one that only the release still has.
    late = issues.filter(pl.col("first") > 1).join(previous, on="title", how="anti")
    stopped = issues.filter(pl.col("last") < pl.col("last").max().over("title")).with_columns(first=pl.col("last") + 1)
    ends = readings.group_by("title").agg(end=WEEK_END.max(), start=WEEK_END.min())
    handed = (
        late.join(stopped, on=["issue_date", "first"], suffix="_old")
        .join(ends.select("title", "start"), on="title")
        .join(ends.select("end", title_old="title"), on="title_old")
        .filter(pl.col("end") < pl.col("start") + 7)
    )
    gone = previous.filter(~IS_FINAL).join(issues, on=["title", "issue_date"], how="anti")
    taken = issues.join(previous, on="title", how="anti").join(
        gone.select("issue_date", title_old="title").unique(), on="issue_date"
    )
    pairs = pl.concat(each.select("title_old", "title") for each in (handed, taken))
    pairs = pairs.filter(~pl.col("title_old").is_in(list(closed)), pl.col("title_old") != pl.col("title"))
    for old, new, _ in pairs.group_by(pl.all()).len().sort("len", "title_old", "title").tail(1).iter_rows():
        raise InputError(
            f'The readings of "{old}" stop, and "{new}" starts with issues of the same dates. If they are one title, '
            f'give --renamed "{old}={new}" (in Python, renamed={{"{old}": "{new}"}}). If not, give --closed "{old}".'
        )


def silent_titles(readings: pl.DataFrame) -> set[str]:
    """Those that the survey has gone on without, past their last issue's run and for longer than any earlier pause."""
    issues = readings.group_by("title", "issue_date").agg(end=WEEK_END.max(), weeks=pl.max("week")).sort("end")
    # A lone issue far ahead of the rest may have a mistyped year, and closes nothing.
    steps = pl.col("end").diff().over("title")
    if (latest := issues.filter(steps <= 7 * LONGEST_PAUSE)["end"].max()) is None:
        return set()
    days = readings.select("title", day=WEEK_END).unique().sort("day")
    pauses = days.group_by("title").agg(pause=pl.col("day").diff().max().clip(7 * LEAST_SILENCE, 7 * LONGEST_PAUSE))
    titles = issues.group_by("title").agg(pl.max("end"), due=pl.max("issue_date").cast(pl.Int64) + 7 * pl.max("weeks"))
    over = titles.join(pauses, on="title").filter(pl.col("end") + pl.col("pause") < latest, pl.col("due") <= latest)
    return set(over["title"])


def without_redated(previous: pl.DataFrame, readings: pl.DataFrame, restatement: Restatement) -> pl.DataFrame:
    """A final issue that comes back under another date would be published twice. A restatement replaces it."""
    if previous.is_empty():
        return previous
    keys = ["title", "issue_date"]
    before = previous.group_by(keys).agg(final=IS_FINAL.any()).sort("issue_date")
    now = readings.select(keys).unique().sort("issue_date")
    spacing = pl.col("issue_date").diff().dt.total_days().median().over("title")
    lost = before.with_columns(spacing=spacing).filter("final").join(now, on=keys, how="anti", maintain_order="left")
    gained = now.join(before, on=keys, how="anti", maintain_order="left").with_columns(now="issue_date")
    near = lost.join_asof(gained, on="issue_date", by="title", strategy="nearest", check_sortedness=False)
    moved = near.filter((pl.col("now") - pl.col("issue_date")).dt.total_days().abs() < 0.75 * pl.col("spacing"))
    moved = pl.concat([moved.select(*keys, "now"), _moved_whole_issues(previous, readings)])
    for title, was, day in moved.filter(~restatement.covers).sort(keys).head(1).iter_rows():
        raise InputError(
            f"The previous release has a final issue of {describe(title)} dated {was}, which the readings now date "
            f'{day}. Date issues as before, or replace the old figures with --restate-only "{title}" '
            f'(in Python, restate=["{title}"]).'
        )
    redated = pl.col("title").is_in(moved["title"].to_list())
    return previous.filter(IS_FINAL | ~redated).join(moved, on=keys, how="anti", maintain_order="left")


def _moved_whole_issues(previous: pl.DataFrame, readings: pl.DataFrame) -> pl.DataFrame:
    """Dates that moved by a whole number of issues fall on each other, and only the readings show it."""
    frozen = previous.filter(IS_FINAL).drop_nulls("mean_read").select(*ISSUE, "weeks", "mean_read", "final_week")
    weeks = frozen.group_by("title").agg(pl.col("final_week").last())
    means = mean_readings(readings.join(weeks, on="title"))
    differing = frozen.join(means, on=[*ISSUE, "mean_read"], how="anti", nulls_equal=True)
    spare = means.join(frozen, on=[*ISSUE, "mean_read"], how="anti", nulls_equal=True).rename({"issue_date": "now"})
    distinct = pl.struct(*SERIES, "mean_read").is_unique()
    pairs = differing.filter(distinct).join(
        spare.filter(distinct), on=[*SERIES, "weeks", "mean_read"], nulls_equal=True
    )
    lag = ((pl.col("now") - pl.col("issue_date")).dt.total_days() / 7).round()
    counts = differing.join(means, on=ISSUE, how="semi", nulls_equal=True).group_by("title").len()
    pairs = pairs.join(counts, on="title").filter(
        pl.col("issue_date").n_unique().over("title", lag) >= FEWEST_MATCHES,
        pl.len().over("title", lag) > pl.col("len") / 3,
    )
    return pairs.select("title", "issue_date", "now").unique()
