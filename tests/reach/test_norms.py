import pickle

import numpy as np
import polars as pl
import pytest
from past_campaigns import OPTIONS, TV, names, one, panels, run, width
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.reach.norms.pools import Pool
from audiencekit.reach.norms.stored import Measurement

TRUTH = 0.04 * (1 - TV)
DATA = panels([0.7] * 26 + [0.2])
MANY = ["tv_*", "video_*", "online_*"]


@pytest.fixture(scope="module")
def norms():
    return run(DATA, names(20), intervals=False).norms()


def said(fit):
    return " ".join((*fit.record.adjustments, *fit.record.warnings))


def bias(norms):
    return norms.priors().filter(measure="bias")


def test_norms_find_the_meters_bias_and_the_medias_independence(norms):
    found, dependence = norms.priors().rows(named=True)
    panel, source = (frame.select(f"online_{name}" for name in names(20)).to_numpy().mean() for frame in DATA)
    assert found["ratio"] == pytest.approx(source / (1 - source) / (panel / (1 - panel)), rel=0.015)
    assert found["ratio_high"] / found["ratio_low"] == pytest.approx(
        np.exp(3.92 * np.sqrt(1 / 3200 + 1 / 13440)), rel=0.02
    )
    assert dependence["ratio_low"] < 1 < dependence["ratio_high"]
    assert found["spread"] < 1.06


def test_norms_find_how_much_the_bias_varies():
    captures = 0.6 * np.exp(np.tile([-0.3, 0.3], 8))
    assert np.log(bias(run(panels(captures), intervals=False).norms())["spread"][0]) == pytest.approx(0.3, abs=0.06)


def test_norms_narrow_the_total_and_keep_it_on_the_truth(norms):
    informed, plain = (run(DATA, names(20, 26), norms=each) for each in (norms, None))
    assert width(informed) < 0.65 * width(plain)
    assert informed.table()["incremental"].mean() == pytest.approx(TRUTH, rel=0.1)
    assert {fit.diagnostics.checks["grade"][-1] for fit in informed.values()} == {"pass"}
    assert_frame_equal(informed["c20"].diagnostics.checks[:1], plain["c20"].diagnostics.checks[:1])


def test_a_bias_that_follows_age_is_learned_and_taken_out():
    data = panels([0.7] * 26, by_age=-0.3)
    norms = run(data, names(20), intervals=False).norms()
    ratios = norms.patterns().filter(measure="bias", demographic="age")["ratio"]
    assert np.log(ratios).to_list() == pytest.approx([0.45, 0.15, -0.15, -0.45], abs=0.09)
    by_age = run(data, names(20, 26), norms=norms).table("age").group_by("age").agg(pl.mean("incremental"))
    assert by_age["incremental"].to_list() == pytest.approx([TRUTH] * 4, rel=0.12)


def test_a_campaign_depends_only_on_its_own_data_and_the_norms(norms):
    together, alone = run(DATA, names(20, 27), norms=norms)["c21"], one(DATA, "c21", norms=norms)
    assert_frame_equal(together.table("age"), alone.table("age"))
    assert_frame_equal(pickle.loads(pickle.dumps(alone)).yardstick(), together.yardstick())


def test_a_campaign_that_contradicts_the_norms_escapes_and_says_so(norms):
    fit = one(DATA, "c26", norms=norms)
    assert fit.table()["incremental"][0] == pytest.approx(one(DATA, "c26").table()["incremental"][0], rel=0.08)
    check = fit.diagnostics.checks.row(-1, named=True)
    assert check["grade"] == "fail"
    assert "escaped" in check["verdict"]
    assert check["verdict"] in fit.record.warnings
    assert fit.diagnostics.against_norms["ratio"][0] == pytest.approx(0.2 / 0.7, rel=0.25)


def test_a_pattern_that_is_reversed_escapes_though_the_average_holds():
    data = panels([0.6] * 11, by_age=[-0.3] * 10 + [0.3], reach=0.15)
    fit = one(data, "c10", norms=run(data, names(10), intervals=False).norms())
    assert "pattern by age" in fit.diagnostics.checks["verdict"][-1]
    assert fit.table("age")["incremental"].to_list() == pytest.approx([0.15 * (1 - TV)] * 4, rel=0.25)


def test_many_campaigns_show_a_change_that_one_cannot(norms):
    changed = run(panels([0.7 * 0.83] * 12, seed=1), norms=run(DATA, names(20), intervals=False).norms(names=False))
    assert "has moved from the norms" in said(changed)
    assert "has moved" not in said(run(DATA, names(20, 26), norms=norms))


