"""What one campaign and many have in common: tables by group, their sheets and the method."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Caution, Column, Facts, Finding, Report, Section, Sheet, Table, Text
from audiencekit.display.charts import Chart
from audiencekit.display.styles import day, share_decimals
from audiencekit.errors import InputError
from audiencekit.reach.present import evidence, wording
from audiencekit.reach.present.findings import among
from audiencekit.reach.present.scenarios import provisos
from audiencekit.reach.present.table import Grouping, ReachTable, asked_groupings, bought, groupings
from audiencekit.reach.present.tables import TABLES
from audiencekit.reach.results.fit import Fit
from audiencekit.report.result import INTERVALS, Presenter, R
from audiencekit.report.view import Place

EVERYONE = Grouping()
_PEOPLE = pl.selectors.matches("^(population|.*_people|impressions|per_thousand.*)(_low|_high)?$")


def in_points(row: Mapping[str, Any], figure: str = "incremental") -> str:
    """A figure of a reach row, with the decimals that its incremental reach needs."""
    return f"{100 * row[figure]:.{share_decimals([row['incremental']])}f}"


def attributed(notes: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Each campaign's notes under its name. One that they all share is given once, with no name."""
    shared = set.intersection(*map(set, notes.values()))
    named = (("" if note in shared else f"{name}: ", note) for name, own in notes.items() for note in own)
    said = (tag + note if isinstance(note, str) else replace(note, source=tag + note.source) for tag, note in named)
    return list(dict.fromkeys(said))


