import polars as pl
import pytest
from panels import CENSUS, DEMOGRAPHICS, ONLINE, PANEL, assert_same, dropped, fit

import audiencekit as ak

CLEAN = fit(weight="weight").table("age")


def changed(frame, column, row, value):
    values = frame[column].cast(pl.String).to_list()
    values[row] = value
    return frame.with_columns(pl.Series(column, values))


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas", "arrow", "lazy"])
def test_every_kind_of_table_gives_one_answer(form, tmp_path):
    def convert(frame, name):
        if form in ("csv", "parquet"):
            getattr(frame, f"write_{form}")(tmp_path / f"{name}.{form}")
            return tmp_path / f"{name}.{form}"
        return {"pandas": frame.to_pandas, "arrow": frame.to_arrow, "lazy": frame.lazy}[form]()

    result = fit(convert(PANEL, "p"), convert(ONLINE, "o"), census=convert(CENSUS, "c"), weight="weight")
    assert_same(result.table("age"), CLEAN)


def test_files_may_spell_levels_and_exposures_their_own_way():
    panel = PANEL.with_columns(pl.col("gender").str.to_uppercase(), tv=pl.col("tv") > 0)
    online = ONLINE.with_columns(
        pl.col("age").str.replace("-", " – "),
        online=pl.when(pl.col("online") > 0).then(pl.lit("Yes")).otherwise(pl.lit("no")),
    )
    assert_same(fit(panel, online, weight="weight").table("age"), CLEAN)


def test_a_counted_online_source_equals_its_people():
    cells = ONLINE.group_by(DEMOGRAPHICS).agg(people=pl.len(), reached=(pl.col("online") > 0).sum())
    assert_same(fit(online_panel=ak.Counted(cells)).table("age"), fit(online_panel=ONLINE.drop("weight")).table("age"))
    with pytest.raises(ak.InputError, match="more than"):
        fit(online_panel=ak.Counted(cells.with_columns(reached=pl.col("people") + 1)))


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [("online", None, "blank"), ("weight", "0", "a weight of 0")],
)
@pytest.mark.parametrize("source", ["panel", "online_panel"])
def test_an_unusable_row_is_left_out_and_counted(source, column, value, reason):
    frame = {"panel": PANEL, "online_panel": ONLINE}[source]
    result = fit(**{source: changed(frame, column, 0, value)}, weight="weight")
    assert_same(result.table("age"), fit(**{source: frame[1:]}, weight="weight").table("age"))
    [(given, rows)] = dropped(result).items()
    assert reason in given
    assert rows == 1


def test_a_finer_census_is_summed():
    halves = [CENSUS.with_columns(pl.col("population") / 2, employed=answer) for answer in (0, 1)]
    result = fit(census=pl.concat(halves), weight="weight")
    assert_same(result.table("age"), CLEAN)
    assert "summed over employed" in result.record.adjustments[0]


def test_people_outside_the_population_do_not_count():
    census = CENSUS.with_columns(pl.col("population") * (pl.col("region") != "west"))
    result = fit(census=census)
    assert result.table("region")["region"].to_list() == ["east", "NA"]
    assert result.table()["panelists"][0] == (PANEL["region"] != "west").sum()


def with_total(column):
    total = CENSUS.head(1).with_columns(pl.lit("Total").alias(column))
    return pl.concat(
        [
            CENSUS.with_columns(state=pl.lit("Ohio")),
            total.with_columns(state=pl.lit("Total" if column == "state" else "Ohio")),
        ],
        how="diagonal",
    )


