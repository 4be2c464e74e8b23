"""Zones, decimals and awkward names mean the same in a file, a frame and an engine."""

import os
import shutil
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import narwhals as nw
import polars as pl
import pytest
from panels import ONLINE, PANEL

import audiencekit as ak
from audiencekit.tables import read_table, scan_table

SESSION_ZONE = "Asia/Tokyo"
# Across the night on which New York's clocks change.
INSTANTS = [datetime(2026, 3, 7, 1, tzinfo=UTC) + timedelta(minutes=7 * step, seconds=step) for step in range(500)]


@pytest.fixture(scope="module", params=["parquet", "pandas", "duckdb", "spark"])
def load(request, tmp_path_factory):
    def saved(frame):
        frame.write_parquet(path := tmp_path_factory.mktemp("engine") / "rows.parquet")
        return str(path)

    if request.param == "duckdb":
        connection = pytest.importorskip("duckdb").connect(config={})
        connection.sql(f"set TimeZone = '{SESSION_ZONE}'")
        yield lambda frame: connection.read_parquet(saved(frame))
    elif request.param == "spark":
        sql = pytest.importorskip("pyspark.sql")
        if not shutil.which("java"):
            pytest.skip("Spark needs Java")
        os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        settings = {"ui.enabled": "false", "sql.shuffle.partitions": 1, "sql.session.timeZone": SESSION_ZONE}
        settings = {f"spark.{name}": value for name, value in (settings | {"driver.host": "127.0.0.1"}).items()}
        spark = sql.SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        yield lambda frame: spark.read.parquet(saved(frame))
        spark.stop()
    else:
        yield saved if request.param == "parquet" else pl.DataFrame.to_pandas


@pytest.mark.parametrize("zone", [None, "America/New_York", "Asia/Kathmandu"])
def test_an_instant_falls_on_its_day_in_one_zone(load, zone):
    india = [instant.astimezone(timezone(timedelta(hours=5.5))) for instant in INSTANTS]
    frame = pl.DataFrame({"typed": INSTANTS, "text": [each.isoformat() for each in india]})
    frame = frame.with_columns(pl.col("typed").dt.convert_time_zone("America/Denver"))
    frame = frame.with_columns(plain=pl.col("typed").dt.replace_time_zone(None))
    days = Counter(instant.astimezone(ZoneInfo(zone or "UTC")).date() for instant in INSTANTS)
    source = ak.Source(load(frame), time_zone=zone)
    table, scan = read_table(source, "log", frame.columns), scan_table(source, "log", frame.columns)
    for column, expected in (("typed", days), ("text", days), ("plain", Counter(frame["plain"].dt.date()))):
        assert Counter(table.dates(column)) == expected
        assert Counter(scan.collect(scan.frame.select(scan.day(column))).dates(column)) == expected


@pytest.mark.parametrize(
    "written", ["1/31/2024 11:30 PM -0500", "2024-02-02 00:10:00.5+01", "31 Jan 2024 20:00 GMT-4", "2024-02-01T23:59Z"]
)
def test_a_zone_is_read_in_any_spelling(written):
    assert read_table(pl.DataFrame({"x": [written]}), "log", ["x"]).dates("x")[0] == date(2024, 2, 1)


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_a_column_of_midnights_holds_dates(zone):
    days = pl.Series("x", [date(2026, 1, 5), date(2026, 7, 6)])
    frame = days.cast(pl.Datetime).dt.replace_time_zone("Europe/Berlin").to_frame()
    assert read_table(ak.Source(frame, time_zone=zone), "readings", ["x"]).dates("x").equals(days)


def test_an_unknown_zone_is_refused():
    with pytest.raises(ak.InputError, match='Did you mean "America/New_York"'):
        ak.Source("log.csv", time_zone="America/New York")


def test_decimals_keep_every_digit(load):
    texts = [str(10**19 + 10), str(10**19 + 11), "1.125", "100"]
    source = load(pl.DataFrame({"x": list(map(Decimal, texts))}, {"x": pl.Decimal(38, 3)}))
    table, scan = read_table(source, "log", ["x"]), scan_table(source, "log", ["x"])
    assert table.identifiers("x").to_list() == table.text("x").to_list() == texts
    assert scan.fetch(scan.frame.select(scan.identifier("x")))["x"].to_list() == texts
    assert table.numbers("x")[2] == 1.125


def test_a_sum_of_fetched_counts_does_not_wrap():
    scan = scan_table(pl.LazyFrame({"n": [2**31] * 3}, {"n": pl.UInt32}), "log", ["n"])
    assert scan.fetch(scan.frame.select(nw.col("n")))["n"].sum() == 3 * 2**31


@pytest.mark.parametrize("logged", [False, True])
def test_names_may_hold_dots_and_capitals(load, logged):
    names = {"age": "q1.age", "weight": "final.weight"}
    panel, online = PANEL.rename(names), ONLINE.rename(names).drop("person", strict=False).with_row_index("Person")
    online = online.cast({"Person": pl.Int64})

    def fit(load):
        log = online.filter(pl.col("online") > 0).select("Person")
        source = ak.Logged(load(online.drop("online")), load(log), person="Person") if logged else load(online)
        return ak.incremental_reach(panel, source, demographics=["q1.age"], weight="final.weight").table("q1.age")

    assert fit(load)["incremental"].to_list() == pytest.approx(fit(lambda frame: frame)["incremental"].to_list())


def test_duckdb_columns_that_differ_in_case_are_kept_apart():
    relation = pytest.importorskip("duckdb").sql("""select 1 as age, 2 as "Age", map {'a': 1} as tags""")
    table = read_table(relation, "panel", ["Age", "age"])
    assert (table.numbers("age")[0], table.numbers("Age")[0]) == (1, 2)
    with pytest.raises(ak.InputError, match='"tags" holds Map'):
        read_table(relation, "panel", ["tags"]).levels("tags")
    with pytest.raises(ak.InputError, match='"tags" holds Map'):
        scan_table(relation, "panel", ["tags"])


def test_an_id_that_a_float_has_rounded_joins_nobody():
    scan = scan_table(pl.LazyFrame({"x": [7, 2**24 + 3]}, {"x": pl.Float32}), "log", ["x"])
    exact, rounded = scan.fetch(scan.frame.select(scan.identifier("x")))["x"]
    assert (exact, rounded.isdecimal()) == ("7", False)
