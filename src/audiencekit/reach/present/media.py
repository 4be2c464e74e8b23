"""One campaign or many, in any number of media."""

from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Column, Section, Table, Text, Tiles
from audiencekit.display.charts import Chart
from audiencekit.display.styles import Style, in_words
from audiencekit.errors import InputError
from audiencekit.reach.present import findings, media_charts
from audiencekit.reach.present.campaign import OneFit
from audiencekit.reach.present.campaigns import ManyFits
from audiencekit.reach.present.findings import points, with_and
from audiencekit.reach.present.media_tables import media_tables
from audiencekit.reach.present.wording import BRACKETS, CAMPAIGN, MEDIA_TERMS, column, own_title
from audiencekit.reach.results.fit import Fit
from audiencekit.reach.results.media_reach import MediaReach
from audiencekit.report.view import View


def _side_by_side(table: pl.DataFrame, labels: list[Column], fit: Fit) -> Table:
    """A row for each group or campaign, with its net reach and what each medium added."""
    # By place, since a medium may have the name of a column.
    added = {f"added{place}": medium for place, medium in enumerate(fit.media)}
    wide = table.group_by([each.name for each in labels], maintain_order=True).agg(
        pl.col("^net(_people)?(_low|_high)?$", "panelists").last(),
        pl.col("flag").max(),
        **{name: pl.col("incremental").filter(pl.col("medium") == each).first() for name, each in added.items()},
    )
    headings = [own_title(fit.media[0]), *(f"+ {own_title(medium)}" for medium in fit.media[1:])]
    parts = [column(name, heading, Style.SHARE) for name, heading in zip(added, headings, strict=True)]
    figures = [column("net", interval=True), column("net_people", "People"), *parts, column("flag")]
    return Table(wide, [*labels, *figures], "Each medium's column is what it added to those before it.")


class OneInMedia(OneFit[MediaReach]):
    title, terms = "Cross-media reach", MEDIA_TERMS

    def __init__(self, result: MediaReach, view: View) -> None:
        self.tables = media_tables()
        super().__init__(result, view)

    @cached_property
    def lead(self) -> Table:
        return self.headline(self.main, BRACKETS if self.fit.settings.intervals else "")

    @cached_property
    def overall(self) -> float:
        """Everyone's net reach."""
        return float(self.result.table()["net"][-1])

    @property
    def whole(self) -> dict[str, Any]:
        """The last medium's row, whose net reach is the campaign's."""
        return self.lead.frame.row(-1, named=True)

    def name(self) -> str:
        media = with_and([*map(own_title, self.fit.media)])
        return super().name() or (media if len(media) <= 60 else f"{len(self.fit.media)} media")

    def findings(self) -> list[Block]:
        whole, (first, *later) = self.whole, self.lead.frame.rows(named=True)
        if whole["net"] is None:
            raise InputError(f'The target "{self.target}" has nobody in it, so it cannot lead. Put another first.')
        verb = "The what-if would reach" if self.fit.scenario else "The campaign reached"
        finding = f"{verb} {points(whole['net'])}% of {self.audience()}"
        if "net_people" in whole:
            finding += f", about {in_words(whole['net_people'], 3)} people"
        text = ""
        if whole["net_low"] is not None:
            text = f"The 95% interval is {points(whole['net_low'])}% to {points(whole['net_high'])}%. "
        text += f"{own_title(first['medium'])} reached {points(first['reach'])}%."
        if added := [f"{own_title(row['medium'])} added {points(row['incremental'])}" for row in later]:
            added[0] += " points"
            text += f" Then {with_and(added)}."
        text += f" The panel has {whole['panelists']:,} {'such ' if self.target else ''}people."
        if self.target:
            text += f" Of {findings.everyone(self.fit)}, the campaign reached {points(self.overall)}%."
        return [self.dated(finding), Text(text), *self.cautions(first["flag"])]

    def spread(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return findings.spread(media_charts.nets(rows), labels, "net", "the campaign reached", "%")

    def digest(self) -> list[Block]:
        return [*self.findings(), self.lead]

    def summary(self) -> list[Block]:
        rows, net = self.lead.frame, self.whole["net"]
        once, population = float(rows["unique"].sum()), self.whole.get("population")
        shares = {"Net reach": net, "One medium only": once, "Two or more": net - once, "Not reached": 1 - net}
        tiles = [
            (name, f"{points(share)}%", f"{in_words(share * population, 3)} people" if population else "")
            for name, share in shares.items()
            if len(rows) > 1 or "reach" in name
        ]
        drawn = [media_charts.stacked(rows, []), media_charts.unique(rows)] if len(rows) > 1 else []
        return [*self.findings(), Tiles(tiles), *drawn, self.lead]

    def groups(self) -> list[Section]:
        """With a row for each group. A row for each medium too would bury the charts, so that table is folded."""
        sections = []
        for section in super().groups():
            *blocks, table = section.blocks
            assert isinstance(table, Table)
            labels = list(takewhile(lambda each: each.name != "medium", table.columns))
            whole = replace(table, caption="Each medium's figures", folded=True)
            sections.append(replace(section, blocks=[*blocks, _side_by_side(table.frame, labels, self.fit), whole]))
        return sections

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return [media_charts.stacked(rows, labels), media_charts.net(rows, labels, self.overall)]


class ManyInMedia(ManyFits[MediaReach]):
    title, terms = OneInMedia.title, MEDIA_TERMS

    def __init__(self, result: Any, view: View) -> None:
        self.tables = media_tables()
        super().__init__(result, view)

    def overview(self) -> tuple[str, Table]:
        table = _side_by_side(self.for_readers(self.rows(self.main)), [CAMPAIGN], self.fit)
        ranked = table.frame.drop_nulls("net").sort("net", "campaign").select("net", "campaign")
        least, most = (f'{points(net)}% ("{name}")' for net, name in (ranked.row(0), ranked.row(-1)))
        text = f"Across {len(ranked):,} campaigns, net reach ran from {least} to {most}."
        return text if len(ranked) > 1 else f"Net reach was {most}.", table

    def charts(self) -> list[Chart]:
        fitted = self.rows(self.main).drop_nulls("net")
        return [media_charts.stacked(fitted, ["campaign"]), media_charts.net(fitted, ["campaign"])]
