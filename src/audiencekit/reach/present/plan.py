"""A plan of panel sizes."""

import polars as pl

from audiencekit.display.blocks import Block, Table, Vocabulary
from audiencekit.display.styles import Style
from audiencekit.reach.paper.panel_sizes import Plan
from audiencekit.reach.present.wording import method_title
from audiencekit.report.result import ONE_TABLE, Presenter
from audiencekit.report.view import NamedTable

column = Vocabulary(
    {Style.SHARE: "standard_error margin", Style.POINTS: "bias", Style.MONEY: "cost", Style.NOTE: "assumption note"},
    {"panel_size": "Panel", "online_panel_size": "Online panel", "margin": "95% margin", "bias": "Bias in points"},
)


class PlanPresenter(Presenter[Plan, NamedTable]):
    title, column, tables = "Panel plan", column, ONE_TABLE

    def digest(self) -> list[Block]:
        names = "panel_size online_panel_size margin standard_error equivalent_panelists gain cost bias assumption note"
        columns = [column(name, spare=name in ("standard_error", "gain", "bias")) for name in names.split()]
        assumes = pl.when(pl.col("assumption") != "none").then("Assumes that " + pl.col("assumption") + ".")
        rows = self.result.table().with_columns(assumption=assumes)
        return [Table(rows, [column("estimator", words=method_title), *columns])]
