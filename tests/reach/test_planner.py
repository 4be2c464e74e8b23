import datetime as dt

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from panels import DEMOGRAPHICS, FIRST_DAY, PANEL, assert_same, fit, log_of, people, roster_of, shuffled

import audiencekit as ak

POPULATION = people(200_000, 9)
CENSUS = POPULATION.group_by(DEMOGRAPHICS).agg(population=pl.len() * 100)


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from([30, 200, 900]), st.sampled_from(["bayes", "deir"]), st.integers(1, 40))
def test_frequency_and_build_up_split_the_main_table(seed, size, method, days):
    panel = people(size, seed)
    logged = ak.Logged(roster_of(panel), log_of(panel, seed=seed, days=days))
    result = fit(
        logged, method=method, weight="weight", intervals=method == "bayes", tv_reach=0.7 if size > 30 else None
    )
    main, frequency, weeks = result.table("age"), result.frequency("age", up_to=4), result.build_up("age")
    media = [name for name in ("tv", "online", "net") if name in frequency.columns]

    assert_same(frequency.filter(exposures=1).select("age", *media), main.select("age", *media))
    assert frequency.select((pl.col(media).diff().over("age") <= 1e-12).all()).row(0) == (True,) * len(media)
    last = weeks.filter(week=weeks["week"].max())
    assert_same(*(table.select("tv", "online", "net", "incremental") for table in (last, main)))
    assert weeks.select((pl.col("tv", "online", "net").diff().over("age") >= -1e-12).all()).row(0) == (True,) * 3
    assert weeks["net"].to_list() == pytest.approx(weeks["tv"] + weeks["incremental"])
    if "gain" in frequency.columns:
        assert frequency["gain"].to_list() == pytest.approx(frequency["net"] - frequency["tv"])

    delivery, overall = result.delivery("age").filter(medium="tv"), result.delivery().filter(medium="tv")
    assert delivery["impressions"].sum() == pytest.approx(overall["impressions"][0])
    assert delivery["on_target_share"].sum() == pytest.approx(1)
    assert delivery["grps"].to_list() == pytest.approx(100 * main["tv"] * delivery["average_frequency"])


def test_one_or_more_has_the_main_tables_interval():
    result = fit()
    ends = [f"{name}_{end}" for name in ("tv", "online", "net") for end in ("low", "high")]
    assert_same(result.frequency("age", up_to=1).select(ends), result.table("age").select(ends), 1e-5)


def test_row_order_does_not_change_frequency():
    assert_same(fit(shuffled(PANEL)).frequency("age"), fit().frequency("age"))


def covered(table, truth, name):
    joined = table.join(truth, on=[key for key in truth.columns if key != "truth"])
    assert len(joined) == len(truth)
    return joined["truth"].is_between(joined[f"{name}_low"], joined[f"{name}_high"]).to_list()


def test_intervals_cover_a_simulated_populations_frequency_and_build_up():
    log = log_of(POPULATION)
    total = pl.col("tv") + pl.col("online")
    by_age = POPULATION.group_by("age")
    early = log.filter(pl.col("date") < FIRST_DAY + dt.timedelta(7))
    saw = {
        medium: pl.col("person").is_in(early.filter(medium=medium)["person"].to_list()) for medium in ("tv", "online")
    }
    truths = {
        "net": by_age.agg(exposures=3, truth=(total >= 3).mean()),
        "gain": by_age.agg(exposures=3, truth=((total >= 3) & (pl.col("tv") < 3)).mean()),
        "incremental": POPULATION.with_columns(gained=saw["online"] & ~saw["tv"])
        .group_by("age")
        .agg(week=1, truth=pl.col("gained").mean()),
        "grps": by_age.agg(medium=pl.lit("tv"), truth=100 * pl.col("tv").mean()),
        "average_frequency": by_age.agg(medium=pl.lit("combined"), truth=total.sum() / (total > 0).sum()),
        "on_target_share": by_age.agg(
            medium=pl.lit("online"), truth=pl.col("online").sum() / POPULATION["online"].sum()
        ),
    }
    hits = {name: [] for name in truths}
    for seed in range(20):
        panel = POPULATION.sample(2500, seed=seed)
        logged = ak.Logged(roster_of(panel), log.join(panel.select("person"), on="person"))
        result = fit(logged, POPULATION.sample(5000, seed=100 + seed), census=CENSUS)
        frequency, weeks, delivery = result.frequency("age", up_to=3), result.build_up("age"), result.delivery("age")
        for name, truth in truths.items():
            table = frequency if "exposures" in truth else weeks if "week" in truth else delivery
            hits[name] += covered(table, truth, name)
    assert all(np.mean(found) >= 0.86 for found in hits.values()), {k: np.mean(v) for k, v in hits.items()}
    assert 0.92 <= np.mean(list(hits.values())) <= 0.99


