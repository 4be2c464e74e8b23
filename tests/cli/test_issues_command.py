import datetime as dt
from typing import get_args

import polars as pl
import pytest
from numpy.testing import assert_allclose

import audiencekit as ak
from audiencekit.cli.app import main
from audiencekit.cli.issues import TableName
from audiencekit.demo.magazines import magazine_files

FILES = {name: frame.filter(title="Synthetic Fortnightly") for name, frame in magazine_files(0).items()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in FILES.items():
        frame.write_csv(name)


@pytest.fixture(scope="module")
def result():
    return ak.issue_audiences(FILES["readings.csv"], FILES["currency.csv"])


def saved(*words):
    main(["issues", "readings.csv", "--currency", "currency.csv", *words, "--output", "out.parquet"])
    return pl.read_parquet("out.parquet")


@pytest.mark.parametrize("name", get_args(TableName))
def test_every_table_is_the_librarys(result, name):
    others = {"issues": result.table, "course-standouts": lambda: result.standouts("course")}
    assert saved("--table", name).equals((others.get(name) or getattr(result, name.replace("-", "_")))())


def test_a_schedule_says_that_it_is_gross(result, capsys):
    pl.DataFrame({"week": [1, 2], "share": ["60%", "100%"]}).write_csv("curve.csv")
    weeks = saved("--schedule", "schedule.csv", "--schedule-by", "week", "--curve", "curve.csv")
    assert weeks.equals(result.schedule("schedule.csv", by="week", curve=[0.6, 1]))
    main(["issues", "readings.csv", "--currency", "currency.csv", "--schedule", "schedule.csv"])
    assert "net reach" in " ".join("".join(capsys.readouterr()).split())


def test_a_weekly_run_from_a_config_file(tmp_path):
    settings = 'final-week = "Synthetic Fortnightly=8"\nbase = [2025-01-01, 2025-06-30]\n'
    (tmp_path / "weekly.toml").write_text(settings)
    first = saved("--config", "weekly.toml")
    assert first["final_week", "base_end"].row(0) == (8, dt.date(2025, 6, 23))
    first.write_csv("last.csv")
    assert saved("--config", "weekly.toml", "--previous", "last.csv").equals(first)
    assert saved("--previous", "last.csv", "--restate").equals(first)


def test_waves_are_reduced_first():
    answers = [
        (f"{week}-{person}", dt.date(2025, 1, 6) + dt.timedelta(weeks=week), person % 2, issue, int(person < readers))
        for week in range(3)
        for person in range(40)
        for issue, readers in [(dt.date(2025, 1, 6), 10), (dt.date(2025, 1, 13), 30)]
        if 0 <= week - (issue.day == 13) < 2
    ]
    waves = pl.DataFrame(answers, ["respondent", "date", "gender", "issue_date", "read"], orient="row")
    waves.with_columns(title=pl.lit("Weekly"), screened_in=1).write_csv("waves.csv")
    main("issues waves.csv --waves --by gender --weight none --method raw --output out.csv".split())  # noqa: SIM905
    assert_allclose(pl.read_csv("out.csv")["index"], [50, 150] * 3)


@pytest.mark.parametrize(
    "words",
    [
        ["--by", "gender"],
        ["--final-week", "soon"],
        ["--schedule-by", "week"],
        ["--restate"],
        ["--schedule", "schedule.csv"],
    ],
)
def test_an_option_that_cannot_apply_is_refused(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["issues", "readings.csv", *words])
    assert capsys.readouterr().err.startswith("audiencekit: ")


def test_survey_size():
    main(["survey-size", "--share", "0.5%", "--sample-size", "20000", "--output", "size.csv"])
    assert pl.read_csv("size.csv")["annual_sample"][0] == 130_000


def test_a_title_is_renamed_restated_and_closed_from_a_config_file(tmp_path):
    first = saved()
    first.write_csv("last.csv")
    day = first["issue_date"][3]
    corrected = pl.col("read") * (1 + 0.3 * (pl.col("issue_date") == day))
    FILES["readings.csv"].with_columns(corrected, title=pl.lit("Renamed")).write_csv("readings.csv")
    settings = f'renamed = ["Synthetic Fortnightly=Renamed"]\nrestate-only = ["Renamed={day}"]\nclosed = ["Renamed"]\n'
    (tmp_path / "weekly.toml").write_text(settings)
    changes = saved("--config", "weekly.toml", "--previous", "last.csv", "--table", "changes")
    assert set(changes["change"]) == {"restated", "now final"}
    assert set(changes.filter(change="restated")["issue_date"]) == {day}
