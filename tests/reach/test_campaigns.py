import numpy as np
import polars as pl
import pytest
from panels import CENSUS, DEMOGRAPHICS, ONLINE, PANEL, assert_same, fit, log_of, people, roster_of

import audiencekit as ak


def with_campaigns(frame, seed):
    other = people(len(frame), seed)
    return frame.with_columns(
        online_beer="online",
        online_salt=other["online"],
        tv_beer=frame.get_column("tv", default=other["tv"]),
        tv_salt=other["tv"],
    )


WIDE_PANEL, WIDE_ONLINE = with_campaigns(PANEL, 7), with_campaigns(ONLINE, 8)


def run(panel=WIDE_PANEL, online_panel=WIDE_ONLINE, **options):
    options = {"tv": "tv_*", "online": "online_*", "demographics": DEMOGRAPHICS, "census": CENSUS} | options
    return ak.campaign_reach(panel, online_panel, **options)


@pytest.mark.parametrize("method", ["bayes", "deir"])
def test_a_campaign_does_not_depend_on_the_others(method):
    gaps = WIDE_PANEL.with_columns(pl.when(pl.int_range(pl.len()) > 99).then("online_salt"))
    together = run(gaps, method=method, weight="weight")
    for name in ("beer", "salt"):
        alone = fit(gaps, WIDE_ONLINE, tv=f"tv_{name}", online=f"online_{name}", method=method, weight="weight")
        assert_same(together[name].table("age"), alone.table("age"))
    assert together.table()["panelists"].to_list() == [1500, 1400]


def test_a_logs_campaigns_equal_the_columns():
    def logged(frame, media):
        logs = [
            log_of(frame.select("person", **{m: f"{m}_{name}" for m in media}), media).with_columns(
                campaign=pl.lit(name)
            )
            for name in ("beer", "salt")
        ]
        return ak.Logged(roster_of(frame), pl.concat(logs))

    panel, online = logged(WIDE_PANEL, ["tv", "online"]), logged(WIDE_ONLINE, ["online"])
    assert_same(run(panel, online, tv="tv", online="online").table("age"), run().table("age"))
    with pytest.raises(ak.InputError, match="has 2 campaigns: beer, salt"):
        fit(panel, online)


def test_the_table_gives_the_online_panels_own_reach():
    table = run(census=None, demographics="gender", weight=False).table("gender").filter(campaign="salt", gender="male")
    assert table["online_panel_reach"][0] == pytest.approx(
        (WIDE_ONLINE.filter(gender="male")["online_salt"] > 0).mean()
    )


@pytest.mark.parametrize(
    ("panel", "online", "reason"),
    [
        (WIDE_PANEL.with_columns(online_beer=pl.lit("?")), WIDE_ONLINE, "online_beer"),
        (WIDE_PANEL, WIDE_ONLINE.with_columns(online_beer=-1), "online_beer"),
        (WIDE_PANEL, WIDE_ONLINE.drop("online_beer"), 'no column "online_beer"'),
        (WIDE_PANEL.drop("tv_beer"), WIDE_ONLINE, 'no column "tv_beer"'),
    ],
)
def test_a_failed_campaign_is_reported_and_the_rest_finish(panel, online, reason):
    result = run(panel, online)
    assert list(result.fits) == ["salt"]
    assert reason in result.failures["beer"]
    assert result.table().filter(campaign="beer")["flag"][0].startswith("failed")


def test_each_campaign_takes_its_own_official_reach_and_spend():
    figures = pl.DataFrame({"campaign": ["Salt"], "tv_reach": ["60%"], "online_spend": [1000]})
    result = run(figures=figures)
    assert result["salt"].table()["tv"][0] == pytest.approx(0.6)
    assert result["salt"].cost()["spend"][0] == 1000
    assert_same(result["beer"].table(), run()["beer"].table())
    with pytest.raises(ak.InputError, match='Did you mean "salt"'):
        run(figures=figures.with_columns(campaign=pl.lit("sault")))


def test_a_difference_allows_for_the_shared_panel():
    """The second campaign is the first less a tenth of its online audience, so the two move together."""

    def thinned(frame, seed):
        kept = np.random.default_rng(seed).random(len(frame)) > 0.1
        return frame.with_columns(less=pl.col("online") * kept)

    rows = []
    for seed in range(40):
        panel, online = thinned(people(1500, 100 + seed), seed), thinned(people(3000, 200 + seed), seed + 50)
        result = ak.campaign_reach(panel, online, online=["online", "less"], demographics="age")
        separate = result.table().select((pl.col("incremental_high") - pl.col("incremental_low")).pow(2).sum().sqrt())
        rows.append(result.difference("online", "less")[0].with_columns(separate=separate.item()))
    found = pl.concat(rows)
    population = people(300_000, 0)
    truth = 0.1 * ((population["online"] > 0) & (population["tv"] == 0)).mean()
    assert ((found["difference_low"] <= truth) & (truth <= found["difference_high"])).mean() >= 0.88
    assert (found["difference_high"] - found["difference_low"] < 0.5 * found["separate"]).all()


def test_a_logs_campaigns_find_their_columns_in_a_wide_online_panel():
    logs = [
        log_of(WIDE_PANEL.select("person", tv=f"tv_{name}", online=f"online_{name}")).with_columns(
            campaign=pl.lit(name)
        )
        for name in ("beer", "salt")
    ]
    panel = ak.Logged(roster_of(WIDE_PANEL), logs)
    assert_same(
        run(panel, WIDE_ONLINE.rename({"online_salt": "salt"}), tv="tv", online="online").table(), run().table()
    )
    assert_same(fit(panel, ONLINE, campaign="beer").table(), run()["beer"].table())


def test_one_online_source_cannot_stand_for_several_campaigns():
    counted = ak.Counted(ONLINE.group_by(DEMOGRAPHICS).agg(people=pl.len(), reached=0))
    for source in (counted, ak.Logged(roster_of(ONLINE), log_of(ONLINE, ["online"]))):
        with pytest.raises(ak.InputError, match='no column "campaign"'):
            run(online_panel=source)
