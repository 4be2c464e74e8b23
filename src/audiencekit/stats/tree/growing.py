"""Growing a tree: the best split of each node, then the complexity at which each split goes."""

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import BoolArray, FloatArray
from audiencekit.stats.compiled import kernel, step
from audiencekit.stats.tree.layout import (
    NODE,
    PEOPLE,
    SQUARES,
    TOLERANCE,
    TOTAL,
    WEIGHT,
    Features,
    Limits,
    Nodes,
    Tree,
)

Indices = NDArray[np.uint32]

# Where a cell's TOTAL² / WEIGHT, or a level's mean, is kept in the working copies of the sums.
_BETWEEN = _MEAN = SQUARES


@kernel
def grow(features: Features, sums: FloatArray, limits: Limits) -> Tree:
    """The largest tree that the limits allow, from sums of cells × (people, weight, total, squares)."""
    levels = len(features.position)
    cells, order = np.empty((len(sums), 4)), np.empty(len(sums), np.uint32)
    occupied, people, squares = _occupied(sums, cells, order)
    most = 2 * int(min(occupied, people / limits.least_in_leaf + 1)) + 1
    nodes, goes_right = np.empty(most, NODE), np.empty((most, levels), np.bool_)
    tally, ranked = np.empty((levels, 4)), np.empty(levels, np.uint32)
    count, error = _split_all(features, cells, order, occupied, squares, limits, nodes, goes_right, tally, ranked)
    _set_complexities(nodes, count, error, limits.complexity)
    return Tree(nodes[:count], goes_right, error)


@step
def _occupied(sums: FloatArray, cells: FloatArray, order: Indices) -> tuple[int, float, float]:
    """List the cells that have weight, and return their number, people and squares."""
    count, people, squares = 0, 0.0, 0.0
    for cell in range(len(sums)):
        if sums[cell, WEIGHT] > 0:
            for column in range(3):
                cells[cell, column] = sums[cell, column]
            cells[cell, _BETWEEN] = sums[cell, TOTAL] ** 2 / sums[cell, WEIGHT]
            order[count] = cell
            count += 1
            people += sums[cell, PEOPLE]
            squares += sums[cell, SQUARES]
    return count, people, squares


@step
def _split_all(
    features: Features,
    cells: FloatArray,
    order: Indices,
    occupied: int,
    squares: float,
    limits: Limits,
    nodes: Nodes,
    goes_right: BoolArray,
    tally: FloatArray,
    ranked: Indices,
) -> tuple[int, float]:
    """Split nodes in the order they arise, and return their number and the root's error."""
    root = nodes[0]
    root.parent, root.depth, root.start, root.stop = 0, 0, 0, occupied
    _summarise(root, cells, order)
    error = squares - root.weight * root.mean**2
    if error <= TOLERANCE * squares:
        return 1, 0.0
    tie, near = TOLERANCE * error, TOLERANCE * np.sqrt(squares / root.weight)
    index, count = 0, 1
    while index < count:
        node = nodes[index]
        # A split with a small gain stays if those below it gain enough, so only `spread` can rule it out.
        worthwhile = node.spread > limits.complexity * error + tie
        if worthwhile and node.depth < limits.depth and node.people >= limits.least_to_split - 1e-6:
            _tally_levels(node, features, cells, order, tally)
            taken = _choose_split(node, features, tally, ranked, limits.least_in_leaf - 1e-6, tie, near)
            if taken:
                _set_sides(node, features, tally, ranked, taken, goes_right[index])
                middle = _partition(node, features, order, goes_right[index])
                node.left = count
                left, right = nodes[count], nodes[count + 1]
                left.start, left.stop, right.start, right.stop = node.start, middle, middle, node.stop
                for child in (left, right):
                    child.parent, child.depth = index, node.depth + 1
                    _summarise(child, cells, order)
                count += 2
        index += 1
    return count, error


@step
def _summarise(node: Nodes, cells: FloatArray, order: Indices) -> None:
    people = weight = total = between = 0.0
    for place in range(node.start, node.stop):
        cell = order[place]
        people += cells[cell, PEOPLE]
        weight += cells[cell, WEIGHT]
        total += cells[cell, TOTAL]
        between += cells[cell, _BETWEEN]
    node.people, node.weight, node.mean = people, weight, total / weight if weight > 0 else 0.0
    node.spread = between - total * node.mean
    node.left, node.feature, node.gain, node.splits, node.complexity = 0, 0, 0.0, 0.0, 0.0


