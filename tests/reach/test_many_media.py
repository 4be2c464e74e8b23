"""Tables on any number of media, against counts made person by person. The method is one from outside the package."""

import datetime as dt
import pickle
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pytest
from campaigns_from_counts import cells_of
from panels import assert_same

import audiencekit as ak
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.model.campaign import Campaign, Exposure
from audiencekit.reach.model.counts import Panel, ReachData, SourceCounts
from audiencekit.reach.model.estimate import Draws, Estimate
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.outcomes import outcome_of
from audiencekit.reach.results.media_reach import MediaReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.record import Record

NAMES = ("tv", "online", "net", "flag", "radio", "cinema", "press", "posters")  # two are also names of columns
START = dt.date(2026, 1, 5)


@dataclass(frozen=True)
class Stored(Draws):
    draws: np.ndarray

    def __call__(self, cells):
        return self.draws[cells]


class DirectCount(Method):
    name, title, description = "count", "Count", "Each cell's own panelists, with a Bayesian bootstrap."

    def estimate(self, data, *, intervals, seed):
        people = data.panel_counts.people
        draws = np.random.default_rng(seed).gamma(people[..., None], size=(*people.shape, 200))
        return Estimate(people / people.sum(1, keepdims=True), Stored(draws / draws.sum(1, keepdims=True)))


