"""The banded algebra against dense algebra, and the grid against brute force."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression
from scipy.stats import norm

from audiencekit.stats.isotonic import rising
from audiencekit.stats.staggered import pooling
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.linear import AGE_PRECISION, Layout, Normal, Priors, solve
from audiencekit.stats.staggered.slopes import slopes_test

CALENDARS = {
    "weekly": np.arange(14),
    "a skipped week": np.delete(np.arange(15), 6),
    "fortnightly": 2 * np.arange(14),
    "uneven, with two in a week": np.array([0, 0, 1, 3, 4, 4, 9, 10, 11, 12, 17, 18, 19, 20]),
}
AGES = 8


def panel(starts):
    rng = np.random.default_rng(0)
    shape = (1, len(starts), AGES)
    age, terms, reference = np.log(np.arange(1, AGES + 1))[None] - 1, np.zeros((len(starts), 0)), np.zeros(shape[:2])
    layout = Layout(Band(starts, AGES, 1), age, rng.uniform(0.5, 1, shape), terms, reference)
    weight = rng.uniform(5, 10, shape) * (rng.random(shape) > 0.1)
    row, age = np.indices(shape[1:]).reshape(2, -1)
    levels = np.eye(len(starts))[row]
    shocks = np.eye(layout.band.size)[starts[row] + age] * layout.loading.reshape(-1, 1)
    return (
        layout,
        rng.normal(size=shape),
        weight,
        [levels, levels * layout.covariate[0, age, None], shocks, np.eye(AGES)[age]],
    )


@pytest.mark.parametrize("starts", CALENDARS.values(), ids=CALENDARS)
def test_the_banded_solution_is_the_dense_one(starts):
    layout, response, weight, blocks = panel(starts)
    rows = len(starts)
    level = Normal(np.linspace(1, 3, rows)[None], np.linspace(-1, 1, rows)[None])
    terms, reference = np.column_stack([starts / 10, np.sin(starts)]), (np.arange(rows) < 4) / 4
    layout = replace(layout, terms=terms, reference=reference[None])
    found = solve(layout, response, weight, Priors(level, np.array([[4.0]]), np.array([[2.0]]), np.array([[5.0, 6]])))

    x = np.hstack([*blocks, blocks[0] @ terms])
    prior = np.concatenate([level.precision[0], [4] * rows, [2] * layout.band.size, [AGE_PRECISION] * AGES, [5, 6]])
    covariance = np.linalg.inv(x.T * weight.ravel() @ x + np.diag(prior))
    mean = covariance @ (x.T @ (weight * response).ravel() + np.pad(level.shift[0], (0, len(prior) - rows)))
    effects = found.level, found.slope, found.shock
    assert_allclose(np.hstack([effect.mean for effect in effects])[0], mean[: -AGES - 2], atol=1e-9)
    assert_allclose(np.hstack([effect.variance for effect in effects])[0], np.diag(covariance)[: -AGES - 2])
    assert_allclose(found.fitted.ravel(), x @ mean, atol=1e-9)

    heights = np.hstack([np.eye(rows, len(prior) - 2), terms])
    relative, joint = heights - reference @ heights, np.vstack([np.eye(len(prior))[-2:], reference @ heights])
    assert_allclose(found.relative.mean[0], relative @ mean, atol=1e-9)
    assert_allclose(found.relative.variance[0], np.diag(relative @ covariance @ relative.T))
    assert_allclose(found.joint.covariance[0], joint @ covariance @ joint.T)


@pytest.mark.parametrize("starts", CALENDARS.values(), ids=CALENDARS)
def test_the_slopes_test_is_the_least_squares_f_test(starts):
    layout, response, weight, (levels, slopes, shocks, ages) = panel(starts)
    root = np.sqrt(weight).reshape(-1, 1)

    def fit(*blocks):
        x, y = root * np.hstack(blocks), root[:, 0] * response.ravel()
        effects, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        return ((y - x @ effects) ** 2).sum(), rank

    (without, fewer), (left, more) = fit(levels, shocks, ages), fit(levels, shocks, ages, slopes)
    spare = np.count_nonzero(weight) - more
    found = slopes_test([layout], response, weight)
    assert (found["df"][0], found["residual_df"][0]) == (more - fewer, spare)
    assert found["f"][0] == pytest.approx((without - left) / (more - fewer) / (left / spare), rel=0.01)


def test_shrinking_is_the_posterior_over_the_grid():
    rng = np.random.default_rng(0)
    observed, precision, results = rng.normal(0, 0.3, 6), rng.uniform(20, 100, 6), []
    for spread, log_prior in zip(0.25 * pooling.STEPS, pooling.FADING_AT_ZERO, strict=True):
        prior = (spread * pooling.MIXTURE_WIDTHS[:, None]) ** 2
        density = pooling.MIXTURE_SHARES[:, None] * norm.pdf(observed, 0, np.sqrt(prior + 1 / precision))
        kept = prior / (prior + 1 / precision)
        moments = np.array([1 + 0 * kept, kept * observed, (kept * observed) ** 2 + kept / precision])
        results.append(np.exp(log_prior) * density.sum(0).prod() * (moments * density).sum(1) / density.sum(0))
    total, first, second = sum(results)

    evidence = Normal(precision[None], (precision * observed)[None])
    found, _ = pooling.shrunk(evidence, 0.25, pooling.FADING_AT_ZERO, np.eye(1))
    assert_allclose(found.mean[0], first / total)
    assert_allclose(found.variance[0], second / total - (first / total) ** 2)


def test_rising_is_isotonic_regression():
    for values in np.random.default_rng(0).random((20, 9)):
        assert_allclose(rising(values), isotonic_regression(values).x)
    assert_allclose(rising(np.array([np.nan, 2, np.nan, 6])), [1, 2, 4, 6])
