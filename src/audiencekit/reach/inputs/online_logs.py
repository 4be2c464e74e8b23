"""An online source given as a roster and logs. The join and the count run in the engine that holds them."""

from collections.abc import Sequence

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.exposures import Request
from audiencekit.reach.inputs.joins import Lazy, check_join, check_roster
from audiencekit.reach.inputs.online import (
    MOST_COMBINATIONS,
    ROLE,
    OnlineSource,
    Sums,
    find_campaign,
    reduce_people,
    rows_by,
    scan_record,
    weighted,
)
from audiencekit.reach.inputs.roster import too_few_days
from audiencekit.reach.inputs.shapes import OUTSIDE_WINDOW, Columns, Logged, several
from audiencekit.record import Dropped, Record
from audiencekit.tables import Scan, Table, level_key, scan_table


def logged_source(logged: Logged, columns: Columns, request: Request, campaigns: int) -> OnlineSource:
    days = [] if logged.minimum_days is None else ["days"]
    roster = scan_table(
        logged.roster, ROLE, [logged.person, *columns.demographics, *days], several(columns.weight or ())
    )
    required = [logged.person, *["date"] * bool(request.window), *["campaign"] * (campaigns > 1)]
    logs = [scan_table(log, f"{ROLE}'s log", required, ["medium", "campaign", "count"]) for log in several(logged.log)]
    # Whole numbers match exactly when their texts do, and join several times faster.
    numbered = all(scan.holds_integers(logged.person) for scan in (roster, *logs))

    def person(scan: Scan) -> nw.Expr:
        return nw.col(scan.key(logged.person)).cast(nw.Int64) if numbered else scan.identifier(logged.person)

    everyone = weighted(roster, columns).with_columns(person=person(roster))
    check_roster(everyone.select("person"), roster.fetch, roster.name, logged.person)
    people, record = _reporting(roster, everyone, logged)
    groups = list(map(roster.key, columns.demographics))
    people = people.select(name for name in ("person", *groups, "_weight") if name in people.collect_schema())

    names: dict[str, str] = {}
    parts = []
    for log in logs:
        if log.frame.implementation != roster.frame.implementation:
            raise InputError(f"{roster.name} and {log.name} are held by different engines. Load both into one.")
        entries = log.frame.with_columns(person=person(log))
        exposures, found, rows, dropped = _exposures(log, entries, request)
        dropped = check_join(everyone, entries, log.fetch, rows, roster.name, log.name) + dropped
        record += Record(inputs=(log.as_input("online panel's log", rows),), dropped=dropped)
        names |= found
        if "" in names and len(names) > 1:
            raise InputError(
                f'Some logs of {roster.name} have a "campaign" column and some have none. Give them all one.'
            )
        parts.append(exposures)

    # The roster's own rows, with no campaign, count those measured. Its join to the log counts those reached.
    reached = nw.concat(parts).unique().join(people, on="person").select(*people.collect_schema(), "_campaign")
    both = nw.concat([people.with_columns(_campaign=nw.lit(None, nw.String)), reached])
    reduced, sums = reduce_people(roster, both, [*groups, "_campaign"], columns)
    measured, rows_of = reduced["_campaign"].is_null().to_numpy(), rows_by(reduced["_campaign"])

    def campaign_sums(name: str | None) -> Sums:
        found = find_campaign(name, list(names.values()), f"{roster.name}'s log")
        if found is None:
            raise InputError(
                f'The log of {roster.name} has no campaign "{name}".{near_match(str(name), names.values())} '
                "Use one spelling in both logs, or run this campaign without the online panel."
            )
        rows = np.concatenate([np.flatnonzero(measured), rows_of.get(level_key(found), np.zeros(0, np.int64))])
        return Sums(rows, sums[rows] * measured[rows, None], sums[rows] * ~measured[rows, None], Record())

    table = roster.as_table(reduced)
    record = table.record + scan_record(roster, columns, reduced, measured) + record
    return OnlineSource(table, sums[:, 0] * measured, campaign_sums, record)


def _reporting(roster: Scan, people: Lazy, logged: Logged) -> tuple[Lazy, Record]:
    """Those who reported on enough days."""
    if logged.minimum_days is None:
        return people, Record()
    table, rows = _distinct(roster, people, {"days": nw.col("days")})
    too_few, reason = too_few_days(table, logged)
    enough = roster.number("days") >= float(table.numbers("days").to_numpy()[~too_few].min(initial=np.inf))
    return people.filter(enough), Record(dropped=Dropped.some(roster.name, rows["_rows"].filter(too_few).sum(), reason))


def _exposures(log: Scan, entries: Lazy, request: Request) -> tuple[Lazy, dict[str, str], int, tuple[Dropped, ...]]:
    """The log's usable rows as person and campaign, its campaigns by key, its size and what was left out.

    Only the distinct values of each column leave the engine. They are read here, and sent back as filters.
    """
    text = {name: nw.col(name).cast(nw.String) for name in ("medium", "campaign", "count", "date") if log.has(name)}
    if "date" in text:
        text["date"] = log.day("date")
    table, raw = _distinct(log, entries, text)
    wanted = {}
    if log.has("medium"):
        wanted["medium"] = (_is_online(table, several(request.online)), "a medium other than online")
    if log.has("date"):
        wanted["date"] = (request.window.holds(table.dates("date", required=True)), OUTSIDE_WINDOW)
    if log.has("count"):
        wanted["count"] = (table.exposures("count", required=True) > 0, "a count of 0")
    left = pl.repeat(True, len(raw), eager=True)
    dropped = table.record.dropped
    for column, (mask, reason) in wanted.items():
        dropped += Dropped.some(log.name, raw["_rows"].filter(left & ~mask).sum(), reason)
        left &= mask
        if not mask.all():
            entries = entries.filter(text[column].is_in(raw[column].filter(mask).unique().to_list()))
    names, campaign = {"": ""}, nw.lit("")
    if log.has("campaign"):
        spelt = dict(zip(raw["campaign"], table.text("campaign", required=True), strict=True))
        names = {level_key(name): name for name in spelt.values()}
        keys = {spelling: level_key(name) for spelling, name in spelt.items()}
        campaign = text["campaign"].replace_strict(keys, default="", return_dtype=nw.String)
    return entries.select("person", _campaign=campaign), names, int(raw["_rows"].sum()), dropped


def _distinct(scan: Scan, frame: Lazy, columns: dict[str, nw.Expr]) -> tuple[Table, pl.DataFrame]:
    """The combinations of some columns' values, ready to be read and as they are, with "_rows" for each."""
    keys = frame.with_columns(_all=nw.lit(0), **columns).group_by("_all", *columns)
    raw = scan.fetch(keys.agg(_rows=nw.len()).head(MOST_COMBINATIONS + 1))
    if not len(raw):
        raise InputError(f"{scan.name} has no rows. Leave the online panel out, or check the file.")
    if len(raw) > MOST_COMBINATIONS:
        raise InputError(f"{scan.name} has over {MOST_COMBINATIONS:,} combinations of {listed(columns)}. Split it.")
    return scan.as_table(raw), raw


def _is_online(table: Table, names: Sequence[str]) -> pl.Series:
    """The medium is what the user called online or, where that names the panel's columns, plain "online"."""
    media = table.text("medium", required=True)
    found = {level_key(medium): medium for medium in media.unique().sort()}
    for name in (*names, "online"):
        if level_key(name) in found:
            return media.is_in([found[level_key(name)]])
    raise InputError(
        f'No row of {table.name} has medium "{names[0]}". Its media are: {listed(found.values())}. '
        "Name the right one with the option online."
    )
