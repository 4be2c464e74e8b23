"""A method and a table are each one object, which need no change to the package's own files."""

import openpyxl
import polars as pl
import pytest
from panels import fit

import audiencekit as ak
from audiencekit.cli.options import deliver
from audiencekit.display.charts import BLUE, Bars, Series
from audiencekit.display.styles import Style
from audiencekit.reach.methods import METHODS
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.method import Method
from audiencekit.reach.present.table import GROUPED, ReachTable
from audiencekit.reach.present.tables import TABLES
from audiencekit.reach.present.wording import column
from audiencekit.readership.present.tables import TABLES as READERSHIP_TABLES
from audiencekit.report.view import NamedTable, View


class Flat(Method):
    name, title = "flat", "One level for all"
    description = "Every cell is given the whole panel's shares."
    assumption = "that demographics do not matter"

    def estimate(self, data, *, intervals, seed):
        weight = data.panel_counts.weight
        return Estimate(weight.sum(0) / weight.sum() + 0 * weight)


MISSED = ReachTable(
    "missed",
    "Those whom no medium reached",
    [column("missed", "Never reached", Style.SHARE)],
    compute=lambda fit, by, targets: fit.table(by, targets=targets).select(*by, missed=1 - pl.col("net")),
    takes=GROUPED,
    title="Left out",
    charts=lambda fit, frame, view: [Bars("The unreached", ["All"], [Series.of("", frame, "missed", BLUE)])],
)


@pytest.fixture
def extended(monkeypatch):
    monkeypatch.setitem(METHODS, "flat", Flat())
    monkeypatch.setitem(TABLES, "missed", MISSED)


def test_a_method_and_a_table_from_outside_are_both_in_a_report(extended, tmp_path, capsys):
    result = fit(method="flat", intervals=False)
    missed = 1 - result.table()["net"][0]
    for name in ("report.html", "report.xlsx"):
        ak.save(result, tmp_path / name, table="compare")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ">One level for all</td>" in page
    assert ">One level for all</text>" in page
    assert all(text in page for text in (Flat.assumption, "Every cell is given", "<h2>Left out</h2>", "The unreached"))
    assert f"<td>{missed:.1%}</td>" in page
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert (book["Missed"]["A2"].value, book["Missed"]["A2"].number_format) == (pytest.approx(missed), "0.00%")
    deliver(result, None, View("missed", (("age",),)))
    assert capsys.readouterr().out.count(f"{missed:.1%}") == len(result.table("age"))


def test_a_method_that_is_given_and_not_listed_goes_by_its_title(capsys):
    deliver(fit(method=Flat(), intervals=False), None, View("compare"))
    assert "\nOne level for all " in capsys.readouterr().out


def test_a_readership_table_from_outside_is_in_a_report(monkeypatch, issues, tmp_path):
    latest = NamedTable("latest", "Each title's last issue", compute=lambda result: result.table().tail(1))
    monkeypatch.setitem(READERSHIP_TABLES, "latest", latest)
    ak.save(issues, tmp_path / "report.html")
    assert "<h2>Latest</h2>" in (tmp_path / "report.html").read_text("utf-8")
