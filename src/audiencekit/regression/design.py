"""From a table's columns to a design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from audiencekit.errors import InputError, listed
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.tables import Table, level_key, sort_levels

MOST_COEFFICIENTS = 1000


@dataclass(frozen=True)
class Design:
    """An intercept, the numeric predictors, then each categorical predictor's levels after its first."""

    source: str  # the sample that the levels come from
    numeric: tuple[str, ...]
    # Numeric predictors are centred and scaled for the algebra, or a year or an income would cost it digits.
    centres: FloatArray
    scales: FloatArray
    levels: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, table: Table, numeric: Sequence[str], categorical: Sequence[str]) -> "Design":
        values = [table.numbers(name).to_numpy() for name in numeric]
        found = {name: table.levels(name)[0] for name in categorical}
        if 1 + len(numeric) + sum(len(levels) - 1 for levels in found.values()) > MOST_COEFFICIENTS:
            counts = listed(f'"{name}" has {len(levels):,} levels' for name, levels in found.items())
            raise InputError(
                f"The model for {table.name} would have over {MOST_COEFFICIENTS:,} coefficients ({counts})."
                " Merge levels, or give a column of amounts as numeric."
            )
        return cls(
            table.name,
            tuple(numeric),
            np.array([np.median(column) for column in values]),
            np.array([np.ptp(column) or 1.0 for column in values]),
            {name: tuple(sort_levels(levels) or sorted(levels)) for name, levels in found.items()},
        )

    @property
    def terms(self) -> list[tuple[str, str | None]]:
        """The predictor and level of each coefficient."""
        indicators = [(name, level) for name, levels in self.levels.items() for level in levels[1:]]
        return [("intercept", None), *((name, None) for name in self.numeric), *indicators]

    def matrix(self, table: Table) -> sparse.csr_array:
        """The design of a table with no blanks."""
        numbers = np.ones((len(table), 1 + len(self.numeric)))
        for place, name in enumerate(self.numeric):
            numbers[:, 1 + place] = (table.numbers(name).to_numpy() - self.centres[place]) / self.scales[place]
        indicators = [
            sparse.eye_array(len(levels), len(levels) - 1, k=-1, format="csr")[self._codes(table, name)]
            for name, levels in self.levels.items()
        ]
        return sparse.csr_array(sparse.hstack([sparse.csr_array(numbers), *indicators], format="csr"))

    def to_own_units(self) -> FloatArray:
        """The matrix that turns the design's coefficients into those of the columns as they were given."""
        change, places = np.eye(len(self.terms)), np.arange(1, 1 + len(self.numeric))
        change[places, places] = 1 / self.scales
        change[0, places] = -self.centres / self.scales
        return change

    def _codes(self, table: Table, name: str) -> IntArray:
        known = {level_key(level): code for code, level in enumerate(self.levels[name])}
        levels, index = table.levels(name)
        codes: IntArray = np.array([known.get(level_key(level), -1) for level in levels], np.int64)[index]
        if (codes < 0).any():
            table.refuse(
                name,
                int(np.argmax(codes < 0)),
                f"No row of {self.source} has that level, so it has no coefficient. Its levels are:"
                f" {listed(self.levels[name])}. Use one spelling in both, merge levels or leave those rows out.",
            )
        return codes
