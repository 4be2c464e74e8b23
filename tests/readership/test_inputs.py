"""Readings and currencies as they come, and the refusals."""

import datetime as dt

import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.demo.magazines import magazine_files
from benchmarks.magazines import TABLE_1, Survey, currency_for, table_1

READINGS, CURRENCY, _ = magazine_files(0).values()
ROW = pl.int_range(pl.len())


def changed(frame, column, value, row=4):
    return frame.with_columns(pl.when(row == ROW).then(pl.lit(value)).otherwise(column).alias(column))


def test_wide_and_long_layouts_and_percentages_agree():
    expected = ak.issue_audiences(table_1()).table()
    wide = pl.read_csv(TABLE_1).rename(lambda name: f"Week {name}" if name.isdigit() else "Issue Date")
    assert_frame_equal(
        ak.issue_audiences(wide.with_columns(title=pl.lit("Weekly")), sample_size=1400).table(), expected
    )
    ordinal = wide.rename({"Week 1": "1st week", "Week 2": "2 weeks"}).with_columns(title=pl.lit("Weekly"))
    assert_frame_equal(ak.issue_audiences(ordinal, sample_size=1400).table(), expected)
    named = table_1().with_columns(week=pl.format("Week {}", "week"))
    assert_frame_equal(ak.issue_audiences(named).table(), expected)
    marked = table_1().with_columns(read=pl.format("{}%", (100 * pl.col("read")).round(3)))
    assert_frame_equal(ak.issue_audiences(marked).table(), expected)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda wide: wide.rename({"8": "Week 8 (final)"}), 'head it "Week 8"'),
        (lambda wide: changed(wide, "7", 0.0, row=29), 'row 30: column "7" has "0"'),
    ],
)
def test_a_wide_table_does_not_lose_or_invent_a_week(spoil, words):
    wide = pl.read_csv(TABLE_1).rename(lambda name: name if name.isdigit() else "issue_date")
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(spoil(wide), sample_size=1400)


@pytest.mark.parametrize(("breakdown", "group"), [("gender", "Total"), ("Total", "Total"), ("ALL", None)])
def test_a_total_that_is_labelled_is_still_the_total(breakdown, group):
    plain = [frame.filter(title="Synthetic Monthly") for frame in (READINGS, CURRENCY)]
    labels = pl.col("breakdown").fill_null(breakdown), pl.col("group").fill_null(pl.lit(group, pl.String))
    labelled = [frame.with_columns(labels) for frame in plain]
    assert_frame_equal(*(ak.issue_audiences(*files, method="raw").table() for files in (labelled, plain)))


@pytest.mark.parametrize("every", [2, 4])
@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("skipped", [0, 1])
def test_a_survey_that_runs_only_in_some_weeks_keeps_its_last_week(every, phase, skipped):
    survey_week = pl.col("issue_date").cast(pl.Int64) // 7 + pl.col("week")
    readings = table_1().filter(survey_week % every == phase, survey_week <= survey_week.max() - 7 - 2 * skipped)
    table = ak.issue_audiences(readings, method="raw").table()
    assert (table["final_week"][0], table["weeks"].sum()) == (8, len(readings))


@pytest.mark.parametrize(
    ("readings", "words"),
    [
        (changed(table_1(), "read", 15.4), 'line 6: column "read" has "15.4".*percentages'),
        (changed(table_1(), "read", -0.1), 'line 6: column "read"'),
        (changed(table_1(), "week", 0), 'line 6: column "week"'),
        (changed(table_1(), "week", 202501), 'line 6: column "week".*since publication'),
        (changed(table_1(), "sample_size", None), 'line 6: column "sample_size" is blank'),
        (changed(table_1(), "issue_date", dt.date(2006, 6, 19)), "line 6.*repeats readings.csv, line 2"),
        (changed(table_1(), "read", 0.0, row=40), 'line 42: column "read" has "0.0".*blank'),
        (table_1().with_columns(pl.col("week") + pl.col("issue_date").dt.week()), "week of the year"),
        (changed(READINGS.drop_nulls("group"), "breakdown", None), 'line 6: column "group" has "men"'),
        (table_1().drop("sample_size"), "sample_size option"),
        (table_1().rename({"read": "reads"}), '"read".*reads'),
        (table_1().with_columns(read=None), "no readings"),
        (table_1().head(1), "only one issue"),
        (Survey(issues=3001, weeks=1).draw(0), "too large, at 1 series × 3,001 issues"),
        (READINGS.filter(breakdown="gender").drop("breakdown"), 'column "group".*breakdown column'),
        (READINGS.with_columns(group=None), 'column "breakdown" has "gender"'),
        (table_1().head(2).with_columns(issue_date=pl.Series(["01/02/2025", "01/03/2025"])), "--dates"),
    ],
)
def test_bad_readings_are_refused_by_row(tmp_path, readings, words):
    readings.write_csv(tmp_path / "readings.csv")
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(tmp_path / "readings.csv")


