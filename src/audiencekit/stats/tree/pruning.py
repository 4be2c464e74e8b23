"""Using a grown tree at any size. Pruning at a cutoff undoes the splits whose complexity is no more than it."""

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.compiled import kernel, step
from audiencekit.stats.tree.layout import TOLERANCE, Features, Indices, Records, Tree


@step
def is_split(node: Records, cutoff: float) -> bool:
    return bool(node.complexity > cutoff + TOLERANCE)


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
def locate(tree: Tree, features: Features, cutoff: float) -> Indices:
    """The node in which each cell ends once the tree is pruned."""
    cells = len(features.level)
    leaf, moving = np.empty(cells, np.uint32), np.empty(cells, np.uint32)
    for cell in range(cells):
        leaf[cell], moving[cell] = 0, cell
    _descend(tree, features, cutoff, moving, cells, leaf)
    return leaf


@kernel
def node_sums(tree: Tree, features: Features, values: FloatArray) -> FloatArray:
    """Each column of cells × values summed over the cells in each node. The cells are those it grew on."""
    cells, columns = values.shape
    leaf, moving, count = np.empty(cells, np.uint32), np.empty(cells, np.uint32), 0
    for cell in range(cells):
        leaf[cell] = tree.home[cell]
        if not leaf[cell]:
            filled = False
            for column in range(columns):
                filled |= values[cell, column] != 0
            moving[count] = cell
            count += filled
    _descend(tree, features, 0.0, moving, count, leaf)
    sums = np.empty((len(tree.nodes), columns))
    sums.fill(0.0)
    for cell in range(cells):
        node = leaf[cell]
        for column in range(columns):
            sums[node, column] += values[cell, column]
    for index in range(len(sums) - 1, 0, -1):
        parent = tree.nodes[index].parent
        for column in range(columns):
            sums[parent, column] += sums[index, column]
    return sums


@step
def _descend(tree: Tree, features: Features, cutoff: float, moving: Indices, count: int, leaf: Indices) -> None:
    """Take the first `count` moving cells to their leaves, all one step at a time so that their loads overlap."""
    while count and is_split(tree.nodes[0], cutoff):
        still = np.uint64(0)
        for place in range(count):
            cell = moving[place]
            index = leaf[cell]
            node = tree.nodes[index]
            child = np.uint32(node.left + tree.goes_right[index, features.level[cell, node.feature]])
            leaf[cell], moving[still] = child, cell
            still += np.uint64(is_split(tree.nodes[child], cutoff))
        count = np.int64(still)  # type: ignore[assignment]
