"""People whose row stands for several cells: a band that crosses ours, a demographic not given, or no answer.

Leaving them out would bias reach wherever that goes with exposure. They are shared among their cells by the population
and by each cell's chance of their outcome. With `rng` the sharing is drawn instead, to show how far it could be off.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.reach.inputs.demographics.scales import BLANK, Cover, Scale, expanded
from audiencekit.reach.model.counts import Cells
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows

PRIOR_PEOPLE = 200  # what the wider pattern counts for, beside those who are just like the people to be placed
_GOLDEN = (5**0.5 - 1) / 2  # its multiples are spread evenly, which keeps rounding from adding up

Random = np.random.Generator | None


@dataclass(frozen=True)
class Sets:
    """A source's sets of cells, as pairs of a set (sorted) and a populated cell."""

    unanswered: BoolArray  # for each set
    set: IntArray
    cell: IntArray
    share: FloatArray  # of the cell's people
    offset: FloatArray  # pairs × demographics: from the middle of the cell's band

    def __len__(self) -> int:
        return len(self.unanswered)

    @property
    def by_design(self) -> bool:
        """Whether the source could not have told some cells apart, whatever its people had answered."""
        return not self.unanswered.all()


def is_whole(codes: IntArray, covers: Sequence[Cover]) -> BoolArray:
    whole = np.ones(len(codes), bool)
    for level, cover in zip(codes.T, covers, strict=True):
        whole &= level.view(np.uint64) < cover.share.shape[1]  # as unsigned numbers, the negative codes are huge
    return whole


def with_a_place(codes: IntArray, covers: Sequence[Cover], populated: IntArray) -> IntArray:
    """The codes, with the commonest level that fits in any row whose set has none of the populated cells."""
    if not len(rows := np.flatnonzero(~is_whole(codes, covers))):
        return codes
    codes, (sets, own) = codes.copy(), unique_rows(codes[rows] + 1)
    rows = rows[~np.isin(own, expanded(sets - 1, [cover.share for cover in covers], populated)[0])]
    for place, cover in enumerate(covers):
        common = np.bincount(populated[:, place], minlength=cover.share.shape[1]) + 1
        codes[rows, place] = (cover.share * common).argmax(1)[codes[rows, place]]
    return codes


def find_sets(codes: IntArray, covers: Sequence[Cover], cells: Cells) -> tuple[Sets, IntArray]:
    """The sets that these rows stand for, and each row's."""
    if not len(none := codes[:, 0]):
        return Sets(none > 0, none, none, np.empty(0), np.empty((0, len(covers)))), none
    sets, own = unique_rows(codes + 1)
    sets -= 1
    row, levels, share = expanded(sets, [cover.share for cover in covers], cells.codes[cells.population > 0])
    cell = unique_rows(np.concatenate([cells.codes, levels]))[1][len(cells) :]
    offsets = [cover.offset[sets[row, place], levels[:, place]] for place, cover in enumerate(covers)]
    return Sets((sets == BLANK).any(1), row, cell, share, np.column_stack(offsets)), own


@dataclass(frozen=True)
class Placer:
    scales: Sequence[Scale]
    cells: Cells
    chances: FloatArray  # cells × the source's outcomes
    rng: Random

    def people(self, sets: Sets, cell: IntArray, outcome: IntArray, weight: FloatArray) -> IntArray:
        """A cell for everyone, given len(cells) + k for set k, and an order that is not the file's."""
        outcomes, count = self.chances.shape[1], len(self.cells)
        slot, size = cell * outcomes + outcome, (count + len(sets)) * outcomes
        people, weights = (sum_by(slot, each, size).reshape(-1, outcomes) for each in (np.ones(len(cell)), weight))
        pair, _, placed = self._shared(sets, people, weights)
        loose = np.flatnonzero(cell >= count)
        loose = loose[np.argsort(slot[loose], kind="stable")]
        turn = np.arange(len(loose)) * _GOLDEN % 1 if self.rng is None else self.rng.random(len(loose))
        found = cell.copy()
        found[loose[np.lexsort([turn, slot[loose]])]] = np.repeat(sets.cell[pair], placed)
        return found

    def sums(self, sets: Sets, sums: FloatArray) -> FloatArray:
        """People, Σw and Σw² by cell and outcome, with those past the last cell shared among the cells."""
        pair, outcome, placed = self._shared(sets, sums[0], sums[1])
        count, outcomes = self.chances.shape
        each = sums[:, count + sets.set[pair], outcome]
        slot = sets.cell[pair] * outcomes + outcome
        added = [sum_by(slot, part / each[0] * placed, count * outcomes).reshape(count, -1) for part in each]
        return np.asarray(sums[:, :count] + added)

    def _shared(self, sets: Sets, people: FloatArray, weight: FloatArray) -> tuple[IntArray, IntArray, IntArray]:
        """Pairs and outcomes, in order of set and outcome, with the whole people for each."""
        count, outcomes = self.chances.shape
        pair, outcome = np.nonzero(people[count + sets.set])
        order = np.argsort(entry := sets.set[pair] * outcomes + outcome, kind="stable")
        pair, outcome, entry = pair[order], outcome[order], entry[order]
        cell, weight = sets.cell[pair], weight * (people.sum() / weight.sum())

        table = self.cells.population[:, None] * self.chances.clip(1e-9)
        for _ in range(4):  # the source's own level of exposure
            table *= ratio(weight.sum(0) + 0.5, table.sum(0))
            table *= ratio(self.cells.population, table.sum(1))[:, None]
        fit = sets.share[pair] * self._tilt(table, cell, outcome, sets.offset[pair])
        shares = _within(entry, fit * table[cell, outcome])
        if (unanswered := sets.unanswered[sets.set[pair]]).any():
            # Those who did answer show the source's own mix, and any pattern of its own.
            answered = shares * weight[count:].ravel()[entry] * ~unanswered
            seen = weight[:count] + sum_by(cell * outcomes + outcome, answered, table.size).reshape(table.shape)
            table = smoothed(table, seen * (table > 0), self.cells.codes, self.rng)
            shares = np.where(unanswered, _within(entry, fit * table[cell, outcome]), shares)
        return pair, outcome, _whole_people(entry, shares, people[count:].ravel().round(), self.rng)

    def _tilt(self, table: FloatArray, cell: IntArray, outcome: IntArray, offset: FloatArray) -> FloatArray:
        """People of 30-34 are not typical of 18-34: the trend from band to band also runs within them."""
        change = np.zeros(len(cell))
        for place in np.flatnonzero(offset.any(0)).tolist():
            level, middles = self.cells.codes[:, place], self.scales[place].middles
            by_level = sum_by(level, table, len(middles))
            known = np.flatnonzero(by_level.any(1) & np.isfinite(middles))
            known = known[np.unique(middles[known], return_index=True)[1]]
            if len(known) > 1:
                slope, logs = np.zeros_like(by_level), np.log(by_level[known] / by_level[known].sum(1, keepdims=True))
                slope[known] = np.gradient(logs, middles[known], axis=0)
                change += slope[level[cell], outcome] * offset[:, place]
        tilt: FloatArray = np.exp(change.clip(-2, 2))
        return tilt


