"""Results as Python objects."""

import doctest
import pickle
import subprocess
import sys
from typing import get_args

import polars as pl
import pytest
from panels import DEMOGRAPHICS, PANEL, assert_same, fit

import audiencekit as ak
from audiencekit.reach.methods import METHODS, MethodName
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.method import Method


@pytest.fixture(scope="module")
def campaigns():
    panel = PANEL.select(*DEMOGRAPHICS, tv_beer="tv", online_beer="online", tv_soap="tv", online_soap="online")
    figures = pl.DataFrame({"campaign": ["soap"], "tv_reach": [0.05]})
    return ak.campaign_reach(panel, tv="tv_*", online="online_*", demographics=DEMOGRAPHICS, figures=figures)


@pytest.mark.parametrize("method", METHODS)
def test_a_fit_pickles_before_and_after_use(method):
    result = fit(method=method, tv_reach=0.7, tv_spend=1e5, household="household")
    unused = pickle.dumps(result)

    def tables(each):
        return each.table("age"), each.frequency(up_to=2), each.cost(), each.diagnostics.checks

    expected = tables(result)
    for stored in (unused, pickle.dumps(result)):
        for found, table in zip(tables(pickle.loads(stored)), expected, strict=True):
            assert_same(found, table)


def test_other_results_pickle(campaigns):
    plan = ak.plan_panels(tv=0.6, online=0.2, panel_size=1000)
    sizes = {"panel_size": 200, "online_panel_size": 300, "replicates": 2, "workers": 1}
    study = ak.reach_study(PANEL, demographics="age", methods="bayes", **sizes)
    for result in (campaigns, plan, study):
        assert_same(pickle.loads(pickle.dumps(result)).table(), result.table())


def test_many_campaigns_are_a_mapping_of_those_that_have_a_fit(campaigns):
    assert dict(campaigns) == {"beer": campaigns["Beer"]}
    assert ["beer" in campaigns, "soap" in campaigns, "wine" in campaigns, 3 in campaigns] == [True, *[False] * 3]
    with pytest.raises(ak.InputError, match=r'^Campaign "soap" failed'):
        campaigns["soap"]


def test_hasattr_tells_which_fits_have_segments():
    assert [hasattr(fit(method=name, intervals=False), "segments") for name in ("deir", "bayes")] == [True, False]


class Even(Method):
    name, title, description, assumption = "even", "Even", "Every outcome is as common.", "no data"

    def estimate(self, data, *, intervals, seed):
        return Estimate(0 * data.panel_counts.people + 0.25)


def test_a_method_from_outside_can_be_passed_or_listed(monkeypatch):
    assert fit(method=Even(), intervals=False).compare().filter(method="even")["incremental"].item() == pytest.approx(
        0.25
    )
    monkeypatch.setitem(METHODS, "even", Even())
    assert fit(method="even").table()["net"].item() == pytest.approx(0.75)
    assert fit(intervals=False).compare().filter(method="even")["assumption"].item() == "no data"


def test_methods_are_named_without_loading_numpy():
    assert get_args(MethodName) == tuple(METHODS)
    code = "import sys, audiencekit.reach.methods; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("name", ["ReachFit", "DeirOptions", "plan_panels", "james_stein"])
def test_the_examples_in_docstrings_run(name):
    (example,) = doctest.DocTestFinder(recurse=False).find(getattr(ak, name), globs={})
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried > failed == 0
