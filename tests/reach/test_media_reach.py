"""`media_reach` and `reach --media` from end to end, on synthetic people with names unlike the demo's."""

import pickle

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from panels import assert_same

import audiencekit as ak
from audiencekit.cli import main
from audiencekit.cli.media import named_media

NAMES = ["Linear TV", "Disney+", "net", "combined", "$x^$ <b>", "reach", "抖音", "flag"]
GROUPS = ["band", "sex"]
CENSUS = pl.DataFrame({"band": [*"aabbcc"], "sex": [*"fmfmfm"], "population": [3e5, 2e5, 1e5, 4e5, 5e5, 2e5]})
OPTIONS = {"demographics": GROUPS, "census": CENSUS}
KINDS = ["reach", "unique", "incremental", "net"]


def people(size, media, seed=0, recorded=1.0):
    rng = np.random.default_rng(seed)
    band, taste = rng.integers(3, size=size), rng.lognormal(0, 0.6, size)
    rates = {name: taste * (0.9 if place % 2 else 1.2) ** band / (1 + place) for place, name in enumerate(NAMES)}
    exposures = {name: rng.poisson(recorded * rates[name]) for name in media}
    who = {"person": np.arange(size), "band": np.array([*"abc"])[band], "sex": rng.choice([*"fm"], size)}
    return pl.DataFrame(who | exposures)


def logged(wide):
    log = wide.drop(GROUPS).unpivot(index="person", variable_name="medium", value_name="count")
    return wide.select("person", *GROUPS), log.filter(pl.col("count") > 0)


def counted(wide, medium):
    return wide.group_by(GROUPS).agg(people=pl.len(), reached=(pl.col(medium) > 0).sum())


@st.composite
def campaigns(draw):
    media = NAMES[: draw(st.integers(2, 8))]
    measured = draw(st.lists(st.lists(st.sampled_from(media), min_size=1, max_size=3, unique=True), max_size=3))
    return media, measured, draw(st.permutations(media))


@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(campaigns())
@example((NAMES[:2], [NAMES[:1]], NAMES[1::-1]))
@example((NAMES, [NAMES[1:4], NAMES[3:5]], NAMES[::-1]))
def test_parts_and_groups_add_up_in_any_order_of_media_and_sources(campaign):
    media, measured, shuffled = campaign
    panel = people(900, media)
    sources = [people(2000, own, seed, 0.8) for seed, own in enumerate(measured, 1)]
    fit = ak.media_reach(panel, sources, media=media, **OPTIONS)
    table, overlaps = fit.table(GROUPS), fit.overlaps(GROUPS, least=0)
    assert table["medium"].to_list() == media * 6
    for key, rows in table.partition_by(GROUPS, as_dict=True).items():
        parts = overlaps.filter(**dict(zip(GROUPS, key, strict=True)))
        inside = np.array([[name in names.split(" + ") for name in media] for names in parts["media"]])
        net = inside.cumsum(1) > 0
        wanted = inside, inside & (inside.sum(1) == 1)[:, None], np.diff(net, prepend=False), net
        for kind, holds in zip(KINDS, wanted, strict=True):
            assert rows[kind].to_numpy() == pytest.approx(parts["share"].to_numpy() @ holds)
            assert rows[f"{kind}_people"].to_numpy() == pytest.approx(rows[kind] * rows["population"])
            assert (np.diff(rows.select(0.0, f"{kind}_low", kind, f"{kind}_high", one=1.0).to_numpy()) >= 0).all()
        assert parts["share"].round(10).is_sorted(descending=True)
    totals = table.group_by("medium", maintain_order=True).agg(pl.col("^.*_people$").sum())
    assert_same(totals, fit.table().select(totals.columns))
    once = fit.frequency(GROUPS, up_to=1).rename({"gain": "incremental"})
    assert_same(*(each.select("medium", "reach", "incremental", "net") for each in (once, table)))

    other = ak.media_reach(panel, sources[::-1], media=shuffled, **OPTIONS).table(GROUPS)
    own = [each.select(*GROUPS, "medium", "^(reach|unique).*$").sort(*GROUPS, "medium") for each in (table, other)]
    assert own[0][:, 3:].to_numpy() == pytest.approx(own[1][:, 3:].to_numpy(), rel=1e-4, abs=1e-7)
    assert other.filter(medium=shuffled[-1])["net"].to_list() == pytest.approx(table.filter(medium=media[-1])["net"])


