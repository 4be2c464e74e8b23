"""The two logit models, one for each factor of incremental reach = Pr(online) × Pr(no TV | online)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from audiencekit.reach.bayes.effective import outcome_effect, weight_scale
from audiencekit.reach.model.counts import Counts, Panel
from audiencekit.reach.model.pair import Pair
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.logit.arms import Arms
from audiencekit.stats.logit.clusters import design_effect, sandwich
from audiencekit.stats.logit.design import Block, Design, Factor, build_design
from audiencekit.stats.logit.mixture import Singles
from audiencekit.stats.logit.posterior import Posterior, fit_logit

DRAWS = 1000


@dataclass(frozen=True)
class Panelists:
    """The single-source panel as one model sees it."""

    panel: Panel
    weight: FloatArray  # scaled to add up to the effective sample size
    arm: IntArray
    event: IntArray

    @property
    def clustered(self) -> bool:
        return bool(self.panel.household.max() + 1 < len(self.arm))

    def counts(self) -> tuple[Counts, Counts]:
        """Misses and events in each cell, for each arm."""
        slot = (self.arm * self.panel.cells + self.panel.cell) * 2 + self.event
        terms = (None, self.weight, self.weight**2)
        sums = np.array([np.bincount(slot, term, 4 * self.panel.cells) for term in terms]).reshape(3, 2, -1, 2)
        return Counts(*sums[:, 0]), Counts(*sums[:, 1])

    def household_effects(self) -> FloatArray:
        """Each arm's design effect from people who share a household."""
        if not self.clustered:
            return np.ones(2)
        rate = ratio(np.bincount(self.arm, self.weight * self.event), np.bincount(self.arm, self.weight))
        residual = self.weight * (self.event - rate[self.arm])
        return np.array([design_effect(residual * (self.arm == arm), self.panel.household) for arm in range(2)])


@dataclass(frozen=True)
class Model:
    posterior: Posterior
    panelists: Panelists
    weight_effects: FloatArray  # for each arm, as are the next
    household_effects: FloatArray

    def coefficient_draws(self, weights: FloatArray, rng: np.random.Generator) -> Singles:
        """Under these weights on the grid of shift sizes."""
        draws = self.posterior.mixture.draw(weights, rng, DRAWS)
        people, panel = self.panelists, self.panelists.panel
        if not people.clustered:
            return draws
        weight = people.weight / (self.weight_effects * self.household_effects)[people.arm]
        return sandwich(
            self.posterior,
            draws,
            cell=panel.cell,
            arm=people.arm,
            cluster=panel.household,
            residual=weight * (people.event - self.posterior.chances(weights)[people.arm, panel.cell]),
            assumed=self.household_effects[people.arm],
        )


@dataclass(frozen=True)
class Models:
    online: Model  # the arms are the single-source panel and the online panel, so the shift is the latter's bias
    no_tv: Model  # the arms are those missed and reached online, so the shift is minus the log odds ratio


@cache
def blas() -> ThreadpoolController:
    """Threads only slow matrices as small as these. Finding the libraries takes longer than a fit, so do it once."""
    return ThreadpoolController().select(user_api="blas")


def fit_models(data: Pair) -> Models:
    cells, panel = data.cells, data.panel
    factors = [
        Factor(level, len(demographic.levels), demographic.positions if demographic.ordered else None)
        for level, demographic in zip(cells.codes.T, cells.demographics, strict=True)
    ]
    design = build_design(factors, cells.population)
    weight = panel.weight * weight_scale(cells, data.panel_counts)[panel.cell]
    online, tv = np.divmod(panel.outcome, 2)
    return Models(
        _online_model(data, design, Panelists(panel, weight, np.zeros_like(online), online)),
        _no_tv_model(design, Panelists(panel, weight, online, 1 - tv)),
    )


def _online_model(data: Pair, design: Design, panelists: Panelists) -> Model:
    counts = panelists.counts()[0], data.online_counts.scaled(weight_scale(data.cells, data.online_counts))
    # A huge online source measures every interaction, so its bias must be free in each of them too.
    blocks = design.blocks if data.sources else design.blocks[:1]
    return _fit(design, blocks, panelists, counts, centre=0.0)


def _no_tv_model(design: Design, panelists: Panelists) -> Model:
    # The base is then the rate among all panelists, which is what they measure best.
    reached = float(panelists.weight @ panelists.arm / panelists.weight.sum())
    return _fit(design, design.main_blocks, panelists, panelists.counts(), centre=reached)


def _fit(
    design: Design, shift: tuple[Block, ...], panelists: Panelists, counts: tuple[Counts, Counts], centre: float
) -> Model:
    weight_effects = np.array([outcome_effect(arm) for arm in counts])
    household_effects = panelists.household_effects()
    effective = np.array([arm.weight for arm in counts]) / (weight_effects * household_effects)[:, None, None]
    arms = Arms.from_counts(effective.sum(2), effective[:, :, 1], centre)
    return Model(fit_logit(design, shift, arms), panelists, weight_effects, household_effects)
