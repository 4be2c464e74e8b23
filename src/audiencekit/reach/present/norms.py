"""Norms on their own."""

from audiencekit.display.blocks import Block, Finding, Table, Text, Vocabulary
from audiencekit.display.styles import Style, counted
from audiencekit.errors import listed
from audiencekit.reach.norms.norms import Norms
from audiencekit.reach.present.wording import MEDIUM, own_title, sentence
from audiencekit.reach.present.yardstick import NET_OF_ERROR, QUARTILES, each_figure
from audiencekit.report.result import Presenter
from audiencekit.report.view import NamedTable, by_name

column = Vocabulary({Style.TEXT: "category source media demographic level", Style.HUNDREDTHS: "ratio* spread"})
_LABELS = [column("measure", style=Style.TEXT, words=sentence), *column.each("category source media")]
_RATIOS = [column("ratio", interval=True), column("spread"), column("campaigns", spare=True)]


class NormsPresenter(Presenter[Norms, NamedTable]):
    title, column, stored_as = "Norms", column, (".json",)
    tables = by_name(
        NamedTable(
            "yardstick",
            "The median and quartiles of past campaigns' figures",
            [MEDIUM, column("category"), *QUARTILES],
            compute=Norms.table,
            places=["workbook"],
            show=each_figure,
        ),
        NamedTable(
            "priors",
            "Each source's usual bias and each pair's usual dependence, as ratios of odds. The spread is the factor by"
            " which a campaign typically differs",
            [*_LABELS, *_RATIOS],
            places=["workbook"],
        ),
        NamedTable(
            "patterns",
            "Each ratio in each level of each demographic, relative to everyone's",
            [*_LABELS, *column.each("demographic level"), *_RATIOS],
            places=["page", "workbook"],
        ),
    )

    def digest(self) -> list[Block]:
        history, priors = self.result.history, self.tables["priors"]
        media = listed(map(own_title, history.media))
        blocks: list[Block] = [Finding(f"Norms from {counted(len(history.campaigns), 'campaign')} in {media}.")]
        blanks = " A row with no category is for all campaigns." if self.result.pools.categories else ""
        quartiles = each_figure(self.result, Table(self.frame(self.main), self.main.columns))
        return [*blocks, Text(NET_OF_ERROR + blanks), *quartiles, self.shown(priors, self.frame(priors))]

    def stored(self) -> str:
        return self.result.to_json()
