"""DEIR against the paper's equations, solved the slow way."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from campaigns_from_counts import campaign, true_shares

import audiencekit as ak
from audiencekit.reach.model.counts import Demographic
from audiencekit.reach.model.pair import INCREMENTAL
from audiencekit.reach.paper.trees import deir
from audiencekit.reach.paper.trees.blending import COLUMNS, blend, weight_grid
from audiencekit.reach.paper.trees.folds import FOLDS, FoldedPanels
from audiencekit.reach.paper.trees.wording import segment_in_words
from audiencekit.stats.tree import Limits, cross_validate, features_of, grow, locate, pruning_sequence

ALL = ("D1", "D2", "D3")
SIZES, ONLINE_SIZES, POPULATION = [5, 12, 30], [40, 9, 0], np.array([0.5, 0.3, 0.2])


def fit(data, *data_sets, **options):
    chosen = ak.DeirOptions(data_sets or ("D2", "D3"), **options)
    return deir(data, intervals=False, seed=0, variant=chosen)


def least_squares(values, penalties):
    """β of equation 4 in one leaf, from a stacked design over β and each γ."""
    own = np.eye(4)
    rows = [np.tile(own[0] + (own[k] if k else 0), (len(v), 1)) for k, v in enumerate(values)]
    rows += [np.tile(np.sqrt(penalty) * own[k], (len(values[0]), 1)) for k, penalty in enumerate(penalties, 1)]
    target = np.concatenate([*values, np.zeros(3 * len(values[0]))])
    return np.linalg.lstsq(np.vstack(rows), target)[0][0]


def leaf_sums(leaves):
    rows = [[*map(np.sum, v), len(v[0]), len(v[1]), p] for v, p in zip(leaves, POPULATION, strict=True)]
    return np.pad(rows, [(0, 0), (0, COLUMNS - 7)])


@pytest.fixture
def leaves():
    rng = np.random.default_rng(1)
    return [[rng.random(size) for size in (n, big, n, n)] for n, big in zip(SIZES, ONLINE_SIZES, strict=True)]


@pytest.mark.parametrize("penalties", [(0, 0, 0), (0, 0.5, 3), (0, 1e6, 1e6), (0.7, 0, 0), (2, 0.4, 5), (1e6, 1, 0)])
def test_the_blend_minimises_equation_4_at_the_penalties_that_its_weights_stand_for(leaves, penalties):
    # β is linear in the data, so a data set's weight in a leaf is β when that set is all ones and the rest zero.
    def weight(values, k):
        return least_squares([np.full(len(v), float(j == k)) for j, v in enumerate(values)], penalties)

    averages = (POPULATION @ [[weight(values, k) for k in range(4)] for values in leaves]).round(11)
    found = blend(leaf_sums(leaves), np.arange(3), averages[:, None].copy())[:, 0]
    assert found == pytest.approx([least_squares(values, penalties) for values in leaves], abs=1e-9)


def test_without_d1_the_blend_is_equation_5(leaves):
    grid = weight_grid(("D2", "D3"))
    shrunk = grid[2:] / grid[0]  # λ / (1 + λ)
    means = np.array([[values[k].mean() for k in (0, 2, 3)] for values in leaves])
    expected = (means[:, :1] + means[:, 1:] @ shrunk) / (1 + shrunk.sum(0))
    assert blend(leaf_sums(leaves), np.arange(3), grid) == pytest.approx(expected)


def test_d1_can_weigh_no_more_than_it_does_when_the_panels_are_pooled(leaves):
    pooled = POPULATION @ (np.array(ONLINE_SIZES) / np.add(SIZES, ONLINE_SIZES))
    grid = weight_grid(("D1",))
    attained = ~np.isnan(blend(leaf_sums(leaves), np.arange(3), grid)).any(0)
    assert attained.tolist() == (grid[1] <= pooled).tolist()


def test_the_default_grid_is_the_papers_24_points():
    grid = weight_grid(ak.DeirOptions().data_sets)
    assert len(set(map(tuple, grid.T))) == 24
    assert grid.sum(0) == pytest.approx(1)
    assert (grid[0] >= grid[1:]).all()


class PersonByPerson:
    """Table 5.1 and the cross-validation written out over people, on the estimator's own folds."""

    def __init__(self, data):
        self.data, self.sample = data, FoldedPanels.draw(data, np.random.SeedSequence(0))
        self.cell, self.weight, self.features = data.panel.cell, data.panel.weight, self.sample.features
        self.online, self.tv = np.divmod(data.panel.outcome, 2)
        self.incremental = self.online * (1 - self.tv)

    def sums(self, y, used, cell=None, cells=None):
        sums = np.zeros((FOLDS, cells or len(self.data.cells), 4))
        terms = np.column_stack([used, used * self.weight, used * self.weight * y, used * self.weight * y])
        np.add.at(sums, (self.sample.inner, self.cell if cell is None else cell), terms)
        return sums

    def tree(self, used):
        return grow(self.features, self.sums(self.incremental, used).sum(0), Limits())

    def imputed(self, used):
        online = self.sums(self.online, used)
        sources = (self.sums(self.tv, used), online, online + self.sample.online.sums)
        tv, alone, pooled = (cross_validate(self.features, sums, Limits())[0][self.cell] for sums in sources)
        return np.column_stack([self.incremental, alone * (1 - tv), pooled * (1 - tv)])

    def leaf_means(self, tree, cutoff, values, used):
        leaf = locate(tree, self.features, cutoff)
        inside = (leaf[:, None] == leaf[self.cell]) * used * self.weight
        return inside @ values / inside.sum(1, keepdims=True)


