import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from audiencekit import InputError, plan_panels
from audiencekit.cli.app import main

LEVELS = {"tv": 0.6, "online": 0.2}
COSTS = {"panel_cost": 50, "online_panel_cost": 2}
shares = st.floats(0.02, 0.98)
sizes = st.integers(50, 50_000)


def plan(**options):
    return {row["estimator"]: row for row in plan_panels(**options).table().iter_rows(named=True)}


def variances(**options):
    return {name: row["standard_error"] ** 2 for name, row in plan(**options).items()}


@given(shares, shares, sizes, sizes)
def test_variances_are_those_printed_in_the_appendix(py, pz, n, big):
    found = variances(tv=py, online=pz, panel_size=n, online_panel_size=big)
    theta, f = pz * (1 - py), n / (n + big)
    direct = theta * (1 - theta) / n
    assert found == pytest.approx(
        {
            "direct": direct,
            "ida": direct * (1 - (1 - f) * (1 - pz) / pz * theta / (1 - theta)),
            "random_duplication": direct * (1 - py * (1 - pz) / (1 - theta)),
            "ida_and_cia": theta / n * (f * (1 - py) * (1 - pz) + py * pz),
        }
    )


def test_section_3_3_example_gives_0_3465():
    found = variances(tv=2 / 3, online=0.01, panel_size=1000, online_panel_size=2000)
    assert round(found["ida_and_cia"] / found["random_duplication"], 4) == 0.3465


@pytest.mark.parametrize("incremental", [0.08, 0.03, 0.15])
def test_standard_errors_and_biases_match_simulation(incremental):
    rng, draws, n, big = np.random.default_rng(0), 200_000, 3000, 9000
    both = 0.2 - incremental
    _, tv_only, v, overlap = rng.multinomial(n, [0.4 - incremental, 0.6 - both, incremental, both], draws).T / n
    y, z = tv_only + overlap, v + overlap
    pooled = (n * z + rng.binomial(big, 0.2, draws)) / (n + big)
    simulated = {"direct": v, "ida": pooled * v / z, "random_duplication": z * (1 - y), "ida_and_cia": pooled * (1 - y)}
    for name, row in plan(**LEVELS, incremental=incremental, panel_size=n, online_panel_size=big).items():
        assert simulated[name].var() / row["standard_error"] ** 2 == pytest.approx(1, abs=3 * np.sqrt(2 / draws))
        assert simulated[name].mean() - incremental == pytest.approx(row["bias"], abs=1e-4)


def test_a_panel_of_the_equivalent_size_is_as_precise_with_no_assumption():
    for row in plan(**LEVELS, panel_size=6000, online_panel_size=13000, design_effect=1.5).values():
        alone = plan(**LEVELS, panel_size=round(6000 + row["gain"]), design_effect=1.5)["direct"]
        assert alone["standard_error"] == pytest.approx(row["standard_error"], rel=1e-4)


def test_a_group_and_design_effects_shrink_the_effective_sizes():
    options = {"group_share": 0.5, "design_effect": 2, "online_design_effect": 4}
    assert variances(**LEVELS, panel_size=4000, online_panel_size=16000, **options) == pytest.approx(
        variances(**LEVELS, panel_size=1000, online_panel_size=2000)
    )


@given(shares, shares, sizes, st.floats(0.002, 0.01))
def test_the_panel_size_is_the_least_that_meets_the_margin(tv, online, big, margin):
    given_ = {"tv": tv, "online": online, "online_panel_size": big, "design_effect": 1.3}
    for name, row in plan(**given_, margin=margin).items():
        assert row["margin"] <= margin * (1 + 1e-9)
        assert row["panel_size"] == 1 or plan(**given_, panel_size=row["panel_size"] - 1)[name]["margin"] > margin