class People:
    """A panel whose mix is the population's, so that the direct count's figures are its plain means."""

    def __init__(self, media, size=3000):
        rng = np.random.default_rng(media)
        self.media, self.cell = NAMES[:media], rng.integers(6, size=size)
        taste = rng.gamma(2, 0.5, (size, 1)) * (1 + self.cell[:, None] // 2)
        self.counts = rng.poisson(taste * np.linspace(1, 0.1, media)).astype(float)
        self.day = np.where(self.counts > 0, rng.integers(14, size=self.counts.shape), np.inf)

    def campaign(self, order=None):
        order, everyone = order or range(len(self.media)), np.arange(len(self.cell))
        cells = cells_of((3, 2), population=1000.0 * np.bincount(self.cell))
        outcome = outcome_of([self.counts[:, place] > 0 for place in order])
        panel = Panel(6, self.cell, outcome, np.ones(len(everyone)), everyone, 2 ** len(order))
        data = ReachData(cells, panel, tuple(self.media[place] for place in order))
        exposures = tuple(Exposure(self.counts[:, place], self.day[:, place]) for place in order)
        return Campaign(None, data, everyone, exposures, (START, START + dt.timedelta(13)), Record())

    def fit(self, order=None, **official):
        return MediaReach.of(self.campaign(order), Settings.of(DirectCount()), Official(**official))


@pytest.fixture(scope="module", params=[1, 2, 3, 8])
def people(request):
    return People(request.param)


def test_the_main_table_is_the_count_of_people(people):
    rows = people.fit().table("age").filter(age="1")
    saw = people.counts[people.cell // 2 == 1] > 0
    assert rows["medium"].to_list() == list(people.media)
    for place, row in enumerate(rows.to_dicts()):
        own, earlier = saw[:, place], saw[:, :place].any(1)
        counted = {"reach": own, "unique": own & (saw.sum(1) == 1), "incremental": own & ~earlier, "net": own | earlier}
        for kind, who in counted.items():
            assert row[kind] == pytest.approx(who.mean())
            assert row[f"{kind}_people"] == pytest.approx(1000 * who.sum())
            assert row[f"{kind}_low"] <= row[kind] <= row[f"{kind}_high"]


def test_overlaps_are_the_counts_of_each_combination(people):
    found = dict(people.fit().overlaps(least=1e-9).select("media", "share").rows())
    names = pl.Series([" + ".join(np.compress(row > 0, people.media)) for row in people.counts])
    assert found == pytest.approx(dict(names.value_counts(normalize=True).filter(pl.first() != "").rows()))


def test_one_exposure_and_the_last_week_are_the_main_table(people):
    fit = people.fit()
    main = fit.table("age").select("age", "medium", "reach", "net", "incremental")
    once = fit.frequency("age", up_to=3).filter(exposures=1).rename({"gain": "incremental"})
    assert_same(once.select(main.columns), main)
    assert_same(fit.build_up("age").filter(week=2).select(main.columns), main)


def test_frequency_build_up_and_delivery_are_near_the_counts_of_people(people):
    """Not equal, since a cell with few people in an outcome borrows their exposures."""
    fit, total, early = people.fit(), people.counts.cumsum(1), people.day < 7
    thrice = fit.frequency(up_to=3).filter(exposures=3)
    assert thrice["reach"].to_list() == pytest.approx((people.counts >= 3).mean(0), abs=0.01)
    assert thrice["net"].to_list() == pytest.approx((total >= 3).mean(0), abs=0.01)
    assert thrice["gain"].cum_sum().to_list() == pytest.approx(thrice["net"])
    assert fit.build_up().filter(week=1)["net"].to_list() == pytest.approx((early.cumsum(1) > 0).mean(0), abs=0.01)
    grps = fit.delivery()["grps"].to_numpy()
    assert grps[: len(people.media)] == pytest.approx(100 * people.counts.mean(0), rel=0.02)
    assert grps[-1] == pytest.approx(grps[: len(people.media)].sum())


def test_a_yes_no_medium_has_no_frequency_and_ends_the_net_figures():
    people = People(3)
    people.counts[:, 1] = people.counts[:, 1] > 0
    rows = people.fit().frequency(up_to=1)
    assert rows["medium"].to_list() == ["tv", "net"]
    assert rows["net"].is_null().to_list() == [False, True]
    assert people.fit().delivery()["medium"].to_list() == ["tv", "net"]


def test_costs_and_differences_follow_from_the_main_table(people):
    last = people.media[-1]
    fit = people.fit(spend={last: 500.0})
    young, _, old = fit.table("age").filter(medium=last).to_dicts()
    cost = fit.cost("age").filter(age="0")
    assert cost["per_point"].to_list() == pytest.approx([5 / young["reach"], 5 / young["incremental"]])
    found = fit.difference("age=0", "age=2").filter(medium=last)
    assert found["difference"].to_list() == pytest.approx([young[kind] - old[kind] for kind in found["figure"]])


def test_official_figures_are_met_whatever_the_order_and_leave_other_media_alone():
    people = People(4)
    free = people.fit().table()["reach"]
    official = {"online": free[1] + 0.04, "flag": free[3] - 0.02}
    fit, backward = people.fit(reach=official), people.fit([3, 2, 1, 0], reach=official)
    table = fit.table()
    assert table["reach"].to_list() == pytest.approx([free[0], official["online"], free[2], official["flag"]])
    assert (table["reach_low"] == table["reach_high"]).to_list() == [False, True, False, True]
    assert_same(
        *(
            each.table("age").select("age", "medium", "reach", "unique").sort("age", "medium")
            for each in (fit, backward)
        )
    )
    assert_same(pickle.loads(pickle.dumps(fit)).table("age"), fit.table("age"))
    with pytest.raises(ak.InputError, match='Did you mean "online"'):
        people.fit(reach={"onlin": 0.5})


def test_the_two_media_table_is_a_view_of_the_same_figures():
    campaign = People(2).campaign()
    wide, long = (view.of(campaign, Settings.of(), Official()).table("age") for view in (ReachFit, MediaReach))
    tv, online = long.filter(medium="tv"), long.filter(medium="online")
    for end in ("", "_low", "_high", "_people"):
        for name, rows, kind in (
            ("tv", tv, "reach"),
            ("tv_only", tv, "unique"),
            ("incremental", online, "incremental"),
        ):
            assert wide[name + end].to_list() == pytest.approx(rows[kind + end])


def test_the_papers_methods_refuse_more_than_a_pair():
    with pytest.raises(ak.InputError, match="two media, not 3"):
        Settings.of("deir").estimate(People(3).campaign().data)
    data = People(2).campaign().data
    with pytest.raises(ak.InputError, match=r"given meters.csv \(tv\)"):
        Settings.of("fusion").estimate(replace(data, sources=(SourceCounts("meters.csv", ("tv",), None),)))
