"""From respondents to readings, by way of sums of weights that one week can add to another's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.readership.inputs.readings import MOST_WEEKS, whole_weeks
from audiencekit.readership.labels import ISSUE, SERIES, read_labels, refuse_repeats, spelt_like
from audiencekit.readership.waves.respondents import Answers, Respondents
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by
from audiencekit.tables import TableLike, read_table
from audiencekit.tables.grids import BLANK, NO

MOST_MISDATED = 0.1  # of a title's answers; fewer are slips, or subscribers' early copies
MOST_REPEATED = 0.25  # of a new wave's interviews, on days that the earlier readings have too
MOST_RESCALED = 3  # times, between two waves' mean weights
SUMS = ["passed", "failed", "failed_squared", "shown", "readers", "shown_squared"]
DAYS = ["first_interview", "last_interview", "surveyed_to"]
READING = [*ISSUE, "week"]
_Groups = Mapping[str | None, tuple[list[str | None], IntArray]]


def tally(respondents: Respondents) -> tuple[pl.DataFrame, Record]:
    """The SUMS of each reading that anyone was asked the screen for, and its DAYS."""
    source, days, weights = respondents.source, respondents.days, respondents.weights
    groups = {name: respondents.groups(name) for name in (None, *respondents.breakdowns)}
    calendar, day = np.unique(days, return_inverse=True)
    labels: list[tuple[str, str | None, str | None]] = []
    parts, early, late, misdated = [], 0, 0, []
    for title in track(sorted(respondents.titles), "Counting answers", len(respondents.titles)):
        answers = respondents.answers(title)
        week = (days[answers.person] - answers.issues[answers.issue]) // 7
        before, after = (int(np.count_nonzero(each)) for each in (week < 0, week >= MOST_WEEKS))
        early, late = early + before, late + after
        misdated += [(title, (before + after) / len(week))] if before + after > MOST_MISDATED * len(week) else []
        if before + after < len(week):
            parts.append(_sums(answers, week, calendar, day, weights, groups))
            parts[-1]["series"] += len(labels)
            labels += [(title, breakdown, name) for breakdown, (names, _) in groups.items() for name in names]
    if not parts:
        raise InputError(
            f"{source} has no answer about an issue in the {MOST_WEEKS} weeks from its publication. "
            'Check that "date" is the day of the interview, and the issue\'s date the day that it went on sale.'
        )
    for title, share in misdated[:1]:
        # Cover dates, or swapped days and months, would lose some issues' first weeks and misplace the rest.
        raise InputError(
            f'{source}: {share:.0%} of the answers for "{title}" are about an issue dated after the interview, or over '
            f"{MOST_WEEKS} weeks before it. Give each issue the day that it went on sale, not its cover date."
        )
    dropped = Dropped.some(source, early, "an issue dated after the interview")
    dropped += Dropped.some(source, late, f"an issue over {MOST_WEEKS} weeks old")
    sums = pl.DataFrame({name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])})
    named = pl.DataFrame(labels, dict.fromkeys(SERIES, pl.String), orient="row")[sums.drop_in_place("series")]
    return named.hstack(sums).cast(dict.fromkeys(["issue_date", *DAYS], pl.Date)), Record(dropped=dropped)


def _sums(
    answers: Answers, week: IntArray, calendar: IntArray, day: IntArray, weights: FloatArray, groups: _Groups
) -> dict[str, NDArray[Any]]:
    """For every issue in every week that the title is measured, since a week may have nobody who passed the screen."""
    person, issue, read = answers.person, answers.issue, answers.read
    if not (inside := (week >= 0) & (week < MOST_WEEKS)).all():
        person, issue, read, week = person[inside], issue[inside], read[inside], week[inside]
    weeks = np.arange(week.min(), week.max() + 1)
    cell, weight = issue * len(weeks) + (week - weeks[0]), weights[person]
    starts = (answers.issues[:, None] + 7 * weeks).ravel()
    first, past = np.searchsorted(calendar, [starts, starts + 7])
    dates = first[:, None] + np.arange(7)
    dates[dates >= past[:, None]] = len(calendar)  # a day with no interviews

    screen = (answers.screens == NO) + 2 * (answers.screens == BLANK)  # passed, failed or not asked
    squares, answer_squares = weights**2, weight**2

    def counted(group: IntArray, count: int) -> FloatArray:
        """SUMS × readings × groups."""
        days, cells = (day * count + group) * 3 + screen, (cell * count + group[person]) * 2 + read
        plain, squared = (
            sum_by(days, each, (len(calendar) + 1) * count * 3).reshape(-1, count, 3) for each in (weights, squares)
        )
        daily = np.array([plain[..., 0], plain[..., 1], squared[..., 1]])
        plain, squared = (
            sum_by(cells, each, len(starts) * count * 2).reshape(-1, count, 2) for each in (weight, answer_squares)
        )
        return np.array(
            [*np.sum([daily.take(each, axis=1) for each in dates.T], 0), plain.sum(2), plain[..., 1], squared.sum(2)]
        )

    # The total is any breakdown's groups together, with the people in none of them.
    by_group = {
        name: counted(group, len(names) + 1) for name, (names, group) in groups.items() if name or len(groups) == 1
    }
    total = next(iter(by_group.values())).sum(2, keepdims=True)
    asked = calendar[np.bincount(day, screen < 2, len(calendar)) > 0]
    parts, series = [], 0
    for breakdown, (names, _) in groups.items():
        sums = by_group[breakdown][..., :-1] if breakdown else total
        reading, own = np.nonzero(sums[0] + sums[1])
        columns = {
            "series": series + own,
            "issue_date": answers.issues[reading // len(weeks)],
            "week": weeks[reading % len(weeks)] + 1,
            **dict(zip(SUMS, sums[:, reading, own], strict=True)),
            "first_interview": calendar[first[reading]],
            "last_interview": calendar[past[reading] - 1],
            # The title's next day of interviewing, going by the weekdays that it has had. Any week before it is whole.
            "surveyed_to": np.full(len(own), asked[-1] + 1 + ((asked - asked[-1] - 1) % 7).min()),
        }
        parts.append(columns)
        series += len(names)
    return {name: np.concatenate([part[name] for part in parts]) for name in columns}


def as_readings(sums: pl.DataFrame) -> pl.DataFrame:
    """`read` is null where some passed the screen but none was shown the cover."""
    # Those shown a cover stand for all who passed the screen. Leaving the others out would overweight those who failed.
    factor = pl.when(pl.col("passed") == 0).then(0).when(pl.col("shown") > 0).then(pl.col("passed") / pl.col("shown"))
    everyone = pl.col("passed") + pl.col("failed")
    kish = everyone**2 / (pl.col("failed_squared") + factor**2 * pl.col("shown_squared"))
    read = (factor * pl.col("readers") / everyone).clip(0, 1)
    return sums.select(*READING, read.alias("read"), kish.clip(1).alias("sample_size"), *SUMS, *DAYS).sort(READING)


def added(earlier: TableLike, sums: pl.DataFrame, respondents: Respondents) -> tuple[pl.DataFrame, Record]:
    """The sums of earlier waves and these together. A reading whose seven days span two waves is pooled."""
    table = read_table(
        earlier, "earlier readings", ["title", "issue_date", "week"], ["breakdown", "group", *SUMS, *DAYS]
    )
    for name in (name for name in (*SUMS, *DAYS) if not table.has(name)):
        raise InputError(f'{table.name} has no column "{name}". Give readings as they were written from earlier waves.')
    before = read_labels(table).with_columns(
        table.dates("issue_date", required=True),
        whole_weeks(table, "week", required=True),
        *(table.numbers(name, minimum=0, required=True) for name in SUMS),
        *(table.dates(name, required=True) for name in DAYS),
    )
    refuse_repeats(table, before, READING)
    sums = spelt_like(sums, before)
    spans = before.filter(pl.col("title").is_in(sums["title"].unique().to_list())).select(DAYS[:2]).unique()
    counted = spans.select(day=pl.date_ranges(*DAYS[:2])).explode("day")["day"].to_list()
    if (repeated := respondents.people["date"].is_in(counted).to_numpy().mean()) > MOST_REPEATED:
        raise InputError(
            f"{repeated:.0%} of the interviews in {respondents.source} are from days that {table.name} already has. "
            "To replace a week, add it and the later ones to the readings from before it."
        )
    shared = before.join(sums, on=READING, nulls_equal=True).filter(pl.col("shown") > 0, pl.col("shown_right") > 0)
    scales = [(shared[f"shown_squared{end}"] / shared[f"shown{end}"]).to_numpy() for end in ("", "_right")]
    if len(shared) and abs(np.median(np.log(scales[0] / scales[1]))) > np.log(MOST_RESCALED):
        raise InputError(f"The weights of {respondents.source} are on another scale than those behind {table.name}.")
    both = pl.concat([before, sums.select(before.columns)]).group_by(READING)
    pooled = both.agg(pl.sum(*SUMS), pl.min(DAYS[0]), pl.max(*DAYS[1:]))
    return pooled.with_columns(pl.max("surveyed_to").over("title")), table.record
