import random
from datetime import date

import polars as pl
import pytest

from audiencekit import InputError, Source
from audiencekit.tables import level_key, read_table, sort_levels


def column(*values, name="x", **options):
    return read_table(Source(pl.DataFrame({name: values}), **options), "the panel", [name])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["1'234.5", "12,34,567", "1 234"], [1234.5, 1234567, 1234]),
        (["£96,000.50", "£ 12", "7"], [96000.5, 12, 7]),
        (["1.234,5 €", "12€"], [1234.5, 12]),
        (["−2", "+3", ".5", "1e3"], [-2, 3, 0.5, 1000]),
        (["NA", "n/a", " ", "NaN", ".", None, "1"], [*[None] * 6, 1]),
    ],
)
def test_numbers_are_read_in_any_spelling(texts, expected):
    assert column(*texts).numbers("x").to_list() == expected


def test_the_decimal_option_settles_a_number():
    assert column("1.234", decimal="comma").numbers("x")[0] == 1234
    assert column("1.234", decimal="point").numbers("x")[0] == 1.234


@pytest.mark.parametrize(
    ("reader", "values", "options", "message"),
    [
        ("numbers", ["$1", "€2"], {}, "row 2.*one currency"),
        ("numbers", ["1", "about 2"], {}, 'the panel, row 2: column "x" has "about 2". It is not a number'),
        ("numbers", ["#DIV/0!"], {}, "not a number"),
        ("numbers", ["12%"], {}, "not a number"),
        ("numbers", ["1,2,3"], {}, "not a number"),
        ("numbers", [1.0, float("inf")], {}, "finite"),
        ("numbers", ["0.5", "0,5", "1.234"], {}, "row 3.*could be 1.234 or 1234"),
        ("numbers", ["0.5"], {"decimal": "comma"}, "with a decimal comma"),
        ("shares", [0.5, 12.0], {}, "look like percentages"),
        ("shares", [-0.1], {}, "from 0 to 1.$"),
        ("exposures", ["yes", "maybe"], {}, 'has "maybe". Give yes or no'),
        ("exposures", [0, -1], {}, "whole count"),
        ("exposures", [0.0, 0.5], {}, "whole count"),
        ("exposures", [1, 2, 1, 9], {}, "codes for yes and no"),
        ("dates", ["01/02/2024"], {}, r"1 February 2024 or 2 January 2024.*--dates day-first.*ak\.Source"),
        ("dates", ["13/02/2024", "02/13/2024"], {}, "row 2.*not day-first"),
        ("dates", ["13/02/2024"], {"dates": "month-first"}, "not month-first"),
        ("dates", ["24-01-15"], {}, "first or last"),
        ("dates", ["2024-02-30"], {}, "not a date"),
        ("dates", ["Jan-24"], {}, "not a date"),
        ("dates", [27], {}, "not a date"),
        ("identifiers", ["1.23457E+15"], {}, "lost its last digits"),
        ("identifiers", [1e17], {}, "lost its last digits"),
        ("text", [[1]], {}, "Give it as text or numbers"),
    ],
)
def test_a_value_that_cannot_be_read_is_refused(reader, values, options, message):
    with pytest.raises(InputError, match=message):
        getattr(column(*values, **options), reader)("x")


@pytest.mark.parametrize("reader", ["text", "identifiers", "numbers", "shares", "exposures", "dates"])
def test_a_blank_is_null_unless_the_column_is_required(reader):
    read = getattr(column(" ", None), reader)
    assert read("x").to_list() == [None, None]
    with pytest.raises(InputError, match='row 1: column "x" is blank'):
        read("x", required=True)


def test_a_number_below_the_minimum_is_refused():
    with pytest.raises(InputError, match=r'row 2: column "x" has "-0\.5". It must be at least 0'):
        column(1.0, -0.5).numbers("x", minimum=0)


def test_percentages_are_shares():
    assert column("12%", "12,5 %", "0,25").shares("x").to_list() == [0.12, 0.125, 0.25]


def test_exposures_are_answers_or_counts():
    found = column("Yes", " n ", "TRUE", "Not exposed", "3", "2.0", "NA").exposures("x")
    assert found.to_list() == [1, 0, 1, 0, 3, 2, None]
    assert column(True, False, None).exposures("x").to_list() == [1, 0, None]
    assert column(1, 2, name="count").exposures("count").to_list() == [1, 2]


