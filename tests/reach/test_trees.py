"""What all four tree methods must do."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from campaigns_from_counts import CELLS, campaign, cells_of, true_shares

from audiencekit.reach.model.counts import Counts
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, NEITHER, TV_ONLY, Pair
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.reach.paper.trees import deir, fusion, odds_ratio_fusion, panel_only

GENERAL = partial(deir, variant=DeirOptions(("D1", "D2", "D3"), resample_online=True))
every_method = pytest.mark.parametrize(
    "method",
    [deir, GENERAL, panel_only, fusion, odds_ratio_fusion],
    ids=["deir", "general", "panel_only", "fusion", "odds_ratio_fusion"],
)


def shares(method, data, seed=0):
    return method(data, intervals=False, seed=seed).shares


def everywhere(*outcomes):
    return np.tile(outcomes, (len(CELLS), 1))


def odds_ratios(found):
    return found[:, BOTH] * found[:, NEITHER] / (found[:, TV_ONLY] * found[:, INCREMENTAL])


def sparse_cells(*levels, count):
    codes = np.unique(np.random.default_rng(0).integers(levels, size=(count, len(levels))), axis=0)
    return cells_of(levels, codes)


def one_household():
    data = campaign(sizes=(50, 500))
    return replace(data, panel=replace(data.panel, household=np.zeros(50, int)))


def some_zero_weights():
    data = campaign()
    return replace(data, panel=replace(data.panel, weight=2.0 * (np.arange(4000) % 2)))


ORDINARY = {
    "one panelist": lambda: campaign(sizes=(1, 500)),
    "fewer people than folds": lambda: campaign(sizes=(6, 3)),
    "fewer events than folds": lambda: campaign(shares=everywhere(0.3, 0.698, 0.001, 0.001)),
    "one household": one_household,
    "some zero weights": some_zero_weights,
    "nobody reached": lambda: campaign(shares=everywhere(1.0, 0, 0, 0)),
    "everyone reached by both": lambda: campaign(shares=everywhere(0, 0, 0, 1.0)),
    "nobody reached by TV": lambda: campaign(shares=everywhere(0.8, 0, 0.2, 0)),
    "cells with no panelist": lambda: campaign(recruited=1.0 * (CELLS.codes[:, 0] != 4) * (CELLS.codes[:, 2] != 1)),
    "cells with no population": lambda: campaign(cells_of(population=1e3 * (np.arange(30) > 8)), recruited=np.ones(30)),
    "one demographic": lambda: campaign(cells_of((6,))),
    "one cell": lambda: campaign(cells_of((1,))),
    "no online panel": lambda: campaign(sizes=(2000, 0)),
    "a vast online panel": lambda: campaign(sizes=(2000, 5 * 10**9)),
    "ten demographics": lambda: campaign(sparse_cells(80, 50, 2, 3, 4, 2, 5, 2, 3, 2, count=400), sizes=(600, 900)),
}


@every_method
@pytest.mark.parametrize("case", ORDINARY)
def test_awkward_but_ordinary_data_give_shares_near_the_panels_own(method, case):
    data = ORDINARY[case]()
    found, counts = shares(method, data), data.panel_counts
    assert found.min() >= 0
    assert found.sum(1) == pytest.approx(1)
    direct = counts.weight.sum(0) / counts.weight.sum()
    allowance = 0.03 + 1.5 / np.sqrt(counts.people.sum())
    assert np.average(found, 0, counts.weight.sum(1)) == pytest.approx(direct, abs=allowance)


@every_method
def test_nothing_is_incremental_when_tv_reached_everyone(method):
    found = shares(method, campaign(shares=everywhere(0, 0.7, 0, 0.3)))
    assert not found[:, [NEITHER, INCREMENTAL]].any()


@pytest.mark.parametrize("method", [deir, GENERAL, panel_only])
def test_nothing_is_incremental_when_the_panel_has_no_such_person(method):
    assert not shares(method, campaign(shares=everywhere(0.3, 0.5, 0, 0.2)))[:, INCREMENTAL].any()


@every_method
def test_large_panels_give_the_truth_when_the_assumptions_hold(method):
    assert shares(method, campaign(sizes=(200_000, 500_000))) == pytest.approx(true_shares(), abs=0.015)


def test_fusion_ignores_the_dependence_that_odds_ratio_fusion_recovers():
    truth = true_shares(dependence=1.2)
    data = campaign(shares=truth, sizes=(100_000, 300_000))
    fused, joined = shares(fusion, data), shares(odds_ratio_fusion, data)
    assert odds_ratios(fused) == pytest.approx(1)
    assert odds_ratios(joined) == pytest.approx(odds_ratios(joined)[0])
    assert np.log(odds_ratios(joined)[0]) == pytest.approx(1.2, abs=0.06)
    assert joined == pytest.approx(truth, abs=0.02)
    for medium in ([TV_ONLY, BOTH], [INCREMENTAL, BOTH]):
        assert joined[:, medium].sum(1) == pytest.approx(fused[:, medium].sum(1))


@pytest.mark.parametrize("truth", [(0.3, 0.5, 0, 0.2), (0.3, 0.5, 0.2, 0), (0, 0.5, 0.2, 0.3), (0.4, 0.1, 0.2, 0.3)])
def test_odds_ratio_fusion_of_one_cell_with_no_online_panel_is_the_panels_own_table(truth):
    data = campaign(cells_of((1,)), np.array([truth]), sizes=(500, 0))
    assert shares(odds_ratio_fusion, data) == pytest.approx(data.panel_counts.weight / 500)


def test_only_panel_only_ignores_the_online_panel():
    fair, biased = campaign(), campaign(bias=1.0)
    assert shares(panel_only, fair).tolist() == shares(panel_only, biased).tolist()
    assert shares(fusion, biased)[:, INCREMENTAL].mean() > 1.3 * shares(fusion, fair)[:, INCREMENTAL].mean()


@every_method
@pytest.mark.parametrize("seed", range(4))
def test_the_scale_of_the_weights_changes_nothing(method, seed):
    """Whole-number weights and rare events make ties, which rounding must not decide."""
    data = campaign(shares=true_shares(online=-3.0), sizes=(800, 300), seed=seed)
    rng = np.random.default_rng(seed)
    weight, people = rng.integers(1, 4, 800), data.online_counts.people
    heavy = rng.binomial(people.astype(int), 0.3)

    def scaled(factor):
        online = Counts(people, (people + 2 * heavy) * factor, (people + 8 * heavy) * factor**2)
        return Pair.of(data.cells, replace(data.panel, weight=weight * factor), online)

    for factor in (1000.0, 1 / 7):
        assert shares(method, scaled(factor)) == pytest.approx(shares(method, scaled(1.0)), abs=1e-11)
