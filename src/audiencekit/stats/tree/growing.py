"""Growing a tree: the best split of each node, then the complexity at which each split goes."""

import numpy as np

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
    Indices,
    Limits,
    Records,
    Tree,
)

# `between` is total² / weight. `excess` is the total less what the node's mean would give.
_CELL = np.dtype([("people", float), ("weight", float), ("total", float), ("between", float)])
_LEVEL = np.dtype([("people", float), ("weight", float), ("excess", float), ("mean", float)])

# Sums of fractions of people may fall just short of the whole number that they stand for.
_ROUNDING = 1e-6


@kernel
def grow(features: Features, sums: FloatArray, limits: Limits) -> Tree:
    """The largest tree that the limits allow, from sums of cells × (people, weight, total, squares)."""
    levels = len(features.position)
    cells, order, home = np.empty(len(sums), _CELL), np.empty(len(sums), np.uint32), np.empty(len(sums), np.uint32)
    home.fill(0)
    occupied, people, squares = _occupied(sums, cells, order)
    most = 2 * int(min(occupied, people / limits.least_in_leaf + 1)) + 1
    nodes, goes_right = np.empty(most, NODE), np.empty((most, levels), np.bool_)
    tally, ranked = np.empty(levels, _LEVEL), np.empty(levels, np.uint32)
    root = nodes[0]
    root.parent, root.depth, root.start, root.stop = 0, 0, 0, occupied
    _summarise(root, root.parent, cells, order, home)
    error = squares - root.weight * root.mean * root.mean
    if error <= TOLERANCE * squares:
        return Tree(nodes[:1], goes_right, home, 0.0)
    near = TOLERANCE * np.sqrt(squares / root.weight)
    count = _split_all(features, cells, order, home, limits, error, near, nodes, goes_right, tally, ranked)
    _set_complexities(nodes, count, error, limits.complexity)
    return Tree(nodes[:count], goes_right, home, error)


@step
def _occupied(sums: FloatArray, cells: Records, order: Indices) -> tuple[int, float, float]:
    """List the cells that have weight, and return their number, people and squares."""
    count, people, squares = 0, 0.0, 0.0
    for index in range(len(sums)):
        if sums[index, WEIGHT] > 0:
            cell = cells[index]
            cell.people, cell.weight, cell.total = sums[index, PEOPLE], sums[index, WEIGHT], sums[index, TOTAL]
            cell.between = cell.total * cell.total / cell.weight
            order[count] = index
            count += 1
            people += cell.people
            squares += sums[index, SQUARES]
    return count, people, squares


@step
def _split_all(
    features: Features,
    cells: Records,
    order: Indices,
    home: Indices,
    limits: Limits,
    error: float,
    near: float,
    nodes: Records,
    goes_right: BoolArray,
    tally: Records,
    ranked: Indices,
) -> int:
    """Split nodes in the order they arise, and return their number.

    A feature's stretch of `ranked` holds its levels in the order in which cuts are tried.
    """
    for level in range(len(ranked)):
        ranked[level] = level
    index, count, tie = 0, 1, TOLERANCE * error
    floor = limits.complexity * error + tie
    while index < count:
        node = nodes[index]
        if (node.spread > floor) & (node.depth < limits.depth) & (node.people >= limits.least_to_split - _ROUNDING):
            _tally_levels(node, features, cells, order, tally)
            last = _choose_split(node, features, tally, ranked, limits.least_in_leaf - _ROUNDING, tie, near)
            # A split with a small gain stays if those below it gain enough, for which there must be room.
            if (node.gain > floor) | ((node.gain > 0) & (node.spread > 2 * floor)):
                _set_sides(node, features, tally, ranked, last, goes_right[index])
                middle = _partition(node, features, order, goes_right[index])
                nodes[count].start, nodes[count].stop = node.start, middle
                nodes[count + 1].start, nodes[count + 1].stop = middle, node.stop
                for child in range(count, count + 2):
                    nodes[child].parent, nodes[child].depth = index, node.depth + 1
                    _summarise(nodes[child], np.uint32(child), cells, order, home)
                node.left = count
                count += 2
            else:
                node.gain = 0.0
        index += 1
    return count


