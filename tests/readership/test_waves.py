import datetime as dt
import random
from collections import defaultdict

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.readership.waves.reduction import read_waves, readings_of

START = dt.date(2024, 1, 1)
LATER = START + dt.timedelta(7)
COLUMNS = ["respondent", "date", "weight", "gender", "title", "issue_date", "screened_in", "read"]


def frame(rows):
    return pl.DataFrame(rows, schema=COLUMNS, orient="row", infer_schema_length=None)


def reduce_waves(waves):
    respondents, record = read_waves(waves)
    found, counting = readings_of(respondents)
    return found, record + counting


def readings(data, **options):
    return reduce_waves(ak.Waves(data, **options))[0]


def survey(people=600, shown=1.0, weeks=6):
    """Synthetic: 40% pass each screen, and half of those have read each of the three latest issues."""
    rng, rows = random.Random(0), []
    for person in range(people):
        day = START + dt.timedelta(rng.randrange(7 * weeks))
        who = (f"{person:05}", day, rng.uniform(0.3, 3), rng.choice(["F", "M"]))
        for title, weekday in (("Alpha", 0), ("Beta", 3)):
            if rng.random() > 0.4:
                rows.append((*who, title, None, 0, None))
                continue
            latest = day - dt.timedelta((day.weekday() - weekday) % 7)
            for age in range(3):
                read = int(rng.random() < 0.5) if rng.random() < shown else None
                rows.append((*who, title, latest - dt.timedelta(7 * age), 1, read))
    return frame(rows)


def by_hand(rows, reading):
    """Each respondent's own weight and answer for one reading, then the weighted share and Kish's size."""
    first = reading["issue_date"] + dt.timedelta(7 * reading["week"] - 7)
    people = defaultdict(dict)
    for row in rows:
        asked = row["title"] == reading["title"] and 0 <= (row["date"] - first).days < 7
        if asked and reading["group"] in (None, row["gender"]):
            people[row["respondent"], row["weight"], row["screened_in"]][row["issue_date"]] = row["read"]
    passed = [(w, answers.get(reading["issue_date"])) for (_, w, screen), answers in people.items() if screen]
    shown = [(w, read) for w, read in passed if read is not None]
    factor = sum(w for w, _ in passed) / sum(w for w, _ in shown) if passed else 0
    final = [(w * factor, read) for w, read in shown] + [(w, 0) for _, w, screen in people if not screen]
    total = sum(w for w, _ in final)
    return sum(w * read for w, read in final) / total, total**2 / sum(w * w for w, _ in final)


@pytest.mark.parametrize("shown", [1.0, 0.6])
def test_readings_equal_a_count_made_respondent_by_respondent(shown):
    data = survey(shown=shown)
    found, rows = readings(data, by=["gender"]), data.to_dicts()
    assert set(found["group"]) == {None, "F", "M"}
    assert set(found["week"]) == {1, 2, 3}
    for reading in found.iter_rows(named=True):
        assert (reading["read"], reading["sample_size"]) == pytest.approx(by_hand(rows, reading))


def test_covers_that_were_not_shown_do_not_lower_the_share():
    found, record = reduce_waves(ak.Waves(survey(people=12_000, shown=0.4)))
    assert found["read"].mean() == pytest.approx(0.4 * 0.5, abs=0.01)
    assert "not shown" in record.dropped[0].reason


def test_a_cover_with_no_row_is_the_same_as_one_left_blank():
    data = survey(shown=0.9)
    short = data.filter(pl.col("read").is_not_null() | (pl.int_range(pl.len()).over("respondent", "title") == 0))
    assert len(short) < len(data)
    assert_frame_equal(readings(short), readings(data))


@pytest.mark.parametrize("failed", [(None, 0, None), (START, 0, None), (START, 0, 0), (START, 0, 1)])
def test_failing_the_screen_is_not_reading_however_the_rows_are_laid_out(failed):
    data = frame([("a", START, 1.0, "F", "T", START, 1, 1), ("b", START, 3.0, "M", "T", *failed)])
    assert readings(data).select("week", "read", "sample_size").rows() == [pytest.approx((1, 1 / 4, 16 / 10))]


def test_a_week_in_which_nobody_passed_the_screen_is_a_reading_of_zero():
    answers = [(START, 1, 1), (None, 0, None), (START, 1, 1)]
    data = frame([("a", START + dt.timedelta(7 * n), 1.0, "F", "T", *answer) for n, answer in enumerate(answers)])
    assert readings(data).select("week", "read").rows() == [(1, 1), (2, 0), (3, 1)]


