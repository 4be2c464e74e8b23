"""Scaling a medium's delivery, on synthetic people whose viewing rates are known."""

import datetime as dt
import pickle
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import audiencekit as ak

MEDIA = ["tv", "video", "social"]
SPEND = {"tv": 9e6, "video": 6e5, "social": 4e5}
WOMEN = "women: gender=female"
SIZE, PEOPLE = 60_000, 6e6
few = settings(max_examples=12)


def population():
    """Lognormal rates. Video is shown to women alone."""
    rng = np.random.default_rng(0)
    old, woman, (heavy, keen, own) = np.arange(SIZE) % 2, np.arange(SIZE) // 2 % 2, rng.standard_normal((3, SIZE))
    rates = np.exp([1.3 * heavy + old, keen - 0.3 * heavy - 0.6, 0.6 * keen + 0.8 * own - old - 1])
    rates[1] *= woman
    return pl.DataFrame({"age": np.where(old, "old", "young"), "gender": np.where(woman, "female", "male")}), rates.T


DEMOGRAPHICS, RATES = population()
CENSUS = DEMOGRAPHICS.group_by("age", "gender").agg(population=pl.len() * PEOPLE / SIZE)
OPTIONS = {"media": MEDIA, "demographics": ["age", "gender"], "census": CENSUS}


def sample(size=4000, seed=1, seen=1):
    counts = np.random.default_rng(seed).poisson(RATES[:size] * seen)
    return DEMOGRAPHICS[:size].with_columns(pl.DataFrame(counts, MEDIA, orient="row"))


def true_reach(factors, among=slice(None)):
    """Each medium's, then net."""
    means = RATES[among] * factors
    return 1 - np.exp(-np.column_stack([means, means.sum(1)])).mean(0)


def reach_of(fit, end="", **groups):
    table = fit.table(**groups)
    return np.array([*table["reach" + end], table["net" + end][-1]])


def fitted(panel=None, **options):
    return ak.media_reach(PANEL if panel is None else panel, **OPTIONS | options)


PANEL = sample()
FIT = fitted(spend=SPEND)


@cache
def logged():
    rng = np.random.default_rng(2)
    roster = PANEL.with_row_index("person")
    rows = roster.unpivot(MEDIA, index="person", variable_name="medium").filter(pl.col("value") > 0)
    log = rows.select("person", pl.col("medium").repeat_by("value")).explode("medium")
    days = np.datetime64(dt.date(2026, 3, 2)) + rng.integers(28, size=len(log))
    return fitted(ak.Logged(roster.drop(MEDIA), log.with_columns(date=days)))


def test_factors_of_one_change_nothing():
    for fit in (FIT, fitted(spend=SPEND, grps={"video": 60}, reach={"tv": 0.75})):
        same = fit.what_if(dict.fromkeys(MEDIA, 1))
        for table in ("table", "overlaps", "frequency", "delivery", "cost"):
            assert_frame_equal(getattr(same, table)("age"), getattr(fit, table)("age"))
        assert not same.changes().select("^change.*$").to_numpy().any()


@few
@given(st.lists(st.floats(0, 2.5), min_size=3, max_size=3), st.lists(st.floats(0, 2.5), min_size=3, max_size=3))
def test_reach_never_falls_as_delivery_rises(factors, rises):
    less, more = (dict(zip(MEDIA, each, strict=True)) for each in (factors, np.add(factors, rises)))
    less, more = (FIT.what_if(each).table(["age", "gender"]).select("reach", "net").to_numpy() for each in (less, more))
    assert (more >= less - 1e-12).all()


