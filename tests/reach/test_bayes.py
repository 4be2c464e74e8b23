"""The default estimator, on synthetic campaigns whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from campaigns_from_counts import CELLS, age_scale, campaign, cells_of, true_shares
from numpy.testing import assert_allclose, assert_array_equal

from audiencekit.reach.bayes.effective import weight_scale
from audiencekit.reach.bayes.estimator import bayes
from audiencekit.reach.model.counts import Panel
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, TV_ONLY
from audiencekit.stats.arrays import NORMAL_95
from audiencekit.stats.intervals import wilson

DATA = campaign()
HUGE = (4000, 50_000_000)
ONLINE, TV = [INCREMENTAL, BOTH], [TV_ONLY, BOTH]


def fit(data, seed=0):
    return bayes(data, intervals=True, seed=seed)


def figure(estimate, data, outcomes=(INCREMENTAL,), where=True):
    """A group's estimate and the ends of its interval."""
    cells = np.flatnonzero(np.broadcast_to(where, len(data.cells)))
    mix = data.cells.population[cells] / data.cells.population[cells].sum()
    draws = mix @ estimate.draws(cells)[:, outcomes].sum(1)
    return mix @ estimate.shares[cells][:, outcomes].sum(1), *np.quantile(draws, [0.025, 0.975])


def width(data, outcomes=TV, where=True):
    _, low, high = figure(fit(data), data, outcomes, where)
    return high - low


def everywhere(*shares):
    return np.tile(np.array(shares, float), (len(CELLS), 1))


def with_panel(data, **changes):
    return replace(data, panel=replace(data.panel, **changes))


def test_shares_depend_on_neither_the_seed_nor_the_intervals():
    plain = bayes(DATA, intervals=False, seed=0)
    assert plain.draws is None
    assert_array_equal(plain.shares, fit(DATA, seed=9).shares)


def test_a_seed_fixes_a_cells_draws_whichever_cells_come_with_it():
    cells = np.array([7, 2, 7])
    assert_allclose(fit(DATA).draws(cells), fit(DATA).draws(np.arange(len(CELLS)))[cells], atol=1e-6)
    assert not np.allclose(fit(DATA).draws(cells), fit(DATA, seed=1).draws(cells))


def test_the_order_of_unordered_levels_does_not_matter():
    codes = CELLS.codes.copy()
    codes[:, 2] = np.array([2, 0, 1])[codes[:, 2]]
    assert_allclose(fit(replace(DATA, cells=replace(CELLS, codes=codes))).shares, fit(DATA).shares, atol=1e-5)


def test_very_large_panels_give_the_truth_even_where_it_follows_no_pattern():
    truth = np.random.default_rng(0).dirichlet([8, 10, 4, 5], len(CELLS))
    assert_allclose(fit(campaign(shares=truth, bias=0.5, sizes=(600_000, 600_000))).shares, truth, atol=0.015)


def test_a_sound_online_panel_cuts_the_error_of_a_small_campaign():
    truth = true_shares(online=-4.0)

    def error(online_panelists):
        fits = (fit(campaign(shares=truth, sizes=(3000, online_panelists), seed=seed)) for seed in range(20))
        return np.mean([(found.shares - truth)[:, INCREMENTAL] ** 2 for found in fits])

    assert error(40_000) < 0.6 * error(0)


@pytest.mark.parametrize(
    ("bias", "dependence", "sizes"),
    [(0, 0, (4000, 10_000)), (0.08, 0.15, HUGE), (0.3 * age_scale(CELLS), 0.5 * age_scale(CELLS), HUGE)],
    ids=["both assumptions hold", "both fail slightly", "both fail by age"],
)
def test_intervals_by_age_cover_the_truth(bias, dependence, sizes):
    truth, covered = true_shares(dependence=dependence), []
    for seed in range(60):
        data = campaign(shares=truth, bias=bias, sizes=sizes, seed=seed)
        estimate = fit(data, seed)
        for age in range(5):
            group = CELLS.codes[:, 0] == age
            _, low, high = figure(estimate, data, where=group)
            covered.append(low <= truth[group, INCREMENTAL].mean() <= high)
    assert 0.9 <= np.mean(covered) <= 0.995


