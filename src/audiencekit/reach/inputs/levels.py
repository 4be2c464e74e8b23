"""Demographic columns as codes that every file shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.model.counts import Demographic
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.tables import Table, level_key, sort_levels

MOST_UNORDERED_LEVELS = 60
MOST_ORDERED_LEVELS = 125
MOST_LEVELS_IN_ALL = 300

BLANK, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Spelt:
    """A table's demographics in its own spelling: the distinct levels of each, and every row's place among them."""

    table: Table
    levels: dict[str, tuple[list[str], IntArray]]

    @classmethod
    def read(cls, table: Table, request: Request) -> "Spelt":
        levels = {}
        for name in request.demographics:
            levels[name] = table.levels(name)
            _check_size(table, name, len(levels[name][0]), ordered=name in request.orders)
        return cls(table, levels)

    def demographics(self, request: Request) -> tuple[Demographic, ...]:
        """This table's levels, as the ones that every file must use."""
        if (count := sum(len(texts) for texts, _ in self.levels.values())) > MOST_LEVELS_IN_ALL:
            raise InputError(
                f"The demographics in {self.table.name} have {count} levels in all, and the limit is "
                f"{MOST_LEVELS_IN_ALL}. Leave one out, or merge some levels."
            )
        return tuple(self._demographic(name, request) for name in self.levels)

    def codes(self, demographics: Sequence[Demographic]) -> IntArray:
        """Rows × demographics, with BLANK and UNKNOWN where a row has none of the levels."""
        codes = np.empty((len(self.table), len(demographics)), np.int64, order="F")
        for place, demographic in enumerate(demographics):
            texts, index = self.levels[demographic.name]
            known = {level_key(level): code for code, level in enumerate(demographic.levels)}
            codes[:, place] = np.array([*(known.get(level_key(text), UNKNOWN) for text in texts), BLANK])[index]
        return codes

    def unknown_level(self, codes: IntArray, people: FloatArray) -> tuple[int, str, float]:
        """The place of a demographic with an unknown level, the commonest such level, and how many people have it."""
        place = int(np.argmax((codes == UNKNOWN).any(0)))
        texts, index = list(self.levels.values())[place]
        unknown = codes[:, place] == UNKNOWN
        counts = np.bincount(index[unknown], people[unknown])
        return place, texts[int(counts.argmax())], float(counts.max())

    def _demographic(self, name: str, request: Request) -> Demographic:
        texts, stated = self.levels[name][0], request.orders.get(name)
        if not texts:
            raise InputError(f'{self.table.name} has nothing in column "{name}". Fill it in, or leave it out.')
        if stated is not None:
            levels = self._in_stated_order(name, texts, stated)
        elif inferred := sort_levels(texts) or self.table.stated_order(name):
            levels = inferred
        elif name in request.orders and len(texts) > 2:
            raise InputError(
                f'The order of "{name}" in {self.table.name} cannot be told from its levels: {listed(sorted(texts))}. '
                f'State it, lowest first: --order "{name}=low,middle,high", or ordered={{"{name}": [...]}} in Python.'
            )
        else:
            levels = sorted(texts, key=level_key)
        return Demographic(name, tuple(levels), name in request.orders, _positions(levels))

    def _in_stated_order(self, name: str, texts: list[str], stated: Sequence[str]) -> list[str]:
        rank = {level_key(str(level)): place for place, level in enumerate(stated)}
        if missing := [text for text in texts if level_key(text) not in rank]:
            raise InputError(
                f'{self.table.name} has {name} "{missing[0]}", which the stated order leaves out: {listed(stated)}. '
                "Add it in its place."
            )
        return sorted(texts, key=lambda text: rank[level_key(text)])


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
            "If it is an ID, leave it out of the demographics; otherwise group its values."
        )