@few
@given(st.floats(0.6, 1.9), st.sampled_from(MEDIA), st.sampled_from([None, WOMEN]), st.booleans())
def test_matched_impressions_equal_the_official_ones(factor, medium, target, with_reach):
    def delivered(fit):
        return fit.delivery(targets=target).filter(medium=medium).row(0, named=True)

    official = factor * delivered(FIT)["impressions"]
    reach = 0.97 * reach_of(FIT.what_if({medium: factor}), targets=target)[MEDIA.index(medium)] if with_reach else None
    fit = fitted(impressions={medium: official}, reach={medium: reach}, official_target={medium: target})
    assert [delivered(fit)["impressions" + end] for end in ("", "_low", "_high")] == pytest.approx([official] * 3)
    assert f"multiplied by {fit.factors[medium]:.3f}" in fit.record.adjustments[-1]
    if with_reach:
        found = fit.table(targets=target).filter(medium=medium).select("reach", "reach_low", "reach_high").row(0)
        assert found == pytest.approx([reach] * 3, abs=1e-6)
    assert fit.factors == pytest.approx(dict.fromkeys(MEDIA, 1) | {medium: factor})


@pytest.mark.parametrize("factors", [(0.85, 2, 1.5), (0.3, 0, 1), (2.5, 3, 3)])
def test_a_what_if_finds_the_populations_reach_and_change(factors):
    scenario, truth = FIT.what_if(dict(zip(MEDIA, factors, strict=True))), true_reach(factors)
    assert reach_of(scenario) == pytest.approx(truth, abs=0.025)
    assert (reach_of(scenario, "_high") - reach_of(scenario, "_low")).max() < 0.08
    net = scenario.changes().row(-1, named=True)
    assert net["change"] == pytest.approx(truth[-1] - true_reach(1)[-1], abs=0.015)
    assert net["actual"] + net["change"] == pytest.approx(reach_of(scenario)[-1])


def test_the_interval_of_a_change_covers():
    truth, covered = true_reach([0.5, 2, 2])[-1] - true_reach(1)[-1], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        rows = rng.integers(SIZE, size=2000)
        panel = DEMOGRAPHICS[rows].with_columns(pl.DataFrame(rng.poisson(RATES[rows]), MEDIA, orient="row"))
        row = fitted(panel, seed=seed).what_if({"tv": 0.5, "video": 2, "social": 2}).changes().row(-1, named=True)
        covered.append(row["change_low"] <= truth <= row["change_high"])
    assert sum(covered) >= 17


def test_more_of_a_medium_does_not_reach_those_it_is_not_shown_to():
    assert reach_of(FIT.what_if({"video": 3}), targets="gender=male")[1] < 0.01


def test_official_impressions_undo_what_a_meter_missed():
    panel, truth = sample(8000, seen=[1, 0.6, 0.7]), true_reach(1)
    delivered = dict(zip(MEDIA[1:], PEOPLE * RATES.mean(0)[1:], strict=True))
    assert (truth - reach_of(fitted(panel)))[1:3].min() > 0.04
    assert reach_of(fitted(panel, impressions=delivered)) == pytest.approx(truth, abs=0.012)


def test_an_official_reach_moves_delivery_too():
    truth = true_reach([1, 1, 1.4])
    fit = fitted(reach={"social": truth[2]})
    assert reach_of(fit)[2] == pytest.approx(truth[2])
    assert reach_of(fit)[:2] == pytest.approx(reach_of(FIT)[:2])
    assert fit.factors["social"] == pytest.approx(1.4, abs=0.12)


def test_a_scenarios_tables_add_up_and_follow_the_population():
    factors = {"tv": 0.6, "video": 2, "social": 1.5}
    scenario = logged().what_if(factors)
    table, frequency, weeks = scenario.table(), scenario.frequency(up_to=100), scenario.build_up()
    for rows in (frequency.filter(exposures=1), weeks.filter(week=4)):
        assert_frame_equal(rows.select("reach", "net"), table.select("reach", "net"))
    assert scenario.overlaps(least=0)["share"].sum() == pytest.approx(table["net"][-1])
    assert scenario.table("age").filter(medium="social")["net_people"].sum() == pytest.approx(table["net_people"][-1])
    grps = scenario.delivery()["grps"][:3]
    assert grps.to_list() == pytest.approx((logged().delivery()["grps"][:3] * np.array([*factors.values()])).to_list())
    assert 100 * frequency.filter(medium="video")["reach"].sum() == pytest.approx(grps[1], rel=0.05)
    each = np.array([*factors.values()])
    often = (np.random.default_rng(0).poisson(RATES @ each) >= 3).mean()
    assert frequency.filter(exposures=3)["net"][-1] == pytest.approx(often, abs=0.025)
    assert weeks.filter(week=1)["reach"].to_list() == pytest.approx(true_reach(each / 4)[:3], abs=0.025)


