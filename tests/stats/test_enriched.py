import numpy as np
import pytest
from scipy import sparse

from audiencekit.stats.enriched import (
    Sample,
    cross_validated_penalty,
    enrich,
    first_redundant_column,
    leave_one_out_error,
    plug_in_penalty,
)


def sample(design, outcome, weight=None):
    return Sample(sparse.csr_array(design), outcome, np.ones(len(outcome)) if weight is None else weight)


def designs(rng, rows=(40, 150), columns=5):
    """The large sample's predictors are spread differently, so the directions borrow unequally."""
    small, large = (rng.normal(size=(size, columns)) for size in rows)
    large *= np.geomspace(0.3, 3, columns)
    small[:, 0] = large[:, 0] = 1
    return small, large


def samples(seed=0, weighted=False):
    rng = np.random.default_rng(seed)
    found = []
    for design, slope in zip(designs(rng), (1.0, 1.2), strict=True):
        weight = rng.lognormal(0, 0.6 * weighted, len(design))
        found.append(sample(design, design.sum(1) * slope + rng.normal(size=len(design)), weight / weight.mean()))
    return found


def direct_solve(small, large, penalty, tau, without=None):
    """Equation 3 as one stacked least-squares problem in β and γ."""
    root_s, root_b = np.sqrt(small.weight), np.sqrt(tau * large.weight)
    xs, xb = small.design.toarray() * root_s[:, None], large.design.toarray() * root_b[:, None]
    stacked = np.block([[xs, 0 * xs], [xb, xb], [0 * xs, np.sqrt(penalty) * xs]])
    target = np.concatenate([small.outcome * root_s, large.outcome * root_b, np.zeros(len(xs))])
    kept = np.arange(len(target)) != without
    return np.linalg.lstsq(stacked[kept], target[kept])[0][: xs.shape[1]]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("tau", [1.0, 0.3])
@pytest.mark.parametrize("penalty", [0.0, 0.01, 1.0, 50.0])
def test_equation_3_matches_a_direct_least_squares_solve(penalty, tau, weighted):
    small, large = samples(weighted=weighted)
    np.testing.assert_allclose(
        enrich(small, large).coefficients(penalty, tau), direct_solve(small, large, penalty, tau)
    )


def test_no_penalty_gives_the_small_sample_and_an_endless_one_gives_pooling():
    small, large = samples()
    fits = enrich(small, large)
    alone = np.linalg.lstsq(small.design.toarray(), small.outcome)[0]
    pooled = np.linalg.lstsq(sparse.vstack([small.design, large.design]).toarray(), np.r_[small.outcome, large.outcome])
    np.testing.assert_allclose(fits.coefficients(0, 1), alone)
    np.testing.assert_allclose(fits.coefficients(1e9, 1), pooled[0], rtol=1e-7)
    np.testing.assert_allclose(fits.coefficients(np.inf, 1), pooled[0])


def test_the_large_sample_may_lack_a_predictor():
    small, large = samples()
    large = sample(large.design.toarray() * [1, 1, 0, 1, 1], large.outcome)
    fits = enrich(small, large)
    np.testing.assert_allclose(fits.coefficients(2, 1), direct_solve(small, large, 2, 1))
    assert fits.known_in_large(np.eye(5)).tolist() == [True, True, False, True, True]


def test_leave_one_out_error_matches_refitting_without_each_row():
    small, large = samples(weighted=True)
    fits, rows = enrich(small, large), small.design.toarray()
    error = leave_one_out_error(fits, small, 0.5)
    for penalty in (0.0, 0.7, 30.0):
        predicted = [row @ direct_solve(small, large, penalty, 0.5, without=k) for k, row in enumerate(rows)]
        assert error(penalty) == pytest.approx(small.weight @ (small.outcome - predicted) ** 2)
    least = min(error(penalty) for penalty in np.geomspace(1e-4, 1e4, 500))
    assert error(cross_validated_penalty(fits, small, 0.5)) <= least * (1 + 1e-7)


def test_the_risk_formula_matches_simulation():
    rng = np.random.default_rng(3)
    xs, xb = designs(rng)
    weight, gamma = np.resize([0.4, 1.6], len(xs)), np.full(5, 0.15)
    losses, risks = [], []
    for _ in range(500):
        small = sample(xs, rng.normal(size=len(xs)), weight)
        fits = enrich(small, sample(xb, xb @ gamma + 2 * rng.normal(size=len(xb))))
        losses.append(weight @ (xs @ fits.coefficients(0.8, 1)) ** 2)
        risks.append(fits.risk(fits.borrowed(0.8, 1), np.linalg.solve(fits.basis, gamma)))
    assert np.mean(losses) == pytest.approx(np.mean(risks), abs=3 * np.std(losses) / np.sqrt(len(losses)))


@pytest.mark.parametrize(("bias", "most"), [(0.02, 0.6), (0.25, 0.9), (1.5, 1.0)], ids=["small", "medium", "large"])
def test_with_five_coefficients_the_plug_in_is_no_worse_than_the_small_sample(bias, most):
    rng = np.random.default_rng(4)
    xs, xb = designs(rng)
    losses = []
    for _ in range(100):
        noise, large = rng.normal(size=len(xs)), sample(xb, xb.sum(1) * bias + rng.normal(size=len(xb)))
        # Mirrored noise cancels the Monte Carlo error that would otherwise hide a small gain.
        for sign in (1, -1):
            fits = enrich(sample(xs, sign * noise), large)
            losses.append([np.sum((xs @ fits.coefficients(x, 1)) ** 2) for x in (plug_in_penalty(fits, 1), 0)])
    enriched, alone = np.mean(losses, 0)
    assert enriched <= most * alone


def test_a_column_that_earlier_ones_determine_is_found():
    design = designs(np.random.default_rng(0))[0]
    assert first_redundant_column(sample(design, design[:, 0])) is None
    design[:, 3] = design[:, 1] - 2 * design[:, 2]
    assert first_redundant_column(sample(design, design[:, 0])) == 3
