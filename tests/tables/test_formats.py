import subprocess
import sys
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from audiencekit import InputError, Source
from audiencekit.tables import read_table, write_table, written_whole

FRAME = pl.DataFrame(
    {
        "ID": ["00123", "00124", "00125"],
        "Region": ["NA", "Rhône", None],
        "Weight": [1.234, 1.0e-7 / 3, None],
        "TV": [1, 0, None],
        "Seen": [date(2024, 1, 2), date(2024, 2, 1), None],
    }
)
COLUMNS = ["id", "region", "weight", "tv", "seen"]


def read_back(source):
    table = read_table(source, "panel", COLUMNS)
    readers = (table.identifiers, table.text, table.numbers, table.exposures, table.dates)
    return pl.DataFrame([reader(column) for reader, column in zip(readers, COLUMNS, strict=True)]).rows()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path / "book.xlsx")
    return path / "book.xlsx"


WRITERS = {
    "csv": write_table,
    "tsv": write_table,
    "parquet": write_table,
    "xlsx": lambda frame, path: frame.write_excel(path, position="C4"),
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
}


@pytest.mark.parametrize("extension", WRITERS)
def test_every_format_gives_the_same_values(tmp_path, extension):
    path = tmp_path / f"panel [1].{extension}"
    WRITERS[extension](FRAME, path)
    for found, expected in zip(read_back(path), FRAME.rows(), strict=True):
        assert found == tuple(pytest.approx(v, rel=1e-12, abs=0) if isinstance(v, float) else v for v in expected)


@pytest.mark.parametrize("extension", ["parquet", "xlsx", "sav", "dta"])
def test_a_binary_file_that_was_cut_short_is_refused(tmp_path, extension):
    path = tmp_path / f"panel.{extension}"
    WRITERS[extension](pl.concat([FRAME] * 50), path)
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(InputError, match="cannot be read"):
        read_back(path)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda frame: frame.to_pandas().astype(object),
        lambda frame: frame.to_pandas().convert_dtypes(),
        lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
        lambda frame: frame.to_pandas().set_index("ID"),
    ],
)
def test_every_kind_of_frame_gives_the_same_values(convert):
    assert read_back(convert(FRAME)) == FRAME.rows()


def test_something_that_is_no_table_is_refused():
    with pytest.raises(InputError, match="Give the panel as a file's path or a data frame, not as int"):
        read_table([1], "panel", ["id"])


def test_a_workbook_may_have_a_title_empty_rows_and_totals(tmp_path):
    rows = [[], ["Census 2024"], [], ["Age", "People"], ["21-30", 1.234], [], ["31-40", 2.5], ["Total", 3.734]]
    table = read_table(workbook(tmp_path, notes=[["Read me"]], census=rows), "census", ["age", "people"])
    assert table.numbers("people").to_list() == [1.234, 2.5]
    assert table.where(1) == 'book.xlsx (sheet "census"), row 7'


def test_an_empty_column_in_a_workbook_is_read_in_silence(tmp_path, caplog):
    path = workbook(tmp_path, census=[["age", "spare", "n"], ["21-30", None, 5]])
    table = read_table(path, "census", ["n", "spare"])
    assert (table.numbers("n")[0], table.text("spare")[0], caplog.text) == (5, None, "")


def test_a_sheet_with_a_cell_in_its_far_corner_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["BZ1000000"] = "n", "stray"
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match="more than 50,000,000 cells"):
        read_table(tmp_path / "book.xlsx", "census", ["n"])


def test_a_word_among_a_workbooks_numbers_stays_a_level(tmp_path):
    table = read_table(workbook(tmp_path, panel=[["children"], [1], ["None"]]), "panel", ["children"])
    assert table.text("children").to_list() == ["1", "None"]


def test_two_sheets_that_fit_need_the_sheet_option(tmp_path):
    path = workbook(tmp_path, May=[["n"], [5]], June=[["n"], [6]])
    with pytest.raises(InputError, match=r"May, June.*--sheet May.*ak\.Source"):
        read_table(path, "panel", ["n"])
    assert [read_table(Source(path, sheet=s), "panel", ["n"]).numbers("n")[0] for s in ("june", 2, "1")] == [6, 6, 5]
    with pytest.raises(InputError, match=r'no sheet "Jun"\. Did you mean "June"'):
        read_table(Source(path, sheet="Jun"), "panel", ["n"])


