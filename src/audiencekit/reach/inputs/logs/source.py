"""A further source given as a roster and logs. The join and the count run in the engine that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.logs.checks import OUTSIDE_WINDOW, Lazy, Tally, check_roster, ignored, media_of, outsiders
from audiencekit.reach.inputs.logs.respelt import respelt
from audiencekit.reach.inputs.request import Request, with_person
from audiencekit.reach.inputs.roster import too_few_days
from audiencekit.reach.inputs.shapes import Logged, Viewing
from audiencekit.reach.inputs.sources import (
    MOST_COMBINATIONS,
    Reduced,
    Sums,
    find_campaign,
    reduce_people,
    rows_by,
    scan_record,
    weighted,
)
from audiencekit.reach.model.outcomes import outcome_of
from audiencekit.record import Dropped, Record
from audiencekit.tables import Scan, Table, level_key, scan_table

_NO_CAMPAIGN = " "  # of rows that do not count; no key has a space alone


@dataclass(frozen=True)
class _Log:
    """Only the distinct values of a log's columns leave the engine. They are read here, and sent back as filters."""

    scan: Scan
    entries: Lazy  # "person", and the other columns as text
    raw: pl.DataFrame  # their combinations as they are, with "_rows"
    table: Table  # the same, ready to be read

    def meaning(self, column: str, otherwise: str) -> dict[str | None, str]:
        """The level that each raw text stands for. Where there is no such column, None stands for the one level."""
        if not self.table.has(column):
            return {None: otherwise}
        return dict(zip(self.raw[column], self.table.text(column, required=True), strict=True))


def logged_source(logged: Logged, role: str, request: Request, campaigns: int) -> Reduced:
    days, borrowed = [] if logged.minimum_days is None else ["days"], request.media.borrowed
    described = [*request.demographics, *request.optional("weight")]
    roster = scan_table(request.further_source(logged), role, ["person", *days], described)
    needed = {"person": True, "medium": len(borrowed) > 1, "campaign": campaigns > 1, "date": request.has_window}
    required, optional = [name for name in needed if needed[name]], ["medium", "campaign", "count"]
    tables = [log for medium, log in logged.logs if medium is None and not isinstance(log, Viewing)]
    if len(tables) < len(logged.logs) or logged.daily_weights is not None:
        raise InputError(
            f"Sessions, daily weights and logs named by medium are read for the single-source panel, "
            f"not for {roster.name}."
        )
    scans = [scan_table(with_person(log, logged), f"{role}'s log", required, optional) for log in tables]
    for scan in scans:
        if scan.frame.implementation != roster.frame.implementation:
            raise InputError(f"{roster.name} and {scan.name} are held by different engines. Load both into one.")
    # Whole numbers match exactly when their texts do, and join several times faster.
    numbered = all(scan.holds_integers("person") for scan in (roster, *scans))

    def person(scan: Scan) -> nw.Expr:
        return nw.col("person").cast(nw.Int64) if numbered else scan.identifier("person")

    everyone = weighted(roster, request).with_columns(person(roster))
    check_roster(everyone.select("person"), roster.fetch, roster.name, logged.person)
    people, record = _reporting(roster, everyone, logged)
    groups = [roster.key(name) for name in request.demographics if roster.has(name)]
    kept = [name for name in (*groups, "_weight") if name in people.collect_schema()]
    people = people.select("person", *kept)

    logs = [_read_log(scan, person(scan)) for scan in scans]
    tally = Tally(logged, listed(dict.fromkeys(scan.name for scan in scans)), roster.name)
    values = {level_key(value): value for log in logs for value in log.meaning("medium", borrowed[0]).values()}
    tally.media = media_of(values.values(), request.media, logged, tally.log, further=True)
    media = [medium for medium in borrowed if medium in tally.media.values()]
    bits = {level_key(value): 2 ** media.index(medium) for value, medium in tally.media.items()}
    parts, unused = zip(*(_exposures(log, bits, request) for log in logs), strict=True)
    reached, keys = nw.concat(parts).unique(), ["_campaign"]
    if len(media) == 1 and not any(unused) and not any(scan.has("campaign") for scan in scans):
        reached, keys = nw.concat(parts).select("person").unique(), []  # a key that cannot vary only slows the join
    if len(media) > 1:
        reached = reached.group_by("person", *keys).agg(nw.col("_outcome").sum())
        reached, keys = reached.with_columns(nw.col("_outcome").cast(nw.Int32)), [*keys, "_outcome"]
    # The roster's own rows, with no campaign, count those measured. Its join to the log counts those reached, and
    # shows whether anyone is not on it, so that a sound log is joined only once.
    joined = reached.join(people.with_columns(_listed=nw.lit(True)), on="person", how="left")
    whole, sums = reduce_people(roster, people.with_columns(_listed=nw.lit(True)), groups or ["_listed"])
    found, own = reduce_people(roster, joined, [*groups, *keys, "_listed"])
    listed_rows = found["_listed"].is_not_null()
    found = found if keys else found.with_columns(_campaign=pl.lit(""))
    reduced = pl.concat([whole, found.filter(listed_rows)], how="diagonal_relaxed")
    sums = np.concatenate([sums, own[listed_rows.to_numpy()]])
    for log, dropped in zip(logs, unused, strict=True):
        dropped = _count_rows(log, everyone, tally, borrowed[0], all_listed=listed_rows.all()) + dropped
        read = log.scan.as_input(f"{role.removeprefix('the ')}'s log", int(log.raw["_rows"].sum()))
        record += Record((read,), dropped)
    measured, rows_of = reduced["_campaign"].is_null().to_numpy(), rows_by(reduced["_campaign"])
    outcome = reduced["_outcome"].fill_null(0).to_numpy() if len(media) > 1 else ~measured

    def campaign_sums(name: str | None) -> Sums:
        tally.check(key := find_campaign(name, tally.names, tally.log))
        # A medium with no row for the campaign is one that this source did not measure.
        if not (own := [medium for medium in media if medium in tally.media_in(key)]):
            raise InputError(f'{tally.log} has no {listed(media)} rows of "{name}". Run it without that source.')
        rows = np.concatenate([np.flatnonzero(measured), rows_of.get(key, np.zeros(0, np.int64))])
        outcomes = outcome_of([outcome[rows] & 2 ** media.index(medium) > 0 for medium in own])
        everybody = measured[rows, None]
        return Sums.of_reached(own, rows, sums[rows] * everybody, outcomes, sums[rows] * ~everybody)

    table = roster.as_table(reduced)
    record = table.record + scan_record(roster, role, reduced, measured) + record
    return Reduced(table, sums[:, 0] * measured, campaign_sums, record)


