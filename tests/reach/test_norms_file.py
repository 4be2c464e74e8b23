import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from past_campaigns import names, one, panels, run
from polars.testing import assert_frame_equal

import audiencekit as ak
from audiencekit.cli import main

STORED = Path(__file__).parent / "data" / "norms_format_1.json"  # never to be rewritten: users keep such files
DATA = panels([0.7] * 7 + [0.2])
FIGURES = pl.DataFrame({"campaign": names(6), "category": ["Cars"] * 5 + ["Café"], "online_spend": 5e5})
COMMAND = ["reach", "panel.csv", "source.csv", "--demographics", "age,gender", "--ordered", "age"]
COLUMNS = ["--tv", "tv_*", "--online", "online_*"]


@pytest.fixture(scope="module")
def past():
    return run(DATA, names(6), figures=FIGURES, intervals=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_saved_norms_give_the_same_figures(past):
    ak.save(norms := past.norms(), "norms.json")
    assert ak.Norms.read("norms.json").history == norms.history
    assert_frame_equal(*(one(DATA, "c06", norms=each).table("age") for each in (norms, "norms.json")), check_exact=True)


def test_a_file_of_format_1_opens_whole_and_still_informs():
    stored, norms = json.loads(STORED.read_text(encoding="utf-8")), ak.Norms.read(STORED)
    again = json.loads(norms.to_json())
    assert all(again[key] == stored[key] for key in ("media", "sources", "demographics", "campaigns"))
    assert norms.priors()["ratio"][0] == pytest.approx(0.7, rel=0.1)
    assert (
        one(DATA, "c06", norms=norms, category="Cars", online_spend=1.0).yardstick()["campaigns"].to_list() == [5] * 3
    )
    assert "count twice" in one(DATA, "c00", norms=norms).record.adjustments[-1]


def test_a_file_can_be_made_without_names_and_holds_nothing_of_a_tiny_group():
    rare = pl.when(pl.int_range(pl.len()) < 2).then(pl.lit("x")).otherwise("gender").alias("gender")
    text = run([frame.with_columns(rare) for frame in DATA], names(4), intervals=False).norms(names=False).to_json()
    campaigns = json.loads(text)["campaigns"]
    assert [set(each) for each in campaigns] == [{"measurements"}] * 4
    assert '"c0' not in text
    assert {each["measurements"][0]["patterns"]["gender"]["estimates"][2] for each in campaigns} == {0}


def test_names_with_json_in_them_stay_text():
    name = 'a [\n "b" }, \\ ]'
    text = run(DATA, names(2), category=name, intervals=False).norms().to_json()
    assert json.loads(text)["campaigns"][0]["category"] == name


def test_a_file_that_an_editor_saved_again_still_opens():
    Path("edited.json").write_text(STORED.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert ak.Norms.read("edited.json").history == ak.Norms.read(STORED).history


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:900], "not a whole file of norms"),
        (lambda text: "[1, 2]", "not a whole file of norms"),
        (lambda text: '{"a": 1}', "not a file of norms"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "format version 2"),
        (lambda text: text.replace('"standard_error": ', '"standard_error": -', 1), r"damaged.*standard_error"),
        (lambda text: text.replace('"18-29", ', "", 1), "pattern by age does not match"),
    ],
)
def test_a_damaged_file_is_refused(change, message):
    Path("bad.json").write_text(change(STORED.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(ak.InputError, match=message):
        one(DATA, "c06", norms="bad.json")


def test_only_norms_are_saved_as_json_and_only_whole(past):
    with pytest.raises(ak.InputError, match="Only the norms"):
        ak.save(past, "fits.json")
    with pytest.raises(ak.InputError, match="table does not apply"):
        ak.save(past.norms(), "norms.json", table="priors")
    assert not list(Path().iterdir())


def test_reports_show_the_yardstick_and_an_escape_only_with_norms(past):
    fits = run(DATA, names(6, 8), norms=past.norms())
    for result in (fits, fits["c07"], run(DATA, "c07", media=["tv_*", "online_*"], norms=past.norms())["c07"]):
        ak.save(result, "report.html")
        page = Path("report.html").read_text(encoding="utf-8")
        assert "Beside past campaigns" in page
        assert "escaped" in page
    ak.save(fits, "report.xlsx")
    assert openpyxl.load_workbook("report.xlsx")["Yardstick"].max_row >= 5
    assert "Norms from 6 campaigns" in repr(past.norms())
    ak.save(one(DATA, "c06"), "plain.html")
    assert "past campaigns" not in Path("plain.html").read_text(encoding="utf-8")


def test_the_command_makes_and_uses_norms_as_python_does(past, capsys):
    for name, frame in zip(("panel", "source", "figures"), (*DATA, FIGURES), strict=True):
        frame.write_csv(f"{name}.csv")
    chosen = [word for name in names(6) for word in ("--campaign", name)]
    main([*COMMAND, *COLUMNS, *chosen, "--figures", "figures.csv", "--no-names", "--output", "norms.json"])
    assert_frame_equal(ak.Norms.read("norms.json").table(), past.norms().table())
    assert '"name"' not in Path("norms.json").read_text(encoding="utf-8")

    Path("new.toml").write_text('[reach]\nnorms = "norms.json"\ncategory = "Cars"\ncampaign = ["c06"]\n')
    main([*COMMAND, *COLUMNS, "--config", "new.toml", "--table", "yardstick", "--output", "out.parquet"])
    assert_frame_equal(
        pl.read_parquet("out.parquet"), one(DATA, "c06", norms=past.norms(), category="Cars").yardstick()
    )

    for words, message in (
        (["--norms", "norms.json", "--output", "norms.json"], "would overwrite the input"),
        (["--no-names"], "applies only when norms are made"),
        (["--campaign", "c00", "--output", "one.json"], "2 campaigns or more"),
        (["--campaign", "c00", "--table", "yardstick"], "needs past campaigns"),
    ):
        with pytest.raises(SystemExit):
            main([*COMMAND, *COLUMNS, *words])
        assert message in capsys.readouterr().err