def test_row_order_and_the_scale_of_weights_change_nothing():
    data = survey(shown=0.7)
    expected = readings(data, by="gender")
    assert readings(data.sample(fraction=1, shuffle=True, seed=1), by="gender").equals(expected)
    assert_frame_equal(readings(data.with_columns(pl.col("weight") * 1000), by="gender"), expected)


def test_without_weights_the_sample_size_is_the_number_asked():
    data = survey(people=50, weeks=1).filter(title="Alpha").drop("weight")
    assert set(readings(data, weight=None)["sample_size"]) == {50}


def test_a_missing_demographic_stays_in_the_total_and_is_counted():
    data = survey()
    blanked = data.with_columns(gender=pl.when(pl.col("respondent") >= "00025").then("gender"))
    found, record = reduce_waves(ak.Waves(blanked, by=["gender"]))
    assert_frame_equal(found.filter(pl.col("breakdown").is_null()), readings(data))
    assert_frame_equal(found.drop_nulls("group"), readings(blanked.drop_nulls("gender"), by="gender").drop_nulls())
    assert record.adjustments[0].startswith('25 of the 600 interviews in the waves have no "gender"')


def test_a_file_as_a_supplier_writes_it_reads_like_the_frame(tmp_path):
    data = survey()
    spelt = data.with_columns(pl.col("screened_in", "read").replace_strict({0: "No", 1: "Yes"}))
    spelt.rename({"issue_date": "Issue", "screened_in": "Screened in"}).write_csv(
        tmp_path / "waves.csv", separator=";", decimal_comma=True, date_format="%d/%m/%Y"
    )
    assert_frame_equal(readings(tmp_path / "waves.csv"), readings(data))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (("a", LATER, 1.0, "F", "T", START, 1, 0), "row 2.*repeats"),
        (("a", LATER, 2.0, "F", "T", LATER, 1, 0), 'row 2: column "weight" has "2".*another value'),
        (("a", LATER, 1.0, "M", "T", LATER, 1, 0), 'row 2: column "gender" has "M"'),
        (("a", LATER, 1.0, "F", "T", LATER, 0, 0), 'row 2: column "screened_in" has "0"'),
        (("b", LATER, 1.0, "All", "T", START, 1, 0), "kept for a title's total"),
        (("b", LATER, -1.0, "F", "T", START, 1, 0), "at least 0"),
        (("b", LATER, 1.0, "F", "T", None, 1, 1), 'column "issue_date" is blank'),
        (("b", LATER, 1.0, "F", "T", START, 1, 9), 'column "read" has "9"'),
        (("b", LATER, 1.0, "F", "U", START, 1, 1), "Nobody in the waves failed a screen"),
    ],
)
def test_rows_that_contradict_each_other_are_refused(second, message):
    with pytest.raises(ak.InputError, match=message):
        readings(frame([("a", LATER, 1.0, "F", "T", START, 1, 1), second]), by=["gender"])


def test_issues_dated_after_every_interview_are_refused():
    with pytest.raises(ak.InputError, match="went on sale"):
        readings(frame([("a", START, 1.0, "F", "T", LATER, 1, 1)]))


def test_a_list_within_by_crosses_its_columns():
    data = survey().with_columns(age=pl.when(pl.col("weight") > 1.5).then(pl.lit("old")).otherwise(pl.lit("young")))
    by_hand = readings(data.with_columns(both=pl.format("{}, {}", "gender", "age")), by=["both"])
    found = readings(data, by=[["gender", "age"]])
    assert set(found["breakdown"]) == {None, "gender × age"}
    assert_frame_equal(found.drop("breakdown"), by_hand.drop("breakdown"))


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data.with_columns(pl.col("read").replace(0, None)), 'says no to "Alpha" in column "read"'),
        (lambda data: data.filter(pl.col("read").ne_missing(0)), 'says no to "Alpha" in column "read"'),
        (lambda data: data.with_columns(pl.col("screened_in").replace(0, None)), 'column "screened_in"'),
        (lambda data: data.filter(pl.col("read").ne_missing(0) | (pl.col("date") >= LATER)), "week of 2024-01-01"),
        (lambda data: data.with_columns(pl.col("issue_date") + dt.timedelta(7)), "not its cover date"),
        (lambda data: data.drop_nulls("read").with_columns(screened_in=0), "Check its coding"),
        (lambda data: data.with_columns(read=2 - pl.col("read")), "codes"),
        (lambda data: data.with_columns(pl.col("read").fill_null(99)), "99"),
        (lambda data: data.rename({"weight": "Final_Weight"}), "Final_Weight"),
    ],
)
def test_answers_that_would_be_miscounted_are_refused(spoil, words):
    with pytest.raises(ak.InputError, match=words):
        readings(spoil(survey()))
