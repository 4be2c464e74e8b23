import subprocess
import sys
from typing import get_args
from zipfile import ZipFile

import polars as pl
import pytest
from panels import CENSUS, ONLINE, PANEL, assert_same, fit

import audiencekit as ak
from audiencekit.cli import issues as issues_command
from audiencekit.cli import reach as reach_command
from audiencekit.cli.options import deliver
from audiencekit.reach.present import tables as reach_tables
from audiencekit.readership.present import tables as readership_tables

FORMATS = [".csv", ".parquet", ".html", ".xlsx"]


@pytest.fixture
def saved(tmp_path):
    def table(result, **options):
        ak.save(result, tmp_path / "out.parquet", **options)
        return pl.read_parquet(tmp_path / "out.parquet")

    return table


def test_a_file_of_one_table_is_that_table(saved, logged, campaigns, issues, study):
    targets = ["young: age=under 25", "old: age=over 54"]
    schedule = issues.table().select("title", "issue_date").head(2)
    for found, expected in (
        (saved(logged, breakdowns=["age"]), logged.table("age")),
        (saved(logged, breakdowns=[["age", "gender"]]), logged.table(["age", "gender"])),
        (saved(logged, table="frequency", up_to=3), logged.frequency(up_to=3)),
        (saved(logged, table="difference", targets=targets), logged.difference(*targets)),
        (saved(campaigns, breakdowns="age")[:-1], campaigns.table("age")[:-1]),
        (saved(issues, table="pace-test"), issues.pace_test()),
        (saved(issues, schedule=schedule, schedule_by="week"), issues.schedule(schedule, by="week")),
        (saved(study, table="replicates"), study.replicates()),
    ):
        assert_same(found, expected)


@pytest.mark.parametrize("extension", [".csv", ".html", ".xlsx"])
def test_a_failed_campaigns_refusal_is_told_to_the_analyst_and_never_saved(tmp_path, capsys, extension):
    panel = PANEL.with_columns(tv_good="tv", online_good="online", tv_bad=pl.lit("ID-SECRET"), online_bad="online")
    result = ak.campaign_reach(panel, tv="tv_*", online="online_*", demographics="age", intervals=False)
    assert "ID-SECRET" in result.failures["bad"]
    deliver(result, path := tmp_path / f"report{extension}")
    assert "ID-SECRET" in capsys.readouterr().err.replace("\n  ", "")
    parts = (
        [ZipFile(path).read(name) for name in ZipFile(path).namelist()] if extension == ".xlsx" else [path.read_bytes()]
    )
    assert b"could not be estimated" in b"".join(parts)
    assert b"SECRET" not in b"".join(parts)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.csv", {"table": "checks", "breakdowns": ["age"]}, 'the table "checks". Leave out --by'),
        ("out.csv", {"table": "gain", "targets": "age=25-34"}, 'the table "gain". Leave out --target'),
        ("out.csv", {"up_to": 3}, "Leave out --up-to, or ask for the table frequency"),
        ("out.html", {"up_to": 3}, "up_to does not apply to this report"),
    ],
)
def test_an_option_with_nothing_to_act_on_is_refused(tmp_path, bare, name, options, message):
    with pytest.raises(ak.InputError, match=message):
        ak.save(bare, tmp_path / name, **options)


def test_several_breakdowns_are_stacked(saved, logged):
    table = saved(logged, breakdowns=["age", "gender"])
    assert table.columns[:4] == ["breakdown", "age", "gender", "population"]
    assert_same(table.filter(breakdown="gender").drop("breakdown", "age"), logged.table("gender"))


def test_python_can_save_every_table_that_the_command_can():
    assert set(get_args(reach_command.TableName)) == set(reach_tables.TABLES)
    assert set(get_args(issues_command.TableName)) == set(readership_tables.TABLES)


@pytest.mark.parametrize("name", ["panel.csv", "online.parquet", "census.csv"])
def test_no_input_is_overwritten_from_python(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    PANEL.write_csv("panel.csv"), ONLINE.write_parquet("online.parquet"), CENSUS.write_csv("census.csv")
    result, before = fit("panel.csv", "online.parquet", census="census.csv"), (tmp_path / name).read_bytes()
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(ak.InputError, match="would overwrite the input"):
        ak.save(result, tmp_path / name)
    assert (tmp_path / name).read_bytes() == before


def test_a_report_names_its_files_but_not_their_folder(tmp_path, readings):
    readings.filter(title="=1+1").write_csv(tmp_path / "readings.csv")
    ak.save(ak.issue_audiences(ak.Source(tmp_path / "readings.csv", decimal="point")), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "readings.csv, 126 rows, decimal point" in page
    assert "index by issue" in page
    assert tmp_path.name not in page


def test_the_same_result_gives_the_same_page(tmp_path, study):
    for name in ("one.html", "two.html"):
        ak.save(study, tmp_path / name)
    assert (tmp_path / "one.html").read_bytes() == (tmp_path / "two.html").read_bytes()


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"breakdowns": ["agee"]}, 'Did you mean "age"'),
        ({"table": "frequncy"}, 'Did you mean "frequency"'),
        ({"table": "cost"}, "Cost needs what was spent"),
        ({"schedule": "schedule.csv"}, "schedule does not apply"),
    ],
)
def test_a_refusal_leaves_the_old_file_as_it_was(tmp_path, bare, extension, options, message):
    (path := tmp_path / f"report{extension}").write_text("old")
    with pytest.raises(ak.InputError, match=message):
        ak.save(bare, path, **options)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_an_unknown_format_or_a_bare_frame_is_refused(tmp_path, bare):
    with pytest.raises(ak.InputError, match="no known format"):
        ak.save(bare, tmp_path / "report.pdf")
    with pytest.raises(ak.InputError, match="Give the result itself"):
        ak.save(bare.table(), tmp_path / "table.csv")


@pytest.mark.parametrize("extension", FORMATS)
def test_a_plan_and_a_survey_size_save_in_every_format(tmp_path, extension):
    for result in (ak.plan_panels(tv=0.6, online=0.1, panel_size=500), ak.survey_size(0.05, relative_error=0.1)):
        (path := tmp_path / f"result{extension}").unlink(missing_ok=True)
        ak.save(result, path)
        assert path.stat().st_size > 50


def test_printing_and_csv_load_nothing_that_only_reports_need(tmp_path):
    PANEL.write_csv(tmp_path / "panel.csv")
    script = """if True:
        import sys
        from audiencekit.cli import main
        words = ["reach", "panel.csv", "--demographics", "age", "--by", "age"]
        main(words), main([*words, "--output", "out.csv"])
        sys.exit(" ".join({"matplotlib", "jinja2", "numba", "xlsxwriter"} & set(sys.modules)) or 0)
    """
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