@pytest.mark.parametrize("method", ["bayes", "fusion"])
def test_incremental_reach_is_the_same_fit(method):
    panel, online = people(900, NAMES[:2]), people(2000, NAMES[1:2], 1)
    shared = OPTIONS | {"method": method, "seed": 3}
    wide = ak.incremental_reach(panel, online, tv=NAMES[0], online=NAMES[1], tv_reach=0.68, **shared).table("band")
    long = ak.media_reach(panel, online, media=NAMES[:2], reach={NAMES[0]: 0.68}, **shared).table("band")
    same = {"tv": (0, "reach"), "tv_only": (0, "unique"), "online": (1, "reach")}
    for name, (place, kind) in (same | {"incremental": (1, "incremental"), "net": (1, "net")}).items():
        for end in ("", "_low", "_high", "_people"):
            assert wide[name + end].to_list() == pytest.approx(long.filter(medium=NAMES[place])[kind + end], rel=1e-4)


def test_every_shape_of_source_and_a_merged_medium_give_the_same_figures():
    panel, video, social = people(900, NAMES[:4]), people(2000, NAMES[1:3], 1), people(2000, NAMES[3:4], 2)
    merged = [each.with_columns(video=pl.col(NAMES[1]) + pl.col(NAMES[2])) for each in (panel, video)]
    plain = ak.media_reach(merged[0], [merged[1], social], media=[NAMES[0], "video", NAMES[3]], **OPTIONS)
    sources = [ak.Logged(*logged(video)), ak.Counted(counted(social, NAMES[3]), medium=NAMES[3])]
    media = {NAMES[0]: NAMES[0], "video": NAMES[1:3], NAMES[3]: NAMES[3]}
    shaped = ak.media_reach(ak.Logged(*logged(panel)), sources, media=media, **OPTIONS)
    assert_same(shaped.table("band"), plain.table("band"))
    assert_same(pickle.loads(pickle.dumps(shaped)).overlaps(), plain.overlaps())
    assert len(shaped.diagnostics.checks) == 2 + 3


def test_the_prices_of_delivery_are_spend_over_the_panels_own_impressions():
    panel = people(4000, NAMES[:4]).with_columns(pl.col("net") > 0)
    census = panel.group_by(GROUPS).agg(population=1000 * pl.len())
    spend = {"net": 1e3, "combined": 5e4}
    fit = ak.media_reach(panel, media=NAMES[:4], demographics=GROUPS, census=census, spend=spend)
    cost = fit.cost()
    assert cost["per_grp"].is_null().to_list() == [True, True, False, True]
    row = cost.row(2, named=True)
    assert row["per_thousand_impressions"] == pytest.approx(5e4 / panel["combined"].sum(), rel=0.02)
    assert row["per_grp"] == pytest.approx(5e4 / (100 * panel["combined"].mean()), rel=0.02)
    assert row["per_grp_low"] < row["per_grp"] < row["per_grp_high"]


def test_a_medium_that_reached_nobody_leaves_the_net_frequency_of_the_rest():
    panel = people(900, NAMES[:3]).with_columns(pl.lit(0).alias(NAMES[1]))
    with_it, without = (ak.media_reach(panel, media=media, **OPTIONS) for media in (NAMES[:3], NAMES[:3:2]))
    nets = [fit.frequency().filter(medium=NAMES[2])["net"].to_list() for fit in (with_it, without)]
    assert nets[0] == pytest.approx(nets[1], abs=0.005)


def test_many_campaigns_are_each_their_own_fit_with_their_own_figures(tmp_path):
    media = {"tv": "tv *", "video": "video *", "net": "net *"}
    panel = people(900, NAMES[:6]).rename(
        dict(zip(NAMES, (f"{medium} {name}" for name in ("may", "june") for medium in media), strict=False))
    )
    panel = panel.with_columns(pl.lit(None, int).alias(f"{medium} july") for medium in media)
    figures = pl.DataFrame({"campaign": ["May"], "Video Reach": ["40%"], "net spend": [900]})
    many = ak.campaign_reach(panel, media=media, figures=figures, **OPTIONS)
    own = {name: pattern.replace("*", "may") for name, pattern in media.items()}
    alone = ak.media_reach(panel, media=own, reach={"video": 0.4}, spend={"net": 900}, **OPTIONS)
    assert_same(many.table("sex").filter(campaign="may").drop("campaign"), alone.table("sex"))
    assert_same(many["may"].cost(), alone.cost())
    assert list(many.failures) == ["july"]
    less = many["may"].table().select(KINDS) - many["june"].table().select(KINDS)
    assert many.difference("may", "june")["difference"].to_list() == pytest.approx(less.to_numpy().ravel())
    assert f"{alone.table()['net'][-1]:.1%}" in repr(many)
    for name in ("many.html", "many.xlsx"):
        ak.save(many, tmp_path / name)
    assert "Incremental reach by campaign" in (tmp_path / "many.html").read_text("utf-8")


