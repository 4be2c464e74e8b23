"""Tables over binary variables. An outcome is a bit set, and a table has a share for each outcome."""

from functools import cache
from itertools import combinations
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import FloatArray, IntArray

Real = TypeVar("Real", np.float32, np.float64)

WIDEST_LOG_ODDS = 18.0  # beyond this a covariance would be lost to rounding
JITTER = 1e-13  # keeps a covariance invertible when an outcome is all but impossible


def logistic(log_odds: NDArray[Real]) -> NDArray[Real]:
    chance: NDArray[Real] = 1 / (1 + np.exp(-log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)))
    return chance


def logit(chance: FloatArray) -> FloatArray:
    inside = chance.clip(1e-15, 1 - 1e-15)
    return np.asarray(np.log(inside / (1 - inside)))


def variables_of(table: FloatArray) -> int:
    return int(table.shape[-1]).bit_length() - 1


@cache
def subsets(variables: int, *sizes: int) -> tuple[int, ...]:
    """The bit sets with these numbers of members."""
    return tuple(sum(1 << bit for bit in bits) for size in sizes for bits in combinations(range(variables), size))


@cache
def indicators(variables: int, sets: tuple[int, ...]) -> FloatArray:
    """Outcomes × sets: 1 where the outcome has every member of the set."""
    wanted = np.array(sets, int)
    return np.asarray(np.arange(2**variables)[:, None] & wanted == wanted, float)


@cache
def combinations_within(variables: int, size: int) -> FloatArray:
    """Sets of this size × outcomes × the combinations of a set's members: 1 for the one that the outcome has."""
    outcomes = np.arange(2**variables)
    places = [np.unique(outcomes & members, return_inverse=True)[1] for members in subsets(variables, size)]
    return np.eye(2**size)[places]


@cache
def bits(variables: int) -> FloatArray:
    return indicators(variables, subsets(variables, 1))


def independent(chances: FloatArray) -> FloatArray:
    """The table of independent variables with these chances."""
    table: FloatArray = np.where(bits(len(chances)), chances, 1 - chances).prod(1)
    return table


def moments(tables: FloatArray, sets: tuple[int, ...]) -> tuple[FloatArray, FloatArray]:
    """The means and covariances of the sets' indicators in each table."""
    unions, place = _unions(sets)
    products = (tables @ indicators(variables_of(tables), unions))[:, place]
    means = products.diagonal(0, 1, 2).copy()
    products -= means[:, :, None] * means[:, None] - JITTER * np.eye(len(sets))
    return means, products


@cache
def _unions(sets: tuple[int, ...]) -> tuple[tuple[int, ...], IntArray]:
    """The product of two indicators is that of their union, and the distinct unions are few."""
    unions, place = np.unique(np.bitwise_or.outer(sets, sets), return_inverse=True)
    return tuple(unions.tolist()), place.reshape(len(sets), -1)


def regression(tables: FloatArray, shapes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The interactions' slopes on the variables in each table, and the covariance that those leave.

    The interactions are the `shapes` (outcomes × any number), and then the pairs' indicators.
    """
    count = variables_of(tables)
    sets = subsets(count, 1, 2)
    covariance = moments(tables, sets)[1]
    if extra := shapes.shape[1]:
        weighted = tables[:, None] * (shapes.T - (tables @ shapes)[:, :, None])
        with_all = weighted @ np.insert(indicators(count, sets), [count], shapes, axis=1)
        covariance = np.insert(covariance, [count] * extra, 0, axis=1)
        covariance = np.insert(covariance, [count] * extra, 0, axis=2)
        covariance[:, count : count + extra], covariance[:, :, count : count + extra] = with_all, with_all.mT
    slope = covariance[:, count:, :count] @ np.linalg.inv(covariance[:, :count, :count])
    return slope, covariance[:, count:, count:] - slope @ covariance[:, :count, count:]


def raked(log_tables: FloatArray, log_odds: FloatArray, tolerance: float) -> tuple[FloatArray, FloatArray]:
    """The tables with the same interactions whose margins have these log odds, and their logarithms.

    Newton's method, since scaling one margin at a time crawls when variables nearly coincide.
    """
    count = variables_of(log_tables)
    wanted = log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS)
    log_tables = log_tables - log_tables.max(1, keepdims=True)
    tables = _normalised(log_tables)
    unsettled = np.arange(len(tables))
    for done in range(200):
        chances, covariance = moments(tables[unsettled], subsets(count, 1))
        gap = wanted[unsettled] - logit(chances)
        far = np.abs(gap).max(1) > tolerance
        if not far.any():
            break
        unsettled, pull = unsettled[far], (gap * chances * (1 - chances))[far, :, None]
        step = np.linalg.solve(covariance[far], pull)[:, :, 0]
        # Long steps overshoot, and the limit shrinks so that they cannot go back and forth for ever.
        step /= np.maximum(1, np.abs(step).max(1, keepdims=True) * (0.3 + done / 20))
        log_tables[unsettled] += step @ bits(count).T
        tables[unsettled] = _normalised(log_tables[unsettled])
    return tables, log_tables


def _normalised(log_tables: FloatArray) -> FloatArray:
    tables = np.exp(log_tables)
    tables /= tables.sum(1, keepdims=True)
    return tables
