"""What every log is checked for, in whichever engine holds it: its media, its campaigns and its join to the roster."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import narwhals as nw
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.request import Media, without_star
from audiencekit.reach.inputs.shapes import Logged, several
from audiencekit.tables import level_key, stray_spellings
from audiencekit.tables.inspection import refuse_or_note
from audiencekit.tables.roles import words

OUTSIDE_WINDOW = "a date outside the window"
# A log may cover a few people who have left the roster, but then it does so in every medium and campaign alike.
MOST_OUTSIDERS, MOST_FURTHER_OUTSIDERS = 0.25, 0.05
FEWEST_ROWS = 5  # of outsiders, to judge by
_TAGS = r"\d+|[qv]|copy|new|old|final|online|digital|video"

Lazy = nw.LazyFrame[Any]
Fetch = Callable[[Lazy], pl.DataFrame]


def collected(frame: Lazy) -> pl.DataFrame:
    """The `Fetch` of a table in memory."""
    return frame.collect().to_polars()


def ignored(value: str) -> str:
    return f'the medium "{value}"'


def media_of(values: Iterable[str], media: Media, logged: Logged, log: str, *, further: bool) -> dict[str, str]:
    """The medium of each value that counts. A `further` source has only some media, perhaps under their own names."""
    found = {level_key(value): value for value in sorted(values)}
    meant: dict[str, str] = {}
    ignore = set(map(level_key, several(logged.ignore)))
    for medium, parts in media.parts.items():
        parts = tuple(map(without_star, parts)) if further else parts
        missing = [part for part in parts if level_key(part) not in found]
        if further and len(missing) == len(parts):
            parts, missing = (medium,), []
        if missing:
            raise InputError(
                f'No row of {log} has medium "{missing[0]}".{near_match(missing[0], found.values())} Its media are: '
                f"{listed(found.values()) or 'none'}. Name the right one for {medium}."
            )
        meant |= {found[key]: medium for key in map(level_key, parts) if key in found and key not in ignore}
    counted = {value: medium for value, medium in meant.items() if not further or medium in media.borrowed}
    if not counted:
        wanted = listed(f'"{medium}"' for medium in media.borrowed)
        raise InputError(f"No row of {log} has medium {wanted}. Its media are: {listed(found.values())}.")
    if unnamed := [value for key, value in found.items() if value not in meant and key not in ignore]:
        medium, first = media.borrowed[-1], unnamed[0]
        merge = f"list it with a medium's other values, as in {','.join([*media.parts[medium], first])} for {medium}"
        refuse_or_note(
            f"{log} has rows for {listed(unnamed)}, which no option names. To count {first}, "
            f"{'add it to the media' if 'media' in media.options else merge}. To leave it out, say "
            f'--ignore {first}, or in Python ak.Logged(..., ignore="{first}").'
        )
    return counted


def check_roster(people: Lazy, fetch: Fetch, roster: str, column: str) -> None:
    """`people` has each row's ID in "person"."""
    if isinstance(native := people.to_native(), pl.LazyFrame):
        # IDs mostly come in order, which proves them different. Failing that, hashes are counted faster than texts.
        person = pl.col("person")
        proofs = [(person.hash().n_unique() == pl.len())]
        if native.collect_schema()["person"].is_integer():
            proofs.insert(0, (person > person.shift()).all())
        if any(fetch(nw.from_native(native.select(proof & ~person.has_nulls()))).item() for proof in proofs):
            return
    rows = people.group_by("person").agg(rows=nw.len())
    faults = fetch(rows.filter((nw.col("rows") > 1) | nw.col("person").is_null()).sort("person").head(1))
    for one, count in faults.iter_rows():
        fault = f"is blank in {count:,} rows" if one is None else f'has "{one}" {count:,} times'
        raise InputError(f'Column "{column}" in {roster} {fault}. A roster needs one row and one ID for each person.')


def outsiders(people: Lazy, entries: Lazy, by: Sequence[str], fetch: Fetch, roster: str, log: str) -> pl.DataFrame:
    """The log's "_rows" whose "person" is not on the roster, with an "_example", for each value of some columns."""

    def unpadded(frame: Lazy) -> Lazy:
        text = nw.col("person").cast(nw.String)
        return frame.select("person", unpadded=text.str.replace_all("^0+", "").str.to_lowercase())

    strays = entries.select("person", *by).join(people.select("person"), on="person", how="anti")
    groups = strays.with_columns(_all=nw.lit(0)).group_by("_all", *by)
    found = fetch(groups.agg(_rows=nw.len(), _example=nw.col("person").min()))
    if len(found):
        # An ID that matches but for its zeros or case was damaged on saving, unless the roster tells such IDs apart.
        alike = unpadded(strays).join(unpadded(people).rename({"person": "listed"}), on="unpadded")
        for stray, listed_as in fetch(alike.select("person", "listed").sort("person").head(1)).iter_rows():
            raise InputError(
                f'{log} has person "{stray}" where {roster} has "{listed_as}". IDs are matched as text, and a '
                "spreadsheet may have dropped leading zeros. Spell the IDs alike in both files."
            )
    return found