@pytest.mark.parametrize("named", [True, False])
def test_a_campaign_is_left_out_of_norms_that_it_helped_to_make(named):
    with_it, without = (run(DATA, span, intervals=False).norms(names=named) for span in (names(4), names(3)))
    fit = one(DATA, "c03", norms=with_it)
    assert_frame_equal(fit.table(), one(DATA, "c03", norms=without).table(), rel_tol=2e-3)
    assert "count twice" in said(fit)
    assert fit.yardstick()["campaigns"].to_list() == [3, 3]


def test_a_campaign_with_newer_data_is_known_by_its_name(norms):
    assert "19 past campaigns" in said(run(panels([0.7], seed=2), norms=norms)["c00"])


def test_the_same_data_under_many_names_count_once():
    copies = [frame.with_columns(pl.col("^.*_c00$").name.replace("c00", "again")) for frame in DATA]
    twice, once = (run(copies, each, intervals=False).norms() for each in ([*names(4), "again"], names(4)))
    assert_frame_equal(twice.priors(), once.priors())


def test_campaigns_that_reach_the_same_few_people_are_worth_fewer_looks():
    shared, apart = (bias(run(panels([0.7] * 15, users=users), intervals=False).norms()) for users in (0.06, 1))
    assert (
        np.log(shared["ratio_high"] / shared["ratio_low"])[0] > 2 * np.log(apart["ratio_high"] / apart["ratio_low"])[0]
    )


def test_a_bias_and_a_dependence_that_vary_together_widen_the_priors():
    def pool(estimates):
        found = [
            Measurement(measure="bias", media=("a",), estimate=x, standard_error=0.02, fingerprint="")
            for x in estimates
        ]
        return Pool(found, list(range(len(found))), None)

    site, other = np.tile([0.2, -0.2], 100), np.tile([0.2, 0.2, -0.2, -0.2], 50)
    assert pool(site).covariance(pool(-2 * site)) == pytest.approx(0.08, rel=0.05)
    assert pool(site).covariance(pool(other)) == 0


def test_norms_are_the_same_from_any_method_and_from_fits_that_had_norms(norms):
    plain = run(DATA, names(20, 24)).norms()
    for options in ({"method": "panel_only", "intervals": False}, {"norms": norms}):
        other = run(DATA, names(20, 24), **options).norms()
        assert_frame_equal(other.priors(), plain.priors(), rel_tol=0.01)
        assert_frame_equal(other.table(), plain.table(), rel_tol=0.01)


def test_another_method_takes_the_yardstick_alone(norms):
    fit = one(DATA, "c21", norms=norms, method="fusion")
    assert_frame_equal(fit.table(), one(DATA, "c21", method="fusion").table())
    assert "only as a yardstick" in said(fit)
    assert len(fit.yardstick()) == 2


def test_categories_are_kept_apart_and_a_small_one_falls_back_on_all():
    data = panels([0.5] * 6 + [1.0] * 6 + [0.7] * 2 + [0.5])
    figures = pl.DataFrame({"campaign": names(14), "category": ["Cars"] * 5 + ["cars"] + ["Food"] * 6 + ["Banks"] * 2})
    norms = run(data, names(14), figures=figures, intervals=False).norms()
    assert bias(norms).select("category", "campaigns").rows() == [(None, 14), ("Cars", 6), ("Food", 6)]
    assert bias(norms)["ratio"][1:].to_list() == pytest.approx([0.5, 1], rel=0.1)
    cars, banks, none = (one(data, "c14", norms=norms, category=each) for each in ("CARS", "Banks", None))
    assert width(cars) < 0.95 * width(none)
    assert_frame_equal(banks.table(), none.table())
    assert "so all were used" in said(banks)
    assert 'Did you mean "Cars"' in said(one(data, "c14", norms=norms, category="Carz"))
    listed = run(data, "c14", norms=norms, figures=pl.DataFrame({"campaign": ["c14"], "category": ["Cars"]}))
    assert_frame_equal(listed["c14"].table(), cars.table())


