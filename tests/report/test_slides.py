import datetime as dt
import io
import itertools
import zipfile

import openpyxl
import polars as pl
import pytest
from panels import FIRST_DAY, PANEL, fit, log_of, roster_of
from PIL import Image
from pptx import Presentation
from shown_figures import assert_shows

import audiencekit as ak
from audiencekit.cli.app import main


@pytest.fixture
def saved(tmp_path):
    """Saves a deck and opens it. Nothing may leave its slide or lie on another shape."""

    def deck(result, **options):
        ak.save(result, tmp_path / "deck.pptx", **options)
        file = Presentation(tmp_path / "deck.pptx")
        for slide in list(file.slides)[1:]:
            boxes = [(s.left, s.top, s.left + s.width, s.top + s.height) for s in slide.shapes]
            assert all(min(box) >= 0 and box[2] <= file.slide_width and box[3] <= file.slide_height for box in boxes)
            for a, b in itertools.combinations(boxes, 2):
                assert min(a[2], b[2]) - max(a[0], b[0]) < 100 or min(a[3], b[3]) - max(a[1], b[1]) < 100
        return list(file.slides)

    return deck


def titles(slides):
    return [slide.shapes.title.text for slide in slides]


def words(slides):
    return " ".join(shape.text_frame.text for slide in slides for shape in slide.shapes if shape.has_text_frame)


def charts(slides, name):
    return [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart and name in shape.name]


def column(slides, title, heading):
    """Its cells on every slide of that title, each with its interval."""
    cells = []
    for shape in (shape for slide in slides if title in slide.shapes.title.text for shape in slide.shapes):
        if shape.has_table:
            headings, *rows = ([cell.text for cell in row.cells] for row in shape.table.rows)
            place = headings.index(heading)
            end = place + 1 + (headings[place + 1 : place + 2] == ["95% interval"])
            cells += [" ".join(row[place:end]) for row in rows]
    return cells


def test_a_reach_deck_has_the_figures_of_the_tables_in_native_charts_and_tables(saved, logged):
    slides, by_age = saved(logged), logged.table("age")
    assert titles(slides)[1].startswith(f"Online added {100 * logged.table()['incremental'][0]:.1f} points of reach")
    assert_shows(column(slides, "By age: the figures", "Incremental"), by_age, "incremental")
    assert_shows(column(slides, "Frequency: the figures", "Net"), logged.frequency(), "net")
    assert_shows(column(slides, "GRPs", "Impressions"), logged.delivery(), "impressions")
    (stacked,) = charts(slides, "Reach by age")
    assert list(stacked.plots[0].categories) == by_age["age"].to_list()
    for series, name in zip(stacked.series, ("tv_only", "both", "incremental"), strict=True):
        assert series.values == pytest.approx(by_age[name].to_list())
    (bars,) = charts(slides, "Incremental reach by gender")
    above = [float(length.text) for length in bars.series[0]._element.xpath(".//c:plus//c:v")]
    by_gender = logged.table("gender")
    assert above == pytest.approx((by_gender["incremental_high"] - by_gender["incremental"]).to_list())
    assert "seed: 7" in slides[-1].notes_slide.notes_text_frame.text


def test_each_finding_is_true_of_its_table(saved, logged):
    said, by_age = " | ".join(titles(saved(logged))), logged.table("age").sort("incremental")
    least, most = (f"{100 * row['incremental']:.1f} points ({row['age']})" for row in by_age[[0, -1]].rows(named=True))
    assert f"By age, online added from {least} to {most}" in said
    assert f"{logged.frequency().filter(exposures=3)['net'].item():.1%} at least 3 times" in said
    week = logged.build_up().filter(pl.col("net") >= 0.9 * pl.max("net"))["week_ending"].min()
    assert f"90% of its final reach by the week ending {week.day} {week:%b %Y}" in said
    assert f"delivered {logged.delivery()['grps'][-1]:,.0f} GRPs" in said


def test_the_first_target_leads_and_everyone_keeps_its_breakdown(saved, logged):
    targets = ["young: age=under 25", "men: gender=male"]
    slides, young = saved(logged, targets=targets, breakdowns=["region"]), {"targets": targets[0]}
    assert f"{100 * logged.table(**young)['incremental'][0]:.1f} points of reach among young" in titles(slides)[1]
    net = charts(slides, "Reach by frequency: young")[0].series[0]
    assert net.values == pytest.approx(logged.frequency(**young)["net"].to_list())
    assert_shows(column(slides, "By region: the figures", "Incremental"), logged.table("region"), "incremental")


def test_a_campaign_that_is_still_building_says_so(saved):
    early = fit(ak.Logged(roster_of(PANEL), log_of(PANEL)), None, window=(None, FIRST_DAY + dt.timedelta(13)))
    first, last = early.build_up()["net"]
    assert f"The campaign was still building in its last week, from {first:.1%} to {last:.1%}" in titles(saved(early))


def test_only_a_failed_check_that_the_method_relies_on_is_put_to_the_client(saved):
    nested = PANEL.with_columns(online=pl.col("online") * (pl.col("tv") > 2))
    for method, doubted in (("bayes", False), ("fusion", True)):
        result = fit(nested, method=method, intervals=False)
        assert result.diagnostics.checks["grade"][1] == "fail"
        slides = saved(result)
        assert ("assumes that TV and online are independent" in words(slides[1:2])) == doubted
        assert "fail" not in words(slides[:-1])


