"""What one campaign and many have in common: tables by group, their sheets and the method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Column, Facts, Section, Sheet, Table, Text
from audiencekit.display.styles import day, share_decimals
from audiencekit.errors import InputError, listed
from audiencekit.reach.present import wording
from audiencekit.reach.present.grouping import Grouping, asked_groupings, groupings
from audiencekit.reach.present.table import ReachTable
from audiencekit.reach.present.tables import TABLES
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.report.result import INTERVALS, Presenter, R

EVERYONE = Grouping()
_PEOPLE = (
    pl.selectors.matches("^(population|.*_people|impressions|per_thousand)(_low|_high)?$") & pl.selectors.numeric()
)


def in_points(row: Mapping[str, Any], figure: str = "incremental") -> str:
    """A figure of a reach row, with the decimals that its incremental reach needs."""
    return f"{100 * row[figure]:.{share_decimals([row['incremental']])}f}"


class ReachPresenter(Presenter[R, ReachTable]):
    title, column, tables = "Incremental reach", wording.column, TABLES
    leading: Sequence[Column] = ()  # before the groups' labels

    @property
    def fits(self) -> Mapping[str, ReachFit]:
        raise NotImplementedError

    @property
    def fit(self) -> ReachFit:
        """Any one of them, for what they all share."""
        return next(iter(self.fits.values()))

    def compute(self, table: ReachTable, **options: Any) -> pl.DataFrame:
        return table.frame(self.result, **options)

    def show(self, table: ReachTable, shown: Table) -> list[Block]:
        return list(table.show(self.result, shown))

    def has(self, table: ReachTable) -> bool:
        return any(map(table.available, self.fits.values()))

    def notes(self, table: ReachTable) -> list[str]:
        """Each with the campaigns that it concerns, unless it concerns them all."""
        whose: dict[str, list[str]] = {}
        for name, fit in self.fits.items():
            for note in table.notes(fit):
                whose.setdefault(note, []).append(name)
        return [note if len(names) == len(self.fits) else f"{listed(names)}: {note}" for note, names in whose.items()]

    def rows(self, table: ReachTable, grouping: Grouping = EVERYONE) -> pl.DataFrame:
        given = {"breakdowns": grouping.by, "targets": grouping.targets}
        options = {name: given.get(name, getattr(self.view, name)) for name in table.takes}
        return self.compute(table, **{"by" if name == "breakdowns" else name: value for name, value in options.items()})

    def wanted(self, table: ReachTable) -> list[Grouping]:
        """The groups of a table that is shown alone."""
        breakdowns = self.view.breakdowns if "breakdowns" in table.takes else ()
        return [Grouping(by, self.view.targets if "targets" in table.takes else None) for by in breakdowns or [()]]

    def frame(self, table: ReachTable, groups: Sequence[Grouping] = ()) -> pl.DataFrame:
        """Several groupings are stacked, with a `breakdown` column to tell them apart."""
        if len(groups := groups or self.wanted(table)) == 1:
            return self.rows(table, groups[0])
        parts = [self.rows(table, each).with_columns(breakdown=pl.lit(", ".join(each.by))) for each in groups]
        stacked = pl.concat(parts, how="diagonal")
        labels = dict.fromkeys(name for each in groups for name in Grouping(each.by).labels(self.fit))
        if "breakdown" in labels:
            raise InputError('The demographic "breakdown" has the name of a column in the results. Rename it.')
        first = [name for name in ("campaign", "target", "breakdown") if name in stacked.columns and name not in labels]
        return stacked.select(pl.selectors.by_name(*first, *labels), ~pl.selectors.by_name(*first, *labels))

    def for_readers(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Without numbers of people where there is no census, since they would mislead."""
        return frame if self.fit.campaign.data.cells.in_people else frame.drop(_PEOPLE)

    def grouped(self, table: ReachTable, grouping: Grouping = EVERYONE, caption: str = "") -> Table:
        frame, groups = self.for_readers(self.rows(table, grouping)), grouping.labels(self.fit)
        labels = [*self.leading, *(Column(name, "Target" if name == "target" else name) for name in groups)]
        rest = [name for name in frame.columns if name not in (label.name for label in labels)]
        # Everyone is always wholly on target.
        figures = [
            each for each in table.columns or self.column.whole(rest) if groups or each.name != "on_target_share"
        ]
        return Table(frame, labels + figures, caption)

    def section(self, table: ReachTable, *, charts: bool = False) -> Section:
        """With `charts` it is for a page: everyone's figures, then the targets' and any breakdowns asked of it."""
        blocks: list[Block] = [Text(text) for text in (table.introduction, *self.notes(table)) if text]
        if charts and "page" in table.places:
            everyone = self.grouped(table)
            drawn = list(table.charts(self.result, everyone.frame, self.view))
            blocks += [*drawn, *self.show(table, everyone)]
            for each in asked_groupings(self.view) if "breakdowns" in table.takes else ():
                if table is self.asked or not each.by:
                    blocks.append(replace(self.grouped(table, each, each.title(self.fit)), folded=bool(drawn)))
        else:
            for each in self.wanted(table) if table is self.asked else [EVERYONE]:
                blocks += self.show(table, self.grouped(table, each))
        return Section(table.heading, [*blocks, Facts(table.terms)] if table.terms else blocks)

    def printed(self) -> list[Section]:
        """The summary and each group's reach, or else the finding and the one table that was asked for."""
        digest = self.digest()
        if self.asked is not self.main:
            return [Section("", [digest[0], *map(Text, self.window())]), self.section(self.asked)]
        groups = [Section(each.title(self.fit), [self.grouped(self.main, each)]) for each in asked_groupings(self.view)]
        return [Section("", digest), *groups, *map(self.section, self.listed("printout"))]

    def sheets(self) -> list[Sheet]:
        """The main table for each grouping, then each other table for everyone and for the groups asked for."""

        def sheet(table: ReachTable, name: str, *groups: Grouping) -> Sheet:
            return replace(self.sheet(table), name=name, frame=lambda: self.for_readers(self.frame(table, groups)))

        usual = groupings(self.fit, self.view)
        found = [sheet(self.main, each.title(self.fit), each) for each in (EVERYONE, *usual)]
        for table in (table for table in self.listed("workbook") if table is not self.main):
            name, wanted = self.sheet(table).name, self.wanted(table)
            found.append(sheet(table, name, *([EVERYONE] if table.places else wanted)))
            if table.name == "compare" and wanted == [EVERYONE]:
                wanted = usual
            if table.places and wanted != [EVERYONE]:
                found.append(sheet(table, f"{name} by group", *wanted))
        return found

    def period(self) -> str:
        """The window asked for, or else the first and last day of the log."""
        periods = [fit.campaign.period for fit in self.fits.values() if fit.campaign.period]
        firsts, lasts = zip(*periods, strict=True) if periods else ((), ())
        options = self.fit.record.options
        start, end = options.get("start") or min(firsts, default=None), options.get("end") or max(lasts, default=None)
        return f"{day(start)} to {day(end)}" if start and end else ""

    def window(self) -> list[str]:
        return [f"The figures count exposures from {period}."] if (period := self.period()) else []

    def asides(self) -> list[str]:
        return [*self.window(), *self.notes(self.asked)]

    def method(self) -> list[Block]:
        fit, data = self.fit, self.fit.campaign.data
        said = {
            fit.method.description: True,
            fit.method.interval_note: fit.settings.intervals,
            "No online panel was given here, so every figure rests on the single-source panel alone.": (
                not data.sources
            ),
            "No census in people was given, so there are shares only.": not data.cells.in_people,
            "Rounded figures may not add up exactly.": True,
        }
        return [
            Text(" ".join(text for text, holds in said.items() if text and holds)),
            Facts([*wording.TERMS, INTERVALS]),
        ]