@pytest.fixture(scope="module")
def weighted():
    data = campaign(shares=true_shares(dependence=1.0), sizes=(1500, 4000))
    weight = np.random.default_rng(0).lognormal(0, 0.5, 1500)
    return replace(data, panel=replace(data.panel, weight=weight / weight.mean()))


def test_the_surface_and_the_estimate_are_those_of_a_cross_validation_person_by_person(weighted):
    slow, everyone, grid = PersonByPerson(weighted), np.ones(1500, bool), weight_grid(("D2", "D3"))[[0, 2, 3]]
    tree = slow.tree(everyone)
    sequence = pruning_sequence(tree, 1e-4)
    errors = np.zeros((len(sequence), 24))
    for fold in range(FOLDS):
        used = slow.sample.outer != fold
        part, values = slow.tree(used), slow.imputed(used)
        scale = (tree.error / slow.weight.sum()) / (part.error / slow.weight[used].sum())
        for size, cutoff in enumerate([np.inf, *np.sqrt(sequence[1:] * sequence[:-1]) * scale]):
            estimates = slow.leaf_means(part, cutoff, values, used)[slow.cell] @ grid
            errors[size] += (~used * slow.weight) @ (estimates - slow.incremental[:, None]) ** 2 / 1500
    size, point = np.unravel_index(errors.argmin(), errors.shape)

    estimate = fit(weighted)
    assert estimate.working.surface.columns == ["leaves", "complexity", "D0", "D2", "D3", "error"]
    assert estimate.working.surface["error"].to_numpy() == pytest.approx(errors.ravel(), rel=1e-10)
    assert list(estimate.working.weights.values()) == grid[:, point].tolist()
    expected = slow.leaf_means(tree, sequence[size], slow.imputed(everyone), everyone) @ grid[:, point]
    assert len(set(expected.round(9))) > 1
    assert estimate.shares[:, INCREMENTAL] == pytest.approx(expected)


def test_d1_imputes_tv_for_the_online_panel_from_demographics_and_online_exposure(weighted):
    slow, everyone, cells = PersonByPerson(weighted), np.ones(1500, bool), weighted.cells
    codes = np.block([[cells.codes, np.full((30, 1), online)] for online in (0, 1)])
    features = features_of(codes, [*(d.positions for d in cells.demographics), np.arange(2.0)], [1, 0, 0, 1])
    tv = cross_validate(features, slow.sums(slow.tv, everyone, slow.cell + 30 * slow.online, 60), Limits())[0][30:]
    estimate = fit(weighted, "D1")
    best = estimate.working.surface.sort("error").row(0, named=True)
    leaf, online = locate(slow.tree(everyone), slow.features, best["complexity"]), weighted.online_counts.weight
    together = leaf[:, None] == leaf
    own = slow.leaf_means(slow.tree(everyone), best["complexity"], slow.incremental[:, None], everyone)[:, 0]
    imputed = together @ (online[:, 1] * (1 - tv)) / (together @ online.sum(1))
    share_of_d1 = (estimate.shares[:, INCREMENTAL] - own) / (imputed - own)
    assert best["D1"] > 0
    assert np.average(share_of_d1, weights=cells.population) == pytest.approx(best["D1"])


