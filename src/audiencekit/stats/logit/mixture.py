"""The coefficients' posterior at every size of shift on a grid.

Whether the shift is nil or substantial is the question that the data answer least well and that matters
most, so its two scales are averaged over, not fixed. One eigendecomposition serves the whole grid.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.logit.prior import CONSTANTS, SCALES


@dataclass(frozen=True)
class ShiftEvidence:
    """The likelihood of the shift's coefficients, the constant first, with the base integrated out.

    Given them, the base is `base_mean` + `base_slope` × shift + `base_root` × standard normal noise.
    """

    precision: FloatArray
    information: FloatArray
    base_mean: FloatArray
    base_slope: FloatArray
    base_root: FloatArray


def shift_evidence(precision: FloatArray, information: FloatArray, base_root: FloatArray) -> ShiftEvidence:
    bases = len(base_root)
    link = base_root.T @ precision[:bases, bases:]
    whitened = information[:bases] @ base_root
    return ShiftEvidence(
        precision[bases:, bases:] - link.T @ link,
        information[bases:] - whitened @ link,
        base_root @ whitened,
        -base_root @ link,
        base_root,
    )


@dataclass(frozen=True)
class Mixture:
    """Coefficients are `centre` + `response` × (the shift's constant, its axes) + `base_root` × noise.

    Given a scale and the constant, the axes are independent normals.
    """

    centre: FloatArray
    base_root: FloatArray
    response: FloatArray
    log_likelihood: FloatArray  # SCALES × CONSTANTS, as are the next two
    constant_mean: FloatArray
    constant_variance: FloatArray
    axis_mean: FloatArray  # SCALES × axes, as are the next two; the mean is for a constant of zero
    axis_slope: FloatArray
    axis_variance: FloatArray

    def weights(self, log_prior: FloatArray) -> FloatArray:
        """The posterior probability of each point of the grid."""
        log_weights = log_prior + self.log_likelihood
        weights = np.exp(log_weights - log_weights.max())
        normalised: FloatArray = weights / weights.sum()
        return normalised

    def mean(self, weights: FloatArray) -> FloatArray:
        constant = (weights * self.constant_mean).sum(1)
        axes = weights.sum(1) @ self.axis_mean + constant @ self.axis_slope
        mean: FloatArray = self.centre + self.response @ np.concatenate([[constant.sum()], axes])
        return mean

    def draw(self, weights: FloatArray, rng: np.random.Generator, count: int) -> FloatArray:
        """Coefficients × draws, in mirrored pairs that share a point of the grid. `count` is even."""
        half, bases = count // 2, len(self.base_root)
        cumulative = weights.cumsum()
        point = np.searchsorted(cumulative, (np.arange(half) + rng.random()) / half * cumulative[-1])
        scale = point // len(CONSTANTS)
        noise = rng.standard_normal((len(self.centre), half))
        constant = self.constant_mean.ravel()[point]
        wobble = np.sqrt(self.constant_variance.ravel()[point]) * noise[bases]
        slope = self.axis_slope[scale].T
        middle = self.response @ np.vstack([constant, self.axis_mean[scale].T + slope * constant])
        middle += self.centre[:, None]
        axes = slope * wobble + np.sqrt(self.axis_variance)[scale].T * noise[bases + 1 :]
        away = self.response @ np.vstack([wobble, axes])
        away[:bases] += self.base_root @ noise[:bases]
        return np.hstack([middle + away, middle - away])


def mix_over_scales(evidence: ShiftEvidence, pattern: FloatArray) -> Mixture:
    """`pattern` holds the prior deviations of the shift's varying terms at a scale of 1."""
    strength, axes = np.linalg.eigh(evidence.precision[1:, 1:] * np.outer(pattern, pattern))
    rotation = np.eye(len(pattern) + 1)
    rotation[1:, 1:] = pattern[:, None] * axes
    pull, overlap = evidence.information @ rotation, evidence.precision[0] @ rotation

    axis_variance = 1 / (np.maximum(strength, 0) + SCALES[:, None] ** -2)
    axis_mean, axis_slope = axis_variance * pull[1:], -axis_variance * overlap[1:]
    constant_precision = np.maximum(overlap[0] + axis_slope @ overlap[1:], 0)[:, None]
    constant_pull = (pull[0] + axis_slope @ pull[1:])[:, None]
    constant_variance = 1 / (constant_precision + CONSTANTS**-2)
    constant_mean = constant_variance * constant_pull
    from_axes = axis_mean @ pull[1:] + np.log(axis_variance / SCALES[:, None] ** 2).sum(1)
    from_constant = constant_mean * constant_pull + np.log(constant_variance / CONSTANTS**2)
    return Mixture(
        np.concatenate([evidence.base_mean, np.zeros(len(rotation))]),
        evidence.base_root,
        np.vstack([evidence.base_slope @ rotation, rotation]),
        (from_axes[:, None] + from_constant) / 2,
        constant_mean,
        constant_variance,
        axis_mean,
        axis_slope,
        axis_variance,
    )
