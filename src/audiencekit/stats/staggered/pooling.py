"""Learning the spread of noisy effects, on a grid of standard deviations that the data weigh.

`ties` is series × series. It says how much each series' evidence counts toward each series' spread.
"""

import numpy as np

from audiencekit.stats.arrays import FloatArray, from_logs
from audiencekit.stats.staggered.linear import Normal, Posterior

# Standard deviations as multiples of their prior's scale. The prior is a half-t on 4 degrees of freedom:
# flat near zero, so that "no variation" stays open, and with a long tail.
STEPS = np.geomspace(0.02, 10, 24)
OPEN_AT_ZERO = np.log(STEPS) - 2.5 * np.log1p(STEPS**2 / 4)
# A log-logistic prior, which fades at zero. Weak data would otherwise put much weight on all rows being exactly
# alike, and their intervals would be too short.
FADING_AT_ZERO = 2 * np.log(STEPS) - 2 * np.log1p(STEPS**2)

# Tukey's contaminated normal, so that one outlier is neither flattened nor allowed to loosen all the others.
MIXTURE_SHARES = np.array([0.95, 0.05])
MIXTURE_WIDTHS = np.array([1.0, 3.0])


def log_likelihood(evidence: Normal, variances: FloatArray) -> FloatArray:
    """Of each series, for each of these variances of all its effects."""
    inflation = 1 + evidence.precision[:, None, :] * variances[:, None]
    fit: FloatArray = (evidence.shift[:, None, :] ** 2 * variances[:, None] / inflation - np.log(inflation)).sum(-1) / 2
    return fit


def learned_variance(evidence: Normal, scale: float, ties: FloatArray | None = None) -> FloatArray:
    """The posterior mean variance of each series' effects, as a column."""
    variances = (scale * STEPS) ** 2
    fit = log_likelihood(evidence, variances)
    return from_logs((fit if ties is None else ties @ fit) + OPEN_AT_ZERO, 1) @ variances[:, None]


def shrunk(evidence: Normal, scale: float, log_prior: FloatArray, ties: FloatArray) -> tuple[Posterior, FloatArray]:
    """Heavy-tailed effects of series × rows, averaged over their spread, and the variance of one not yet seen."""
    # Axes: mixture component, series, spread, rows.
    prior = ((scale * MIXTURE_WIDTHS[:, None] * STEPS) ** 2)[:, None, :, None]
    variance = prior / (1 + evidence.precision[:, None] * prior)
    shift = evidence.shift[:, None]
    log_fit = variance * (shift**2 / 2)
    # The widest component has the largest exponent, so nothing overflows.
    component = MIXTURE_SHARES[:, None, None, None] * np.sqrt(variance / prior) * np.exp(log_fit - log_fit[-1])
    row_fit = component.sum(0)
    grid = from_logs(ties @ (np.log(row_fit) + log_fit[-1]).sum(2) + log_prior, 1)
    share = component * variance * (grid[..., None] / row_fit)
    first, second = share.sum((0, 2)), (share * variance).sum((0, 2))
    posterior = Posterior(first * evidence.shift, first + evidence.shift**2 * (second - first**2))
    return posterior, grid @ (MIXTURE_SHARES @ prior[:, 0, :, 0])[:, None]
