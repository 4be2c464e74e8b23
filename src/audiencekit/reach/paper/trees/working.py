"""What DEIR chose and why, as tables that are built only when asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.model.pair import Pair
from audiencekit.reach.paper.deir_options import DATA_SETS, DeirOptions
from audiencekit.reach.paper.trees.wording import segment_in_words
from audiencekit.stats.arrays import BoolArray, FloatArray, sum_by
from audiencekit.stats.tree import Features, Tree, leaves_at, locate


@dataclass(frozen=True)
class Search:
    """DEIR's search over tree sizes and points of the weight grid, and where it ended."""

    tree: Tree
    features: Features
    sequence: FloatArray
    grid: FloatArray  # data sets × points
    errors: FloatArray  # sizes × points; NaN where the weights cannot be attained
    size: int
    point: int
    incremental: FloatArray  # of each node that is a leaf at the chosen size


@dataclass(frozen=True, eq=False)
class DeirWorking:
    """The weight that DEIR gave each data set, the errors that it chose by, and the segments that it found."""

    weights: dict[str, float]
    _data: Pair = field(repr=False)
    _search: Search = field(repr=False)

    @classmethod
    def of(cls, data: Pair, options: DeirOptions, search: Search) -> "DeirWorking":
        chosen = dict(zip(DATA_SETS, search.grid[:, search.point].tolist(), strict=True))
        return cls({name: chosen[name] for name in ("D0", *options.data_sets)}, data, search)

    @cached_property
    def surface(self) -> pl.DataFrame:
        """One row for each tree size and set of weights, with the mean squared error on held-out panelists."""
        search = self._search
        size, point = np.nonzero(~np.isnan(search.errors))
        leaves = np.array([len(leaves_at(search.tree, cutoff)) for cutoff in search.sequence])
        return pl.DataFrame(
            {
                "leaves": leaves[size],
                "complexity": search.sequence[size],
                **{name: search.grid[DATA_SETS.index(name), point] for name in self.weights},
                "error": search.errors[size, point],
            }
        )

    @cached_property
    def segments(self) -> pl.DataFrame:
        """One row for each leaf of the chosen tree, from the highest incremental reach down."""
        search, cells = self._search, self._data.cells
        cutoff = search.sequence[search.size]
        leaves, leaf = leaves_at(search.tree, cutoff), locate(search.tree, search.features, cutoff).astype(int)
        nodes = len(search.incremental)
        segments = pl.DataFrame(
            {
                "segment": [segment_in_words(cells.demographics, self._levels_in(node)) for node in leaves],
                "population": sum_by(leaf, cells.population, nodes)[leaves],
                "panelists": np.bincount(leaf[self._data.panel.cell], minlength=nodes)[leaves],
                "incremental": search.incremental[leaves].clip(0, 1),
            }
        )
        return segments.sort(-pl.col("incremental").round(11), "segment")

    def _levels_in(self, index: int) -> list[BoolArray]:
        """For each demographic, which of its levels the splits above a node let through."""
        tree, first = self._search.tree, self._search.features.first
        allowed = np.ones(first[-1], bool)
        while index:
            parent = tree.nodes[index]["parent"]
            feature, is_right = tree.nodes[parent]["feature"], index != tree.nodes[parent]["left"]
            levels = slice(first[feature], first[feature + 1])
            allowed[levels] &= tree.goes_right[parent, levels] == is_right
            index = parent
        return np.split(allowed, first[1:])[:-1]
