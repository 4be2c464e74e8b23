"""Using a grown tree at any size. Pruning at a cutoff undoes the splits whose complexity is no more than it."""

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.compiled import kernel, step
from audiencekit.stats.tree.layout import TOLERANCE, Features, Nodes, Tree


@step
def is_split(node: Nodes, cutoff: float) -> bool:
    return bool(node.complexity > cutoff + TOLERANCE)


@step
def leaf_of(tree: Tree, features: Features, cell: int, cutoff: float) -> int:
    index = 0
    while is_split(tree.nodes[index], cutoff):
        node = tree.nodes[index]
        index = node.left + tree.goes_right[index, features.level[cell, node.feature]]
    return index


@kernel
def pruning_sequence(tree: Tree, floor: float) -> FloatArray:
    """The least cutoff that gives each distinct subtree, from the root alone to the whole: rpart's CP column."""
    cutoffs, count = np.empty(len(tree.nodes)), 0
    for node in tree.nodes:
        if node.complexity > 0:
            place = count
            while place and cutoffs[place - 1] < node.complexity:
                cutoffs[place] = cutoffs[place - 1]
                place -= 1
            cutoffs[place] = node.complexity
            count += 1
    distinct = 0
    for place in range(count):
        if not distinct or cutoffs[place] < cutoffs[distinct - 1] - TOLERANCE:
            cutoffs[distinct] = cutoffs[place]
            distinct += 1
    cutoffs[distinct] = floor
    return cutoffs[: distinct + 1]


@kernel
def leaves_at(tree: Tree, cutoff: float) -> IntArray:
    """The nodes that are leaves once the tree is pruned."""
    leaves, count = np.empty(len(tree.nodes), np.int64), 0
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        leaves[count] = index
        count += (index == 0 or is_split(tree.nodes[node.parent], cutoff)) & (not is_split(node, cutoff))
    return leaves[:count]


@kernel
def locate(tree: Tree, features: Features, cutoff: float) -> IntArray:
    """The node in which each cell ends once the tree is pruned."""
    leaves = np.empty(len(features.level), np.int64)
    for cell in range(len(leaves)):
        leaves[cell] = leaf_of(tree, features, cell, cutoff)
    return leaves


@kernel
def node_sums(tree: Tree, features: Features, values: FloatArray) -> FloatArray:
    """Each column of cells × values summed over the cells in each node."""
    columns = values.shape[1]
    sums = np.empty((len(tree.nodes), columns))
    sums.fill(0.0)
    for cell in range(len(values)):
        filled = False
        for column in range(columns):
            filled |= values[cell, column] != 0
        if filled:
            leaf = leaf_of(tree, features, cell, 0.0)
            for column in range(columns):
                sums[leaf, column] += values[cell, column]
    for index in range(len(sums) - 1, 0, -1):
        for column in range(columns):
            sums[tree.nodes[index].parent, column] += sums[index, column]
    return sums