@pytest.mark.parametrize(("count", "chart"), [(1, "Net reach by band"), (3, "Not to scale"), (5, "19 others")])
def test_reports_show_the_figures_and_keep_names_as_text(count, chart, tmp_path):
    media = NAMES[:count]
    fit = ak.media_reach(people(900, media), people(900, media[:1], 1), media=media, spend={media[0]: 5}, **OPTIONS)
    for name in ("report.html", "report.xlsx"):
        ak.save(fit, tmp_path / name)
    page, net = (tmp_path / "report.html").read_text("utf-8"), fit.table()["net"][-1]
    assert chart in page
    assert "$x^$ <b>" not in page
    assert all(f"The campaign reached {net:.1%}" in text for text in (page, repr(fit)))
    rows = list(openpyxl.load_workbook(tmp_path / "report.xlsx")["Everyone"].values)
    assert [row[0] for row in rows[1 : count + 1]] == media
    assert all(getattr(ak.charts, name)(fit).axes for name in ("reach", "incremental", "overlap", "frequency"))


def test_the_command_and_an_option_file_give_what_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel, meters, video, social = (
        people(900, own, seed) for seed, own in enumerate((NAMES[:4], NAMES[:1], NAMES[1:3], NAMES[3:4]))
    )
    files = {"panel": panel, "meters": meters, "counts": counted(social, "combined"), "census": CENSUS}
    for name, frame in (files | dict(zip(("roster", "log"), logged(video), strict=True))).items():
        frame.write_csv(f"{name}.csv")
    media = {"tv": NAMES[0], "video": NAMES[1:3], "combined": "combined"}
    official = {"reach": {"tv": 0.7}, "spend": {"tv": 9e6, "video": 1500.5}}
    wanted = ak.media_reach(panel, [meters, video, social], media=media, **official, **OPTIONS).cost()
    words = ["panel.csv", "meters.csv", "--media", "tv=Linear TV,video=Disney++net,combined", "--reach", "tv=70%"]
    words += ["--source-log", "roster.csv=log.csv", "--source-counts", "combined=counts.csv", "--census", "census.csv"]
    words += ["--spend", "tv=9,000,000,video=1500.5", "--demographics", "band,sex"]
    (tmp_path / "run.toml").write_text(
        '[reach]\npanel = "panel.csv"\nsources = ["meters.csv"]\ncensus = "census.csv"\n'
        'demographics = ["band", "sex"]\n'
        'media = { tv = "Linear TV", video = ["Disney+", "net"], combined = "combined" }\n'
        'source_log = { "roster.csv" = ["log.csv"] }\nsource-counts = { combined = "counts.csv" }\n'
        "reach = { tv = 0.7 }\nspend = { tv = 9e6, video = 1500.5 }\n"
    )
    for asked in (words, ["--config", "run.toml"]):
        main(["reach", *asked, "--table", "cost", "--output", "cost.parquet"])
        assert_same(pl.read_parquet("cost.parquet"), wanted)


def test_the_panel_is_no_further_source(tmp_path):
    people(900, NAMES[:2]).write_csv(path := tmp_path / "panel.csv")
    with pytest.raises(ak.InputError, match="count its people twice"):
        ak.media_reach(path, [str(path)], media=NAMES[:2], **OPTIONS)


def test_plus_merges_only_after_a_name():
    assert named_media(["Canal+, a=b + c+", "d=Apple TV+ + e"]) == {
        "Canal+": ["Canal+"],
        "a": ["b", "c+"],
        "d": ["Apple TV+", "e"],
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"media": [*"abcdefghijk"]}, "1 to 10 media, not 11"),
        ({"media": {"tv", "video"}}, "has no order"),
        ({"media": ["tv", "video", "radio"], "method": "deir"}, "two media, not 3"),
        ({"media": ["tv", "video"], "spend": {"vidoe": 1}}, 'Did you mean "video"'),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_any_file_is_read(options, message):
    with pytest.raises(ak.InputError, match=message):
        ak.media_reach("missing.csv", demographics="age", **options)