@step
def _summarise(node: Records, index: np.uint32, cells: Records, order: Indices, home: Indices) -> None:
    """Make the node a leaf that holds its cells."""
    people = weight = total = between = 0.0
    for place in range(node.start, node.stop):
        cell = cells[order[place]]
        home[order[place]] = index
        people += cell.people
        weight += cell.weight
        total += cell.total
        between += cell.between
    node.people, node.weight, node.mean = people, weight, total / weight if weight > 0 else 0.0
    node.spread = between - total * node.mean
    node.left, node.feature, node.gain, node.splits, node.complexity = 0, 0, 0.0, 0.0, 0.0


@step
def _tally_levels(node: Records, features: Features, cells: Records, order: Indices, tally: Records) -> None:
    """Sum the node's cells by each level of each feature."""
    for level in tally:
        level.people = level.weight = level.excess = level.mean = 0.0
    mean = node.mean
    for place in range(node.start, node.stop):
        index = order[place]
        people, weight = cells[index].people, cells[index].weight
        excess = cells[index].total - weight * mean
        for feature in range(len(features.ordered)):
            level = tally[features.level[index, feature]]
            level.people += people
            level.weight += weight
            level.excess += excess


@step
def _choose_split(
    node: Records, features: Features, tally: Records, ranked: Indices, least: float, tie: float, near: float
) -> np.uint32:
    """Set the node's feature and gain, and return the place in `ranked` of the last level that goes left.

    The earlier feature, and then the earlier cut, wins a tie.
    """
    best, chosen, last = 0.0, 0, np.uint32(0)
    # Gains are compared per unit of the node's weight, which saves a product at every cut.
    most, tie = node.people - least, tie / node.weight
    bar = tie
    for feature in range(len(features.ordered)):
        start, stop = features.first[feature], features.first[feature + 1]
        if not features.ordered[feature] and stop - start > 2:
            stop = _rank_by_mean(ranked, start, stop, tally, near)
        people = weight = excess = 0.0
        for place in range(start, np.uint32(stop - 1)):
            level = tally[ranked[place]]
            people += level.people
            weight += level.weight
            excess += level.excess
            if people > most:
                break
            if people >= least:
                gain = excess * excess / (weight * (node.weight - weight))
                if bar < gain < np.inf:
                    bar, best, chosen, last = gain + tie, gain, feature, np.uint32(place)
    node.feature, node.gain = chosen, best * node.weight
    return last


@step
def _rank_by_mean(ranked: Indices, start: int, stop: int, tally: Records, near: float) -> np.uint32:
    """Rank the levels present, and return where they end. Those whose means are `near` keep their own order."""
    end = start
    for index in range(start, stop):
        level = tally[index]
        if level.weight > 0:
            level.mean = level.excess / level.weight
            gap = end
            while gap > start and tally[ranked[gap - 1]].mean > level.mean + near:
                ranked[gap] = ranked[gap - 1]
                gap -= 1
            ranked[gap] = index
            end += 1
    return np.uint32(end)


@step
def _set_sides(
    node: Records, features: Features, tally: Records, ranked: Indices, last: np.uint32, goes_right: BoolArray
) -> None:
    """Give every level of the node's feature a side, whether or not the node has it."""
    start, stop = features.first[node.feature], features.first[node.feature + 1]
    if features.ordered[node.feature]:
        following = last + 1
        while not tally[following].weight:
            following += 1
        cut = (features.position[last] + features.position[following]) / 2
        for level in range(start, stop):
            goes_right[level] = features.position[level] >= cut
        return
    on_left = 0.0
    for place in range(start, last + 1):
        on_left += tally[ranked[place]].people
    right_is_larger = node.people - on_left > on_left + _ROUNDING
    for level in range(start, stop):
        goes_right[level] = right_is_larger | (tally[level].weight > 0)
    for place in range(start, last + 1):
        goes_right[ranked[place]] = False


@step
def _partition(node: Records, features: Features, order: Indices, goes_right: BoolArray) -> np.uint32:
    """Move the cells that go left to the front of the node's stretch, and return where they end."""
    middle, feature = np.uint64(node.start), node.feature
    for place in range(node.start, node.stop):
        # Swapping every time costs less than a branch that cannot be predicted.
        cell = order[place]
        order[place], order[middle] = order[middle], cell
        middle += np.uint64(not goes_right[features.level[cell, feature]])
    return np.uint32(middle)


@step
def _set_complexities(nodes: Records, count: int, error: float, floor: float) -> None:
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
