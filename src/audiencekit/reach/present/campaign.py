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
from audiencekit.reach.results.reach_fit import ReachFit

_TILES = {"incremental": "Online only", "both": "Both media", "tv_only": "TV only", "net": "Net reach"}
_OFFICIAL_TV = "TV reach is set to the official figure, and the other figures follow from it."


class OneCampaign(ReachPresenter[ReachFit]):
    @property
    def fits(self) -> dict[str, ReachFit]:
        return {"": self.result}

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

    def subject(self) -> str:
        # A campaign with no name goes by its columns, so that a client's reports can be told apart.
        columns = (str(self.fit.record.options[medium]) for medium in ("tv", "online"))
        name = self.fit.campaign.name or " and ".join(name for name in columns if name.lower() not in ("tv", "online"))
        return " · ".join(filter(None, (name, self.period(), self.fit.method.title)))

    def summary(self) -> list[Block]:
        (*findings, figures), row = self.digest(), self.everyone
        people = {name: f"{in_words(row[f'{name}_people'], 3)} people" for name in _TILES if "population" in row}
        tiles = Tiles([(words, f"{in_points(row, name)}%", people.get(name, "")) for name, words in _TILES.items()])
        return [*findings, *([Text(_OFFICIAL_TV)] if self.fit.official.reach else []), tiles, figures]

    def groups(self) -> list[Section]:
        """Each grouping's charts, if it is not too large, and then its table."""
        sections = []
        for each in groupings(self.fit, self.view):
            table, labels = self.grouped(self.main, each), each.labels(self.fit)
            rows = table.frame.drop_nulls("incremental")
            drawn = [charts.incremental(rows, labels, self.everyone["incremental"]), charts.split(rows, labels)]
            sections.append(Section(each.title(self.fit), [*drawn, table] if len(rows) <= MOST_CHARTED else [table]))
        return sections

    def sections(self) -> list[Section]:
        """A table that reports lack comes first if it was asked for."""
        tables, extra = super().sections(), int(self.asked is not self.main and "page" not in self.asked.places)
        return [*tables[:extra], *self.groups(), *tables[extra:]]
