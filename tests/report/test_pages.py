import os
import re
import shutil

import polars as pl
import pytest
from panels import PANEL, fit
from PIL import Image
from playwright.sync_api import sync_playwright
from shown_figures import assert_shows

import audiencekit as ak

READ_TABLE = "table => [...table.rows].map(row => [...row.cells].map(cell => cell.textContent))"
# The text of every chart that leaves its figure, or runs into other text.
MISPLACED = """() => [...document.querySelectorAll("figure")].flatMap(figure => {
  const frame = figure.getBoundingClientRect();
  const texts = [...figure.querySelectorAll("text")].map(text => [text.textContent, text.getBoundingClientRect()]);
  const outside = a => a.left < frame.left - 2 || a.right > frame.right + 2 || a.bottom > frame.bottom + 2;
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
  return texts.filter(([, a]) => outside(a) || texts.some(([, b]) => a !== b && meet(a, b))).map(([text]) => text);
})"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def opened(browser, tmp_path):
    """Saves a result and opens it. Any request, console message, error or dialog fails the test."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error))
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))

    def open_report(result, **options):
        ak.save(result, path, **options)
        page.goto(path.as_uri())
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(MISPLACED) == []
        return page

    yield open_report
    page.close()
    assert events == []


def table_under(page, heading, place=0):
    part = page.locator("section, article").filter(has=page.get_by_role("heading", name=heading, exact=True))
    return columns(part.locator("table").nth(place))


def columns(table):
    headings, *rows = table.evaluate(READ_TABLE)
    return dict(zip(headings, zip(*rows, strict=True), strict=True))


@pytest.mark.filterwarnings("error")
def test_a_reach_report_has_every_section_and_the_figures_of_its_tables(opened, logged):
    page, everyone = opened(logged), logged.table().row(0, named=True)
    points, low, high = (f"{100 * everyone[f'incremental{end}']:.1f}" for end in ("", "_low", "_high"))
    finding = page.locator("main p").first.text_content()
    whom = "among the whole population, about .* people, from 5 Jan 2026 to 1 Feb 2026"
    assert re.fullmatch(f"Online added {points} points of reach {whom}.", finding)
    assert f"The 95% interval is {low} to {high} points." in page.locator("#summary").text_content()
    assert page.locator("h2").all_text_contents() == [
        *("Frequency", "Build-up", "By age", "By gender", "By region", "Delivery", "Cost", "Reach curves"),
        *("Assumptions", "Precision gained", "Method"),
    ]
    reach = {"Incremental": "incremental", "People": "incremental_people", "Index": "index", "TV": "tv", "Net": "net"}
    for heading, table, names in (
        ("By age", logged.table("age"), reach),
        ("By region", logged.table("region"), reach),
        ("Frequency", logged.frequency(), {"TV": "tv", "Gain": "gain"}),
        ("Delivery", logged.delivery(), {"Impressions": "impressions", "GRPs": "grps"}),
        ("Build-up", logged.build_up(), {"Net": "net"}),
        ("Cost", logged.cost(), {"Per point": "per_point"}),
    ):
        shown = table_under(page, heading)
        for column, name in names.items():
            assert_shows(shown[column], table, name)
    assert all("(" in cell for cell in table_under(page, "By age")["Incremental"])
    grades = logged.diagnostics.checks["grade"].replace("fail", "allowed for").to_list()
    assert page.locator("#appendix ~ section .verdicts .grade").all_text_contents() == grades
    method = page.locator("#method").text_content()
    assert all(text in method for text in (*logged.record.adjustments, "seed7", ak.__version__, "1,500 rows"))


@pytest.mark.filterwarnings("error")
def test_levels_show_as_typed_and_people_need_a_census(opened, bare, awkward):
    page = opened(bare)
    shown = table_under(page, "By <b>$kind$")
    assert set(shown["<b>$kind$"]) == set(awkward)
    drawn = "".join(page.locator("svg text").all_text_contents())
    assert all(text in drawn for text in (*awkward, "Reach by <b>$kind$", "DEIR's weights"))
    assert not {"People", "Population"} & set(page.locator("th").all_text_contents())
    assert "people" not in page.locator(".finding, .tiles").first.text_content()
    assert not any("(" in cell for cell in shown["Incremental"])


def test_many_campaigns_are_listed_with_their_failures(opened, campaigns):
    page = opened(campaigns, breakdowns=["gender"])
    overview = columns(page.locator("#summary table"))
    assert_shows(overview["Incremental"], campaigns.table(), "incremental")
    assert_shows(overview["Online panel"], campaigns.table(), "online_panel_reach")
    assert overview["Flag"][2] == "failed: could not be estimated"
    assert_shows(table_under(page, "b")["Incremental"], campaigns["b"].table("gender"), "incremental")
    assert_shows(table_under(page, "Methods side by side")["Bayesian model"], campaigns.table()[:2], "incremental")


