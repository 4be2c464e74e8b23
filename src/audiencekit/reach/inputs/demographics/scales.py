"""One demographic's levels, and which of them any file's label stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.errors import listed
from audiencekit.reach.inputs.demographics.labels import (
    LONGEST_LIFE,
    OLDEST,
    has_bands,
    is_age,
    is_no_answer,
    overlap,
    spans,
)
from audiencekit.reach.model.counts import Demographic
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, unique_rows
from audiencekit.tables import level_key
from audiencekit.tables.values.synonyms import meaning_key

BLANK, UNKNOWN, BEYOND = -1, -2, -3  # no answer, a label that means nothing here, and a band outside every level


@dataclass(frozen=True)
class Cover:
    """For each code, the share of each level's people that it stands for, and how far from the level's middle they lie.

    The levels' own codes come first, then those of labels that span several levels, then BLANK.
    """

    share: FloatArray
    offset: FloatArray


@dataclass(frozen=True)
class Scale:
    demographic: Demographic
    counted: Sequence[str]  # the labels by which the population is known, which may be finer than the levels
    people: FloatArray  # for each of them

    @cached_property
    def spans(self) -> FloatArray:
        return spans(self.demographic.levels)

    @cached_property
    def middles(self) -> FloatArray:
        return self._middle(*self.spans.T)

    def read(self, labels: Sequence[str] | None) -> tuple[IntArray, Cover]:
        """Each label's code. A file that lacks the demographic has, in effect, one label that spans every level."""
        levels = self.demographic.levels
        if labels is None:
            return np.array([len(levels)]), self._cover(np.ones((1, len(levels))), np.zeros((1, len(levels))))
        found = [self._named(label) for label in labels]
        codes = np.array(found, np.int64)
        if UNKNOWN in found and (has_bands(labels) or has_bands(levels)) and not np.isnan(self.spans).all():
            own = spans(labels)
            # A year of birth is no age, though it is over 55.
            most = LONGEST_LIFE if is_age(self.demographic.name) else np.inf
            rest = np.flatnonzero((codes == UNKNOWN) & (own[:, 0] <= most))
            codes[rest], share, offset = self._overlapping(own[rest])
            return codes, self._cover(share, offset)
        return codes, self._plain

    def _named(self, label: str) -> int:
        if (code := self._codes.get(level_key(label))) is None:
            return self._codes.get(meaning_key(label), BLANK if is_no_answer(label) else UNKNOWN)
        return code

    @cached_property
    def _codes(self) -> dict[str, int]:
        levels = self.demographic.levels
        return {key(level): code for key in (meaning_key, level_key) for code, level in enumerate(levels)}

    @cached_property
    def _plain(self) -> Cover:
        return self._cover(*np.empty((2, 0, len(self.demographic.levels))))

    def _cover(self, share: FloatArray, offset: FloatArray) -> Cover:
        size = share.shape[1]
        cover = Cover(np.eye(size + len(share) + 1, size), np.zeros((size + len(share) + 1, size)))
        cover.share[size:-1], cover.share[-1], cover.offset[size:-1] = share, 1, offset
        return cover

    def _overlapping(self, own: FloatArray) -> tuple[IntArray, FloatArray, FloatArray]:
        low, high = overlap(own, self.spans)
        meets = high > low
        codes, several = np.where(meets.any(1), meets.argmax(1), BEYOND), meets.sum(1) > 1
        codes[several] = len(self.spans) + np.arange(several.sum())
        low, high = low[several], high[several]
        share = ratio(self.between(low, high), self.between(*self.spans.T)).clip(1e-9)
        offset = self._middle(low, high) - self.middles
        return codes, np.where(meets[several], share, 0), np.where(meets[several], offset, 0)

    def parts(self, labels: Sequence[str]) -> FloatArray:
        """Labels × levels: where the people that a census counts under each label belong. Some may be in no level."""
        codes, cover = self.read(labels)
        parts = cover.share[codes.clip(BLANK)] * (codes >= 0)[:, None]
        named = set(map(meaning_key, self.demographic.levels))
        if len(
            cut := [place for place in np.flatnonzero(codes >= 0).tolist() if meaning_key(labels[place]) not in named]
        ):
            own = spans(labels)[cut]
            inside = np.nan_to_num(self.between(*overlap(own, self.spans)))
            parts[cut] = ratio(inside, self.between(*own.T)[:, None])
        return np.asarray(parts)

    def between(self, low: FloatArray, high: FloatArray) -> FloatArray:
        """The people from one number up to another, who are taken to be spread evenly within each counted band."""
        return np.asarray(np.interp(high, *self._running) - np.interp(low, *self._running))

    def _middle(self, low: FloatArray, high: FloatArray) -> FloatArray:
        edges, people = self._running
        return np.asarray(
            np.interp((np.interp(low, edges, people) + np.interp(high, edges, people)) / 2, people, edges)
        )

    @cached_property
    def _running(self) -> tuple[FloatArray, FloatArray]:
        own = spans(self.counted)
        own, people = own[~np.isnan(own[:, 0])], self.people[~np.isnan(own[:, 0])]
        finite = [edge for edge in (*own.ravel(), *self.spans.ravel()) if np.isfinite(edge)] or [0]
        top = max(max(finite) + 5, OLDEST) if is_age(self.demographic.name) else 2 * max(finite) + 1
        own = own.clip(min(0, min(finite) - 1), top)
        edges = np.unique(own)
        inside = ratio(edges[:, None] - own[:, 0], own[:, 1] - own[:, 0]).clip(0, 1)
        # The tiny slope keeps the curve rising where nobody is counted.
        return edges, inside @ people + 1e-9 * people.sum() * np.arange(len(edges))

    def described(self, labels: Sequence[str], codes: IntArray) -> str | None:
        """How these labels were read, unless they are the levels themselves."""
        levels = self.demographic.levels
        if set(labels) <= set(levels):
            return None
        named = set(map(level_key, levels))
        other = [(label, code) for label, code in zip(labels, codes, strict=True) if level_key(label) not in named]
        whole = [(label, levels[code]) for label, code in other if 0 <= code < len(levels)]
        split = [label for label, code in other if code >= len(levels)]
        said = [f"{len(whole):,} values were grouped into {listed(levels, 8)}"] if len(whole) > 8 else []
        said = said or [f'"{label}" is "{level}"' for label, level in whole]
        said += [f'"{label}" is no answer' for label, code in other if code == BLANK]
        said += [f"{listed(split)} had to be divided among the levels"] if split else []
        return f"{self.demographic.name}: {', '.join(said)}" if said else None


