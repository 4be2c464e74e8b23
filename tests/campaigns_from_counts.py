"""Synthetic campaigns with a known truth, as the counts that estimators take."""

import numpy as np
from scipy.special import expit

from audiencekit.reach.model.counts import Cells, Counts, Demographic, Panel
from audiencekit.reach.model.pair import Pair


def cells_of(levels=(5, 2, 3), codes=None, population=None):
    """The first demographic, age, is ordered."""
    codes = np.indices(levels).reshape(len(levels), -1).T if codes is None else codes
    names = ["age", *(f"trait_{place}" for place in range(1, len(levels)))]
    demographics = tuple(
        Demographic(name, tuple(map(str, range(count))), name == "age", np.arange(count, dtype=float))
        for name, count in zip(names, levels, strict=True)
    )
    return Cells(demographics, codes, np.full(len(codes), 1000.0) if population is None else population)


CELLS = cells_of()


def age_scale(cells):
    """From -1 for the youngest to 1 for the oldest."""
    return np.linspace(-1, 1, len(cells.demographics[0].levels))[cells.codes[:, 0]]


def true_shares(cells=CELLS, online=-1.0, tv=0.5, dependence=0.0):
    """Arguments are log odds, to which age adds a trend. `dependence` is the log odds ratio."""
    age = age_scale(cells)
    reached = expit(online - 0.5 * age)
    if_missed, if_reached = expit(tv + 0.6 * age), expit(tv + 0.6 * age + dependence)
    missed = 1 - reached
    return np.column_stack(
        [missed * (1 - if_missed), missed * if_missed, reached * (1 - if_reached), reached * if_reached]
    )


def campaign(cells=CELLS, shares=None, bias=0.0, sizes=(4000, 10_000), seed=0, recruited=None):
    """`bias` is added to the online panel's log odds. `recruited` is the panel's mix, by default the population's."""
    rng = np.random.default_rng(seed)
    shares = true_shares(cells) if shares is None else shares
    mix = cells.population / cells.population.sum()
    cell = np.sort(rng.choice(len(cells), sizes[0], p=mix if recruited is None else recruited / recruited.sum()))
    outcome = (rng.random((sizes[0], 1)) > shares[cell].cumsum(1)[:, :3]).sum(1)
    reach = shares[:, 2:].sum(1)
    people = rng.multinomial(sizes[1], mix)
    reached = rng.binomial(people, reach * np.exp(bias) / (1 - reach + reach * np.exp(bias)))
    counted = np.column_stack([people - reached, reached]).astype(float)
    panel = Panel(len(cells), cell, outcome, np.ones(sizes[0]), np.arange(sizes[0]))
    return Pair.of(cells, panel, Counts(counted, counted, counted))
