import datetime as dt

import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.cli.app import main
from benchmarks.readers import Readers

SURVEY = Readers(titles=4, survey_weeks=10, interviews=250, population=10, shown=0.8).draw(0)
WIDE, BOOK = SURVEY.waves, SURVEY.codebook
ANSWERS = pl.col(BOOK["column"].to_list())
FIGURES = ["title", "breakdown", "group", "issue_date", "week", "read", "sample_size"]


def readings(data=WIDE, codebook=BOOK, earlier=None):
    return ak.Waves(data, ["gender"], codebook=codebook).readings(earlier).table()


EXPECTED = readings()


def weeks():
    """Each week's rows, with only the columns that it was asked."""
    parts = WIDE.with_columns(week=pl.col("date").dt.truncate("1w")).partition_by("week", include_key=False)
    return [part.select(column for column in part if column.count()) for part in parts]


def label(title, day):
    return (
        f"Q7. Have you read this issue? - {title} ({day:%d %B %Y})"
        if day
        else f"Q6. Read in the past six months: {title}"
    )


def test_a_row_for_each_respondent_gives_what_a_row_for_each_cover_gives():
    people = ["respondent", "date", "weight", "gender"]
    answers = WIDE.drop("age").unpivot(index=people, variable_name="column").join(BOOK, on="column")
    screens = answers.filter(pl.col("issue_date").is_null()).select(*people, "title", screened_in="value")
    covers = answers.drop_nulls().select("respondent", "title", "issue_date", read="value")
    assert_frame_equal(readings(screens.join(covers, on=["respondent", "title"], how="left"), None), EXPECTED)


def test_weekly_files_in_three_formats_and_codings_give_what_one_file_gives(tmp_path):
    for number, week in enumerate(weeks()):
        answers = [name for name in week.columns if name in BOOK["column"]]
        if number % 3 == 0:
            labels = {name: {1: "Yes", 2: "No", 9: "Not shown"} for name in answers}
            coded = week.with_columns((-pl.col(answers) + 2.0).fill_null(9))
            pyreadstat.write_sav(coded, tmp_path / f"{number}.sav", variable_value_labels=labels)
        elif number % 3 == 1:
            week.with_columns(pl.col("gender").replace("male", "male ")).write_excel(tmp_path / f"{number}.xlsx")
        else:
            spelt = week.with_columns(pl.col(answers).replace_strict({1: "Yes", 0: "no"})).reverse()
            spelt.rename(str.upper).write_csv(tmp_path / f"{number}.csv", separator=";", decimal_comma=True)
    assert_frame_equal(readings(tmp_path), EXPECTED)


def test_adding_a_week_at_a_time_gives_the_readings_of_all_weeks(tmp_path):
    BOOK.write_csv(book := tmp_path / "codebook.csv")
    for number, week in enumerate(
        [WIDE.filter((pl.col("date") < dt.date(2024, 2, 9)) == first) for first in (True, False)]
    ):
        week.write_csv(tmp_path / "week.csv")
        words = [tmp_path / "week.csv", "--codebook", book, "--by", "gender", "--output", tmp_path / f"{number}.csv"]
        main(["readings", *map(str, words + ["--earlier", tmp_path / "0.csv"] * number)])
    assert_frame_equal(pl.read_csv(tmp_path / "1.csv", try_parse_dates=True).select(FIGURES), EXPECTED.select(FIGURES))
    whole = ak.issue_audiences(ak.Waves(WIDE, ["gender"], codebook=BOOK))
    assert_frame_equal(
        ak.issue_audiences(tmp_path / "1.csv").table().drop("mean_read"), whole.table().drop("mean_read")
    )


def test_a_week_cannot_be_added_twice_or_on_another_scale():
    *earlier, last = weeks()
    with pytest.raises(ak.InputError, match="already has"):
        readings(last, earlier=EXPECTED)
    with pytest.raises(ak.InputError, match="another scale"):
        readings(last.with_columns(pl.col("weight") * 1000), earlier=readings(earlier))
    with pytest.raises(ak.InputError, match="same interviews"):
        readings([WIDE, last])


def test_the_codebook_can_say_what_codes_and_blanks_mean():
    coded = WIDE.with_columns((-ANSWERS + 2).fill_null(8))
    with pytest.raises(ak.InputError, match=r'row.*add the columns "yes" and "no"'):
        readings(coded)
    assert_frame_equal(readings(coded, BOOK.with_columns(yes=1, no=2)), EXPECTED)
    ticked = WIDE.with_columns(pl.col("^s[0-9]$").replace(0, None))
    with pytest.raises(ak.InputError, match="nobody says no"):
        readings(ticked)
    book = BOOK.with_columns(no=pl.when(pl.col("issue_date").is_null()).then(pl.lit("blank")))
    assert_frame_equal(readings(ticked, book), EXPECTED)


