import datetime as dt
import re

import polars as pl
import pytest
from panels import PANEL, log_of, roster_of
from rich.cells import cell_len

import audiencekit as ak
from audiencekit.cli.options import deliver
from audiencekit.display.styles import Style, in_words, writer
from audiencekit.reach.present import tables as reach_tables
from audiencekit.reach.present.study import ranking
from audiencekit.readership.present import tables as readership_tables
from audiencekit.render.text import as_text
from audiencekit.report.view import View


@pytest.fixture
def printed(capsys):
    """What the command prints, which must fit 80 columns and hold no control character."""

    def text(result, *breakdowns, view=None, **options):
        deliver(result, None, view or View.checked(breakdowns, **options))
        whole = "".join(capsys.readouterr())
        assert max(map(cell_len, whole.splitlines())) <= 80
        assert not re.search(r"[\x00-\x09\x0b-\x1f]|\b(None|nan|null)\b", whole)
        return whole

    return text


def breakdowns(table, by):
    return [by] if "breakdowns" in reach_tables.TABLES[table].takes else []


def test_the_printout_has_the_finding_each_group_the_verdicts_and_the_notes(printed, logged):
    text = printed(logged, "age")
    assert text.startswith(f"Online added {100 * logged.table()['incremental'][0]:.1f} points of reach among")
    for row in logged.table("age").iter_rows(named=True):
        interval = f"{100 * row['incremental_low']:.1f}-{100 * row['incremental_high']:.1f}"
        assert re.search(rf"\n{row['age']} +{row['incremental']:.1%} +\({interval}\).* {row['panelists']}", text)
    flowing = " ".join(text.split())
    assert all(said in flowing for said in (*logged.diagnostics.checks["verdict"], *logged.record.adjustments))
    assert "Per point" in text


@pytest.mark.parametrize("table", [name for name in reach_tables.TABLES if name not in ("difference", "yardstick")])
def test_every_reach_table_prints(printed, logged, bare, table):
    result = bare if table in ("segments", "cross-validation") else logged
    assert re.search(r"\d\.\d", printed(result, *breakdowns(table, "age"), table=table).split("\n\n", 1)[1])


@pytest.mark.parametrize("table", ["reach", "frequency", "checks", "gain"])
def test_many_campaigns_print_with_their_failures(printed, campaigns, table):
    text = printed(campaigns, *breakdowns(table, "gender"), table=table)
    assert re.search(r"\nb +\S", text)
    assert 'Campaign "c" failed' in text


@pytest.mark.parametrize("table", readership_tables.TABLES)
def test_every_readership_table_prints(printed, issues, table):
    has_rows = len(readership_tables.TABLES[table].frame(issues)) > 0
    assert ("Élle 日本" in printed(issues, table=table)) == has_rows


@pytest.mark.parametrize("by", ["insertion", "title", "total", "week"])
def test_a_schedule_prints_as_gross(printed, issues, by):
    schedule = issues.table().select("title", "issue_date", cost=5000).head(2)
    assert "cannot give net reach" in " ".join(printed(issues, view=View(schedule=schedule, schedule_by=by)).split())


def test_every_printout_and_report_names_the_window(printed, tmp_path, capsys):
    log = log_of(PANEL)
    start, end = log["date"].min() + dt.timedelta(3), log["date"].max() + dt.timedelta(40)
    said = f"{start.day} {start:%b %Y} to {end.day} {end:%b %Y}"
    options = {"demographics": "age", "window": (start, end), "intervals": False}
    one = ak.incremental_reach(ak.Logged(roster_of(PANEL), log), **options)
    many = ak.campaign_reach(ak.Logged(roster_of(PANEL), log.with_columns(campaign=pl.lit("a"))), **options)
    for result in (one, many):
        deliver(result, tmp_path / "table.csv")
        texts = [capsys.readouterr().err, repr(result), printed(result), printed(result, table="frequency")]
        assert all(said in " ".join(text.split()) for text in texts)
    ak.save(many, tmp_path / "report.html")
    assert said in (tmp_path / "report.html").read_text("utf-8")


def test_frequency_comes_with_its_definitions(printed, logged):
    assert "Gain at k+: Net reach at k+ less TV reach" in printed(logged, table="frequency")


def test_a_difference_names_its_two_sides(printed, logged):
    targets = ["young: age=under 25", "old: age=over 54"]
    text, gap = printed(logged, targets=targets, difference=True), logged.difference(*targets)["difference"][0]
    assert "young less old" in text
    assert float(re.search(r"online only\) +(\S+)", text)[1]) == pytest.approx(100 * gap, abs=0.05)


