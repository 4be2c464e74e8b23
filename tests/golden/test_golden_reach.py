"""Every reach table, by every method, on synthetic panels made with the standard library's stable generator."""

import datetime as dt
import math
from itertools import product
from random import Random

import polars as pl
import pytest
from golden.golden_files import assert_golden

import audiencekit as ak

LEVELS = {"age": ["18-34", "35-54", "55+"], "gender": ["female", "male"]}
METHODS = ["bayes", "deir", "panel_only", "fusion", "odds_ratio_fusion"]
TARGETS = ["young: age=18-54", "women: gender=female"]
EXPOSURES = ["tv_beer", "online_beer", "tv_soap", "online_soap"]


def people(size, seed):
    """Geometric counts, whose means depend on age and on a taste for media that a household shares."""
    uniform, rows = Random(seed).random, []
    for person in range(size):
        if person % 2 == 0:
            taste = 0.2 + 1.6 * uniform()
        age, gender = int(3 * uniform()), int(2 * uniform())
        means = (1 + 1.5 * age, 1.2 - 0.45 * age, 0.8 + gender, 0.4)
        counts = [int(-taste * mean * math.log(1 - uniform())) for mean in means]
        identity = (f"p{person}", f"h{person // 2}", 0.5 + uniform())
        rows.append((*identity, LEVELS["age"][age], LEVELS["gender"][gender], *counts))
    return pl.DataFrame(rows, ["person", "household", "weight", *LEVELS, *EXPOSURES], orient="row")


PANEL, ONLINE = people(700, 1), people(2000, 2)
CENSUS = pl.DataFrame(list(product(*LEVELS.values())), list(LEVELS), orient="row").with_columns(
    population=2_000_000 + 150_000 * pl.int_range(pl.len())
)
COMMON = {"demographics": list(LEVELS), "ordered": ["age"], "census": CENSUS}


def logged():
    uniform = Random(3).random
    rows = [
        (person, medium, dt.date(2026, 1, 5) + dt.timedelta(int(21 * uniform())))
        for medium in ("tv", "online")
        for person, count in PANEL.select("person", f"{medium}_beer").rows()
        for _ in range(count)
    ]
    return ak.Logged(PANEL.select("person", *LEVELS), pl.DataFrame(rows, ["person", "medium", "date"], orient="row"))


def wide(*more):
    panel = PANEL.select(*LEVELS, *more, tv="tv_beer", online="online_beer")
    return panel, ONLINE.select(*LEVELS, *more[:1], online="online_beer")


def main_tables(fit):
    return {
        "everyone": fit.table(),
        "by age": fit.table("age"),
        "difference": fit.difference(*TARGETS),
        "frequency": fit.frequency("gender", up_to=3),
        "delivery": fit.delivery("gender"),
        "cost": fit.cost(),
    }


@pytest.mark.parametrize("method", METHODS)
def test_each_method(method):
    fit = ak.incremental_reach(logged(), wide()[1], **COMMON, method=method, tv_spend=9e5, online_spend=1e5)
    tables = main_tables(fit) | {
        "targets": fit.table(targets=TARGETS),
        "build-up": fit.build_up(),
        "cost by gender": fit.cost("gender"),
        "checks": fit.diagnostics.checks,
        "gain": fit.diagnostics.gain,
    }
    if method == "bayes":
        tables["compare"] = fit.compare(targets=TARGETS)
    if method == "deir":
        tables |= {"segments": fit.segments, "weights": pl.DataFrame(fit.weights)}
    assert_golden(f"reach/{method}", tables)


@pytest.mark.parametrize("method", ["bayes", "fusion"])
@pytest.mark.parametrize(
    ("name", "columns", "options"),
    [
        ("official", (), {"tv_reach": 0.62}),
        ("households", ("weight", "household"), {"weight": "weight", "household": "household"}),
    ],
)
def test_official_reach_weights_and_households(method, name, columns, options):
    fit = ak.incremental_reach(*wide(*columns), **COMMON, **options, method=method, tv_spend=9e5, online_spend=1e5)
    assert_golden(f"reach/{method}_{name}", main_tables(fit))


def test_one_panel_without_intervals():
    fit = ak.incremental_reach(wide()[0], **COMMON, intervals=False, tv_spend=9e5)
    assert_golden("reach/one_panel", main_tables(fit) | {"compare": fit.compare(), "checks": fit.diagnostics.checks})


def test_many_campaigns():
    panel, online = PANEL.select(*LEVELS, "household", *EXPOSURES), ONLINE.select(*LEVELS, *EXPOSURES[1::2])
    fits = ak.campaign_reach(panel, online, **COMMON, tv="tv_*", online="online_*", household="household")
    tables = {"by gender": fits.table("gender"), "difference": fits.difference("beer", "soap", "gender")}
    assert_golden("reach/campaigns", tables)