@pytest.mark.parametrize("bias", [-30, -0.5, 0.3, 2, 30])
def test_fifty_million_biased_rows_neither_drag_the_total_nor_narrow_its_interval(bias):
    data, alone = campaign(bias=bias, sizes=HUGE), campaign(sizes=(4000, 0))
    found, expected = figure(fit(data), data, ONLINE), figure(fit(alone), alone, ONLINE)
    assert_allclose(found, expected, atol=(expected[2] - expected[1]) / 8)


def test_one_lightly_weighted_panelist_outweighs_a_huge_source_that_recorded_nothing():
    data = campaign(shares=everywhere(0.4, 0.6, 0, 0), sizes=HUGE)
    first = np.arange(4000) == 0
    data = with_panel(data, outcome=np.where(first, INCREMENTAL, data.panel.outcome), weight=np.where(first, 0.3, 1))
    reach, _, high = figure(fit(data), data, ONLINE)
    assert 0.1 / 4000 < reach < 2 / 4000
    assert high < 10 / 4000


def test_a_campaign_aimed_at_one_group_is_not_smeared_over_the_others():
    target = np.isin(CELLS.codes[:, 0], [1, 2]) & (CELLS.codes[:, 1] == 0)
    truth = true_shares(online=np.where(target, -1, -30))
    data = campaign(shares=truth)
    _, low, high = figure(fit(data), data, ONLINE, target)
    assert low < truth[target][:, ONLINE].sum(1).mean() < high
    assert figure(fit(data), data, ONLINE, ~target)[0] < 0.001


def test_the_interval_for_tv_is_the_binomial_one():
    tv = np.isin(DATA.panel.outcome, TV).mean()
    # Knowing each cell's population removes the small part of the variance that lies between cells.
    assert width(DATA) == pytest.approx(2 * NORMAL_95 * np.sqrt(tv * (1 - tv) / 4000), rel=0.12)


def test_unequal_weights_widen_intervals_by_kishs_factor():
    weight = np.random.default_rng(0).lognormal(0, 0.8, 4000)
    weight /= weight.mean()
    assert width(with_panel(DATA, weight=weight)) / width(DATA) == pytest.approx(np.mean(weight**2) ** 0.5, rel=0.12)


def test_weights_count_even_when_every_cell_holds_one_person():
    rng, levels = np.random.default_rng(0), (20, 8, 6, 5)
    cells = cells_of(levels, np.unique(rng.integers(levels, size=(2000, 4)), axis=0))
    data = campaign(cells, sizes=(len(cells), 0))
    tv = np.isin(data.panel.outcome, TV)
    weight = np.where(tv, 1, 3) / np.where(tv, 1, 3).mean()
    data = with_panel(data, cell=np.arange(len(cells)), weight=weight)
    assert figure(fit(data), data, TV)[0] == pytest.approx(np.average(tv, weights=weight), abs=0.015)


def test_an_oversampled_group_keeps_its_own_sample_size():
    data = campaign(recruited=np.where(CELLS.codes[:, 1] == 0, 9.0, 1.0))
    counts = with_panel(data, weight=np.where(CELLS.codes[data.panel.cell, 1] == 0, 1 / 1.8, 5)).panel_counts
    assert_allclose(counts.weight.sum(1) * weight_scale(CELLS, counts), counts.people.sum(1), rtol=0.02)


@pytest.mark.parametrize("where", [True, CELLS.codes[:, 0] == 0])
def test_three_copies_in_a_household_are_worth_one_person(where):
    panel = DATA.panel
    copies = (np.repeat(values, 3) for values in (panel.cell, panel.outcome, panel.weight, panel.household))
    tripled = replace(DATA, panel=Panel(panel.cells, *copies))
    assert_allclose(fit(tripled).shares, fit(DATA).shares, atol=0.015)
    assert width(tripled, where=where) == pytest.approx(width(DATA, where=where), rel=0.12)


