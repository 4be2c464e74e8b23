"""The weekly release, and schedules."""

import datetime as dt
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.demo.magazines import magazine_files
from benchmarks.magazines import table_1

STORED = Path(__file__).parent / "data" / "release_format_1.csv"
READINGS, CURRENCY, SCHEDULE = magazine_files(0).values()
WEEKLY = pl.DataFrame({"title": "Weekly", "audience": 5_000_000})
SURVEYED = pl.col("issue_date") + pl.duration(weeks=pl.col("week") - 1)
KEYS = ["title", "breakdown", "group", "issue_date"]
AUTUMN = dt.date(2025, 10, 20)


def until(readings, day):
    return readings.filter(day >= SURVEYED)


def assert_finals_kept(now, before):
    finals = before.filter(status="final").drop("format_version")
    kept = now.join(finals, on=KEYS, how="semi", nulls_equal=True, maintain_order="left")
    assert_frame_equal(kept.select(finals.columns), finals, check_exact=True)


def assert_groups_add_up(table):
    sums = table.group_by("title", "issue_date", "breakdown").agg(pl.sum("audience"))
    assert sums.select(pl.std("audience").over("title", "issue_date").max()).item() < 1e-3


@pytest.fixture(scope="module")
def autumn():
    return ak.issue_audiences(until(READINGS, AUTUMN), CURRENCY).table()


@pytest.fixture(scope="module")
def latest():
    return ak.issue_audiences(READINGS, CURRENCY)


def test_replaying_table_1_keeps_final_figures_and_narrows_provisional_intervals():
    releases = [None]
    for day in pl.date_range(dt.date(2006, 6, 26), dt.date(2007, 3, 5), "1w", eager=True):
        releases.append(ak.issue_audiences(until(table_1(), day), WEEKLY, previous=releases[-1]).table())
        if len(releases) > 2:
            assert_finals_kept(releases[-1], releases[-2])
    assert releases[-1]["status"].to_list() == ["final"] * 30
    assert releases[-1]["weeks"].to_list() == [8] * 30

    seen = pl.concat(releases[10:]).unique(["issue_date", "weeks"], keep="first").sort("weeks")
    widths = seen.group_by("issue_date").agg(width=(pl.col("index_high") / pl.col("index_low")).log())
    widths = np.array(widths.filter(pl.col("width").list.len() == 8)["width"].to_list())
    assert (np.diff(widths.mean(0)) < 0).all()
    assert (widths[:, 0] > widths[:, 3]).all()
    assert (widths[:, 3] > widths[:, 7]).all()


def test_a_stated_base_period_averages_to_the_currency():
    period = dt.date(2006, 9, 1), dt.date(2006, 11, 30)
    table = ak.issue_audiences(table_1(), WEEKLY, base=period).table()
    assert table.filter(pl.col("issue_date").is_between(*period))["audience"].mean() == pytest.approx(5e6)
    assert table["base_start", "base_end", "base_issues"].row(0) == (dt.date(2006, 9, 4), dt.date(2006, 11, 27), 13)


def test_new_issues_are_listed_and_put_on_the_frozen_base(autumn):
    result = ak.issue_audiences(READINGS, CURRENCY, previous=autumn)
    table = result.table()
    assert_finals_kept(table, autumn)
    assert set(result.changes()["change"]) == {"new", "now final", "updated"}
    assert len(result.changes()) == len(table) - len(autumn.filter(status="final"))
    assert not result.record.warnings

    period = autumn.filter(title="Synthetic Weekly")["base_start", "base_end"].row(0)
    stated = ak.issue_audiences(READINGS, CURRENCY, base=period).table()
    later = (t.filter(pl.col("issue_date") > period[1], title="Synthetic Weekly") for t in (table, stated))
    assert_frame_equal(*(rows.drop("period_start", "period_end") for rows in later))