def test_a_new_spend_is_a_factor_and_what_ifs_multiply():
    by_spend = FIT.what_if(spend={"tv": 4.5e6, "social": 0})
    assert_frame_equal(by_spend.table(), FIT.what_if({"tv": 2, "social": 0}).what_if({"tv": 0.25}).table())
    assert by_spend.cost()["spend"].unique().sort().to_list() == [6e5, 4.5e6]
    assert by_spend.table().select("reach", "reach_high").row(2) == (0, 0)
    assert by_spend.curves().filter(medium="social")["reach"].max() == 0
    assert FIT.what_if({"social": 0.01}).frequency(up_to=2)["net"][-1] > 0


def test_curves_are_what_ifs_and_say_where_they_extrapolate():
    curves = FIT.curves("age", factors=[0.5, 1, 2])
    rows, double = curves.filter(factor=2), FIT.what_if(dict.fromkeys(MEDIA, 2)).table("age")
    columns = ["reach", "reach_low", "reach_high"]
    assert_frame_equal(rows.filter(medium="video").select(columns), double.filter(medium="video").select(columns))
    assert rows.filter(medium="whole plan")["reach"].to_list() == pytest.approx(double.filter(medium="social")["net"])
    assert rows["spend"][:4].to_list() == [18e6, 12e5, 8e5, 20e6]
    assert curves.filter(factor=1)["grps"].to_list() == pytest.approx(FIT.delivery("age")["grps"].to_list())
    assert (curves["extrapolated"] == (curves["factor"] > 1)).all()


def test_under_a_frequency_cap_more_impressions_must_go_to_more_people():
    fit = fitted(PANEL.with_columns(pl.col("video").clip(0, 2)))
    delivered = [np.mean(2 - (2 + RATES[:, 1] * k) * np.exp(-RATES[:, 1] * k)) for k in (1, 2.5)]
    scenario = fit.what_if({"video": delivered[1] / delivered[0]})
    assert reach_of(scenario)[1] == pytest.approx(true_reach([1, 2.5, 1])[1], abs=0.025)
    assert scenario.frequency(up_to=3).filter(medium="video")["reach"][-1] == 0
    with pytest.raises(ak.InputError, match="frequency cap"):
        fit.what_if({"video": 4})


@pytest.mark.parametrize(("at_least", "target"), [(1, None), (1, WOMEN), (3, None)])
def test_the_best_split_gets_most_of_the_true_gain(at_least, target):
    from scipy.special import gammainc

    def reach(factors):
        return gammainc(at_least, RATES[(DEMOGRAPHICS["gender"] == "female") | (target is None)][::7] @ factors).mean()

    spend = np.array([7e6, 2e6, 1e6]) if target is None else np.array([8.5e6, 1e6, 5e5])
    best = fitted(spend=dict(zip(MEDIA, spend, strict=True))).best_split(target=target, at_least=at_least)
    grid = [(a, b) for a in np.linspace(0, 3, 13) for b in np.linspace(0, 3, 13)]
    most = max(reach([max(1e7 - spend[1:] @ pair, 0) / spend[0], *pair]) for pair in grid) - reach([1, 1, 1])
    gain = reach(best.table()["factor"].to_numpy()) - reach([1, 1, 1])
    assert gain >= 0.9 * most
    assert best.gain == pytest.approx(gain, abs=0.015)
    assert best.credible
    assert sum(best.spend.values()) == pytest.approx(1e7)


def test_no_gain_is_claimed_when_the_actual_split_is_the_best():
    slopes = [true_reach(1 + 1e-4 * step)[-1] - true_reach(1)[-1] for step in np.eye(3)]
    splits = [fitted(sample(seed=seed), spend=dict(zip(MEDIA, slopes, strict=True))).best_split() for seed in range(4)]
    assert not any(best.credible for best in splits)
    assert "credibly better" in repr(splits[0])


