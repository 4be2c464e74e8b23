import io
import sys

import matplotlib
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from panels import PANEL, fit

import audiencekit as ak
from audiencekit.display.blocks import Text
from audiencekit.display.charts import Bars
from audiencekit.readership.present.title import issues_chart
from audiencekit.render.figures import draw
from audiencekit.render.figures.canvas import Easel
from audiencekit.render.html import as_html
from audiencekit.render.text import as_text


def marked(figure):
    """The x and y of every line that has markers."""
    return [line.get_xydata().T for line in figure.axes[0].lines if line.get_marker() != "None"]


def pixels(figure):
    figure.savefig(image := io.BytesIO(), format="raw", dpi=50)
    return image.getvalue()


def test_every_chart_is_a_figure_and_leaves_matplotlib_alone(logged, bare, campaigns, issues, study):
    settings = [name for name in matplotlib.rcParams if name != "backend"]  # reading that one loads pyplot
    before = [matplotlib.rcParams[name] for name in settings]
    calls = {
        "reach": (campaigns,),
        "incremental": (logged, "age"),
        "methods": (logged, "age"),
        "deir_weights": (bare,),
        "frequency": (logged, "age=25-34"),
        "build_up": (logged,),
        "overlap": (logged, "age=25-34"),
        "issues": (issues, "$x^$", "women"),
        "accumulation": (issues, "$x^$"),
        "study_pairs": (study, "deir", "fusion"),
        "study_errors": (study,),
    }
    assert sorted(calls) == ak.charts.__all__
    for name, arguments in calls.items():
        figure = getattr(ak.charts, name)(*arguments)
        assert isinstance(figure, Figure)
        assert len(set(pixels(figure))) > 20
    assert [matplotlib.rcParams[name] for name in settings] == before
    assert "matplotlib.pyplot" not in sys.modules


def test_reach_charts_draw_the_tables_figures(logged):
    table = logged.table("age")
    figure = ak.charts.incremental(logged, "age")
    np.testing.assert_allclose(marked(figure)[0][0], table["incremental"])
    np.testing.assert_allclose(figure.axes[0].lines[0].get_xdata()[1::3], table["incremental_high"])
    np.testing.assert_allclose(marked(figure)[0][1], figure.axes[0].get_yticks())
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == table["age"].to_list()
    ends = [bar.get_x() + bar.get_width() for bar in ak.charts.reach(logged, "age").axes[0].containers[-1]]
    np.testing.assert_allclose(ends, table["net"])
    direct = logged.compare("age").filter(method="direct")["incremental"]
    np.testing.assert_allclose(marked(ak.charts.methods(logged, "age"))[0][1], direct)


def test_an_issue_chart_sets_provisional_issues_and_forecasts_apart(issues):
    table = issues.table().filter(pl.col("group").is_null(), title="=1+1")
    final, provisional, raw, forecast = (y for _, y in marked(ak.charts.issues(issues, "=1+1")))
    np.testing.assert_allclose(final, table.filter(status="final")["audience"])
    np.testing.assert_allclose(provisional, table.filter(status="provisional")["audience"])
    np.testing.assert_allclose(raw, table["raw_index"] * 8000)
    own = pl.col("group").is_null(), pl.col("title") == "=1+1"
    np.testing.assert_allclose(forecast, issues.forecast().filter(*own)["audience"])
    course = next(line for line in ak.charts.issues(issues, "=1+1").axes[0].lines if line.get_linewidth() == 1.4)
    np.testing.assert_allclose(course.get_ydata()[: len(table)], issues.course().filter(*own)["course"] * 8000)


def test_a_reused_canvas_keeps_nothing_of_the_last_chart(issues):
    easel, rows = Easel(), issues.table().filter(pl.col("group").is_null())
    others = issues.course(), issues.forecast()
    pixels(draw(issues_chart(rows.filter(title="$x^$").head(3), *others), easel))
    again = draw(issues_chart(rows.filter(title="=1+1"), *others), easel)
    assert pixels(again) == pixels(ak.charts.issues(issues, "=1+1"))


def test_a_block_that_a_renderer_lacks_is_an_error():
    for render, block in ((as_text, [Bars("Empty", [], [])]), (as_html, object()), (draw, Text("words"))):
        with pytest.raises(TypeError, match="cannot show"):
            render(block)


@pytest.mark.parametrize("data_sets", [(), ("D2",), ("D1", "D2", "D3")])
def test_the_simplex_rings_the_least_error_whatever_the_data_sets(data_sets):
    points, ring = ak.charts.deir_weights(fit(method=ak.DeirOptions(data_sets), intervals=False)).axes[0].collections
    ringed = np.isclose(points.get_offsets(), ring.get_offsets()).all(1)
    assert points.get_array()[ringed].tolist() == [pytest.approx(0, abs=1e-6)]


@pytest.mark.filterwarnings("error")
def test_a_campaign_that_added_nothing_can_be_charted():
    result = fit(PANEL.with_columns(online=0), None, method="panel_only", intervals=False)
    assert not marked(ak.charts.incremental(result, "age"))[0][0].any()


def test_a_wrong_name_is_refused_with_its_near_match(issues, campaigns):
    with pytest.raises(ak.InputError, match='Did you mean "women"'):
        ak.charts.issues(issues, "=1+1", "woman")
    with pytest.raises(ak.InputError, match="shows one campaign"):
        ak.charts.frequency(campaigns)
