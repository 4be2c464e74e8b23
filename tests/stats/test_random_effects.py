import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from audiencekit.stats.joint import experience
from audiencekit.stats.joint.experience import Experience
from audiencekit.stats.random_effects import SPREADS, Ensemble, RandomEffects, log_prior

VAGUE = 1e3


def test_the_next_posterior_is_that_of_the_whole_joint_normal(monkeypatch):
    monkeypatch.setattr(experience, "ESCAPE", 0.0)
    estimates, error, correlation, scale = np.array([0.3, 0.1, 0.45, 0.2, 0.28, 0.5]), 0.1, 0.3, 0.2
    past = RandomEffects.of(estimates[:-1, None], np.full((5, 1), error), correlation, scale)
    mean, variance, _ = Experience(past, correlation, {}).posterior(estimates[-1], error**2)

    found = []
    for spread, prior in zip(scale * SPREADS, np.exp(log_prior(5)), strict=True):
        truths = VAGUE + spread**2 * np.eye(6)
        seen = truths + error**2 * (correlation + (1 - correlation) * np.eye(6))
        gain = np.linalg.solve(seen, truths[-1])
        weight = prior * multivariate_normal(cov=seen).pdf(estimates)
        found.append((weight, gain @ estimates, truths[-1, -1] - gain @ truths[-1]))
    weights, means, variances = np.array(found).T
    expected = np.average(means, weights=weights)
    assert mean == pytest.approx(expected, abs=1e-3)
    assert variance == pytest.approx(np.average(variances + (means - expected) ** 2, weights=weights), rel=0.01)


def test_a_shared_error_does_not_average_away():
    many = RandomEffects.of(np.zeros((1000, 1)), np.full((1000, 1), 0.1), 0.25, 0.2)
    assert np.sqrt(many.centre_variance[0]) == pytest.approx(0.05, rel=0.01)


def test_quartiles_are_those_of_the_true_values_and_not_of_their_estimates():
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.7, 1.3, 3000)
    found = Ensemble.of(rng.normal(2, 1, 3000) + rng.normal(0, errors), errors, 0.0, 1.0)
    shares = np.array([0.25, 0.5, 0.75])
    assert found.quantiles(shares) == pytest.approx(norm(2, 1).ppf(shares), abs=0.1)


def test_precise_estimates_keep_their_own_shape():
    values = np.r_[np.linspace(0, 1, 80), np.linspace(9, 10, 20)]
    found = Ensemble.of(values, np.full(100, 0.02), 0.0, 1.0)
    assert found.quantiles(np.array([0.25, 0.75])) == pytest.approx(np.quantile(values, [0.25, 0.75]), abs=0.03)
    assert found.share_below(np.array([-5, 5, 20.0])) == pytest.approx([0, 0.8, 1], abs=0.01)
