"""The single-source panel's exposures, where they come as logs."""

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.exposures import Exposures, Measured, Request, chosen_campaigns
from audiencekit.reach.inputs.joins import Lazy, check_join, check_roster
from audiencekit.reach.inputs.shapes import OUTSIDE_WINDOW, Logged, Window, several
from audiencekit.reach.model.campaign import Exposure
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import sum_by
from audiencekit.tables import Table, level_key, read_table, sort_levels


def logged_exposures(roster: Table, logged: Logged, request: Request) -> Exposures:
    media = _media(request)
    people = pl.DataFrame({"person": roster.identifiers(logged.person, required=True)})
    check_roster(nw.from_native(people.lazy()), _fetch, roster.name, logged.person)
    optional = ["campaign", "count", *([] if request.window else ["date"])]
    required = [logged.person, "medium", *(["date"] if request.window else [])]
    logs = [read_table(log, "the panel's log", required, optional) for log in several(logged.log)]
    source = listed(log.name for log in logs)
    if len({log.has("campaign") for log in logs}) > 1:
        raise InputError(f'Some of the logs {source} have a "campaign" column and some have none. Give them all one.')

    record, parts = Record(), []
    for log in logs:
        entries = _entries(log, logged.person, request.window)
        ids = nw.from_native(people.lazy()), nw.from_native(entries.lazy())
        record += log.record + Record(dropped=check_join(*ids, _fetch, len(entries), roster.name, log.name))
        parts.append(entries)
    entries = pl.concat(parts)
    _require_media(entries, media, source)
    spellings = {name: level_key(name) for name in entries["campaign"].unique().sort()}
    names = {key: name for name, key in reversed(spellings.items())}
    entries = entries.with_columns(pl.col("campaign").replace(spellings)).join(
        people.with_row_index("row"), on="person"
    )
    other_medium = ~entries["medium"].is_in([*map(level_key, media)])
    outside = ~other_medium & ~request.window.holds(entries["date"]).fill_null(True)
    for mask, reason in ((other_medium, f"a medium other than {' or '.join(media)}"), (outside, OUTSIDE_WINDOW)):
        record += Record(dropped=Dropped.some(source, mask.sum(), reason))
    by_campaign = entries.filter(~other_medium, ~outside, pl.col("count") > 0).partition_by("campaign", as_dict=True)

    def measure(name: str | None) -> Measured:
        own = by_campaign.get((level_key(name or "") if logs[0].has("campaign") else "",))
        if own is None:
            of, within = f' of "{name}"' if name else "", " within the window" if request.window else ""
            raise InputError(f"{source} has no panelist's exposure{of}{within}. Check the dates and the campaign.")
        return _measured(own, media, len(people), request.window)

    if not logs[0].has("campaign"):
        lone = request.campaigns[0] if request.campaigns else None
        return Exposures({lone: media[1:]}, [lone or media[1]], measure, record)
    found = sort_levels(list(names.values())) or sorted(names.values(), key=level_key)
    chosen = chosen_campaigns(found, request, source)
    plain = media[1:] if len(chosen) == 1 else ()
    return Exposures({name: (f"{media[1]}_{name}", name, *plain) for name in chosen}, found, measure, record)


def _fetch(frame: Lazy) -> pl.DataFrame:
    return frame.collect().to_polars()


def _media(request: Request) -> tuple[str, str]:
    tv, online = several(request.tv), several(request.online)
    if len(tv) != 1 or len(online) != 1 or level_key(tv[0]) == level_key(online[0]):
        raise InputError('With a log, tv and online each name one value of its "medium" column, and they must differ.')
    return tv[0], online[0]


def _entries(log: Table, person: str, window: Window) -> pl.DataFrame:
    media, medium = log.levels("medium")
    if (medium < 0).any():
        log.refuse("medium", int(medium.argmin()), "Every row of a log needs its medium.")
    return pl.DataFrame(
        {
            "person": log.identifiers(person, required=True),
            "medium": pl.Series([*map(level_key, media)], dtype=pl.String)[medium],
        }
    ).with_columns(
        campaign=log.text("campaign", required=True) if log.has("campaign") else pl.lit(""),
        count=log.exposures("count", required=True) if log.has("count") else pl.lit(1.0),
        date=log.dates("date", required=bool(window)) if log.has("date") else pl.lit(None, pl.Date),
    )


def _require_media(entries: pl.DataFrame, media: tuple[str, str], source: str) -> None:
    found = entries["medium"].unique().sort().to_list()
    for option, medium in zip(("tv", "online"), media, strict=True):
        if level_key(medium) not in found:
            raise InputError(
                f'No row of {source} has medium "{medium}".{near_match(medium, found)} '
                f"Its media are: {listed(found) or 'none'}. Name the right one with the option {option}."
            )


def _measured(entries: pl.DataFrame, media: tuple[str, str], people: int, window: Window) -> Measured:
    undated = entries["date"].null_count()
    first, last = entries.select(first=pl.col("date").min(), last=pl.col("date").max()).row(0)
    period = None if undated else (window.start or first, last)
    exposures, warnings = [], []
    for medium in media:
        own = entries.filter(pl.col("medium") == level_key(medium))
        row, first_day = own["row"].to_numpy().astype(np.int64), None
        if period is not None:
            first_day = np.full(people, np.inf)
            np.minimum.at(first_day, row, (own["date"] - period[0]).dt.total_days().to_numpy().astype(float))
        exposures.append(Exposure(sum_by(row, own["count"].to_numpy(), people), first_day))
        if not len(own):
            warnings.append(f"The log has no {medium} exposure for this campaign, so nobody in the panel was reached.")
    if 0 < undated < len(entries):
        warnings.append(f"{undated:,} rows of the log have no date. They count, but there is no build-up by week.")
    return Measured(exposures[0], exposures[1], period, Record(warnings=tuple(warnings)))
