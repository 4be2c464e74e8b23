"""The single-source panel's exposures, where they come as logs."""

from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.exposures import (
    Choices,
    Exposures,
    Measured,
    chosen_campaigns,
    lone_campaign,
    with_merged,
)
from audiencekit.reach.inputs.logs.checks import (
    OUTSIDE_WINDOW,
    Tally,
    check_roster,
    collected,
    ignored,
    media_of,
    outsiders,
)
from audiencekit.reach.inputs.logs.respelt import respelt
from audiencekit.reach.inputs.logs.tabulation import read_tabulation
from audiencekit.reach.inputs.logs.viewing import viewed_spots
from audiencekit.reach.inputs.request import Media, Request, with_person
from audiencekit.reach.inputs.shapes import Logged, Viewing
from audiencekit.reach.model.campaign import Exposure
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import sum_by
from audiencekit.tables import Table, TableLike, level_key, read_table, sort_levels

FEWEST_REPEATED = 12  # people, whose rows do not all come in pairs by chance


def logged_exposures(roster: Table, logged: Logged, request: Request) -> Exposures:
    people = pl.DataFrame({"person": roster.identifiers("person", required=True)})
    check_roster(nw.from_native(people.lazy()), collected, roster.name, roster.heading("person"))
    tabulation = read_tabulation(roster, people, logged, request)
    parts, names, records = zip(*(_read_log(*each, logged, request) for each in logged.logs), strict=True)
    source, by, entries = listed(dict.fromkeys(names)), ("campaign", "medium"), pl.concat(parts)
    joined = nw.from_native(people.lazy()), nw.from_native(entries.lazy())
    lost = outsiders(*joined, by, collected, roster.name, source)
    rows = entries.group_by(by).len().sort(by)
    tally = Tally(logged, source, roster.name)
    tally.respelt = respelt(*joined, lost["_rows"].to_numpy().sum(), collected, roster.name, source)
    tally.add(rows.iter_rows(), lost.select(*by, "_rows", "_example").iter_rows())
    values = {level_key(value): value for value in rows["medium"]}
    tally.media = media_of(values.values(), request.media, logged, source, further=False)

    dropped = Dropped.some(source, tally.lost.total(), f"a person who is not in {roster.name}")
    for key, value in values.items():
        unused = (
            0 if value in tally.media else sum(own[key] - tally.lost[name, key] for name, own in tally.rows.items())
        )
        dropped += Dropped.some(source, unused, ignored(value))
    keys = [pl.col(name).replace({text: level_key(text) for text in rows[name]}) for name in by]
    entries = entries.join(people.with_row_index("row"), on="person").drop("person").with_columns(keys)
    entries = entries.filter(pl.col("medium").is_in([*map(level_key, tally.media)]))
    outside = ~request.in_window(entries["date"]).fill_null(True)
    dropped += Dropped.some(source, outside.sum(), OUTSIDE_WINDOW)
    by_campaign = entries.filter(~outside, pl.col("count") > 0).partition_by("campaign", as_dict=True)

    def measure(name: str | None) -> Measured:
        key, of = ("", "") if "" in tally.names else (level_key(name or ""), f' of "{name}"')
        tally.check(key)
        if (own := by_campaign.get((key,))) is None:
            within = " within the window" if request.has_window else ""
            raise InputError(f"{source} has no panelist's exposure{of}{within}. Check the dates and the campaign.")
        if absent := [medium for medium in request.media.parts if medium not in tally.media_in(key)]:
            others = listed(other for its, other in tally.names.items() if absent[0] in tally.media_in(its))
            problem = f"{source} has no {absent[0]} rows{of}, though it has some of {others}. Give a campaign one name"
            logged.refuse_unless("no-rows", f"{problem} in all media. If {absent[0]} truly reached no panelist")
        _refuse_repeats(own, logged, source)
        if tabulation is None:
            return _measured(own, len(people), request)
        own, unused, filling = tabulation.completed(own)
        found = _measured(own, len(people), request)
        exposures = tuple(replace(each, count=np.where(unused, np.nan, each.count)) for each in found.exposures)
        reason = f"reporting on under {tabulation.least:.0%} of the days"
        return replace(found, exposures=exposures, record=found.record + filling, why_blank=reason)

    record = sum(records, Record()) + Record(dropped=dropped) + (tabulation.record if tabulation else Record())
    weight = tabulation.weight if tabulation else None
    if "" in tally.names:
        lone, found = lone_campaign(request, source)
        return Exposures({lone: _choices(request.media, None, alone=True)}, found, measure, record, weight)
    found = sort_levels(tally.names.values()) or sorted(tally.names.values(), key=level_key)
    chosen = chosen_campaigns(found, request, source)
    return Exposures(
        {name: _choices(request.media, name, alone=len(chosen) == 1) for name in chosen}, found, measure, record, weight
    )


