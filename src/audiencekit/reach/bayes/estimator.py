"""Pr(online | cell) from both panels, times Pr(no TV | cell, online) from the single-source panel."""

from functools import partial

import numpy as np

from audiencekit.reach.bayes.observations import cell_design, online_arms, tv_arms
from audiencekit.reach.counts import BOTH, INCREMENTAL, NEITHER, TV_ONLY, ReachData
from audiencekit.reach.estimate import Estimate
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.logit.posterior import Sample, Singles, fit_logit

DRAWS = 1000


def bayes(data: ReachData, *, intervals: bool, seed: int) -> Estimate:
    """Posterior mean shares for each cell, which depend on neither `intervals` nor `seed`."""
    design = cell_design(data)
    online = fit_logit(design, design, online_arms(data))
    no_tv = fit_logit(design, design.without_pairs(), tv_arms(data))
    shares = _shares(online.chances()[0], no_tv.chances())
    if not intervals:
        return Estimate(shares)
    rng = np.random.default_rng(seed)
    return Estimate(shares, partial(_draws, online.sample(rng, DRAWS), no_tv.sample(rng, DRAWS)))


def _draws(online: Sample, no_tv: Sample, cells: IntArray) -> FloatArray:
    return _shares(online.chances(cells, arms=1)[0], no_tv.chances(cells, arms=2))


def _shares(online: FloatArray | Singles, no_tv: FloatArray | Singles) -> FloatArray:
    """The four shares, from online reach and the chance of no TV for those missed and reached online."""
    reached = online.astype(float)
    missed = 1 - reached
    shares = np.empty((len(online), 4, *online.shape[1:]))
    np.multiply(missed, no_tv[0], out=shares[:, NEITHER])
    np.subtract(missed, shares[:, NEITHER], out=shares[:, TV_ONLY])
    np.multiply(reached, no_tv[1], out=shares[:, INCREMENTAL])
    np.subtract(reached, shares[:, INCREMENTAL], out=shares[:, BOTH])
    return shares
