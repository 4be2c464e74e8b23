import datetime as dt

import openpyxl
import polars as pl
import pytest
from panels import PANEL, assert_same

import audiencekit as ak


@pytest.fixture
def saved(tmp_path):
    def book(result, **options):
        ak.save(result, tmp_path / "report.xlsx", **options)
        return openpyxl.load_workbook(tmp_path / "report.xlsx")

    return book


def assert_holds(sheet, table):
    header, *rows = sheet.values
    assert list(header) == table.columns
    rows = [[value.date() if isinstance(value, dt.datetime) else value for value in row] for row in rows]
    assert_same(pl.DataFrame(rows, table.schema, orient="row"), table.with_columns(pl.col(pl.String).replace("", None)))


def tidy_sheets(book):
    return [sheet for sheet in book if sheet.auto_filter.ref]


def texts(sheet):
    return " ".join(str(value) for row in sheet.values for value in row if value is not None)


def test_a_reach_workbook_holds_each_table_as_numbers(saved, logged):
    book = saved(logged, table="compare", targets=["young: age=under 25"], breakdowns=["gender"])
    targets = {"targets": "young: age=under 25"}
    assert (book.sheetnames[0], book.sheetnames[-1]) == ("Summary", "Method")
    for name, table in {
        "Everyone": logged.table(),
        "Targets": logged.table(**targets),
        "By gender": logged.table("gender"),
        "Targets by gender": logged.table("gender", **targets),
        "Compare": logged.compare(),
        "Checks": logged.diagnostics.checks,
        "Frequency": logged.frequency(),
        "Build-up": logged.build_up(),
        "Cost": logged.cost(),
    }.items():
        assert_holds(book[name], table)
        assert book[name].freeze_panes.endswith("2")
        assert book[name].auto_filter.ref == book[name].dimensions
    assert book["Everyone"]["B2"].number_format == "0.00%"
    assert book["Build-up"]["B2"].is_date
    assert "Online added" in texts(book["Summary"])
    assert all(text in texts(book["Method"]) for text in ("seed 7", ak.__version__, "young: age=under 25"))


def test_a_flag_colours_the_start_of_its_row(saved, logged):
    sheet = saved(logged, breakdowns=["age"])["By age"]
    flag = sheet.cell(1, sheet.max_column)
    rules = {str(area.sqref): area.rules[0].formula for area in sheet.conditional_formatting}
    assert (flag.value, rules["A2:A5"]) == ("flag", [f'${flag.column_letter}2<>""'])


def test_text_is_never_a_formula_and_people_need_a_census(saved, bare, awkward):
    book = saved(bare)
    assert {cell.value for cell in book["By <b>$kind$"]["A"][1:]} == set(awkward)
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    headers = {cell.value for sheet in tidy_sheets(book) for cell in sheet[1]}
    assert not any("people" in name or name == "population" for name in headers)


@pytest.mark.parametrize(
    "start", ["a very long name that goes on", "a very long name 📺📺 that goes on", "x" + "📺" * 20]
)
def test_sheet_names_are_made_legal_and_distinct(saved, start):
    names = [f"{start}: [one]", f"{start}: [two]"]
    panel = pl.DataFrame(
        {name: ["x", "y"] * 30 for name in names} | {"tv_a": [0, 0, 1] * 20, "online_a": [0, 1, 1, 0] * 15}
    )
    book = saved(ak.campaign_reach(panel, tv="tv_*", online="online_*", demographics=names))
    assert [sheet["B1"].value for sheet in tidy_sheets(book)[1:3]] == names
    assert all(len(name.encode("utf-16-le")) <= 2 * 31 for name in book.sheetnames)


def test_campaigns_and_studies_are_held_whole(saved, campaigns, study):
    unexplained = pl.col("flag").str.replace("failed: .*", "failed: could not be estimated")
    assert_holds(saved(campaigns)["By age"], campaigns.table("age").with_columns(unexplained))
    book = saved(study)
    assert_holds(book["Methods"], study.table())
    assert_holds(book["Replicates"], study.replicates())


def test_a_readership_workbook_serves_as_the_previous_release(saved, tmp_path, readings, currency):
    renamed = [frame.with_columns(pl.col("title").replace("=1+1", "=1\x1b_x0041_")) for frame in (readings, currency)]
    survey_day = pl.col("issue_date") + pl.duration(weeks="week")
    earlier = ak.issue_audiences(renamed[0].filter(survey_day < survey_day.max()), renamed[1])
    assert_holds(
        saved(ak.issue_audiences(readings, currency))["Issues"], ak.issue_audiences(readings, currency).table()
    )
    ak.save(earlier, tmp_path / "last.xlsx")
    later = ak.issue_audiences(*renamed, previous=tmp_path / "last.xlsx")
    assert_same(later.table(), ak.issue_audiences(*renamed, previous=earlier.table()).table())
    assert "Changes" in saved(later).sheetnames
    with pytest.raises(ak.InputError, match="would overwrite the input"):
        ak.save(later, tmp_path / "last.xlsx")


def test_a_table_too_long_for_excel_is_refused_and_nothing_is_left(tmp_path, issues, monkeypatch):
    monkeypatch.setattr("audiencekit.render.workbook.MOST_ROWS", 100)
    with pytest.raises(ak.InputError, match='"Issues" would have 252 rows'):
        ak.save(issues, tmp_path / "report.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_a_check_that_could_not_be_made_does_not_pass(saved, bare):
    header, first, _ = saved(bare)["Checks"].values
    assert first[header.index("grade")] == "n/a"


def test_an_interval_has_the_decimals_of_its_figure(saved, campaigns):
    for sheet in tidy_sheets(saved(campaigns)):
        formats = {heading.value: cell.number_format for heading, cell in zip(sheet[1], sheet[2], strict=True)}
        assert all(form == formats[name.removesuffix("_low")] for name, form in formats.items())


def test_a_campaign_with_no_name_goes_by_its_columns(saved):
    panel = PANEL.rename({"tv": "tv_beer", "online": "web_beer"})
    result = ak.incremental_reach(panel, tv="tv_beer", online="web_beer", demographics="age", intervals=False)
    assert saved(result)["Summary"]["A2"].value.startswith("tv_beer and web_beer")


def test_sheets_for_readers_come_first_with_numbers_under_words_and_native_charts(saved, logged):
    book, table = saved(logged), logged.table("age")
    assert book.sheetnames[:4] == ["Summary", "Details", "Groups", "Everyone"]
    rows = [[value for value in row if value not in (None, "")] for row in book["Groups"].values]
    top = next(place for place, row in enumerate(rows) if row[:3] == ["age", "Incremental", "95% interval"])
    labels, shares = zip(*(row[:2] for row in rows[top + 1 :][: len(table)]), strict=True)
    assert [label.partition(" [")[0] for label in labels] == table["age"].to_list()
    assert shares == pytest.approx(table["incremental"].to_list())
    sheet, _, cells = book["Groups"]._charts[1].series[0].val.numRef.f.partition("!")
    assert [cell.value for cell in book[sheet.strip("'")][cells][0]] == pytest.approx(table["tv_only"].to_list())
    assert all(
        book[name].print_area and book[name].sheet_properties.pageSetUpPr.fitToPage for name in book.sheetnames[:3]
    )
