"""The rows of a table, as sets of cells, and the sums over them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.counts import Cells
from audiencekit.reach.model.estimate import Draws
from audiencekit.reach.model.targets import Targets, find_demographic, named_targets
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by, unique_rows

By = str | Sequence[str] | None
Column = FloatArray | IntArray | Sequence[object]

# Cells whose draws are in memory at once.
CHUNK = 512


@dataclass(frozen=True)
class Groups:
    """Pairs of a group and one of its cells, sorted by group. Targets may overlap, so a cell may repeat."""

    labels: dict[str, list[str]]
    group: IntArray
    cell: IntArray
    people: FloatArray  # the population of each pair's cell

    def __len__(self) -> int:
        return int(self.group[-1]) + 1

    @property
    def population(self) -> FloatArray:
        return sum_by(self.group, self.people, len(self))

    def total(self, values: FloatArray) -> FloatArray:
        """Each group's sum of a value that is given for every cell."""
        return sum_by(self.group, values[self.cell], len(self))

    def mean(self, values: FloatArray) -> FloatArray:
        """Each group's population-weighted mean of rows that are given for every cell."""
        return sum_by(self.group, values[self.cell] * self._shares()[:, None], len(self))

    def mean_draws(self, draws: Draws) -> FloatArray:
        """The same mean in every draw: groups × outcomes × draws."""
        shares, means = self._shares(), np.empty(0)
        for start in range(0, len(self.cell), CHUNK):
            part = slice(start, start + CHUNK)
            chunk, group = draws(self.cell[part]), self.group[part]
            if start == 0:
                means = np.zeros((len(self), *chunk.shape[1:]))
            firsts = np.flatnonzero(np.diff(group, prepend=-1))
            for first, last in zip(firsts, [*firsts[1:], len(group)], strict=True):
                means[group[first]] += np.einsum("c,cod->od", shares[part][first:last], chunk[first:last])
        return means

    def blocks(self, size: int = 128) -> Iterator["Groups"]:
        """The groups a few at a time, so that their draws fit in memory."""
        for first in range(0, len(self), size):
            part = slice(*np.searchsorted(self.group, [first, first + size]))
            labels = {name: values[first : first + size] for name, values in self.labels.items()}
            yield Groups(labels, self.group[part] - first, self.cell[part], self.people[part])

    def frame(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """One row a group: its labels, then these columns, with null for NaN."""
        if clash := self.labels.keys() & columns.keys():
            raise InputError(f'The demographic "{clash.pop()}" has the name of a column in the results. Rename it.')
        named = {**self.labels, **columns}
        return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in named.items()])

    def interleaved(self, frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """Frames of one row a group, stacked so that each group's rows are together."""
        return pl.concat(frames)[np.arange(len(frames) * len(self)).reshape(len(frames), -1).T.ravel()]

    def _shares(self) -> FloatArray:
        return self.people / self.population[self.group]


def select_groups(cells: Cells, by: By = None, targets: Targets | None = None) -> Groups:
    """Everyone, or each target, broken down by some demographics. A group with no population has no row."""
    names = [by] if isinstance(by, str) else list(by or ())
    places = list(dict.fromkeys(find_demographic(cells, name) for name in names))
    chosen = named_targets(cells, targets) if targets else {}
    members = [np.flatnonzero(mask & (cells.population > 0)) for mask in chosen.values() or [True]]
    cell = np.concatenate(members)
    target = np.repeat(np.arange(len(members)), [len(member) for member in members])
    keys, group = unique_rows(np.column_stack([target, cells.codes[cell][:, places]]))

    target_names = list(chosen)
    labels = {"target": [target_names[code] for code in keys[:, 0]]} if chosen else {}
    for place, codes in zip(places, keys.T[1:], strict=True):
        demographic = cells.demographics[place]
        labels[demographic.name] = [demographic.levels[code] for code in codes]
    order = np.argsort(group, kind="stable")
    return Groups(labels, group[order], cell[order], cells.population[cell[order]])
