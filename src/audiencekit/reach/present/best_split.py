"""The best split of a budget."""

from audiencekit.display.blocks import Block, Text
from audiencekit.reach.adjust.what_if import MEANING
from audiencekit.reach.present.scenarios import COLUMNS, split_blocks
from audiencekit.reach.results.best_split import BestSplit
from audiencekit.reach.results.fit import Fit
from audiencekit.report.result import ONE_TABLE, Presenter
from audiencekit.report.view import NamedTable


class BestSplitPresenter(Presenter[BestSplit[Fit], NamedTable]):
    title, column, tables = "Best split", COLUMNS, ONE_TABLE

    def digest(self) -> list[Block]:
        return split_blocks(self.result)

    def method(self) -> list[Block]:
        return [Text(MEANING)]
