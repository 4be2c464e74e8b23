"""Estimates with 95% intervals, and the ways to get and combine them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from audiencekit.stats.arrays import NORMAL_95, BoolArray, FloatArray, ratio


@dataclass(frozen=True)
class Interval:
    """Arrays of one shape. The ends are NaN where there is no interval."""

    estimate: FloatArray
    low: FloatArray
    high: FloatArray

    @classmethod
    def from_draws(cls, estimate: FloatArray, draws: FloatArray | None) -> "Interval":
        """The middle 95% of the draws along their last axis, stretched if need be to hold the estimate."""
        if draws is None:
            return cls(estimate, np.full_like(estimate, np.nan), np.full_like(estimate, np.nan))
        # One sort is several times faster than np.quantile, and leaves infinite draws alone.
        ordered = np.sort(draws, axis=-1)
        tail = max(round(0.025 * (draws.shape[-1] + 1)), 1)
        return cls(estimate, np.minimum(ordered[..., tail - 1], estimate), np.maximum(ordered[..., -tail], estimate))

    @classmethod
    def side_by_side(cls, parts: Sequence["Interval"]) -> "Interval":
        """Joined along the second axis."""
        return cls(*np.concatenate([(part.estimate, part.low, part.high) for part in parts], axis=2))

    def __getitem__(self, where: Any) -> "Interval":
        return Interval(self.estimate[where], self.low[where], self.high[where])

    def at_least(self, floor: "Interval") -> "Interval":
        return Interval(self.estimate, np.minimum(self.low, floor.low), np.maximum(self.high, floor.high))

    def scaled(self, factor: FloatArray | float) -> "Interval":
        return Interval(self.estimate * factor, self.low * factor, self.high * factor)

    def minus(self, other: "Interval", correlation: FloatArray | float) -> "Interval":
        """The difference of two estimates, from their own intervals (Newcombe's square-and-add rule)."""

        def reach(mine: FloatArray, theirs: FloatArray) -> FloatArray:
            length: FloatArray = np.sqrt(np.maximum(mine**2 + theirs**2 - 2 * correlation * mine * theirs, 0))
            return length

        difference = self.estimate - other.estimate
        return Interval(
            difference,
            difference - reach(self.estimate - self.low, other.high - other.estimate),
            difference + reach(self.high - self.estimate, other.estimate - other.low),
        )

    def column(self, place: int | slice) -> "Interval":
        return Interval(self.estimate[:, place], self.low[:, place], self.high[:, place])

    def clipped(self, least: float, most: float) -> "Interval":
        return Interval(*(values.clip(least, most) for values in (self.estimate, self.low, self.high)))

    def columns(self, name: str) -> dict[str, FloatArray]:
        return {name: self.estimate, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Sampled:
    """Estimates and, along one more axis, their draws if there are any."""

    estimate: FloatArray
    draws: FloatArray | None

    def interval(self) -> Interval:
        return Interval.from_draws(self.estimate, self.draws)

    def combined(self, coefficients: FloatArray | BoolArray) -> "Sampled":
        """Linear combinations along the second axis, one for each row of coefficients."""
        rows = coefficients.astype(float)
        return Sampled(self.estimate @ rows.T, None if self.draws is None else rows @ self.draws)

    def over(self, base: "Sampled") -> "Sampled":
        estimate = ratio(self.estimate, base.estimate, empty=np.nan)
        if self.draws is None or base.draws is None:
            return Sampled(estimate, None)
        # A resample with no events says nothing about the ratio.
        return Sampled(estimate, np.where(base.draws > 0, ratio(self.draws, base.draws), estimate[..., None]))


def wilson(share: FloatArray, size: ArrayLike) -> Interval:
    """Wilson's interval for a share in a sample of this size. It is 0 to 1 for an empty sample."""
    size = np.asarray(size, float)
    centre = (share * size + NORMAL_95**2 / 2) / (size + NORMAL_95**2)
    half = NORMAL_95 * np.sqrt(np.maximum(size * share * (1 - share), 0) + NORMAL_95**2 / 4) / (size + NORMAL_95**2)
    return Interval(share, np.minimum((centre - half).clip(0), share), np.maximum((centre + half).clip(max=1), share))
