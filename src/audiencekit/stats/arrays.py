"""Array types, and the few array operations that every estimator needs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]

NORMAL_95 = 1.959963984540054  # standard errors on each side of a 95% interval


def ratio(numerator: ArrayLike, denominator: ArrayLike, empty: float = 0.0) -> FloatArray:
    """A quotient that is `empty` where the denominator is zero."""
    top, bottom = np.broadcast_arrays(np.asarray(numerator, float), np.asarray(denominator, float))
    quotient: FloatArray = np.divide(top, bottom, out=np.full(top.shape, empty), where=bottom != 0)
    return quotient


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
