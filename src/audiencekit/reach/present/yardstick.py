"""A campaign beside its norms. The command reads these tables, so they load no numerical library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from audiencekit.display.blocks import Block, Column, Table
from audiencekit.display.styles import Style
from audiencekit.reach.present.table import ReachTable
from audiencekit.reach.present.wording import MEDIUM, column, sentence
from audiencekit.report.view import EVERYWHERE

if TYPE_CHECKING:
    from audiencekit.reach.results.fit import Fit

_FIGURES = {
    "incremental": ("Incremental reach", Style.SHARE),
    "share_of_medium": ("Incremental reach as a share of the medium's reach", Style.SHARE),
    "cost_per_point": ("Cost per incremental point", Style.MONEY),
}
QUARTILES = [
    *(column(name, style=Style.NUMBER) for name in ("lower_quartile", "median", "upper_quartile")),
    column("campaigns", "Past campaigns", spare=True),
]
NET_OF_ERROR = "Quartiles are those of the past campaigns' true figures, with sampling error taken out."


def each_figure(result: object, table: Table) -> Iterator[Block]:
    """A table for each figure, since shares and money cannot share a column."""
    for (figure,), rows in table.frame.partition_by("figure", as_dict=True).items():
        caption, style = _FIGURES[figure]
        columns: Sequence[Column] = [
            replace(each, style=style) if each.name.endswith(("value", "quartile", "median")) else each
            for each in table.columns
        ]
        yield replace(table, frame=rows, columns=columns, caption=f"{caption}.")


def _finding(result: object, table: Table) -> str:
    rows = table.frame.filter(figure="incremental")
    if rows.is_empty():
        return ""
    if len(rows) > 1:
        above, whose = (rows["value"] > rows["median"]).sum(), "campaigns" if "campaign" in rows.columns else "media"
        whose = "cases" if whose == "campaigns" and rows["medium"].n_unique() > 1 else whose
        return f"Incremental reach was above the median of past campaigns in {above} of {len(rows)} {whose}."
    row = rows.row(0, named=True)
    among = f' in "{row["category"]}"' if row["category"] else ""
    past = f"{row['campaigns']} past campaigns{among}"
    if row["percentile_low"] is not None and row["percentile_low"] < 25 and row["percentile_high"] > 75:
        return f"Incremental reach cannot be told from that of {past}."
    return f"Incremental reach was higher than in about {row['percentile']:.0f}% of {past}."


def _has_norms(fit: "Fit") -> bool:
    return fit.settings.norms is not None


YARDSTICK = ReachTable(
    "yardstick",
    "The campaign beside the median and quartiles of past ones",
    [
        MEDIUM,
        column("category", style=Style.TEXT),
        column("value", "This campaign", interval=True),
        column("percentile", style=Style.WHOLE, interval=True),
        *QUARTILES,
    ],
    available=lambda fit: _has_norms(fit) and not fit.yardstick().is_empty(),
    places=EVERYWHERE,
    many="together",
    title="Beside past campaigns",
    introduction=f"The figures are everyone's, whatever the target. {NET_OF_ERROR} The percentile is the share of them"
    " with a lower figure, so for cost, low is cheap.",
    finding=_finding,
    show=each_figure,
    show_many=each_figure,
)
AGAINST_NORMS = ReachTable(
    "against-norms",
    "Each bias and dependence relative to its norm, graded",
    [
        column("measure", style=Style.TEXT, words=sentence),
        column("ratio", "Relative to the norm", Style.HUNDREDTHS, interval=True),
        column("escape", "Escape", Style.HUNDREDTHS),
        column("grade"),
    ],
    compute=lambda fit: fit.diagnostics.against_norms,
    available=lambda fit: _has_norms(fit) and fit.method.name == "bayes",
    places=["workbook"],
    many="together",
    sheet="Against norms",
    introduction="Escape is the chance that the campaign is unlike the past ones in that respect.",
    technical=True,
)
