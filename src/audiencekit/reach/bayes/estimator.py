"""Each cell's four shares, from the two models."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.bayes.checks import model_checks
from audiencekit.reach.bayes.models import Model, Models, blas, fit_models
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, NEITHER, TV_ONLY, Pair
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.logit.mixture import Singles
from audiencekit.stats.logit.posterior import ChanceDraws
from audiencekit.stats.logit.prior import sizeable_shift, small_shift

# An online panel can be as good as unbiased, but two media are never quite independent.
BIAS_PRIOR = small_shift(least=0.02)
DEPENDENCE_PRIOR = small_shift(least=0.1)
# Borrowing lowers the error on average, but its own intervals miss when an assumption fails by too little to
# be seen. So most draws take both assumptions to fail. The rest keep the estimate inside its interval.
SCEPTICAL_PRIOR = sizeable_shift(least=0.75)
SCEPTICAL_SHARE = 0.75


@dataclass(frozen=True)
class BayesWorking:
    data: Pair = field(repr=False)
    models: Models = field(repr=False)

    @cached_property
    def checks(self) -> pl.DataFrame:
        """One row for each of the two assumptions, as from `assumption_checks`."""
        return model_checks(self.data, self.models)


def bayes(data: Pair, *, intervals: bool, seed: int) -> Estimate:
    """Posterior mean shares for each cell, which depend on neither `intervals` nor `seed`."""
    with blas().limit(limits=1):
        models = fit_models(data)
        online, no_tv = models.online.posterior, models.no_tv.posterior
        bias, dependence = online.mixture.weights(BIAS_PRIOR), no_tv.mixture.weights(DEPENDENCE_PRIOR)
        shares = _shares(online.chances(bias)[0], *no_tv.chances(dependence))
        draws = None
        if intervals:
            rng = np.random.default_rng(seed)
            draws = _Draws(_sample(models.online, bias, rng), _sample(models.no_tv, dependence, rng))
    return Estimate(shares, draws, working=BayesWorking(data, models))


def _sample(model: Model, borrowing: FloatArray, rng: np.random.Generator) -> ChanceDraws:
    sceptical = model.posterior.mixture.weights(SCEPTICAL_PRIOR)
    weights = SCEPTICAL_SHARE * sceptical + (1 - SCEPTICAL_SHARE) * borrowing
    return model.posterior.sample(model.coefficient_draws(weights, rng), rng)


@dataclass(frozen=True)
class _Draws(Draws):
    online: ChanceDraws
    no_tv: ChanceDraws

    def __call__(self, cells: IntArray) -> FloatArray:
        with blas().limit(limits=1):
            return _shares(self.online.chances(cells, 0), self.no_tv.chances(cells, 0), self.no_tv.chances(cells, 1))


def _shares(
    online: FloatArray | Singles, no_tv_if_missed: FloatArray | Singles, no_tv_if_reached: FloatArray | Singles
) -> FloatArray:
    """The last step is in double precision, so that the shares add up to 1."""
    shares = np.empty((len(online), 4, *online.shape[1:]))
    shares[:, BOTH] = online
    np.subtract(1, shares[:, BOTH], out=shares[:, TV_ONLY])
    np.multiply(shares[:, TV_ONLY], no_tv_if_missed, out=shares[:, NEITHER])
    np.multiply(shares[:, BOTH], no_tv_if_reached, out=shares[:, INCREMENTAL])
    shares[:, TV_ONLY] -= shares[:, NEITHER]
    shares[:, BOTH] -= shares[:, INCREMENTAL]
    return shares