def test_couples_who_watch_together_widen_the_total_but_not_each_gender():
    cells, rng = cells_of((1, 2)), np.random.default_rng(0)
    outcome = np.repeat(rng.integers(2, size=2000), 2) + 2 * (rng.random(4000) < 0.3)
    apart = with_panel(campaign(cells), cell=np.arange(4000) % 2, outcome=outcome)
    couples, women = with_panel(apart, household=np.arange(4000) // 2), np.array([True, False])
    binomial = 2 * NORMAL_95 * np.sqrt(0.25 / 2000)
    assert width(couples) == pytest.approx(binomial, rel=0.1)
    # One design effect for every figure would give √2 times as much.
    assert 0.95 * binomial < width(couples, where=women) < 1.32 * binomial
    assert width(apart) < 0.8 * binomial


def test_a_level_with_no_panelists_gets_a_wider_interval_that_holds_the_truth():
    missing = CELLS.codes[:, 2] == 2
    truth = true_shares(tv=np.array([0.2, 0.8, 0.4])[CELLS.codes[:, 2]])
    data = campaign(shares=truth, recruited=1.0 * ~missing)
    _, low, high = figure(fit(data), data, TV, missing)
    assert low < truth[missing][:, TV].sum(1).mean() < high
    assert high - low > 3 * width(data, where=CELLS.codes[:, 2] == 0)


def test_the_largest_designs_cost_only_the_cells_that_occur():
    levels = (120, 50, 30, 20, 10, 8, 5, 3, 2, 2)
    cells = cells_of(levels, np.unique(np.random.default_rng(0).integers(levels, size=(600, 10)), axis=0))
    data = campaign(cells)
    _, low, high = figure(fit(data), data)
    assert low < true_shares(cells)[:, INCREMENTAL].mean() < high


ORDINARY = {
    "no incremental events": campaign(shares=everywhere(0.4, 0.55, 0, 0.05)),
    "nobody reached online": campaign(shares=everywhere(0.4, 0.6, 0, 0)),
    "nobody reached online in a huge source": campaign(shares=everywhere(0.4, 0.6, 0, 0), sizes=HUGE),
    "everyone reached by TV": campaign(shares=everywhere(0, 0.8, 0, 0.2)),
    "most cells have no panelist": campaign(sizes=(15, 500)),
    "cells with no population": replace(DATA, cells=replace(CELLS, population=1.0 * (np.arange(30) % 7 > 0))),
    "one demographic": campaign(cells_of((4,))),
    "one level": campaign(cells_of((1,))),
    "no online panel": campaign(sizes=(4000, 0)),
    "one panelist": campaign(sizes=(1, 0)),
}


@pytest.mark.parametrize("data", ORDINARY.values(), ids=ORDINARY)
@pytest.mark.filterwarnings("error")
def test_shares_add_up_lie_inside_their_intervals_and_agree_with_the_count(data):
    estimate = fit(data)
    draws = estimate.draws(np.arange(len(data.cells)))
    assert draws.min() >= 0
    assert_allclose(draws.sum(1), 1, rtol=0, atol=1e-12)
    assert_allclose(estimate.shares.sum(1), 1, rtol=0, atol=1e-12)
    low, high = np.quantile(draws, [0.025, 0.975], axis=2)
    assert np.all((low < estimate.shares) & (estimate.shares < high))
    panelists = len(data.panel.cell)
    counted = wilson(data.panel_counts.people.sum(0) / panelists, panelists)
    overall = np.average(estimate.shares, 0, data.cells.population)
    assert np.all((counted.low <= overall) & (overall <= counted.high))
    assert estimate.working.checks.height == 2
