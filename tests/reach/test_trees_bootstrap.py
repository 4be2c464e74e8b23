import os
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from campaigns_from_counts import campaign, cells_of

from audiencekit.reach.model.counts import Counts, Panel
from audiencekit.reach.model.pair import INCREMENTAL
from audiencekit.reach.paper.threads import single_threaded
from audiencekit.reach.paper.trees import bootstrap, deir, fusion, odds_ratio_fusion, panel_only
from audiencekit.reach.paper.trees.folds import FOLDS, FoldedPanels, OnlineFolds
from audiencekit.stats.tree import PEOPLE, TOTAL

SMALL = campaign(cells_of((3, 2)), sizes=(400, 900))
EVERY_CELL = np.arange(6)


def flat_campaign(size):
    return campaign(cells_of((1,)), np.array([[0.2, 0.4, 0.3, 0.1]]), sizes=(size, 0))


def spread(data):
    return panel_only(data, intervals=True, seed=0).draws(np.array([0]))[0, INCREMENTAL].std()


@pytest.mark.parametrize("method", [deir, panel_only, fusion, odds_ratio_fusion])
def test_intervals_add_draws_and_leave_the_estimate_alone(method):
    plain, drawn = (method(SMALL, intervals=choice, seed=3) for choice in (False, True))
    assert (plain.draws, plain.bootstrapped, drawn.bootstrapped) == (None, False, True)
    assert drawn.shares.tolist() == plain.shares.tolist()
    draws = drawn.draws(EVERY_CELL)
    assert draws.shape == (6, 4, bootstrap.RESAMPLES)
    assert draws.sum(1) == pytest.approx(1)
    assert draws.mean(-1) == pytest.approx(plain.shares, abs=0.08)
    assert drawn.draws(np.array([4, 1])).tolist() == draws[[4, 1]].tolist()


def test_draws_are_the_same_on_any_number_of_cores(monkeypatch):
    with single_threaded():
        alone = deir(SMALL, intervals=True, seed=1).draws(EVERY_CELL)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    assert deir(SMALL, intervals=True, seed=1).draws(EVERY_CELL).tolist() == alone.tolist()


def test_a_parallel_caller_can_keep_the_bootstrap_in_its_own_thread():
    threads = set()

    def method(sample):
        threads.add(threading.current_thread())
        return np.full((6, 4), 0.25)

    with single_threaded():
        bootstrap.bootstrap(method, SMALL, 0)
    assert threads == {threading.current_thread()}
    bootstrap.bootstrap(method, SMALL, 0)
    assert len(threads) > 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_running_resamples_and_starts_no_more():
    script = """
import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
from campaigns_from_counts import campaign
from audiencekit.reach.paper.trees.bootstrap import bootstrap
from audiencekit.reach.paper.trees.folds import SAW_TV

started = []

def endless(sample):
    started.append(sample)
    if started[0] is sample:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    while True:
        sample.panel_share(SAW_TV)

try:
    bootstrap(endless, campaign(), 0)
except KeyboardInterrupt:
    print(len(started))
"""
    environment = os.environ | {"NUMBA_NUM_THREADS": "2"}
    command, tests = [sys.executable, "-c", script], Path(__file__).parents[1]
    run = subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True, timeout=120, check=True)
    assert int(run.stdout) <= 2


def test_the_spread_of_draws_is_the_standard_error_of_a_weighted_share():
    data = flat_campaign(2000)
    weight = np.random.default_rng(0).lognormal(0, 0.9, 2000)
    event = data.panel.outcome == INCREMENTAL
    expected = np.linalg.norm(weight * (event - np.average(event, weights=weight))) / weight.sum()
    assert spread(replace(data, panel=replace(data.panel, weight=weight))) == pytest.approx(expected, rel=0.15)


def test_households_that_watch_together_count_once():
    data = flat_campaign(500)
    panel = data.panel
    fourfold = Panel(1, *(values.repeat(4) for values in (panel.cell, panel.outcome, panel.weight, panel.household)))
    assert spread(replace(data, panel=fourfold)) == pytest.approx(spread(data))
    assert spread(data) == pytest.approx(np.sqrt(0.3 * 0.7 / 500), rel=0.15)


def test_a_household_and_all_its_copies_share_one_fold():
    household = np.random.default_rng(0).permutation(400) // 2
    data = replace(SMALL, panel=replace(SMALL.panel, household=household))
    sample = FoldedPanels.draw(data, np.random.SeedSequence(0), resample=True)
    assert len(set(zip(household, sample.outer, sample.inner, sample.copies, strict=True))) == 200
    assert np.bincount(sample.outer * FOLDS + sample.inner).tolist() == [4] * FOLDS**2
    assert sample.copies.sum() == 400
    assert sample.copies.max() > 1
    for fold in range(FOLDS):
        assert sample.tally_without(fold)[..., 0].sum() == sample.copies[sample.outer != fold].sum()


def test_the_online_panel_varies_as_its_weighted_people_would():
    rng, each = np.random.default_rng(0), np.ones((3000, 2))
    sums = OnlineFolds.deal(Counts(500 * each, 400 * each, 800 * each), rng).sums
    assert sums.sum(0)[:, [PEOPLE, TOTAL]] == pytest.approx(each * [1000, 400])
    # Each person lands in a fold with chance 0.1, and in a resample a Poisson number of times.
    assert sums[..., TOTAL].var() == pytest.approx(800 * 0.1 * 0.9, rel=0.05)
    resampled = OnlineFolds.deal(Counts(500 * each, 400 * each, 800 * each), rng).resampled(rng).sums
    assert resampled[..., TOTAL].sum(0).var() == pytest.approx(800, rel=0.1)


def test_copies_of_an_online_panelist_stay_in_that_panelists_fold():
    rng, one = np.random.default_rng(0), np.ones((500, 2))
    folds = OnlineFolds.deal(Counts(one, one, one), rng)
    copies = folds.resampled(rng).units
    assert copies.max() > 1
    assert not copies[folds.units == 0].any()
