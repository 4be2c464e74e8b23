import polars as pl
import pytest

from audiencekit import InputError
from audiencekit.tables import read_table


def write(folder, *names):
    for number, name in enumerate(names):
        pl.DataFrame({"n": [number]}).write_parquet(folder / name, mkdir=True)


def rows(folder):
    table = read_table(folder, "log", ["n"], others=True)
    return {column: table.text(column).to_list() for column in table.columns}


def test_only_folders_below_the_one_given_are_columns(tmp_path):
    folder = tmp_path / "n=7" / "run=1"
    write(folder, "age=55%2B/a.parquet", "age=007/a.parquet", "age=__HIVE_DEFAULT_PARTITION__/a.parquet")
    assert rows(folder) == {"n": ["1", "0", "2"], "age": ["007", "55+", None]}
    assert rows(folder / "age=007" / "a.parquet") == {"n": ["1"]}


def test_parts_need_no_extension_and_may_be_linked(tmp_path):
    write(tmp_path, "log/_day=1/000000_0", "log/_day=1/b.parquet.gz", "archive/000000_0", "log/_temporary/c.parquet")
    (tmp_path / "log" / "_day=2").symlink_to(tmp_path / "archive")
    (tmp_path / "log" / "README").write_text("The log")
    assert rows(tmp_path / "log") == {"n": ["0", "1", "2"], "_day": ["1", "1", "2"]}


@pytest.mark.parametrize(("target", "message"), [("day=1", "twice"), (".", "twice"), ("gone", "gone")])
def test_a_link_that_repeats_or_loses_rows_is_refused(tmp_path, target, message):
    write(tmp_path, "day=1/a.parquet")
    (tmp_path / "latest").symlink_to(tmp_path / target)
    with pytest.raises(InputError, match=message):
        rows(tmp_path)


@pytest.mark.parametrize("given", [".", "table", "table/data"])
@pytest.mark.parametrize(
    ("log", "kind"), [("_delta_log/0.json", "Delta"), (".hoodie/x", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_table_with_a_log_of_its_files_is_refused(tmp_path, given, log, kind):
    write(tmp_path, "table/data/a.parquet", f"table/{log}")
    with pytest.raises(InputError, match=kind):
        rows(tmp_path / given)


def test_no_part_is_left_out_in_silence(tmp_path):
    write(tmp_path, "mixed/a.parquet", "uneven/a.parquet", "uneven/day=1/a.parquet")
    (tmp_path / "mixed" / "b.csv").write_text("n\n1\n")
    for name, message in (("mixed", r"b\.csv is not Parquet"), ("uneven", "key=value")):
        with pytest.raises(InputError, match=message):
            rows(tmp_path / name)
