import shlex
import sys

import polars as pl
import pytest

from audiencekit.cli import main
from audiencekit.cli.demo import run_demo
from audiencekit.demo.campaigns import campaign_files
from audiencekit.reach.paper.methods import TreeMethod

# Table 2.1 of Chen et al., in percent: online, TV and incremental reach in the panel, online reach in the online panel.
TABLE_2_1 = {
    "soap1": (0.63, 67.67, 0.30, 0.67),
    "soap2": (0.65, 70.69, 0.27, 0.55),
    "soap3": (1.95, 64.41, 0.78, 1.83),
    "beer": (0.86, 56.87, 0.37, 0.85),
    "salt": (2.12, 77.49, 0.49, 1.91),
    "chrome": (11.87, 67.87, 3.49, 12.32),
}


def test_the_synthetic_panels_have_the_papers_sizes_and_reach():
    files = campaign_files(0)
    panel, online_panel = files["panel.csv"], files["online.csv"]
    assert (len(panel), len(online_panel)) == (6322, 12821)
    for name, levels in TABLE_2_1.items():
        online, tv = panel[f"online_{name}"] > 0, panel[f"tv_{name}"] > 0
        reached = (online, tv, online & ~tv, online_panel[f"online_{name}"])
        assert [100 * column.mean() for column in reached] == pytest.approx(levels, abs=0.016)
        logged = files["log.csv"].filter(campaign=name, medium="tv")["count"].sum()
        assert logged == panel[f"tv_{name}"].sum()
    assert panel.select(pl.col("person").str.starts_with("synthetic").all()).item()


def test_the_demo_writes_its_reports_and_prints_commands_that_repeat_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(TreeMethod, "estimate", lambda *_, **__: pytest.fail("A first demo would have to compile."))
    main(["demo", str(tmp_path / "my demo")])
    printed, notes = capsys.readouterr()
    assert notes.count("Adjusted: Weights in panel.csv") == notes.count("Adjusted: Groups were raked") == 1
    assert {
        "media.pptx",
        "issues.pptx",
        "reach.html",
        "reach.xlsx",
        "media.html",
        "media.xlsx",
        "issues.html",
        "issues.xlsx",
    } <= {f.name for f in (tmp_path / "my demo").iterdir()}
    commands = [shlex.split(line)[2:] for line in printed.splitlines() if line.startswith("$ audiencekit")]
    assert [command[0] for command in commands] == ["reach", "reach", "reach", "issues"]
    for command in commands:
        main(command)
        again = capsys.readouterr().out
        assert again.strip()
        assert again in printed


def test_the_demo_holds_back_nothing_that_a_command_says_while_it_works(tmp_path, capsys):
    seen = []

    def run(*words):
        print("Compiling", file=sys.stderr)
        seen.append(capsys.readouterr().err)

    run_demo(tmp_path, run)
    assert set(seen) == {"Compiling\n"}


def test_the_demo_leaves_an_edited_template_alone(tmp_path, capsys):
    (tmp_path / "panel.csv").write_text("my own data")
    with pytest.raises(SystemExit, match="2"):
        main(["demo", str(tmp_path)])
    assert "left alone" in capsys.readouterr().err
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("panel.csv", "my own data")]
