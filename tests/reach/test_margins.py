from pathlib import Path

import polars as pl
import pytest
from panels import DEMOGRAPHICS, assert_same

import audiencekit as ak

# Raked by R's survey package; see data/raking.R.
PANEL = pl.read_csv(Path(__file__).parent / "data" / "raking.csv").with_columns(
    tv=pl.int_range(pl.len()) % 2, online=pl.int_range(pl.len()) % 3 == 0
)
TWO_WAY = pl.DataFrame(
    {
        "age": ["18-34", "35-54", "55+"] * 2,
        "gender": ["female"] * 3 + ["male"] * 3,
        "population": [14e3, 17e3, 20e3, 15e3, 17e3, 17e3],
    }
)
REGION = pl.DataFrame({"region": ["east", "north", "west"], "population": [45e3, 20e3, 35e3]})


def raked(tables, **options):
    tables = [ak.Source(table, units="people") for table in (tables if isinstance(tables, list) else [tables])]
    return ak.incremental_reach(PANEL, demographics=DEMOGRAPHICS, weight="weight", census=ak.Margins(tables, **options))


def population(result):
    return result.table(DEMOGRAPHICS).select(*DEMOGRAPHICS, "population")


@pytest.mark.parametrize(
    "tables",
    [
        [TWO_WAY, REGION],
        pl.concat([REGION, TWO_WAY], how="diagonal"),
        [TWO_WAY, REGION.with_columns(pl.col("population") / 1000)],
        [TWO_WAY, REGION.select("population", demographic=pl.lit("Region"), level="region")],
        [TWO_WAY, REGION, TWO_WAY.group_by("age").agg(pl.col("population").sum())],
    ],
)
def test_raking_equals_rs_survey(tables):
    result = raked(tables)
    expected = PANEL.group_by(DEMOGRAPHICS).agg(population=pl.col("raked").sum()).sort(DEMOGRAPHICS)
    assert_same(population(result), expected, 1e-9)
    design_effect = (PANEL["raked"] ** 2).mean() / PANEL["raked"].mean() ** 2
    assert result.record.adjustments[-1].endswith(f"to {design_effect:.2f}.")


def test_rounding_in_the_totals_is_rescaled():
    percent = [
        TWO_WAY.with_columns(pl.col("population") / 1000),
        REGION.with_columns(population=pl.Series([45.1, 20, 35])),
    ]
    table = raked(percent).table("region")
    assert (table["population"] / table["population"].sum()).to_list() == pytest.approx(
        [45.1 / 100.1, 20 / 100.1, 35 / 100.1]
    )


def test_a_cap_holds_while_the_margins_are_met():
    assert PANEL["raked"].max() > 3 * PANEL["raked"].mean()
    result = raked([TWO_WAY, REGION], cap=3)
    weight = result.campaign.data.panel.weight
    assert weight.max() / weight.mean() == pytest.approx(3)
    assert result.table("region")["population"].to_list() == pytest.approx(REGION["population"])


@pytest.mark.parametrize(
    ("tables", "cap", "message"),
    [
        ([TWO_WAY, REGION.with_columns(pl.col("population") * 1.1)], None, "totals differ"),
        (
            [TWO_WAY, pl.DataFrame({"gender": ["female", "male"], "population": [60, 40]})],
            None,
            'gender "female" is 51.0%',
        ),
        (REGION.head(2), None, 'no row for region "west"'),
        (pl.concat([REGION, REGION.head(1).with_columns(region=pl.lit("south"))]), None, "No panelist"),
        (REGION.rename({"region": "state"}), None, "no margin for any"),
        ([TWO_WAY, REGION], 1.2, "Raise the cap"),
    ],
)
def test_margins_that_cannot_be_met_are_refused(tables, cap, message):
    with pytest.raises(ak.InputError, match=message):
        raked(tables, cap=cap)
