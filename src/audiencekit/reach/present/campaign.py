"""One campaign's reach."""

from functools import cached_property
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Finding, Section, Table, Text, Tiles
from audiencekit.display.styles import ENDS, Style, in_words
from audiencekit.reach.present import charts
from audiencekit.reach.present.presenter import ReachPresenter, in_points
from audiencekit.reach.present.table import MOST_CHARTED, groupings
from audiencekit.reach.present.wording import BRACKETS, FIGURES, column
from audiencekit.reach.results.campaign_reach import F
from audiencekit.reach.results.reach_fit import ReachFit

_TILES = {"incremental": "Online only", "both": "Both media", "tv_only": "TV only", "net": "Net reach"}
_OFFICIAL_TV = "TV reach is set to the official figure, and the other figures follow from it."


class OneFit(ReachPresenter[F]):
    """In either of its views."""

    @property
    def fits(self) -> dict[str, F]:
        return {"": self.result}

    def findings(self) -> list[Block]:
        raise NotImplementedError

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        """Of the main table's rows for some groups."""
        raise NotImplementedError

    def name(self) -> str:
        return self.fit.campaign.name or ""

    def subject(self) -> str:
        return " · ".join(filter(None, (self.name(), self.period(), self.fit.method.title)))

    def groups(self) -> list[Section]:
        """Each grouping's charts, if it is not too large, and then its table."""
        sections = []
        for each in groupings(self.fit, self.view):
            table, few = self.grouped(self.main, each), len(self.fit.groups(*each)) <= MOST_CHARTED
            drawn = self.charts(table.frame.drop_nulls("incremental"), each.labels(self.fit)) if few else []
            sections.append(Section(each.title(self.fit), [*drawn, table]))
        return sections

    def sections(self) -> list[Section]:
        """A table that reports lack comes first if it was asked for."""
        tables, extra = super().sections(), int(self.asked is not self.main and "page" not in self.asked.places)
        return [*tables[:extra], *self.groups(), *tables[extra:]]


class OneCampaign(OneFit[ReachFit]):
    @cached_property
    def everyone(self) -> dict[str, Any]:
        return self.for_readers(self.result.table()).row(0, named=True)

    def findings(self) -> list[Block]:
        row = self.everyone
        finding = f"Online added {in_points(row)} points of reach"
        if "incremental_people" in row:
            finding += f", about {in_words(row['incremental_people'])} people"
        if row["incremental_low"] is not None:
            finding += f", 95% interval {in_points(row, 'incremental_low')} to {in_points(row, 'incremental_high')}"
        text = f"TV reached {in_points(row, 'tv')}%, and online took that to {in_points(row, 'net')}%."
        if row["share_of_online"] is not None:
            text += (
                f" Of the {in_points(row, 'online')}% reached online, {row['share_of_online']:.0%} were missed by TV."
            )
        text += f" The panel has {row['panelists']:,} people."
        text += f" Treat this with care ({row['flag']})." if row["flag"] else ""
        return [Finding(f"{finding}."), Text(" ".join([text, *self.window()]))]

    def digest(self) -> list[Block]:
        """Everyone's row of the reach table is turned on its side."""
        row, figures = self.everyone, dict[str, list[Any]](reach=list(FIGURES.values()))
        for name, source in (("share", ""), ("people", "_people")):
            figures |= {name + end: [row.get(figure + source + end) for figure in FIGURES] for end in ("", *ENDS)}
        columns = [column("share", "", Style.SHARE, interval=True), column("people", "", Style.PEOPLE, interval=True)]
        caption = "" if row["incremental_low"] is None else BRACKETS
        return [*self.findings(), Table(pl.DataFrame(figures), [column("reach"), *columns], caption)]

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return [charts.incremental(rows, labels, self.everyone["incremental"]), charts.split(rows, labels)]

    def name(self) -> str:
        # A campaign with no name goes by its columns, so that a client's reports can be told apart.
        columns = (str(self.fit.record.options[medium]) for medium in ("tv", "online"))
        return super().name() or " and ".join(name for name in columns if name.lower() not in ("tv", "online"))

    def summary(self) -> list[Block]:
        (*findings, figures), row = self.digest(), self.everyone
        people = {name: f"{in_words(row[f'{name}_people'], 3)} people" for name in _TILES if "population" in row}
        tiles = Tiles([(words, f"{in_points(row, name)}%", people.get(name, "")) for name, words in _TILES.items()])
        return [*findings, *([Text(_OFFICIAL_TV)] if self.fit.official.reach else []), tiles, figures]
