"""The logit mixed model's algebra, against dense and slow computations."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import betaincinv, expit

from audiencekit.stats.logit import design as design_module
from audiencekit.stats.logit import gaussian, mode
from audiencekit.stats.logit.arms import Arms, logistic
from audiencekit.stats.logit.clusters import design_effect, sandwich
from audiencekit.stats.logit.design import Block, Factor, Kind, build_design
from audiencekit.stats.logit.gaussian import Columns, cell_evidence, covariance_root
from audiencekit.stats.logit.mixture import mix_over_scales, shift_evidence
from audiencekit.stats.logit.posterior import fit_logit
from audiencekit.stats.logit.prior import CONSTANTS, SCALES, scale_prior, sizeable_shift, small_shift
from audiencekit.stats.logit.variation import most_varying

LEVELS = (5, 3, 4)
CODES = np.indices(LEVELS).reshape(3, -1).T
CELLS = len(CODES)
WEIGHT = np.random.default_rng(0).uniform(1, 3, CELLS)
FACTORS = [Factor(CODES[:, 0], 5, np.array([0.0, 1, 2, 4, 8])), Factor(CODES[:, 1], 3), Factor(CODES[:, 2], 4)]
DESIGN = build_design(FACTORS, WEIGHT)
COLUMNS = Columns(DESIGN.matrix, sum(block.size for block in DESIGN.main_blocks))
BASES = DESIGN.matrix.shape[1]
SIZE = BASES + COLUMNS.shifts
LOADING = np.array([[1, -0.3], [1, 0.7]])


def simulated(shift=0.4, trials=80, seed=1):
    rng = np.random.default_rng(seed)
    base = 0.3 * CODES[:, 0] - 0.4 * (CODES[:, 1] == 1) - 1 + rng.normal(0, 0.15, CELLS)
    counts = np.full((2, CELLS), trials)
    events = rng.binomial(counts, expit(base + LOADING[:, 1:] * shift))
    return Arms(counts.astype(float), events.astype(float), LOADING)


def dense_rows():
    """One row for each arm and cell, and a column for every coefficient and every cell's own two terms."""
    base, shift, own = DESIGN.matrix, DESIGN.matrix[:, : COLUMNS.shifts], np.eye(CELLS)
    return np.vstack([np.hstack([base, part * shift, own, part * own]) for part in LOADING[:, 1]])


def all_variances(deviations, own_variance):
    return np.concatenate([deviations**2, np.repeat(own_variance, CELLS)])


def test_main_effects_are_centred_so_that_the_constant_is_the_average():
    assert_allclose(WEIGHT @ DESIGN.matrix[:, 1 : COLUMNS.shifts], 0, atol=1e-10)


def test_the_columns_span_every_main_effect_and_pair():
    pairs = [CODES[:, a] * 10 + CODES[:, b] for a, b in ((0, 1), (0, 2), (1, 2))]
    indicators = np.hstack([pair[:, None] == np.unique(pair) for pair in pairs]).astype(float)
    assert_allclose(DESIGN.matrix @ np.linalg.lstsq(DESIGN.matrix, indicators)[0], indicators, atol=1e-9)
    assert np.linalg.matrix_rank(indicators) == BASES


def test_unordered_levels_are_exchangeable():
    columns = build_design([Factor(np.arange(4), 4)], np.ones(4)).matrix[:, 1:]
    assert_allclose(columns @ columns.T, (np.eye(4) - 1 / 4) * 4 / 3, atol=1e-12)


def test_the_widest_pairs_are_the_ones_left_out():
    rng = np.random.default_rng(0)
    factors = [Factor(rng.integers(levels, size=200), levels) for levels in (50, 40, 2)]
    pairs = [block for block in build_design(factors, np.ones(200)).blocks if block.kind == Kind.PAIR]
    assert {block.factors for block in pairs} == {(0, 2), (1, 2)}
    assert sum(block.size for block in pairs) <= design_module.PAIR_COLUMNS


def test_removing_the_cells_own_terms_gives_the_dense_posterior(monkeypatch):
    monkeypatch.setattr(gaussian, "CHUNK", 7)
    rng = np.random.default_rng(2)
    weight = rng.uniform(0, 30, (2, CELLS)) * (rng.random((2, CELLS)) < 0.8)
    information, deviations = weight * rng.normal(size=(2, CELLS)), rng.uniform(0.1, 1, SIZE)
    own_variance, rows = np.array([0.2, 0.05]), dense_rows()
    covariance = np.linalg.inv(rows.T * weight.ravel() @ rows + np.diag(1 / all_variances(deviations, own_variance)))
    mean = covariance @ rows.T @ information.ravel()

    evidence = cell_evidence(weight, information, LOADING, own_variance)
    root = covariance_root(COLUMNS.precision(evidence.precision), deviations**2)
    coefficients = root @ root.T @ COLUMNS.information(evidence.information)
    assert_allclose(coefficients, mean[:SIZE], atol=1e-9)
    assert_allclose(evidence.own_terms(COLUMNS.fitted(coefficients)).ravel(), mean[SIZE:], atol=1e-9)
    carried, own = evidence.in_arms(LOADING)
    by_cell = own + np.einsum("aic,ijc,bjc->abc", carried, COLUMNS.covariances(root @ root.T), carried)
    expected = np.einsum("acbc->abc", (rows @ covariance @ rows.T).reshape(2, CELLS, 2, CELLS))
    assert_allclose(by_cell, expected, atol=1e-9)