def test_the_yardstick_has_the_true_quartiles_and_the_campaigns_rank():
    reach = np.r_[np.geomspace(0.02, 0.2, 21), 0.02 * 10**0.75]
    data = panels(1.0, reach=reach)
    spend = pl.DataFrame({"campaign": names(21), "online_spend": 1e6})
    norms = run(data, names(21), figures=spend, intervals=False).norms()
    truths = reach[:21] * (1 - TV)
    incremental, share, cost = norms.table().select("lower_quartile", "median", "upper_quartile").rows()
    assert incremental == pytest.approx(np.quantile(truths, [0.25, 0.5, 0.75]), rel=0.15)
    assert cost == pytest.approx(np.quantile(1e4 / truths, [0.25, 0.5, 0.75]), rel=0.15)
    assert share == pytest.approx([1 - TV] * 3, abs=0.02)  # the counts' own quartiles are 0.05 apart
    fit = one(data, "c21", norms=norms, online_spend=1e6)
    found = fit.yardstick()
    assert found["percentile"][::2].to_list() == pytest.approx([75, 25], abs=7)
    assert found["value"][:2].to_list() == pytest.approx(fit.table().select("incremental", "share_of_online").row(0))
    assert found["value"][2] == pytest.approx(fit.cost().filter(reach="incremental")["per_point"][0])


@pytest.fixture(scope="module")
def three():
    panel, source = panels([0.7] * 13, media=("video", "online"))
    data = panel, [source.select("age", "gender", f"^{medium}_.*$") for medium in ("video", "online")]
    return data, run(data, names(12), media=MANY, intervals=False).norms()


def test_many_media_have_a_norm_for_each_source_and_pair_in_any_order(three):
    (panel, sources), norms = three
    assert norms.priors()["media"].to_list() == ["online", "video", "online + tv", "online + video", "tv + video"]
    fit, plain = (run((panel, sources), "c12", media=MANY, norms=each)["c12"] for each in (norms, None))
    assert width(fit, medium="online") < 0.8 * width(plain, medium="online")
    other = run((panel, sources[::-1]), "c12", media=MANY[::-1], norms=norms)["c12"]
    assert_frame_equal(other.table().select("medium", "reach").reverse(), fit.table().select("medium", "reach"))
    assert other.yardstick().is_empty()  # no medium follows the same ones


def test_with_fewer_media_only_the_biases_are_used(three):
    (panel, sources), norms = three
    fit = run((panel, sources[0]), "c12", media=MANY[:2], norms=norms)["c12"]
    assert len(fit.diagnostics.against_norms) == 1
    assert "say nothing of how tv, video depend" in said(fit)


def test_a_second_source_of_a_medium_is_not_taken_for_the_norms_own(three):
    (panel, sources), norms = three
    stranger = panels([0.3] * 13, seed=5)[1]
    fit = run((panel, [*sources, stranger]), "c12", media=MANY, norms=norms)["c12"]
    assert "nothing of the bias of source 3 in online" in said(fit)


def test_one_medium_has_norms_of_its_bias():
    norms = run(DATA, names(8), media=["online_*"], intervals=False).norms()
    informed, plain = (run(DATA, "c20", media=["online_*"], norms=each) for each in (norms, None))
    assert width(informed) < 0.8 * width(plain)


def test_norms_that_do_not_fit_are_refused_by_name(norms):
    with pytest.raises(ak.InputError, match="for the media tv, online, and say nothing of tv, radio"):
        ak.media_reach(*DATA, media={"tv": "tv_c21", "radio": "online_c21"}, norms=norms, **OPTIONS)
    with pytest.raises(ak.InputError, match="demographics age, gender, and this run has age"):
        one(DATA, "c21", norms=norms, demographics="age")
    merged = [frame.with_columns(pl.col("age").replace(["45-59", "60+"], "45+")) for frame in DATA]
    with pytest.raises(ak.InputError, match=r"only here: 45\+; only there: 45-59, 60\+"):
        one(merged, "c21", norms=norms)
    with pytest.raises(ak.InputError, match="Give what norms"):
        one(DATA, "c21", norms=run(DATA, names(2)))
    with pytest.raises(ak.InputError, match="2 campaigns or more"):
        run(DATA, "c00").norms()
    with pytest.raises(ak.InputError, match="applies only to norms"):
        one(DATA, "c21", category="Cars")


def test_a_rare_new_level_costs_only_its_demographics_pattern(norms):
    rare = pl.when(pl.int_range(pl.len()) < 40).then(pl.lit("x")).otherwise("gender").alias("gender")
    fit = one([frame.with_columns(rare) for frame in DATA], "c21", norms=norms)
    assert "patterns by gender were not used" in said(fit)
    assert width(fit) == pytest.approx(width(one(DATA, "c21", norms=norms)), rel=0.1)


def test_a_campaign_that_the_source_did_not_track_says_nothing_of_its_bias():
    assert bias(run(panels([0.7] * 4 + [0.0]), intervals=False).norms())["campaigns"].to_list() == [4]
