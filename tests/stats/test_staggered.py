"""The banded algebra against dense algebra, and the grid against brute force."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression

from audiencekit.stats.isotonic import rising
from audiencekit.stats.staggered import pooling
from audiencekit.stats.staggered.banded import Band
from audiencekit.stats.staggered.linear import AGE_PRECISION, Design, Normal, Priors, solve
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
    design = Design(Band(starts, AGES, 1), np.log(np.arange(1, AGES + 1))[None] - 1, rng.uniform(0.5, 1, shape))
    weight = rng.uniform(5, 10, shape) * (rng.random(shape) > 0.1)
    row, age = np.indices(shape[1:]).reshape(2, -1)
    levels = np.eye(len(starts))[row]
    shocks = np.eye(design.band.size)[starts[row] + age] * design.loading.reshape(-1, 1)
    return (
        design,
        rng.normal(size=shape),
        weight,
        [levels, levels * design.covariate[0, age, None], shocks, np.eye(AGES)[age]],
    )


@pytest.mark.parametrize("starts", CALENDARS.values(), ids=CALENDARS)
def test_the_banded_solution_is_the_dense_one(starts):
    design, response, weight, blocks = panel(starts)
    rows = len(starts)
    level = Normal(np.linspace(1, 3, rows)[None], np.linspace(-1, 1, rows)[None])
    found = solve(design, response, weight, Priors(level, np.array([[4.0]]), np.array([[2.0]])))

    x = np.hstack(blocks)
    prior = np.concatenate([level.precision[0], [4] * rows, [2] * design.band.size, [AGE_PRECISION] * AGES])
    precision = x.T * weight.ravel() @ x + np.diag(prior)
    mean = np.linalg.solve(
        precision, x.T @ (weight * response).ravel() + np.pad(level.shift[0], (0, len(prior) - rows))
    )
    effects = found.level, found.slope, found.shock
    assert_allclose(np.hstack([effect.mean for effect in effects])[0], mean[:-AGES], atol=1e-9)
    assert_allclose(np.hstack([e.variance for e in effects])[0], np.diag(np.linalg.inv(precision[:-AGES, :-AGES])))
    assert_allclose(found.fitted.ravel(), x @ mean, atol=1e-9)


@pytest.mark.parametrize("starts", CALENDARS.values(), ids=CALENDARS)
def test_the_slopes_test_is_the_least_squares_f_test(starts):
    design, response, weight, (levels, slopes, shocks, ages) = panel(starts)
    root = np.sqrt(weight).reshape(-1, 1)

    def fit(*blocks):
        x, y = root * np.hstack(blocks), root[:, 0] * response.ravel()
        effects, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        return ((y - x @ effects) ** 2).sum(), rank

    (without, fewer), (left, more) = fit(levels, shocks, ages), fit(levels, shocks, ages, slopes)
    spare = np.count_nonzero(weight) - more
    found = slopes_test([design], response, weight)
    assert (found["df"][0], found["residual_df"][0]) == (more - fewer, spare)
    assert found["f"][0] == pytest.approx((without - left) / (more - fewer) / (left / spare), rel=0.01)


def test_pooling_is_the_posterior_over_the_grid():
    rng = np.random.default_rng(0)
    observed, precision = rng.normal(0, 0.3, (3, 4)), rng.uniform(20, 100, (3, 4))
    kept, scale, results = 1 - 1 / 4, 0.25, []
    for own, own_prior in zip(scale * pooling.STEPS / 2, pooling.LOG_PRIOR, strict=True):
        for shared, shared_prior in zip(scale * pooling.STEPS, pooling.SHARED_LOG_PRIOR, strict=True):
            rows = []
            for y, noise in zip(observed.T, 1 / precision.T, strict=True):
                parts = []
                for share, width in zip(pooling.MIXTURE_SHARES, pooling.MIXTURE_WIDTHS, strict=True):
                    prior = (shared * width) ** 2 + own**2 * np.eye(3)
                    inverse = np.linalg.inv(prior + np.diag(noise))
                    mean = prior @ inverse @ y
                    density = share * np.linalg.det(inverse) ** (kept / 2) * np.exp(-y @ inverse @ y / 2)
                    parts.append(
                        density * np.array([np.ones(3), mean, mean**2 + np.diag(prior - prior @ inverse @ prior)])
                    )
                rows.append(sum(parts))
            rows = np.stack(rows, axis=-1)
            results.append(np.exp(own_prior + shared_prior) * rows[0, 0].prod() * rows / rows[0])
    total, first, second = sum(results)

    found = pooling.pool(Normal(precision, precision * observed), scale)
    assert_allclose(found.mean, first / total)
    assert_allclose(found.variance, second / total - (first / total) ** 2)


def test_rising_is_isotonic_regression():
    for values in np.random.default_rng(0).random((20, 9)):
        assert_allclose(rising(values), isotonic_regression(values).x)
    assert_allclose(rising(np.array([np.nan, 2, np.nan, 6])), [1, 2, 4, 6])
