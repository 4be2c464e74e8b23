import os
import shutil
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import audiencekit
from audiencekit.stats.tree import (
    Limits,
    cross_validate,
    features_of,
    first_least,
    grow,
    leaves_at,
    locate,
    node_sums,
    pruning_sequence,
)

ANY_SIZE = Limits(2.0, 1.0)


def sums_of(y, people=1.0, weight=1.0):
    y = np.asarray(y, float)
    people, weight = np.broadcast_to(people, y.shape), np.broadcast_to(np.multiply(people, weight), y.shape)
    return np.stack([people, weight, weight * y, weight * y**2], axis=-1).astype(float)


def one_feature(levels, ordered, positions=None):
    return features_of(np.arange(levels)[:, None], [np.array(positions or range(levels), float)], [ordered])


def grid(*shape, ordered):
    codes = np.indices(shape).reshape(len(shape), -1).T
    return features_of(codes, [np.arange(size, dtype=float) for size in shape], ordered)


def fitted(features, sums, limits=ANY_SIZE):
    tree = grow(features, sums, limits)
    return tree.nodes["mean"][locate(tree, features, 0.0)]


def test_complexity_follows_rparts_shortcut_and_not_exact_pruning():
    tree = grow(one_feature(6, True), sums_of([0, 3, 9, 1, 3, 1]), ANY_SIZE)
    assert pruning_sequence(tree, 1e-4)[0] == pytest.approx(0.30442, abs=5e-6)  # exact pruning gives 0.31651


@given(st.integers(0, 10**6))
def test_an_unordered_split_is_the_best_of_all_subsets(seed):
    rng = np.random.default_rng(seed)
    y, weight = rng.normal(size=7), rng.lognormal(size=7)

    def error(side):
        return sum(weight[s] @ (y[s] - np.average(y[s], weights=weight[s])) ** 2 for s in (side, ~side))

    best = min(error(np.isin(range(7), left)) for size in range(1, 7) for left in combinations(range(7), size))
    found = fitted(one_feature(7, False), sums_of(y, weight=weight), ANY_SIZE._replace(depth=1))
    assert weight @ (y - found) ** 2 == pytest.approx(best)


def test_size_limits_count_people_and_not_weights():
    features = one_feature(2, True)
    assert len(set(fitted(features, sums_of([0, 1], [7, 13], 0.001), Limits()))) == 2
    assert len(set(fitted(features, sums_of([0, 1], [6, 100], 1000), Limits()))) == 1
    assert len(set(fitted(features, sums_of([0, 1], [9, 10], 1000), Limits()))) == 1


def test_a_weak_split_stays_when_the_splits_below_it_are_strong():
    y = [0, 1, 1.001, 0]
    assert fitted(grid(2, 2, ordered=[True, True]), sums_of(y), ANY_SIZE._replace(complexity=0.1)) == pytest.approx(y)


def test_unseen_levels_follow_the_cut_if_ordered_and_the_crowd_if_not():
    sums = sums_of([0, 0, 0, 0, 1], [10, 0, 0, 0, 30], [100, 1, 1, 1, 1])
    assert fitted(one_feature(5, True, [18, 20, 41, 50, 70]), sums).tolist() == [0, 0, 0, 1, 1]
    assert fitted(one_feature(5, False), sums).tolist() == [0, 1, 1, 1, 1]


@given(st.integers(0, 10**6), st.sampled_from([1e-3, 1 / 3, 1e3]))
def test_rounding_decides_no_tie(seed, scale):
    """Small counts of a yes-or-no outcome tie often, and each scale and order of cells rounds differently."""
    rng = np.random.default_rng(seed)
    features = grid(5, 4, 3, ordered=[False, True, False])
    folds = sums_of(rng.random((10, 60)) < np.linspace(0.1, 0.6, 60), rng.random((10, 60)) < 0.4)
    order = rng.permutation(60)
    changed = np.ascontiguousarray(folds[:, order] * [1, scale, scale, scale])
    means, errors = cross_validate(features, folds, ANY_SIZE)
    other_means, other_errors = cross_validate(features._replace(level=features.level[order]), changed, ANY_SIZE)
    assert other_means == pytest.approx(means[order])
    assert other_errors == pytest.approx(errors * scale)


def test_the_earlier_feature_and_the_smaller_tree_win_ties():
    twins = features_of(np.array([[0, 1], [1, 0]]), [np.arange(2.0)] * 2, [True, False])
    assert grow(twins, sums_of([0.1, 0.7]), ANY_SIZE).nodes[0]["feature"] == 0
    assert first_least(np.array([np.nan, 2, 1 + 1e-14, 1, 3])) == 2


@pytest.mark.parametrize(("people", "expected"), [(50, 0.3), (0, 0)])
def test_a_constant_or_empty_sample_gives_one_leaf(people, expected):
    means, errors = cross_validate(one_feature(6, False), sums_of(np.full((10, 6), 0.3), people, 0.7), Limits())
    assert means == pytest.approx(np.full(6, expected))
    assert len(errors) == 1


def test_node_sums_hold_every_cell_at_every_size_even_those_without_people():
    rng = np.random.default_rng(0)
    features, values = grid(8, 6, ordered=[True, False]), rng.random((48, 3))
    tree = grow(features, sums_of(rng.random(48), rng.poisson(1, 48)), ANY_SIZE._replace(complexity=0.003))
    sums = node_sums(tree, features, values)
    for cutoff in pruning_sequence(tree, 0.003):
        leaf, leaves = locate(tree, features, cutoff), leaves_at(tree, cutoff)
        assert set(leaf) == set(leaves)
        assert sums[leaves] == pytest.approx(np.array([values[leaf == node].sum(0) for node in leaves]))


def test_compiling_is_announced_cached_where_possible_and_redone_after_an_upgrade(tmp_path):
    package = tmp_path / "audiencekit"
    shutil.copytree(Path(audiencekit.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file where a folder should be stops even an administrator from writing.
    (package / "stats" / "tree" / "__pycache__").touch()
    (tmp_path / "no_home").touch()
    code = "import numpy, audiencekit.stats.tree as t; print(t.first_least(numpy.array([3.0, 1.0])))"

    def notice(home):
        home = str(tmp_path / home)
        environment = os.environ | {"HOME": home, "XDG_CACHE_HOME": home, "NUMBA_CACHE_DIR": ""}
        run = subprocess.run(
            [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert run.stdout == "1\n", run.stderr
        return run.stderr

    assert "set NUMBA_CACHE_DIR" in notice("no_home")
    assert "happens once" in notice("home")
    assert notice("home") == ""
    with (package / "stats" / "tree" / "layout.py").open("a") as source:
        source.write("# a new version\n")
    assert "happens once" in notice("home")