@step
def _tally_levels(node: Nodes, features: Features, cells: FloatArray, order: Indices, tally: FloatArray) -> None:
    """Sum the node's cells by each level of each feature, with totals centred on the node's mean."""
    for level in range(len(tally)):
        for column in range(4):
            tally[level, column] = 0.0
    for place in range(node.start, node.stop):
        cell = order[place]
        people, weight = cells[cell, PEOPLE], cells[cell, WEIGHT]
        excess = cells[cell, TOTAL] - weight * node.mean
        for feature in range(len(features.ordered)):
            level = features.level[cell, feature]
            tally[level, PEOPLE] += people
            tally[level, WEIGHT] += weight
            tally[level, TOTAL] += excess


@step
def _choose_split(
    node: Nodes, features: Features, tally: FloatArray, ranked: Indices, least: float, tie: float, near: float
) -> int:
    """Set the node's feature and gain, and return how many ranked levels go left: 0 for no split.

    Each feature's stretch of `ranked` gets the levels present, by mean if unordered. The earlier
    feature, and then the earlier cut, wins a tie.
    """
    best, chosen, taken = 0.0, 0, 0
    for feature in range(len(features.ordered)):
        start = stop = features.first[feature]
        for level in range(start, features.first[feature + 1]):
            ranked[stop] = level
            stop += tally[level, WEIGHT] > 0
        if not features.ordered[feature] and stop - start > 2:
            _sort_by_mean(ranked, start, stop, tally, near)
        people = weight = excess = 0.0
        for place in range(start, stop - 1):
            present = ranked[place]
            people += tally[present, PEOPLE]
            weight += tally[present, WEIGHT]
            excess += tally[present, TOTAL]
            gain = excess**2 * node.weight / (weight * (node.weight - weight))
            if (gain > best + tie) & (gain < np.inf) & (people >= least) & (node.people - people >= least):
                best, chosen, taken = gain, feature, place - start + 1
    node.feature, node.gain = chosen, best
    return taken


@step
def _sort_by_mean(ranked: Indices, start: int, stop: int, tally: FloatArray, near: float) -> None:
    """An insertion sort, because it can leave levels whose means are `near` in their own order."""
    for place in range(start, stop):
        level = ranked[place]
        mean = tally[level, _MEAN] = tally[level, TOTAL] / tally[level, WEIGHT]
        gap = place
        while gap > start and tally[ranked[gap - 1], _MEAN] > mean + near:
            ranked[gap] = ranked[gap - 1]
            gap -= 1
        ranked[gap] = level


@step
def _set_sides(
    node: Nodes, features: Features, tally: FloatArray, ranked: Indices, taken: int, goes_right: BoolArray
) -> None:
    """Give every level of the node's feature a side, whether or not the node has it."""
    start, stop = features.first[node.feature], features.first[node.feature + 1]
    if features.ordered[node.feature]:
        cut = (features.position[ranked[start + taken - 1]] + features.position[ranked[start + taken]]) / 2
        for level in range(start, stop):
            goes_right[level] = features.position[level] >= cut
        return
    on_left = 0.0
    for place in range(start, start + taken):
        on_left += tally[ranked[place], PEOPLE]
    right_is_larger = node.people - on_left > on_left + 1e-6
    for level in range(start, stop):
        goes_right[level] = right_is_larger | (tally[level, WEIGHT] > 0)
    for place in range(start, start + taken):
        goes_right[ranked[place]] = False


@step
def _partition(node: Nodes, features: Features, order: Indices, goes_right: BoolArray) -> int:
    """Move the cells that go left to the front of the node's stretch, and return where they end."""
    middle: int = node.start
    for place in range(node.start, node.stop):
        # Swapping every time costs less than a branch that cannot be predicted.
        cell = order[place]
        order[place], order[middle] = order[middle], cell
        middle += not goes_right[features.level[cell, node.feature]]
    return middle


@step
def _set_complexities(nodes: Nodes, count: int, error: float, floor: float) -> None:
    """Each split's gain per split in its subtree, by rpart's rule, which looks only one level down."""
    for index in range(count - 1, -1, -1):
        node = nodes[index]
        if not node.left:
            continue
        weaker, stronger = nodes[node.left], nodes[node.left + 1]
        if weaker.complexity > stronger.complexity + TOLERANCE:
            weaker, stronger = stronger, weaker
        gain, splits = node.gain + weaker.gain + stronger.gain, 1 + weaker.splits + stronger.splits
        for child in (weaker, stronger):
            if gain / splits <= (child.complexity + TOLERANCE) * error:
                break
            gain, splits = gain - child.gain, splits - child.splits
        if gain / splits > (floor + TOLERANCE) * error:
            node.gain, node.splits, node.complexity = gain, splits, gain / splits / error
        else:
            node.gain = 0.0
    for index in range(1, count):
        nodes[index].complexity = min(nodes[index].complexity, nodes[nodes[index].parent].complexity)