def test_the_mode_is_the_one_that_a_general_optimiser_finds(monkeypatch):
    monkeypatch.setattr(mode, "TOLERANCE", 1e-6)
    arms, rows = simulated(), dense_rows()
    found = mode.find_mode(COLUMNS, DESIGN.blocks, DESIGN.main_blocks, arms)
    scaled = rows * np.sqrt(all_variances(found.deviations, found.own_variance))
    trials, events = arms.trials.ravel(), arms.events.ravel()

    def loss(standard):
        odds = scaled @ standard
        value = trials @ np.logaddexp(0, odds) - events @ odds + standard @ standard / 2
        return value, (trials * expit(odds) - events) @ scaled + standard

    best = minimize(loss, np.zeros(scaled.shape[1]), jac=True, method="BFGS").x
    assert_allclose(found.log_odds.ravel(), scaled @ best, atol=1e-4)


def test_the_deviations_maximise_the_dense_marginal_posterior(monkeypatch):
    monkeypatch.setattr(mode, "TOLERANCE", 1e-4)
    arms, rows, own = simulated(), dense_rows(), Block(Kind.CELL, (), 0)
    found = mode.find_mode(COLUMNS, DESIGN.blocks, DESIGN.main_blocks, arms)
    blocks = (*DESIGN.blocks, own, *DESIGN.main_blocks, own)
    prior = scale_prior((*DESIGN.blocks, own), (*DESIGN.main_blocks, own), constant=1.0)
    sizes = np.array([block.size for block in blocks])
    block_of = np.concatenate([np.repeat(np.arange(len(sizes)), sizes), np.repeat(np.flatnonzero(sizes == 0), CELLS)])
    chance = expit(found.log_odds)
    weight = (arms.trials * chance * (1 - chance)).ravel()
    working = found.log_odds.ravel() + (arms.events - arms.trials * chance).ravel() / weight

    def deviations(causes):
        return np.sqrt(prior.variances(causes))[block_of]

    def loss(causes):
        covariance = rows * deviations(causes) ** 2 @ rows.T + np.diag(1 / weight)
        return (np.linalg.slogdet(covariance)[1] + working @ np.linalg.solve(covariance, working) + causes @ causes) / 2

    best = minimize(loss, np.zeros(prior.loadings.shape[1]), method="L-BFGS-B", options={"eps": 1e-6}).x
    # The cells' own degrees of freedom are approximated, so the match is close but not exact.
    assert_allclose(np.sqrt(all_variances(found.deviations, found.own_variance)), deviations(best), rtol=0.1)


@pytest.mark.parametrize("log_prior", [small_shift(0.02), sizeable_shift(0.75)])
def test_the_mixture_is_the_average_of_a_dense_fit_at_each_point_of_the_grid(log_prior):
    rng = np.random.default_rng(3)
    rows = rng.normal(size=(30, 9)) + 0.5
    precision, information = rows.T @ rows, rows.T @ (rows @ rng.normal(0, 0.3, 9) + rng.normal(size=30))
    base, pattern = rng.uniform(0.2, 2, 5), rng.uniform(0.05, 0.3, 3)
    means, squares, evidence = [], [], []
    for scale in SCALES:
        for constant in CONSTANTS:
            variances = np.concatenate([base, [constant], scale * pattern]) ** 2
            covariance = np.linalg.inv(precision + np.diag(1 / variances))
            means.append(covariance @ information)
            squares.append(covariance + np.outer(means[-1], means[-1]))
            evidence.append((information @ means[-1] + np.linalg.slogdet(covariance)[1] - np.log(variances).sum()) / 2)
    weights = np.exp(np.array(evidence) - max(evidence) + log_prior.ravel())
    mean = np.average(means, 0, weights)

    shift = shift_evidence(precision, information, covariance_root(precision[:5, :5], base**2))
    mixture = mix_over_scales(shift, pattern)
    assert_allclose(mixture.weights(log_prior).ravel(), weights / weights.sum(), atol=1e-10)
    assert_allclose(mixture.mean(mixture.weights(log_prior)), mean, atol=1e-10)
    draws = mixture.draw(mixture.weights(log_prior), rng, 100_000)
    assert_allclose(draws.mean(1), mean, atol=1e-4)
    assert_allclose(np.cov(draws), np.average(squares, 0, weights) - np.outer(mean, mean), atol=1e-3)


