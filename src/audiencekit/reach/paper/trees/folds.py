"""Both panels dealt into cross-validation folds, as they are or as a bootstrap resample."""

from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event

import numpy as np

from audiencekit.reach.model.counts import Counts
from audiencekit.reach.model.pair import Pair
from audiencekit.stats.arrays import FloatArray, IntArray, ratio
from audiencekit.stats.compiled import kernel
from audiencekit.stats.tree import Features, Limits, cross_validate, features_of

FOLDS = 10
LIMITS = Limits()


def _response(*values: float | None) -> FloatArray:
    """The matrix that turns each outcome's people and weight into a tree's sums. None leaves an outcome out."""
    blocks = [np.zeros((2, 4)) if y is None else np.array([[1, 0, 0, 0], [0, 1, y, y * y]]) for y in values]
    return np.concatenate(blocks, dtype=float)


# Of the panel's outcomes: neither, TV only, incremental, both.
SAW_TV = _response(0, 1, 0, 1)
SAW_ONLINE = _response(0, 0, 1, 1)
SAW_ONLINE_ONLY = _response(0, 0, 1, 0)
SAW_ONLINE_GIVEN_TV = _response(None, 0, None, 1)
YES_OR_NO = _response(0, 1)


def tree_sums(tally: FloatArray, response: FloatArray) -> FloatArray:
    """A tally of … × outcomes × (people, weight) as a tree's sums, … × 4."""
    return (tally.reshape(-1, len(response)) @ response).reshape(*tally.shape[:-2], 4)


@dataclass(frozen=True)
class OnlineFolds:
    """The online panel as equal units, which vary between folds and resamples as its weighted people would."""

    units: IntArray  # folds × cells × outcomes
    each: FloatArray  # cells × outcomes × (people, weight) of one unit

    @classmethod
    def deal(cls, counts: Counts, rng: np.random.Generator) -> "OnlineFolds":
        # Kish's effective number, nudged so that the last bit of a weight cannot change how a half rounds.
        units = np.rint(ratio(counts.weight**2, counts.weight_squared) + 1e-3).astype(np.int64)
        each = ratio(np.stack([counts.people, counts.weight], -1), units[..., None])
        return cls(np.moveaxis(rng.multinomial(units, np.full(FOLDS, 1 / FOLDS)), -1, 0), each)

    def resampled(self, rng: np.random.Generator) -> "OnlineFolds":
        """A Poisson bootstrap inside each fold, so that all copies of a unit stay in one."""
        return replace(self, units=rng.poisson(self.units))

    @cached_property
    def sums(self) -> FloatArray:
        return tree_sums(self.units[..., None] * self.each, YES_OR_NO)


@dataclass(frozen=True)
class FoldedPanels:
    """What one run of a tree method sees.

    Each household has an outer fold, which DEIR holds out, and an inner one, which sizes the trees
    fitted to the rest. Every outer fold is spread evenly over the inner ones.
    """

    data: Pair
    features: Features
    copies: FloatArray  # of each panelist
    outer: IntArray
    inner: IntArray
    rng: np.random.Generator
    resample: bool
    cancelled: Event | None

    @classmethod
    def draw(
        cls, data: Pair, seed: np.random.SeedSequence, *, resample: bool = False, cancelled: Event | None = None
    ) -> "FoldedPanels":
        rng = np.random.default_rng(seed)
        panel, demographics = data.panel, data.cells.demographics
        features = features_of(data.cells.codes, [d.positions for d in demographics], [d.ordered for d in demographics])
        households = int(panel.household.max()) + 1
        turn = np.arange(FOLDS**2)
        place = (rng.permutation(households) % FOLDS**2)[panel.household]
        outer, inner = (turn % FOLDS)[place], ((turn + turn // FOLDS) % FOLDS)[place]
        copies = (panel.weight > 0).astype(float)
        if resample:
            counted = np.flatnonzero(np.bincount(panel.household, copies))
            copies *= np.bincount(rng.choice(counted, len(counted)), minlength=households)[panel.household]
        return cls(data, features, copies, outer, inner, rng, resample, cancelled)

    @cached_property
    def online(self) -> OnlineFolds:
        folds = OnlineFolds.deal(self.data.online_counts, self.rng)
        return folds.resampled(self.rng) if self.resample else folds

    @cached_property
    def tally(self) -> FloatArray:
        """The panel as inner folds × cells × outcomes × (people, weight)."""
        return self.tally_without(-1)

    def tally_without(self, fold: int) -> FloatArray:
        tally = np.zeros((FOLDS, len(self.data.cells), 4, 2))
        _add_people(self._slot, self.copies, self._weight, self.outer, fold, tally.reshape(-1, 2))
        return tally

    def fit(self, sums: FloatArray, features: Features | None = None) -> FloatArray:
        """Each cell's share by a tree that is pruned by its own cross-validation."""
        if self.cancelled and self.cancelled.is_set():
            raise CancelledError
        return cross_validate(features or self.features, sums, LIMITS)[0]

    def panel_share(self, response: FloatArray) -> FloatArray:
        return self.fit(tree_sums(self.tally, response))

    def pooled_online_share(self) -> FloatArray:
        """Share reached online in each cell, taking both panels as one population."""
        return self.fit(tree_sums(self.tally, SAW_ONLINE) + self.online.sums)

    @cached_property
    def _slot(self) -> IntArray:
        panel = self.data.panel
        return (self.inner * len(self.data.cells) + panel.cell) * 4 + panel.outcome

    @cached_property
    def _weight(self) -> FloatArray:
        return self.data.panel.weight * self.copies


@kernel
def _add_people(
    slot: IntArray, people: FloatArray, weight: FloatArray, fold: IntArray, left_out: int, tally: FloatArray
) -> None:
    for person in range(len(slot)):
        kept = fold[person] != left_out
        tally[slot[person], 0] += people[person] * kept
        tally[slot[person], 1] += weight[person] * kept