@pytest.mark.parametrize("method", ["bayes", "raw"])
def test_the_base_outlives_its_readings(method):
    before = ak.issue_audiences(until(READINGS, AUTUMN), CURRENCY, method=method).table()
    # Recent issues are far above the base, so that indexing them to their own average would show.
    recent = pl.col("issue_date") > dt.date(2025, 9, 1)
    readings = READINGS.with_columns(read=pl.col("read") * (1 + 0.5 * recent))
    full = ak.issue_audiences(readings, CURRENCY, method=method, previous=before).table()
    result = ak.issue_audiences(readings.filter(recent), CURRENCY, method=method, previous=before)
    assert_finals_kept(result.table(), before)
    full = full.join(result.table(), on=KEYS, how="semi", nulls_equal=True, maintain_order="left")
    assert_allclose(result.table()["raw_index"], full["raw_index"], rtol=0.005)
    assert result.table()["audience"].is_between(full["audience_low"], full["audience_high"]).all()
    assert "kept without readings" in result.changes()["change"]


@pytest.mark.parametrize("restate", [False, True])
def test_a_title_that_leaves_the_readings_keeps_its_final_figures(autumn, restate):
    gone = pl.col("title") == "Synthetic Monthly"
    result = ak.issue_audiences(READINGS.filter(~gone), CURRENCY, previous=autumn, restate=restate)
    assert_frame_equal(
        *(t.drop("series_rows") for t in (result.table().filter(gone), autumn.filter(gone, status="final")))
    )
    assert set(result.changes().filter(gone)["change"]) == {"kept without readings", "withdrawn"}
    assert "Synthetic Monthly" in result.record.warnings[0]


def test_restating_equals_a_fresh_run_and_lists_what_moved(autumn, latest):
    result = ak.issue_audiences(READINGS, CURRENCY, previous=autumn, restate=True)
    assert_frame_equal(result.table(), latest.table())
    moved = result.changes().filter(change="restated")
    finals = autumn.filter(status="final")
    assert_allclose(moved["index"] - moved["index_change"], finals["index"])
    assert ak.issue_audiences(READINGS, CURRENCY, previous=latest.table(), restate=True).changes().is_empty()


def test_a_new_breakdown_adds_up_to_the_totals_already_published():
    before = ak.issue_audiences(until(READINGS, AUTUMN).filter(pl.col("group").is_null()), CURRENCY).table()
    assert_groups_add_up(ak.issue_audiences(READINGS, CURRENCY, previous=before).table())


def test_a_partial_restatement_keeps_the_base_and_adds_up(autumn):
    recent = READINGS.filter(pl.col("issue_date") > dt.date(2025, 3, 1))
    table = ak.issue_audiences(recent, CURRENCY, previous=autumn, restate=True).table()
    assert_groups_add_up(table)
    assert_frame_equal(*(t.select("title", "base_start", "base_end").unique().sort("title") for t in (table, autumn)))


@pytest.mark.parametrize("restate", [False, True])
def test_a_renamed_group_is_not_counted_twice(autumn, restate):
    renamed = (frame.with_columns(pl.col("group").replace("men", "male")) for frame in (READINGS, CURRENCY))
    result = ak.issue_audiences(*renamed, previous=autumn, restate=restate)
    assert_groups_add_up(result.table())
    assert ("men" in result.table()["group"]) != restate
    (warning,) = result.record.warnings
    assert "groups" in warning


def test_a_total_pooled_from_groups_keeps_its_level_when_the_base_has_left_the_readings():
    recent = pl.col("issue_date") > AUTUMN
    groups = READINGS.drop_nulls("group").filter(title="Synthetic Weekly")
    readings = groups.with_columns(read=pl.col("read") * (1 + 0.5 * (recent & (pl.col("group") == "women"))))
    before = ak.issue_audiences(until(readings, AUTUMN), CURRENCY, method="raw").table()
    table = ak.issue_audiences(readings.filter(recent), CURRENCY, method="raw", previous=before).table()
    finals = table.filter(recent, status="final")
    people = finals.select("group", people=pl.col("raw_index") * pl.col("average_audience"))
    total = people.filter(pl.col("group").is_null())["people"].sum()
    assert people.drop_nulls()["people"].sum() == pytest.approx(total, rel=0.002)


