"""Levels that stand for other levels together, known by their names or by their sums."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from audiencekit.tables.values.spelling import level_key

_EVERYONE = re.compile(
    r"((sub|grand|overall)-?)?totals?:?|(all|total)(ages|adults|persons|people|regions|respondents|individuals)?"
    r"|bothsexes|everyone|overall|sum:?|summe|gesamt|insgesamt|totaal|totale"
)
_MOST_PARTS = 12  # up to here every subset of the other levels is tried
_ROUNDED_PARTS = 5  # units of rounding by which a sum may be out


@lru_cache(maxsize=4096)
def names_everyone(label: str) -> bool:
    return bool(_EVERYONE.fullmatch(level_key(label)))


def summed_levels(amounts: NDArray[np.float64], level: int, tolerance: float = 0.002) -> list[int]:
    """The two or more other levels that add up to this one in every row, or none.

    `amounts` has a column for each level and a row for each combination of whatever else divides the table. Levels
    can add up by chance (25, 50, 25), so ask only about one that there is another reason to doubt.
    """
    amounts = amounts[amounts[:, level] > 0]
    others = np.flatnonzero(amounts.any(0) & (np.arange(amounts.shape[1]) != level))
    subsets = np.ones((1, len(others)), bool)
    if len(others) <= _MOST_PARTS and len(amounts) > 1:
        subsets = (np.arange(2 ** len(others))[::-1, None] >> np.arange(len(others))) % 2 > 0
    subsets = subsets[subsets.sum(1) > 1]
    for row in amounts:
        if not len(subsets):
            break
        subsets = subsets[np.abs(subsets @ row[others] - row[level]) <= tolerance * row[level]]
    return others[subsets[0]].tolist() if len(subsets) else []


def find_subtotal(amounts: NDArray[np.float64]) -> tuple[int, list[int]] | None:
    """A level that is the sum of some others more exactly than chance allows, and those others.

    `amounts` is as for `summed_levels`, with its levels in the file's order.
    """
    whole = np.array_equal(amounts, amounts.round())
    unit = float(np.gcd.reduce(amounts.astype(np.int64), None)) if whole else 1e-4 * amounts[amounts > 0].min()
    totals, count = amounts.sum(0), amounts.shape[1]
    running, (first, last) = np.append(0, totals.cumsum()), np.triu_indices(count, 1)
    runs, pairs = running[last + 1] - running[first], totals[first] + totals[last]
    for level in np.argsort(-totals).tolist():
        if not len(own := amounts[amounts[:, level] > 0, level]):
            break
        slack = np.minimum(0.002 * amounts[:, level], _ROUNDED_PARTS * unit)
        tries = 2.0**count if count <= _MOST_PARTS + 1 else float(count) ** 2
        if np.log((2 * slack[slack > 0] + unit) / own).clip(max=0).sum() + np.log(tries * count) > np.log(1e-3):
            continue
        near = (np.flatnonzero(np.abs(sums - totals[level]) <= slack.sum())[:200] for sums in (runs, pairs))
        tried = [list(range(first[k], last[k] + 1)) for k in next(near)] + [[first[k], last[k]] for k in next(near)]
        for parts in (*tried, *_solved(amounts, level, slack)):
            if (
                len(parts) > 1
                and level not in parts
                and (np.abs(amounts[:, parts].sum(1) - amounts[:, level]) <= slack).all()
            ):
                return level, [int(part) for part in parts if totals[part]]
    return None


def _solved(amounts: NDArray[np.float64], level: int, slack: NDArray[np.float64]) -> list[list[int]]:
    """Parts that are not neighbours: any subset of a few levels, or of more by least squares."""
    totals = amounts.sum(0)
    others = np.flatnonzero((totals > 0) & (totals < totals[level]))
    if len(others) <= _MOST_PARTS:
        subsets = (np.arange(2 ** len(others))[:, None] >> np.arange(len(others))) % 2 > 0
        return [
            others[own].tolist() for own in subsets[np.abs(subsets @ totals[others] - totals[level]) <= slack.sum()]
        ]
    if len(others) > 5 * _MOST_PARTS:
        return []
    from scipy.optimize import lsq_linear

    shares = lsq_linear(amounts[:, others] / totals[level], amounts[:, level] / totals[level], (0, 1), "bvls").x
    return [others[shares > 0.5].tolist()]