@pytest.mark.parametrize(
    "written",
    [
        *("2024-01-31", "2024/1/31", "20240131", "31/01/2024", "1/31/24", "31.01.2024", "31-01-2024", "45322"),
        *("31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31st, 2024", "Wed, 31 Jan 2024", "31. Januar 2024"),
        *("2024-01-31T13:30:00-05:00", "1/31/2024 11:30 PM", 45322, 45322.5, 20240131, date(2024, 1, 31)),
    ],
)
def test_dates_are_read_in_any_spelling(written):
    assert column(written).dates("x")[0] == date(2024, 1, 31)


def test_the_column_or_the_option_settles_a_date():
    assert column("01/02/2024", "01/13/2024").dates("x")[0] == date(2024, 1, 2)
    assert column("01/02/2024", dates="day-first").dates("x")[0] == date(2024, 2, 1)
    assert column("Feb 2024", "2024-02", "01.02.2024").dates("x").to_list() == [date(2024, 2, 1)] * 3


def test_identifiers_keep_their_zeros_and_match_across_types():
    assert column(" 00123", "123.0", "aB").identifiers("x").to_list() == ["00123", "123", "aB"]
    assert column(123.0, float("nan")).identifiers("x").to_list() == ["123", None]


@pytest.mark.parametrize("copies", [1, 200])
def test_a_level_takes_its_commonest_spelling_in_any_row_order(copies):
    values = ["Female", "female ", "FEMALE", "Female", "18–24", "18 - 24", "NA", None] * copies
    random.Random(copies).shuffle(values)
    spelt = {"f": "Female", "1": "18 - 24", "n": "NA"}
    assert column(*values).text("x").to_list() == [value and spelt[value[0].lower()] for value in values]


@pytest.mark.parametrize("copies", [1, 200])
@pytest.mark.parametrize("values", [[3, 10, 0], [3.0, 10.0, 0.0], ["3.0", "10", "0"]])
def test_numeric_levels_are_the_same_whatever_their_type(values, copies):
    levels, codes = column(*values * copies).levels("x")
    assert [levels[code] for code in codes] == ["3", "10", "0"] * copies


def test_na_is_blank_among_numbers_and_bands():
    assert column("18-24", "NA", "65+").text("x").to_list() == ["18-24", None, "65+"]


@pytest.mark.parametrize("damaged", ["Nov-20", "20-Nov", "2024-11-20 00:00:00", "20/11/2024", "45616"])
def test_a_band_that_became_a_date_is_pointed_out(damaged):
    with pytest.raises(InputError, match=r"row 2.*a band that a spreadsheet turned into a date"):
        column("21-30", damaged, "over 60").levels("x")


def test_a_column_of_ids_is_refused_as_levels():
    with pytest.raises(InputError, match="100,001 different values"):
        column(*range(100_001)).levels("x")


@pytest.mark.parametrize(
    "levels",
    [
        ["under 20", "21-30", "31 to 60", "over 60"],
        ["<18", "18–24", "25-64", "65+"],
        ["17 or younger", "Aged 18-64", "65 years and over"],
        ["-1", "2", "2.5", "10"],
        ["Less than $25,000", "$25,000-$99,999", "$100,000 or more"],
        ["<25k", "25-50k", "50k-1m", "1m+"],
        ["0", "1-2", "3", "more than 3"],
        ["(0, 18]", "(18, 65]", "(65, 120]"],
        ["1. Low", "2. Middle", "10. High"],
    ],
)
def test_bands_sort_as_people_expect(levels):
    assert sort_levels(levels[::-1]) == sort_levels(sorted(levels)) == levels


@pytest.mark.parametrize("levels", [["low", "high"], ["18-24", "other"], ["6 months", "2 years"], ["18-34", "25-54"]])
def test_an_order_that_cannot_be_inferred_is_not_guessed(levels):
    assert sort_levels(levels) is None


def test_level_keys_ignore_case_spacing_and_dashes_only():
    assert level_key(" North\u00a0East – A") == level_key("north east-a")
    assert len({level_key(level) for level in ("1 2", "12", "1-2", "<12", "12+")}) == 5


def test_an_unknown_option_is_refused():
    with pytest.raises(InputError, match="Use one of: point, comma"):
        Source("panel.csv", decimal=",")


def test_dates_that_a_spreadsheet_half_converted_are_refused():
    with pytest.raises(InputError, match=r"row 1.*swapped"):
        column("2026-02-03", "2026-09-03", "16/03/2026").dates("x")
    assert column("2026-03-02", "2026-03-23", "16/03/2026").dates("x")[0] == date(2026, 3, 2)


def test_a_bare_number_among_percentages_is_refused():
    with pytest.raises(InputError, match=r"row 3.*percentages"):
        column("1.2%", "0.9%", "0.8", "1%").shares("x")
    assert column("50%", "25%", "0").shares("x").to_list() == [0.5, 0.25, 0]
