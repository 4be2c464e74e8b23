"""The default estimator's accuracy, and what must hold under every method."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.demo.magazines import magazine_files
from benchmarks.magazines import Survey, currency_for, table_1
from benchmarks.readership_validity import accuracy, holdout_error

METHODS = ["bayes", "mri", "raw"]
DEMO = magazine_files(0)
READINGS, CURRENCY = DEMO["readings.csv"], DEMO["currency.csv"]
TOTAL = pl.col("breakdown").is_null()
ANALYSES = """titles standouts skipped changes readings persistence above_median persistence_counts mri_working pace
    pace_test accumulation seasonality year_on_year course forecast breaks""".split()  # noqa: SIM905

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_agrees_with_currency(table):
    base = table.filter(pl.col("status") == "final", pl.col("issue_date").is_between("base_start", "base_end"))
    means = base.group_by("title", "breakdown", "group").agg(pl.mean("audience", "average_audience"))
    assert_allclose(means["audience"], means["average_audience"], rtol=1e-4)
    sums = table.group_by("title", "issue_date", "breakdown").agg(pl.sum("audience"))
    assert sums.select((pl.max("audience") - pl.min("audience")).over("title", "issue_date").max()).item() < 1e-3


def test_the_default_forecasts_table_1s_later_weeks_best():
    assert holdout_error("mri") == pytest.approx(9.3, abs=0.05)
    assert holdout_error("bayes") < holdout_error("raw") == pytest.approx(7.9, abs=0.05)


@pytest.mark.parametrize(
    "survey", [Survey(titles=20), Survey(titles=5, groups=4, sample_size=300), Survey(titles=20, gaps=0.2, share=0.02)]
)
def test_the_default_beats_the_other_methods_and_all_intervals_cover(survey):
    readings = survey.draw(0)
    errors, coverage = zip(*(accuracy(readings, method) for method in METHODS), strict=True)
    assert errors[0] < min(errors[1:])
    assert all(0.92 <= share <= 0.99 for share in coverage)


def test_a_breakout_issue_keeps_its_size():
    readings = Survey(spread=0.03).draw(0)
    hit = pl.col("issue_date") == readings["issue_date"][100]
    table = ak.issue_audiences(readings.with_columns(read=pl.col("read") * (1 + 2 * hit))).table().filter(hit)
    assert table["index"][0] == pytest.approx(table["raw_index"][0], rel=0.03)


@pytest.mark.parametrize("method", METHODS)
def test_audiences_agree_with_the_currency(method):
    table = ak.issue_audiences(READINGS, CURRENCY, method=method).table()
    assert_agrees_with_currency(table)
    groups = table.filter(~TOTAL)
    assert_allclose(groups["index"], 100 * groups["audience"] / groups["average_audience"])
    weekly = table.filter(title="Synthetic Weekly")
    assert_allclose(weekly["readers_per_copy"], weekly["audience"] / 1_400_000)


def test_without_a_currency_nothing_is_reconciled():
    table = ak.issue_audiences(READINGS, method="raw").table()
    assert "audience" not in table.columns
    assert_allclose(table["index"], table["raw_index"])


def test_a_total_is_made_from_the_groups_when_it_was_not_measured():
    full = ak.issue_audiences(READINGS, CURRENCY).table()
    table = ak.issue_audiences(READINGS.filter(~TOTAL), CURRENCY.filter(~TOTAL)).table()
    assert_agrees_with_currency(table)
    assert_allclose(table["audience"], full["audience"], rtol=0.03)


def test_one_measured_group_is_not_passed_off_as_the_total():
    women = {"breakdown": pl.lit("gender"), "group": pl.lit("women")}
    currency = pl.DataFrame({"title": "Weekly", "audience": 5e6}).with_columns(**women)
    table = ak.issue_audiences(table_1().with_columns(**women), currency).table()
    assert table["group"].unique().to_list() == ["women"]
    assert table["audience"].mean() == pytest.approx(5e6)


@pytest.mark.parametrize("method", METHODS)
def test_a_group_with_no_readers_is_flagged_and_still_adds_up(method):
    readings = READINGS.with_columns(read=pl.col("read") * pl.col("group").ne_missing("men"))
    result = ak.issue_audiences(readings, CURRENCY, method=method)
    assert_agrees_with_currency(result.table())
    assert set(result.table().filter(group="men")["flag"]) == {"not measured"}
    assert result.skipped()["group"].to_list() == ["men"] * 3
    assert "men" not in ak.issue_audiences(readings, method=method).table()["group"]


@pytest.mark.parametrize("method", METHODS)
def test_a_title_depends_on_neither_other_titles_nor_row_order(method):
    together = ak.issue_audiences(READINGS, CURRENCY, method=method)
    alone = READINGS.filter(title="Synthetic Monthly").sample(fraction=1, shuffle=True, seed=0)
    alone = ak.issue_audiences(alone, CURRENCY.reverse(), method=method)
    for name in ("table", "titles"):
        expected = getattr(together, name)().filter(title="Synthetic Monthly")
        assert_frame_equal(getattr(alone, name)(), expected, check_exact=True)


def test_the_same_respondents_are_never_counted_twice():
    again = READINGS.filter(~TOTAL).with_columns(breakdown=pl.lit("sex"))
    table = ak.issue_audiences(pl.concat([READINGS, again])).table()
    assert_frame_equal(table.filter(TOTAL), ak.issue_audiences(READINGS.filter(TOTAL)).table())
    assert_frame_equal(table.filter(breakdown="gender"), ak.issue_audiences(READINGS.filter(~TOTAL)).table())


@pytest.mark.parametrize("method", METHODS)
def test_provisional_issues_are_less_sure_and_leave_the_base_alone(method):
    readings = Survey(in_field=True).draw(0)
    young = pl.col("week").max().over("issue_date") < 8
    table = ak.issue_audiences(readings.with_columns(read=pl.col("read") * (1 + young)), method=method).table()
    without = ak.issue_audiences(readings.filter(~young), method=method).table()
    assert table["status"].to_list() == ["final"] * 23 + ["provisional"] * 7
    assert table["weeks"].to_list() == [8] * 23 + [7, 6, 5, 4, 3, 2, 1]
    # The default also learns from them about the survey weeks that they share with final issues.
    assert_allclose(table["index"][:23], without["index"], atol=2 if method == "bayes" else 1e-9)
    plain = ak.issue_audiences(readings, method=method).table()
    width = ((plain["index_high"] - plain["index_low"]) / plain["index"]).to_numpy()
    assert width[-3:].min() > width[:23].max()


def test_a_missing_last_week_is_a_gap_and_a_stray_extra_week_is_dropped():
    stray = table_1().filter(issue_date=dt.date(2006, 8, 7), week=8).with_columns(week=pl.lit(9, pl.Int64))
    gap = (pl.col("issue_date") == dt.date(2006, 9, 4)) & (pl.col("week") == 8)
    result = ak.issue_audiences(pl.concat([table_1().filter(~gap), stray]))
    assert set(result.table()["status"]) == {"final"}
    assert [dropped.rows for dropped in result.record.dropped] == [1]


def test_each_title_finds_its_own_final_week_unless_told():
    def weeks(currency=None, **options):
        table = ak.issue_audiences(READINGS, currency, method="raw", **options).table()
        return table.unique("title", maintain_order=True)["final_week"].to_list()

    assert weeks() == [10, 16, 8]
    assert weeks(final_week={"synthetic monthly": 12}) == [10, 12, 8]
    assert weeks(CURRENCY.with_columns(final_week=6), final_week={"Synthetic Weekly": 4}) == [6, 6, 4]


def test_a_thin_base_is_flagged():
    assert set(ak.issue_audiences(table_1()).table()["flag"]) == {""}
    assert set(ak.issue_audiences(table_1().with_columns(sample_size=30)).table()["flag"]) == {"thin base"}


def test_titles_that_cannot_be_estimated_are_reported_and_stop_no_other():
    weekly = table_1()
    bad = {
        "Launch": weekly.filter(issue_date=weekly["issue_date"][0]),
        "Snapshot": weekly.filter(pl.col("issue_date") + pl.duration(weeks="week") == dt.date(2006, 10, 2)),
        "Unread": weekly.with_columns(read=0.0),
    }
    result = ak.issue_audiences(pl.concat([weekly, *(rows.with_columns(title=pl.lit(n)) for n, rows in bad.items())]))
    assert_frame_equal(result.table(), ak.issue_audiences(weekly).table())
    for (title, reason), words in zip(
        result.skipped()["title", "reason"].rows(), ["one issue", "same age", "no readers"], strict=True
    ):
        assert words in reason
        assert title in result.record.warnings[0]


@given(
    survey=st.builds(
        Survey,
        groups=st.integers(1, 3),
        issues=st.integers(1, 9),
        weeks=st.integers(1, 6),
        days_apart=st.sampled_from([3, 7, 14, 30.4, 200]),
        sample_size=st.sampled_from([1, 20, 1000, 10**8]),
        share=st.sampled_from([0.001, 0.1, 1.0]),
        spread=st.sampled_from([0, 0.2, 2]),
        gaps=st.sampled_from([0, 0.5]),
    ),
    method=st.sampled_from(METHODS),
    days=st.integers(0, 60),
)
def test_any_survey_gives_coherent_figures_or_a_reason(survey, method, days):
    readings = replace(survey, titles=2).draw(0)
    seen = pl.col("issue_date") + pl.duration(weeks="week")
    readings = readings.filter(seen <= seen.max() - pl.duration(days=days // 2 * (days % 2)))
    try:
        result = ak.issue_audiences(readings, currency_for(readings), method=method)
    except ak.InputError as error:
        assert "can be estimated" in str(error) or "no readings" in str(error)  # noqa: PT017
        return
    table = result.table()
    assert_agrees_with_currency(table)
    assert np.isfinite(table["audience"].to_numpy()).all()
    for name in ("index", "audience"):
        assert table.select(pl.col(name).is_between(pl.col(f"{name}_low").clip(0), f"{name}_high").all()).item()
    for name in ANALYSES:
        assert getattr(result, name)().select(pl.all_horizontal(pl.col(pl.Float64).is_finite().all(), True)).item()