@pytest.mark.parametrize(
    ("book", "words"),
    [
        (BOOK.with_columns(pl.col("issue_date").replace(dt.date(2024, 1, 8), None)), "makes both .* the screen"),
        (BOOK.with_columns(pl.col("column").replace("s0", "screen0")), "no file has that column"),
        (BOOK.with_columns(pl.col("column") + "x"), "names no cover"),
        (BOOK.with_columns(pl.col("issue_date") + dt.timedelta(21)), "not its cover date"),
        (pl.concat([BOOK, BOOK.head(1)]), "repeats"),
    ],
)
def test_a_faulty_codebook_is_refused(book, words):
    with pytest.raises(ak.InputError, match=words):
        readings(codebook=book)


@pytest.mark.parametrize("titles", [None, SURVEY.titles])
def test_a_codebook_is_drafted_from_variable_labels(tmp_path, titles):
    labels = {column: label(title, day) for column, title, day in BOOK.rows()} | {"age": "How old are you?"}
    pyreadstat.write_sav(WIDE, tmp_path / "waves.sav", column_labels=labels)
    assert_frame_equal(ak.draft_codebook(tmp_path / "waves.sav", titles).select(BOOK.columns), BOOK)


def test_a_codebook_is_drafted_from_a_second_header_row(tmp_path):
    questions = {column: label(title, day) for column, title, day in BOOK.rows()}
    second = pl.DataFrame({name: questions.get(name, f"Your {name}?") for name in WIDE.columns})
    pl.concat([second, WIDE.cast(pl.String)]).write_csv(tmp_path / "export.csv")
    assert_frame_equal(ak.draft_codebook(tmp_path / "export.csv").select(BOOK.columns), BOOK)


def test_columns_that_are_reused_each_week_are_told_apart_by_file(tmp_path):
    (folder := tmp_path / "waves").mkdir()
    for number, week in enumerate(weeks()):
        own = BOOK.filter(pl.col("column").is_in(week.columns))
        own = own.with_columns(
            slot=pl.format("q{}_{}", pl.col("title").str.tail(1), pl.int_range(pl.len()).over("title"))
        )
        labels = {slot: label(title, day) for _, title, day, slot in own.rows()}
        pyreadstat.write_sav(
            week.rename(dict(own["column", "slot"].rows())), folder / f"{number}.sav", column_labels=labels
        )
    main(["codebook", str(folder), "--output", str(book := tmp_path / "codebook.csv")])
    assert_frame_equal(readings(folder, book), EXPECTED)
    with pytest.raises(ak.InputError, match="its own rows"):
        readings(folder, ak.draft_codebook(folder / "0.sav"))


def test_a_week_still_being_surveyed_is_not_put_down_to_the_first_file(tmp_path):
    for number, week in enumerate(weeks()):
        week.write_csv(tmp_path / f"{number}.csv")
    dropped = ak.issue_audiences(ak.Waves(tmp_path, codebook=BOOK)).record.dropped
    assert "10 files of waves" in repr(dropped)


def test_a_check_says_that_screens_and_covers_were_read(tmp_path):
    WIDE.write_csv(path := tmp_path / "waves.csv")
    lines = repr(ak.check(ak.issue_audiences, ak.Waves(path, ["gender"], codebook=BOOK))).splitlines()
    assert "  not read: age" in lines
    assert sum(line.endswith("more: yes or no") for line in lines) == 1


def test_a_screen_under_another_name_than_its_covers_is_refused():
    title = pl.when(pl.col("column") == "s1").then(pl.lit("The Monthly")).otherwise("title")
    with pytest.raises(ak.InputError, match=r'"The Monthly".*"Synthetic 1"'):
        readings(codebook=BOOK.with_columns(title=title))


def test_a_draft_marks_what_it_cannot_know_and_is_refused_until_that_is_checked():
    headings = ["Golf_World_2026-03-05", "Golf: March 2026", "Golf 04/05/2026", "Golf screener", "Do you like Golf?"]
    draft = ak.draft_codebook(pl.DataFrame(dict.fromkeys(headings, 1)), ["Golf", "Golf World"])
    assert draft["title"].to_list() == ["Golf World", "Golf", "Golf", "Golf", None]
    assert draft["note"].str.starts_with("Check").to_list() == [None, True, True, None, False]
    with pytest.raises(ak.InputError, match="clear its note"):
        readings(codebook=draft)