def test_without_a_census_there_are_no_people_or_impressions(printed):
    result = ak.incremental_reach(PANEL, demographics="age", tv_spend=1e5)
    text = printed(result, "age") + printed(result, table="delivery") + result._repr_html_()
    assert not re.search(r"about [\d,.]+( million)? people|People(  |\n|<)|Impressions  |Per 1,000", text)
    assert "GRPs  " in text


def test_levels_print_as_typed_and_deir_shows_its_working(printed, bare, awkward):
    text = printed(bare, "<b>$kind$")
    assert all(f"\n{level} " in text for level in awkward)
    assert re.search(rf"D0 +D2 +D3\n[- ]+\n *{bare.weights['D0']:.2f}", text)


def test_control_characters_are_spelt_out(printed):
    panel = PANEL.with_columns(pl.col("gender").replace("male", "m\x1b[31m\u202e"))
    assert r"m\x1b[31m\u202e" in printed(ak.incremental_reach(panel, demographics="gender"), "gender")


def test_results_show_compactly_in_a_terminal_and_a_notebook(logged, campaigns, issues, study):
    for result in (logged, campaigns, issues, study, ak.plan_panels(tv=0.6, online=0.1, panel_size=500)):
        assert 5 < len(repr(result).splitlines()) < 30
        assert "<table>" in result._repr_html_()
    assert "<script>" not in issues._repr_html_()
    assert "$x^$" not in issues._repr_html_()


@pytest.mark.parametrize(
    ("style", "values", "expected"),
    [
        (Style.SHARE, [0.0349, 0.6787], ["3.5%", "67.9%"]),
        (Style.SHARE, [0.0027, 0.0349], ["0.27%", "3.49%"]),
        (Style.SHARE, [0.00031], ["0.031%"]),
        (Style.POINTS, [-0.0013, 0.2, -1e-9], ["-0.13", "+20.00", "0.00"]),
        (Style.PEOPLE, [8_934_567, 148_400_000], ["8.93m", "148m"]),
        (Style.PEOPLE, [12_345, 8_934_567, 0], ["12,300", "8,930,000", "0"]),
        (Style.MONEY, [53.072, 1256.05], ["53.07", "1,256.05"]),
        (Style.P_VALUE, [1e-290, 0.001, 0.2], ["<0.001", "0.001", "0.200"]),
    ],
)
def test_figures_keep_the_digits_that_matter(style, values, expected):
    assert list(map(writer(style, values), values)) == expected


def test_people_are_rounded_in_sentences():
    assert [in_words(n) for n in (8_930_000, 9_020_000, 999_000, 754_321, 0)] == [
        *("8.9 million", "9.0 million", "1.0 million", "750,000", "0")
    ]


def test_figures_that_ignore_the_official_tv_reach_say_so(printed):
    result = ak.incremental_reach(PANEL, demographics="age", tv_reach=0.7, method="deir", intervals=False)
    assert "keep the panel's own reach" in " ".join(printed(result, table="compare").split())
    assert "before the estimate was matched" in " ".join(printed(result, table="segments").split())


def test_the_official_tv_reach_has_no_interval(printed):
    result = ak.incremental_reach(PANEL, demographics="age", tv_reach=0.6)
    assert "(60.0-60.0)" not in printed(result) + printed(result, table="frequency")


def test_one_panel_is_not_said_to_be_pooled(printed, bare):
    assert "pooled" not in printed(bare, table="compare").lower()


def test_a_medium_without_counts_is_said_to_be_left_out(printed):
    result = ak.incremental_reach(PANEL.with_columns(pl.col("online").clip(0, 1)), demographics="age")
    assert "Online is left out" in printed(result, table="frequency")


def test_costs_by_group_name_the_group_and_repeat_its_flag(printed):
    result = ak.incremental_reach(PANEL.head(100), demographics="age", online_spend=1000)
    text = printed(result, "age", table="cost")
    for age, flag in result.table("age").select("age", "flag").rows():
        assert re.search(rf"\n{age} +Incremental +1,000 .*\[\d\]", text)
        assert f"Treat with care ({flag})" in text


def test_a_spend_given_in_millions_keeps_two_figures():
    assert [in_words(amount) for amount in (0.234, 3.14, 314, 314_159)] == ["0.23", "3.1", "310", "310,000"]


def test_a_study_does_not_crown_a_method_on_a_gap_within_its_noise():
    def said(noise, by_group):
        figures = {"relative_rmse": [0.84, 0.85], "relative_rmse_error": noise, "group_relative_rmse": by_group}
        table = pl.DataFrame({"campaign": "spring", "method": ["deir", "bayes"], **figures})
        return as_text(ranking(table))

    assert "could be chance. By group, Bayesian model" in said(0.03, [0.4, 0.3])
    assert "chance" not in said(0.001, [0.3, 0.4])
    assert "By group," not in said(0.001, [0.3, 0.4])
