"""What every reach estimator starts from: demographic cells, and sums for each cell and outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by


@dataclass(frozen=True)
class Demographic:
    name: str
    levels: tuple[str, ...]
    ordered: bool
    # Each level's place on an ordered scale: the number itself for exact ages, otherwise its rank.
    positions: FloatArray


@dataclass(frozen=True)
class Cells:
    """The combinations of levels that occur in the census or in a panel, sorted by their codes."""

    demographics: tuple[Demographic, ...]
    codes: IntArray  # cells × demographics, indexing each demographic's levels
    population: FloatArray  # zero for a cell that only a panel has
    in_people: bool = True  # False when the population gives only the mix, as shares or as panelists

    def __len__(self) -> int:
        return len(self.codes)

    def unobserved(self, panel_cells: IntArray) -> FloatArray:
        """1 for a cell with some level that none of these cells has, otherwise 0."""
        occupied = self.codes[np.bincount(panel_cells, minlength=len(self)) > 0]
        seen = np.zeros((self.codes.max() + 1, len(self.demographics)), bool)
        places = np.arange(len(self.demographics))
        seen[occupied, places] = True
        return np.asarray(~seen[self.codes, places].all(1), float)


@dataclass(frozen=True)
class Counts:
    """Sums for each cell (rows) and outcome (columns). Weights average 1 over the whole source."""

    people: FloatArray
    weight: FloatArray
    weight_squared: FloatArray

    @cached_property
    def effective_people(self) -> FloatArray:
        """Kish's effective sample size in each cell."""
        return ratio(self.weight.sum(1) ** 2, self.weight_squared.sum(1))

    def scaled(self, factor: FloatArray) -> "Counts":
        """The counts after every weight in a cell is multiplied by that cell's factor."""
        return Counts(self.people, self.weight * factor[:, None], self.weight_squared * factor[:, None] ** 2)

    def grouped(self, group: IntArray, groups: int) -> "Counts":
        return Counts(*(sum_by(group, sums, groups) for sums in (self.people, self.weight, self.weight_squared)))


@dataclass(frozen=True)
class Panel:
    """The single-source panel, one entry a person, in an order that does not depend on the file's."""

    cells: int
    cell: IntArray
    outcome: IntArray
    weight: FloatArray
    household: IntArray  # 0, 1, 2…; everyone has their own when no household column is given
    outcomes: int = 4  # 2 to the power of the number of media

    def counts(self) -> Counts:
        slot = self.cell * self.outcomes + self.outcome
        terms = (np.ones(len(slot)), self.weight, self.weight**2)
        return Counts(*(sum_by(slot, term, self.cells * self.outcomes).reshape(self.cells, -1) for term in terms))


@dataclass(frozen=True)
class SourceCounts:
    """A further source, which measures some of the panel's media. Bit k of its outcomes is its own medium k."""

    name: str
    media: tuple[str, ...]
    counts: Counts


@dataclass(frozen=True)
class ReachData:
    """One campaign's data. All weights are already adjusted to the population's margins."""

    cells: Cells
    panel: Panel
    media: tuple[str, ...]
    sources: tuple[SourceCounts, ...] = ()

    @cached_property
    def panel_counts(self) -> Counts:
        return self.panel.counts()
