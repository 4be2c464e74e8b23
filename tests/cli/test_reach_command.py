import subprocess
import sys

import polars as pl
import pytest
from panels import CENSUS, DEMOGRAPHICS, ONLINE, PANEL, assert_same, fit, log_of, roster_of

from audiencekit.cli import main

COMMAND = ["reach", "panel.csv", "online.csv", "--demographics", "age,gender,region", "--census", "census.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, frame in {"panel": PANEL, "online": ONLINE, "census": CENSUS}.items():
        frame.write_csv(f"{name}.csv")
    return tmp_path


def saved(*words):
    main([*words, "--output", "out.parquet"])
    return pl.read_parquet("out.parquet")


def refusal(capsys, *words):
    with pytest.raises(SystemExit) as stop:
        main(list(words))
    printed = capsys.readouterr()
    assert (stop.value.code, printed.out) == (2, "")
    return printed.err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("--by age", lambda: fit().table("age")),
        (
            "--by age,gender --weight weight --household household --seed 3",
            lambda: fit(weight="weight", household="household", seed=3).table(["age", "gender"]),
        ),
        (
            "--method deir --no-intervals --ordered age",
            lambda: fit(method="deir", intervals=False, ordered="age").table(),
        ),
        (
            "--order region=west,NA,east --by region",
            lambda: fit(ordered={"region": ["west", "NA", "east"]}).table("region"),
        ),
        ("--tv-reach 70% --target women:gender=female", lambda: fit(tv_reach=0.7).table(targets="women:gender=female")),
        (
            "--target gender=male --target gender=female --difference",
            lambda: fit().difference("gender=male", "gender=female"),
        ),
        ("--compare --no-intervals", lambda: fit(intervals=False).compare()),
        ("--table frequency --up-to 3", lambda: fit().frequency(up_to=3)),
        ("--table cost --tv-spend 1000", lambda: fit(tv_spend=1000).cost()),
        ("--table checks", lambda: fit().diagnostics.checks),
    ],
)
def test_the_command_gives_what_python_gives(words, expected):
    assert_same(saved(*COMMAND, *words.split()), expected())


def test_several_breakdowns_are_stacked():
    table = saved(*COMMAND, "--by", "age", "--by", "gender")
    assert table.columns[:3] == ["breakdown", "age", "gender"]
    assert_same(table.filter(breakdown="gender").drop("breakdown", "age"), fit().table("gender"))


def test_one_campaign_of_a_pattern_takes_its_own_figures():
    PANEL.rename({"tv": "tv_a", "online": "online_a"}).with_columns(tv_b=1, online_b=0).write_csv("panel.csv")
    ONLINE.rename({"online": "online_a"}).write_csv("online.csv")
    words = ["--tv", "tv_*", "--online", "online_*", "--campaign", "a", "--tv-reach", "70%"]
    assert_same(saved(*COMMAND, *words), fit(tv_reach=0.7).table())


def test_a_config_file_takes_breakdowns_and_orders_as_python_does(folder):
    (folder / "weekly.toml").write_text('by = [["age", "region"]]\norder = {region = ["west", "NA", "east"]}\n')
    expected = fit(ordered={"region": ["west", "NA", "east"]}).table(["age", "region"])
    assert_same(saved(*COMMAND, "--config", "weekly.toml"), expected)


def test_logs_counts_and_margins():
    roster_of(PANEL).write_csv("roster.csv")
    log_of(PANEL).write_csv("log.csv")
    ONLINE.group_by(DEMOGRAPHICS).agg(people=pl.len(), reached=(pl.col("online") > 0).sum()).write_csv("cells.csv")
    found = saved("reach", "roster.csv", "cells.csv", "--counted", "--log", "log.csv", *COMMAND[3:])
    assert_same(found, fit(online_panel=ONLINE.drop("weight")).table())
    CENSUS.group_by("age").agg(pl.col("population").sum()).write_csv("ages.csv")
    raked = saved(*COMMAND[:5], "--margins", "ages.csv", "--by", "age")
    assert raked["population"].to_list() == pytest.approx(fit().table("age")["population"])


def test_columns_and_units_are_answered_on_the_command_line_or_in_a_file(folder, capsys):
    PANEL.rename({"weight": "Final Wt"}).write_csv("panel.csv")
    ONLINE.rename({"weight": "web_weight"}).write_csv("online.csv")
    CENSUS.with_columns(pl.col("population") / 1000).write_csv("census.csv")
    answers = ["--column", "weight=Final Wt", "--column", "weight=web_weight", "--units", "thousands"]
    for given, asked in ((0, '--column weight="Final Wt"'), (4, "--units thousands")):
        assert asked in refusal(capsys, *COMMAND, *answers[:given])
    assert_same(saved(*COMMAND, *answers), fit().table())
    (folder / "weekly.toml").write_text(
        'units = "thousands"\ncolumn = {weight = "Final Wt", "online.csv:weight" = "none"}'
    )
    assert_same(saved(*COMMAND, "--config", "weekly.toml"), fit(online_panel=ONLINE.drop("weight")).table())
    assert_same(saved(*COMMAND, *answers[4:], "--weight", "none"), fit(weight=False).table())