def test_a_weekly_run_that_lacks_the_currency_or_earlier_weeks_says_so(autumn):
    with pytest.raises(ak.InputError, match="Give the currency again"):
        ak.issue_audiences(READINGS, previous=autumn)
    one_week = until(READINGS, AUTUMN + dt.timedelta(7)).filter(SURVEYED > AUTUMN)
    assert "fewer weeks" in ak.issue_audiences(one_week, CURRENCY, previous=autumn).record.warnings[-1]


def test_seasons_are_not_taken_across_two_bases(latest):
    recent = READINGS.filter(pl.col("issue_date") > dt.date(2025, 3, 1))
    base = ("2025-06-01", "2025-08-31")
    assert not latest.seasonality().is_empty()
    assert (
        ak.issue_audiences(recent, CURRENCY, base=base, previous=latest.table(), restate=True).seasonality().is_empty()
    )


def test_changed_terms_are_pointed_out(autumn):
    result = ak.issue_audiences(
        READINGS, CURRENCY, method="raw", weighting="simple", base=("2025-01-01", "2025-12-31"), previous=autumn
    )
    assert_finals_kept(result.table(), autumn)
    assert result.table().filter(status="provisional")["base_start"].min() == dt.date(2025, 1, 1)
    for warning, word in zip(result.record.warnings, ["method", "weighting"], strict=True):
        assert word in warning
    with pytest.raises(ak.InputError, match="made final at week 10"):
        ak.issue_audiences(READINGS, CURRENCY, final_week=6, previous=autumn)


@pytest.mark.parametrize("name", ["last.csv", "last.parquet", "last.xlsx"])
def test_a_saved_release_reads_back(tmp_path, name):
    before = ak.issue_audiences(until(READINGS, AUTUMN).filter(title="Synthetic Monthly"), CURRENCY)
    ak.save(before, tmp_path / name)
    found, expected = (
        ak.issue_audiences(READINGS.filter(title="Synthetic Monthly"), CURRENCY, previous=previous).table()
        for previous in (tmp_path / name, before.table())
    )
    assert_frame_equal(found, expected, check_exact=not name.endswith("xlsx"))


def test_a_release_survives_a_spreadsheet(tmp_path, autumn):
    shuffled = autumn.sample(fraction=1, shuffle=True, seed=0).with_columns(pl.col(pl.Float64).round_sig_figs(10))
    shuffled.write_csv(tmp_path / "last.csv", separator=";", decimal_comma=True, date_format="%d.%m.%Y")
    found, expected = (
        ak.issue_audiences(READINGS, CURRENCY, previous=p).table() for p in (tmp_path / "last.csv", autumn)
    )
    assert_frame_equal(found, expected)


@pytest.mark.parametrize("base_is_in_readings", [True, False])
def test_a_stored_format_1_file_carries_its_series_rows_whole(base_is_in_readings):
    stored = pl.read_csv(STORED, try_parse_dates=True).with_columns(pl.col("flag").fill_null(""))
    last_final = stored.filter(title="Weekly", status="final")["issue_date"].max()
    readings = table_1() if base_is_in_readings else table_1().filter(pl.col("issue_date") > last_final)
    table = ak.issue_audiences(readings, WEEKLY, previous=STORED).table()
    assert set(stored.filter(status="final")["group"]) == {None, "men", "women"}
    assert_finals_kept(table, stored)
    stated = ak.issue_audiences(table_1(), base=(dt.date(2006, 1, 1), last_final)).table()
    assert_allclose(table.filter(title="Weekly")["raw_index"], stated["raw_index"], rtol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda table: table.with_columns(format_version=3).drop("weeks"), "Upgrade"),
        (lambda table: table.drop("base_curve"), "base_curve"),
        (lambda table: table.drop("format_version"), "format_version"),
        (lambda table: table.drop("audience_low"), "audience_low"),
        (lambda table: table.with_columns(status=pl.lit("done")), "status"),
        (lambda table: table.with_columns(base_curve=pl.lit("0.1 0.2")), "base_curve"),
        (lambda table: pl.concat([table, table]), "repeats"),
        (lambda table: table.clear(), "no rows"),
    ],
)
def test_a_newer_or_damaged_release_is_refused(autumn, spoil, words):
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(READINGS, previous=spoil(autumn))