def common_levels(panel: Sequence[str], census: Sequence[str]) -> list[str]:
    """The census's levels, unless its bands all fit within the panel's. A band that the panel lacks is then kept."""
    if set(map(level_key, panel)) <= set(map(level_key, census)):
        return list(census)
    if sorted(map(meaning_key, panel)) == sorted(map(meaning_key, census)) and not has_bands(panel):
        return list(panel)
    own, theirs = spans(panel), spans(census)
    if not has_bands(panel) or np.isnan(own).any():
        return list(census)
    low, high = overlap(theirs, own)
    meets, within = (high > low).any(1), ((low == theirs[:, :1]) & (high == theirs[:, 1:]) & (high > low)).any(1)
    if (meets & ~within).any() or not (high > low).any(0).all():
        return list(census)
    return [*panel, *(label for label, met in zip(census, np.asarray(meets), strict=True) if not met)]


def expanded(
    codes: IntArray, shares: Sequence[FloatArray], cells: IntArray | None = None
) -> tuple[IntArray, IntArray, FloatArray]:
    """A row stands for a set of cells: each pair of a row and a cell's levels, with the product of their `shares`.

    Given `cells`, only those are kept, which is done a demographic at a time so that the pairs stay few.
    """
    row, levels, share = np.arange(len(codes)), codes[:, :0], np.ones(len(codes))
    prefix, own = np.zeros(len(codes), np.int64), np.zeros(0 if cells is None else len(cells), np.int64)
    for place, table in enumerate(shares):
        fits = (table > 0)[codes[row, place]]
        if cells is not None:
            following = np.full((own.max() + 1, table.shape[1]), -1)
            following[own, cells[:, place]] = longer = unique_rows(cells[:, : place + 1])[1]
            fits &= (following >= 0)[prefix]
        kept, level = np.nonzero(fits)
        if cells is not None:
            prefix, own = following[prefix[kept], level], longer
        row, levels = row[kept], np.column_stack([levels[kept], level])
        share = share[kept] * table[codes[row, place], level]
    return row, levels, share
