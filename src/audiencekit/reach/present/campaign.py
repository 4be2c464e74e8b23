"""One campaign's reach."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Caution, Finding, Section, Table, Text, Tiles
from audiencekit.display.styles import ENDS, Style, in_words
from audiencekit.errors import InputError
from audiencekit.reach.present import charts, findings
from audiencekit.reach.present.presenter import ReachPresenter, in_points
from audiencekit.reach.present.table import MOST_CHARTED, groupings
from audiencekit.reach.present.wording import BRACKETS, FIGURES, column
from audiencekit.reach.results.campaign_reach import F
from audiencekit.reach.results.reach_fit import ReachFit

_TILES = {"incremental": "Online only", "both": "Both media", "tv_only": "TV only", "net": "Net reach"}
_WITH_HEADLINE = ("overlaps", "frequency", "build-up")


def _as_what_if(section: Section) -> Section:
    """A slide may be seen alone, and must not pass for the actual campaign."""
    blocks = (Finding(f"What-if: {each.text}") if isinstance(each, Finding) else each for each in section.blocks)
    return replace(section, blocks=list(blocks))


class OneFit(ReachPresenter[F]):
    """In either of its views."""

    @property
    def fits(self) -> dict[str, F]:
        return {"": self.result}

    def findings(self) -> list[Block]:
        raise NotImplementedError

    def spread(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        """How the main figure differs among some groups."""
        raise NotImplementedError

    def opening(self) -> list[Block]:
        return [self.findings()[0], *map(Text, self.provisos())]

    def cautions(self, flag: str) -> list[Block]:
        """What must stand beside the headline."""
        said = map(Caution if self.fit.scenario else Text, self.provisos())
        return [*said, *findings.caution(flag), *self.doubts()]

    def audience(self) -> str:
        return self.target or findings.everyone(self.fit)

    def dated(self, finding: str) -> Finding:
        return Finding(f"{finding}, from {self.period()}." if self.period() else f"{finding}.")

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        """Of the main table's rows for some groups."""
        raise NotImplementedError

    def name(self) -> str:
        return self.fit.campaign.name or ""

    def subject(self) -> str:
        return " · ".join(filter(None, ("What if" if self.fit.scenario else "", self.name(), self.period())))

    def groups(self) -> list[Section]:
        """Each grouping's charts, if it is not too large, and then its table."""
        sections = []
        for each in groupings(self.fit, self.view):
            if not each.by and len(self.fit.groups(*each)) == 1:
                continue  # a lone target is the headline
            table, few = self.grouped(self.main, each), len(self.fit.groups(*each)) <= MOST_CHARTED
            drawn = self.charts(table.frame.drop_nulls("incremental"), each.labels(self.fit)) if few else []
            blocks = [*self.spread(table.frame, each.labels(self.fit)), *drawn, table]
            sections.append(Section(each.title(self.fit), blocks, chapter="Groups"))
        return sections

    def sections(self) -> list[Section]:
        """How the headline's reach came about, then the groups. A table that reports lack comes before either."""
        tables = self.listed("page")
        first = [table for table in tables if table.name in _WITH_HEADLINE or "page" not in table.places]
        rest = sorted((table for table in tables if table not in first), key=lambda table: table.costly)
        section = partial(self.section, charts=True)
        sections = [*map(section, first), *self.groups(), *map(section, rest)]
        return list(map(_as_what_if, sections)) if self.fit.scenario else sections


class OneCampaign(OneFit[ReachFit]):
    @cached_property
    def everyone(self) -> dict[str, Any]:
        return self.for_readers(self.result.table()).row(0, named=True)

    @cached_property
    def lead(self) -> dict[str, Any]:
        return self.headline(self.main).frame.row(0, named=True) if self.target else self.everyone

    def findings(self) -> list[Block]:
        row, text, verb = self.lead, "", "would add" if self.fit.scenario else "added"
        if row["incremental"] is None:
            raise InputError(f'The target "{self.target}" has nobody in it, so it cannot lead. Put another first.')
        finding = f"Online {verb} {in_points(row)} points of reach among {self.audience()}"
        if "incremental_people" in row:
            finding += f", about {in_words(row['incremental_people'])} people"
        if row["incremental_low"] is not None:
            low, high = (in_points(row, "incremental" + end) for end in ENDS)
            text = f"The 95% interval is {low} to {high} points. "
        text += f"TV reached {in_points(row, 'tv')}%, and online took that to {in_points(row, 'net')}%."
        if row["share_of_online"] is not None:
            text += (
                f" Of the {in_points(row, 'online')}% reached online, {row['share_of_online']:.0%} were missed by TV."
            )
        text += f" The panel has {row['panelists']:,} {'such ' if self.target else ''}people."
        if self.target:
            text += f" Among {findings.everyone(self.fit)}, online added {in_points(self.everyone)} points."
        return [self.dated(finding), Text(text), *self.cautions(row["flag"])]

    def spread(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return findings.spread(rows, labels, "incremental", "online added", " points")

    def digest(self) -> list[Block]:
        """The headline's row of the reach table is turned on its side."""
        row, figures = self.lead, dict[str, list[Any]](reach=list(FIGURES.values()))
        for name, source in (("share", ""), ("people", "_people")):
            figures |= {name + end: [row.get(figure + source + end) for figure in FIGURES] for end in ("", *ENDS)}
        columns = [column("share", "", Style.SHARE, interval=True), column("people", "", Style.PEOPLE, interval=True)]
        caption = (f"For {self.target}. " if self.target else "") + ("" if row["incremental_low"] is None else BRACKETS)
        return [*self.findings(), Table(pl.DataFrame(figures), [column("reach"), *columns], caption.strip())]

    def charts(self, rows: pl.DataFrame, labels: list[str]) -> list[Block]:
        return [charts.incremental(rows, labels, self.everyone["incremental"]), charts.split(rows, labels)]

    def name(self) -> str:
        # A campaign with no name goes by its columns, so that a client's reports can be told apart.
        columns = (str(self.fit.record.options[medium]) for medium in ("tv", "online"))
        return super().name() or " and ".join(name for name in columns if name.lower() not in ("tv", "online"))

    def summary(self) -> list[Block]:
        (*said, figures), row = self.digest(), self.lead
        people = {name: f"{in_words(row[f'{name}_people'], 3)} people" for name in _TILES if "population" in row}
        tiles = Tiles([(words, f"{in_points(row, name)}%", people.get(name, "")) for name, words in _TILES.items()])
        return [*said, tiles, figures]
