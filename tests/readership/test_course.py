"""Trends, steps, seasons and forecasts, against markets that are simulated person by person."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import audiencekit as ak
from benchmarks.magazines import Survey, currency_for
from benchmarks.markets import BASE, COURSES, Market
from benchmarks.readership_courses import KEYS, scored

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SMALL = Market(titles=12, interviews=700)


@pytest.mark.parametrize("course", ["declining", "falling ever faster", "a price rise", "a launch that levels off"])
def test_recent_and_coming_issues_follow_the_course(course):
    rows = scored(replace(SMALL, course=COURSES[course]), range(2))
    assert abs(rows.filter(~pl.col("ahead"))["error"].mean()) < 0.03
    assert all(rows.group_by("ahead").agg(pl.mean("held"))["held"] > 0.85)


def test_a_group_may_drift_from_its_title():
    younger = scored(replace(SMALL, drift=-0.25, appeal=0.12), range(2), groups=True).filter(group="younger")
    assert abs(younger["error"].mean()) < 0.04
    assert younger["held"].mean() > 0.88


def test_a_season_that_has_come_twice_is_forecast():
    market = Market(lambda years, rng: 0.25 * np.cos(2 * np.pi * years), survey_weeks=117, interviews=700)
    ahead = scored(market, range(1)).filter("ahead")
    assert abs(ahead["error"].mean()) < 0.06  # it falls by a quarter in these weeks


def test_a_declining_title_stands_out_from_its_course_only_where_an_issue_does():
    readings = Survey(issues=78, spread=0.01, sample_size=20_000, survey_week=0).draw(0)
    years = (pl.col("issue_date") - pl.min("issue_date")).dt.total_days() / 365.25
    hit = pl.col("issue_date") == readings["issue_date"][70 * 8]
    result = ak.issue_audiences(readings.with_columns(read=pl.col("read") * 0.7**years * (1 + 0.3 * hit)))
    assert result.standouts().filter(direction="below").height > 25
    best = result.standouts("course").sort("against_course").tail(1).filter(hit, course_direction="above")
    assert best["against_course"].item() == pytest.approx(130, abs=4)
    assert result.course().filter(~hit)["against_course"].is_between(96, 104).all()
    title = result.titles().row(0, named=True)
    assert title["trend_low"] < -30 < title["trend_high"] < -24
    assert title["course_volatility"] < title["volatility"] / 3


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (pl.date_range(dt.date(2025, 1, 2), dt.date(2025, 6, 5), "2w", eager=True), ["2025-06-19", "2025-07-03"]),
        (pl.date_range(dt.date(2025, 1, 15), dt.date(2025, 12, 15), "1mo", eager=True), ["2026-01-15", "2026-02-15"]),
        (pl.date_range(dt.date(2023, 1, 1), dt.date(2025, 10, 1), "3mo", eager=True), ["2026-01-01"]),
    ],
)
def test_the_next_issues_keep_the_titles_calendar(dates, expected):
    readings = Survey(issues=12).draw(0)
    readings = readings.with_columns(pl.col("issue_date").replace(readings["issue_date"].unique().sort(), dates))
    assert ak.issue_audiences(readings).forecast()["issue_date"].cast(pl.String).head(2).to_list() == expected


def test_forecasts_add_up_and_fill_a_schedules_rows_to_come():
    readings, _ = replace(SMALL, titles=1).draw(0, groups=True)
    currency = currency_for(readings).with_columns(pl.col("audience") * (1 + pl.col("group").is_null()))
    result = ak.issue_audiences(readings, currency)
    forecast = result.forecast()
    total = forecast.filter(pl.col("group").is_null())
    groups = forecast.drop_nulls("group").group_by("issue_date", maintain_order=True).agg(pl.sum("audience"))
    assert_allclose(groups["audience"], total["audience"])

    plan = total.select("title", "issue_date", insertions=2)
    rows, summed = result.schedule(plan), result.schedule(plan, by="total").row(0, named=True)
    assert set(rows["status"]) == {"to come"}
    assert_allclose(rows["forecast_gross_low"], 2 * total["audience_low"])
    assert (summed["delivered_gross"], summed["forecast_gross"]) == (0, pytest.approx(rows["forecast_gross"].sum()))
    margins = rows["forecast_gross_high"] - rows["forecast_gross"]
    assert (margins**2).sum() ** 0.5 < summed["forecast_gross_high"] - summed["forecast_gross"] < margins.sum()


def test_a_schedules_total_allows_for_the_error_that_its_issues_share():
    readings, truth = replace(SMALL, titles=30).draw(0)
    result = ak.issue_audiences(readings, currency_for(readings), base=BASE)
    plan = result.table().filter(pl.col("issue_date") > dt.date(2025, 3, 1)).join(truth, on=KEYS, nulls_equal=True)
    true = plan.group_by("title").agg(pl.sum("truth") * 10_000)
    totals = result.schedule(plan.select("title", "issue_date"), by="title").join(true, on="title")
    assert totals.select(pl.col("truth").is_between("delivered_gross_low", "delivered_gross_high").mean()).item() > 0.85
