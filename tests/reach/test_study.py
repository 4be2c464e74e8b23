import contextlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from audiencekit import DeirOptions, InputError, reach_study
from audiencekit.cli.app import main
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.two_media import read_two_media
from audiencekit.reach.model.groups import select_groups
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.results.pair_table import pair_rows
from audiencekit.reach.study.population import Population
from audiencekit.reach.study.replicate import Experiment

DEMOGRAPHICS = ["age", "gender"]
SMALL = {"demographics": DEMOGRAPHICS, "panel_size": 600, "online_panel_size": 1500, "workers": 1}
QUICK = {**SMALL, "methods": ["deir", "fusion"], "replicates": 4, "intervals": False}


def people(size, seed=0, lift=0.0):
    rng = np.random.default_rng(seed)
    age = rng.integers(4, size=size)
    columns = {
        "age": age,
        "gender": rng.choice(["female", "male"], size),
        "tv": rng.binomial(1, 0.4 + 0.1 * age),
        "online": rng.binomial(1, 0.4 - 0.08 * age + lift),
        "video": rng.binomial(1, 0.2, size),
        "weight": rng.lognormal(0, 0.5, size),
        "home": np.arange(size) // 2,
    }
    return pl.DataFrame(columns)


SURVEY = people(6000)


def population_of(panel, online_panel=None, weight=None, household=None):
    options = {"demographics": DEMOGRAPHICS, "weight": weight, "household": household}
    return Population.of(read_two_media(panel, online_panel, options).campaign(None).data)


def test_every_figure_matches_a_slow_scoring_of_the_same_panels():
    study = reach_study(SURVEY, **SMALL, weight="weight", methods="bayes", replicates=12, seed=5)
    gained = (pl.col("weight") * pl.col("online") * (1 - pl.col("tv"))).sum() / pl.col("weight").sum()
    population = population_of(SURVEY, weight="weight")
    experiment = Experiment(population, select_groups(population.cells), 600, 1500, (), 5)
    errors, covered = {}, {}
    for replicate in range(12):
        data, seed = experiment.draw(replicate)
        tabulator = Tabulator(data, Settings.of(seed=seed).estimate(data))
        for name, by in (("cell", DEMOGRAPHICS), ("group", ["age"]), ("total", [])):
            truth = (SURVEY.group_by(by).agg(gained).sort(by) if by else SURVEY.select(gained))["weight"]
            table = pair_rows(tabulator, select_groups(data.cells, by))
            scale = (table["population"] / table["population"].sum()).sqrt()
            errors.setdefault(name, []).append(((table["incremental"] - truth) * scale).to_numpy())
            covered.setdefault(name, []).extend(
                (table["incremental_low"] <= truth) & (truth <= table["incremental_high"])
            )
    overall, row = SURVEY.select(gained).item(), study.table().row(0, named=True)
    squared = {name: np.square(found).sum(1) for name, found in errors.items()}
    variance = np.var(errors["cell"], axis=0, ddof=1).sum()
    assert row["truth"] == pytest.approx(overall)
    assert row["relative_rmse"] == pytest.approx(np.sqrt(squared["cell"].mean()) / overall)
    assert row["bias_share"] == pytest.approx(1 - variance / squared["cell"].mean())
    for name in ("group", "total"):
        assert row[f"{name}_relative_rmse"] == pytest.approx(np.sqrt(squared[name].mean()) / overall)
        assert row[f"{name}_coverage"] == pytest.approx(np.mean(covered[name]))
    np.testing.assert_allclose(study.replicates()["relative_error"], np.sqrt(squared["cell"]) / overall)