class ReachPresenter(Presenter[R, ReachTable]):
    title, column, tables = "Incremental reach", wording.column, TABLES
    terms = wording.TERMS
    leading: Sequence[Column] = ()  # before the groups' labels
    for_clients = False  # an analyst's terminal has the checks' own grades

    @property
    def fits(self) -> Mapping[str, Fit]:
        raise NotImplementedError

    @property
    def fit(self) -> Fit:
        """Any one of them, for what they all share."""
        return next(iter(self.fits.values()))

    def compute(self, table: ReachTable, **options: Any) -> pl.DataFrame:
        return table.frame(self.result, **options)

    def show(self, table: ReachTable, shown: Table) -> list[Block]:
        return list(table.show(self.result, shown))

    def has(self, table: ReachTable) -> bool:
        return any(map(table.available, self.fits.values()))

    def notes(self, table: ReachTable) -> list[str]:
        return attributed({name: table.notes(fit) for name, fit in self.fits.items()})

    def listed(self, place: Place) -> list[ReachTable]:
        return [table for table in super().listed(place) if table is self.asked or not table.costly]

    def doubts(self) -> list[Block]:
        return list(map(Caution, attributed({name: evidence.doubts(fit) for name, fit in self.fits.items()})))

    def report(self) -> Report:
        self.for_clients = True
        return super().report()

    def rows(self, table: ReachTable, grouping: Grouping = EVERYONE) -> pl.DataFrame:
        if table.whole:
            return super().frame(table)
        given = {"breakdowns": grouping.by, "targets": grouping.targets}
        options = {name: given.get(name, getattr(self.view, name)) for name in table.takes}
        return self.compute(table, **{"by" if name == "breakdowns" else name: value for name, value in options.items()})

    def wanted(self, table: ReachTable) -> list[Grouping]:
        """The groups of a table that is shown alone."""
        if table.whole:
            return [EVERYONE]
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
        return frame if self.fit.campaign.data.cells.in_people else frame.drop(_PEOPLE & pl.selectors.numeric())

    def grouped(self, table: ReachTable, grouping: Grouping = EVERYONE, caption: str = "") -> Table:
        frame, groups = self.for_readers(self.rows(table, grouping)), grouping.labels(self.fit)
        if table.name == "checks" and self.for_clients:
            frame = evidence.for_clients(frame, self.fit.method)
        labels = [*self.leading, *(Column(name, "Target" if name == "target" else name) for name in groups)]
        figures = table.columns or self.column.whole(frame.drop("campaign", *groups, strict=False).columns)
        # Everyone is always wholly on target.
        columns = [*labels, *(each for each in figures if groups or each.name != "on_target_share")]
        return Table(frame, columns, caption, currency=self.view.look.currency)

    @property
    def target(self) -> str:
        """The name of the target that the headline is about, if it is about one."""
        return str(self.fit.groups(*lead).labels["target"][0]) if (lead := bought(self.view)).targets else ""

    def headline(self, table: ReachTable, caption: str = "") -> Table:
        """The bought target's rows, laid out as everyone's are."""
        if not self.target:
            return self.grouped(table, EVERYONE, caption)
        shown = self.grouped(table, bought(self.view), f"For {self.target}. {caption}".strip())
        columns = [each for each in shown.columns if each.name != "target"]
        return replace(shown, frame=shown.frame.drop("target"), columns=columns)

    def leading_audience(self, table: ReachTable) -> tuple[str, Table, list[Block]]:
        """The bought target's name, if the table can be about it, and the table and its charts for that audience."""
        target = self.target if "targets" in table.takes and not table.costly else ""
        lead = self.headline(table) if target else self.grouped(table)
        drawn = [
            replace(each, title=f"{each.title}: {target}") if target and isinstance(each, Chart) else each
            for each in table.charts(self.result, lead.frame, self.view)
        ]
        return target, lead, drawn

    def section(self, table: ReachTable, *, charts: bool = False) -> Section:
        """With `charts` it is for a report: the headline's audience, then the others and any breakdowns asked of it."""
        blocks: list[Block] = [Text(text) for text in (table.introduction, *self.notes(table)) if text]
        if charts and "page" in table.places:
            target, lead, drawn = self.leading_audience(table)
            found = [Finding(among(target, text)) for text in [table.finding(self.result, lead)] if text]
            blocks = [*found, *blocks, *drawn, *self.show(table, lead)]
            whole = [EVERYONE] if target else []
            for each in whole + asked_groupings(self.view) if "breakdowns" in table.takes else ():
                is_lead = bool(target) and not each.by and each.targets and len(self.fit.groups(*each)) == 1
                if (table is self.asked or not each.by) and not is_lead:
                    shown = self.grouped(table, each, each.title(self.fit))
                    if drawn:
                        blocks.append(replace(shown, folded=table is not self.asked))
                    else:
                        blocks += [block for block in self.show(table, shown) if isinstance(block, Table)]
        else:
            for each in self.wanted(table) if table is self.asked else [EVERYONE]:
                blocks += self.show(table, self.grouped(table, each))
        return self.placed(table, [*blocks, Facts(table.terms)] if table.terms else blocks)

    def opening(self) -> list[Block]:
        return [self.digest()[0], *map(Text, self.window())]

    def printed(self) -> list[Section]:
        """The summary and each group's reach, or else the finding and the one table that was asked for."""
        if self.asked is not self.main:
            return [Section("", self.opening()), self.section(self.asked)]
        groups = [Section(each.title(self.fit), [self.grouped(self.main, each)]) for each in asked_groupings(self.view)]
        return [Section("", self.digest()), *groups, *map(self.section, self.listed("printout"))]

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
        days = [each for fit in self.fits.values() for each in fit.campaign.period or ()]
        options = self.fit.record.options
        start, end = options.get("start", min(days, default=None)), options.get("end", max(days, default=None))
        return f"{day(start)} to {day(end)}" if start and end else ""

    def window(self) -> list[str]:
        dates = [f"The figures count exposures from {period}."] if (period := self.period()) else []
        return [*dates, *self.provisos()]

    def provisos(self) -> list[str]:
        return attributed({name: provisos(fit) for name, fit in self.fits.items()})

    def asides(self) -> list[str]:
        return [*self.window(), *self.notes(self.asked)]

    def method(self) -> list[Block]:
        fit, data = self.fit, self.fit.campaign.data
        text = [fit.method.description, fit.method.interval_note if fit.settings.intervals else ""]
        if not data.sources:
            text.append("No further source was given here, so every figure rests on the single-source panel alone.")
        if not data.cells.in_people:
            text.append("No census in people was given, so there are shares only.")
        text.append("Rounded figures may not add up exactly.")
        return [Text(" ".join(filter(None, text))), Facts([*self.terms, INTERVALS])]
