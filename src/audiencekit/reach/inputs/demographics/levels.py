"""Demographic columns as codes that every file shares."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.labels import (
    LONGEST_LIFE,
    has_bands,
    is_age,
    is_no_answer,
    spans,
)
from audiencekit.reach.inputs.demographics.scales import BLANK, Cover, Scale, common_levels
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.model.counts import Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.tables import Table, band_span, level_key, sort_levels
from audiencekit.tables.values.synonyms import meaning_key

MOST_UNORDERED_LEVELS = 60
MOST_ORDERED_LEVELS = 125
MOST_LEVELS_IN_ALL = 300

Labels = tuple[list[str], IntArray]  # the distinct ones, and each row's place among them or BLANK


@dataclass(frozen=True)
class Coded:
    """A table's rows as codes, which `covers` turn into levels."""

    codes: IntArray  # rows × demographics
    covers: tuple[Cover, ...]
    record: Record


@dataclass(frozen=True)
class Spelt:
    """The demographics that a table has, in its own spelling, with the user's recodes applied."""

    table: Table
    levels: dict[str, Labels]
    recoded: frozenset[str] = field(default_factory=frozenset)  # the demographics in which a recode was used

    @classmethod
    def read(cls, table: Table, request: Request) -> "Spelt":
        return cls.of(table, {name: table.levels(name) for name in request.demographics if table.has(name)}, request)

    @classmethod
    def of(cls, table: Table, found: Mapping[str, Labels], request: Request) -> "Spelt":
        levels, recoded = {}, set()
        for name, (texts, index) in found.items():
            if len(texts) > MOST_ORDERED_LEVELS and sum(band_span(text) is None for text in texts[:200]) > 10:
                _check_size(table, name, len(texts), ordered=True)
            recodes = request.recodes.get(name, {})
            new = [recodes.get(level_key(text), text) for text in texts]
            if any(level_key(text) in recodes for text in texts if recodes):
                recoded.add(name)
            if is_age(name) and len(texts) > 20:
                new = _without_codes(new, np.bincount(index + 1)[1:])
            if 2 < len(texts) <= 20 and has_bands(texts):
                bare = [text for text in texts if re.fullmatch(r"-?\d\d+|-\d", text)]
                if all(re.fullmatch(r"-\d+|9+[789]", text) for text in bare):  # among bands, these are codes
                    new = [None if text in bare else text for text in new]
            levels[name] = (texts, index) if new == texts else relabelled(new, index)
        return cls(table, levels, frozenset(recoded))

    def coded(self, scales: Sequence[Scale]) -> Coded:
        rows = next((len(index) for _, index in self.levels.values()), len(self.table))
        codes, covers, said = np.empty((rows, len(scales)), np.int64, order="F"), [], []
        for place, scale in enumerate(scales):
            texts, index = self.levels.get(name := scale.demographic.name, ([], None))
            own, cover = scale.read(texts or None)
            codes[:, place] = np.append(own, BLANK)[index] if texts else own
            covers.append(cover)
            said.append(scale.described(texts, own) if texts else f"{name} is not given")
        notes = (f"In {self.table.name}, {'; '.join(filter(None, said))}.",) if any(said) else ()
        return Coded(codes, tuple(covers), Record(adjustments=notes))

    def commonest(self, name: str, rows: FloatArray) -> tuple[str, float]:
        """The label that most people have, of so many on each row, and their number."""
        texts, index = self.levels[name]
        counts = np.bincount(index + 1, rows)[1:]
        return texts[int(counts.argmax())], float(counts.max())


def relabelled(new: Sequence[str | None], index: IntArray) -> Labels:
    """Labels that have become the same are merged, and those that have become nothing are blank."""
    spelling = {level_key(text): text for text in new if text}
    places = {key: place for place, key in enumerate(spelling)}
    return list(spelling.values()), np.array([*(places[level_key(x)] if x else BLANK for x in new), BLANK])[index]


def _without_codes(ages: list[str | None], rows: IntArray) -> list[str | None]:
    """Among exact ages, -1 and 999 are no answer. So are 98 and 99, where hardly anyone is in their nineties."""
    years = spans([age or "" for age in ages])[:, 0]
    late, nineties = (years == 98) | (years == 99), (years >= 90) & (years < 98)
    coded = (np.isfinite(years) & (years < 0)) | (years > LONGEST_LIFE) | (late & (rows @ late > 2 + rows @ nineties))
    return [None if code and coded.mean() < 0.5 else age for age, code in zip(ages, coded, strict=True)]


