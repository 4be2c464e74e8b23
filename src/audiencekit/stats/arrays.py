"""Array types, and the few array operations that every estimator needs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
Singles = NDArray[np.float32]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

NORMAL_95 = 1.959963984540054  # standard errors on each side of a 95% interval


def ratio(numerator: ArrayLike, denominator: ArrayLike, empty: float = 0.0) -> FloatArray:
    """A quotient that is `empty` where the denominator is zero."""
    top, bottom = np.asarray(numerator, float), np.asarray(denominator, float)
    if bottom.all():
        return np.asarray(top / bottom)
    quotient: FloatArray = np.divide(
        top, bottom, out=np.full(np.broadcast(top, bottom).shape, empty, float), where=bottom != 0
    )
    return quotient


def from_logs(log_weights: FloatArray, axis: int | None = None) -> FloatArray:
    """Weights that add up to 1, along an axis or over the whole array."""
    weights: FloatArray = np.exp(log_weights - log_weights.max(axis, keepdims=True))
    weights /= weights.sum(axis, keepdims=True)
    return weights


def sum_by(group: IntArray, values: ArrayLike, groups: int) -> FloatArray:
    """Sums over the first axis of `values`, one for each group."""
    array = np.asarray(values, float)
    if array.ndim == 1:
        return np.bincount(group, array, groups).astype(float, copy=False)
    sums = np.zeros((groups, *array.shape[1:]))
    order = np.argsort(group, kind="stable")
    present, starts = np.unique(group[order], return_index=True)
    if len(present):
        sums[present] = np.add.reduceat(array[order], starts)
    return sums


def unique_rows(codes: IntArray) -> tuple[IntArray, IntArray]:
    """The distinct rows of small non-negative codes, sorted, and each row's place among them.

    One integer a row makes this many times faster than np.unique(axis=0).
    """
    key, size = np.zeros(len(codes), np.int64), 1
    for column in codes.T:
        levels = int(column.max(initial=0)) + 1
        if size * levels >= 2**62:
            key, size = np.unique(key, return_inverse=True)[1], len(codes)
        key, size = key * levels + column, size * levels
    if size <= 4 * len(codes):
        place = (np.cumsum(np.bincount(key, minlength=size) > 0) - 1)[key]
    else:
        place = np.unique(key, return_inverse=True)[1]
    example = np.zeros(place.max(initial=-1) + 1, np.int64)
    example[place] = np.arange(len(codes))
    return codes[example], place
