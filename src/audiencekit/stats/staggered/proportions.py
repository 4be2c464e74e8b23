"""A staggered panel of sample proportions, and the linearised binomial likelihood of a log link."""

from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.filling import multiplicative_fit
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.linear import Layout

MOST_SHARE = 0.98  # beyond it the binomial variance vanishes and one cell would decide the fit


@dataclass(frozen=True)
class Panel:
    shares: FloatArray  # series × rows × ages, NaN where not observed
    sizes: FloatArray  # the sample size behind each share
    starts: IntArray  # the time of each row's first age
    covariate: FloatArray  # series × ages, centred where a row's level is to be read


@dataclass(frozen=True)
class Working:
    """A panel with its gaps given no weight, ready to be linearised."""

    layout: Layout
    shares: FloatArray
    sizes: FloatArray  # zero where a cell says nothing about its row
    curve: FloatArray  # series × 1 × ages: the offset from which effects are measured
    first_level: FloatArray  # series × rows × 1: a rough level to start from

    @classmethod
    def of(cls, panel: Panel) -> "Working":
        seen = ~np.isnan(panel.shares)
        shares = np.where(seen, panel.shares, 0)
        level, curve = multiplicative_fit(panel.shares)
        # An age at which only one row was seen, or only zeros, cannot tell rows apart.
        telling = seen & (curve > 0) & (seen.sum(1, keepdims=True) > 1)
        sizes = np.where(telling, panel.sizes, 0)
        curve = np.where(curve > 0, np.minimum(curve, MOST_SHARE), 0.5)
        expected = (sizes * curve).sum(2, keepdims=True)
        band = Band(panel.starts, shares.shape[2], len(shares))
        loading, rows = np.sqrt(ratio(1 - curve, sizes * curve)), shares.shape[:2]
        layout = Layout(band, panel.covariate, loading, np.zeros((rows[1], 0)), np.zeros(rows))
        # Five imagined average successes keep a row of zeros finite.
        return cls(layout, shares, sizes, curve, np.log((level * expected + 5) / (expected + 5)))

    def linearised(self, effects: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The working response and weight of iteratively reweighted least squares, about `effects`."""
        mean = np.clip(self.curve * np.exp(np.clip(effects, -10, 10)), 0, 1)
        response = np.log(mean / self.curve) + self.shares / mean - 1
        return response, self.sizes * mean / (1 - np.minimum(mean, MOST_SHARE))