@pytest.mark.parametrize("data_sets", [("D2", "D3"), ("D1",), ALL])
def test_it_borrows_little_when_the_assumptions_fail(data_sets):
    data = campaign(shares=true_shares(dependence=3.0), bias=2.5, sizes=(20_000, 100_000))
    assert fit(data, *data_sets).working.weights["D0"] >= 0.9


def test_it_borrows_when_the_assumptions_hold():
    rare = true_shares(online=-4.0, tv=1.0)
    assert np.mean([fit(campaign(shares=rare, seed=seed)).working.weights["D0"] for seed in range(8)]) < 0.7


def test_without_an_online_panel_only_d2_is_borrowed():
    data = campaign(sizes=(3000, 0))
    estimate = fit(data, *ALL)
    assert estimate.working.surface.select(pl.col("D1", "D3").max()).row(0) == (0, 0)
    assert estimate.shares == pytest.approx(fit(data, "D2").shares)


def test_resampling_the_online_panel_changes_only_the_errors_that_depend_on_it(weighted):
    whole, resampled = (fit(weighted, *ALL, resample_online=choice).working.surface for choice in (False, True))
    both = whole.join(resampled, on=whole.columns[:-1])
    same = np.isclose(both["error"], both["error_right"], rtol=1e-12, atol=0)
    assert same.tolist() == (both["D1"] + both["D3"] == 0).to_list()


def test_segments_divide_the_population_and_carry_its_estimates(weighted):
    estimate = fit(weighted)
    segments, cells = estimate.working.segments, weighted.cells
    assert segments.height == estimate.working.surface.sort("error")["leaves"][0]
    assert segments.select(pl.col("population", "panelists").sum()).row(0) == (cells.population.sum(), 1500)
    assert segments["population"].dot(segments["incremental"]) == pytest.approx(
        cells.population @ estimate.shares[:, INCREMENTAL]
    )


def test_a_planted_segment_is_named():
    cells = campaign().cells
    names = [
        ("age", ("18-24", "25-34", "35-44", "45-54", "55+")),
        ("employed", ("no", "yes")),
        ("region", tuple("ABC")),
    ]
    named = tuple(
        replace(d, name=name, levels=levels) for d, (name, levels) in zip(cells.demographics, names, strict=True)
    )
    planted = (cells.codes[:, 0] < 2) & (cells.codes[:, 1] == 0)
    data = campaign(replace(cells, demographics=named), np.eye(4)[np.where(planted, INCREMENTAL, 1)])
    assert fit(data).working.segments.row(0) == ("age 18-34, not employed", 6000, planted[data.panel.cell].sum(), 1)


@pytest.mark.parametrize(
    ("name", "levels", "ordered", "kept", "words"),
    [
        ("age", "18-24|25-34|35-54|55+", True, [2, 3], "age 35+"),
        ("age", "18|19|20|21", True, [0, 1, 2], "age 18-20"),
        ("age", "under 20|21-30|over 30", True, [0, 1], "age under 20 to 21-30"),
        ("age", "under 20|21-30|over 30", True, [2], "age over 30"),
        ("employed", "0|1", False, [1], "employed"),
        ("employed", "False|True", False, [0], "not employed"),
        ("Gender", "0|1", False, [0], "Gender 0"),
        ("region", "east|north|south", False, [0, 2], "region east or south"),
        ("state", "A|B|C|D|E|F", False, [0, 2, 3, 5], "state other than B or E"),
        ("state", "A|B", False, [0, 1], "everyone"),
    ],
)
def test_segments_are_put_in_words(name, levels, ordered, kept, words):
    levels = tuple(levels.split("|"))
    places = np.arange(len(levels))
    assert segment_in_words([Demographic(name, levels, ordered, places)], [np.isin(places, kept)]) == words


def test_options_that_mean_the_same_are_equal():
    assert ak.DeirOptions(["d3", "D0", "D2", "D3"]) == ak.DeirOptions()
    assert ak.DeirOptions("D1").data_sets == ("D1",)


@pytest.mark.parametrize("options", [{"data_sets": ["D4"]}, {"data_sets": 2}, {"resample_online": "no"}])
def test_bad_options_are_refused_by_name(options):
    with pytest.raises(ak.InputError, match=f"{next(iter(options))} cannot be"):
        ak.DeirOptions(**options)


def test_naming_a_variant_loads_no_compiler():
    code = "import sys, audiencekit; audiencekit.DeirOptions(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