def test_households_are_drawn_whole():
    twins = people(1500).select(pl.all().repeat_by(2).explode()).with_columns(home=pl.int_range(3000) // 2)
    twins = twins.with_row_index("person")
    panel = population_of(twins, household="home").draw(600, 0, np.random.default_rng(0)).panel
    assert np.bincount(panel.household).tolist() == [2] * 300
    assert len(set(zip(panel.household, panel.cell, panel.outcome, strict=True))) == 300


def test_online_panels_drawn_from_counts_vary_as_weighted_people_would():
    online, rng = people(4000, 1), np.random.default_rng(0)
    population = population_of(SURVEY, online, weight="weight")
    counts = [population._draw_online(500, rng) for _ in range(3000)]
    known = population.online_counts
    for found, mean in (([c.weight.sum() for c in counts], 500), ([c.weight_squared.sum() for c in counts], None)):
        assert np.mean(found) == pytest.approx(mean or known.weight_squared.sum() / 8, rel=0.01)
    each = known.weight_squared[:, 1].sum() / 4000 - (known.weight[:, 1].sum() / 4000) ** 2
    assert np.var([c.weight[:, 1].sum() for c in counts]) == pytest.approx(500 * each, rel=0.08)


def test_a_biased_online_panel_shows_as_bias_in_fusion():
    options = {**QUICK, "replicates": 30, "weight": False}
    fair, biased = (reach_study(SURVEY, people(6000, 1, lift), **options).table() for lift in (0, 0.3))
    assert fair["relative_rmse"][1] < 0.3 < biased["relative_rmse"][1]
    assert biased["bias_share"][1] > 0.9 > biased["bias_share"][0]
    assert biased["relative_rmse"][0] < biased["relative_rmse"][1]


def test_a_result_does_not_depend_on_row_order_or_on_what_else_is_run():
    options = {**QUICK, "weight": "weight", "household": "home"}
    every = reach_study(SURVEY, **{**options, "online": ["video", "online"]}).replicates()
    alone = reach_study(SURVEY.reverse(), **{**options, "methods": "fusion"}).replicates()
    assert_frame_equal(every.filter(campaign="online", method="fusion"), alone)
    assert not alone.equals(reach_study(SURVEY, **{**options, "methods": "fusion"}, seed=1).replicates())


def test_variants_of_deir_are_named_and_fitted():
    variants = [DeirOptions(), DeirOptions(("D1", "D2")), DeirOptions(("D1", "D3"), resample_online=True)]
    table = reach_study(SURVEY, **{**QUICK, "methods": variants}).table()
    assert table["method"].to_list() == ["deir", "deir D1+D2", "deir D1+D3+resampled"]
    assert table["mse"].n_unique() == 3
    assert table["group_coverage"].is_null().all()


def test_own_panels_keep_their_sizes_and_a_thin_truth_is_pointed_out():
    record = reach_study(
        people(200), people(500, 1), demographics=DEMOGRAPHICS, methods="bayes", replicates=2, workers=1
    ).record
    assert "Each replicate draws 200 panelists and 500 online." in record.adjustments
    assert "differ largely by chance" in record.warnings[0]


def test_census_cells_with_no_panelist_are_not_scored():
    census = SURVEY.group_by(DEMOGRAPHICS).agg(population=pl.lit(1_000_000))
    panel = SURVEY.filter((pl.col("age") > 0) | (pl.col("gender") == "male"))
    study = reach_study(panel, **QUICK, census=census, weight=False)
    gained = panel.group_by(DEMOGRAPHICS).agg((pl.col("online") * (1 - pl.col("tv"))).mean())
    assert study.table()["truth"][0] == pytest.approx(gained["online"].mean())
    assert any(note.startswith("12.50% of the population") for note in study.record.adjustments)


def test_the_command_saves_what_the_function_returns(tmp_path):
    SURVEY.write_csv(tmp_path / "survey.csv")
    options = "--demographics age,gender --panel-size 600 --online-panel-size 1500 --replicates 4 --no-intervals"
    options += " --methods fusion --variants D1+D2+resampled --workers 1 --table replicates"
    main(["study", str(tmp_path / "survey.csv"), *options.split(), "--output", str(tmp_path / "found.parquet")])
    expected = reach_study(SURVEY, **{**QUICK, "methods": ["fusion", DeirOptions(("D1", "D2"), True)]})
    assert_frame_equal(pl.read_parquet(tmp_path / "found.parquet"), expected.replicates())


def test_two_workers_in_a_script_with_no_main_guard_give_the_bits_of_one(tmp_path):
    options = {**QUICK, "methods": ["bayes", "deir"], "replicates": 10}
    expected = reach_study(SURVEY, **options).table()
    SURVEY.write_parquet(tmp_path / "survey.parquet")
    call = f"ak.reach_study('survey.parquet', **{ {**options, 'workers': 2} })"
    (tmp_path / "script.py").write_text(f"import audiencekit as ak\nprint('once')\n{call}.table().write_parquet('out')")
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("once\n", "")
    assert_frame_equal(pl.read_parquet(tmp_path / "out"), expected, check_exact=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal and process groups")
def test_progress_shows_on_a_terminal_and_ctrl_c_stops_every_process(tmp_path):
    SURVEY.write_csv(tmp_path / "survey.csv")
    words = (
        "study survey.csv survey.csv --demographics age --methods bayes --replicates 100000 --workers 2 --output x.csv"
    )
    terminal, end = os.openpty()
    command = [sys.executable, "-m", "audiencekit", *words.split(), "--methods", "bayes"]
    run = subprocess.Popen(
        command, cwd=tmp_path, stderr=end, start_new_session=True, env={**os.environ, "TERM": "xterm"}
    )
    os.close(end)
    shown = b""
    while b"Simulating" not in shown:
        shown += os.read(terminal, 4096)
    time.sleep(0.1)
    os.killpg(run.pid, signal.SIGINT)
    # The terminal closes only when the workers have gone too.
    with contextlib.suppress(OSError):
        while more := os.read(terminal, 4096):
            shown += more
    os.close(terminal)
    assert run.wait() == 130
    assert b"Traceback" not in shown
    assert b"Warning" not in shown
    assert [path.name for path in tmp_path.iterdir()] == ["survey.csv"]


@pytest.mark.parametrize(
    ("survey", "options", "message"),
    [
        (SURVEY, {"panel_size": None}, "Give the sizes to simulate"),
        (SURVEY, {"replicates": 1}, "replicates cannot be 1"),
        (SURVEY, {"workers": 0}, "workers cannot be 0"),
        (SURVEY, {"methods": ["dier"]}, 'Did you mean "deir"'),
        (SURVEY, {"methods": []}, "No method"),
        (SURVEY, {"by": "region"}, "region"),
        (SURVEY.with_columns(tv="online"), {}, "Nobody in campaign"),
    ],
)
def test_bad_options_are_refused(survey, options, message):
    with pytest.raises(InputError, match=message):
        reach_study(survey, **{**QUICK, **options})
