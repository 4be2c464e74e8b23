"""A campaign's data as the joint model takes them, and the way back to its own media and sources.

The model sees media and sources in an order that their counts fix. So neither their names nor the order in which
they were given can change a figure, not even through the random draws.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
from threadpoolctl import ThreadpoolController

from audiencekit.reach.bayes.effective import weight_scale
from audiencekit.reach.bayes.priors import USUAL_BIAS, USUAL_DEPENDENCE, ReachPriors
from audiencekit.reach.model.counts import Cells, Counts, ReachData
from audiencekit.reach.model.outcomes import membership
from audiencekit.stats.arrays import IntArray
from audiencekit.stats.joint.design import Factor
from audiencekit.stats.joint.model import Joint, fit_joint
from audiencekit.stats.joint.tallies import Tally, Units


@dataclass(frozen=True)
class Model:
    data: ReachData
    joint: Joint
    outcomes: IntArray  # the model's outcome for each of the data's
    media: tuple[str, ...]  # in the model's order, as are the next two
    biases: tuple[tuple[int, str], ...]  # a source's place in the data, and one of its media
    pairs: tuple[frozenset[str], ...]
    had_norms: bool


@cache
def blas() -> ThreadpoolController:
    """Threads only slow matrices as small as these. Finding the libraries takes longer than a fit, so do it once."""
    return ThreadpoolController().select(user_api="blas")


def fit_model(data: ReachData, priors: ReachPriors | None, rng: np.random.Generator | None) -> Model:
    cells, panel = data.cells, data.panel
    reached = data.panel_counts.people @ membership(len(data.media))
    media = tuple(medium for _, medium in sorted(zip(reached.T.tolist(), data.media, strict=True)))
    outcomes = _renumbered(data.media, media)

    units = None
    if panel.household.max() + 1 < len(panel.cell):
        weight = panel.weight * weight_scale(cells, data.panel_counts)[panel.cell]
        units = Units(panel.cell, outcomes[panel.outcome], weight, panel.household)
    tallies = {
        place: _tally(cells, source.counts, source.media, media)
        for place, source in enumerate(data.sources)
        if source.counts.weight.any()
    }
    places = sorted(tallies, key=lambda place: (tallies[place].variables, tallies[place].sizes.tolist()))
    biases = tuple((place, media[variable]) for place in places for variable in tallies[place].variables)
    pairs = tuple(map(frozenset, combinations(media, 2)))
    measured = [*map(priors.bias.get, biases), *map(priors.dependence.get, pairs)] if priors else []
    with blas().limit(limits=1):
        joint = fit_joint(
            cell_factors(cells),
            cells.population,
            _tally(cells, data.panel_counts, data.media, media, units),
            [tallies[place] for place in places],
            shifts=[USUAL_BIAS] * len(biases),
            ratios=[USUAL_DEPENDENCE] * len(pairs),
            measured=measured,
            rng=rng,
        )
    return Model(data, joint, outcomes, media, biases, pairs, priors is not None)


def cell_factors(cells: Cells) -> list[Factor]:
    return [
        Factor(level, len(demographic.levels), demographic.positions if demographic.ordered else None)
        for level, demographic in zip(cells.codes.T, cells.demographics, strict=True)
    ]


def _renumbered(given: Sequence[str], wanted: Sequence[str]) -> IntArray:
    """Each outcome's number once the media are in the wanted order."""
    return np.asarray(membership(len(given)) @ [2 ** wanted.index(medium) for medium in given])


def _tally(cells: Cells, counts: Counts, own: Sequence[str], media: Sequence[str], units: Units | None = None) -> Tally:
    ordered = [medium for medium in media if medium in own]
    scaled, outcomes = counts.scaled(weight_scale(cells, counts)), _renumbered(ordered, own)
    sizes, squares = scaled.people.sum(0)[outcomes], scaled.weight_squared.sum(0)[outcomes]
    return Tally(tuple(map(media.index, ordered)), scaled.weight[:, outcomes], sizes, squares, units)
