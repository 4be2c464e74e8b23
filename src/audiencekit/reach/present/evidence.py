"""The tables that say how far to trust the estimate."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from audiencekit.display.blocks import Block, Table, Text, Verdicts
from audiencekit.display.styles import Style
from audiencekit.reach.present import charts
from audiencekit.reach.present.table import GROUPED, MOST_CHARTED, ReachTable, groupings
from audiencekit.reach.present.wording import CAMPAIGN, column, method_title, sentence
from audiencekit.report.view import EVERYWHERE, View

if TYPE_CHECKING:
    import polars as pl

    from audiencekit.reach.model.method import Method
    from audiencekit.reach.results.fit import Fit

BEST_OF_SEARCH = 15
_DATA_SETS = {
    "D0": "the panel's own incremental reach",
    "D1": "imputed, taking the two panels as alike",
    "D2": "imputed, taking TV and online as independent",
    "D3": "imputed on both assumptions",
}
_SEGMENTS = "The tree's segments. Everyone in a segment has the same estimate."
_SIMPLEX = "Each point is a set of weights, shaded by its least cross-validated error. The ring marks the choice."
_RATIOS = (
    "The panels' ratio is online reach in the online panel relative to the panel. The odds ratio is that of TV and"
    " online among similar people."
)
_UNMATCHED = (
    "The fitted methods are matched to the official figures. The direct count and the figures worked out from it keep"
    " the panel's own reach, so a gap between the two sets is expected."
)
_BEFORE_MATCHING = "These segments are from before the estimate was matched to the official figures or scaled."
_TIMES = column("gain", "Times as many", Style.HUNDREDTHS)


def _is_deir(fit: "Fit") -> bool:
    return fit.method.name == "deir"


def _method_charts(fit: "Fit", everyone: "pl.DataFrame", view: View) -> Iterator[Block]:
    yield charts.methods(fit, everyone, [])
    for each in groupings(fit, view):
        if len(fit.groups(*each)) <= MOST_CHARTED / 2:
            yield charts.methods(fit, fit.compare(each.by, targets=each.targets), each.labels(fit))
    yield Text("In the charts by group, grey bars are the direct count's 95% intervals.")


def _with_own_title(fit: "Fit", table: Table) -> list[Block]:
    """The fit's own method need not be a listed one."""
    names = table.frame["method"].replace(fit.method.name, fit.method.title)
    return [replace(table, frame=table.frame.with_columns(names))]


def verdicts(checks: "pl.DataFrame") -> Verdicts:
    found = []
    for number, row in enumerate(checks.iter_rows(named=True), 1):
        text = row["verdict"]
        if row["estimate"] is not None:
            text += f" {sentence(row['measure'])} is {row['estimate']:.2f},"
            text += f" 95% interval {row['low']:.2f} to {row['high']:.2f}."
        found.append((f"Assumption {number}: {row['check']}", row["grade"], text))
    return Verdicts(found)


def for_clients(checks: "pl.DataFrame", method: "Method") -> "pl.DataFrame":
    """A check that fails is "allowed for" unless the method relies on it."""
    import polars as pl

    kind = pl.when(pl.col("check").str.ends_with(" are independent")).then(pl.lit("independence"))
    relied_on = kind.otherwise(pl.lit("agreement")).is_in(list(method.relies_on))
    allowed = (pl.col("grade") == "fail") & ~relied_on
    return checks.with_columns(grade=pl.when(allowed).then(pl.lit("allowed for")).otherwise("grade"))


def doubts(fit: "Fit") -> list[str]:
    """The failed checks that the estimate does not allow for."""
    if not fit.method.relies_on:
        return []
    failed = for_clients(fit.diagnostics.checks, fit.method).filter(grade="fail")["check"]
    return [f"These figures may be biased: the method assumes that {each}, and the data say not." for each in failed]