@pytest.mark.parametrize(
    ("currency", "words"),
    [
        (changed(CURRENCY, "audience", 2_000_000, row=1), "add up to 6,160,000, but its total is 6,320,000"),
        (changed(CURRENCY, "group", "males", row=1), 'no audience for.*"men".*males, women'),
        (changed(CURRENCY, "audience", 0.12, row=0), "in people"),
        (changed(CURRENCY, "circulation", 5, row=1), "another value"),
        (pl.concat([CURRENCY, CURRENCY.head(1)]), "repeats"),
        (CURRENCY.with_columns(title=pl.col("title") + " 2"), "none of the readings' titles"),
    ],
)
def test_a_bad_currency_is_refused(currency, words):
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(READINGS, currency)


@pytest.mark.parametrize("column", ["audience", "circulation"])
def test_a_currency_in_thousands_is_asked_about(column):
    with pytest.raises(ak.InputError, match="thousands"):
        ak.issue_audiences(READINGS, CURRENCY.with_columns(pl.col(column) / 1000))


def test_a_rounding_gap_in_the_currency_is_rescaled_and_recorded():
    result = ak.issue_audiences(READINGS, changed(CURRENCY, "audience", 2_161_000, row=1), method="raw")
    assert_allclose(
        result.table().filter(title="Synthetic Weekly", group="men")["average_audience"], 2_161_000 * 6320 / 6321
    )
    assert "0.99984" in result.record.adjustments[0]


def test_a_title_that_the_currency_lacks_keeps_its_indices():
    currency = CURRENCY.with_columns(pl.col("title").str.to_uppercase().str.replace("MONTHLY", "MTHLY"))
    result = ak.issue_audiences(READINGS, currency, method="raw")
    lacking = result.table().filter(pl.col("audience").is_null())
    assert set(lacking["title"]) == {"Synthetic Monthly"}
    assert "no currency" in lacking["flag"]
    assert "MTHLY" in result.record.warnings[0]