def test_a_band_that_excel_stored_as_a_date_is_pointed_out(tmp_path):
    path = workbook(tmp_path, census=[["age"], [date(2024, 11, 20)], ["21-30"]])
    with pytest.raises(InputError, match=r"row 2.*turned into a date"):
        read_table(path, "census", ["age"]).levels("age")


def test_numbers_that_a_workbook_holds_as_text_are_read_as_text(tmp_path):
    path = workbook(tmp_path, census=[["n"], ["1.200"], ["13.000"]])
    with pytest.raises(InputError, match="--decimal"):
        read_table(path, "census", ["n"]).numbers("n")
    assert read_table(Source(path, decimal="comma"), "census", ["n"]).numbers("n").to_list() == [1200, 13000]


def labelled(tmp_path, codes, labels, **options):
    frame = pl.DataFrame({"x": codes}, {"x": pl.Float64})
    pyreadstat.write_sav(frame, tmp_path / "panel.sav", variable_value_labels={"x": labels}, **options)
    return read_table(tmp_path / "panel.sav", "panel", ["x"])


@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        ([1, 2, 8], {1: "Yes", 2: "No", 8: "Don't know / Refused"}, [1, 0, None]),
        ([1, 2], {1: "No, not seen", 2: "Yes, seen"}, [0, 1]),
        ([0, 3, 5, 99], {0: "None", 5: "5 or more", 99: "Refused"}, [0, 3, 5, None]),
        ([0, 1], {0: "Control", 1: "Saw the advert"}, [0, 1]),
    ],
)
def test_a_labelled_exposure_is_read_by_its_labels(tmp_path, codes, labels, expected):
    assert labelled(tmp_path, codes, labels).exposures("x").to_list() == expected


@pytest.mark.parametrize(
    ("codes", "labels"), [([1, 2], {1: "Often", 2: "Rarely"}), ([1, 9], {1: "Yes", 2: "No"}), ([1, 2], {1: "Yes"})]
)
def test_codes_whose_labels_do_not_say_who_was_exposed_are_refused(tmp_path, codes, labels):
    with pytest.raises(InputError, match=r"panel\.sav, row"):
        labelled(tmp_path, codes, labels).exposures("x")


def test_a_code_labelled_as_no_answer_is_not_a_number(tmp_path):
    assert labelled(tmp_path, [30, 99], {99: "Refused"}).numbers("x").to_list() == [30, None]


def test_an_order_that_the_source_states_is_kept(tmp_path):
    order, values = ["low", "middle", "high"], ["high", "low", "middle"]
    tables = [
        labelled(tmp_path, [3, 1, 2], dict(enumerate(order, 1))),
        read_table(pl.DataFrame({"x": values}, {"x": pl.Enum(["none", *order])}), "panel", ["x"]),
        read_table(pd.DataFrame({"x": pd.Categorical(values, order, ordered=True)}), "panel", ["x"]),
    ]
    assert [(table.text("x").to_list(), table.stated_order("x")) for table in tables] == [(values, order)] * 3
    assert read_table(pd.DataFrame({"x": pd.Categorical(values)}), "panel", ["x"]).stated_order("x") is None


def test_real_spss_files_give_labels_and_blanks_for_missing_codes(outside_data):
    def table(name):
        return read_table(outside_data / "formats" / name, "panel", [], others=True)

    electric = table("foreign_electric.sav")
    assert electric.stated_order("DAYOFWK")[:2] == ["SUNDAY", "MONDAY"]
    assert "MISSING" not in electric.levels("DAYOFWK")[0]
    assert electric.exposures("FAMHXCVR").head(2).to_list() == [1, 0]
    sample = table("pyreadstat_sample_missing.sav")
    assert sample.text("myord").to_list() == ["low", "medium", "high", "low", "low", None, None]
    assert sample.dates("mydate")[0] == date(2018, 5, 6)
    assert table("pyreadstat_simple_alltypes.sav").text("x").to_list() == ["red", "green", "blue", "4", None, "9"]


