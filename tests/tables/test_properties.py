"""Whatever the input, reading gives a value or a refusal, and never another error."""

from contextlib import suppress

import narwhals as nw
import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing.parametric import series

from audiencekit import InputError
from audiencekit.tables import level_key, read_table, scan_table, sort_levels, write_table

READERS = ("text", "identifiers", "numbers", "shares", "exposures", "dates")
PIECES = [
    *(
        "a",
        "b",
        "0",
        "1",
        "12",
        "234",
        "2024",
        "31",
        "Jan",
        "yes",
        "NA",
        "Total",
        "under",
        "k",
        "e",
        "E+",
        "é",
        "²",
        "٣",
    ),
    *",;\t\"'.-/:%+ \n\r\x00\u00a0",
]
typed = st.lists(st.sampled_from(PIECES), max_size=7).map("".join) | st.text(max_size=6)


def read_every_way(source):
    with suppress(InputError):
        table = read_table(source, "panel", ["a"], ["b"])
        for reader in READERS:
            with suppress(InputError):
                assert len(getattr(table, reader)("a")) == len(table)
        table.stated_order("a")
    with suppress(InputError):
        scan = scan_table(source, "panel", ["a"])
        scan.collect(scan.frame.select(number=scan.number("a"), id=scan.identifier("a")))


@settings(max_examples=60)
@given(st.lists(st.tuples(typed, typed).map(",".join), max_size=5), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_any_text_file_is_read_or_refused(tmp_path_factory, lines, encoding):
    path = tmp_path_factory.getbasetemp() / "typed.csv"
    path.write_bytes("\n".join(["a,b", *lines]).encode(encoding, "replace"))
    read_every_way(path)


@given(st.binary(max_size=60), st.sampled_from(["csv", "csv.gz", "xlsx", "xls", "parquet", "sav", "dta"]))
def test_any_bytes_are_read_or_refused(tmp_path_factory, data, extension):
    path = tmp_path_factory.getbasetemp() / f"bytes.{extension}"
    path.write_bytes(data)
    read_every_way(path)


@settings(max_examples=60)
@given(series(name="a", max_size=4) | st.lists(typed, max_size=4).map(lambda texts: pl.Series("a", texts, pl.String)))
def test_any_column_is_read_or_refused(column):
    read_every_way(column.to_frame())


@given(st.lists(typed, max_size=5, unique=True))
def test_sorting_levels_keeps_them_all_and_ignores_their_order(levels):
    ordered = sort_levels(levels)
    assert ordered == sort_levels(levels[::-1])
    assert ordered is None or sorted(ordered) == sorted(levels)
    assert all(level_key(f" {level} ") == level_key(level) for level in levels)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([".,", ",.", ", ", ".'", ",\u00a0"]),
)
def test_a_number_comes_back_from_any_spelling_in_memory_and_in_an_engine(hundredths, marks):
    numbers = [each / 100 for each in hundredths]
    frame = pl.DataFrame({"a": [f"{number:,.2f}".translate(str.maketrans(".,", marks)) for number in numbers]})
    scan = scan_table(frame, "panel", ["a"])
    assert read_table(frame, "panel", ["a"]).numbers("a").to_list() == numbers
    assert nw.to_native(scan.frame.select(scan.number("a"))).collect()["a"].to_list() == numbers


@given(st.lists(st.text("=+-@'\",;\n xé", min_size=1, max_size=6).map("{}z".format), min_size=1, max_size=4))
def test_saved_text_comes_back_as_it_was(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    write_table(pl.DataFrame({"a": texts, "b": 1}), path)
    assert read_table(path, "result", ["a", "b"]).identifiers("a").to_list() == [text.strip() for text in texts]
