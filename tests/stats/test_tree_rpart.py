"""Our trees against rpart's, on the cases that rpart_cases.R stored."""

import gzip
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from audiencekit.stats.tree import Limits, cross_validate, features_of, grow, leaves_at, locate, pruning_sequence

CASES = json.loads(gzip.decompress(Path(__file__).with_name("rpart_cases.json.gz").read_bytes()))


@pytest.fixture(scope="module", params=range(len(CASES)))
def case(request):
    """rpart's answer, and ours from the same people summed into every combination of levels."""
    stored = CASES[request.param]
    shape = [len(positions) for positions in stored["positions"]]
    codes = np.indices(shape).reshape(len(shape), -1).T
    features = features_of(codes, [np.array(p, float) for p in stored["positions"]], stored["ordered"])
    y, weight = np.array(stored["y"]), np.array(stored["weight"])
    folds = np.zeros((max(stored["fold"]) + 1, len(codes), 4))
    terms = np.column_stack([np.ones(len(y)), weight, weight * y, weight * y**2])
    np.add.at(folds, (stored["fold"], np.ravel_multi_index(stored["codes"], shape)), terms)
    split, leaf, depth, complexity = stored["limits"]
    limits = Limits(float(split), float(leaf), depth, complexity)
    tree, (_, errors) = grow(features, folds.sum(0), limits), cross_validate(features, folds, limits)
    sequence = pruning_sequence(tree, complexity)
    return SimpleNamespace(**stored, features=features, tree=tree, sequence=sequence, errors=errors)


def fitted(case, cutoff):
    return case.tree.nodes["mean"][locate(case.tree, case.features, cutoff)]


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9)


def test_the_splits_are_rparts(case):
    nodes = case.tree.nodes
    kept = nodes[nodes["complexity"][nodes["parent"]] > 0]
    feature = np.where(kept["complexity"] > 0, kept["feature"].astype(int), -1)
    ours = sorted(zip(feature, kept["people"], kept["mean"], strict=True))
    assert_same(ours, sorted(zip(case.feature, case.people, case.mean, strict=True)))


def test_the_pruning_sequence_is_rparts(case):
    assert_same(case.sequence, case.cp)
    assert [len(leaves_at(case.tree, cutoff)) - 1 for cutoff in case.sequence] == case.splits


def test_fitted_values_are_rparts_even_for_unseen_levels(case):
    assert_same(fitted(case, 0.0), np.array(case.mean)[case.node])
    assert_same(fitted(case, case.halfway[0]), case.pruned)


def test_cross_validated_errors_are_rparts(case):
    assert_same(case.errors / case.tree.error, case.xerror)
