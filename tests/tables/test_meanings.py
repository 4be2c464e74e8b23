"""Roles, units, totals, stray spellings and codes: what a table means, beyond its values."""

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from audiencekit import InputError, Source
from audiencekit.tables import names_everyone, read_table, scan_table, stray_spellings, summed_levels
from audiencekit.tables.source import SharedSource
from audiencekit.tables.units import units_named

ROLES = ["weight", "household", "campaign", "count", "date"]


def roles_of(headings, **options):
    frame = pl.DataFrame({"id": [0], **{heading: [place] for place, heading in enumerate(headings, 1)}})
    table = read_table(Source(frame, **options), "the log", ["id"], ROLES)
    return {role: table.heading(role) for role in ROLES if table.has(role)}


@pytest.mark.parametrize(
    ("heading", "role"),
    [("Weights", "weight"), ("HH_ID", "household"), ("householdId", "household"), ("Impressions", "count")],
)
def test_a_plainly_named_column_is_used_unless_declined(heading, role):
    assert roles_of([heading]) == {role: heading}
    assert roles_of([heading], columns={role: None}) == {}


@pytest.mark.parametrize(
    ("heading", "role"),
    [
        ("Final_Weight", "weight"),
        ("wgt2", "weight"),
        ("PanelWeight", "weight"),
        ("family_id", "household"),
        ("CAMPAIGN ID", "campaign"),
        ("Total impressions", "count"),
    ],
)
def test_a_column_that_only_looks_like_a_role_is_asked_about(heading, role):
    with pytest.raises(InputError, match=f'--column {role}="{heading}".*--column {role}=none'):
        roles_of([heading])
    assert roles_of([heading], columns={role: heading}) == {role: heading}
    assert roles_of([heading], columns={role: None}) == {}


def test_other_columns_are_passed_over():
    assert roles_of(["household_size", "hh income", "county", "account", "air_date", "height"]) == {}
    assert roles_of(["weight", "weight_2025"]) == {"weight": "weight"}


def test_two_plain_names_and_answers_that_fit_nothing_are_refused():
    with pytest.raises(InputError, match='"impressions", "exposures"'):
        roles_of(["impressions", "exposures"])
    with pytest.raises(InputError, match='no column "Flight"'):
        roles_of([], columns={"campaign": "Flight"})
    with pytest.raises(InputError, match='Did you mean "campaign"'):
        roles_of(["x"], columns={"campain": "x"})


def test_a_shared_answer_holds_in_the_files_that_have_its_column(tmp_path):
    offered = [("weight", None), ("weight", "w1"), ("weight", "w2")]
    for heading, expected in (("w1", True), ("W2", True), ("weight", False)):
        (path := tmp_path / "a.csv").write_text(f"Exported today\nid,{heading}\n1,2\n")
        scan = scan_table(SharedSource(path, offered=offered), "the panel", ["id"], ["weight"])
        assert scan.has("weight") == expected
        assert scan.as_input("panel", 1).read_as == (f'weight from "{heading}"' if expected else "no weight column")


@pytest.mark.parametrize(
    ("text", "people"),
    [
        ("Resident adults, in thousands\nage,population\nold,12\n", 12e3),
        ("Table 3 ('000s)\nage,population\nold,12\n", 12e3),
        ("age,Population (000)\nold,12\n", 12e3),
        ("age,pop_000s\nold,12\n", 12e3),
        ("age,population x1000\nold,12\n", 12e3),
        ("age,Population (millions)\nold,12\n", 12e6),
        ("age,population\nyears,thousands\nold,12\n", 12e3),
        ("age,population\n,'000\nold,12\n", 12e3),
        ("age,population\nold,12\nNote: all figures are in thousands,\n", 12e3),
        ("Adults since 2000, incomes over $25,000\nage,population\nold,12\n", 12),
    ],
)
def test_units_are_read_from_a_title_a_heading_a_unit_row_or_a_note(tmp_path, text, people):
    (path := tmp_path / "census.csv").write_text(text)
    assert read_table(path, "the census", ["age", "population"]).people("population")[0].to_list() == [people]
    stated = read_table(Source(path, units="people"), "the census", ["age", "population"])
    assert stated.people("population")[0].to_list() == [12]


def test_a_workbook_s_title_gives_its_units(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "census.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["Thousand persons"], ["age", "population"], ["old", 12.5]]):
            sheet.write_row(row, 0, cells)
    assert read_table(path, "the census", ["age", "population"]).people("population")[0].to_list() == [12500]


@pytest.mark.parametrize("text", ["Thousand Oaks", "per thousand", "The 2000s", "Base: 5 thousand adults", "n = 1,000"])
def test_other_thousands_are_no_units(text):
    assert units_named([text]) is None


def test_totals_are_known_by_name_or_by_sum():
    assert all(map(names_everyone, ["Grand Total", "All adults", "Both sexes", "EVERYONE", "Gesamt"]))
    assert not any(map(names_everyone, ["Allegheny", "Small", "adults"]))
    amounts = np.array([[310.0, 420, 150, 730, 880], [200, 170, 90, 370, 460]])
    assert summed_levels(amounts[:, [0, 1, 2, 4]], 3) == [0, 1, 2]
    assert summed_levels(amounts, 3) == [0, 1]
    assert summed_levels(amounts, 1) == []


def test_slips_are_told_from_names_that_are_merely_alike():
    rows = {"Spring Sale": 90, "spring-sale": 80, "Sprnig Sale": 3, "Café": 9, "Cafe": 8}
    assert stray_spellings(rows) == {"spring-sale": "Spring Sale", "Sprnig Sale": "Spring Sale", "Cafe": "Café"}
    for common, rare in [
        ("soap1", "soap2"),
        ("Spring A", "Spring B"),
        ("65", "65+"),
        ("female", "male"),
        ("12", "1-2"),
    ]:
        assert not stray_spellings({common: 100, rare: 1})
    assert not stray_spellings({"Vogue": 10, "Rogue": 9})
    assert stray_spellings({"Vogue": 10, "Rogue": 19}, doubted=["Rogue"]) == {"Rogue": "Vogue"}


def exposures(values, heading="seen"):
    return read_table(pl.DataFrame({heading: values}), "the panel", [heading]).exposures(heading)


@pytest.mark.parametrize(
    "values",
    [[1, 2, 3], [4, 5], [1, 5, 99], [0, 1, 99], [0, 1, 2, 3, 998], [0, 1, *[9] * 6], [*range(40), *[99] * 8]],
)
def test_codes_are_not_taken_as_counts(values):
    with pytest.raises(InputError, match="looks like"):
        exposures(values)


def test_counts_with_a_long_tail_are_counts():
    rng = np.random.default_rng(0)
    for size in (50, 500, 50_000):
        for mean in (0.3, 3, 30):
            counts = np.append(rng.negative_binomial(0.3, 0.3 / (0.3 + mean), size), 0)
            assert exposures(counts).sum() == counts.sum()
    assert exposures([1, 2, 3], "tv_count").sum() == 6
