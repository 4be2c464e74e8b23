"""A title's total where only its groups were measured."""

import datetime as dt

import polars as pl
import pytest
from numpy.testing import assert_allclose

import audiencekit as ak
from audiencekit.demo.magazines import magazine_files

READINGS, CURRENCY, _ = (frame.filter(title="Synthetic Weekly") for frame in magazine_files(0).values())
GROUPS = READINGS.drop_nulls("group")
RECENT = pl.col("issue_date") > dt.date(2025, 6, 1)


def total_audiences(readings, currency=CURRENCY):
    return ak.issue_audiences(readings, currency, method="raw").table().filter(pl.col("group").is_null())["audience"]


def test_issues_without_a_total_are_on_the_level_of_those_with_one():
    # The survey's total leans toward the heavier readers, as an unweighted one does.
    readings = READINGS.with_columns(pl.col("read") * (1 + 0.3 * pl.col("group").is_null()))
    partly = readings.filter(pl.col("group").is_not_null() | ~RECENT)
    assert_allclose(total_audiences(partly), total_audiences(readings), rtol=0.01)


def test_a_currency_without_groups_pools_them_by_their_samples():
    # The demo's total is its groups' readers over their whole sample.
    assert_allclose(total_audiences(GROUPS, CURRENCY.head(1)), total_audiences(READINGS), rtol=0.001)


def test_one_group_does_not_give_the_total_an_audience():
    table = ak.issue_audiences(GROUPS.filter(group="women"), CURRENCY.head(1)).table()
    assert set(table["group"]) == {"women"}
    assert set(table["flag"]) == {"no currency"}


def test_groups_weigh_as_they_do_in_the_base_period():
    readings = GROUPS.with_columns(pl.col("read") * (1 + (RECENT & (pl.col("group") == "women"))))
    table = ak.issue_audiences(readings, CURRENCY, method="raw", base=("2024-01-01", "2024-12-31")).table()
    people = table.filter(RECENT).select("group", people=pl.col("raw_index") * pl.col("average_audience"))
    total = people.filter(pl.col("group").is_null())["people"].sum()
    assert people.drop_nulls()["people"].sum() == pytest.approx(total, rel=0.002)
