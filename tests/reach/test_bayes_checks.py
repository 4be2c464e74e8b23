"""The verdicts on the paper's two assumptions, on synthetic campaigns whose truth is known."""

import numpy as np
import pytest
from campaigns_from_counts import CELLS, age_scale, campaign, true_shares
from polars.testing import assert_frame_equal

from audiencekit.reach.bayes.checks import assumption_checks
from audiencekit.reach.bayes.estimator import bayes

LARGE = (20_000, 40_000)


def checks(**options):
    """The rows for the bias and for the dependence."""
    return assumption_checks(campaign(**options)).to_dicts()


def test_a_fit_gives_the_same_checks_as_the_data_alone():
    data = campaign()
    found = bayes(data, intervals=False, seed=3).working.checks
    assert found.columns == ["check", "measure", "estimate", "low", "high", "grade", "verdict"]
    assert_frame_equal(found, assumption_checks(data))


def test_both_assumptions_pass_when_they_hold_and_the_panels_are_large():
    assert [row["grade"] for row in checks(sizes=LARGE)] == ["pass", "pass"]


def test_a_wide_interval_is_not_a_pass():
    for row in checks(shares=true_shares(online=-4.5)):
        assert row["grade"] == "review"
        assert row["verdict"].startswith("Too little data")


@pytest.mark.parametrize(("bias", "word"), [(0.4, "finds more"), (-0.4, "finds less")])
def test_the_bias_is_the_ratio_of_the_two_panels_reach(bias, word):
    data = campaign(bias=bias)
    row = assumption_checks(data).row(0, named=True)
    counted = data.online_counts.people[:, 1].sum() / 10_000 / np.mean(data.panel.outcome >= 2)
    assert row["estimate"] == pytest.approx(counted, rel=0.02)
    assert row["grade"] == "fail"
    assert word in row["verdict"]
    assert "Either panel" in row["verdict"]


def test_the_prior_does_not_shrink_the_odds_ratio_of_a_small_campaign():
    data = campaign(shares=true_shares(online=-4.0, dependence=-1.2))
    neither, tv_only, incremental, both = data.panel_counts.grouped(CELLS.codes[:, 0], 5).people.T
    people = neither + tv_only + incremental + both
    mantel_haenszel = (neither * both / people).sum() / (tv_only * incremental / people).sum()
    row = assumption_checks(data).row(1, named=True)
    assert row["estimate"] == pytest.approx(mantel_haenszel, rel=0.1)
    assert row["grade"] == "fail"
    assert "less likely" in row["verdict"]


def test_overlap_that_demographics_explain_is_not_dependence():
    age = age_scale(CELLS)
    row = checks(shares=true_shares(online=-0.5 - age, tv=age), sizes=LARGE)[1]
    assert row["low"] < 1 < row["high"]


def test_a_failure_that_averages_out_is_reported():
    age = age_scale(CELLS)
    bias, dependence = checks(shares=true_shares(dependence=-0.7 * age), bias=0.4 * age, sizes=LARGE)
    assert dependence["low"] < 1 < dependence["high"]
    assert bias["grade"] == dependence["grade"] == "fail"
    assert 'differs by age: the ratio is highest for "4" and lowest for "0"' in bias["verdict"]
    assert 'differs by age: the ratio is highest for "0" and lowest for "4"' in dependence["verdict"]


def test_the_bias_is_not_applicable_without_an_online_panel():
    row = checks(sizes=(4000, 0))[0]
    assert row["estimate"] is None
    assert row["verdict"].startswith("Not applicable")


def test_no_figure_is_given_when_nobody_was_reached_online():
    rows = checks(shares=np.tile([0.4, 0.6, 0, 0], (len(CELLS), 1)))
    assert [(row["estimate"], row["grade"]) for row in rows] == [(None, "review")] * 2
