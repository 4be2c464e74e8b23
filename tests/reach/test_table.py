import numpy as np
import polars as pl
import pytest
from panels import AGES, CENSUS, DEMOGRAPHICS, METHODS, ONLINE, PANEL, assert_same, fit, people, shuffled

import audiencekit as ak

FIGURES = ["incremental", "tv", "online", "both", "tv_only", "net"]


@pytest.fixture(scope="module", params=METHODS)
def fitted(request):
    return fit(method=request.param, weight="weight", household="household")


def assert_sound(table):
    column = {name: table[name].to_numpy() for name in table.columns}
    assert column["online"] == pytest.approx(column["both"] + column["incremental"], abs=1e-9)
    assert column["tv"] == pytest.approx(column["both"] + column["tv_only"], abs=1e-9)
    assert column["net"] == pytest.approx(column["tv"] + column["incremental"], abs=1e-9)
    assert (column["incremental"] <= np.minimum(column["online"], 1 - column["tv"]) + 1e-9).all()
    for name in FIGURES:
        low, high = column[f"{name}_low"], column[f"{name}_high"]
        assert ((low >= 0) & (low <= column[name]) & (column[name] <= high) & (high <= 1) & (low < high)).all(), name
        assert column[f"{name}_people"] == pytest.approx(column[name] * column["population"])


@pytest.mark.parametrize("by", [None, "age", DEMOGRAPHICS])
def test_parts_make_the_whole_and_groups_make_the_total(fitted, by):
    table, everyone = fitted.table(by), fitted.table()
    assert_sound(table)
    for name in [*(f"{figure}_people" for figure in FIGURES), "population", "panelists"]:
        assert table[name].sum() == pytest.approx(everyone[name][0])
    assert table["index"].to_list() == pytest.approx(100 * table["incremental"] / everyone["incremental"][0])
    assert table["share_of_online"].to_list() == pytest.approx(table["incremental"] / table["online"])


def test_row_order_and_the_scale_of_weights_change_nothing(fitted):
    panel, online = (shuffled(frame).with_columns(pl.col("weight") * 1000) for frame in (PANEL, ONLINE))
    again = fit(
        panel, online, census=shuffled(CENSUS), method=fitted.method.name, weight="weight", household="household"
    )
    assert_same(again.table("age"), fitted.table("age"))


def test_intervals_do_not_move_the_estimate(fitted):
    bare = fit(method=fitted.method.name, weight="weight", household="household", intervals=False).table("age")
    assert_same(bare.select(FIGURES), fitted.table("age").select(FIGURES))
    assert bare["incremental_low"].is_null().all()


WEST = {"region": "west"}
ORDINARY = {
    "no incremental events": lambda: {"panel": PANEL.with_columns(online=pl.col("online") * (pl.col("tv") > 0))},
    "nobody reached online": lambda: {
        "panel": PANEL.with_columns(online=0),
        "online_panel": ONLINE.with_columns(online=0),
    },
    "everyone reached by TV": lambda: {"panel": PANEL.with_columns(tv=1)},
    "fewer people than folds": lambda: {"panel": PANEL.head(7)},
    "a level with no panelist": lambda: {"panel": PANEL.filter(pl.col("region") != "west"), "unsampled": WEST},
    "one demographic": lambda: {"demographics": "age"},
    "no online panel": lambda: {"online_panel": None},
    "no census": lambda: {"census": None},
}


@pytest.mark.parametrize("method", ["bayes", "deir"])
@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_edge_cases_give_sound_tables(case, method):
    result = fit(method=method, **ORDINARY[case]())
    assert_sound(result.table("age"))
    assert len(result.diagnostics.checks) == 2
    assert result.frequency(up_to=1)["tv" if case != "everyone reached by TV" else "online"].is_finite().all()


@pytest.mark.parametrize("method", METHODS)
def test_the_census_corrects_a_skewed_panel(method):
    population = people(60_000, 3).with_columns(gained=(pl.col("online") > 0) & (pl.col("tv") == 0))
    young = pl.col("age") == AGES[0]
    skewed = pl.concat([population.filter(young).head(9000), population.filter(~young).head(3000)])
    census = population.group_by(DEMOGRAPHICS).agg(population=pl.len() * 100)
    truth = population["gained"].mean()
    assert skewed["gained"].mean() > 1.5 * truth
    found = fit(skewed, None, census=census, method=method, intervals=False).table()["incremental"][0]
    # Fusion assumes away the dependence between the media.
    assert found == pytest.approx(truth, rel=0.3 if method in ("fusion", "deir") else 0.1)


