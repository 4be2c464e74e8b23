"""How a regression is shown."""

from audiencekit.display.blocks import Block, Finding, Table
from audiencekit.regression.api import Regression
from audiencekit.report.result import ONE_TABLE, Presenter
from audiencekit.report.view import NamedTable


class RegressionPresenter(Presenter[Regression, NamedTable]):
    title, tables = "Enriched regression", ONE_TABLE

    def digest(self) -> list[Block]:
        fit, table = self.result, self.result.table()
        text = f"The large sample has {fit.borrowed:.0%} of the weight, at a penalty of {fit.penalty:.3g}."
        return [Finding(text), Table(table, self.column.whole(table.columns))]
