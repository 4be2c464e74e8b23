"""A simulation study."""

import polars as pl

from audiencekit.display.blocks import Block, Facts, Finding, Section, Table, Text, Vocabulary
from audiencekit.display.charts import BLUE, MUTED, SKY, Bars, Chart, Lines, Series
from audiencekit.display.styles import Style, counted
from audiencekit.reach.present.wording import CAMPAIGN, method_title
from audiencekit.reach.study.result import Study
from audiencekit.report.result import Presenter
from audiencekit.report.view import NamedTable, by_name

MOST_POINTS = 1000
column = Vocabulary(
    {Style.STEP: "replicate", Style.SHARE: "truth incremental *relative_* bias_share *_coverage"},
    {
        "relative_rmse": "RMSE by cell",
        "relative_rmse_error": "Its standard error",
        "group_relative_rmse": "RMSE by group",
        "total_relative_rmse": "RMSE in total",
        "group_coverage": "Coverage by group",
        "total_coverage": "Coverage in total",
        "mse": "MSE",
    },
)
LABELS = [CAMPAIGN, column("method", words=method_title)]
_METHOD = (
    "The data are taken as the population. New pairs of panels are drawn from it many times, every method is fitted"
    " to the same pair, and its estimates are scored against the population's own incremental reach."
)
_TERMS = [
    ("Truth", "The population's incremental reach."),
    ("RMSE", "Root mean squared error of demographic cells, of groups or of the total, as a share of the truth."),
    ("Bias share", "Squared bias as a share of the cells' mean squared error. The rest is variance."),
    ("Coverage", "How often the 95% intervals held the truth."),
]
_PAIRS = (
    "Each point is one simulated pair of panels, with its error by cell as a share of the true incremental reach."
    " Below the line, {} had the smaller error. At most {:,} points are drawn."
)


class StudyPresenter(Presenter[Study, NamedTable]):
    title, column = "Simulation study", column
    tables = by_name(
        NamedTable("summary", "Each method's error, bias and coverage", compute=Study.table, sheet="Methods"),
        NamedTable(
            "replicates",
            "Each method's error on each simulated pair of panels",
            [*LABELS, *column.each("replicate relative_error incremental")],
        ),
    )

    def digest(self) -> list[Block]:
        table = self.result.table()
        names = table.drop("campaign", "method", "mse").columns
        columns = [column(name, spare=name in ("truth", "relative_rmse_error")) for name in names]
        return [*ranking(table), Table(table, LABELS + columns, "Errors are relative to the true incremental reach.")]

    def subject(self) -> str:
        rows = self.result.replicates()
        return " · ".join(counted(rows[name].n_unique(), name) for name in ("campaign", "replicate"))

    def sections(self) -> list[Section]:
        summary, replicates = self.result.table(), self.result.replicates()
        campaigns, methods = (summary[name].unique(maintain_order=True).to_list() for name in ("campaign", "method"))
        caption = "Mean squared error (MSE) is in squared percentage points."
        table = Table(summary.with_columns(pl.col("mse") * 100**2), LABELS + column.each("bias_share mse"), caption)
        sections = [Section("Bias and error", [*(errors(summary, name) for name in campaigns), table])]
        for method, against in _rivals(methods):
            name, panels = method_title(method), (pairs(replicates, each, method, against) for each in campaigns)
            text = Text(_PAIRS.format(name, MOST_POINTS))
            sections.append(Section(f"{name} against {method_title(against)}", [text, *panels]))
        return sections

    def method(self) -> list[Block]:
        return [Text(_METHOD), Facts(_TERMS)]


def ranking(table: pl.DataFrame) -> list[Block]:
    """The least error by cell, and what keeps that from settling which method is best."""
    noise = (pl.col("relative_rmse_error") ** 2).sum().sqrt() / pl.len()
    errors = {"cell": pl.mean("relative_rmse"), "group": pl.mean("group_relative_rmse"), "noise": noise}
    means = table.group_by("method").agg(**errors)
    ranked, campaigns = means.sort("cell", "method").rows(named=True), table["campaign"].n_unique()
    best, second, doubts = ranked[0], ranked[1] if len(ranked) > 1 else None, []
    claim = "had the least error by demographic cell:" if second else "had an error by demographic cell of"
    text = f"{method_title(best['method'])} {claim} {best['cell']:.0%} of the true incremental reach"
    text += f" on average over {campaigns:,} campaigns" if campaigns > 1 else ""
    text += f", against {second['cell']:.0%} for the next, {method_title(second['method'])}." if second else "."
    if second and second["cell"] - best["cell"] < 2 * max(best["noise"], second["noise"]):
        doubts.append("With this many replicates, that gap could be chance.")
    if (by_group := min(ranked, key=lambda row: (row["group"], row["method"]))) is not best:
        doubts.append(f"By group, {method_title(by_group['method'])} had the least error.")
    return [Finding(text), Text(" ".join(doubts))] if doubts else [Finding(text)]


def _rivals(methods: list[str]) -> list[tuple[str, str]]:
    """The paper's two figures, then every other method against DEIR. Without DEIR, the first against the rest."""
    if "deir" not in methods:
        return [(methods[0], other) for other in methods[1:]]
    papers = [name for name in ("panel_only", "fusion") if name in methods]
    return [("deir", name) for name in papers] + [(name, "deir") for name in methods if name not in ("deir", *papers)]


def pairs(replicates: pl.DataFrame, campaign: str, method: str, against: str) -> Chart:
    """One panel of the paper's Figures 6.1 and 6.2."""
    rows = replicates.filter(campaign=campaign).sort("replicate")
    x, y = (rows.filter(method=name)["relative_error"].to_numpy() for name in (against, method))
    title = f"{campaign}: {(y < x).mean():.0%} of {len(x):,} are below the line"
    points = sorted(zip(x[:MOST_POINTS].tolist(), y[:MOST_POINTS].tolist(), strict=True))
    # The line of equal errors runs from corner to corner, which gives both axes one scale.
    places, values = zip((0.0, None), *points, (max(*x, *y), None), strict=True)
    series = [Series(f"Error of {method_title(method)}", values, BLUE, "o"), Series("", places, MUTED, line="solid")]
    return Lines(title, places, series, f"Error of {method_title(against)}", places_are_shares=True, width=3.0)


def errors(summary: pl.DataFrame, campaign: str) -> Chart:
    """Each method's mean squared error, split as in the paper's Table 6.1."""
    rows = summary.filter(campaign=campaign)
    total = rows["mse"] / (rows["mse"].max() or 1)
    bias = total * rows["bias_share"].fill_null(0)
    parts = [Series("Squared bias", bias.to_list(), BLUE), Series("Variance", (total - bias).to_list(), SKY)]
    return Bars(campaign, [method_title(name) for name in rows["method"]], parts, "MSE, against the largest")
