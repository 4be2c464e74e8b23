"""Each cell's share of every combination of media, from the joint model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.bayes.checks import model_checks
from audiencekit.reach.bayes.model import Model, blas, fit_model
from audiencekit.reach.bayes.priors import ReachPriors
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.groups import Groups
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.joint.draws import TableDraws


@dataclass(frozen=True)
class BayesWorking:
    model: Model = field(repr=False)

    @cached_property
    def checks(self) -> pl.DataFrame:
        """As from `assumption_checks`."""
        return model_checks(self.model)


def model_of(estimate: Estimate) -> Model | None:
    """None for another method's estimate."""
    return estimate.working.model if isinstance(estimate.working, BayesWorking) else None


def bayes(data: ReachData, *, intervals: bool, seed: int, priors: ReachPriors | None = None) -> Estimate:
    """The shares depend on neither `intervals` nor `seed`."""
    model = fit_model(data, priors, np.random.default_rng(seed) if intervals else None)
    draws = None if model.joint.draws is None else _Draws(model.joint.draws, model.outcomes)
    return Estimate(model.joint.tables[:, model.outcomes], draws, working=BayesWorking(model))


@dataclass(frozen=True, eq=False)
class _Draws(Draws):
    tables: TableDraws
    outcomes: IntArray

    def __call__(self, cells: IntArray) -> FloatArray:
        with blas().limit(limits=1):
            return self.tables.means(np.arange(len(cells)), cells, np.ones(len(cells)), self.outcomes)

    def means(self, groups: Groups, outcomes: int) -> FloatArray:
        if self not in groups.drawn:
            with blas().limit(limits=1):
                groups.drawn[self] = self.tables.means(groups.group, groups.cell, groups.weights, self.outcomes)
        return groups.drawn[self].copy()

    def weighted_means(self, groups: Groups, values: Callable[[IntArray], FloatArray]) -> FloatArray:
        """Each outcome keeps the mix of cells that it is estimated to have, so no cell's draws are needed."""
        shares = self.tables.tables[:, self.outcomes]
        sums = groups.mean_draws(lambda cells: shares[cells, :, None] * values(cells), len(self.outcomes))
        means: FloatArray = ratio(sums, groups.mean(shares)[:, :, None]).mT @ self.means(groups, len(self.outcomes))
        return means
