"""Levels that stand for other levels together, known by their names or by their sums."""

import re
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from audiencekit.tables.spelling import level_key

_EVERYONE = re.compile(
    r"((sub|grand|overall)-?)?totals?:?|(all|total)(ages|adults|persons|people|regions|respondents|individuals)?"
    r"|bothsexes|everyone|overall|sum:?|summe|gesamt|insgesamt|totaal|totale"
)
_MOST_PARTS = 12  # up to here every subset of the other levels is tried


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