REFUSED = {
    'no column "onlin". Did you mean "online"': {"online": "onlin"},
    'row 4: column "tv" has "maybe"': {"panel": changed(PANEL, "tv", 3, "maybe")},
    'online panel, row 6: column "online" has "0.5"': {"online_panel": changed(ONLINE, "online", 5, "0.5")},
    'the panel, row 3: column "weight" has "-2"': {"panel": changed(PANEL, "weight", 2, "-2"), "weight": "weight"},
    'online panel, row 3: column "weight" has "-2"': {
        "online_panel": changed(ONLINE, "weight", 2, "-2"),
        "weight": "weight",
    },
    'column "weight" has "heavy"': {"online_panel": changed(ONLINE, "weight", 2, "heavy"), "weight": "weight"},
    'no row for age "retired", which 1 panelists in the panel': {"panel": changed(PANEL, "age", 0, "retired")},
    'no row for gender "2", which 1 panelists in the online panel': {"online_panel": changed(ONLINE, "gender", 0, "2")},
    'the panel has no row for gender "2"': {"online_panel": ONLINE.with_columns(gender=pl.lit("2")), "census": None},
    "has no panelists": {"panel": PANEL.clear()},
    "has no people": {"online_panel": ONLINE.clear()},
    "blanks but no 0": {"panel": PANEL.with_columns(pl.col("online").replace(0, None))},
    "1,500 different values": {"demographics": ["age", "person"]},
    "cannot be told from its levels": {"ordered": ["region"]},
    'region "NA", which the stated order leaves out': {"ordered": {"region": ["east", "west"]}},
    "not among the demographics": {"ordered": ["income"]},
    "named twice": {"demographics": ["age", "age"]},
    "both column": {"online": "tv", "online_panel": None},
    'column "state" has "Total"': {"census": with_total("state")},
    'no row for age "under 25" with gender "male"': {"census": changed(CENSUS, "gender", 3, "All persons")},
    "give the file as --margins": {"census": changed(CENSUS, "age", 0, None)},
    "For 68%, give 0.68": {"tv_reach": 68},
    'Did you mean "bayes"': {"method": "bays"},
    "whole number": {"seed": -1},
    "positive amount": {"tv_spend": -5},
    "needs each panel as a roster": {"window": ("2026-01-01", None)},
    "campaign_reach": {"online": ["online", "other"]},
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_input_is_refused_with_its_cause(message):
    with pytest.raises(ak.InputError) as refusal:
        fit(**REFUSED[message])
    assert message in str(refusal.value)


def test_a_total_under_the_online_panel_is_reported(tmp_path):
    text = ONLINE.select(*DEMOGRAPHICS, "online").write_csv() + f"Total,,,{ONLINE['online'].sum()}\n"
    (tmp_path / "online.csv").write_text(text)
    result = fit(online_panel=tmp_path / "online.csv")
    assert_same(result.table(), fit(online_panel=ONLINE.drop("weight")).table())
    assert list(dropped(result).values()) == [1]


@pytest.mark.parametrize(("level", "encoding"), [("≥55", "utf-8"), ("≥55", "utf-8-sig"), ("€5–€9", "cp1252")])
def test_a_file_dense_with_symbols_keeps_them(tmp_path, level, encoding):
    text = PANEL.select(pl.col("age").replace("over 54", level), "tv", "online").write_csv()
    (tmp_path / "panel.csv").write_text(text, encoding=encoding)
    assert level in fit(tmp_path / "panel.csv", None, census=None, demographics="age").table("age")["age"]


@pytest.mark.parametrize("typed", ["female.", "femael", "<b>female</b>"])
def test_a_level_misspelt_in_one_census_row_is_refused(typed):
    first = pl.int_range(pl.len()) == (pl.col("gender") == "female").arg_true().first()
    with pytest.raises(ak.InputError, match='the same row for "female" is missing'):
        fit(census=CENSUS.with_columns(gender=pl.when(first).then(pl.lit(typed)).otherwise("gender")))


def test_a_real_level_that_the_panel_lacks_is_kept_however_it_is_spelt():
    census = pl.concat([CENSUS, CENSUS.filter(region="west").with_columns(region=pl.lit("midwest"))])
    table = fit(census=census, unsampled={"region": "midwest"}).table("region")
    assert table.filter(region="midwest")["panelists"].item() == 0


def test_a_total_in_the_census_counts_nobody_twice():
    assert_same(fit(census=with_total("age")).table("age"), fit().table("age"))
