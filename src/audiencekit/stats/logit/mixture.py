"""The coefficients' posterior, averaged over how large the shift may be.

Whether the shift is nil or substantial is the question that the data answer least well and that matters
most, so its two scales are summed over a grid. One eigendecomposition serves every point of the grid.
"""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray


@dataclass(frozen=True)
class Mixture:
    """Coefficients are `centre` + `base_root` × noise + `response` × (the shift's constant, its axes).

    Given a scale and the constant, the axes are independent normals.
    """

    centre: FloatArray
    base_root: FloatArray
    response: FloatArray
    chance: FloatArray  # scales × deviations of the constant, as are the next two
    constant_mean: FloatArray
    constant_variance: FloatArray
    axis_mean: FloatArray  # scales × axes, as are the next two; the mean is for a constant of zero
    axis_slope: FloatArray
    axis_variance: FloatArray

    def mean(self) -> FloatArray:
        constant = (self.chance * self.constant_mean).sum(1)
        axes = self.chance.sum(1) @ self.axis_mean + constant @ self.axis_slope
        mean: FloatArray = self.centre + self.response @ np.concatenate([[constant.sum()], axes])
        return mean

    def draw(self, rng: np.random.Generator, count: int) -> FloatArray:
        """Coefficients × draws, in mirrored pairs that share a point of the grid. `count` is even."""
        half, bases = count // 2, len(self.base_root)
        cumulative = self.chance.cumsum()
        point = np.searchsorted(cumulative, (np.arange(half) + rng.random()) / half * cumulative[-1])
        scale = point // self.chance.shape[1]
        noise = rng.standard_normal((len(self.centre), half), np.float32)
        constant = self.constant_mean.ravel()[point]
        wobble = np.sqrt(self.constant_variance.ravel()[point]) * noise[bases]
        slope = self.axis_slope[scale].T
        middle = self.response @ np.vstack([constant, self.axis_mean[scale].T + slope * constant])
        middle += self.centre[:, None]
        axes = slope * wobble + np.sqrt(self.axis_variance)[scale].T * noise[bases + 1 :]
        away = self.response @ np.vstack([wobble, axes])
        away[:bases] += self.base_root @ noise[:bases]
        return np.hstack([middle + away, middle - away])


def average_over_scales(
    precision: FloatArray,
    information: FloatArray,
    base_root: FloatArray,
    pattern: FloatArray,
    prior: tuple[FloatArray, FloatArray, FloatArray],
) -> Mixture:
    """`base_root` is for the base given the shift, and `pattern` the varying terms' deviations at a scale of 1."""
    scales, constants, log_prior = prior
    bases = len(base_root)
    # The shift's likelihood once the base is integrated out.
    link = base_root.T @ precision[:bases, bases:]
    whitened = information[:bases] @ base_root
    shift_precision = precision[bases:, bases:] - link.T @ link
    strength, axes = np.linalg.eigh(shift_precision[1:, 1:] * np.outer(pattern, pattern))
    rotation = np.eye(len(pattern) + 1)
    rotation[1:, 1:] = pattern[:, None] * axes
    pull = (information[bases:] - whitened @ link) @ rotation
    overlap = shift_precision[0] @ rotation

    axis_variance = 1 / (np.maximum(strength, 0) + scales[:, None] ** -2)
    axis_mean, axis_slope = axis_variance * pull[1:], -axis_variance * overlap[1:]
    constant_precision = np.maximum(overlap[0] + axis_slope @ overlap[1:], 0)[:, None]
    constant_pull = (pull[0] + axis_slope @ pull[1:])[:, None]
    constant_variance = 1 / (constant_precision + constants**-2)
    constant_mean = constant_variance * constant_pull
    twice_log_evidence = (
        (axis_mean @ pull[1:] + np.log(axis_variance / scales[:, None] ** 2).sum(1))[:, None]
        + constant_mean * constant_pull
        + np.log(constant_variance / constants**2)
    )
    log_chance = log_prior + twice_log_evidence / 2
    chance = np.exp(log_chance - log_chance.max())
    return Mixture(
        np.concatenate([base_root @ whitened, np.zeros(len(rotation))]),
        base_root,
        np.vstack([-base_root @ (link @ rotation), rotation]),
        chance / chance.sum(),
        constant_mean,
        constant_variance,
        axis_mean,
        axis_slope,
        axis_variance,
    )
