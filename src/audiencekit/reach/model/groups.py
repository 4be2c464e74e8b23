"""The rows of a table, as sets of cells, and the sums over them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.model.counts import Cells
from audiencekit.reach.model.targets import Targets, find_demographic, named_targets
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by, unique_rows

By = str | Sequence[str] | None
Column = NDArray[Any] | Sequence[object]

# Cells times outcomes whose draws are in memory at once.
CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Groups:
    """Pairs of a group and one of its cells, sorted by group. Targets may overlap, so a cell may repeat."""

    labels: dict[str, list[str]]
    group: IntArray
    cell: IntArray
    people: FloatArray  # the population of each pair's cell
    # The draws of these groups' shares under each estimate. They are dear, and one table asks for them several times.
    drawn: dict[object, FloatArray] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return int(self.group[-1]) + 1

    @cached_property
    def population(self) -> FloatArray:
        return sum_by(self.group, self.people, len(self))

    @cached_property
    def weights(self) -> FloatArray:
        """Each pair's share of its group."""
        return self.people / self.population[self.group]

    def total(self, values: FloatArray) -> FloatArray:
        """Each group's sum of a value that is given for every cell."""
        return sum_by(self.group, values[self.cell], len(self))

    def mean(self, values: FloatArray) -> FloatArray:
        """Each group's population-weighted mean of rows that are given for every cell."""
        return sum_by(self.group, values[self.cell] * self.weights[:, None], len(self))

    def mean_draws(self, draws: Callable[[IntArray], FloatArray], width: int) -> FloatArray:
        """The same mean in every draw. Making one cell's draws takes `width` rows of them."""
        shares, means, size = self.weights, np.empty(0), max(8, CHUNK // width)
        for start in range(0, len(self.cell), size):
            part = slice(start, start + size)
            chunk, group = draws(self.cell[part]), self.group[part]
            if start == 0:
                means = np.zeros((len(self), *chunk.shape[1:]))
            firsts = np.flatnonzero(np.diff(group, prepend=-1))
            for first, last in zip(firsts, [*firsts[1:], len(group)], strict=True):
                means[group[first]] += np.einsum("c,cod->od", shares[part][first:last], chunk[first:last])
        return means

    def blocks(self, size: int) -> Iterator["Groups"]:
        """The groups, so many at a time."""
        if len(self) <= size:
            yield self  # the same object, so that what was worked out for it is found again
            return
        for first in range(0, len(self), size):
            part = slice(*np.searchsorted(self.group, [first, first + size]))
            labels = {name: values[first : first + size] for name, values in self.labels.items()}
            yield Groups(labels, self.group[part] - first, self.cell[part], self.people[part])

    def frame(self, columns: Mapping[str, Column], rows: int = 1) -> pl.DataFrame:
        """So many rows for each group: its labels, then these columns, with null for NaN."""
        if clash := self.labels.keys() & columns.keys():
            raise InputError(f'The demographic "{clash.pop()}" has the name of a column in the results. Rename it.')
        labels = {name: [value for value in values for _ in range(rows)] for name, values in self.labels.items()}
        named = {**labels, **columns}
        return pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in named.items()])

    def long(self, columns: Mapping[str, Column]) -> pl.DataFrame:
        """Several rows for each group, from columns that broadcast to groups × rows."""
        _, *arrays = np.broadcast_arrays(np.empty((len(self), 1)), *map(np.asarray, columns.values()))
        return self.frame(dict(zip(columns, map(np.ravel, arrays), strict=True)), arrays[0].shape[1])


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
