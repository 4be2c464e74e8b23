"""Two-way tables with gaps. Arrays are series × rows × columns, with NaN for a missing cell."""

import numpy as np

from audiencekit.stats.arrays import FloatArray, ratio

MOST_ROUNDS = 2000


def mean_present(values: FloatArray, axis: int) -> FloatArray:
    """The mean of the cells that are there, keeping the axis. NaN where there are none."""
    seen = ~np.isnan(values)
    return ratio(np.where(seen, values, 0).sum(axis, keepdims=True), seen.sum(axis, keepdims=True), np.nan)


def fill_additive(values: FloatArray) -> FloatArray:
    """Healy and Westmacott's iteration: each gap takes row mean + column mean − grand mean, until none moves.

    The limit is the least-squares fit of row plus column effects. A wholly empty row or column stays empty.
    """
    seen = ~np.isnan(values)
    present = (seen.sum(2, keepdims=True) > 0) & (seen.sum(1, keepdims=True) > 0)
    filled = values.copy()
    for series in np.flatnonzero((present & ~seen).any((1, 2))):
        block = np.ix_(present[series].any(1), present[series].any(0))
        filled[series][block] = _iterate(values[series][block])
    return filled


def _iterate(values: FloatArray) -> FloatArray:
    rows, columns = np.nonzero(np.isnan(values))
    table = values.copy()
    table[rows, columns] = (np.nanmean(values, 1)[rows] + np.nanmean(values, 0)[columns]) - np.nanmean(values)
    for _ in range(MOST_ROUNDS):
        row_means = table.sum(1) / table.shape[1]
        guess = row_means[rows] + (table.sum(0)[columns] - row_means.sum()) / len(table)
        moved = np.abs(guess - table[rows, columns]).max()
        table[rows, columns] = guess
        if moved < 1e-12:
            break
    return table


def multiplicative_fit(values: FloatArray, rounds: int = 12) -> tuple[FloatArray, FloatArray]:
    """Row factors that average 1, and column levels, whose products match the sums of the cells present."""
    seen = (~np.isnan(values)).astype(float)
    known = np.nan_to_num(values)
    row_sums, column_sums = known.sum(2, keepdims=True), known.sum(1, keepdims=True)
    rows = np.ones_like(row_sums)
    for _ in range(rounds):
        rows = ratio(row_sums, seen @ ratio(column_sums, rows.mT @ seen).mT, 1.0)
    rows = ratio(rows, rows.mean(1, keepdims=True), 1.0)
    return rows, ratio(column_sums, rows.mT @ seen)