def test_the_online_size_is_the_least_that_meets_the_margin():
    rows = plan(**LEVELS, panel_size=3000, margin=0.008)
    needed = rows["ida"]["online_panel_size"]
    assert (
        rows["ida"]["margin"] <= 0.008 < plan(**LEVELS, panel_size=3000, online_panel_size=needed - 1)["ida"]["margin"]
    )
    assert rows["random_duplication"]["online_panel_size"] == 0


def test_a_margin_that_no_online_panel_can_reach_is_said_so():
    # With an endless online panel the IDA variance is θ (1 − θ/p_z) / n = 0.048 / n.
    row = plan(**LEVELS, panel_size=3000, margin=0.005)["ida"]
    assert row["online_panel_size"] is None
    assert "No online panel size reaches" in row["note"]
    assert f"more than {int(0.048 / (0.005 / 1.959964) ** 2):,} people" in row["note"]


def every_mix():
    """The IDA margin and the cost of every pair of sizes, from the formula of section 3.1."""
    n, big = np.meshgrid(np.arange(1, 800), np.arange(3000))
    variance = 0.08 * 0.92 / n * (1 - big / (n + big) * 4 * 0.08 / 0.92)
    return 1.959964 * np.sqrt(variance), 50 * n + 2 * big


def test_the_cheapest_mix_is_the_cheapest_of_all_pairs():
    margin, cost = every_mix()
    row = plan(**LEVELS, **COSTS, margin=0.025)["ida"]
    assert row["margin"] <= 0.025
    assert row["cost"] == cost[margin <= 0.025].min()


def test_a_budget_buys_the_most_precise_of_all_pairs():
    margin, cost = every_mix()
    row = plan(**LEVELS, **COSTS, budget=20_000)["ida"]
    assert row["cost"] <= 20_000
    assert row["margin"] == pytest.approx(margin[cost <= 20_000].min())


def test_a_dear_online_panel_is_not_bought():
    rows = plan(**LEVELS, margin=0.01, panel_cost=10, online_panel_cost=10)
    assert [row["online_panel_size"] for row in rows.values()] == [0, 0, 0, 0]


def test_each_gain_names_its_assumption_and_a_broken_one_is_pointed_out():
    rows = plan(**LEVELS, incremental=0.04, panel_size=6000, online_panel_size=13000)
    named = [("IDA" in row["assumption"], "CIA" in row["assumption"]) for row in rows.values()]
    assert named == [(False, False), (True, False), (False, True), (True, True)]
    assert rows["ida"]["note"] is None
    assert "off by +4.00 points" in rows["random_duplication"]["note"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tv": 60, "panel_size": 100}, "tv cannot be 60. Give a share"),
        ({"tv": "high", "panel_size": 100}, "Give a number"),
        ({"incremental": 0.3, "panel_size": 100}, "above 0 and below 0.2"),
        ({"panel_size": 0}, "whole number"),
        ({"panel_size": 10.5}, "whole number"),
        ({"margin": float("nan")}, "Give a number"),
        ({}, "one question"),
        ({"panel_size": 100, "online_panel_size": 100, "margin": 0.01}, "one question"),
        ({"budget": 1000}, "one question"),
        ({"margin": 0.01, "panel_cost": 5}, "both panel_cost and online_panel_cost"),
        ({"budget": 10, **COSTS}, "buys no panelist"),
        ({"margin": 1e-6, "group_share": 1e-6}, "needs over"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        plan_panels(**{**LEVELS, **options})


def test_the_command_takes_percentages_and_saves_the_plan(tmp_path):
    words = "plan --tv 60% --online 0.2 --margin 1% --panel-cost 50 --online-panel-cost 2 --output"
    main([*words.split(), str(tmp_path / "plan.parquet")])
    assert_frame_equal(pl.read_parquet(tmp_path / "plan.parquet"), plan_panels(**LEVELS, **COSTS, margin=0.01).table())


def test_a_margin_typed_in_points_is_refused():
    with pytest.raises(InputError, match="half a point"):
        plan_panels(tv=0.68, online=0.12, margin=0.5)
