"""The default estimator on 2 to 8 media, for synthetic people whose shared tastes are not of the model's own form."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from campaigns_from_counts import CELLS, age_scale, campaign, cells_of
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from audiencekit.reach.bayes.estimator import bayes
from audiencekit.reach.model.counts import Counts, Panel, ReachData, SourceCounts
from audiencekit.reach.model.groups import select_groups
from audiencekit.reach.model.outcomes import Figure, membership, outcome_of, outcome_sets
from audiencekit.reach.model.tabulator import Tabulator

AGE = age_scale(CELLS)
NAMES = tuple("abcdefgh")


def chances(media, cell, rng, lift=0.0):
    """People × media. A third of the young and a tenth of the old use none of the first half."""
    age, taste = AGE[cell, None], rng.gamma(2, 0.5, (len(cell), 1))
    rate = np.linspace(1, 0.15, media) * taste * np.exp(age * np.linspace(0.5, -0.5, media) + lift)
    abstains = (rng.random((len(cell), 1)) < 0.22 - 0.12 * age) & (np.arange(media) < media / 2)
    return np.where(abstains, 0, 1 - np.exp(-rate))


def people(media, size, rng, lift=0.0):
    cell = rng.integers(len(CELLS), size=size)
    return cell, rng.random((size, media)) < chances(media, cell, rng, lift)


def counted(cell, saw):
    counts = np.zeros((len(CELLS), 2 ** saw.shape[1]))
    np.add.at(counts, (cell, outcome_of(saw.T)), 1)
    return counts


def data_of(cell, saw, sources=(), weight=None, household=None):
    """A source is its media's places, its people's cells and what they saw of every medium."""
    weight = np.ones(len(cell)) if weight is None else weight / weight.mean()
    household = np.arange(len(cell)) if household is None else household
    panel = Panel(len(CELLS), cell, outcome_of(saw.T), weight, household, 2 ** saw.shape[1])
    further = (
        SourceCounts(f"source {number}", tuple(NAMES[k] for k in own), Counts(*[counted(where, seen[:, own])] * 3))
        for number, (own, where, seen) in enumerate(sources)
    )
    return ReachData(CELLS, panel, NAMES[: saw.shape[1]], tuple(further))


def sets_of(media):
    kinds = ("reach", "unique", "incremental", "net")
    return outcome_sets([Figure(kind, medium) for kind in kinds for medium in range(media)], media)


def figures(data, by=None, seed=0):
    """Groups × (each medium's reach, then their unique, incremental and net reach)."""
    tabulator = Tabulator(data, bayes(data, intervals=True, seed=seed))
    return tabulator.figures(select_groups(data.cells, by), sets_of(len(data.media)))


def truth(media):
    """Ages × figures."""
    counts = counted(*people(media, 400_000, np.random.default_rng(99))).reshape(5, 6, -1).sum(1)
    return counts / counts.sum(1, keepdims=True) @ sets_of(media).T


@st.composite
def campaigns(draw):
    media, rng = draw(st.integers(2, 8)), np.random.default_rng(draw(st.integers(0, 999)))
    lift, size = draw(st.sampled_from([-5, 0, 2])), draw(st.sampled_from([5, 300, 3000]))
    subsets = draw(st.lists(st.lists(st.integers(0, media - 1), min_size=1, max_size=3, unique=True), max_size=3))
    sources = [(own, *people(media, 5000, rng, lift + rng.normal(0, 0.3))) for own in subsets]
    return *people(media, size, rng, lift), sources


@given(campaigns())
@settings(max_examples=20, deadline=None, derandomize=True)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_identity_holds_in_the_estimate_and_in_each_draw(drawn):
    data = data_of(*drawn)
    media, estimate = len(data.media), bayes(data, intervals=True, seed=0)
    ages = select_groups(CELLS, "age")
    for shares in (estimate.shares[:, :, None], estimate.draws.means(ages, 2**media)):
        assert shares.min() >= 0
        assert_allclose(shares.sum(1), 1, atol=1e-12)
        reach, unique, incremental, net = np.split(sets_of(media) @ shares, 4, axis=1)
        assert_allclose(incremental.cumsum(1), net, atol=1e-12)
        assert np.all((unique <= incremental + 1e-12) & (incremental <= reach + 1e-12))
    assert_allclose(figures(data, "age").estimate.mean(0), figures(data).estimate[0], atol=1e-12)
    assert len(estimate.working.checks) == sum(len(own) for own, *_ in drawn[2]) + media * (media - 1) // 2


@given(campaigns(), st.randoms())
@settings(max_examples=15, deadline=None, derandomize=True)
def test_the_order_of_media_and_sources_changes_neither_shares_nor_draws(drawn, random):
    cell, saw, sources = drawn
    data, media = data_of(cell, saw, sources), saw.shape[1]
    order = random.sample(range(media), media)
    panel = replace(data.panel, outcome=outcome_of(saw[:, order].T))
    mirrored = data_of(cell, saw, [(own[::-1], *rest) for own, *rest in sources[::-1]]).sources
    other = bayes(ReachData(CELLS, panel, tuple(NAMES[k] for k in order), mirrored), intervals=True, seed=1)
    estimate, same = bayes(data, intervals=True, seed=1), outcome_of(membership(media)[:, order].T)
    assert_allclose(other.shares[:, same], estimate.shares, atol=1e-9)
    assert_allclose(other.draws(np.arange(2))[:, same], estimate.draws(np.arange(2)), atol=1e-5)


@pytest.mark.parametrize("media", [1, 2, 3, 5, 8])
def test_a_very_large_panel_gives_its_own_counts_in_every_age(media):
    """With many media only nearly, since most interactions of three or more are common to all cells."""
    cell, saw = people(media, 300_000, np.random.default_rng(0))
    counts = counted(cell, saw).reshape(5, 6, -1).sum(1)
    expected = counts / counts.sum(1, keepdims=True) @ sets_of(media).T
    assert_allclose(figures(data_of(cell, saw), "age").estimate, expected, atol=0.004 if media < 8 else 0.006)


@pytest.mark.parametrize("media", [3, 8])
def test_intervals_for_everyone_are_the_binomial_ones(media):
    rng = np.random.default_rng(0)
    saw = rng.random((5000, media)) < chances(media, np.zeros(5000, int), rng)
    found = figures(data_of(rng.integers(len(CELLS), size=5000), saw))
    binomial = 3.92 * np.sqrt(found.estimate * (1 - found.estimate) / 5000)
    assert np.mean((found.high - found.low) / binomial) == pytest.approx(1, abs=0.1)
    assert_allclose((found.high - found.low)[0, -1], binomial[0, -1], rtol=0.12)


@pytest.mark.parametrize("design", ["simple", "weights", "households"])
def test_intervals_by_age_cover_and_the_error_is_below_the_counts(design):
    rng, expected, covered, errors = np.random.default_rng(1), truth(4), [], []
    for seed in range(30):
        cell, saw = people(4, 6000 if design == "weights" else 3000, rng)
        options = {}
        if design == "weights":
            chance = np.where(saw[:, 0], 0.8, 0.3) * rng.uniform(0.4, 1, len(cell))
            joined = rng.random(len(cell)) < chance
            cell, saw, options = cell[joined], saw[joined], {"weight": 1 / chance[joined]}
        if design == "households":
            # Couples of one cell, who mostly see the same.
            cell[1::2] = cell[::2]
            alone = rng.random((1500, 4)) < chances(4, cell[::2], rng)
            saw[1::2], options = (
                np.where(rng.random((1500, 1)) < 0.7, saw[::2], alone),
                {"household": np.arange(3000) // 2},
            )
        sources = [([1, 2], *people(4, 10_000, rng, lift=0.3)), ([3], *people(4, 10_000, rng))]
        data = data_of(cell, saw, sources, **options)
        found, counts = figures(data, "age", seed), data.panel_counts.weight.reshape(5, 6, -1).sum(1)
        covered.append((found.low <= expected) & (expected <= found.high))
        errors.append(np.array([found.estimate, counts / counts.sum(1, keepdims=True) @ sets_of(4).T]) - expected)
    assert 0.92 <= np.mean(covered) <= 0.985
    own, direct = np.mean(np.square(errors), (0, 2, 3))
    assert own < 0.7 * direct


def test_intervals_follow_a_dependence_that_grows_steeply_with_age():
    cells, covered = cells_of((4, 2, 3)), []
    reached, if_missed, log_ratio = np.array([[0.6, 0.4, 0.2, 0.08], [1.5, 1.2, 0.8, 0], [0.3, 1.2, 2, 3.3]])
    tv = expit(if_missed), expit(if_missed + log_ratio)
    by_age = np.column_stack(
        [side * seen for side, p in zip((1 - reached, reached), tv, strict=True) for seen in (1 - p, p)]
    )
    for seed in range(60):
        found = figures(campaign(cells, by_age[cells.codes[:, 0]], sizes=(800, 3000), seed=seed), "age", seed).column(5)
        covered.append((found.low <= by_age[:, 2]) & (by_age[:, 2] <= found.high))
    assert np.mean(covered, 0).min() >= 0.85


def test_each_of_two_sources_of_one_medium_has_its_own_bias():
    rng = np.random.default_rng(0)
    sources = [([1], *people(3, 40_000, rng)), ([2, 1], *people(3, 40_000, rng, lift=0.6))]
    data = data_of(*people(3, 20_000, rng), sources)
    checks = bayes(data, intervals=False, seed=0).working.checks
    assert checks["check"][1] == "source 1 agrees with the panel on c"
    assert checks["grade"].to_list()[:3] == ["pass", "fail", "fail"]
    in_panel = membership(3)[data.panel.outcome].mean(0)
    counts = [saw[:, own].mean(0) / in_panel[own] for own, _, saw in sources]
    assert_allclose(checks["estimate"][:3], np.concatenate(counts), rtol=0.02)
    assert_allclose(figures(data).estimate[0, :3], truth(3).mean(0)[:3], atol=0.008)


def test_the_checks_name_the_one_pair_that_is_dependent():
    rng = np.random.default_rng(0)
    saw = rng.random((30_000, 4)) < 0.4
    saw[:, 3] = rng.random(30_000) < expit(saw[:, 1] - 1)
    checks = bayes(data_of(rng.integers(30, size=30_000), saw), intervals=False, seed=0).working.checks
    (failed,) = checks.filter(grade="fail").to_dicts()
    assert failed["check"] == "b and d are independent"
    assert failed["low"] < np.e < failed["high"]
    assert len(checks.filter(grade="pass")) == 5


EXTREMES = {
    "two are the same": lambda saw, rng: saw[:, [0, 0, *range(2, saw.shape[1])]],
    "all lie within the first": lambda saw, rng: saw & saw[:, :1],
    "each has its own region": lambda saw, rng: (
        saw & (rng.integers(4, size=(len(saw), 1)) == np.arange(saw.shape[1]) % 4)
    ),
    "nobody sees two": lambda saw, rng: saw & (saw.cumsum(1) == 1),
    "one reaches nobody": lambda saw, rng: saw & (np.arange(saw.shape[1]) != 1),
}


@pytest.mark.parametrize("media", [2, 4, 8])
@pytest.mark.parametrize("change", EXTREMES.values(), ids=EXTREMES)
def test_media_that_nest_or_never_meet_are_estimated_as_counted(change, media):
    rng = np.random.default_rng(0)
    cell, saw = people(media, 4000, rng)
    data = data_of(cell, change(saw, rng))
    count = data.panel_counts.people.sum(0) @ sets_of(media).T / 4000
    assert np.all(np.abs(figures(data).estimate[0] - count) < 1.5 * np.sqrt(count * (1 - count) / 4000) + 5 / 4000)


def test_an_estimate_pickles_with_its_draws():
    data = data_of(*people(4, 500, np.random.default_rng(0)))
    estimate = bayes(data, intervals=True, seed=0)
    assert_array_equal(pickle.loads(pickle.dumps(estimate)).draws(np.arange(3)), estimate.draws(np.arange(3)))
