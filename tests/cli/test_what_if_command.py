from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from reach.test_what_if import CENSUS, PANEL, SPEND, WOMEN, fitted

from audiencekit.cli import main

COMMAND = ["reach", "panel.csv", "--media=tv,video,social", "--demographics=age,gender", "--census=census.csv"]
COMMAND += ["--spend=tv=9,000,000,video=6e5,social=4e5"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PANEL.write_csv("panel.csv")
    CENSUS.write_csv("census.csv")


def saved(*words):
    main([*COMMAND, *words, "--output=out.parquet"])
    return pl.read_parquet("out.parquet")


def test_options_and_toml_give_what_python_gives():
    fit = fitted(spend=SPEND, impressions={"social": 3e6}, grps={"video": 110}, official_target={"video": WOMEN})
    best = fit.best_split(11e6, bounds={"tv": (8e6, None)})
    expected = fit.with_scenarios([fit.what_if({"tv": 0.85, "video": 2}), fit.what_if(spend={"tv": 8e6}), best])
    words = ["--impressions=social=3e6", "--grps=video=110", f"--official-target=video={WOMEN}", "--budget=11e6"]
    words += ["--what-if=tv=0.85,video=2", "--what-if-spend=tv=8e6", "--least-spend=tv=8e6"]
    assert_frame_equal(saved(*words, "--table=what-if", "--by=age"), expected.changes("age"))
    assert_frame_equal(saved(*words, "--table=best-split").drop("scenario"), best.table())
    Path("plan.toml").write_text(
        f'impressions = {{social = 3e6}}\ngrps = {{video = 110}}\nofficial_target = {{video = "{WOMEN}"}}\n'
        "what_if = [{tv = 0.85, video = 2}]\nwhat_if_spend = {tv = 8e6}\nbudget = 11e6\nleast_spend = {tv = 8e6}\n"
    )
    assert_frame_equal(saved("--config=plan.toml", "--table=what-if"), expected.changes())


def test_a_report_has_the_curves_and_the_scenarios_that_were_asked_for():
    main([*COMMAND, "--what-if=tv=0.85", "--best-split", "--no-intervals", "--output=report.html"])
    page = Path("report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ("Reach curves", "Extrapolated", "What-if: TV × 0.85", "best split of"))


def test_a_signed_percentage_is_a_change():
    expected = saved("--what-if=tv=0.75,video=1.5", "--table=what-if").drop("scenario")
    assert_frame_equal(saved("--what-if=tv=-25%,video=+50%", "--table=what-if").drop("scenario"), expected)


@pytest.mark.parametrize("option", ["--what-if=tv=+0.1", "--what-if=tv=15%", "--what-if-spend=video=+100000"])
def test_a_change_is_not_taken_for_the_whole(option, capsys):
    with pytest.raises(SystemExit):
        saved(option, "--table=what-if")
    assert "a change" in capsys.readouterr().err
