import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from audiencekit import InputError, enriched_regression

AGES = ["under 25", "25-44", "45-64", "over 64"]
MODEL = {"outcome": "minutes", "numeric": ["year", "income"], "categorical": ["age"]}


def viewers(size, seed, bias=0.0, noise=20.0):
    rng = np.random.default_rng(seed)
    age, year, income = rng.integers(4, size=size), rng.integers(2015, 2025, size), rng.lognormal(10.5, 0.5, size)
    minutes = 60 + (15 + bias) * age - 2 * (year - 2020) - income / 5000 + rng.normal(0, noise, size)
    columns = {"age": np.array(AGES)[age], "year": year, "income": income, "minutes": minutes}
    return pl.DataFrame(columns).with_columns(weight=rng.integers(1, 4, size))


def design(frame):
    return np.column_stack(
        [np.ones(len(frame)), frame["year"], frame["income"], *(frame["age"] == x for x in AGES[1:])]
    )


def least_squares(frame):
    return np.linalg.lstsq(design(frame), frame["minutes"].to_numpy())[0]


SMALL, LARGE = viewers(120, 1), viewers(2000, 2, bias=3, noise=40)


def test_the_two_ends_of_the_penalty_are_the_small_sample_and_pooling():
    alone = enriched_regression(SMALL, LARGE, **MODEL, penalty=0).table()
    pooled = enriched_regression(SMALL, LARGE, **MODEL, penalty=math.inf).table()
    assert alone["level"].to_list() == [None, None, None, *AGES[1:]]
    np.testing.assert_allclose(alone["coefficient"], least_squares(SMALL), rtol=1e-6)
    np.testing.assert_allclose(pooled["coefficient"], least_squares(pl.concat([SMALL, LARGE])), rtol=1e-6)
    np.testing.assert_allclose(pooled["small_sample"], least_squares(SMALL), rtol=1e-6)
    np.testing.assert_allclose(pooled["large_sample"], least_squares(LARGE), rtol=1e-6)


def test_the_small_samples_standard_errors_are_those_of_least_squares():
    residual = SMALL["minutes"].to_numpy() - design(SMALL) @ least_squares(SMALL)
    expected = np.sqrt(residual @ residual / (120 - 6) * (np.linalg.pinv(design(SMALL)) ** 2).sum(1))
    found = enriched_regression(SMALL, LARGE, **MODEL).table()["small_sample_standard_error"]
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("penalty", ["plug-in", "cross-validation"])
def test_less_is_borrowed_from_a_more_biased_sample(penalty):
    fits = [enriched_regression(SMALL, viewers(2000, 2, bias), **MODEL, penalty=penalty) for bias in (0, 8, 60)]
    assert fits[0].borrowed > 0.4 > fits[1].borrowed > 0.02 > fits[2].borrowed


@pytest.mark.parametrize("penalty", ["plug-in", "cross-validation"])
def test_files_in_any_row_order_give_what_frames_give(penalty, tmp_path):
    SMALL.reverse().write_csv(tmp_path / "small.csv")
    LARGE.reverse().with_columns(pl.col("age").str.to_uppercase()).write_parquet(tmp_path / "large.parquet")
    from_files = enriched_regression(tmp_path / "small.csv", tmp_path / "large.parquet", **MODEL, penalty=penalty)
    assert_frame_equal(from_files.table(), enriched_regression(SMALL, LARGE, **MODEL, penalty=penalty).table())


def test_the_variance_ratio_can_be_estimated():
    fit = enriched_regression(viewers(1500, 1), LARGE, **MODEL, variance_ratio="estimate")
    assert fit.variance_ratio == pytest.approx(20**2 / 40**2, rel=0.15)


def test_a_weight_counts_as_repeated_rows():
    repeated = SMALL[np.repeat(np.arange(len(SMALL)), SMALL["weight"])]
    fit = enriched_regression(SMALL, LARGE.drop("weight"), **MODEL, weight="weight", penalty=0)
    np.testing.assert_allclose(fit.table()["coefficient"], least_squares(repeated), rtol=1e-6)
    assert "count equally" in fit.record.warnings[0]


def test_predictions_follow_the_coefficients_and_a_blank_predictor_gives_none():
    fit, rows = enriched_regression(SMALL, LARGE, **MODEL), viewers(5, 3).drop("minutes")
    expected = design(rows) @ fit.table()["coefficient"].to_numpy()
    predicted = fit.predict(rows.with_columns(rows["income"].scatter(1, None)))
    assert predicted[1] is None
    np.testing.assert_allclose(predicted.drop_nulls(), np.delete(expected, 1))


def test_with_no_predictor_the_model_is_a_mean_and_says_that_its_gain_is_unproved():
    fit = enriched_regression(SMALL, LARGE, outcome="minutes")
    assert SMALL["minutes"].mean() < fit.predict(SMALL.head(2))[0] < LARGE["minutes"].mean()
    assert "proved to help" in fit.record.warnings[0]


def test_rows_with_blanks_are_left_out_and_counted():
    blank = SMALL.head(3).with_columns(minutes=pl.lit(None, pl.Float64))
    fit = enriched_regression(pl.concat([SMALL, blank]), LARGE, **MODEL)
    assert [dropped.rows for dropped in fit.record.dropped] == [3]
    assert_frame_equal(fit.table(), enriched_regression(SMALL, LARGE, **MODEL).table())


def test_a_level_that_the_large_sample_lacks_is_left_to_the_small_one():
    table = enriched_regression(SMALL, LARGE.filter(pl.col("age") != "over 64"), **MODEL).table()
    assert table["large_sample"].is_null().to_list() == [False] * 5 + [True]
    assert table["coefficient"].is_finite().all()


@pytest.mark.parametrize(
    ("small", "options", "message"),
    [
        (SMALL.filter(pl.col("age") != "over 64"), {}, "over 64.*has that level"),
        (SMALL.with_columns(income=pl.col("year") * 2), {}, '"income" is constant or follows'),
        (SMALL.with_columns(year=0.1), {}, '"year" is constant or follows'),
        (SMALL.group_by("age").first(), {}, "4 usable rows for 6 coefficients"),
        (SMALL, {"numeric": ["age"], "categorical": []}, "age"),
        (viewers(1500, 1), {"numeric": [], "categorical": ["income"]}, '"income" has 1,500 levels'),
        (SMALL, {"numeric": ["minutes"]}, "named twice"),
        (SMALL, {"weight": "wt"}, 'weight column "wt"'),
        (SMALL, {"penalty": -1}, "penalty cannot be -1"),
        (SMALL, {"penalty": "plugin"}, 'Did you mean "plug-in"'),
        (SMALL, {"variance_ratio": 0}, "variance_ratio cannot be 0"),
    ],
)
def test_bad_input_is_refused(small, options, message):
    with pytest.raises(InputError, match=message):
        enriched_regression(small, LARGE, **{**MODEL, **options})