@dataclass
class Tally:
    """The rows of a roster's logs, and those of outsiders, for each campaign's key and value of `medium`."""

    logged: Logged
    log: str
    roster: str
    media: dict[str, str] = field(default_factory=dict)  # as `media_of` gives them
    names: dict[str, str] = field(default_factory=dict)  # of the campaigns, by key; just "" where there is no column
    rows: dict[str, Counter[str]] = field(default_factory=dict)
    lost: Counter[tuple[str, str]] = field(default_factory=Counter)
    examples: dict[tuple[str, str], object] = field(default_factory=dict)
    respelt: str | None = None  # why some outsiders seem to be panelists

    def add(self, rows: Iterable[tuple[str, str, int]], lost: Iterable[tuple[str, str, int, object]]) -> None:
        for campaign, value, count in sorted(rows):
            self.names.setdefault(level_key(campaign), campaign)
            self.rows.setdefault(level_key(campaign), Counter())[level_key(value)] += count
        for campaign, value, count, example in lost:
            self.lost[level_key(campaign), level_key(value)] += count
            self.examples[level_key(campaign), level_key(value)] = example
        if "" in self.names and len(self.names) > 1:
            raise InputError(f'Some of {self.log} have a "campaign" column and some have none. Give them all one.')

    def media_in(self, key: str) -> set[str]:
        return {medium for value, medium in self.media.items() if self.rows[key][level_key(value)]}

    def check(self, key: str) -> None:
        """Refuses a campaign that has lost rows to another spelling, or to IDs that do not join."""
        for stray, meant in self._strays.items():
            if key in (level_key(stray), level_key(meant)):
                problem = f'{self.log} has the campaigns "{meant}" and "{stray}". Use one spelling. If they are two'
                self.logged.refuse_unless("similar-names", problem)
        for value in self.media:
            rows, lost = self.rows[key][level_key(value)], self.lost[key, level_key(value)]
            if lost and (lost == rows or (lost >= FEWEST_ROWS and _share(lost, rows, -3) > self._most_lost)):
                of = f' of "{self.names[key]}"' if key else ""
                problem = (
                    f"Only {rows - lost:,} of the {rows:,} {value} rows{of} in {self.log} name a person in "
                    f'{self.roster}; "{self.examples[key, level_key(value)] or ""}" is one who is not there. '
                    "Check that they use the same IDs"
                )
                if self.lost.total() == sum(counts.total() for counts in self.rows.values()):
                    raise InputError(f"{problem}, since as they are the files cannot belong together.")
                self.logged.refuse_unless("outsiders", f"{problem}. If the log covers more people than the roster")
        if self.respelt and any(self.lost[key, level_key(value)] for value in self.media):
            self.logged.refuse_unless("outsiders", f"{self.respelt} Spell the IDs alike. If these are other people")

    @cached_property
    def _strays(self) -> dict[str, str]:
        partial = {name for key, name in self.names.items() if self.media_in(key) < {*self.media.values()}}
        strays = stray_spellings({name: self.rows[key].total() for key, name in self.names.items()}, partial)
        # One supplier may add a tag of its own to some rows, as in "Spring Sale (1)" or "Spring Sale - YouTube".
        whole = {words(name): name for name in self.names.values() if name not in partial}
        tags = "|".join([_TAGS, *(re.escape(words(value)) for value in self.media)])
        for name in sorted(partial):
            parts = words(name).split()
            for place in range(1, len(parts)):
                meant = whole.get(" ".join(parts[:place]))
                if meant and re.fullmatch(f"( ({tags}))+", " " + " ".join(parts[place:])):
                    strays.setdefault(name, meant)
        return strays

    @cached_property
    def _most_lost(self) -> float:
        groups = ((self.lost[key, value], rows) for key, counts in self.rows.items() for value, rows in counts.items())
        return min(MOST_OUTSIDERS, min(_share(*group, 3) for group in groups) + MOST_FURTHER_OUTSIDERS)


def _share(part: int, whole: int, errors: float) -> float:
    """A share moved by some standard errors, which are never zero."""
    return part / whole + errors * math.sqrt((part + 1) * (whole - part + 1) / (whole + 2) ** 3)