def test_many_groups_are_spread_over_slides_on_one_scale_and_none_is_lost(saved):
    names = pl.format("The rather long name of designated market area number {}", pl.int_range(pl.len()) % 50)
    result = ak.incremental_reach(PANEL.with_columns(area=names), demographics="area")
    slides, table = saved(result), result.table("area")
    parts = charts(slides, "Reach by area")
    assert [place for part in parts for place in part.plots[0].categories] == table["area"].to_list()
    assert len(parts) > len({part.value_axis.maximum_scale for part in parts}) == 1
    assert_shows(column(slides, "By area: the figures", "Incremental"), table, "incremental")


def test_text_stays_text_even_in_a_charts_own_workbook(saved, bare, awkward):
    (chart,) = charts(saved(bare, table="segments"), "Reach by <b>$kind$")
    assert set(chart.plots[0].categories) == set(awkward)
    sheet = openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active
    assert "=1+1" in [cell.value for cell in sheet["A"]]
    assert not any(cell.data_type == "f" for row in sheet for cell in row)


def test_a_release_leads_with_what_became_final_and_what_moved(saved, readings, currency):
    survey_day = pl.col("issue_date") + pl.duration(weeks="week")
    earlier = ak.issue_audiences(readings.filter(survey_day < survey_day.max()), currency)
    result = ak.issue_audiences(readings, currency, previous=earlier.table())
    slides, totals = saved(result), result.table().filter(pl.col("group").is_null())
    final = totals.filter(status="final").filter(pl.col("issue_date") == pl.max("issue_date"))
    assert f"Release of {readings.select(survey_day.max()).item():%-d %b %Y}" in words(slides[:1])
    assert titles(slides)[1] == "Since the last release, 7 issues became final, and 21 are provisional"
    assert_shows(column(slides, "Since the last release", "Audience"), final, "audience")
    moves = result.changes().filter(pl.col("group").is_null(), change="updated")
    assert f"{moves['index_change'].abs().max():.1f} points" in titles(slides)[2]
    women = result.table().filter(title="=1+1", issue_date=final["issue_date"][0]).drop_nulls("group")
    assert_shows(column(slides, "=1+1: the figures", "Audience"), women, "audience")
    assert "7 issues became final" in titles(saved(ak.issue_audiences(readings, currency)))[1]


def test_no_slide_of_a_what_if_passes_for_the_actual_campaign(saved, logged):
    said = [title for title in titles(saved(logged.what_if({"tv": 0.5}))) if "%" in title or "points" in title]
    assert len(said) > 4
    assert all(title.startswith(("What-if: ", "Online would add")) for title in said)


def test_every_kind_of_result_makes_a_deck(saved, campaigns, study):
    assert any(title.startswith("b: Online added") for title in titles(saved(campaigns)))
    assert charts(saved(study), "below the line")
    assert "interviews" in titles(saved(ak.survey_size(0.01, relative_error=0.1)))[1]


def test_a_template_gives_its_layouts_and_none_of_its_slides(saved, logged, tmp_path):
    own = Presentation()
    own.slides.add_slide(own.slide_layouts[1]).shapes.title.text = "Another client's secret"
    own.save(packed := io.BytesIO())
    with zipfile.ZipFile(packed) as deck, zipfile.ZipFile(tmp_path / "agency.potx", "w") as template:
        for name in deck.namelist():
            part = deck.read(name).replace(b".presentation.main", b".template.main")
            template.writestr(name, part.replace(b"Office Theme</vt", b"Another client's secret</vt"))
    slides = saved(logged, look=ak.Look(template=tmp_path / "agency.potx"))
    assert [slide.slide_layout.name for slide in slides[:2]] == ["Title Slide", "Title Only"]
    with zipfile.ZipFile(tmp_path / "deck.pptx") as deck:
        assert not any(b"secret" in deck.read(name) for name in deck.namelist())
    with pytest.raises(ak.InputError, match="would overwrite the input"):
        saved(logged, look=ak.Look(template=tmp_path / "deck.pptx"))


def test_the_look_is_set_once_for_every_format(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PANEL.write_csv("panel.csv")
    Image.new("RGB", (60, 20), "red").save("logo.png")
    look = 'title = "<i>Review"\nclient = "=Acme & Co"\nlogo = "logo.png"\naccent = "c8102e"\ncurrency_symbol = "£"'
    (tmp_path / "agency.toml").write_text(f'[look]\n{look}\n[reach]\ndemographics = ["age"]\ntv_spend = 9e5', "utf-8")
    for name in ("r.html", "r.xlsx", "r.pptx"):
        main(["reach", "panel.csv", "--config", "agency.toml", "--output", name])
    wanted = ("&lt;i&gt;Review", "Prepared for =Acme &amp; Co", "C8102E", "£")
    assert all(text in (tmp_path / "r.html").read_text("utf-8") for text in (*wanted, "data:image/png;base64,"))
    for name in ("r.xlsx", "r.pptx"):
        with zipfile.ZipFile(name) as file:
            xml = "".join(file.read(part).decode() for part in file.namelist() if part.endswith(".xml"))
            assert all(text in xml for text in wanted)
            assert any(file.read(part) == (tmp_path / "logo.png").read_bytes() for part in file.namelist())


@pytest.mark.parametrize(
    ("look", "message"),
    [
        ({"accent": "red; }"}, "hexadecimal"),
        ({"logo": "missing.png"}, "is not there"),
        ({"logo": __file__}, "PNG or a JPEG"),
        ({"template": __file__}, "cannot be read"),
    ],
)
def test_a_bad_look_is_refused_and_nothing_is_left(saved, logged, tmp_path, look, message):
    with pytest.raises(ak.InputError, match=message):
        saved(logged, look=ak.Look(**look))
    assert list(tmp_path.iterdir()) == []
