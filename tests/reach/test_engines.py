"""The online source gives the in-memory answer from every engine, and only cells come back."""

import os
import shutil
import sys

import polars as pl
import pytest
from panels import FIRST_DAY, ONLINE, PANEL, assert_same, dropped, fit, log_of, roster_of

import audiencekit as ak


def available(module):
    # CI installs every engine, so a missing one is a failure there.
    return __import__(module) if os.environ.get("CI") else pytest.importorskip(module)


@pytest.fixture(scope="module", params=["polars", "folder", "duckdb", "spark"])
def load(request, tmp_path_factory):
    def saved(frame):
        folder = tmp_path_factory.mktemp("parts")
        frame[:1000].write_parquet(folder / "a.parquet")
        frame[1000:].write_parquet(folder / "b.parquet")
        return folder

    if request.param == "duckdb":
        connection = available("duckdb").connect()
        yield lambda frame: connection.read_parquet(f"{saved(frame)}/*.parquet")
    elif request.param == "spark":
        available("pyspark")
        if not (shutil.which("java") or os.environ.get("CI")):
            pytest.skip("Spark needs Java")
        from pyspark.sql import SparkSession

        os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
        spark = (
            builder.config("spark.sql.shuffle.partitions", "1").config("spark.driver.host", "127.0.0.1").getOrCreate()
        )
        yield lambda frame: spark.read.parquet(str(saved(frame)))
        spark.stop()
    else:
        yield saved if request.param == "folder" else pl.DataFrame.lazy


def test_a_wide_source(load):
    online = ONLINE.with_columns(pl.when(pl.int_range(pl.len()) > 2).then("online"))
    found, expected = (fit(online_panel=source, weight="weight") for source in (load(online), online))
    assert_same(found.table("age"), expected.table("age"))
    assert dropped(found) == {'a blank in "online"': 3}


def test_many_campaign_columns(load):
    panel, online = (frame.with_columns(other=pl.col("online") > 1) for frame in (PANEL, ONLINE))
    found, expected = (
        ak.campaign_reach(panel, source, online=["online", "other"], demographics="age").table()
        for source in (load(online), online)
    )
    assert_same(found, expected)


def test_a_roster_and_a_log(load):
    log = log_of(ONLINE, ["online"])
    campaigns = [log.with_columns(campaign=pl.lit(name)) for name in ("Beer", "beer ")]
    other = log.with_columns(pl.col("person").shift(), campaign=pl.lit("salt"))
    entries = pl.concat([*campaigns, other]).with_columns(count=1)
    panel = ak.Logged(roster_of(PANEL), log_of(PANEL))
    online = ak.Logged(load(roster_of(ONLINE)), load(entries))
    found = fit(panel, online, campaign="beer", weight="weight", window=(None, FIRST_DAY.replace(day=20)))
    reached = ONLINE.with_columns(
        online=pl.col("person").is_in(log.filter(pl.col("date") <= FIRST_DAY.replace(day=20))["person"].to_list())
    )
    cut = ak.Logged(panel.roster, panel.log.filter(pl.col("date") <= FIRST_DAY.replace(day=20)))
    assert_same(found.table("age"), fit(cut, reached, weight="weight").table("age"))


@pytest.mark.parametrize("kind", [pl.Int32, pl.String])
def test_numbered_ids_join_as_their_texts_do(load, kind):
    online = ONLINE.with_columns(person=pl.int_range(pl.len()))
    log = log_of(online, ["online"])
    log = pl.concat([log, log.head(2).with_columns(pl.col("person") + 10**6)]).cast({"person": kind})
    found = fit(online_panel=ak.Logged(load(roster_of(online)), load(log)))
    assert_same(found.table("age"), fit(online_panel=online).table("age"))
    assert list(dropped(found).values()) == [2]


def test_a_bad_weight_is_named(load):
    with pytest.raises(ak.InputError, match='column "weight" has "-1'):
        fit(online_panel=load(ONLINE.with_columns(weight=-1.5)), weight="weight")
