"""Each cell's share of every combination of media, from the joint model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.bayes.checks import model_checks
from audiencekit.reach.bayes.model import Model, blas, fit_model
from audiencekit.reach.bayes.priors import Finding, Findings, Priors
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.groups import Groups
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.joint.draws import TableDraws
from audiencekit.stats.joint.posterior import Posterior


@dataclass(frozen=True)
class BayesWorking:
    model: Model = field(repr=False)

    @cached_property
    def checks(self) -> pl.DataFrame:
        """As from `assumption_checks`."""
        return model_checks(self.model)

    @property
    def findings(self) -> Findings:
        """This campaign's evidence on the quantities that `Priors` is about. It does not depend on the priors."""
        model = self.model
        biases = [(model.data.sources[place].name, medium) for place, medium in model.biases]
        return Findings(
            dict(zip(biases, _findings(model.joint.margins), strict=True)),
            dict(zip(model.pairs, _findings(model.joint.pairs), strict=True)),
        )


def _findings(posterior: Posterior | None) -> list[Finding]:
    if posterior is None:
        return []
    estimates, variances = (values[posterior.levels :] for values in posterior.mode.constants())
    return list(map(Finding, estimates.tolist(), np.sqrt(variances).tolist()))


def bayes(data: ReachData, *, intervals: bool, seed: int, priors: Priors | None = None) -> Estimate:
    """The shares depend on neither `intervals` nor `seed`."""
    model = fit_model(data, priors or Priors(), np.random.default_rng(seed) if intervals else None)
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
