"""A report as one HTML file that loads nothing."""

import base64
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import count, groupby
from pathlib import Path

import matplotlib
from jinja2 import Environment
from markupsafe import Markup

from audiencekit.display.blocks import MOST_WARNINGS, Block, Report
from audiencekit.display.charts import Chart
from audiencekit.display.styles import printable
from audiencekit.progress import track
from audiencekit.render.figures import draw
from audiencekit.render.figures.canvas import FONT, Easel
from audiencekit.render.html import as_html
from audiencekit.render.layout import in_parts
from audiencekit.version import __version__

PIXELS = 100  # to an inch of a chart
MOST_LINES = 18  # of labels in a chart, so that it leaves no printed page half empty
_TEMPLATES = files("audiencekit.render") / "templates"
# What every chart would repeat. The style sheet says it once.
_REPEATED = re.compile(r'(?<=<g) id="[^"]*"|<defs>\s*<style.*?</defs>|(?<=>)\s+(?=<)', re.DOTALL)


def write_page(report: Report, path: Path) -> None:
    parts = {name: (_TEMPLATES / f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    numbers, easel, logo = count(), Easel(), report.look.picture

    def markup(blocks: Sequence[Block]) -> Markup:
        return Markup("\n".join(_runs(blocks, numbers, easel)))

    with warnings.catch_warnings(), matplotlib.rc_context():
        # The reader's browser sets the text, with fonts that this machine may lack.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.fonttype": "none", "font.family": FONT})
        Environment(autoescape=True, trim_blocks=True, finalize=_printable).from_string(parts["html"]).stream(
            report=report,
            markup=markup,
            logo=logo and f"data:{logo.kind};base64,{base64.b64encode(logo.content).decode()}",
            sections=track(report.sections, "Drawing", len(report.sections)),
            most_warnings=MOST_WARNINGS,
            version=__version__,
            style=Markup(parts["css"]),
            script=Markup(parts["js"]),
        ).dump(str(path), "utf-8")


def _printable(value: object) -> object:
    return value if isinstance(value, Markup) else printable(value)


def _runs(blocks: Sequence[Block], numbers: Iterator[int], easel: Easel) -> Iterator[str]:
    """Charts that follow each other share rows."""
    for drawn, run in groupby(blocks, lambda block: isinstance(block, Chart)):
        if drawn:
            charts = in_parts([chart for chart in run if isinstance(chart, Chart)], MOST_LINES)
            yield '<div class="charts">{}</div>'.format("\n".join(_figure(one, next(numbers), easel) for one in charts))
        else:
            yield from map(as_html, run)


def _figure(chart: Chart, number: int, easel: Easel) -> str:
    figure, text = draw(chart, easel), io.StringIO()
    # The salt makes each chart's IDs its own, and the same in every run.
    matplotlib.rcParams["svg.hashsalt"] = str(number)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    drawing = _REPEATED.sub("", text.getvalue().partition("<svg ")[2])
    width, height = (round(PIXELS * inches) for inches in figure.get_size_inches())
    opening = Markup('<figure style="--width:{};--height:{}"><svg role="img" aria-label="{}" ')
    return f"{opening.format(width, height, printable(chart.title))}{drawing}</figure>"
