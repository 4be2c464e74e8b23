"""A simulation study."""

from functools import partial

import polars as pl

from audiencekit.charts.drawing import study as drawing
from audiencekit.display.blocks import Chart, Facts, Section, Sheet, Table, Text, column, label
from audiencekit.display.styles import Style, counted
from audiencekit.display.vocabulary import METHODS
from audiencekit.reach.study.result import Study
from audiencekit.report import wording
from audiencekit.report.document import Report
from audiencekit.report.view import View

OPTIONS = ("table",)
TABLES = ("summary", "replicates")


def table(result: Study, view: View) -> pl.DataFrame:
    return result.replicates() if view.choice(TABLES) == "replicates" else result.table()


def printed(result: Study, view: View) -> list[Section]:
    replicates = view.choice(TABLES) == "replicates"
    return [Section("", [Table.whole(result.replicates())] if replicates else result.digest())]


def report(result: Study, view: View) -> Report:
    view.choice(TABLES)
    summary, replicates = result.table(), result.replicates()
    campaigns, methods = (summary[name].unique(maintain_order=True).to_list() for name in ("campaign", "method"))
    errors = [Chart(partial(drawing.errors, summary, name), f"Bias and variance in {name}") for name in campaigns]
    columns = [label("campaign", "Campaign"), column("method"), column("bias_share"), column("mse", style=Style.NUMBER)]
    in_points = summary.with_columns(pl.col("mse") * 100**2)
    sections = [Section("Bias and error", [*errors, Table(in_points, columns, wording.STUDY_MSE)])]
    for method, against in _pairs(methods):
        name, other = (METHODS.get(each, each) for each in (method, against))
        title = f"{name} against {other}"
        panels = [Chart(partial(drawing.pairs, replicates, c, method, against), f"{title} in {c}") for c in campaigns]
        sections.append(Section(title, [Text(wording.STUDY_PAIRS.format(name, drawing.MOST_POINTS)), *panels]))
    sheets = [
        Sheet("Methods", "Each method's error, bias and coverage", result.table),
        Sheet("Replicates", "Each method's error on each simulated pair of panels", result.replicates),
    ]
    return Report(
        "Simulation study",
        f"{counted(len(campaigns), 'campaign')} · {counted(replicates['replicate'].n_unique(), 'replicate')}",
        [*result.digest(), *sheets],
        sections,
        [Text(wording.STUDY), Facts(wording.STUDY_TERMS)],
        result.record,
    )


def _pairs(methods: list[str]) -> list[tuple[str, str]]:
    """The paper's two figures, then every other method against DEIR. Without DEIR, the first against the rest."""
    if "deir" not in methods:
        return [(methods[0], other) for other in methods[1:]]
    papers = [name for name in ("panel_only", "fusion") if name in methods]
    return [("deir", name) for name in papers] + [(name, "deir") for name in methods if name not in ("deir", *papers)]
