import zipfile
from datetime import date

import pytest
import xlsxwriter

from audiencekit import InputError, Source
from audiencekit.tables import read_table, scan_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


def add(book, rows, name=None, corner=(0, 0)):
    sheet = book.add_worksheet(name)
    for place, row in enumerate(rows, corner[0]):
        sheet.write_row(place, corner[1], row)
    return sheet


@pytest.mark.parametrize(("typed", "decimal"), [("0,875", None), ("0,875", "comma"), ("0.875", "point"), ("n/a", None)])
def test_a_number_cell_is_its_number_whatever_is_typed_beside_it(path, typed, decimal):
    numbers = [1.234, 12.5, 1.23456789e-8, 2000, -0.125]
    with xlsxwriter.Workbook(path) as book:
        add(book, [["w"], *([number] for number in numbers), [typed]])
    source, expected = Source(path, decimal=decimal), [*numbers, None if typed == "n/a" else 0.875]
    assert read_table(source, "panel", ["w"]).numbers("w").to_list() == expected
    scan = scan_table(source, "panel", ["w"])
    assert scan.fetch(scan.frame.select(scan.number("w")))["w"].to_list() == expected


def test_a_number_cell_is_no_evidence_of_how_text_was_typed(path):
    with xlsxwriter.Workbook(path) as book:
        add(book, [["n", "level"], [0.5, 1.25], ["1.200", "none"]])
    table = read_table(path, "census", ["n", "level"])
    assert table.text("level").to_list() == ["1.25", "none"]
    with pytest.raises(InputError, match=r'row 3.*"1\.200".*--decimal'):
        table.numbers("n")


def test_merged_cells_stand_for_each_of_their_rows_unless_they_could_be_a_total(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = add(book, [["home", "person", "n"], [None, "a"], [None, "b"], [8, "c", 3]], corner=(2, 1))
        sheet.merge_range("B1:D1", "The panel")
        sheet.merge_range("B4:B5", 7)
        sheet.merge_range("D4:D5", 500)
        sheet.merge_range("B7:D7", "Source: our own survey")
    table = read_table(path, "panel", ["home", "n"])
    assert table.identifiers("home").to_list() == ["7", "7", "8"]
    with pytest.raises(InputError, match=r'row 4: column "n".*merged'):
        table.numbers("n")


def test_hidden_sheets_and_charts_are_not_taken_for_the_table(path):
    with xlsxwriter.Workbook(path) as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=new!A2:A2"})
        book.add_chartsheet("chart").set_chart(chart)
        add(book, [["n", "old"], [1, 1]], "draft").hide()
        add(book, [["n"], [2]], "new")

    def n(sheet):
        return read_table(Source(path, sheet=sheet), "census", ["n"]).numbers("n")[0]

    assert [n(None), n(2), n("draft")] == [2, 2, 1]
    for sheet, message in ((1, "is a chart"), (3, r"draft \(hidden\)")):
        with pytest.raises(InputError, match=message):
            n(sheet)
    with pytest.raises(InputError, match=r"hidden.*--sheet draft"):
        read_table(path, "census", ["old"])


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_serial_number_counts_from_its_workbooks_first_day(path, from_1904):
    day = date(2026, 3, 2)
    serial = (day - (date(1904, 1, 1) if from_1904 else date(1899, 12, 30))).days
    with xlsxwriter.Workbook(path, {"date_1904": from_1904, "default_date_format": "d mmm yy"}) as book:
        add(book, [["bare", "mixed"], [serial, day], [serial + 0.75, serial + 0.75]])
    table = read_table(path, "log", ["bare", "mixed"])
    assert table.dates("bare").to_list() == table.dates("mixed").to_list() == [day, day]


def rewrite_sheet(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content.replace(old, new))


@pytest.mark.parametrize("error", ["#NAME?", "#SPILL!", "#REF!", "#CALC!"])
def test_a_broken_formula_is_refused_only_in_a_column_that_is_used(path, error):
    with xlsxwriter.Workbook(path) as book:
        sheet = add(book, [["n", "lookup", "broken"], [1, 5, 5], [2]])
        sheet.write_formula("B3", "=NA()", None, "#N/A")
        sheet.write_formula("C3", "=x()", None, "#VALUE!")
    rewrite_sheet(path, b"#VALUE!", error.encode())
    assert read_table(path, "panel", ["n", "lookup"], others=True).numbers("lookup").to_list() == [5, None]
    with pytest.raises(InputError, match=f'row 3: column "broken" has the error {error[:-1]}'):
        read_table(path, "panel", ["broken"])


def test_a_sheet_that_overstates_its_size_is_read(path):
    with xlsxwriter.Workbook(path) as book:
        add(book, [["n"], [1]]).write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read_table(path, "panel", ["n"]).numbers("n").to_list() == [1]
