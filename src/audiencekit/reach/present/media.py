"""One campaign or many, in any number of media."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Finding, Section, Table, Text, Tiles
from audiencekit.display.charts import Chart
from audiencekit.display.styles import Style, in_words, share_decimals
from audiencekit.reach.present import media_charts
from audiencekit.reach.present.campaign import OneFit
from audiencekit.reach.present.campaigns import ManyFits
from audiencekit.reach.present.media_tables import folded, media_tables
from audiencekit.reach.present.presenter import EVERYONE
from audiencekit.reach.present.wording import BRACKETS, CAMPAIGN, MEDIA_TERMS, column, own_title
from audiencekit.reach.results.media_reach import MediaReach
from audiencekit.report.view import View


def points(share: float) -> str:
    return f"{100 * share:.{share_decimals([share])}f}"


def with_and(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


class OneInMedia(OneFit[MediaReach]):
    title, terms = "Cross-media reach", MEDIA_TERMS

    def __init__(self, result: MediaReach, view: View) -> None:
        self.tables = media_tables()
        super().__init__(result, view)

    @cached_property
    def everyone(self) -> Table:
        return self.grouped(self.main, EVERYONE, BRACKETS if self.fit.settings.intervals else "")

    @property
    def whole(self) -> dict[str, Any]:
        """The last medium's row, whose net reach is the campaign's."""
        return self.everyone.frame.row(-1, named=True)

    def name(self) -> str:
        return super().name() or with_and([*map(own_title, self.fit.media)])

    def findings(self) -> list[Block]:
        whole, (first, *later) = self.whole, self.everyone.frame.rows(named=True)
        finding = f"The campaign reached {points(whole['net'])}%"
        if "net_people" in whole:
            finding += f", about {in_words(whole['net_people'], 3)} people"
        if whole["net_low"] is not None:
            finding += f", 95% interval {points(whole['net_low'])}% to {points(whole['net_high'])}%"
        text = f"{own_title(first['medium'])} reached {points(first['reach'])}%."
        if added := [f"{own_title(row['medium'])} added {points(row['incremental'])}" for row in later]:
            added[0] += " points"
            text += f" Then {with_and(added)}."
        text += f" The panel has {whole['panelists']:,} people."
        text += f" Treat this with care ({first['flag']})." if first["flag"] else ""
        return [Finding(f"{finding}."), Text(" ".join([text, *self.window()]))]

    def digest(self) -> list[Block]:
        return [*self.findings(), self.everyone]

    def summary(self) -> list[Block]:
        rows, net = self.everyone.frame, self.whole["net"]
        once, population = float(rows["unique"].sum()), self.whole.get("population")
        shares = {"Net reach": net, "One medium only": once, "Two or more": net - once, "Not reached": 1 - net}
        tiles = [
            (name, f"{points(share)}%", f"{in_words(share * population, 3)} people" if population else "")
            for name, share in shares.items()
            if len(rows) > 1 or "reach" in name
        ]
        official = [*map(own_title, self.fit.official.reach)]
        notes = [Text(f"The reach of {with_and(official)} is set to the official figure.")] if official else []
        drawn = [media_charts.stacked(rows, []), media_charts.unique(rows)] if len(rows) > 1 else []
        return [*self.findings(), *notes, Tiles(tiles), *drawn, self.everyone]

    def groups(self) -> list[Section]:
        """A row for each medium soon buries the charts."""
        return [
            replace(each, blocks=[*each.blocks[:-1], *folded(self.fit, table)]) if each.blocks[1:] else each
            for each in super().groups()
            if isinstance(table := each.blocks[-1], Table)
        ]

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return [media_charts.stacked(rows, labels), media_charts.net(rows, labels, self.whole["net"])]


class ManyInMedia(ManyFits[MediaReach]):
    title, terms = OneInMedia.title, MEDIA_TERMS

    def __init__(self, result: Any, view: View) -> None:
        self.tables = media_tables()
        super().__init__(result, view)

    def overview(self) -> tuple[str, Table]:
        table, media = self.for_readers(self.rows(self.main)), self.fit.media
        # By place, since a medium may have the name of a column.
        added = {f"added{place}": medium for place, medium in enumerate(media)}
        wide = table.group_by("campaign", maintain_order=True).agg(
            pl.col("^net.*$", "panelists").last(),
            pl.col("flag").max(),
            **{name: pl.col("incremental").filter(pl.col("medium") == each).first() for name, each in added.items()},
        )
        ranked = wide.drop_nulls("net").sort("net", "campaign").select("net", "campaign")
        least, most = (f'{points(net)}% ("{name}")' for net, name in (ranked.row(0), ranked.row(-1)))
        text = f"Across {len(ranked):,} campaigns, net reach ran from {least} to {most}."
        headings = [own_title(media[0]), *(f"+ {own_title(medium)}" for medium in media[1:])]
        parts = [column(name, heading, Style.SHARE) for name, heading in zip(added, headings, strict=True)]
        figures = [column("net", interval=True), column("net_people", "People"), *parts, column("flag")]
        caption = "Each medium's column is what it added to those before it."
        return text if len(ranked) > 1 else f"Net reach was {most}.", Table(wide, [CAMPAIGN, *figures], caption)

    def charts(self) -> list[Chart]:
        fitted = self.rows(self.main).drop_nulls("net")
        return [media_charts.stacked(fitted, ["campaign"]), media_charts.net(fitted, ["campaign"])]
