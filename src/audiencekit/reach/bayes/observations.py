"""Both panels as the binomial counts that the two logit models see."""

import numpy as np

from audiencekit.reach.counts import BOTH, INCREMENTAL, NEITHER, REACHED, TV_ONLY, Counts, ReachData
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.stats.logit.design import Design, Factor, build_design
from audiencekit.stats.logit.mode import Arms


def cell_design(data: ReachData) -> Design:
    cells = data.cells
    factors = [
        Factor(level, len(demographic.levels), demographic.positions if demographic.ordered else None)
        for level, demographic in zip(cells.codes.T, cells.demographics, strict=True)
    ]
    return build_design(factors, cells.population)


def online_arms(data: ReachData) -> Arms:
    """Online reach in the single-source panel, and shifted by its bias in the online panel."""
    panel, online = _effective(data.panel_counts), _effective(data.online_counts)
    events = np.array([panel[:, INCREMENTAL] + panel[:, BOTH], online[:, REACHED]])
    return _arms(np.array([panel.sum(1), online.sum(1)]), events, np.array([0.0, 1.0]))


def tv_arms(data: ReachData) -> Arms:
    """Having seen no TV, among panelists missed online and among those reached."""
    panel = _effective(data.panel_counts).T
    events = panel[[NEITHER, INCREMENTAL]]
    trials = events + panel[[TV_ONLY, BOTH]]
    return _arms(trials, events, np.array([0.0, 1.0]) - trials[1].sum() / trials.sum())


def _effective(counts: Counts) -> FloatArray:
    return counts.weight * ratio(counts.weight.sum(), counts.weight_squared.sum())


def _arms(trials: FloatArray, events: FloatArray, contrast: FloatArray) -> Arms:
    """With Jeffreys' half an event and half a miss, spread over the data, so that no rate is 0 or 1."""
    added = trials / trials.sum()
    return Arms(trials + added, events + added / 2, contrast)
