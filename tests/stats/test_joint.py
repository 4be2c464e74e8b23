"""The joint model's algebra, against dense and slow computations."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import betaincinv, chdtrc, logit, logsumexp, softmax

from audiencekit.stats.joint import gaussian, mode, posterior
from audiencekit.stats.joint.clusters import Scores, design_effects
from audiencekit.stats.joint.dependence import fit_pairs, fit_pooled
from audiencekit.stats.joint.design import PAIR_COLUMNS, Factor, Kind, build_design
from audiencekit.stats.joint.experience import informed
from audiencekit.stats.joint.margins import fit_margins
from audiencekit.stats.joint.mode import Expansion, Mode, find_mode
from audiencekit.stats.joint.model import fit_joint
from audiencekit.stats.joint.posterior import Posterior
from audiencekit.stats.joint.prior import Belief, scale_prior
from audiencekit.stats.joint.tables import bits, indicators, raked, regression, subsets
from audiencekit.stats.joint.tallies import Tally
from audiencekit.stats.joint.variation import chi_square_tail, most_varying

CODES = np.indices((5, 3, 4)).reshape(3, -1).T
CELLS = len(CODES)
WEIGHT = np.random.default_rng(0).uniform(1, 3, CELLS)
FACTORS = [Factor(CODES[:, 0], 5, np.array([0.0, 1, 2, 4, 8])), Factor(CODES[:, 1], 3), Factor(CODES[:, 2], 4)]
DESIGN = build_design(FACTORS, WEIGHT, 1000)
WIDTH = DESIGN.matrix.shape[1]
EVERY_CELL = np.ones(CELLS, bool)
UNINFORMED = partial(informed, factors=[], measured=[])
GUESS = Belief(0.0, 0.1)


def tally(counts, variables=None):
    counts = np.asarray(counts, float)
    return Tally(variables or tuple(range(counts.shape[1].bit_length() - 1)), counts, counts.sum(0), counts.sum(0))


def simulated(shift=0.4, trials=80, seed=1):
    """Two dependent variables, and a sample of the second whose log odds are shifted."""
    rng = np.random.default_rng(seed)
    second = 0.3 * CODES[:, 0] - 0.4 * (CODES[:, 1] == 1) - 1 + rng.normal(0, 0.15, CELLS)
    tables = softmax(np.column_stack([0 * second, 0.2 * CODES[:, 2], second, second + 0.2 * CODES[:, 2] + 0.8]), 1)
    odds = tables[:, 2:].sum(1) / tables[:, :2].sum(1) * np.exp(shift)
    events = rng.binomial(trials, odds / (1 + odds))
    return tally(rng.multinomial(trials, tables)), tally(np.column_stack([trials - events, events]), (1,))


class Linear:
    """A Gaussian likelihood for three predictors, as a Posterior and as one dense regression."""

    def __init__(self):
        rng = np.random.default_rng(2)
        roots = rng.normal(0, 2, (CELLS, 3, 3)) * (rng.random((CELLS, 1, 1)) < 0.8)
        self.weight = roots @ roots.mT
        self.information = np.einsum("cij,cj->ci", self.weight, rng.normal(0, 0.5, (CELLS, 3)))
        variance, own = rng.uniform(0.01, 0.2, (3, WIDTH)), np.array([0.2, 0.05, 0.1])
        expansion = Expansion(np.zeros((CELLS, 3)), self.weight, self.information)
        self.posterior = Posterior(DESIGN, EVERY_CELL, Mode.of(DESIGN.matrix, expansion, variance, own, np.ones(3)), ())
        self.mean, self.covariance, _ = self.dense(variance, own)

    def dense(self, variance, own):
        """The mean and covariance of the predictors (predictor by predictor), and the log marginal likelihood."""
        rows = np.kron(np.eye(3), DESIGN.matrix)
        prior = rows * variance.ravel() @ rows.T + np.diag(np.repeat(own, CELLS))
        precision = np.einsum("cij,cd->icjd", self.weight, np.eye(CELLS)).reshape(3 * CELLS, -1)
        spread, information = np.eye(3 * CELLS) + prior @ precision, self.information.T.ravel()
        covariance = np.linalg.solve(spread, prior)
        mean = covariance @ information
        return mean, covariance, (information @ mean - np.linalg.slogdet(spread)[1]) / 2

    def likelihood(self, predictors):
        return self.weight, self.information - np.einsum("cij,cj->ci", self.weight, predictors)


def test_main_effects_are_centred_so_that_the_constant_is_the_average():
    assert_allclose(WEIGHT @ DESIGN.mains(1000).matrix[:, 1:], 0, atol=1e-10)


def test_the_columns_span_every_main_effect_and_pair():
    pairs = [CODES[:, a] * 10 + CODES[:, b] for a, b in ((0, 1), (0, 2), (1, 2))]
    indicators = np.hstack([pair[:, None] == np.unique(pair) for pair in pairs]).astype(float)
    assert_allclose(DESIGN.matrix @ np.linalg.lstsq(DESIGN.matrix, indicators)[0], indicators, atol=1e-9)
    assert np.linalg.matrix_rank(indicators) == WIDTH


def test_unordered_levels_are_exchangeable():
    columns = build_design([Factor(np.arange(4), 4)], np.ones(4), 1000).matrix[:, 1:]
    assert_allclose(columns @ columns.T, (np.eye(4) - 1 / 4) * 4 / 3, atol=1e-12)


def test_the_widest_pairs_are_the_ones_left_out():
    rng = np.random.default_rng(0)
    factors = [Factor(rng.integers(levels, size=200), levels) for levels in (50, 40, 2)]
    pairs = [block for block in build_design(factors, np.ones(200), 1000).blocks if block.kind == Kind.PAIR]
    assert {block.factors for block in pairs} == {(0, 2), (1, 2)}
    assert sum(block.size for block in pairs) <= PAIR_COLUMNS


def test_removing_the_cells_own_terms_gives_the_dense_posterior(monkeypatch):
    monkeypatch.setattr(gaussian, "CHUNK", 7)
    linear, gradient = Linear(), np.random.default_rng(3).normal(size=(CELLS, 3))
    fitted = linear.posterior.trusting()
    assert_allclose(linear.posterior.predictors(fitted.mean).T.ravel(), linear.mean, atol=1e-9)
    expected = gradient.T.ravel() @ linear.covariance @ gradient.T.ravel()
    assert linear.posterior.standard_error(fitted, gradient) ** 2 == pytest.approx(expected)


def test_draws_of_sums_over_cells_have_the_dense_covariance(monkeypatch):
    monkeypatch.setattr(posterior, "DRAWS", 40_000)
    linear, rng = Linear(), np.random.default_rng(4)
    cells, slopes = np.array([0, 1, 2, 9, 2, 40]), rng.normal(size=(6, 1, 2))
    deviations = linear.posterior.deviations(linear.posterior.trusting(), 2, rng)
    draws = deviations.summed(cells, slopes, np.array([0, 1, 4]))[:, 0]
    weights = np.zeros((3, 3, CELLS))
    weights[[0, 1, 1, 1, 2, 2], :2, cells] = slopes[:, 0]
    expected = weights.reshape(3, -1) @ linear.covariance @ weights.reshape(3, -1).T
    assert_allclose(np.cov(draws), expected, atol=0.04 * expected.max())


def test_the_sizes_of_the_blocks_maximise_the_dense_marginal_posterior(monkeypatch):
    monkeypatch.setattr(mode, "SCALE_TOLERANCE", 1e-3)
    linear, prior = Linear(), scale_prior(DESIGN.blocks, [1.0] * 3, np.empty(0))
    found = find_mode(DESIGN.matrix, DESIGN.sizes, prior, linear.likelihood, np.zeros((CELLS, 3)))
    variances = np.column_stack([found.variance[:, np.cumsum(DESIGN.sizes) - 1], found.evidence.own_variance])
    causes = np.linalg.lstsq(prior.loadings, (np.log(variances - prior.floor) / 2 - prior.centre).ravel())[0]

    def height(causes):
        variances = prior.variances(causes, np.zeros(3))
        return linear.dense(np.repeat(variances[:, :-1], DESIGN.sizes, 1), variances[:, -1])[2] - causes @ causes / 2

    nearby = [height(causes + step) for step in np.random.default_rng(0).normal(0, 0.15, (20, len(causes)))]
    assert height(causes) > max(height(0 * causes), *nearby)


@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_raking_is_iterative_proportional_fitting(count):
    rng = np.random.default_rng(count)
    log_tables, chances = rng.normal(0, 1.5, (4, 2**count)), rng.uniform(0.01, 0.95, (4, count))
    expected = softmax(log_tables, 1)
    for _ in range(300):
        for has, chance in zip(bits(count).T, chances.T[:, :, None], strict=True):
            now = expected @ has[:, None]
            expected *= np.where(has, chance / now, (1 - chance) / (1 - now))
    assert_allclose(raked(log_tables, logit(chances), 1e-9)[0], expected, atol=1e-8)


@pytest.mark.parametrize("count", [2, 4, 8])
def test_the_interactions_regression_is_weighted_least_squares(count):
    rng = np.random.default_rng(count)
    table, shape = rng.dirichlet(np.ones(2**count)), rng.normal(size=(2**count, 2))
    root = np.sqrt(table)[:, None]
    columns = root * np.column_stack([np.ones(2**count), bits(count)])
    values = root * np.column_stack([shape, indicators(count, subsets(count, 2))])
    coefficients = np.linalg.lstsq(columns, values)[0]
    left = values - columns @ coefficients
    slope, covariance = regression(table[None], shape)
    assert_allclose(slope[0], coefficients[1:].T, atol=1e-9)
    assert_allclose(covariance[0], left.T @ left, atol=1e-9)


def test_the_margins_are_the_maximum_likelihood_ones():
    """The trusted sample's second variable should follow its first, which a second sample measures without bias."""
    joint, alone = np.array([5000.0, 700, 900, 3400]), np.array([17_000.0, 13_000])

    def loss(terms):
        log_table = np.array([0, *terms]) - logsumexp([0, *terms])
        return -(joint @ log_table + alone @ logsumexp(log_table.reshape(2, 2), 0)) / 1e4

    expected = softmax([0, *minimize(loss, np.zeros(3), tol=1e-9).x])
    # So many like cells that their own terms average out.
    samples = tally(np.tile(joint / 500, (500, 1))), [tally(np.tile(alone / 500, (500, 1)), (0,))]
    found = fit_joint(
        [], np.ones(500), *samples, shifts=[replace(GUESS, spread=1e-9)], ratios=[replace(GUESS, spread=10)], rng=None
    ).tables
    assert np.abs(joint / joint.sum() - expected).max() > 0.01
    assert_allclose(found.mean(0), expected, atol=0.001)