def test_a_schedule_delivers_its_issues_audiences(latest):
    bought = latest.table().filter(pl.col("group").is_null()).join(SCHEDULE, on=["title", "issue_date"])
    total = latest.schedule(SCHEDULE, by="total").row(0, named=True)
    assert total["delivered_gross"] == pytest.approx(bought["audience"].sum())
    assert total["planned_gross"] == 3 * CURRENCY.filter(pl.col("group").is_null())["audience"].sum()
    assert total["cpm"] == pytest.approx(1000 * SCHEDULE["cost"].sum() / bought["audience"].sum())
    assert bought["audience_low"].sum() < total["delivered_gross_low"] < total["delivered_gross"]
    for by in ("insertion", "title", "week"):
        for column in ("planned_gross", "delivered_gross"):
            assert latest.schedule(SCHEDULE, by=by)[column].sum() == pytest.approx(total[column])
    assert latest.schedule(SCHEDULE, by="week")["delivered_gross"].min() >= 0


def test_a_schedules_columns_are_read_under_plain_headings_and_in_their_units(latest):
    headed = SCHEDULE.with_columns(**{"Insertion": 2, "Planned gross (000s)": 9000})
    assert_frame_equal(*map(latest.schedule, (headed, SCHEDULE.with_columns(insertions=2, planned=9e6))))


def test_two_insertions_in_one_issue_share_its_error(latest):
    once = latest.schedule(SCHEDULE.head(1), by="total")
    twice = latest.schedule(pl.concat([SCHEDULE.head(1)] * 2), by="total")
    assert twice["delivered_gross_low"][0] == pytest.approx(2 * once["delivered_gross_low"][0])


def test_weekly_delivery_follows_the_users_curve_or_the_issues_pace(latest):
    weeks = latest.schedule(SCHEDULE.head(1), by="week", curve=[0.5, 0.75, 1])
    assert_allclose(weeks["delivered_gross"] / weeks["delivered_gross"].sum(), [0.5, 0.25, 0.25])
    fastest = latest.pace().filter(pl.col("group").is_null(), title="Synthetic Weekly").top_k(1, by="pace")
    weeks = latest.schedule(fastest["title", "issue_date"], by="week")
    shares = weeks.select(pl.col("planned_gross", "delivered_gross") / pl.col("planned_gross", "delivered_gross").sum())
    assert shares["delivered_gross"][0] > shares["planned_gross"][0]


def test_insertions_still_to_come_stay_out_of_the_totals(latest):
    schedule = pl.concat([SCHEDULE.head(1), SCHEDULE.head(1).with_columns(issue_date=dt.date(2026, 2, 2))])
    assert latest.schedule(schedule)["status"].to_list() == ["final", "to come"]
    assert latest.schedule(schedule, by="total")["insertions", "to_come", "cost"].row(0) == (1, 1, 96_000)
    assert latest.schedule(schedule.tail(1), by="week").is_empty()


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"title": pl.lit("Synthetic Weakly")}, "Synthetic Weekly"),
        ({"issue_date": dt.date(2025, 9, 2)}, "nearest is 2025-09-01"),
        ({"breakdown": pl.lit("age"), "group": pl.lit("18-34")}, "no audiences"),
        ({"cost": -1}, "cost"),
        ({"Number of insertions": 2}, "--column insertions="),
        ({"insertions": 1.5}, "whole number"),
    ],
)
def test_a_bad_schedule_is_refused(latest, columns, words):
    with pytest.raises(ak.InputError, match=words):
        latest.schedule(SCHEDULE.head(1).with_columns(**columns))


@pytest.mark.parametrize("rows", [2, 8, 15])
def test_a_format_1_file_cut_short_is_refused(rows):
    with pytest.raises(ak.InputError, match="cut short"):
        ak.issue_audiences(table_1(), WEEKLY, previous=pl.read_csv(STORED).head(rows))
