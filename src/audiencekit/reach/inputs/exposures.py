"""Which campaigns a panel holds, and each person's exposure to one of them, where exposures are columns."""

import datetime as dt
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.model.campaign import Exposure
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import Table, level_key

MOST_CAMPAIGNS = 2000
LARGEST_SHIFT = 0.02  # in a medium's reach, from leaving out those whom another did not measure

# For each medium, the sets of columns that may hold it in a further source, best first.
Choices = Mapping[str, Sequence[tuple[str, ...]]]


@dataclass(frozen=True)
class Measured:
    """One campaign's exposures in each medium, for every row of the panel's file."""

    exposures: tuple[Exposure, ...]
    period: tuple[dt.date, dt.date] | None = None
    record: Record = field(default_factory=Record)
    why_blank: str = "a blank exposure"


@dataclass(frozen=True)
class Exposures:
    chosen: Mapping[str | None, Choices]  # the campaigns to run; a lone one may have no name
    found: Sequence[str]  # every campaign in the panel, chosen or not
    measure: Callable[[str | None], Measured]
    record: Record = field(default_factory=Record)
    weight: FloatArray | None = None  # of each row, where the logs bring weights that replace the roster's


def column_exposures(table: Table, request: Request) -> Exposures:
    media = request.media
    layouts: dict[str | None, Mapping[str, tuple[str, ...]]]
    if named := media.by_campaign or _matched_campaigns(table, request):
        found = list(named)
        layouts = {name: named[name] for name in chosen_campaigns(found, request, table.name)}
    else:
        # The name then only labels the result, and picks the campaign from a further source's log.
        lone, found = lone_campaign(request, table.name)
        layouts = {lone: media.parts}

    def column(name: str) -> FloatArray:
        if not table.has(name):
            raise InputError(f'{table.name} has no column "{name}".{near_match(name, table.columns)}')
        return read_exposures(table, name)

    def measure(name: str | None) -> Measured:
        counts = {"+".join(parts): np.sum([*map(column, parts)], 0) for parts in layouts[name].values()}
        _refuse_telling_blanks(counts, table.name)
        return Measured(tuple(map(Exposure, counts.values())))

    chosen = {
        name: {medium: with_merged(medium, layout[medium]) for medium in media.borrowed}
        for name, layout in layouts.items()
    }
    return Exposures(chosen, found, measure)


def with_merged(medium: str, parts: tuple[str, ...]) -> list[tuple[str, ...]]:
    """A source may hold a medium in its parts, or already merged under the medium's name."""
    return [parts, (medium,)] if len(parts) > 1 else [parts]


def read_exposures(table: Table, column: str) -> FloatArray:
    """Counts, with NaN for someone who was not measured."""
    counts: FloatArray = table.exposures(column).to_numpy()
    if np.isnan(counts).any() and not (counts == 0).any():
        raise InputError(
            f'Column "{column}" in {table.name} has blanks but no 0 or "no". A blank means that exposure was not '
            "measured. Write 0 for those who were not exposed."
        )
    return counts


def _refuse_telling_blanks(counts: Mapping[str, FloatArray], source: str) -> None:
    """A question that was skipped after another's answer leaves blanks that are far from random."""
    for (name, own), (other, theirs) in permutations(counts.items(), 2):
        blank, reached = np.isnan(own), theirs > 0
        if not blank.any():
            continue
        kept, lost = (reached[rows & ~np.isnan(theirs)] for rows in (~blank, blank))
        if len(kept) and len(lost):
            reach = np.concatenate([kept, lost]).mean()
            chance = np.sqrt(reach * (1 - reach) * (1 / len(kept) + 1 / len(lost)))
            if abs(kept.mean() - reach) > LARGEST_SHIFT and abs(kept.mean() - lost.mean()) > 4 * chance:
                raise InputError(
                    f'Column "{name}" in {source} is blank for {len(lost):,} people, and leaving them out would move '
                    f'the reach of "{other}" from {reach:.0%} to {kept.mean():.0%}. Write 0 where a blank means '
                    "not exposed. If they were not measured, delete their rows and weight the rest."
                )


def lone_campaign(request: Request, source: str) -> tuple[str | None, list[str]]:
    """The name, if any, of the one campaign in a panel that tells none apart, and a list of its label."""
    if len(request.campaigns) > 1:
        raise InputError(f"{source} holds one campaign, so {listed(request.campaigns)} cannot be chosen from it.")
    name = next(iter(request.campaigns), None)
    return name, [name or "+".join(request.media.parts[request.media.borrowed[-1]])]


def chosen_campaigns(found: Sequence[str], request: Request, source: str) -> list[str]:
    """The campaigns to run, in the source's spelling."""
    by_key = {level_key(name): name for name in found}
    for name in request.campaigns:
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


def _matched_campaigns(table: Table, request: Request) -> dict[str, dict[str, tuple[str, ...]]]:
    """The campaigns that the borrowed media's patterns find, and each medium's columns for them."""
    media = request.media
    matches = {part: _matches(table, part) for part in media.names if "*" in part}
    leading = [matches[part] for medium in media.borrowed for part in media.parts[medium] if part in matches]
    if matches and not leading:
        raise InputError(f"Give a pattern for {listed(media.borrowed)} too, with a * in place of the campaign's name.")
    names = {key: name for found in leading for key, (name, _) in found.items()}

    def column(part: str, key: str) -> str:
        return matches[part][key][1] if key in matches.get(part, ()) else part.replace("*", names[key])

    return {
        name: {medium: tuple(column(part, key) for part in parts) for medium, parts in media.parts.items()}
        for key, name in names.items()
    }


def _matches(table: Table, pattern: str) -> dict[str, tuple[str, str]]:
    """What stands in place of a pattern's star, and the whole column, by the former's key."""
    if pattern.count("*") > 1:
        raise InputError(f'"{pattern}" has several stars. A pattern has one *, in place of the campaign\'s name.')
    before, after = ("[ _]+".join(map(re.escape, re.split("[ _]+", part))) for part in pattern.split("*"))
    found = (re.fullmatch(f"{before}(.+){after}", column, re.IGNORECASE) for column in table.columns)
    matches = {level_key(match[1]): (match[1], match[0]) for match in found if match}
    if not matches:
        raise InputError(f'No column of {table.name} fits "{pattern}". Its columns are: {listed(table.columns)}.')
    return matches