def choose_scales(
    panel: Spelt, census: Spelt | None, people: FloatArray, sources: Sequence[Spelt], request: Request
) -> tuple[Scale, ...]:
    """The levels that every file is converted to. `people` are those on each row of the census, if there is one."""
    scales = []
    for name in request.demographics:
        own = panel.levels[name][0]
        base = census if census and name in census.levels else panel
        texts, index = base.levels[name]
        counted = np.bincount(index + 1, people if base is census else None, len(texts) + 1)[1:].astype(float)
        # A non-answer is a level only where the user orders it, or where the census and the panel both have it.
        kept = {*map(level_key, map(str, request.orders.get(name) or ()))}
        kept |= {*map(level_key, own)} & {*map(level_key, texts)} if base is census else set()
        own, levels = ([x for x in each if level_key(x) in kept or not is_no_answer(x)] for each in (own, texts))
        if not own:
            raise InputError(f'{panel.table.name} has nothing in column "{name}". Fill it in, or leave it out.')
        if base is census:
            levels = common_levels(own, levels)
        if name not in request.orders and not has_bands(own):
            offered = (each.levels[name][0] for each in sources if name in each.levels)
            fitting = [_bands_for(levels, each) for each in offered]
            levels = max(fitting, key=lambda bands: (len(bands), sorted(bands)), default=[]) or levels
        demographic = _demographic(name, list(request.bands.get(name, levels)), base.table, request)
        scales.append(Scale(demographic, texts, counted))
    if (count := sum(len(scale.demographic.levels) for scale in scales)) > MOST_LEVELS_IN_ALL:
        raise InputError(
            f"The demographics in {(census or panel).table.name} have {count} levels in all, and the limit is "
            f"{MOST_LEVELS_IN_ALL}. Leave one out, or merge some levels."
        )
    return tuple(scales)


def _bands_for(values: Sequence[str], offered: Sequence[str]) -> list[str]:
    """A source's bands, where they can group the many exact values that the panel and the census have."""
    bands = [label for label in offered if not is_no_answer(label)]
    if len(values) <= max(12, len(bands)) or not has_bands(bands):
        return []
    own, theirs = spans(values), spans(bands)
    within = (theirs[:, 0] <= own[:, :1]) & (own[:, 1:] <= theirs[:, 1])
    return list(compress(bands, within.sum(0))) if (within.sum(1) == 1).all() else []


def _demographic(name: str, texts: list[str], table: Table, request: Request) -> Demographic:
    _check_size(table, name, len(texts), ordered=name in request.orders)
    if (stated := request.orders.get(name)) is not None:
        levels = _in_stated_order(name, texts, stated, table)
    elif inferred := sort_levels(texts) or _in_own_order(name, texts, table):
        levels = inferred
    elif name in request.orders and len(texts) > 2:
        raise InputError(
            f'The order of "{name}" in {table.name} cannot be told from its levels: {listed(sorted(texts))}. '
            f'State it, lowest first: --order "{name}=low,middle,high", or ordered={{"{name}": [...]}} in Python.'
        )
    else:
        levels = sorted(texts, key=level_key)
    return Demographic(name, tuple(levels), name in request.orders, _positions(levels))


def _in_own_order(name: str, texts: list[str], table: Table) -> list[str] | None:
    order = [level for level in (table.has(name) and table.stated_order(name)) or () if level in texts]
    return order if len(order) == len(texts) else None


def _in_stated_order(name: str, texts: list[str], stated: Sequence[str], table: Table) -> list[str]:
    rank = {meaning_key(str(level)): place for place, level in enumerate(stated)}
    if missing := [text for text in texts if meaning_key(text) not in rank]:
        raise InputError(
            f'{table.name} has {name} "{missing[0]}", which the stated order leaves out: {listed(stated)}. '
            "Add it in its place."
        )
    return sorted(texts, key=lambda text: rank[meaning_key(text)])


def _positions(levels: Sequence[str]) -> FloatArray:
    ranks = np.arange(len(levels), dtype=float)
    try:
        numbers = np.array(levels, float)
    except ValueError:
        return ranks
    return numbers if np.isfinite(numbers).all() and (np.diff(numbers) > 0).all() else ranks


def _check_size(table: Table, name: str, levels: int, *, ordered: bool) -> None:
    if levels > (MOST_ORDERED_LEVELS if ordered else MOST_UNORDERED_LEVELS):
        raise InputError(
            f'Column "{name}" in {table.name} has {levels:,} different values. A demographic can have '
            f"{MOST_UNORDERED_LEVELS}, or {MOST_ORDERED_LEVELS} if it is named as ordered, as exact ages should be. "
            f"If it is an ID, leave it out of the demographics; otherwise group its values. {how_to_band(name)}"
        )


def how_to_band(name: str) -> str:
    return f'State bands with --bands {name}=18-34,35-54,55+, or bands={{"{name}": [...]}} in Python.'


def how_to_recode(name: str, label: str) -> str:
    return f'--recode "{name}:{label}=LEVEL", or recode={{"{name}": {{"{label}": ...}}}} in Python'
