"""Slips in a currency or a schedule that gave plausible wrong figures."""

import datetime as dt

import polars as pl
import pytest

import audiencekit as ak
from benchmarks.magazines import Survey

READINGS = Survey(titles=2, issues=40).draw(0).drop("truth")
CURRENCY = (
    READINGS.select("title").unique().with_columns(audience=2e6, start=pl.lit("Jan 2024"), end=pl.lit("Jun 2024"))
)


def test_a_period_that_ends_in_a_month_has_all_of_it():
    assert set(ak.issue_audiences(READINGS, CURRENCY).table()["base_end"]) == {dt.date(2024, 6, 24)}


def test_a_new_figure_under_the_old_dates_is_refused_unless_it_is_restated():
    earlier, fallen = ak.issue_audiences(READINGS, CURRENCY).table(), CURRENCY.with_columns(audience=1.6e6)
    with pytest.raises(ak.InputError, match="for the same issues"):
        ak.issue_audiences(READINGS, fallen, previous=earlier)
    restated = ak.issue_audiences(READINGS, fallen, previous=earlier, restate=True).table()
    assert restated["audience"].to_list() == pytest.approx((0.8 * earlier["audience"]).to_list())


def test_a_title_whose_readings_stopped_long_ago_has_no_forecast():
    stopped = (pl.col("title") == "Synthetic 0000") & (pl.col("issue_date") > dt.date(2024, 7, 1))
    assert set(ak.issue_audiences(READINGS.filter(~stopped)).forecast()["title"]) == {"Synthetic 0001"}