def test_a_common_odds_ratio_is_the_mantel_haenszel_one():
    trusted, _ = simulated(trials=400)
    margins, mixing = fit_margins(DESIGN, trusted, [], [], UNINFORMED)
    pairs = fit_pairs(
        DESIGN.mains(100), trusted, margins.predictors(), fit_pooled(trusted, mixing), [GUESS], UNINFORMED
    )
    neither, first, second, both = trusted.counts.T
    assert pairs.at_peak.mode.constants()[0][0] == pytest.approx(np.log(neither @ both / (first @ second)), abs=0.02)


@pytest.mark.parametrize("events", [0, 2, 10, 100])
def test_one_rare_rate_is_close_to_its_exact_jeffreys_posterior(events):
    one, rng = np.zeros(1, int), np.random.default_rng(5)
    joint = fit_joint([], np.ones(1), tally([[5000 - events, events]]), [], shifts=[], ratios=[], rng=rng)
    draws = joint.draws.means(one, one, np.ones(1), np.arange(2))[0, 1]
    assert joint.tables[0, 1] == pytest.approx((events + 0.5) / 5001, rel=0.2 if events == 0 else 0.04)
    exact = betaincinv(events + 0.5, 5000.5 - events, [0.025, 0.975])
    assert_allclose(np.quantile(draws, [0.025, 0.975]), exact, atol=0.5 * np.sqrt(events + 1) / 5000)