def smoothed(
    table: FloatArray, seen: FloatArray, codes: IntArray, rng: Random, link: float = PRIOR_PEOPLE
) -> FloatArray:
    """An expected table of cells × outcomes, moved toward what was `seen` as far as its numbers allow.

    `link` is what the table's own link between each demographic and the outcome counts for, in people.
    """

    def factor(found: FloatArray, expected: FloatArray, prior: float, *, drawn: bool) -> FloatArray:
        return np.asarray((rng.gamma(found + prior) if rng and drawn else found + prior) / (expected + prior))

    table = table * (seen.sum() + 1) / table.sum()
    for last in (False, False, True):
        table *= factor(seen.sum(0), table.sum(0), 0.5, drawn=False)
        for level in codes.T:
            found, expected = (sum_by(level, each, int(level.max()) + 1) for each in (seen, table))
            if last or link < PRIOR_PEOPLE:
                table *= factor(found, expected, link, drawn=last)[level]
            else:
                table *= factor(found.sum(1), expected.sum(1), 0.5, drawn=False)[level, None]
    return np.asarray(table * factor(seen, table, PRIOR_PEOPLE, drawn=False))


def divided(cells: Cells, borrowed: Sequence[int], cell: IntArray, weight: FloatArray) -> FloatArray:
    """Each cell's population, where the census counts only groups of cells and the panel must divide them."""
    groups, group = unique_rows(np.delete(cells.codes, borrowed, 1))
    part = unique_rows(cells.codes[:, borrowed])[1]
    table, seen = np.zeros((2, len(groups), part.max() + 1))
    table[group, part] = cells.population
    seen[group, part] = sum_by(cell, weight / weight.mean(), len(cells)) * (cells.population > 0)
    people = table.sum(1, keepdims=True)
    # The panel's own mix of groups, so that a link is not made up for it.
    table = smoothed(ratio(table, people) * (seen.sum(1, keepdims=True) + 1e-6), seen, groups, None, link=1)
    return np.asarray((people * ratio(table, table.sum(1, keepdims=True)))[group, part])


def _within(entry: IntArray, amounts: FloatArray) -> FloatArray:
    amounts = amounts.clip(1e-300)
    return amounts / sum_by(entry, amounts, 1)[entry]


def _whole_people(entry: IntArray, shares: FloatArray, people: FloatArray, rng: Random) -> IntArray:
    """Each entry's people, dealt to its sorted pairs systematically, or at random."""
    entries, first, own = np.unique(entry, return_index=True, return_inverse=True)
    before = np.cumsum(shares) - shares
    before, left = (before - before[first][own]).clip(0, 1), people[entries].astype(np.int64)
    last = np.append(entry[1:] != entry[:-1], True)[: len(entry)]
    if rng is None:
        edges = np.minimum(np.floor(before * left[own] + (own + 1) * _GOLDEN % 1), left[own]).astype(np.int64)
        return np.asarray(np.where(last, left[own], np.roll(edges, -1)) - edges)
    placed, chance = np.zeros(len(entry), np.int64), np.where(last, 1, ratio(shares, 1 - before).clip(0, 1))
    turn = np.arange(len(entry)) - first[own]
    for pairs in np.split(np.argsort(turn, kind="stable"), np.cumsum(np.bincount(turn))[:-1]):
        placed[pairs] = rng.binomial(left[own[pairs]], chance[pairs])
        left[own[pairs]] -= placed[pairs]
    return placed