def _grades(campaigns: object, table: Table) -> Iterator[Block]:
    wide, columns = table.frame.select("campaign").unique(maintain_order=True), [CAMPAIGN]
    for place, rows in enumerate(table.frame.partition_by("check")):
        ratio, grade = f"ratio{place}", f"grade{place}"
        names = {"grade": grade, "estimate": ratio, "low": f"{ratio}_low", "high": f"{ratio}_high"}
        wide = wide.hstack(rows.select(list(names)).rename(names))
        columns += [
            column(ratio, "Odds ratio" if place else "Panels' ratio", Style.HUNDREDTHS, interval=True),
            column(grade, sentence(rows["check"][0]), Style.GRADE),
        ]
    yield Table(wide, columns, _RATIOS)


def _with_weights(fits: Mapping[str, "Fit"], table: Table) -> list[Block]:
    import polars as pl

    rows = pl.DataFrame([{"campaign": name, **fit.weights} for name, fit in fits.items()])
    key = "; ".join(f"{name} is {_DATA_SETS[name]}" for name in rows.columns[1:])
    return [Table(rows, column.whole(rows.columns), f"Weights: {key}."), replace(table, caption=_SEGMENTS)]


def _best_of_search(result: object, table: Table) -> list[Block]:
    import polars as pl

    parts = table.frame.partition_by("campaign") if "campaign" in table.frame.columns else [table.frame]
    excess, each = (1e6 * (pl.col("error") / pl.min("error") - 1)).fill_nan(None), max(BEST_OF_SEARCH // len(parts), 1)
    best = (part.sort("error", maintain_order=True).head(each).with_columns(excess=excess) for part in parts)
    return [replace(table, frame=pl.concat(best))]


COMPARE = ReachTable(
    "compare",
    "Incremental reach by each method, beside the direct count",
    [column("method", words=method_title), column("incremental", interval=True), column("assumption")],
    takes=GROUPED,
    many="asked",
    costly=True,  # refitting the other methods costs far more than the run itself
    title="Methods side by side",
    introduction="The direct count assumes nothing, and is the noisiest in small groups. The other methods trade some"
    " risk of bias for precision.",
    notes=lambda fit: [_UNMATCHED] if fit.official.matched or fit.scenario else [],
    show=_with_own_title,
    charts=_method_charts,
)
SEGMENTS = ReachTable(
    "segments",
    "The segments of DEIR's tree",
    [column("segment", style=Style.TEXT), *column.each("incremental population panelists")],
    compute=lambda fit: fit.segments,
    available=_is_deir,
    places=EVERYWHERE,
    title="DEIR's weights and segments",
    technical=True,
    notes=lambda fit: [_BEFORE_MATCHING] if fit.official.matched or fit.scenario else [],
    show=lambda fit, table: _with_weights({"": fit}, table),
    show_many=_with_weights,
    charts=lambda fit, frame, view: [charts.weights(fit.cross_validation, fit.weights), Text(_SIMPLEX)],
)
CROSS_VALIDATION = ReachTable(
    "cross-validation",
    "DEIR's error at each tree size and set of weights",
    [*column.each("leaves D0 D1 D2 D3 complexity error"), column("excess", "Excess per million", Style.WHOLE)],
    compute=lambda fit: fit.cross_validation,
    available=_is_deir,
    places=["workbook"],
    many="asked",
    introduction="The sets of weights and tree sizes with the least error on held-out panelists.",
    show=_best_of_search,
    show_many=_best_of_search,
)
CHECKS = ReachTable(
    "checks",
    "The two assumptions behind borrowing, graded",
    compute=lambda fit: fit.diagnostics.checks,
    places=EVERYWHERE,
    many="together",
    title="Assumptions",
    technical=True,
    introduction="Borrowing from a second source can rest on two assumptions. A ratio of 1 means that one"
    " holds exactly.",
    notes=lambda fit: [fit.method.reliance],
    show=lambda fit, table: [verdicts(table.frame)],
    show_many=_grades,
)
GAIN = ReachTable(
    "gain",
    "The effective sample size gained",
    [*column.each("breakdown effective_panelists equivalent_panelists"), _TIMES],
    compute=lambda fit: fit.diagnostics.gain,
    available=lambda fit: fit.settings.intervals,
    many="asked",
    title="Precision gained",
    technical=True,
    introduction="How many panelists a direct count would need to be as precise, for everyone and for a typical group.",
)
