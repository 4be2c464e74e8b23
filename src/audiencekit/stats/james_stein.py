"""The James-Stein estimator of many proportions, on the arcsine scale (Efron and Morris, 1975)."""

import numpy as np
from numpy.typing import ArrayLike

from audiencekit.errors import InputError
from audiencekit.stats.arrays import FloatArray


def james_stein(shares: ArrayLike, sample_size: float) -> FloatArray:
    """Shrink four or more proportions, each from a sample of `sample_size`, toward their common mean.

    Proportions that differ by less than sampling error would make them all go to the mean, and never past it.

    Args:
        shares: The observed proportions, from 0 to 1.
        sample_size: The trials behind each.

    Example:
        >>> import audiencekit as ak
        >>> ak.james_stein([0.2, 0.3, 0.4, 0.5], sample_size=20).round(2).tolist()
        [0.23, 0.31, 0.39, 0.47]
    """
    observed = _checked(shares, sample_size)
    scores = np.sqrt(sample_size) * np.arcsin(2 * observed - 1)  # each has variance 1
    deviations = scores - scores.mean()
    noise = len(scores) - 3
    kept = 1 - noise / max(float(deviations @ deviations), noise)
    shrunk: FloatArray = (np.sin((scores.mean() + kept * deviations) / np.sqrt(sample_size)) + 1) / 2
    return shrunk


def _checked(shares: ArrayLike, sample_size: float) -> FloatArray:
    try:
        observed = np.asarray(shares, float)
    except (TypeError, ValueError):
        raise InputError("shares must be a list of numbers from 0 to 1.") from None
    if observed.ndim != 1 or len(observed) < 4:
        raise InputError("shares must be a flat list of at least 4 proportions: with fewer there is nothing to gain.")
    outside = observed[~((observed >= 0) & (observed <= 1))]
    if len(outside):
        raise InputError(f"shares holds {outside[0]:g}. Give proportions from 0 to 1, not percentages or counts.")
    if not isinstance(sample_size, int | float | np.number) or not 0 < sample_size < np.inf:
        raise InputError(f"sample_size is {sample_size!r}. Give one positive number: the trials behind each share.")
    return observed
