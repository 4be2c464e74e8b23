"""People with a blank demographic. Leaving them out would bias reach wherever blanks go with exposure.

They are shared among the cells that fit what is known of them, in the proportions of the others who have their outcome.
"""

from collections.abc import Iterator

import numpy as np

from audiencekit.reach.inputs.levels import BLANK
from audiencekit.reach.model.counts import Cells
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by, unique_rows

PRIOR_PEOPLE = 2  # what the wider pattern counts for, beside those who are just like the people to be placed
_GOLDEN = (5**0.5 - 1) / 2  # its multiples are spread evenly, which keeps rounding from adding up


def with_a_place(codes: IntArray, populated: IntArray) -> IntArray:
    """The codes, with the commonest level in the blanks of any row that fits none of the populated cells."""
    codes, rows = codes.copy(), np.flatnonzero((codes == BLANK).any(1))
    patterns, pattern = unique_rows((codes[rows] != BLANK).astype(np.int64))
    commonest = [np.bincount(level).argmax() for level in populated.T]
    for place, known in enumerate(patterns > 0):
        own = rows[pattern == place]
        key = unique_rows(np.concatenate([codes[own], populated]) * known)[1]
        unfit = own[~np.isin(key[: len(own)], key[len(own) :])]
        codes[unfit] = np.where(known, codes[unfit], commonest)
    return codes


def spread(
    cells: Cells, partial: IntArray, cell: IntArray, outcome: IntArray, people: FloatArray, weight: FloatArray
) -> Iterator[tuple[IntArray, IntArray, IntArray]]:
    """For each set of entries that are known alike: those entries, their cells, and the whole people for each cell.

    An entry's `cell` of len(cells) + k says that just the levels in `partial[k]` are known.
    """
    blank, scale = cell >= len(cells), weight.sum() / people.sum()
    shares = [sum_by(level, cells.population, 1) / cells.population.sum() for level in cells.codes.T]
    turn = 0
    for value in np.unique(outcome[blank]):
        alike = ~blank & (outcome == value)
        seen = sum_by(cell[alike], weight[alike] / scale, len(cells)) * (cells.population > 0)
        # Where few are just like them, each demographic's own link to the outcome decides.
        prior = cells.population.copy()
        for level, share in zip(cells.codes.T, shares, strict=True):
            prior *= ratio(sum_by(level, seen, len(share)) + share, share)[level]
        entries = np.flatnonzero(blank & (outcome == value))
        entries = entries[np.argsort(cell[entries], kind="stable")]
        for own in np.split(entries, np.flatnonzero(np.diff(cell[entries])) + 1):
            levels = partial[cell[own[0]] - len(cells)]
            fits = np.flatnonzero(((cells.codes == levels) | (levels == BLANK)).all(1) & (prior > 0))
            running = np.cumsum(seen[fits] + PRIOR_PEOPLE * prior[fits] / prior[fits].sum())
            turn += 1
            edges = np.floor(running / running[-1] * people[own].sum() + turn * _GOLDEN % 1)
            yield own, fits, np.diff(edges, prepend=0).astype(np.int64)


def place_people(cells: Cells, partial: IntArray, cell: IntArray, outcome: IntArray, weight: FloatArray) -> IntArray:
    """A whole cell for everyone, where the entries are single people in an order that is not the file's."""
    placed = cell.copy()
    for own, fits, people in spread(cells, partial, cell, outcome, np.ones(len(cell)), weight):
        placed[own[np.argsort(np.arange(len(own)) * _GOLDEN % 1)]] = np.repeat(fits, people)
    return placed


def place_sums(cells: Cells, partial: IntArray, sums: FloatArray) -> FloatArray:
    """People, Σw and Σw² by cell and outcome, with those past the last cell shared among the cells."""
    cell, outcome = np.nonzero(sums[0])
    placed = sums[:, : len(cells)].copy()
    for (entry,), fits, people in spread(cells, partial, cell, outcome, *sums[:2, cell, outcome]):
        placed[:, fits, outcome[entry]] += np.outer(sums[:, cell[entry], outcome[entry]], people / people.sum())
    placed[0] = placed[0].round()
    return placed
