"""How predictors, sums and trees are laid out for the kernels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray

# A tree sees each cell as four sums: Σ1, Σw, Σwy and Σwy². The size limits count people, not weights.
PEOPLE, WEIGHT, TOTAL, SQUARES = range(4)

# Errors closer than this share of the root's error are tied, so that rounding never decides.
TOLERANCE = 1e-10

# Children follow their parent in the array, and the right one follows the left.
NODE = np.dtype(
    [
        ("parent", np.uint32),
        ("left", np.uint32),
        ("feature", np.uint32),
        ("depth", np.uint32),
        ("start", np.uint32),  # the node's cells, as a stretch of the order that growing keeps
        ("stop", np.uint32),
        ("people", np.float64),
        ("weight", np.float64),
        ("mean", np.float64),
        ("spread", np.float64),  # squared error between its cells: the most that splitting can remove
        ("gain", np.float64),  # of its own split, and then of the splits that it reports upward
        ("splits", np.float64),
        ("complexity", np.float64),  # as a share of the root's error; 0 for a leaf
    ]
)

Indices = NDArray[np.uint32]  # unsigned, so that Numba need not check for negative ones

# Kernels reach a record's fields as attributes, which NumPy's types cannot express.
Records = Any


class Features(NamedTuple):
    """The cells' predictors. All features' levels are numbered in one run, so that one array tallies them all."""

    level: Indices  # cells × features
    first: Indices  # each feature's first level, then the number of levels
    ordered: BoolArray
    position: FloatArray  # of each level on its feature's scale, rising


class Limits(NamedTuple):
    least_to_split: float = 20.0  # people; rpart's minsplit
    least_in_leaf: float = 7.0  # minbucket
    depth: int = 30
    complexity: float = 1e-4  # cp


class Tree(NamedTuple):
    nodes: Records
    goes_right: BoolArray  # nodes × levels; set only for the levels of the feature that a node splits on
    home: Indices  # the deepest node that each cell reached while growing; the root for a cell without weight
    error: float  # of the root


def features_of(codes: IntArray, positions: Sequence[FloatArray], ordered: Sequence[bool]) -> Features:
    """Features from each cell's level codes (cells × features) and each feature's level positions."""
    first = np.cumsum([0, *map(len, positions)])
    return Features(
        np.ascontiguousarray(codes + first[:-1], np.uint32),
        first.astype(np.uint32),
        np.array(ordered, bool),
        np.concatenate([np.empty(0), *positions]),
    )
