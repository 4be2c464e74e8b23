"""Many campaigns, in the layout of the reach paper's Table 2.1."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

import polars as pl

from audiencekit.display.blocks import Block, Facts, Finding, Section, Table, Text
from audiencekit.display.charts import Chart
from audiencekit.display.styles import ENDS, Style, counted
from audiencekit.reach.present import charts
from audiencekit.reach.present.campaign import OneFit
from audiencekit.reach.present.evidence import COMPARE
from audiencekit.reach.present.presenter import ReachPresenter, attributed, in_points
from audiencekit.reach.present.table import MOST_CHARTED, ReachTable
from audiencekit.reach.present.wording import BRACKETS, CAMPAIGN, column, method_title
from audiencekit.reach.results.campaign_reach import CampaignReach, F
from audiencekit.reach.results.comparison import comparison_table
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.record import Record
from audiencekit.report.view import Place

MOST_IN_FULL = 12  # campaigns that get every chart
OVERVIEW = [
    CAMPAIGN,
    column("incremental", interval=True),
    *column.each("incremental_people tv online"),
    *column.each("online_panel_reach share_of_online net panelists", spare=True),
    column("flag"),
]
_BESIDE_DIRECT = (
    "Each campaign's incremental reach, beside the panel's direct count and the figure that would hold if TV and"
    " online were independent."
)
_FEW_CHARTS = "With this many campaigns, each has one chart. The workbook has their frequency and build-up."


class ManyFits(ReachPresenter[CampaignReach[F]]):
    """A failed campaign's refusal may quote a respondent's ID, so it stays out of everything that is saved."""

    leading = (CAMPAIGN,)

    @property
    def fits(self) -> Mapping[str, F]:
        return self.result.fits

    def compute(self, table: ReachTable, **options: Any) -> pl.DataFrame:
        if table.compute_many is None:
            # Where no campaign has the data, the first one's refusal says what is missing.
            able = {name: fit for name, fit in self.fits.items() if table.available(fit)}
            return replace(self.result, fits=able or self.fits).each(lambda fit: table.frame(fit, **options))
        unexplained = replace(self.result, failures=dict.fromkeys(self.result.failures, "could not be estimated"))
        return table.compute_many(unexplained if table is self.main else self.result, **options)

    def show(self, table: ReachTable, shown: Table) -> list[Block]:
        return list(table.show_many(self.result, shown))

    def listed(self, place: Place) -> list[ReachTable]:
        return [table for table in super().listed(place) if table.many != "asked" or table is self.asked]

    def overview(self) -> tuple[str, Table]:
        """The finding, and a row for each campaign."""
        raise NotImplementedError

    def charts(self) -> list[Chart]:
        """Each with a row for every campaign that has a fit."""
        raise NotImplementedError

    def comparisons(self) -> list[Section]:
        return []

    def digest(self) -> list[Block]:
        text, table = self.overview()
        if self.result.failures:
            text += f" {counted(len(self.result.failures), 'campaign')} could not be estimated."
        caption = " ".join(filter(None, (table.caption, BRACKETS if self.fit.settings.intervals else "")))
        return [Finding(text), *map(Text, self.window()), *self.doubts(), replace(table, caption=caption)]

    def subject(self) -> str:
        count = counted(len(self.fits) + len(self.result.failures), "campaign")
        return " · ".join(filter(None, (count, self.period())))

    def summary(self) -> list[Block]:
        *findings, overview = self.digest()
        assert isinstance(overview, Table)
        links = [*(f"campaign-{row + 1}" for row in range(len(self.fits))), *(None for _ in self.result.failures)]
        return [*findings, *(self.charts() if len(self.fits) <= MOST_CHARTED else ()), replace(overview, links=links)]

    def sections(self) -> list[Section]:
        in_full = len(self.fits) <= MOST_IN_FULL
        together = [table for table in self.listed("page") if table.many == "together" and table is not self.asked]
        return [
            *([] if self.asked is self.main else [self.section(self.asked)]),
            *self.comparisons(),
            *map(self.section, together),
            Section("Each campaign", [] if in_full else [Text(_FEW_CHARTS)], chapter="Campaigns"),
            *(
                Section(
                    name,
                    self._campaign(cast("OneFit[F]", fit._presenter(self.view)), in_full),
                    f"campaign-{row}",
                    chapter="Campaigns",
                )
                for row, (name, fit) in enumerate(self.fits.items(), 1)
            ),
        ]

    def _campaign(self, one: OneFit[F], in_full: bool) -> list[Block]:
        """Each grouping's first chart and each table's last, which enlarges online, then the tables folded."""
        groups = one.groups()
        drawn = [chart for each in groups for chart in [b for b in each.blocks if isinstance(b, Chart)][:1]]
        tables = {section.title: section.blocks[-1] for section in groups}
        for table in one.listed("page" if in_full else "printout"):
            if table.many == "each" and table.places and not table.technical and one.has(table):
                target, shown, blocks = one.leading_audience(table)
                tables[table.name.capitalize() + (f": {target}" if target else "")] = shown
                drawn += [block for block in blocks if isinstance(block, Chart)][-1:]
        folded = [replace(each, caption=name, folded=True) for name, each in tables.items() if isinstance(each, Table)]
        return [*one.findings(), *(drawn if in_full else drawn[:1]), *folded]

    def method(self) -> list[Block]:
        return [*super().method(), Facts([term for table in self.listed("workbook") for term in table.terms])]

    def record(self, *, private: bool = False) -> Record:
        """With what was done to each campaign."""
        record, own = super().record(), {name: fit.record for name, fit in self.fits.items()}
        if not private:
            kept = [text for text in record.warnings if not any(why in text for why in self.result.failures.values())]
            failed = (f'Campaign "{name}" could not be estimated.' for name in self.result.failures)
            record = replace(record, warnings=(*kept, *failed))
        inputs = dict.fromkeys(source for part in (record, *own.values()) for source in part.inputs)
        notes: dict[str, Any] = {"inputs": tuple(inputs)}
        for kind in ("dropped", "adjustments", "warnings"):
            said = attributed({name: getattr(part, kind) for name, part in own.items()})
            notes[kind] = tuple(dict.fromkeys([*getattr(record, kind), *said]))
        figures = self.fit.figures(self.fit.media)
        options = {f"{key} ({name})": own[name].options.get(key) for name in own for key in figures}
        return replace(record, **notes) + Record.of_options(**options)


class ManyCampaigns(ManyFits[ReachFit]):
    def overview(self) -> tuple[str, Table]:
        table = self.for_readers(self.rows(self.main))
        fitted = table.drop_nulls("incremental").sort("incremental", "campaign")
        least, most = fitted.row(0, named=True), fitted.row(-1, named=True)
        text = f'Online added {in_points(most)} points of reach to "{most["campaign"]}".'
        if len(fitted) > 1:
            text = (
                f"Across {len(fitted):,} campaigns, online added from {in_points(least)} points of reach"
                f' ("{least["campaign"]}") to {in_points(most)} ("{most["campaign"]}").'
            )
        return text, Table(table, OVERVIEW)

    def charts(self) -> list[Chart]:
        fitted = self.rows(self.main).drop_nulls("incremental")
        return [charts.incremental(fitted, ["campaign"]), charts.split(fitted, ["campaign"])]

    def comparisons(self) -> list[Section]:
        """The chosen method beside the closed forms, which need no fit."""
        if self.asked is COMPARE:
            return []
        method = self.fit.method

        def row(fit: ReachFit) -> pl.DataFrame:
            found = comparison_table(fit.campaign.data, {fit.method: fit.tabulator}, fit.groups()).rows(named=True)
            figures = {each["method"] + end: each["incremental" + end] for each in found for end in ("", *ENDS)}
            return pl.DataFrame([figures])

        titles = {method.name: method.title} | {name: method_title(name) for name in ("direct", "random_duplication")}
        columns = [CAMPAIGN, *(column(name, title, Style.SHARE, interval=True) for name, title in titles.items())]
        text = Text(" ".join([_BESIDE_DIRECT, *self.notes(COMPARE)]))
        return [Section(COMPARE.heading, [text, Table(self.result.each(row), columns)], technical=True)]
