import subprocess
import sys

import narwhals as nw
import polars as pl
import pyreadstat
import pytest

from audiencekit import InputError
from audiencekit.tables import read_table, scan_table
from audiencekit.tables.formats import delimited

PEOPLE = pl.DataFrame(
    {
        "ID": ["00123", " 7.0", "", "aB"] * 25,
        "Serial": [1.0, 2.5, None, 12345678901.0] * 25,
        "Age Band": ["18-24", "25-34 ", "18–24", "25-34"] * 25,
        "Weight": ["1.200", "0,5", "NA", "1 000,25"] * 25,
    }
)
COLUMNS = ["id", "serial", "age_band", "weight"]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 500)


def in_engine(kind, folder):
    if kind == "csv":
        PEOPLE.write_csv(folder / "online.csv", separator=";")
        return folder / "online.csv"
    if kind == "parquet folder":
        PEOPLE.write_parquet(folder / "online", partition_by="Age Band")
        (folder / "online" / "_SUCCESS").touch()
        return folder / "online"
    if kind == "duckdb":
        return pytest.importorskip("duckdb").from_arrow(PEOPLE.to_arrow())
    return {"polars": PEOPLE, "lazy": PEOPLE.lazy(), "pandas": PEOPLE.to_pandas()}[kind]


@pytest.mark.parametrize("kind", ["polars", "lazy", "pandas", "csv", "parquet folder", "duckdb"])
def test_an_engine_reads_values_as_a_table_in_memory_does(kind, tmp_path, small_blocks):
    scan = scan_table(in_engine(kind, tmp_path), "online panel", COLUMNS, ["absent"])
    assert not scan.has("absent")
    read = scan.frame.with_columns(scan.identifier("id"), scan.identifier("serial"), scan.number("weight"))
    found = read.group_by("id", "serial", "age_band").agg(nw.col("weight").max(), people=nw.len())
    raw = found.collect(backend="polars").to_polars()
    table = read_table(PEOPLE.head(4), "panel", COLUMNS)
    expected = zip(table.identifiers("id"), table.identifiers("serial"), table.numbers("weight"), strict=True)
    assert set(raw.select("id", "serial", "weight").rows()) == set(expected)
    summary = scan.collect(found)
    assert summary.levels("age_band")[0] == ["18-24", "25-34"]
    assert summary.numbers("people").sum() == 100


def streamed(tmp_path, last_line):
    (tmp_path / "online.csv").write_text("Title\nage,online\n" + "18-24,1\n25-34,0\n" * 200 + last_line)
    scan = scan_table(tmp_path / "online.csv", "online panel", ["age", "online"])
    return scan.collect(scan.frame.group_by("age", "online").agg(people=nw.len()))


def test_a_streamed_file_loses_its_totals(tmp_path, small_blocks):
    summary = streamed(tmp_path, "Total,200\n")
    assert summary.numbers("people").to_list() == [200, 200]
    assert summary.record.dropped[0].rows == 1


@pytest.mark.parametrize(
    ("last_line", "message"),
    [("18-2", r"^online\.csv, line 403 has 1 value"), ("18-24,maybe", 'line 403: column "online" has "maybe"')],
)
def test_a_fault_deep_in_a_streamed_file_is_refused_with_its_line(tmp_path, small_blocks, last_line, message):
    with pytest.raises(InputError, match=message):
        streamed(tmp_path, last_line).exposures("online")


def test_labels_survive_a_query_that_turns_codes_to_text(tmp_path):
    labels = {"online": {1: "Yes", 2: "No", 9: "Refused"}}
    pyreadstat.write_sav(pl.DataFrame({"online": [1.0, 2, 9]}), tmp_path / "online.sav", variable_value_labels=labels)
    scan = scan_table(tmp_path / "online.sav", "online panel", ["online"])
    summary = scan.collect(scan.frame.select(nw.col("online").cast(nw.String), code=scan.number("online")))
    assert summary.exposures("online").to_list() == [1, 0, None]
    assert summary.numbers("code").to_list() == [1, 2, None]


def test_parquet_parts_that_disagree_are_refused(tmp_path):
    pl.DataFrame({"age": [1]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"sex": ["F"]}).write_parquet(tmp_path / "b.parquet")
    scan = scan_table(tmp_path, "online panel", ["age"])
    with pytest.raises(InputError, match="cannot be read"):
        scan.collect(scan.frame)


def test_a_missing_extra_gives_the_command_that_installs_it():
    pytest.importorskip("duckdb")
    code = """
import sys
sys.modules["pyarrow"] = None
import duckdb
from audiencekit.tables import read_table
read_table(duckdb.sql("select 1 as age"), "the panel", ["age"])
"""
    message = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError" in message
    assert 'pip install ".[duckdb]"' in message
