"""Audiences by issue. A report leads with what is new, and then has each title."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Facts, Finding, Section, Sheet, Table, Text, shortened
from audiencekit.display.styles import counted, day, in_words
from audiencekit.errors import InputError
from audiencekit.readership.frames import headline_series
from audiencekit.readership.labels import SERIES
from audiencekit.readership.present import title, wording
from audiencekit.readership.present.schedules import schedule_tables
from audiencekit.readership.present.tables import TABLES
from audiencekit.readership.present.week import Week
from audiencekit.readership.present.wording import column
from audiencekit.readership.result import IssueAudiences
from audiencekit.report.result import INTERVALS, Presenter
from audiencekit.report.view import NamedTable, View

MOST_PRINTED = 60  # rows of issues
MOST_LISTED = 2000  # rows of any one table on a page
OVERVIEW = (
    column("title"),
    column("group", "Group shown"),
    column("average_audience"),
    *column.each("issues provisional", spare=True),
    *(column(name, f"{name.capitalize()} final index", spare=True) for name in ("lowest", "highest")),
    column("volatility"),
    *(column(name, f"{name.capitalize()} average") for name in ("above", "below")),
    column("flag", "Flags"),
)
_RELEASE = ("Release date", "The end of the last week of readings that the figures rest on.")
_FINAL, _ABOVE, _BELOW = pl.col("status") == "final", pl.col("index_low") > 100, pl.col("index_high") < 100


def _by_title(table: pl.DataFrame) -> Callable[[str], pl.DataFrame]:
    parts = table.partition_by("title", as_dict=True)
    return lambda name: parts.get((name,), table.clear())


def _delivery(total: dict[str, Any]) -> str:
    if not (delivered := total.get("delivered_gross")):
        return ""
    planned = f", against {in_words(total['planned_gross'], 3)} planned" if total.get("planned_gross") else ""
    return f"The schedule delivered a gross audience of {in_words(delivered, 3)}{planned}."


class AudiencesPresenter(Presenter[IssueAudiences, NamedTable]):
    title, column, tables = "Issue audiences", column, TABLES

    def __init__(self, result: IssueAudiences, view: View) -> None:
        super().__init__(result, view)
        self.schedules = schedule_tables(result, view)
        if self.schedules:
            if self.asked is not self.main:
                raise InputError("schedule and table each choose what to give. Use one at a time.")
            self.asked = self.schedules[view.schedule_by]

    @cached_property
    def totals(self) -> pl.DataFrame:
        return headline_series(self.result.table())

    @cached_property
    def facts(self) -> pl.DataFrame:
        """Each title's volatility and tests."""
        sizes = self.result.pace_test().select(*SERIES, "size_effect")
        return self.result.titles(groups=False).join(sizes, on=SERIES, how="left", nulls_equal=True)

    def shown(self, table: NamedTable, frame: pl.DataFrame) -> Table:
        """With "total" written for a title's total wherever groups stand beside it."""
        labels = column.each("title")
        if "group" in frame.columns and frame["group"].is_not_null().any():
            frame = frame.with_columns(pl.col("group").fill_null("total"))
            # A group's name says enough, unless two breakdowns share it.
            shared = frame.select("breakdown", "group").unique()["group"].is_duplicated().any()
            labels += column.each("breakdown group" if shared else "group")
        rest = table.columns or column.whole([name for name in frame.columns if name not in SERIES])
        caption = "" if table is self.main else f"{table.about}."
        return Table(frame, [*labels, *rest], caption, currency=self.view.look.currency)

    def digest(self) -> list[Block]:
        totals, titles = self.totals, self.totals["title"].n_unique()
        subject, whose = (totals["title"][0], "its") if titles == 1 else (f"{titles:,} titles", "their title's")
        finding = Finding(
            f"Of {counted(len(totals), 'issue')} of {subject}, {len(totals.filter(_ABOVE)):,} had credibly more readers"
            f" than {whose} average issue and {len(totals.filter(_BELOW)):,} had fewer."
        )
        text = f"The issues are those of {self.period()}."
        for row in totals.filter(_FINAL).drop_nulls("index").sort("index", "issue_date").tail(1).rows(named=True):
            text += f" The strongest final issue was {row['title']} of {day(row['issue_date'])}:"
            text += f" {title.issue_in_words(row)}. An average issue has index 100."
        overview = totals.group_by("title", maintain_order=True).agg(
            pl.col("^(group|average_audience)$").last(),
            issues=pl.len(),
            provisional=(~_FINAL).sum(),
            lowest=pl.col("index").filter(_FINAL).min(),
            highest=pl.col("index").filter(_FINAL).max(),
            above=_ABOVE.sum(),
            below=_BELOW.sum(),
            flag=pl.col("flag").filter(pl.col("flag") != "").unique().sort().str.join(", "),
        )
        return [finding, Text(text), Table(overview, OVERVIEW)]

    def printed(self) -> list[Section]:
        if self.asked is not self.main:
            return super().printed()
        (digest, *usual), rows = super().printed(), self.result.table()
        if (whole := len(rows)) > MOST_PRINTED:
            latest = min(max(MOST_PRINTED // self.totals["title"].n_unique(), 1), 10)
            rows = self.totals.filter(pl.col("issue_date").rank(descending=True).over("title") <= latest)
        parts = {part["title"][0]: part.drop("title") for part in rows.partition_by("title")}
        parts = {"Latest issues": rows} if len(parts) > MOST_PRINTED / 6 else parts
        sections = [Section(name, [self.shown(self.main, part)]) for name, part in parts.items()]
        if len(rows) < whole:
            sections.append(Section("", [Text(wording.LATEST_ONLY.format(len(rows), whole))]))
        return [digest, *sections, *usual, *self._changes()]

    def period(self) -> str:
        return f"{day(self.totals['issue_date'].min())} to {day(self.totals['issue_date'].max())}"

    @cached_property
    def week(self) -> Week:
        return Week(self.totals, self.result.changes() if self.has(self.tables["changes"]) else None)

    def subject(self) -> str:
        titles = counted(self.totals["title"].n_unique(), "title")
        return f"Release of {day(self.week.date)} · {titles} · issues of {self.period()}"

    def summary(self) -> list[Block]:
        return self.week.summary()

    def sections(self) -> list[Section]:
        tables = [self.section(table, charts=True) for table in self.listed("page") if table.name != "schedule"]
        tables = [replace(section, blocks=list(shortened(section.blocks, MOST_LISTED))) for section in tables]
        changes = [replace(section, technical=True) for section in self._changes()]
        lead = [*self.week.provisional(), *self._schedule(), self._overview()]
        return [*lead, *tables, *self._titles(), *changes, *self._tests()]

    def _overview(self) -> Section:
        *findings, overview = self.digest()
        assert isinstance(overview, Table)
        rows = overview.frame.join(self.facts["title", "volatility"], on="title", how="left", maintain_order="left")
        links = [f"title-{row + 1}" for row in range(len(rows))]
        return Section("All issues", [*findings, Table(rows, OVERVIEW, links=links)])

    def _schedule(self) -> list[Section]:
        if not self.schedules or self.frame(self.schedules["insertion"]).is_empty():
            return []
        schedules = (table for by, table in self.schedules.items() if by != "week" or table is self.asked)
        total, *rest = (self.shown(table, self.frame(table)) for table in schedules)
        found = [_delivery(row) for row in total.frame.rows(named=True) if len(total.frame) == 1]
        blocks: list[Block] = [*map(Finding, filter(None, found)), *map(Text, self.notes(self.asked)), total, *rest]
        return [Section("Schedule", blocks)]

    def _titles(self) -> Iterator[Section]:
        yield Section("Each title", [Text(wording.TITLES)], chapter="Each title")
        table, forecast = self.result.table(), self.result.forecast()
        latest = pl.col("issue_date").filter(_FINAL).max().fill_null(pl.max("issue_date")).over("title")
        groups = table.drop_nulls("group").filter(pl.col("issue_date") == latest)
        curves, courses, forecasts, grouped = map(
            _by_title, (headline_series(self.result.accumulation()), self.result.course(), forecast, groups)
        )
        facts = self.facts.rows_by_key("title", named=True, unique=True)
        for number, rows in enumerate(self.totals.partition_by("title"), 1):
            name = rows["title"][0]
            drawn = [title.issues_chart(rows, courses(name), forecasts(name))]
            drawn += [title.accumulation_chart(curves(name))] if len(curves(name)) else []
            figures = Table(rows, self.main.columns, f"Figures for {counted(len(rows), 'issue')}", folded=True)
            said = title.in_brief(rows, facts.get(name, {}), forecasts(name))
            blocks: list[Block] = [*said, *drawn, *title.groups(grouped(name)), figures]
            yield Section(name, blocks, f"title-{number}", chapter="Each title")

    def _tests(self) -> list[Section]:
        return [Section("Tests", [title.tests(self.facts)], technical=True)] if self.result.fitted else []

    def _changes(self) -> list[Section]:
        if not self.has(changes := self.tables["changes"]):
            return []
        counts = self.result.changes()["change"].value_counts().sort("change").rows()
        text = ", ".join(f"{count:,} {change}" for change, count in counts)
        return [Section("Since the last release", [Text(wording.CHANGES.format(text) if text else changes.empty)])]

    def sheets(self) -> list[Sheet]:
        """The main table comes first, whatever was asked for."""
        tables = sorted(self.listed("workbook"), key=lambda table: not table.places)
        schedules = self.schedules.values()
        return [self.sheet(table) for table in (*(each for each in tables if each.name != "schedule"), *schedules)]

    def method(self) -> list[Block]:
        currency = wording.CURRENCY if "audience" in self.totals.columns else wording.NO_CURRENCY
        text = f"{wording.METHODS[self.result.method]} {currency} {wording.DRIFT}"
        return [Text(text), Facts([_RELEASE, *wording.TERMS, INTERVALS])]
