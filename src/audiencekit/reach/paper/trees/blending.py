"""Equation 4 of the paper: each leaf's estimate as a blend of four data sets, and that blend's held-out error."""

from functools import cache
from itertools import product

import numpy as np

from audiencekit.reach.paper.deir_options import DATA_SETS
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.compiled import kernel, step
from audiencekit.stats.tree import Tree, leaves_at

# The columns of a cell's or a node's sums. The first four are weighted totals of each data set's incremental reach.
D0, D1, D2, D3, PANEL_WEIGHT, ONLINE_WEIGHT, POPULATION, HELD_WEIGHT, HELD_TOTAL = range(9)
COLUMNS = 9


@cache
def weight_grid(data_sets: tuple[str, ...]) -> FloatArray:
    """Data sets × points: tenths in which D0 weighs no less than D2 or D3, from the least borrowing to the most."""
    tenths = product(*(range(11) if name in data_sets else [0] for name in DATA_SETS[1:]))
    points = [(10 - sum(rest), *rest) for rest in tenths if 10 - sum(rest) >= max(1, *rest[1:])]
    return np.ascontiguousarray(np.transpose(sorted(points, reverse=True)) / 10)


@kernel
def blend(sums: FloatArray, leaves: IntArray, grid: FloatArray) -> FloatArray:
    """Leaves × points: the β that minimises equation 4, or NaN at a point whose weights no penalties attain.

    Relative to D0, data set k weighs λₖ/(1 + λₖ) = ωₖ/ω₀ for k = 2, 3 (equation 5), and D1 weighs
    1/(1/λ₁ + n/N) in a leaf with n panelists and N online panelists.
    """
    points = grid.shape[1]
    estimates, slack = np.empty((len(leaves), points)), np.empty(points)
    for point in range(points):
        slack[point] = _inverse_penalty(sums, leaves, grid[D0, point], grid[D1, point])
    for place in range(len(leaves)):
        leaf = sums[leaves[place]]
        per_panelist = 1 / leaf[PANEL_WEIGHT] if leaf[PANEL_WEIGHT] > 0 else 0.0
        own, independent, pooled = leaf[D0] * per_panelist, leaf[D2] * per_panelist, leaf[D3] * per_panelist
        imputed = leaf[D1] / leaf[ONLINE_WEIGHT] if leaf[ONLINE_WEIGHT] > 0 else 0.0
        sizes = _size_ratio(leaf)
        for point in range(points):
            borrowed = grid[D0, point] / (slack[point] + sizes)
            total = (
                grid[D0, point] * own + borrowed * imputed + grid[D2, point] * independent + grid[D3, point] * pooled
            )
            estimates[place, point] = total / (1 - grid[D1, point] + borrowed)
    return estimates


@kernel
def held_out_errors(tree: Tree, cutoffs: FloatArray, sums: FloatArray, grid: FloatArray) -> FloatArray:
    """Sizes × points: Σw(estimate − V)² over the people held out, from the sums in each of the tree's nodes."""
    errors = np.empty((len(cutoffs), grid.shape[1]))
    before = 0
    for size in range(len(cutoffs)):
        leaves = leaves_at(tree, cutoffs[size])
        if len(leaves) == before:
            for point in range(grid.shape[1]):
                errors[size, point] = errors[size - 1, point]
            continue
        estimates, before = blend(sums, leaves, grid), len(leaves)
        for point in range(grid.shape[1]):
            errors[size, point] = sums[0, HELD_TOTAL]  # V is 0 or 1, so ΣwV² = ΣwV
        for place in range(len(leaves)):
            weight, total = sums[leaves[place], HELD_WEIGHT], sums[leaves[place], HELD_TOTAL]
            for point in range(grid.shape[1]):
                errors[size, point] += estimates[place, point] * (estimates[place, point] * weight - 2 * total)
    return errors


@step
def _size_ratio(leaf: FloatArray) -> float:
    return leaf[PANEL_WEIGHT] / leaf[ONLINE_WEIGHT] if leaf[ONLINE_WEIGHT] > 0 else np.inf


@step
def _inverse_penalty(sums: FloatArray, leaves: IntArray, own: float, wanted: float) -> float:
    """The 1/λ₁ at which D1's share, averaged over the population, is `wanted`; NaN if pooling gives it less."""
    if wanted == 0:
        return np.inf
    others, slack = (1 - wanted) / own, 0.0
    for _ in range(100):
        population = share = slope = 0.0
        for leaf in leaves:
            part = 1 / (1 + others * (slack + _size_ratio(sums[leaf])))
            population += sums[leaf, POPULATION]
            share += sums[leaf, POPULATION] * part
            slope += sums[leaf, POPULATION] * part * part * others
        excess = share / population / wanted - 1
        if excess < -1e-9:
            break
        if excess < 1e-12:
            return slack
        # Newton's method on 1/share, which is concave and nearly straight, so it never overshoots.
        slack += excess * share / slope
    return np.nan