@pytest.mark.filterwarnings("error")
def test_each_title_has_its_charts_and_the_figures_of_its_total(opened, issues, awkward):
    page = opened(issues)
    assert set(page.locator("td a").all_text_contents()) == set(awkward)
    for title in awkward:
        shown, table = table_under(page, title, -1), issues.table().filter(pl.col("group").is_null(), title=title)
        for column, name in {"Audience": "audience", "Index": "index", "Raw index": "raw_index"}.items():
            assert_shows(shown[column], table, name)
        assert list(shown["Status"]) == table["status"].to_list()
        anchor = page.get_by_role("link", name=title, exact=True).get_attribute("href")
        assert f"{title}: audience by issue" in page.locator(f"{anchor} svg text").all_text_contents()
    assert page.locator("article svg").count() == 2 * len(awkward)


def test_a_long_table_can_be_searched_and_sorted(opened, logged):
    by = ["age", "gender", "region"]
    section, table = opened(logged, breakdowns=[by]).locator("section:has(input)").first, logged.table(by)
    section.get_by_role("button", name="Panelists").click()
    assert_shows(columns(section.locator("table"))["Panelists"], table.sort("panelists", descending=True), "panelists")
    section.get_by_role("searchbox").fill("UNDER")
    assert section.locator("tbody tr:visible").count() == len(table.filter(age="under 25"))


def test_a_study_has_the_papers_two_figures_and_its_table(opened, study):
    page = opened(study)
    assert {"DEIR against Panel-only tree", "DEIR against Fusion"} < set(page.locator("h2").all_text_contents())
    assert_shows(columns(page.locator("#summary table"))["RMSE by cell"], study.table(), "relative_rmse")
    assert_shows(table_under(page, "Bias and error")["Bias share"], study.table(), "bias_share")


def test_a_release_says_what_changed_what_was_skipped_and_which_title_lacks_a_total(opened, readings):
    groups_only = readings.filter(pl.col("group").is_not_null(), title="=1+1")
    lone = readings.filter(pl.col("issue_date") == pl.min("issue_date"), title="$x^$")
    earlier = ak.issue_audiences(groups_only.filter(pl.col("issue_date") < pl.max("issue_date")))
    result = ak.issue_audiences(pl.concat([groups_only, lone]), previous=earlier.table())
    text = (page := opened(result)).locator("main").text_content()
    assert table_under(page, "Not estimated")["Reason"] == tuple(result.skipped()["reason"])
    assert f"{len(result.changes().filter(change='new'))} new" in text
    assert 'The title has no total, so these figures are for the group "men".' in text


def test_a_long_table_repeats_its_headings_on_each_printed_page(opened):
    panel = PANEL.with_columns(area=pl.int_range(pl.len()) % 55)
    page = opened(ak.incremental_reach(panel, demographics="area", intervals=False))
    page.emulate_media(media="print")
    assert max(page.locator("figure").evaluate_all("all => all.map(f => f.offsetHeight / f.offsetWidth)")) < 1.3
    # Chromium repeats a heading's text only where it has no box of its own.
    assert set(page.locator("th button").evaluate_all("all => all.map(b => getComputedStyle(b).display)")) == {
        "contents"
    }


def test_a_clients_page_leads_with_the_target_and_fits_no_other_method(opened, tmp_path):
    Image.new("RGB", (900, 100), "red").save(tmp_path / "logo.png")
    look, result = ak.Look(client="Acme", logo=tmp_path / "logo.png", accent="#FFD100"), fit()
    page = opened(result, targets="young: age=under 25", look=look)
    assert "among young" in page.locator(".finding").first.text_content()
    assert_shows(table_under(page, "Frequency")["Net"], result.frequency(targets="age=under 25"), "net")
    assert page.locator("header img").evaluate("logo => logo.naturalWidth") == 900
    assert "_every_method" not in vars(result)
    assert not re.search("CIA|IDA|DEIR", page.locator("main").text_content())
    compared = table_under(opened(result, table="compare"), "Methods side by side")
    assert_shows(compared["Incremental"], result.compare(), "incremental")


def test_figures_line_up_whether_or_not_they_have_an_interval(opened):
    page = opened(fit(tv_reach=0.7))
    shares = page.locator("#summary td:nth-child(2) small")
    assert {bool(text) for text in shares.all_text_contents()} == {True, False}
    assert len(set(shares.evaluate_all("all => all.map(each => each.getBoundingClientRect().left)"))) == 1
