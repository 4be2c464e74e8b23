"""The tests of persistence and pace, and the figures for each title, against simulated truth."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import audiencekit as ak
from benchmarks.magazines import Survey, table_1
from benchmarks.readership_validity import rejections

MANY = Survey(titles=5, groups=40, taste=0)  # 200 independent series, once nothing real is shared


@pytest.mark.parametrize("survey_week", [0, 0.15])
def test_the_tests_seldom_find_what_is_not_there(survey_week):
    # 5%, and two and a half standard errors.
    assert rejections(replace(MANY, spread=0, pace=0, survey_week=survey_week), "persistence") < 0.09
    assert rejections(replace(MANY, pace=0, survey_week=survey_week), "pace_test") < 0.09


def test_ties_and_gaps_do_not_look_like_persistence():
    assert rejections(replace(MANY, spread=0, pace=0, share=0.01, sample_size=100, gaps=0.2), "persistence") < 0.09


def test_varied_paces_do_not_look_like_a_link_with_size():
    assert rejections(Survey(titles=60, spread=0.04, pace=0.1), "pace_test", "size_p_value") < 0.12


def test_the_tests_find_real_differences():
    survey = Survey(titles=15)
    assert rejections(replace(survey, spread=0.07), "persistence") > 0.8
    assert rejections(replace(survey, pace=0.08), "pace_test") > 0.8
    assert rejections(replace(survey, size_pace=0.4), "pace_test", "size_p_value") > 0.8


def test_a_reading_on_the_median_counts_on_neither_side():
    result = ak.issue_audiences(Survey(issues=5, sample_size=10**6).draw(0))
    assert result.above_median()["above"].null_count() == 8
    counts = result.persistence_counts()
    assert counts["expected"].sum() == pytest.approx(counts["actual"].sum())


def test_table_1s_issues_build_at_different_speeds():
    assert ak.issue_audiences(table_1()).pace_test()["p_value"][0] < 1e-5


def test_pace_is_how_much_higher_the_index_is_at_half_the_age():
    readings = Survey(pace=0, survey_week=0, sample_size=10**7).draw(0)
    fast = pl.col("issue_date") == readings["issue_date"][100]
    readings = readings.with_columns(read=pl.col("read") / 1.1 ** (pl.col("week").log(2) * fast))
    assert ak.issue_audiences(readings).pace().filter(fast)["pace"][0] == pytest.approx(10, abs=0.5)


def test_large_issues_that_build_slowly_show_in_the_curves():
    result = ak.issue_audiences(Survey(size_pace=0.5, pace=0, survey_week=0, sample_size=10**6).draw(0))
    curves, week = result.accumulation(), np.arange(1, 9)
    assert_allclose(curves["share"], week / (week + 1) * 9 / 8, rtol=0.03)
    assert curves["share_large_issues"][0] < curves["share"][0] < curves["share_small_issues"][0]
    assert result.pace_test()["size_effect"][0] == pytest.approx(100 * (2 ** (-0.5 * np.log(1.1)) - 1), rel=0.1)


def test_volatility_is_net_of_sampling_error():
    readings = Survey(titles=12, issues=52, spread=0.1, sample_size=150).draw(0)
    truth = readings.unique(["title", "issue_date"]).group_by("title").agg(pl.std("truth"))["truth"].mean()
    titles = ak.issue_audiences(readings, method="raw").titles()
    assert titles["volatility"].mean() == pytest.approx(truth, rel=0.1)
    assert titles["raw_volatility"].mean() > 1.25 * truth


def test_standouts_are_on_the_side_that_is_claimed():
    readings = Survey(titles=5).draw(0)
    result = ak.issue_audiences(readings)
    found = result.standouts().join(readings.unique(["title", "issue_date"]), on=["title", "issue_date"])
    assert len(found) == result.titles().select(pl.sum("above") + pl.sum("below")).item() > 50
    assert ((found["truth"] > 100) == (found["direction"] == "above")).mean() > 0.98


def test_the_seasonal_pattern_is_told_apart_from_a_trend():
    readings = Survey(issues=104, spread=0.01, pace=0, survey_week=0, sample_size=10**6).draw(0)
    years = (pl.col("issue_date") - dt.date(2025, 1, 1)).dt.total_days() / 365
    readings = readings.with_columns(
        read=pl.col("read") * (1 + 0.1 * years + 0.24 * (pl.col("issue_date").dt.month() == 12))
    )
    result = ak.issue_audiences(readings)
    assert_allclose(result.seasonality()["index"], np.array([100] * 11 + [124]) / 1.02, atol=1.2)
    pairs = result.year_on_year()
    assert len(pairs) == 52
    assert set((pairs["issue_date"] - pairs["earlier_issue_date"]).dt.total_days()) == {364}
    assert pairs["change"].mean() == pytest.approx(10, abs=1)


def test_one_year_gives_no_seasonal_pattern():
    result = ak.issue_audiences(table_1())
    assert result.seasonality().is_empty()
    assert result.year_on_year().is_empty()
