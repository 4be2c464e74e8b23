"""Which campaigns a panel holds, and each person's exposure to one of them, where exposures are columns."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.shapes import Window, several
from audiencekit.reach.model.campaign import Exposure
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import Table, level_key

MOST_CAMPAIGNS = 2000


@dataclass(frozen=True)
class Request:
    """What the user asked for. `tv` and `online` name columns, or media in a log."""

    tv: str | Sequence[str]
    online: str | Sequence[str]
    campaigns: Sequence[str] | None = None
    many: bool = False
    window: Window = field(default_factory=Window)

    @property
    def columns(self) -> list[str]:
        """The columns that are named outright, as opposed to by a pattern."""
        return list(dict.fromkeys(name for name in (*several(self.tv), *several(self.online)) if "*" not in name))

    @property
    def has_pattern(self) -> bool:
        return any("*" in name for name in (*several(self.tv), *several(self.online)))


@dataclass(frozen=True)
class Measured:
    """One campaign's exposures, for every row of the panel's file."""

    tv: Exposure
    online: Exposure
    period: tuple[dt.date, dt.date] | None = None
    record: Record = field(default_factory=Record)


@dataclass(frozen=True)
class Exposures:
    # Each campaign, and the names that its column may have in a wide online panel. A lone campaign may have no name.
    online_columns: dict[str | None, tuple[str, ...]]
    found: Sequence[str]  # every campaign in the panel, chosen or not
    measure: Callable[[str | None], Measured]
    record: Record = field(default_factory=Record)


def column_exposures(table: Table, request: Request) -> Exposures:
    pairs = _column_pairs(table, request)
    found = [name or online for name, (_, online) in pairs.items()]
    chosen = list(pairs) if None in pairs else chosen_campaigns(found, request, table.name)

    def measure(name: str | None) -> Measured:
        tv, online = pairs[name]
        if tv == online:
            raise InputError(f'TV and online are both column "{tv}". Name a different column for each.')
        if not table.has(tv):
            raise InputError(f'{table.name} has "{online}" but no column "{tv}".{near_match(tv, table.columns)}')
        return Measured(Exposure(read_exposures(table, tv)), Exposure(read_exposures(table, online)))

    return Exposures({name: pairs[name][1:] for name in chosen}, found, measure)


def read_exposures(table: Table, column: str) -> FloatArray:
    """Counts, with NaN for someone who was not measured."""
    counts: FloatArray = table.exposures(column).to_numpy()
    if np.isnan(counts).any() and not (counts == 0).any():
        raise InputError(
            f'Column "{column}" in {table.name} has blanks but no 0 or "no". A blank means that exposure was not '
            "measured. Write 0 for those who were not exposed."
        )
    return counts


def chosen_campaigns(found: Sequence[str], request: Request, source: str) -> list[str]:
    """The campaigns to run, in the source's spelling."""
    by_key = {level_key(name): name for name in found}
    for name in request.campaigns or ():
        if level_key(name) not in by_key:
            raise InputError(f'{source} has no campaign "{name}".{near_match(name, found)} It has: {listed(found)}.')
    chosen = list(dict.fromkeys(by_key[level_key(name)] for name in request.campaigns or found))
    if len(chosen) > 1 and not request.many:
        raise InputError(
            f"{source} has {len(chosen)} campaigns: {listed(chosen)}. "
            "Choose one with campaign=, or run them all with ak.campaign_reach."
        )
    if len(chosen) > MOST_CAMPAIGNS:
        raise InputError(f"{source} has {len(chosen):,} campaigns, and one run takes {MOST_CAMPAIGNS:,}. Choose some.")
    return chosen


def _column_pairs(table: Table, request: Request) -> dict[str | None, tuple[str, str]]:
    """Each campaign's TV and online columns."""
    tv, online = several(request.tv), several(request.online)
    if not tv or not online or len(tv) not in (1, len(online)):
        raise InputError(
            f"There are {len(tv)} TV columns for {len(online)} online columns. Give one for each, or one for them all."
        )
    if request.has_pattern:
        if len(online) > 1 or online[0].count("*") != 1 or tv[0].count("*") > 1:
            raise InputError(
                'A pattern has one * in place of the campaign\'s name, as in tv "tv_*" and online "web_*".'
            )
        tv_columns = {level_key(name): column for name, column in _matches(table, tv[0]).items()}
        pairs = {
            name: (tv_columns.get(level_key(name)) or tv[0].replace("*", name), column)
            for name, column in _matches(table, online[0]).items()
        }
    elif len(online) > 1:
        pairs = {column: (tv[place % len(tv)], column) for place, column in enumerate(online)}
        if len(pairs) < len(online):
            raise InputError("An online column is listed twice. It names its campaign, so list each one once.")
    else:
        # The name then only labels the result, and picks the campaign from the online source's log.
        lone = request.campaigns[0] if request.campaigns else None
        return {lone: (tv[0], online[0])}
    return dict(pairs.items())


def _matches(table: Table, pattern: str) -> dict[str, str]:
    """The columns that fit a pattern, by what stands in place of its star."""
    if "*" not in pattern:
        return {}
    before, after = ("[ _]+".join(map(re.escape, re.split("[ _]+", part))) for part in pattern.split("*"))
    found = (re.fullmatch(f"{before}(.+){after}", column, re.IGNORECASE) for column in table.columns)
    matches = {match[1]: match[0] for match in found if match}
    if not matches:
        raise InputError(f'No column of {table.name} fits "{pattern}". Its columns are: {listed(table.columns)}.')
    return matches
