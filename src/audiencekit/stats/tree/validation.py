"""Choosing a tree's size by cross-validation."""

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.compiled import kernel, step
from audiencekit.stats.tree.growing import grow
from audiencekit.stats.tree.layout import SQUARES, TOLERANCE, TOTAL, WEIGHT, Features, Limits, Tree
from audiencekit.stats.tree.pruning import is_split, locate, node_sums, pruning_sequence


@kernel
def fold_cutoffs(whole: Tree, sequence: FloatArray, fold: Tree) -> FloatArray:
    """Where to prune a fold's tree so that it stands for each subtree of the whole data's tree.

    That is the geometric mean of the cutoffs between which the subtree holds, at the same penalty
    per unit of weight.
    """
    cutoffs = np.empty(len(sequence))
    cutoffs[0] = np.inf
    scale = whole.error / fold.error * fold.nodes[0].weight / whole.nodes[0].weight if fold.error else 1.0
    for size in range(1, len(sequence)):
        cutoffs[size] = np.sqrt(sequence[size - 1] * sequence[size]) * scale
    return cutoffs


@kernel
def first_least(errors: FloatArray) -> int:
    """The first place where the error is least, within the tolerance. NaN never wins."""
    least, most = np.inf, 0.0
    for error in errors:
        if not np.isnan(error):
            least, most = min(least, error), max(most, error)
    place = 0
    while place < len(errors) - 1 and not errors[place] <= least + TOLERANCE * most:
        place += 1
    return place


@kernel
def cross_validate(features: Features, folds: FloatArray, limits: Limits) -> tuple[FloatArray, FloatArray]:
    """Fit a tree to sums of folds × cells × 4, and prune it where the held-out squared error is least.

    Returns each cell's fitted value, and the error of every subtree in the pruning sequence.
    """
    whole, training = np.empty((folds.shape[1], 4)), np.empty((folds.shape[1], 4))
    whole.fill(0.0)
    for fold in range(len(folds)):
        _combine(whole, 1.0, folds[fold], whole)
    tree = grow(features, whole, limits)
    sequence = pruning_sequence(tree, limits.complexity)
    errors = np.empty(len(sequence))
    errors.fill(0.0)
    for fold in range(len(folds)):
        _combine(whole, -1.0, folds[fold], training)
        fitted = grow(features, training, limits)
        held = node_sums(fitted, features, folds[fold])
        _add_error_steps(fitted, fold_cutoffs(tree, sequence, fitted), held, errors)
    for size in range(1, len(errors)):
        errors[size] += errors[size - 1]
    leaf, means = locate(tree, features, sequence[first_least(errors)]), np.empty(len(whole))
    for cell in range(len(means)):
        means[cell] = tree.nodes[leaf[cell]].mean
    return means, errors


@step
def _combine(sums: FloatArray, sign: float, other: FloatArray, out: FloatArray) -> None:
    for cell in range(len(sums)):
        for column in range(4):
            out[cell, column] = sums[cell, column] + sign * other[cell, column]


@step
def _add_error_steps(tree: Tree, cutoffs: FloatArray, held: FloatArray, steps: FloatArray) -> None:
    """Add the root's held-out error, and each split's change to it at the size where the split appears."""
    steps[0] += held[0, SQUARES] + _error_beyond_squares(tree, held, 0)
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        if is_split(node, cutoffs[-1]):
            low, span = 0, len(cutoffs)
            while span > 1:
                half = span >> 1
                low += half * (not is_split(node, cutoffs[low + half - 1]))
                span -= half
            children = _error_beyond_squares(tree, held, node.left) + _error_beyond_squares(tree, held, node.left + 1)
            steps[low] += children - _error_beyond_squares(tree, held, index)


@step
def _error_beyond_squares(tree: Tree, held: FloatArray, index: int) -> float:
    """Σw(y − mean)² less Σwy², which no split changes."""
    mean = tree.nodes[index].mean
    error: float = mean * (mean * held[index, WEIGHT] - 2 * held[index, TOTAL])
    return error
