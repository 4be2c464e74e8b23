"""A report as one HTML file that loads nothing."""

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

from audiencekit.charts.drawing.canvas import FONT
from audiencekit.display.blocks import Block, Chart
from audiencekit.display.markup import as_markup
from audiencekit.display.styles import printable
from audiencekit.progress import track
from audiencekit.report.document import Report
from audiencekit.report.method import record_facts

PIXELS = 100  # to an inch of a chart
MOST_WARNINGS = 3  # at the top; the method section has them all
_TEMPLATES = files("audiencekit.report") / "templates"
# What every chart would repeat. The style sheet says it once.
_REPEATED = re.compile(r'(?<=<g) id="[^"]*"|<defs>\s*<style.*?</defs>|(?<=>)\s+(?=<)', re.DOTALL)


def write_page(report: Report, path: Path) -> None:
    parts = {name: (_TEMPLATES / f"page.{name}").read_text("utf-8") for name in ("html", "css", "js")}
    sections = [section for section in report.sections if section.title]
    numbers = count()
    with warnings.catch_warnings(), matplotlib.rc_context():
        # The reader's browser sets the text, with fonts that this machine may lack.
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.fonttype": "none", "font.family": FONT})
        summary = _markup(report.summary, numbers)
        bodies = [_markup(section.blocks, numbers) for section in track(sections, "Drawing", len(sections))]
    page = Environment(autoescape=True, trim_blocks=True).from_string(parts["html"])
    page.stream(
        title=report.title,
        subject=printable(report.subject),
        summary=summary,
        warnings=[printable(warning) for warning in report.record.warnings],
        most_warnings=MOST_WARNINGS,
        sections=list(zip(sections, bodies, strict=True)),
        method=_markup(report.method, numbers),
        record={heading: Markup(as_markup(facts)) for heading, facts in record_facts(report.record).items()},
        version=report.record.version,
        style=Markup(parts["css"]),
        script=Markup(parts["js"]),
    ).dump(str(path), "utf-8")


def _markup(blocks: Sequence[Block], numbers: Iterator[int]) -> Markup:
    """Charts that follow each other share a row."""
    parts = []
    for drawn, run in groupby(blocks, lambda block: isinstance(block, Chart)):
        inner = "\n".join(_figure(b, next(numbers)) if isinstance(b, Chart) else as_markup(b) for b in run)
        parts.append(f'<div class="charts">{inner}</div>' if drawn else inner)
    return Markup("\n".join(parts))


def _figure(chart: Chart, number: int) -> str:
    figure, text = chart.draw(), io.StringIO()
    # The salt makes each chart's IDs its own, and the same in every run.
    matplotlib.rcParams["svg.hashsalt"] = str(number)
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    drawing = _REPEATED.sub("", text.getvalue().partition("<svg ")[2])
    width, height = (round(PIXELS * inches) for inches in figure.get_size_inches())
    opening = Markup('<figure style="--width:{};--height:{}"><svg role="img" aria-label="{}" ')
    return f"{opening.format(width, height, printable(chart.about))}{drawing}</figure>"