def test_draws_of_the_log_odds_have_the_dense_posterior_covariance():
    # Large differences between cells make their own terms matter.
    arms, rng = simulated(), np.random.default_rng(4)
    arms = replace(arms, events=rng.binomial(80, expit(rng.normal(0, 0.6, (2, CELLS)))).astype(float))
    found, posterior = (
        mode.find_mode(COLUMNS, DESIGN.blocks, DESIGN.main_blocks, arms),
        fit_logit(DESIGN, DESIGN.main_blocks, arms),
    )
    rows, chance = dense_rows(), expit(found.log_odds)
    weight = (arms.trials * chance * (1 - chance)).ravel()
    precision = rows.T * weight @ rows + np.diag(1 / all_variances(found.deviations, found.own_variance))
    sample = posterior.sample((posterior.root @ rng.normal(size=(SIZE, 40_000))).astype(np.float32), rng)
    chances = np.vstack([sample.chances(np.arange(CELLS), arm) for arm in range(2)])
    assert_allclose(np.cov(np.log(chances / (1 - chances))), rows @ np.linalg.solve(precision, rows.T), atol=0.002)


@pytest.mark.parametrize("events", [3, 10, 200])
def test_one_rare_rate_is_close_to_its_exact_jeffreys_posterior(events):
    design, rng = build_design([], np.ones(1)), np.random.default_rng(5)
    arms = Arms.from_counts(np.array([[5000.0], [0]]), np.array([[events], [0.0]]), centre=0)
    posterior = fit_logit(design, design.blocks, arms)
    weights = posterior.mixture.weights(small_shift(0.02))
    draws = posterior.sample(posterior.mixture.draw(weights, rng, 40_000), rng).chances(np.arange(1), 0)
    assert posterior.chances(weights)[0, 0] == pytest.approx((events + 0.5) / 5001, rel=0.03)
    exact = betaincinv(events + 0.5, 5000.5 - events, [0.025, 0.975])
    assert_allclose(np.quantile(draws, [0.025, 0.975]), exact, atol=0.8 / 5000)


def test_the_logistic_function_matches_scipy_and_never_overflows():
    log_odds = np.array([-1e4, -30, -1, 0, 2, 1e4])
    assert_allclose(logistic(log_odds), expit(log_odds), atol=1e-30)
    assert_allclose(logistic(log_odds.astype(np.float32)), expit(log_odds), rtol=1e-6, atol=1e-30)


def test_copies_in_a_cluster_have_a_design_effect_of_their_number():
    residual = np.repeat(np.random.default_rng(6).normal(size=50), 3)
    assert design_effect(residual, np.arange(150) // 3) == pytest.approx(3)
    assert design_effect(residual, np.arange(150)) == pytest.approx(1)


def test_the_sandwich_gives_the_covariance_of_the_dense_formula():
    rng, posterior = np.random.default_rng(7), fit_logit(DESIGN, DESIGN.main_blocks, simulated())
    cell, arm, cluster = rng.integers(CELLS, size=9600), rng.integers(2, size=9600), np.arange(9600) // 2
    residual = rng.normal(0, 0.2, 4800)[cluster]
    scores = dense_rows()[arm * CELLS + cell, :SIZE] * residual[:, None]
    together, covariance = scores.reshape(4800, 2, -1).sum(1), posterior.root @ posterior.root.T
    expected = covariance + covariance @ (together.T @ together - 2 * scores.T @ scores) @ covariance
    # Mirrored columns of the root have exactly its covariance.
    draws = np.hstack([posterior.root, -posterior.root]).astype(np.float32)
    found = sandwich(posterior, draws, cell=cell, arm=arm, cluster=cluster, residual=residual, assumed=np.full(9600, 2))
    assert_allclose(found @ found.T / 2, expected, atol=1e-6)


def test_the_score_test_names_the_factor_that_the_shift_varies_by():
    arms = simulated(shift=0.5 * (CODES[:, 2] == 3), trials=300)
    block, p_value = most_varying(fit_logit(DESIGN, DESIGN.main_blocks, arms))
    assert block.factors == (2,)
    assert p_value < 0.001


def test_the_score_test_keeps_its_size_when_the_shift_is_constant():
    p_values = [most_varying(fit_logit(DESIGN, DESIGN.main_blocks, simulated(seed=seed)))[1] for seed in range(100)]
    assert 2 <= np.sum(np.array(p_values) < 0.1) <= 16
