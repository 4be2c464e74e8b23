from itertools import product

import numpy as np
import pytest
from scipy.stats import poisson

from audiencekit.stats.rates.mixture import cap_of
from audiencekit.stats.rates.recounting import recounted
from audiencekit.stats.rates.scaling import chance_of_least, members, share_with_none, transitions

WEIGHTS, MEANS = np.array([0.7, 0.3]), np.array([[0.2, 1.5, 0.4], [2.0, 0.1, 0.9]])
MULTIPLES = np.array([0.4, 1, 2.5])


def test_transitions_are_those_of_thinning_and_adding_events():
    rng = np.random.default_rng(0)
    means = MEANS[rng.choice(2, 400_000, p=WEIGHTS)]
    before = rng.poisson(means)
    after = rng.binomial(before, MULTIPLES.clip(max=1)) + rng.poisson(means * (MULTIPLES - 1).clip(0))
    joint = np.zeros((8, 8))
    np.add.at(joint, ((before > 0) @ [1, 2, 4], (after > 0) @ [1, 2, 4]), 1)
    assert transitions(WEIGHTS, MEANS, MULTIPLES, np.ones(3)) == pytest.approx(
        joint / joint.sum(1, keepdims=True), abs=0.012
    )


def test_the_share_with_none_agrees_with_the_transitions():
    shares, lifts = np.arange(1, 9) / 36, np.array([1, 2, 0.7])
    expected = (shares @ transitions(WEIGHTS, MEANS, MULTIPLES, lifts))[0]
    assert share_with_none(members(WEIGHTS, MEANS, shares), MEANS, MULTIPLES, lifts) == pytest.approx(expected)


@pytest.mark.parametrize("least", [1, 2, 5])
def test_the_chance_of_several_events_allows_for_caps(least):
    counts = np.array(list(product(range(20), repeat=3)))
    enough = np.minimum(counts, [2, 99, 1]).sum(1) >= least
    expected = [poisson.pmf(counts, means).prod(1) @ enough for means in MEANS]
    assert chance_of_least(MEANS, [2, None, 1], least) == pytest.approx(expected)


def test_a_cap_is_found_only_where_there_is_one():
    rng = np.random.default_rng(0)
    samples = [rng.poisson(rng.gamma(shape, mean / shape, 5000)) for shape in (0.3, 2, 50) for mean in (0.02, 0.3, 4)]
    assert {cap_of(counts) for counts in samples if counts.max() > 1} == {None}
    assert cap_of(samples[2].clip(max=3)) == 3


def test_counts_drawn_again_rise_with_the_multiple_and_keep_its_mean():
    rng = np.random.default_rng(0)
    means, luck = np.full(20_000, 2.0), rng.random(20_000)
    counts, multiples = rng.poisson(means), [0, 0.3, 0.9, 1, 1.2, 3]
    drawn = np.array([recounted(counts, means, multiple, luck) for multiple in multiples])
    assert (np.diff(drawn, axis=0) >= 0).all()
    assert drawn.mean(1) == pytest.approx(2 * np.array(multiples), rel=0.03)