def test_copies_in_a_cluster_have_a_design_effect_of_their_number():
    residuals = np.repeat(np.random.default_rng(6).normal(size=(50, 1)), 3, axis=0)
    assert design_effects(residuals, np.arange(150) // 3) == pytest.approx([3])
    assert design_effects(residuals, np.arange(150)) == pytest.approx([1])


def test_the_sandwich_gives_the_covariance_of_the_dense_formula():
    rng, root = np.random.default_rng(7), Linear().posterior.trusting().root
    cell, cluster = rng.integers(CELLS, size=9600), np.arange(9600) // 2
    values = rng.normal(0, 0.02, (4800, 2))[cluster]
    scores = np.hstack([DESIGN.matrix[cell] * column[:, None] for column in (*values.T, np.zeros(9600))])
    together, covariance = scores.reshape(4800, 2, -1).sum(1), root @ root.T
    expected = covariance + covariance @ (together.T @ together - 2 * scores.T @ scores) @ covariance
    found = Scores(DESIGN.matrix, cell, cluster, values, np.full(2, 2.0)).sandwich(root)
    assert np.abs(expected - covariance).max() > 1e-3
    assert_allclose(found @ found.T, expected, atol=1e-9)


def varying(**options):
    trusted, biased = simulated(**options)
    return most_varying(fit_margins(DESIGN, trusted, [biased], [GUESS], UNINFORMED)[0].at_peak)[0]


def test_the_score_test_names_the_factor_that_the_shift_varies_by():
    block, p_value = varying(shift=0.5 * (CODES[:, 2] == 3), trials=300)
    assert block.factors == (2,)
    assert p_value < 0.001


def test_the_score_test_keeps_its_size_when_the_shift_is_constant():
    assert 2 <= sum(varying(seed=seed)[1] < 0.1 for seed in range(100)) <= 16


@pytest.mark.parametrize("freedom", [1, 2, 3, 8, 59, 400])
def test_the_chi_square_tail_is_scipys(freedom):
    values = [0, 1e-9, 0.5, 3.84, 40, 420, 1200, 1e5]
    assert_allclose([chi_square_tail(freedom, x) for x in values], chdtrc(freedom, values), rtol=1e-10, atol=1e-300)


@pytest.mark.parametrize("size", [1, 36, 37, 301])
def test_the_covariance_root_is_the_inverse_of_the_cholesky_factor(size):
    rows = np.random.default_rng(size).normal(size=(size // 2, size)) * np.geomspace(0.01, 300, size)
    precision, variance = rows.T @ rows, np.geomspace(1e-4, 100, size)
    expected = np.linalg.inv(np.linalg.cholesky(precision + np.diag(1 / variance), upper=True))
    assert_allclose(gaussian.covariance_root(precision, variance), expected, rtol=1e-6, atol=1e-7)
    with pytest.raises(np.linalg.LinAlgError):
        gaussian.covariance_root(precision - np.diag(1e12 * (np.arange(size) == size - 1)), variance)
