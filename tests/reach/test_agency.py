"""Suppliers' files and the options of a media agency, used together."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from pptx import Presentation

import audiencekit as ak
from audiencekit.cli import main
from audiencekit.tables.units import units_named

col, row, rng = pl.col, pl.int_range(pl.len()), np.random.default_rng(3)
MEDIA, FIRST = ["tv", "YouTube", "Meta"], dt.date(2026, 9, 7)
ROSTER = pl.DataFrame({"person": range(600), "gender": ["F", "M"] * 300})
PANEL = ROSTER.with_columns(**{medium: rng.poisson(rng.gamma(1, 1, 600)) for medium in MEDIA})
LOG = PANEL.unpivot(MEDIA, index="person", variable_name="medium", value_name="count").filter(col("count") > 0)
CENSUS = pl.DataFrame({"gender": ["F", "M"], "population": [2_000_000, 1_900_000]})
OPTIONS = {"media": MEDIA, "demographics": "gender", "census": CENSUS}


def fit(panel=PANEL, **options):
    return ak.media_reach(panel, **OPTIONS | options)


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("Rounded to the nearest thousand", None),
        ("Figures are rounded to the nearest 1 000", None),
        ("Rounded to the nearest million", None),
        ("To the nearest '000", None),
        ("Rounded up to thousands", None),
        ("Population (not in thousands)", None),
        ("Base: 2 000 interviews", None),
        ("Base: 2'000 interviews", None),
        ("Rates per 1 000 persons", None),
        ("Sample of 1,000 persons", None),
        ("In thousands, rounded to the nearest thousand", "thousands"),
        ("Millions, to the nearest thousand", "millions"),
        ("Unit: 1000 persons", "thousands"),
        ("Census\n1 000 persons", "thousands"),
        ("Population 2024 000s", "thousands"),
        ("Population (1 000 000)", "millions"),
    ],
)
def test_only_a_statement_of_the_units_scales_a_census(text, units):
    assert units_named([text]) == units


@pytest.mark.parametrize(
    "heading", ["Weighting", "weightvar", "Gewichtung", "pondération", "projection_factor", "Grossing Factor", "rim"]
)
def test_a_weight_under_another_heading_is_asked_about(heading):
    with pytest.raises(ak.InputError, match=f'--column weight="{heading}"'):
        fit(PANEL.with_columns((1 + row % 3).alias(heading)))


@pytest.mark.parametrize("heading", ["Brand", "advertiser_id", "Product Name"])
def test_campaigns_under_another_heading_are_not_pooled(heading):
    with pytest.raises(ak.InputError, match=f'--column campaign="{heading}"'):
        fit(ak.Logged(ROSTER, LOG.with_columns((row % 2).alias(heading))))


def test_a_code_is_found_among_counts_that_pass_it_and_a_ceiling_is_none():
    counts = pl.Series(np.random.default_rng(0).negative_binomial(0.5, 0.012, 600))
    for tv in (counts, counts.clip(0, 99)):
        fit(PANEL.with_columns(tv=tv), intervals=False)
    with pytest.raises(ak.InputError, match=r'"99".*code for no answer'):
        fit(PANEL.with_columns(tv=pl.when(row % 12 == 0).then(99).otherwise(counts)))


@pytest.mark.parametrize("name", ["Spring Sale (1)", "Spring Sale 2026", "Spring Sale_v2", "Spring Sale - YouTube"])
def test_rows_with_a_tag_on_the_campaigns_name_are_not_lost(name):
    def tagged(name):
        stray = (col("medium") == "YouTube") & (row % 3 == 0)
        campaign = pl.when(stray).then(pl.lit(name)).otherwise(pl.lit("Spring Sale"))
        return ak.Logged(ROSTER, LOG.with_columns(campaign=campaign))

    with pytest.raises(ak.InputError, match="--allow similar-names"):
        fit(tagged(name), campaign="Spring Sale")
    fit(tagged("Spring Sale Kids"), campaign="Spring Sale", intervals=False)


def viewing(channels, each_day=40):
    """A week of sessions at all hours, and a spot at 22:30 on each channel each day."""
    days = pl.DataFrame({"channel": channels}).join(pl.DataFrame({"day": range(7)}), how="cross")
    days = days.with_columns(date=pl.lit(FIRST) + pl.duration(days="day"))
    sessions = days.join(pl.DataFrame({"turn": range(each_day)}), how="cross")
    minute = 360 + col("turn") * 1440 // each_day
    start = pl.format("{}:{}", minute // 60, (minute % 60).cast(pl.String).str.zfill(2))
    return sessions.with_columns(person=row % 600, start=start, minutes=90), days.with_columns(time=pl.lit("22:30"))


@pytest.mark.parametrize("stamped", [False, True])
@pytest.mark.parametrize(
    ("lost", "message"),
    [
        (col("day") == 3, "2 spots on 2026-09-10"),
        ((col("day") > 4) & (col("channel") == "Two"), "2 spots on 2026-09-12, 2026-09-13.*viewing of Two"),
        ((col("day") == 0) & (col("channel") == "One"), "1 spots on 2026-09-07.*viewing of One"),
    ],
)
def test_days_that_are_missing_from_the_sessions_are_refused(lost, message, stamped):
    sessions, spots = viewing(["One", "Two"])
    if stamped:
        start = col("date").cast(pl.Datetime) + pl.duration(minutes=360 + 36 * col("turn"))
        sessions = sessions.with_columns(start=start).drop("date")
    fit(ak.Logged(ROSTER, ak.Viewing(sessions, spots)), media="tv", intervals=False)
    files = ak.Viewing(sessions.filter(~lost), spots)
    with pytest.raises(ak.InputError, match=message):
        fit(ak.Logged(ROSTER, files), media="tv")
    fit(ak.Logged(ROSTER, files, allow="unwatched"), media="tv", intervals=False)


def test_a_small_channel_may_go_unwatched_for_a_day_but_not_all_of_them():
    sessions, spots = viewing([f"Channel {k}" for k in range(12)], each_day=3)
    quiet = sessions.filter((col("day") != 3) | (col("channel") != "Channel 1"))
    fit(ak.Logged(ROSTER, ak.Viewing(quiet, spots)), media="tv", intervals=False)
    with pytest.raises(ak.InputError, match="12 spots on 2026-09-10"):
        fit(ak.Logged(ROSTER, ak.Viewing(sessions.filter(col("day") != 3), spots)), media="tv")


def test_spot_lists_that_overlap_by_a_day_are_refused():
    sessions, spots = viewing(["One", "Two", "Three"])
    with pytest.raises(ak.InputError, match="6 spots of the spot list repeat"):
        fit(ak.Logged(ROSTER, ak.Viewing(sessions, pl.concat([spots, spots.filter(day=6)]))), media="tv")


def test_daily_weights_whose_ids_lost_their_zeros_are_refused():
    padded = col("person").cast(pl.String).str.zfill(3)
    files = ROSTER.with_columns(padded), LOG.with_columns(padded, date=FIRST)
    with pytest.raises(ak.InputError, match="leading zeros"):
        fit(ak.Logged(*files, daily_weights=ROSTER.select("person", date=FIRST)))


def test_each_platform_may_send_a_log_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logs = {medium: LOG.filter(medium=medium).drop("medium") for medium in MEDIA[1:]}
    expected = fit(ak.Logged(ROSTER, LOG)).table()
    assert_frame_equal(fit(ak.Logged(ROSTER, [LOG.filter(medium="tv"), logs])).table(), expected)
    for name, frame in {"roster": ROSTER, "census": CENSUS, "week=1": LOG.filter(medium="tv"), **logs}.items():
        frame.write_csv(f"{name}.csv")
    words = "--log week=1.csv --log YouTube=YouTube.csv --log Meta=Meta.csv --media tv,YouTube,Meta --output o.parquet"
    main(f"reach roster.csv --census census.csv --demographics gender {words}".split())
    assert_frame_equal(pl.read_parquet("o.parquet"), expected)
    with pytest.raises(ak.InputError, match="--log MEDIUM=FILE"):
        fit(ak.Logged(ROSTER, logs["Meta"]))


def test_daily_weights_ask_about_a_logs_time():
    daily = ROSTER.select("person", date=FIRST)
    with pytest.raises(ak.InputError, match='--column date="Event Time"'):
        fit(ak.Logged(ROSTER, LOG.with_columns(pl.lit(FIRST).alias("Event Time")), daily_weights=daily))


def with_figures(**columns):
    panel = ak.Logged(ROSTER, LOG.with_columns(campaign=pl.lit("tea")))
    return ak.campaign_reach(panel, figures=pl.DataFrame({"campaign": ["tea"], **columns}), **OPTIONS)["tea"]


def test_figures_in_thousands_are_read_so():
    found = with_figures(**{"TV spend (000s)": 900, "Meta_spend": 5e4, "YouTube Impressions (m)": 4.5})
    expected = fit(spend={"tv": 9e5, "Meta": 5e4}, impressions={"YouTube": 4.5e6})
    assert_frame_equal(found.cost(), expected.cost())


@pytest.mark.parametrize("heading", ["Youtube imps", "YouTube delivered impressions", "Meta cost", "TV TVRs"])
def test_a_figure_under_another_heading_is_asked_about(heading):
    with pytest.raises(ak.InputError, match=f'has "{heading}", which may be'):
        with_figures(tv_spend=9e5, **{heading: 100})


def test_a_medium_with_official_impressions_can_be_dropped():
    without = fit(impressions={"YouTube": 4.5e6}).what_if({"YouTube": 0})
    assert without.delivery().filter(medium="YouTube")["impressions"].item() == 0


def test_a_target_may_use_any_files_word_for_a_sex():
    found = fit()
    assert_frame_equal(found.table(targets="women: sex=female"), found.table(targets="women: gender=F"))


def deck(result, path, **options):
    ak.save(result, path / "deck.pptx", **options)
    return list(Presentation(path / "deck.pptx").slides)


def test_a_best_split_names_its_audience_and_has_one_interval(tmp_path):
    found = fit(spend={"tv": 9e5, "YouTube": 1e5, "Meta": 1e5})
    slides = deck(found.with_scenarios([found.best_split()]), tmp_path, targets=["women: gender=F"])
    titles = [slide.shapes.title.text for slide in slides]
    assert "net reach among the whole population" in next(title for title in titles if "best split of" in title)
    assert "interval" not in next(title for title in titles if "would take net reach" in title)


def test_each_campaigns_frequency_chart_is_of_the_audience_in_its_title(tmp_path):
    log = pl.concat(LOG.with_columns(campaign=pl.lit(name)) for name in ("tea", "cars"))
    campaigns = ak.campaign_reach(ak.Logged(ROSTER, log), **OPTIONS)
    shapes = (shape for slide in deck(campaigns, tmp_path, targets=["women: gender=F"]) for shape in slide.shapes)
    charts = {shape.chart.chart_title.text_frame.text: shape.chart for shape in shapes if shape.has_chart}
    expected = campaigns["tea"].frequency(targets="gender=F").filter(medium="Meta")["net"][:3]
    assert charts["Reach by frequency: women"].plots[0].series[0].values[:3] == pytest.approx(expected.to_list())
    assert list(overlap := charts["Overlap: women"].plots[0].series[0].values) == sorted(overlap, reverse=True)


@pytest.mark.parametrize(
    ("bands", "whom"),
    [("25-34,35-54", "people aged 25 to 54"), ("35-54,55+", "people aged 35 and over"), ("18-34,35+", "the whole")],
)
def test_some_ages_do_not_pass_for_the_whole_population(bands, whom):
    panel = PANEL.with_columns(age=18 + row % 65)
    found = fit(panel, demographics="age", census=None, bands={"age": bands.split(",")}, intervals=False)
    assert f"% of {whom}" in str(found)
