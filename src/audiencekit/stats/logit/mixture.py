"""The coefficients' posterior at every size of shift on a grid.

Whether the shift is nil or substantial is the question that the data answer least well and that matters
most, so its two scales are averaged over, not fixed. One eigendecomposition serves the whole grid.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.logit.prior import CONSTANTS, SCALES

# Draws are in single precision, which halves their cost and is far finer than their own noise.
Singles = NDArray[np.float32]


def single(values: FloatArray) -> Singles:
    return values.astype(np.float32)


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

    def draw(self, weights: FloatArray, rng: np.random.Generator, count: int) -> Singles:
        """Coefficients × draws, in mirrored pairs that share a point of the grid. `count` is even."""
        half, bases = count // 2, len(self.base_root)
        cumulative = weights.cumsum()
        point = np.searchsorted(cumulative, (np.arange(half) + rng.random()) / half * cumulative[-1])
        at_scale = (point // len(CONSTANTS) == np.arange(len(SCALES))[:, None]).astype(np.float32)
        to_axes = self.response[:, 1:]
        at_zero = single(self.centre[:, None] + to_axes @ self.axis_mean.T)
        per_constant = single(self.response[:, :1] + to_axes @ self.axis_slope.T)
        middle = at_zero @ at_scale + per_constant @ (at_scale * single(self.constant_mean.ravel()[point]))

        noise = rng.standard_normal((len(self.centre), half), np.float32)
        noise[bases] *= np.sqrt(self.constant_variance.ravel()[point])
        noise[bases + 1 :] *= single(np.sqrt(self.axis_variance.T)) @ at_scale
        away = single(to_axes) @ noise[bases + 1 :] + per_constant @ (at_scale * noise[bases])
        away[:bases] += single(self.base_root) @ noise[:bases]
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
