import polars as pl
import pytest

import audiencekit as ak

KEYS = ["campaign", "window", "breakdown", "group", "medium", "measure"]


def test_each_figure_is_there_once_and_is_that_of_its_table(logged, tmp_path):
    options = {"breakdowns": ["age"], "targets": "young: age=under 25"}
    long = ak.dashboard(logged, **options)
    assert long.columns == [*KEYS, "value", "low", "high", "flag"]
    assert not long.select(KEYS).is_duplicated().any()
    for table, name, breakdown, medium, measure in (
        (logged.table("age"), "incremental", "age", "online", "incremental"),
        (logged.table("age"), "tv_only", "age", "tv", "unique"),
        (logged.table(targets=options["targets"]), "net_people", "target", "online", "net_people"),
        (logged.table(), "both", "everyone", "tv + online", "only"),
        (logged.frequency("age").filter(exposures=3), "net", "age", "online", "net_3_plus"),
        (logged.build_up(), "tv", "everyone", "tv", "reach_to_date"),
        (logged.delivery().filter(medium="combined"), "grps", "everyone", "combined", "grps"),
        (logged.cost().filter(reach="incremental"), "per_point", "everyone", "online", "per_point_incremental"),
    ):
        rows = long.filter(breakdown=breakdown, medium=medium, measure=measure)
        for column, end in (("value", ""), ("low", "_low"), ("high", "_high")):
            assert rows[column].to_list() == pytest.approx(table[name + end].to_list())
    weeks = long.filter(group="everyone", medium="tv", measure="reach_to_date")["window"]
    assert weeks.to_list() == [f"2026-01-05/{day}" for day in logged.build_up()["week_ending"]]
    ak.save(logged, tmp_path / "long.parquet", table="dashboard", **options)
    assert pl.read_parquet(tmp_path / "long.parquet").equals(long)


def test_campaigns_failures_and_what_ifs_are_named_and_people_need_a_census(campaigns, bare, logged):
    long = ak.dashboard(campaigns, "gender")
    rows = long.filter(group="everyone", medium="online", measure="incremental")
    assert rows["campaign"].to_list() == ["a", "b"]
    assert rows["value"].to_list() == pytest.approx(campaigns.table()["incremental"][:2].to_list())
    assert long.filter(campaign="c")["flag"].to_list() == ["failed: could not be estimated"]
    assert not ak.dashboard(bare)["measure"].str.contains("people|population").any()
    assert "what-if" in ak.dashboard(logged.what_if({"tv": 0.5}), "gender")["campaign"][0]