def test_a_weight_of_three_counts_like_three_people():
    copies = 1 + 2 * (PANEL["tv"] == 0).cast(pl.Int64)
    repeated = PANEL[np.repeat(np.arange(len(PANEL)), copies)]
    share = ((repeated["online"] > 0) & (repeated["tv"] == 0)).mean()
    weighted = fit(PANEL.with_columns(weight=copies), None, census=None, weight="weight", method="panel_only")
    assert weighted.table()["incremental"][0] == pytest.approx(share)


def test_flags_say_where_the_model_speaks_alone():
    result = fit(PANEL.filter(pl.col("region") != "west"), unsampled=WEST)
    assert result.table("region")["flag"].to_list() == ["", "", "model only: no panelists"]
    assert result.table(["age", "gender", "region"])["flag"].str.contains("model").any()
    assert 'no panelist has region "west"' in result.record.warnings[0]
    counted = fit(PANEL.filter(pl.col("region") != "west"), unsampled=WEST, intervals=False)
    for table in (counted.frequency("region"), counted.delivery("region")):
        assert set(table.filter(pl.col("flag") != "")["region"]) == {"west"}


def test_a_campaign_that_added_nobody_in_the_panel_says_so():
    assert "may well be zero" in fit(PANEL.with_columns(online=0), None).record.warnings[0]
    assert not fit().record.warnings


def test_bands_come_in_their_own_order_and_others_in_the_stated_one():
    assert fit().table("age")["age"].to_list() == AGES
    stated = fit(ordered={"region": ["west", "NA", "east"]})
    assert stated.table("region")["region"].to_list() == ["west", "NA", "east"]


@pytest.mark.parametrize("method", ["bayes", "odds_ratio_fusion"])
def test_a_yes_or_no_tv_reach_is_matched_keeping_online_reach_and_odds_ratios(method):
    panel = PANEL.with_columns(pl.col("tv") > 0)
    free, matched = fit(panel, method=method), fit(panel, method=method, tv_reach=0.6)
    assert matched.table().select("tv").item() == pytest.approx(0.6, abs=1e-9)

    def kept(result):
        odds_ratio = pl.col("both") * (1 - pl.col("net")) / pl.col("tv_only") / pl.col("incremental")
        return result.table(DEMOGRAPHICS).select("online", odds_ratio)

    assert_same(kept(matched), kept(free))
    assert_sound(matched.table("age"))
    everyone = matched.table()
    assert everyone.select("tv_low", "tv_high").row(0) == pytest.approx((0.6, 0.6))
    assert everyone["net_high"][0] == pytest.approx(0.6 + everyone["incremental_high"][0])
    assert any("official 60.00%" in note for note in matched.record.adjustments)


@pytest.mark.parametrize(
    ("counted", "official", "refused"),
    [
        (0.16, 0.63, True),
        (0.63, 0.16, True),
        (0.6, 0.85, True),
        (0.04, 0.1, True),
        (0.6, 0.72, False),
        (0.04, 0.06, False),
    ],
)
def test_an_official_reach_far_from_the_panels_is_refused(counted, official, refused):
    panel = PANEL.with_columns(tv=pl.int_range(pl.len()) < counted * len(PANEL))
    if refused:
        with pytest.raises(ak.InputError, match=f"is {official:.1%}, but the panel counts .* same dates"):
            fit(panel, tv_reach=official)
    else:
        assert fit(panel, tv_reach=official).table()["tv"].item() == pytest.approx(official)


def test_an_unreachable_tv_reach_is_refused():
    with pytest.raises(ak.InputError, match="cannot be moved"):
        fit(PANEL.with_columns(tv=1), method="panel_only", tv_reach=0.995)


def test_the_comparison_holds_every_method_and_the_direct_count():
    options = {"census": None, "intervals": False, "weight": False}
    table = fit(**options).compare("gender").filter(gender="male")
    found = dict(zip(table["method"], table["incremental"], strict=True))
    men = PANEL.filter(gender="male")
    online, missed = men["online"] > 0, men["tv"] == 0
    assert found["direct"] == pytest.approx((online & missed).mean())
    assert found["random_duplication"] == pytest.approx(online.mean() * missed.mean())
    for method in METHODS:
        assert found[method] == fit(method=method, **options).table("gender")["incremental"][1]


def test_borrowing_gains_sample_in_groups():
    gain = fit().diagnostics.gain
    assert gain["breakdown"].to_list() == ["everyone", *DEMOGRAPHICS]
    assert (gain["gain"] > 1).all()


def test_only_deir_has_segments():
    deir = fit(method="deir", intervals=False)
    assert sum(deir.weights.values()) == pytest.approx(1)
    assert deir.segments["population"].sum() == pytest.approx(CENSUS["population"].sum())
    assert len(deir.cross_validation) % 24 == 0
    with pytest.raises(ak.InputError, match="deir"):
        _ = fit().segments