def test_a_lone_campaign_takes_a_table_of_figures(capsys):
    pl.DataFrame({"Campaign Name": ["online"], "TV cost": [1000]}).write_csv("figures.csv")
    words = [*COMMAND, "--figures", "figures.csv", "--table", "cost", "--column", "campaign=Campaign Name"]
    assert "--column tv_spend" in refusal(capsys, *words)
    assert_same(saved(*words, "--column", "tv_spend=TV cost"), fit(tv_spend=1000).cost())


def test_one_workbook_can_hold_every_table():
    import xlsxwriter

    with xlsxwriter.Workbook("book.xlsx") as book:
        for name, frame in {"Panel": PANEL, "Web": ONLINE, "Census": CENSUS}.items():
            frame.write_excel(book, name)
    words = ["reach", "book.xlsx#Panel", "book.xlsx#Web", *COMMAND[3:5], "--census", "book.xlsx#Census"]
    assert_same(saved(*words), fit().table())


@pytest.mark.parametrize("heading", ["", "[reach]\n"])
def test_a_config_file_holds_the_options_and_the_command_line_overrides_it(folder, heading):
    keys = 'panel = "panel.csv"\nonline_panel = "online.csv"\ndemographics = ["age", "gender", "region"]\n'
    keys += 'census = "census.csv"\ntv-reach = 0.7\nby = ["age"]\nintervals = false\n'
    (folder / "weekly.toml").write_text(heading + keys, encoding="utf-8-sig")
    expected = fit(tv_reach=0.7, intervals=False)
    assert_same(saved("reach", "--config", "weekly.toml"), expected.table("age"))
    assert_same(saved("reach", "--config", "weekly.toml", "--by", "gender"), expected.table("gender"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('wieght = "weight"', "wieght"),
        ('currency = "currency.csv"', "currency"),
        ("plan = 1", "plan"),
        ("[raech]\nseed = 1", 'Did you mean "reach"'),
        ('seed = "soon"', "soon"),
        ("weight-cap = 5", "--margins"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_misspelt_or_inapplicable_key_is_an_error(folder, capsys, text, message):
    (folder / "weekly.toml").write_text(text)
    assert message in refusal(capsys, *COMMAND, "--config", "weekly.toml")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--tv tvv --output out.csv", 'panel.csv has no column "tvv". Did you mean "tv"?'),
        ("--by agee --output out.csv", 'Did you mean "age"'),
        ("--output census.csv", "would overwrite"),
        ("--output ./panel.csv", "would overwrite"),
        ("--output out.doc", "format"),
        ("--output nowhere/out.csv", "folder"),
        ("--method nonsense", "nonsense"),
        ("--colour red", "--colour"),
        ("--data-sets D1", "--method deir"),
        ("--table segments", "deir"),
        ("--difference", "two"),
        ("--column campaign=Flight", "fits no file"),
        ("--column weight=wieght", "fits no file"),
        ("--column weight", "a role and a heading"),
        ("--sheet Panel", "workbook"),
        ("--ignore radio", "--log"),
        ("--campaign a --campaign b", "one campaign"),
    ],
)
def test_a_refusal_is_one_message_with_status_2_and_no_output(folder, capsys, words, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert message in refusal(capsys, *COMMAND, *words.split())
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def loaded_by(code):
    program = f"import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); {code}"
    return set(
        subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stderr.split()
    )


@pytest.mark.parametrize("words", [None, ["--help"], ["reach", "--help"], ["issues", "--help"]])
def test_help_and_import_load_no_numerical_library(words):
    code = "import audiencekit" if words is None else f"from audiencekit.cli import main; main({words})"
    assert not loaded_by(code) & {"numpy", "scipy", "polars", "numba", "narwhals", "matplotlib"}


def test_the_default_estimate_loads_no_library_that_it_can_do_without():
    loaded = loaded_by(f"from audiencekit.cli import main; main({COMMAND})")
    assert not loaded & {"numba", "matplotlib", "pandas", "scipy"}


def test_a_file_whose_name_starts_with_a_hyphen_can_follow_two_hyphens(capsys):
    assert 'no file "-x.csv"' in refusal(capsys, "reach", "--demographics", "age", "--campaign", "", "--", "-x.csv")