def test_real_stata_files_give_blanks_for_tagged_missing_values(outside_data):
    tagged = read_table(outside_data / "formats" / "haven_tagged_na_int.dta", "panel", ["x"])
    assert tagged.numbers("x").to_list() == tagged.exposures("x").to_list() == [1, 2, 3, 4, 5, None, None, None]
    missing = read_table(outside_data / "formats" / "pyreadstat_missing_test.dta", "panel", ["var1", "var9"])
    assert (missing.text("var1")[0], missing.numbers("var1")[0], missing.numbers("var9")[0]) == (None, None, 1)


def test_text_is_saved_so_that_a_spreadsheet_will_not_run_it_and_comes_back_unchanged(tmp_path):
    texts = ["=1+1", "+A", "-B", "@C", "'=D", "'Tis", 'a "b", c', "Rhône"]
    write_table(pl.DataFrame({"=title": texts, "n": -1}), tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()
    assert lines[:3] == ["'=title,n", "'=1+1,-1", "'+A,-1"]
    assert read_table(tmp_path / "out.csv", "result", ["=title"]).text("=title").to_list() == texts


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(ZeroDivisionError), written_whole(tmp_path / "out.csv") as draft:
        draft.write_text(f"half{draft.write_text('half') / 0}")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "earlier")]


@pytest.mark.parametrize(("name", "message"), [("none/out.csv", "folder exists"), ("out.doc", "End the name in")])
def test_a_path_that_cannot_be_written_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        write_table(FRAME, tmp_path / name)


def test_importing_tables_loads_no_library_of_a_single_format():
    heavy = "{'pandas', 'pyarrow', 'python_calamine', 'pyreadstat', 'duckdb', 'bs4'}"
    code = f"import sys, audiencekit.tables; print({heavy} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("display", "stored", "day"),
    [  # Stata counts each unit from the start of 1960.
        ("%tdDD/NN/CCYY", 24167, date(2026, 3, 2)),
        ("%-tdMonth_dd,_CCYY", -1, date(1959, 12, 31)),
        ("%dD_m_Y", 24167, date(2026, 3, 2)),
        ("%tcCCYY-NN-DD_HH:MM", 24167.9 * 86_400_000, date(2026, 3, 2)),
        ("%tw", 66 * 52 + 1, date(2026, 1, 8)),
        ("%tmMon_CCYY", 66 * 12 + 2, date(2026, 3, 1)),
        ("%tq", 66 * 4 + 1, date(2026, 4, 1)),
    ],
)
def test_a_stata_date_is_read_in_any_display_format(tmp_path, display, stored, day):
    frame = pl.DataFrame({"x": [float(stored), None], "n": 1.0})
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_format={"x": display})
    assert read_table(tmp_path / "a.dta", "log", ["x"]).dates("x").to_list() == [day, None]


@pytest.mark.parametrize("display", ["SDATE10", "EDATE8", "MOYR8", "DATETIME23.2"])
def test_an_spss_date_is_read_in_any_display_format(tmp_path, display):
    seconds = (date(2026, 3, 1) - date(1582, 10, 14)).total_seconds()
    assert labelled(tmp_path, [seconds], {}, variable_format={"x": display}).dates("x")[0] == date(2026, 3, 1)


@pytest.mark.parametrize("days", [24167, 20514])
def test_days_from_1960_or_1970_are_not_taken_for_a_spreadsheets_serial_number(days):
    with pytest.raises(InputError, match="not a date"):
        read_table(pl.DataFrame({"x": [days]}), "log", ["x"]).dates("x")


@pytest.mark.parametrize("encode_nulls", ["mask", "encode"])
def test_an_arrow_categorical_in_pandas_may_have_nulls(encode_nulls):
    parts = [pa.array(part).dictionary_encode(encode_nulls) for part in (["b", None], [None, "a"])]
    frame = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(pa.chunked_array(parts))})
    assert read_table(frame, "panel", ["x"]).text("x").to_list() == ["b", None, None, "a"]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_saving_over_a_file_keeps_its_mode_and_shows_nobody_the_draft(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    with written_whole(path) as draft:
        assert draft.stat().st_mode & 0o077 == 0
    assert path.stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("name", ["out.parquet", "out.csv"])
def test_a_disk_that_fills_gives_a_message_and_no_file(tmp_path, name):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(InputError, match="disk has room"):
            write_table(FRAME, tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not any(tmp_path.iterdir())