def _reporting(roster: Scan, people: Lazy, logged: Logged) -> tuple[Lazy, Record]:
    """Those who reported on enough days."""
    if logged.minimum_days is None:
        return people, Record()
    rows = _distinct(roster, people, ["days"])
    too_few, reason = too_few_days(table := roster.as_table(rows), logged)
    enough = roster.number("days") >= float(table.numbers("days").to_numpy()[~too_few].min(initial=np.inf))
    return people.filter(enough), Record(dropped=Dropped.some(roster.name, rows["_rows"].filter(too_few).sum(), reason))


def _read_log(scan: Scan, person: nw.Expr) -> _Log:
    text = {name: nw.col(name).cast(nw.String) for name in ("medium", "campaign", "count", "date") if scan.has(name)}
    if "date" in text:
        text["date"] = scan.day("date")
    entries = scan.frame.select(person, **text)
    raw = _distinct(scan, entries, list(text))
    return _Log(scan, entries, raw, scan.as_table(raw))


def _count_rows(log: _Log, everyone: Lazy, tally: Tally, medium: str, *, all_listed: bool) -> tuple[Dropped, ...]:
    by = list(filter(log.scan.has, ("campaign", "medium")))
    lost = pl.DataFrame(schema={"_rows": pl.Int64})
    if not all_listed:
        lost = outsiders(everyone, log.entries, by, log.scan.fetch, tally.roster, log.scan.name)
    rows = lost["_rows"].to_numpy().sum()
    tally.respelt = tally.respelt or respelt(everyone, log.entries, rows, log.scan.fetch, tally.roster, log.scan.name)
    campaigns, media = log.meaning("campaign", ""), log.meaning("medium", medium)

    def groups(frame: pl.DataFrame, *more: str) -> list[Any]:
        return [
            (campaigns[row.get("campaign")], media[row.get("medium")], row["_rows"], *(row[name] for name in more))
            for row in frame.iter_rows(named=True)
        ]

    tally.add(groups(log.raw.group_by("_all", *by).agg(pl.col("_rows").sum())), groups(lost, "_example"))
    return Dropped.some(log.scan.name, lost["_rows"].sum(), f"a person who is not in {tally.roster}")


def _exposures(log: _Log, bits: Mapping[str, int], request: Request) -> tuple[Lazy, tuple[Dropped, ...]]:
    """The log as person, campaign's key and, with several media, the medium's bit. And the rows that do not count."""
    table, entries, unwanted = log.table, log.entries, []
    if table.has("medium"):
        media = table.text("medium", required=True)
        unwanted += [("medium", media == x, ignored(x)) for x in media.unique().sort() if level_key(x) not in bits]
    if table.has("date"):
        unwanted.append(("date", ~request.in_window(table.dates("date", required=True)), OUTSIDE_WINDOW))
    if table.has("count"):
        unwanted.append(("count", table.exposures("count", required=True) == 0, "a count of 0"))
    idle = []
    left, dropped = pl.repeat(True, len(table), eager=True), table.record.dropped
    for column, mask, reason in unwanted:
        dropped += Dropped.some(table.name, log.raw["_rows"].filter(left & mask).sum(), reason)
        left &= ~mask
        if mask.any():
            idle.append(nw.col(column).is_in(log.raw[column].filter(mask).unique().to_list()))
    found = {"_campaign": nw.lit("")}
    if table.has("campaign"):
        keys = {raw: level_key(name) for raw, name in log.meaning("campaign", "").items()}
        found["_campaign"] = nw.col("campaign").replace_strict(keys, default="", return_dtype=nw.String)
    if idle:
        counts = ~nw.any_horizontal(idle, ignore_nulls=True)
        found["_campaign"] = nw.when(counts).then(found["_campaign"]).otherwise(nw.lit(_NO_CAMPAIGN))
    if len(set(bits.values())) > 1:
        bit = {raw: bits.get(level_key(value), 0) for raw, value in log.meaning("medium", "").items()}
        found["_outcome"] = nw.col("medium").replace_strict(bit, default=0, return_dtype=nw.Int32)
    return entries.select("person", **found), dropped


def _distinct(scan: Scan, frame: Lazy, columns: list[str]) -> pl.DataFrame:
    """The combinations of some columns' values, with "_rows" for each."""
    keys = frame.with_columns(_all=nw.lit(0)).group_by("_all", *columns)
    raw = scan.fetch(keys.agg(_rows=nw.len()).head(MOST_COMBINATIONS + 1))
    if not len(raw):
        raise InputError(f"{scan.name} has no rows. Leave that source out, or check the file.")
    if len(raw) > MOST_COMBINATIONS:
        raise InputError(f"{scan.name} has over {MOST_COMBINATIONS:,} combinations of {listed(columns)}. Split it.")
    return raw