def test_bounds_hold_and_the_least_spend_reaches_what_was_wanted():
    best = FIT.best_split(bounds={"tv": (8.8e6, None), "video": (None, 7e5)})
    assert FIT.best_split().spend["tv"] < 8.7e6
    assert best.spend["tv"] >= 8.8e6
    assert best.spend["video"] <= 7e5
    least = FIT.best_split(reach=0.8)
    assert reach_of(least.what_if)[-1] == pytest.approx(0.8, abs=1e-5)
    assert least.budget_low < least.budget < least.budget_high
    assert FIT.best_split(0.98 * least.budget).reach < 0.8


def test_results_pickle():
    fit = fitted(spend=SPEND, grps={"video": 60}, reach={"tv": 0.75})
    for result in (fit, fit.what_if({"tv": 0.5}), fit.best_split()):
        table = result.table()
        assert_frame_equal(pickle.loads(pickle.dumps(result)).table(), table)


def test_a_yes_or_no_medium_takes_an_official_reach_and_stays_put_in_a_what_if():
    panel = PANEL.with_columns(pl.col("tv") > 0)
    fit = fitted(panel, reach={"tv": 0.7}, official_target={"tv": WOMEN})
    assert reach_of(fit.what_if({"video": 2}), targets=WOMEN)[0] == pytest.approx(0.7)
    for call in (
        lambda: fit.what_if({"tv": 0.9}),
        lambda: fitted(panel, grps={"tv": 400}),
        fitted(panel, spend=SPEND).best_split,
        fitted(PANEL.with_columns(pl.col(MEDIA) > 0)).curves,
    ):
        with pytest.raises(ak.InputError, match="needs counts of exposures"):
            call()


REFUSALS = {
    "too far from 1 to be a meter's fault.*census population": lambda: fitted(grps={"video": 200}),
    "contradict each other: its impressions make 50.0 GRPs": lambda: fitted(
        grps={"video": 60}, impressions={"video": 3e6}
    ),
    "contradict each other: 40.0 GRPs cannot reach": lambda: fitted(grps={"video": 40}, reach={"video": 0.45}),
    "contradict each other: at the panel's frequencies": lambda: fitted(grps={"video": 50}, reach={"video": 0.45}),
    "need a census in people": lambda: fitted(census=None, impressions={"video": 3e6}),
    "no official impressions, GRPs or reach": lambda: fitted(official_target={"tv": WOMEN}),
    "Give it by medium": lambda: fitted(spend=5),
    "Give a number": lambda: fitted(reach={"tv": "68%"}),
    'Did you mean "video"': lambda: FIT.what_if({"vidoe": 2}),
    "for 15% less, give 0.85": lambda: FIT.what_if({"tv": -0.15}),
    "for 15% more, give 1.15": lambda: FIT.what_if({"tv": 3}).what_if({"tv": 3}),
    "needs its actual spend": lambda: fitted().what_if(spend={"tv": 1e6}),
    "two or more": lambda: fitted().best_split(),
    "bounds allow only": lambda: FIT.best_split(bounds={"tv": (0, 0.5)}),
    "No spend within the bounds": lambda: FIT.best_split(reach=0.995),
    "not a result of this fit": lambda: FIT.with_scenarios([fitted(sample(seed=5)).what_if({"tv": 2})]),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_be_answered_is_refused(message):
    with pytest.raises(ak.InputError, match=message):
        REFUSALS[message]()


def test_each_campaign_takes_its_own_impressions_and_target():
    panel = PANEL.with_columns(tv_a="tv", tv_b="tv", online_a="video", online_b="social")
    figures = pl.DataFrame(
        {"campaign": ["a", "b"], "online_impressions": [3e6, None], "tv_grps": [None, 500], "tv_target": [None, WOMEN]}
    )
    options = {"demographics": ["age", "gender"], "census": CENSUS, "figures": figures}
    fits = ak.campaign_reach(panel, tv="tv_*", online="online_*", **options)
    assert fits["a"].delivery()["impressions"][1] == pytest.approx(3e6)
    assert fits["b"].delivery(targets=WOMEN)["grps"][0] == pytest.approx(500)
