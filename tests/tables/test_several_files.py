import polars as pl
import pyreadstat
import pytest

from audiencekit import InputError, Source
from audiencekit.tables import each_file, read_table, scan, scan_table


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "weeks [final]").mkdir()
    (folder / "a.csv").write_text("Export\nperson;Weight;date\n1;0,5;01/02/2026\n2;1,250;02/02/2026\nTotal;1,75;\n")
    (folder / "b.tsv").write_text("date\tperson\tweight\n13/02/2026\t3\t2\n")
    pl.DataFrame({"person": [4], "weight": [1.125], "date": ["2026-02-14"]}).write_excel(folder / "c.xlsx")
    for name in ("README.txt", "~$c.xlsx", "notes.pdf"):
        (folder / name).write_text("not a table")
    return folder


@pytest.mark.parametrize("form", ["folder", "pattern", "list"])
def test_files_of_any_format_and_layout_are_one_table(folder, form):
    given = {"folder": folder, "pattern": f"{folder}/*", "list": [folder / "a.csv", folder / "[bc].*"]}[form]
    table = read_table(given, "panel", ["person", "date"], ["weight"])
    assert table.identifiers("person").to_list() == ["1", "2", "3", "4"]
    assert table.numbers("weight").to_list() == [0.5, 1.25, 2, 1.125]
    assert [day.day for day in table.dates("date")] == [1, 2, 13, 14]
    assert [table.where(row) for row in (1, 2, 3)] == ["a.csv, line 4", "b.tsv, line 2", "c.xlsx, row 2"]
    assert [part.path.name for part in each_file(Source(given, decimal="comma"))] == ["a.csv", "b.tsv", "c.xlsx"]


@pytest.mark.parametrize("held", [0, 1000])
def test_a_scan_of_several_files_names_the_one_at_fault(folder, monkeypatch, held):
    monkeypatch.setattr(scan, "_MOST_HELD", held)
    (folder / "d.csv").write_text("person,weight,date\n5,1,2026-02-15\n6,1,soon\nTotal,2,\n")
    found = scan_table(folder, "log", ["person", "date"])
    table = found.collect(found.frame)
    assert (len(table), sum(each.rows for each in table.record.dropped)) == (6, 2)
    with pytest.raises(InputError, match=r"d\.csv, line 3"):
        table.dates("date")


def test_codes_keep_the_labels_of_their_own_file(tmp_path):
    for name, labels in (("a", {1: "Yes", 2: "No"}), ("b", {1: "No", 2: "Yes"})):
        frame = pl.DataFrame({"tv": [1.0, 2.0, 2.0]})
        pyreadstat.write_sav(frame, tmp_path / f"{name}.sav", variable_value_labels={"tv": labels})
    assert read_table(tmp_path, "panel", ["tv"]).exposures("tv").to_list() == [1, 0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b (1).tsv", "date\tperson\tweight\n13/02/2026\t3\t2\n", "count twice"),
        ("d.csv", "person,date\n9,2026-02-01\n", 'column "Weight" and d.csv has not'),
        ("d.csv", "In thousands\nperson,weight\n9,2\n", "units"),
        ("d.dat", "something,else\n1,2\n", "d.dat has no column"),
        ("campaign=x/d.csv", "person,weight\n9,2\n", "campaign=x"),
    ],
)
def test_a_file_that_does_not_belong_is_refused(folder, name, text, message):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(folder, "panel", ["person"], ["weight"])
