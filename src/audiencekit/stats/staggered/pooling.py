"""Shrinking noisy effects toward zero, averaged over a grid of standard deviations that the data weigh."""

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.staggered.linear import Normal, Posterior

# Standard deviations as multiples of their prior's scale. The prior is a half-t on 4 degrees of freedom:
# flat near zero, so that "no variation" stays open, and with a long tail.
STEPS = np.geomspace(0.02, 10, 24)
LOG_PRIOR = np.log(STEPS) - 2.5 * np.log1p(STEPS**2 / 4)
# Rows' shared effects get a log-logistic prior, which fades at zero. Weak data would otherwise put much weight on
# all rows being exactly alike, and their intervals would be too short.
SHARED_LOG_PRIOR = 2 * np.log(STEPS) - 2 * np.log1p(STEPS**2)

# Tukey's contaminated normal, so that one outlier is neither flattened nor allowed to loosen all the others.
MIXTURE_SHARES = np.array([0.95, 0.05])
MIXTURE_WIDTHS = np.array([1.0, 3.0])
NEGLIGIBLE = 20  # a fall in log posterior


def learned_variance(evidence: Normal, scale: float) -> FloatArray:
    """The posterior mean variance of each series' effects, as a column."""
    variances = (scale * STEPS) ** 2
    inflation = 1 + evidence.precision[:, None, :] * variances[:, None]
    log_likelihood = (evidence.shift[:, None, :] ** 2 * variances[:, None] / inflation - np.log(inflation)).sum(-1) / 2
    mean: FloatArray = (_normalised(log_likelihood + LOG_PRIOR, axis=1) * variances).sum(1, keepdims=True)
    return mean


def pool(evidence: Normal, scale: float) -> Posterior:
    """Effects of series × rows, each a row's shared effect plus the series' own deviation from it.

    A lone series has only the shared effect. Each series' mean was estimated, which costs one row's
    worth of each log determinant, as in restricted maximum likelihood.
    """
    series, rows = evidence.precision.shape
    kept = 1 - 1 / rows
    own, own_fit = _own_variances(evidence, scale, kept) if series > 1 else (np.zeros((1, 1, 1)), np.zeros(1))

    # Axes from here: own variance, then series or (shared variance, mixture component), then rows.
    damping = 1 / (1 + evidence.precision * own)
    precision = (evidence.precision * damping).sum(1)[:, None, None, :]
    shift = (evidence.shift * damping).sum(1)[:, None, None, :]

    shared = ((scale * STEPS[:, None] * MIXTURE_WIDTHS) ** 2)[..., None]
    variance = shared / (1 + precision * shared)
    mean = variance * shift
    log_fit = (mean * shift + kept * np.log(variance / shared)) / 2
    peak = log_fit.max(2, keepdims=True)
    component = MIXTURE_SHARES[:, None] * np.exp(log_fit - peak)
    row_fit = component.sum(2, keepdims=True)

    log_posterior = (np.log(row_fit) + peak).sum((2, 3)) + SHARED_LOG_PRIOR + own_fit[:, None]
    grid = _normalised(log_posterior, axis=None)
    share = grid[..., None, None] * component / row_fit
    first = np.einsum("otcr,otcr->or", share, mean)[:, None, :]
    second = np.einsum("otcr,otcr->or", share, mean**2 + variance)[:, None, :]

    # Given the variances, an effect is damping × (the shared effect + own variance × its evidence).
    chance = grid.sum(1)[:, None, None]
    pull = own * evidence.shift
    effect = (damping * (first + chance * pull)).sum(0)
    square = (damping**2 * (second + 2 * first * pull + chance * pull**2) + chance * own * damping).sum(0)
    return Posterior(effect, square - effect**2)


def _own_variances(evidence: Normal, scale: float, kept: float) -> tuple[FloatArray, FloatArray]:
    """The variances of own deviations that are worth weighing, and their part of the log posterior."""
    own = ((scale * STEPS / 2) ** 2)[:, None, None]
    damping = 1 / (1 + evidence.precision * own)
    damped = evidence.shift * damping
    log_posterior = LOG_PRIOR + (evidence.shift * damped * own + kept * np.log(damping)).sum((1, 2)) / 2
    # Differences within rows rule out most of the grid, whatever the shared variance.
    precision = (evidence.precision * damping).sum(1) + (scale * STEPS[-1]) ** -2
    within_rows = log_posterior + (damped.sum(1) ** 2 / precision - kept * np.log(precision)).sum(1) / 2
    plausible = within_rows > within_rows.max() - NEGLIGIBLE
    return own[plausible], log_posterior[plausible]


def _normalised(log_weights: FloatArray, axis: int | None) -> FloatArray:
    weights = np.exp(log_weights - log_weights.max(axis, keepdims=True))
    normalised: FloatArray = weights / weights.sum(axis, keepdims=True)
    return normalised