def _choices(media: Media, campaign: str | None, *, alone: bool) -> Choices:
    """Beside a log, a source's columns are named for the medium and the campaign, or for the one that can vary."""
    choices = {}
    for medium in media.borrowed:
        plain = with_merged(medium, media.parts[medium])
        named = [tuple(f"{part}_{campaign}" for part in parts) for parts in plain if campaign]
        if campaign and len(media.borrowed) == 1:
            named.append((campaign,))
        choices[medium] = named + plain if alone else named
    return choices


def _read_log(
    medium: str | None, log: TableLike | Viewing, logged: Logged, request: Request
) -> tuple[pl.DataFrame, str, Record]:
    if isinstance(log, Viewing):
        return viewed_spots(replace(log, medium=medium or log.medium), logged, request)
    dated = request.has_window or logged.daily_weights is not None
    required = ["person", *["medium"] * (medium is None), *["date"] * dated]
    try:
        table = read_table(with_person(log, logged), "the panel's log", required, ["campaign", "count", "date"])
    except InputError as error:
        if 'has no column "medium"' not in str(error):
            raise
        raise InputError(
            f'{error} If it is all one medium, say --log MEDIUM=FILE, or in Python ak.Logged(..., {{"MEDIUM": log}}).'
        ) from None
    return _entries(table, medium, dated=dated), table.name, table.record


def _entries(log: Table, medium: str | None, *, dated: bool) -> pl.DataFrame:
    return pl.DataFrame([log.identifiers("person", required=True)]).with_columns(
        medium=log.text("medium", required=True) if medium is None else pl.lit(medium),
        campaign=log.text("campaign", required=True) if log.has("campaign") else pl.lit(""),
        count=log.exposures("count", required=True) if log.has("count") else pl.lit(1.0),
        date=log.dates("date", required=dated) if log.has("date") else pl.lit(None, pl.Date),
    )


def _refuse_repeats(entries: pl.DataFrame, logged: Logged, source: str) -> None:
    """Someone may be exposed twice in a day. When everyone is, that day or the whole log was delivered twice."""
    copies, repeated, people = pl.col("len"), pl.col("repeated"), pl.col("people")
    rows = entries.lazy().group_by("medium", "date", "row", "count").len()
    alike = (copies % 2 == 0).all() | ((copies.min() > 1) & (copies.min() == copies.max()))
    days = rows.group_by("medium", "date").agg(people=pl.len(), repeated=alike)
    judged = pl.when(repeated.all().over("medium")).then(people.sum().over("medium")).otherwise(people)
    found = days.filter(repeated & (judged >= FEWEST_REPEATED)).sort("date", "medium").head(1).collect()
    for medium, day, *_ in found.iter_rows():
        problem = f"Every {medium} row{f' of {day}' if day else ''} in {source} is there more than once."
        logged.refuse_unless("repeats", f"{problem} Give each delivery once. If each row is an exposure of its own")


def _measured(entries: pl.DataFrame, people: int, request: Request) -> Measured:
    undated = entries["date"].null_count()
    first, last = entries.select(first=pl.col("date").min(), last=pl.col("date").max()).row(0)
    period = None if undated else (request.start or first, last)
    exposures, warnings = [], []
    for medium, parts in request.media.parts.items():
        own = entries.filter(pl.col("medium").is_in([*map(level_key, parts)]))
        row, first_day = own["row"].to_numpy().astype(np.int64), None
        if period is not None:
            first_day = np.full(people, np.inf)
            np.minimum.at(first_day, row, (own["date"] - period[0]).dt.total_days().to_numpy().astype(float))
        exposures.append(Exposure(sum_by(row, own["count"].to_numpy(), people), first_day))
        if not len(own):
            warnings.append(f"The log has no {medium} exposure for this campaign, so nobody in the panel was reached.")
    if 0 < undated < len(entries):
        warnings.append(f"{undated:,} rows of the log have no date. They count, but there is no build-up by week.")
    return Measured(tuple(exposures), period, Record(warnings=tuple(warnings)))
