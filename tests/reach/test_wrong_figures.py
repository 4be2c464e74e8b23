"""Files that could pass for good ones. Each gives the clean figure, or a refusal that names the cause."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from panels import CENSUS, DEMOGRAPHICS, FIRST_DAY, ONLINE, PANEL, assert_same, fit, log_of, people, roster_of, shuffled

import audiencekit as ak

col, row = pl.col, pl.int_range(pl.len())
CLEAN = fit().table("age")
LOG, ONLINE_LOG = (log_of(*given).with_columns(campaign=pl.lit("Spring")) for given in ([PANEL], [ONLINE, ["online"]]))
CELLS = ONLINE.group_by(DEMOGRAPHICS).agg(people=pl.len(), reached=(col("online") > 0).sum())
BY_AGE = CENSUS.group_by("age").agg(col("population").sum())
IS_ONLINE = col("medium") == "online"


def logged(log, **options):
    return {"panel": ak.Logged(roster_of(PANEL), log, **options), "campaign": "Spring"}


def logged_online(log, **options):
    return {"online_panel": ak.Logged(roster_of(ONLINE), log, **options), "campaign": "Spring"}


def where(frame, condition, **values):
    return frame.with_columns(
        pl.when(condition).then(pl.lit(x)).otherwise(name).alias(name) for name, x in values.items()
    )


def with_sum(census, column, name, parts=None):
    rows = census if parts is None else census.filter(col(column).is_in(parts))
    total = rows.group_by(pl.exclude(column, "population")).agg(col("population").sum(), pl.lit(name).alias(column))
    return pl.concat([census, total], how="diagonal")


def stacked(frame, column, values):
    return pl.concat(frame.with_columns(pl.lit(value).alias(column)) for value in values)


BY_WORK = stacked(CENSUS, "work", ["none", "part", "full"]).with_columns(col("population") + row**2 * 10)
REFUSED = [
    ('"Panel_Wgt".*--column weight', {"panel": PANEL.rename({"weight": "Panel_Wgt"})}),
    ('online panel has "wt"', {"online_panel": ONLINE.rename({"weight": "wt"})}),
    ("--household none", {"panel": PANEL.with_columns(household=row % 5 + 1)}),
    ('"Total Imps"', logged(LOG.with_columns(pl.lit(2).alias("Total Imps")))),
    ("no campaign column", logged(LOG.drop("campaign"))),
    ("--ignore CTV", logged(where(LOG, row % 9 == 0, medium="CTV"))),
    ("--ignore video", logged_online(where(ONLINE_LOG, row % 9 == 0, medium="video"))),
    ('"radio" to ignore', logged(LOG, ignore="radio")),
    ("more than one row", {"panel": pl.concat([PANEL, PANEL[:20]]).rename({"person": "Respondent ID"})}),
    ("more than one row", {"online_panel": pl.concat([ONLINE, ONLINE[:3]]).rename({"person": "user_id"}).lazy()}),
    ("would be pooled", {"panel": stacked(PANEL.drop("person"), "campaign", "ab"), "campaign": "a"}),
    ("would be pooled", {"online_panel": stacked(ONLINE.drop("person"), "CAMPAIGN", "ab")}),
    ("--allow repeats", logged(shuffled(pl.concat([LOG, LOG])))),
    ("Every online row", logged([LOG, LOG.filter(IS_ONLINE)])),
    (
        "row of 2026-01-12",
        logged(
            [
                LOG.filter(col("date") < dt.date(2026, 1, 14)),
                LOG.filter(col("date").dt.day() != 5, col("date") > dt.date(2026, 1, 11)),
            ]
        ),
    ),
    ("repeats the group", {"online_panel": ak.Counted(pl.concat([CELLS, CELLS.with_columns(col("people") + 5)]))}),
    ("one Week", {"online_panel": ak.Counted(stacked(CELLS, "Week", [1, 2, 3]))}),
    ("one as_at", {"census": stacked(CENSUS, "as_at", ["mid-2024", "mid-2025"])}),
    ("repeats the group", {"census": pl.concat([CENSUS, CENSUS[3]])}),
    ("sum of female, male", {"census": with_sum(CENSUS, "gender", "T")}),
    ("sum of east, west", {"census": with_sum(CENSUS, "region", "coasts", ["east", "west"])}),
    ('"work" has "any"', {"census": with_sum(BY_WORK, "work", "any")}),
    ('"work" is blank', {"census": with_sum(BY_WORK, "work", None)}),
    (
        'overlaps "under 25"',
        {"census": pl.concat([CENSUS, CENSUS.filter(age="25-34").with_columns(age=pl.lit("18-21"))])},
    ),
    ('no row for age "over 54" with gender "male"', {"census": CENSUS[:-1]}),
    ("repeats the group", {"census": ak.Margins(pl.concat([BY_AGE, BY_AGE]))}),
    (
        "one Year",
        {
            "census": ak.Margins(
                stacked(BY_AGE.select("population", demographic=pl.lit("age"), level="age"), "Year", [1, 2])
            )
        },
    ),
    ("--units thousands", {"census": CENSUS.with_columns(col("population") / 1000)}),
    ("--units thousands", {"census": ak.Margins(BY_AGE.with_columns(col("population") / 1000))}),
    ("codes for yes and no", {"online_panel": ONLINE.with_columns(online=5 - (col("online") > 0).cast(int))}),
    ("code for no answer", {"online_panel": where(ONLINE, row % 50 == 0, online=999)}),
    ("online rows.*--allow outsiders", logged(where(LOG, IS_ONLINE & (row % 5 == 0), person="other"))),
    ("--allow outsiders", logged_online(where(ONLINE_LOG, row % 3 == 0, person="other"))),
    (
        'rows of "Spring"',
        logged(pl.concat([where(LOG, row % 6 == 0, person="x"), where(LOG, row >= 0, campaign="Fall")])),
    ),
    ('"Sprnig"', logged(where(LOG, ~IS_ONLINE & (row % 2 == 0), campaign="Sprnig"))),
    ('"Spring_"', logged_online(where(ONLINE_LOG, row % 3 == 0, campaign="Spring_"))),
    ("no online rows.*Digital push", logged(where(LOG, IS_ONLINE, campaign="Digital push"))),
    ('slip for "female"', {"panel": where(PANEL, row < 9, gender="femlae"), "census": None}),
    ("Everyone in the online panel", {"online_panel": ONLINE.filter(col("online") > 0).with_columns(online=1)}),
    (
        "code for no answer",
        {
            "online_panel": where(ONLINE.with_columns(col("online").clip(0, 1)), row % 40 == 0, online=9),
            "demographics": "gender",
        },
    ),
    ("would move the reach", {"panel": where(PANEL, col("tv") == 0, online=None)}),
]


@pytest.mark.parametrize(("message", "given"), REFUSED, ids=[message for message, _ in REFUSED])
def test_it_is_refused(message, given):
    with pytest.raises(ak.InputError, match=message):
        fit(**given)


SAME = {
    "plain names": {"panel": PANEL.rename({"weight": "WEIGHTS", "household": "hh_id"})},
    "a named weight": {"panel": PANEL.rename({"weight": "w"}), "weight": "w"},
    "thousands": {"census": CENSUS.with_columns(col("population") / 1000).rename({"population": "Population ('000)"})},
    "stated units": {"census": ak.Source(CENSUS.with_columns(col("population") / 1e6), units="millions")},
    "impressions": logged(LOG.group_by("person", "medium", "campaign").len("Impressions")),
    "a named campaign": logged(ak.Source(LOG.rename({"campaign": "Job"}), columns={"campaign": "Job"})),
    "merged media": logged(where(LOG, IS_ONLINE & (row % 2 == 0), medium="video")) | {"online": ["online", "video"]},
    "meant repeats": logged([LOG, LOG], allow="repeats"),
    "meant outsiders": logged([LOG, LOG.with_columns(col("person") + "x")], allow="outsiders"),
    "a few outsiders": logged([LOG, LOG.gather_every(12).with_columns(person="9" + col("person"))]),
    "another campaign's faults": logged([LOG, where(LOG.filter(IS_ONLINE), row >= 0, campaign="Fall", person="x")]),
    "people numbered in households": {"panel": PANEL.with_columns(person=row.over("household"))},
}


@pytest.mark.parametrize("name", SAME)
def test_it_gives_the_clean_figures(name):
    assert_same(fit(**SAME[name]).table("age"), CLEAN)


def test_weights_and_households_can_be_declined():
    bare = fit(PANEL.drop("weight", "household"), ONLINE.drop("weight")).table()
    assert_same(fit(weight=False, household=False).table(), bare)
    assert bare["incremental"][0] != fit().table()["incremental"][0]


def test_a_medium_may_truly_have_reached_nobody():
    log = where(LOG, IS_ONLINE, campaign="Fall")
    assert fit(**logged(log, allow="no-rows"), online_panel=None).table()["online"][0] < 0.005


def test_margins_in_thousands_may_stand_beside_percentages():
    ages = BY_AGE.select("age", (col("population") / 1000).alias("population"))
    genders = pl.DataFrame({"gender": ["female", "male"], "population": [52.0, 48]})
    census = ak.Margins(ak.Source(pl.concat([ages, genders], how="diagonal"), units="thousands"))
    assert fit(census=census).table()["population"][0] == pytest.approx(CENSUS["population"].sum())


def test_the_window_is_in_the_record():
    options = fit(**logged(LOG), online_panel=None, window=(FIRST_DAY, "2026-01-20")).record.options
    assert (options["start"], options["end"]) == (FIRST_DAY, dt.date(2026, 1, 20))


def blanked(frame, seed):
    """Age is blank for most of those reached online, and region for some of everyone."""
    chance = pl.Series(np.random.default_rng(seed).random(len(frame)))
    return where(where(frame, (col("online") > 0) & (chance < 0.6), age=None), chance > 0.9, region=None)


@pytest.mark.parametrize("census", [CENSUS, None, ak.Margins(BY_AGE)], ids=["joint", "none", "margins"])
def test_blank_demographics_that_go_with_exposure_leave_reach_as_it_was(census):
    panel, online = people(12_000, 3), people(12_000, 4)
    found, whole = (
        fit(*frames, census=census, method="fusion", intervals=False)
        for frames in ((blanked(panel, 0), blanked(online, 1)), (panel, online))
    )
    assert found.table()["panelists"][0] == len(panel)
    assert found.campaign.data.sources[0].counts.people.sum() == len(online)
    assert found.table()["online"][0] == pytest.approx(whole.table()["online"][0], abs=0.004)
    assert found.table("age")["online"].to_list() == pytest.approx(whole.table("age")["online"], abs=0.025)


@pytest.mark.parametrize("census", [CENSUS, None], ids=["joint", "none"])
def test_spreading_does_not_depend_on_the_order_of_rows(census):
    frames = blanked(PANEL, 0), blanked(ONLINE, 1)
    one, other = (fit(*each, census=census, weight=False, household=False) for each in (frames, map(shuffled, frames)))
    assert_same(one.frequency("age"), other.frequency("age"))


def test_someone_who_fits_no_cell_is_kept():
    panel = where(
        PANEL.filter((col("gender") == "female") | (col("region") != "west")),
        row == 0,
        age=None,
        gender="male",
        region="west",
    )
    assert fit(panel, None, census=None).table()["panelists"][0] == len(panel)
