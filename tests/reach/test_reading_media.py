"""Any number of media and sources are read as the counts that a slow tally gives."""

import numpy as np
import polars as pl
import pytest
from panels import log_of, people, shuffled

import audiencekit as ak
from audiencekit.reach.inputs.panels import read_panels
from audiencekit.reach.inputs.request import Media, Request

MEDIA = {"tv": "tv", "video": ["youtube", "ctv"], "social": "meta"}
COLUMNS = ["tv", "youtube", "ctv", "meta"]


def exposed(size, seed):
    counts = np.random.default_rng(seed).poisson([1, 0.3, 0.2, 0.5], (size, 4))
    return people(size, seed).select("person", "age").hstack(pl.DataFrame(counts, COLUMNS))


PANEL, SOURCE = exposed(600, 1), exposed(2000, 2)


def read(panel, *sources, media=MEDIA, campaigns=None):
    request = Request.checked(Media.named(media), campaigns, True, demographics="age")
    return read_panels(panel, {f"source {place}": source for place, source in enumerate(sources, 1)}, request)


def tally(frame, media, ages):
    counts = np.zeros((len(ages), 2 ** len(media)))
    for person in frame.iter_rows(named=True):
        reached = [any(person[part] for part in np.atleast_1d(MEDIA[medium])) for medium in media]
        counts[ages.index(person["age"]), sum(2**bit for bit, saw in enumerate(reached) if saw)] += 1
    return counts


def logged(frame, columns):
    return ak.Logged(frame.select("person", "age"), shuffled(log_of(frame, columns)))


def assert_tallied(campaign, measured, panel=PANEL, source=SOURCE):
    data = campaign.data
    ages = list(data.cells.demographics[0].levels)
    assert (data.media, [each.media for each in data.sources]) == (tuple(MEDIA), measured)
    assert (data.panel_counts.people == tally(panel, MEDIA, ages)).all()
    assert campaign.exposures[1].count.sum() == (panel["youtube"] + panel["ctv"]).sum()
    for each in data.sources:
        assert (each.counts.people == tally(source, each.media, ages)).all()


@pytest.mark.parametrize("panel", [PANEL, logged(PANEL, COLUMNS)], ids=["wide", "logged"])
def test_sources_of_every_shape_measure_the_media_that_they_have(panel):
    cells = SOURCE.group_by("age").agg(people=pl.len(), reached=(pl.col("meta") > 0).sum())
    sources = {
        ("video", "social"): SOURCE.drop("tv").lazy(),
        ("video",): SOURCE.select("age", video=pl.col("youtube") + pl.col("ctv")),
        ("tv", "video", "social"): logged(SOURCE, COLUMNS),
        ("tv",): logged(SOURCE, ["tv"]),
        ("social",): ak.Counted(cells, medium="social"),
    }
    assert_tallied(read(panel, *sources.values()).campaign(None), list(sources))


@pytest.mark.parametrize("engine", ["polars", "duckdb"])
def test_patterns_and_logs_give_each_campaign_its_own_media(engine):
    def load(frame):
        return pytest.importorskip("duckdb").from_arrow(frame.to_arrow()) if engine == "duckdb" else frame

    def both(frame):
        other = frame.with_columns(pl.col(COLUMNS).reverse())
        return {"a": frame, "b": other}

    def wide(frame):
        columns = (own[name].alias(f"{name}_{key}") for key, own in both(frame).items() for name in COLUMNS)
        return frame.select("age", *columns)

    ran = {"a": COLUMNS, "b": ["meta"]}
    log = pl.concat(log_of(own, ran[key]).with_columns(campaign=pl.lit(key)) for key, own in both(SOURCE).items())
    sources = load(wide(SOURCE).drop("tv_a")), ak.Logged(load(SOURCE.select("person", "age")), load(log))
    media = {"tv": "tv_*", "video": ["youtube_*", "ctv_*"], "social": "meta_*"}
    panels = read(wide(PANEL), sources[0], media=media)
    for key, measured in (("a", ("video", "social")), ("b", tuple(MEDIA))):
        assert_tallied(panels.campaign(key), [measured], both(PANEL)[key], both(SOURCE)[key])
    panels = read(wide(PANEL), sources[1], media=media)
    for key, measured in (("a", tuple(MEDIA)), ("b", ("social",))):
        assert_tallied(panels.campaign(key), [measured], both(PANEL)[key], both(SOURCE)[key])


@pytest.mark.parametrize(
    ("message", "source", "media"),
    [
        ("only some of the columns of video", SOURCE.drop("ctv"), MEDIA),
        ('has medium "ctv"', logged(SOURCE, ["youtube"]), MEDIA),
        ("no column of exposure", SOURCE.select("age"), MEDIA),
        ("medium=", ak.Counted(SOURCE), MEDIA),
        ("both column", SOURCE, {"tv": "tv", "all": ["tv", "ctv"]}),
        ("name of its own", SOURCE, ["tv", "TV"]),
        ("from 1 to", SOURCE, [f"m{number}" for number in range(30)]),
    ],
)
def test_media_that_do_not_fit_are_refused(message, source, media):
    with pytest.raises(ak.InputError, match=message):
        read(PANEL, source, media=media).campaign(None)


def test_a_source_counts_once():
    with pytest.raises(ak.InputError, match="given twice"):
        read(PANEL, SOURCE, ak.Source(SOURCE))