def test_yes_no_data_has_no_frequency_and_no_build_up():
    tv_only = fit(PANEL.with_columns(pl.col("online") > 0))
    assert "online" not in tv_only.frequency().columns
    with pytest.raises(ak.InputError, match="needs counts"):
        fit(PANEL.with_columns(pl.col("tv", "online") > 0)).frequency()
    with pytest.raises(ak.InputError, match="date"):
        tv_only.build_up()


def test_costs_are_spend_over_reach():
    result = fit(tv_spend=900_000, online_spend=50_000)
    reach, cost = result.table().row(0, named=True), {row["reach"]: row for row in result.cost().to_dicts()}
    for name, spend in (("tv", 900_000), ("online", 50_000), ("incremental", 50_000)):
        assert cost[name]["per_point"] == pytest.approx(spend / (100 * reach[name]))
        assert cost[name]["per_point_low"] == pytest.approx(spend / (100 * reach[f"{name}_high"]))
        assert cost[name]["per_thousand"] == pytest.approx(spend / (reach[f"{name}_people"] / 1000))
    assert "Extrapolation" in cost["incremental on tv"]["note"]
    assert fit(census=None, tv_spend=1).cost()["per_thousand"].is_null().all()
    with pytest.raises(ak.InputError, match="needs what was spent"):
        fit().cost()


def tv_cost(rates, online_reach, seed):
    rng = np.random.default_rng(seed)
    rate = rng.choice(rates, 6000)
    panel = pl.DataFrame({"all": ["adults"] * 6000, "tv": rng.poisson(rate), "online": rng.random(6000) < online_reach})
    return ak.incremental_reach(panel, demographics="all", tv_spend=1.0).cost().row(-1, named=True)


@pytest.mark.parametrize(("shape", "never"), [(1.2, 0.0), (2.5, 0.2)])
def test_the_tv_curve_finds_the_spend_that_a_simulated_population_needs(shape, never):
    rng = np.random.default_rng(0)
    rates = rng.gamma(shape, 3 / shape, 200_000) * (rng.random(200_000) >= never)
    more = np.linspace(0, 2, 101)
    missed = np.array([np.exp(-rates * (1 + extra)).mean() for extra in more])
    truth = float(np.interp(0.08 * missed[0], missed[0] - missed, more))
    found = pl.DataFrame([tv_cost(rates, 0.08, seed) for seed in range(12)])
    assert found["spend"].median() == pytest.approx(truth, rel=0.12)
    assert ((found["spend_low"] <= truth) & (truth <= found["spend_high"])).sum() >= 10


def test_tv_cannot_reach_those_who_never_watch():
    found = tv_cost([0, 6, 7, 8], online_reach=0.3, seed=0)
    assert found["spend"] is None
    assert "No figure: it would take more than 5 times" in found["note"]


def test_intervals_of_small_groups_allow_for_donors_from_other_groups():
    rng, size = np.random.default_rng(0), 200_000
    state = rng.integers(50, size=size)
    online = rng.poisson(rng.gamma(0.2, 4, size) * rng.lognormal(0, 0.25, 50)[state])
    population = pl.DataFrame(
        {"state": state.astype(str), "age": rng.choice(list("abcdef"), size), "tv": rng.poisson(1, size)}
    ).with_columns(online=online)
    population = population.with_columns(pl.when(pl.col("age") < "d").then(pl.col("tv") * 3).otherwise("tv"))
    truth = population.filter(pl.col("online") > 0).group_by("state").agg(truth=pl.mean("online"))
    covered = []
    for start in range(0, 90_000, 3000):
        found = ak.incremental_reach(population.slice(start, 3000), demographics=["age", "state"]).delivery("state")
        rows = found.filter(medium="online").join(truth, on="state")
        covered += rows["truth"].is_between(rows["average_frequency_low"], rows["average_frequency_high"]).to_list()
    assert 0.88 <= np.mean(covered) <= 0.99
