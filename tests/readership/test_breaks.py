"""New suppliers and freak weeks, in markets that are simulated person by person."""

import datetime as dt
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import audiencekit as ak
from benchmarks.markets import BASE, FIRST_MONDAY, MARKET_FALL, Market
from benchmarks.readership_courses import KEYS, new_supplier

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
MARKET = Market(titles=8, appeal=0.2, survey_weeks=70, mood=0.01)
CHANGE = FIRST_MONDAY + dt.timedelta(350)
SURVEYED = pl.col("issue_date") + pl.duration(weeks=pl.col("week") - 1)


@pytest.fixture(scope="module")
def steady():
    return MARKET.draw(0)[0]


def scaled(readings, where, factor):
    return readings.with_columns(read=pl.col("read") * pl.when(where).then(factor).otherwise(1))


def recent_bias(result, truth):
    rows = result.table().filter(pl.col("issue_date") >= CHANGE).join(truth, on=KEYS, nulls_equal=True)
    return (rows["index"] / rows["truth"]).log().mean()


@pytest.mark.parametrize("weekday", [0, None])
def test_a_new_supplier_is_found_and_taken_out(weekday):
    readings, truth = replace(MARKET, supplier=new_supplier, weekday=weekday).draw(0, groups=True)
    result = ak.issue_audiences(readings, base=BASE)
    found = result.breaks().row(0, named=True)
    assert (len(result.breaks()), found["kind"], found["source"]) == (1, "step", "found")
    assert abs(found["date"] - CHANGE).days <= 4
    assert found["factor_low"] < 1.2 < found["factor_high"]
    assert abs(recent_bias(result, truth)) < 0.03
    assert any(str(found["date"]) in note for note in result.record.adjustments)
    assert recent_bias(ak.issue_audiences(readings, base=BASE, find_breaks=False), truth) > 0.13


def test_two_suppliers_and_a_freak_week_are_told_apart(steady):
    first, freak = dt.date(2024, 5, 6), dt.date(2024, 9, 2)
    readings = scaled(scaled(scaled(steady, first <= SURVEYED, 0.8), SURVEYED >= CHANGE, 1.3), freak == SURVEYED, 1.5)
    found = ak.issue_audiences(readings).breaks()
    assert found["date", "kind"].rows() == [(first, "step"), (freak, "one week"), (CHANGE, "step")]
    assert found["factor"].to_list() == pytest.approx([0.8, 1.5, 1.3], rel=0.06)


def test_a_step_that_falls_just_short_of_proof_is_named_and_left_in(steady):
    def outcome(factor):
        result = ak.issue_audiences(scaled(steady, SURVEYED >= CHANGE, factor))
        return len(result.breaks()), any("Readings may be" in note for note in result.record.warnings)

    outcomes = [outcome(factor) for factor in (1, 1.06, 1.08, 1.1, 1.12, 1.2)]
    assert list(dict.fromkeys(outcomes)) == [(0, False), (0, True), (1, False)], outcomes


def test_a_fall_that_goes_by_issue_date_is_kept():
    readings, truth = replace(MARKET, course=MARKET_FALL).draw(0)
    result = ak.issue_audiences(readings, base=BASE)
    assert result.breaks().is_empty()
    assert abs(recent_bias(result, truth)) < 0.03


def test_one_titles_own_step_changes_no_other(steady):
    odd = pl.col("title") == "Synthetic 0"
    readings = scaled(steady, odd & (SURVEYED >= CHANGE), 2.0).with_columns(pl.col("sample_size") * (1 + 20 * odd))
    assert_frame_equal(
        ak.issue_audiences(readings).table().filter(~odd), ak.issue_audiences(steady.filter(~odd)).table()
    )


def test_a_declared_break_is_taken_out_under_any_method_and_a_found_one_only_named(steady):
    readings = scaled(steady, SURVEYED >= CHANGE, 1.25)
    assert "higher from 2024-12-16" in ak.issue_audiences(readings, method="raw").record.warnings[0]
    stated = ak.issue_audiences(readings, method="raw", breaks={"2024-12-16": 1.25}).table()
    assert stated["index"].to_list() == pytest.approx(ak.issue_audiences(steady, method="raw").table()["index"])
    small = ak.issue_audiences(scaled(steady, SURVEYED >= CHANGE, 1.04), breaks=CHANGE).breaks().row(0, named=True)
    assert small["factor_low"] < 1.04 < small["factor_high"] < 1.1


def test_a_break_that_cannot_be_measured_is_refused(steady):
    with pytest.raises(ak.InputError, match="give its size too"):
        ak.issue_audiences(steady, breaks="2030-01-07")
    with pytest.raises(ak.InputError, match="first day"):
        ak.issue_audiences(steady, breaks="March")


def test_a_release_remembers_a_break_whose_weeks_have_left_the_readings(steady, tmp_path):
    readings = scaled(steady, SURVEYED >= CHANGE, 1.25)
    earlier = ak.issue_audiences(readings.filter(CHANGE + dt.timedelta(weeks=12) > SURVEYED), base=BASE)
    ak.save(earlier, tmp_path / "release.csv")
    later = ak.issue_audiences(readings.filter(pl.col("issue_date") > CHANGE), previous=tmp_path / "release.csv")
    assert_frame_equal(later.breaks(), earlier.breaks(), rel_tol=1e-5)
    ratios = later.table()["index"] / ak.issue_audiences(steady, base=BASE).table()["index"]
    assert np.log(ratios.filter(later.table()["status"] == "provisional")).mean() == pytest.approx(0, abs=0.04)


def test_a_freak_week_that_was_corrected_is_forgotten(steady):
    earlier = ak.issue_audiences(scaled(steady, SURVEYED == CHANGE, 0.5))
    assert earlier.breaks()["kind"].to_list() == ["one week"]
    assert ak.issue_audiences(steady, previous=earlier.table()).breaks().is_empty()


def test_a_step_is_found_in_readings_that_keep_only_the_latest_issues(steady):
    readings = scaled(steady, SURVEYED >= CHANGE, 1.2)
    earlier = ak.issue_audiences(readings.filter(SURVEYED < CHANGE)).table()
    latest = readings.filter(
        CHANGE + dt.timedelta(weeks=4) > SURVEYED, issue_date=pl.col("issue_date").clip(CHANGE - dt.timedelta(weeks=7))
    )
    found = ak.issue_audiences(latest, previous=earlier).breaks()
    assert found["date", "kind"].rows() == [(CHANGE, "step")]
    assert found["factor"].item() == pytest.approx(1.2, abs=0.05)


def test_format_2s_text_for_breaks_still_opens(steady):
    # Users' files hold this wording, so it must never be rewritten to fit the code.
    text = "step 2023-03-06 found sharp 0.182322 0.010000 0.000000; "
    text += "week 2023-06-05 found gradual -0.693147 0.020000 0.030000"
    earlier = ak.issue_audiences(steady).table().with_columns(breaks=pl.lit(text))
    found = ak.issue_audiences(steady, previous=earlier).breaks()
    assert found["date", "kind"].rows() == [(dt.date(2023, 3, 6), "step"), (dt.date(2023, 6, 5), "one week")]
    assert found["factor"].to_list() == pytest.approx([1.2, 0.5], rel=1e-5)
