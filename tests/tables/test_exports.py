"""Files as survey tools and ad servers export them."""

import csv
import datetime as dt
from zoneinfo import ZoneInfo

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from audiencekit import InputError, Source
from audiencekit.tables import read_table, scan_table

ANSWERS = [[f"R_{k}x", ["18-34", "35+"][k % 2], ["Yes", "No", "No"][k % 3], str(k % 4)] for k in range(24)]
NAMES = ["id", "age", "tv", "online"]
QUESTIONS = ["Response ID", "How old\nare you", "Seen it on TV", "Times seen online"]
HEADERS = {
    "names, questions and codes": [NAMES, QUESTIONS, [f'{{"ImportId":"QID{k}"}}' for k in range(4)]],
    "names and questions": [NAMES, QUESTIONS],
    "questions and names": [QUESTIONS, NAMES],
    "kinds of answer": [NAMES, ["", "Response", "Response", "Open-Ended Response"]],
    "options below their question": [["id", "age", "Where did you see it?", ""], ["", "Response", "TV", "Online"]],
}


def saved(rows, path):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    else:
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return path


@pytest.mark.parametrize("name", ["s.csv", "s.xlsx"])
@pytest.mark.parametrize("header", HEADERS)
def test_a_header_may_take_several_rows(tmp_path, header, name):
    table = read_table(saved(HEADERS[header] + ANSWERS, tmp_path / name), "panel", NAMES[1:])
    assert table.text("age").to_list() == [row[1] for row in ANSWERS]
    assert table.exposures("tv").to_list() == [row[2] == "Yes" for row in ANSWERS]
    assert table.exposures("online").sum() == 36


def test_further_headings_are_left_out_of_a_frame_too(tmp_path):
    frame = pd.read_csv(saved(HEADERS["names, questions and codes"] + ANSWERS, tmp_path / "s.csv"))
    table = read_table(frame, "panel", NAMES[1:])
    assert (len(table), table.record.dropped[0].rows, table.where(0)) == (24, 2, "the panel, row 3")


@pytest.mark.parametrize("first", [["A", "18-34", "mabye", "twice"], ["A", "Refused", "Refused", "Refused"]])
def test_a_first_row_of_bad_answers_is_no_heading(tmp_path, first):
    table = read_table(saved([NAMES, first, *ANSWERS], tmp_path / "s.csv"), "panel", NAMES[1:])
    assert len(table) == 25


@pytest.mark.parametrize(
    "footer",
    [
        "Grand Total:,---,6,---",
        "Report Total,--,6,n/a",
        "Total: 3 placements,—,6,—",
        "---,---,6,---",
        ",,6,\n\nReport Time:,2026/03/09 10:00 PST\nDate Range:,Last 7 days\nFilter by Partner ID:,118",
    ],
)
def test_an_ad_servers_footer_is_left_out(tmp_path, footer):
    rows = "".join(f"u{k},video,{k},2026-03-0{k}\n" for k in (1, 2, 3))
    (path := tmp_path / "log.csv").write_text(f"person,medium,impressions,date\n{rows}{footer}\n")
    assert read_table(path, "log", ["person", "count"]).exposures("count").to_list() == [1, 2, 3]


@pytest.mark.parametrize("zone", [None, "Asia/Kathmandu"])
@pytest.mark.parametrize("kind", [pl.Int64, pl.Float64, pl.String])
@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_times_since_1970_fall_on_their_days(unit, kind, zone):
    seconds = range(1_772_409_600, 1_772_409_600 + 2 * 86_400, 433)
    days = [dt.datetime.fromtimestamp(each, ZoneInfo(zone or "UTC")).date() for each in seconds]
    frame = pl.DataFrame({"date": [each * unit for each in seconds]}).cast(kind)
    assert read_table(Source(frame, time_zone=zone), "log", ["date"]).dates("date").to_list() == days
    duckdb = pytest.importorskip("duckdb")
    for lazy in (frame.lazy(), duckdb.from_arrow(frame.to_arrow())):
        scan = scan_table(Source(lazy, time_zone=zone), "log", ["date"])
        assert scan.collect(scan.frame.select(scan.day("date"))).dates("date").sort().to_list() == days


def test_a_number_that_is_no_time_is_refused():
    with pytest.raises(InputError, match="not a date"):
        read_table(pl.DataFrame({"date": [177_240_960_000]}), "log", ["date"]).dates("date")


def test_rows_in_two_encodings_name_one_campaign(tmp_path):
    rows = "Été à Paris\nNESCAFÉ®\n"
    (path := tmp_path / "log.csv").write_bytes(f"campaign\n{rows}".encode() + rows.encode("cp1252"))
    assert read_table(path, "log", ["campaign"]).text("campaign").to_list() == rows.splitlines() * 2