def test_bands_come_out_in_their_natural_order():
    bands = {"segment 0": "over 60", "segment 1": "under 20", "segment 2": "21-60"}
    readings = Survey(groups=3, issues=4).draw(0).with_columns(pl.col("group").replace(bands))
    table = ak.issue_audiences(readings, currency_for(readings)).table()
    assert table["group"].unique(maintain_order=True).to_list() == [None, "under 20", "21-60", "over 60"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "bays"}, "bayes"),
        ({"weighting": "time-compensated"}, "curve"),
        ({"curve": [0.5, 1]}, "time-compensated"),
        ({"weighting": "time-compensated", "curve": [0.5, 0.4]}, "never falling"),
        ({"weighting": "time-compensated", "curve": [0.5, 0.6]}, "stops at week 2"),
        ({"sample_size": 0}, "sample_size"),
        ({"sample_size": 1000}, "its own"),
        ({"final_week": 0}, "final_week"),
        ({"final_week": {"Weakly": 4}}, "Weekly"),
        ({"base": "2006"}, "first and last date"),
        ({"base": ("2007-01-01", "2006-01-01")}, "earlier date first"),
        ({"base": ("2020-01-01", "2021-01-01")}, "fewer than two final issues"),
        ({"restate": True}, "previous"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(ak.InputError, match=words):
        ak.issue_audiences(table_1(), **options)


def test_an_issue_with_a_mistyped_year_makes_no_other_issue_final():
    readings = Survey(in_field=True).draw(0).drop("truth")
    tenth = pl.col("issue_date") == readings["issue_date"].unique().sort()[10]
    mistyped = readings.with_columns(
        issue_date=pl.when(tenth).then(pl.col("issue_date").dt.offset_by("1y")).otherwise("issue_date")
    )
    expected, found = (
        ak.issue_audiences(each).table().filter(status="provisional")["issue_date"] for each in (readings, mistyped)
    )
    assert len(expected) == 7
    assert found.to_list() == expected.to_list()


def audiences(readings=READINGS, currency=CURRENCY):
    return ak.issue_audiences(readings, currency, method="raw").table()


THOUSANDS = CURRENCY.with_columns(pl.col("audience") // 1000)


@pytest.mark.parametrize(
    "text",
    [
        "Average issue readership ('000s)\n" + THOUSANDS.write_csv(),
        "Readers and copies, in thousands\n" + THOUSANDS.with_columns(pl.col("circulation") // 1000).write_csv(),
        THOUSANDS.rename({"audience": "Audience (000)"}).write_csv(),
        THOUSANDS.write_csv().replace("\n", "\n,,,000s,\n", 1),
        CURRENCY.with_columns(pl.col("circulation") // 1000).rename({"circulation": "Circulation (000s)"}).write_csv(),
    ],
)
def test_thousands_are_read_where_the_file_says_so(tmp_path, text):
    (tmp_path / "currency.csv").write_text(text)
    assert_frame_equal(audiences(currency=tmp_path / "currency.csv"), audiences())


def test_small_audiences_are_asked_about_and_either_answer_settles_it():
    small = THOUSANDS.drop("circulation")
    for doubtful in (small, pl.concat([small[:3], CURRENCY.drop("circulation")[3:]])):
        with pytest.raises(ak.InputError, match="--units thousands or --units people"):
            audiences(currency=doubtful)
    full = audiences()["audience"]
    assert_allclose(audiences(currency=ak.Source(small, units="thousands"))["audience"], full)
    assert_allclose(audiences(currency=ak.Source(small, units="people"))["audience"], full / 1000)


@pytest.mark.parametrize("files", [(0,), (1,), (0, 1)])
def test_a_total_under_any_name_is_found_by_its_sum(files):
    given = [READINGS, CURRENCY]
    for place in files:
        given[place] = given[place].with_columns(breakdown=pl.lit("gender"), group=pl.col("group").fill_null("Persons"))
    assert_frame_equal(audiences(*given), audiences())


def test_groups_whose_samples_add_up_by_design_stay_groups():
    readings = Survey(groups=3).draw(0).drop_nulls("group")
    readings = readings.with_columns(pl.col("sample_size") * (1 + (pl.col("group") == "segment 1")))
    assert audiences(readings, None)["group"].n_unique() == 3


@pytest.mark.parametrize(
    ("column", "right", "slip"),
    [
        ("title", "Synthetic Weekly", "Synthetic Weekly."),
        ("group", "women", "womem"),
        ("breakdown", "gender", "gendre"),
    ],
)
def test_a_stray_spelling_is_refused(column, right, slip):
    some = (pl.col(column) == right) & (pl.col("issue_date") == dt.date(2025, 3, 3))
    with pytest.raises(ak.InputError, match=f'"{slip}".*slip for "{right}"'):
        audiences(READINGS.with_columns(pl.when(some).then(pl.lit(slip)).otherwise(column).alias(column)), None)


@pytest.mark.parametrize(
    ("column", "right", "slip"), [("title", "Monthly", "Montly"), ("breakdown", "gender", "genders")]
)
def test_a_currency_that_spells_a_label_otherwise_is_refused(column, right, slip):
    with pytest.raises(ak.InputError, match=f"{slip}.*{right}"):
        audiences(currency=CURRENCY.with_columns(pl.col(column).str.replace(right, slip)))


def test_a_currencys_period_is_used_under_a_plain_heading_and_asked_about_under_a_doubtful_one():
    start, end = pl.lit(dt.date(2025, 1, 1)), pl.lit(dt.date(2025, 6, 30))
    expected = ak.issue_audiences(READINGS, CURRENCY, method="raw", base=("2025-01-01", "2025-06-30")).table()
    assert_frame_equal(audiences(currency=CURRENCY.with_columns(period_start=start, period_end=end)), expected)
    once = (pl.when(pl.col("group").is_null()).then(day).alias(name) for name, day in (("From", start), ("To", end)))
    assert_frame_equal(audiences(currency=CURRENCY.with_columns(once)), expected)
    for columns, words in [
        ({"fieldwork_start": start, "fieldwork_end": end}, "--column start="),
        ({"start": start}, 'both "start" and "end"'),
        ({"start": end, "end": start}, "ends before it starts"),
    ]:
        with pytest.raises(ak.InputError, match=words):
            audiences(currency=CURRENCY.with_columns(**columns))


def test_some_of_the_groups_are_not_summed_to_a_total():
    readings = Survey(groups=3).draw(0)
    total = readings.group_by("title", "issue_date", "week").agg(pl.mean("read"), pl.sum("sample_size"))
    currency = currency_for(readings).drop_nulls("group")
    readings = pl.concat([readings.drop_nulls("group"), total], how="diagonal")
    assert audiences(readings, currency)["audience"].null_count() == 0
    with pytest.raises(ak.InputError, match="only 67% of the sample"):
        audiences(*(frame.filter(pl.col("group").ne_missing("segment 2")) for frame in (readings, currency)))
