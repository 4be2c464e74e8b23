"""Both panels and the census, read once, from which any campaign's counts can be taken."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.census import to_population_mix
from audiencekit.reach.inputs.exposures import Exposures, Request, column_exposures
from audiencekit.reach.inputs.levels import Spelt
from audiencekit.reach.inputs.online import OnlineSource, counted_source, wide_source
from audiencekit.reach.inputs.online_logs import logged_source
from audiencekit.reach.inputs.panel_logs import logged_exposures
from audiencekit.reach.inputs.population import read_population
from audiencekit.reach.inputs.roster import Roster, check_size, numbered_households
from audiencekit.reach.inputs.shapes import Columns, Counted, Logged, Margins
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.counts import Cells, Counts, Panel
from audiencekit.reach.model.pair import INCREMENTAL, Pair
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import IntArray, sum_by, unique_rows
from audiencekit.tables import Table, TableLike, read_table

MOST_CELLS = 50_000
# Losing more of the panel than this is worth a warning as well as a count.
NOTABLE_LOSS = 0.2


@dataclass(frozen=True)
class Panels:
    cells: Cells
    roster: Roster
    roster_cell: IntArray
    exposures: Exposures
    online: OnlineSource | None
    online_cell: IntArray  # of each reduced row, or -1 for one that is left out
    panel_rows: int
    record: Record

    @property
    def campaigns(self) -> list[str | None]:
        return list(self.exposures.online_columns)

    def label(self, name: str | None) -> str:
        return name or self.exposures.online_columns[name][0]

    def campaign(self, name: str | None) -> Campaign:
        measured, roster = self.exposures.measure(name), self.roster
        tv, online = measured.tv.count[roster.row], measured.online.count[roster.row]
        known = np.flatnonzero(~np.isnan(tv + online))
        if not len(known):
            raise InputError(f"Nobody in {roster.source} has both TV and online exposure measured.")
        outcome = (tv > 0) + 2 * (online > 0)
        slot = (self.roster_cell * 4 + outcome)[known]
        # NumPy sorts 16-bit keys by radix, in linear time.
        person = known[np.argsort(slot.astype(np.min_scalar_type(4 * len(self.cells))), kind="stable")]
        household = numbered_households(roster.household, person)
        panel = Panel(len(self.cells), self.roster_cell[person], outcome[person], roster.weight[person], household)
        factor, adjusted = to_population_mix(self.cells, panel.counts(), roster.source)
        panel = replace(panel, weight=panel.weight * factor[panel.cell])

        blank = Record(dropped=Dropped.some(roster.source, len(tv) - len(known), "a blank exposure"))
        online_counts, online_record = self._online_counts(name)
        record = self.record + measured.record + blank + adjusted + online_record + self._warnings(panel)
        data, rows = Pair.of(self.cells, panel, online_counts), roster.row[person]
        return Campaign(name, data, person, (measured.tv.of(rows), measured.online.of(rows)), measured.period, record)

    def _online_counts(self, name: str | None) -> tuple[Counts, Record]:
        if self.online is None:
            return Counts(*np.zeros((3, len(self.cells), 2))), Record()
        sums, source = self.online.sums(name), self.online.table.name
        cell = self.online_cell[sums.rows]
        measured, reached = (sum_by(cell + 1, part, len(self.cells) + 1)[1:] for part in (sums.measured, sums.reached))
        # The count of people is exact, so it says when a difference of weights is only rounding.
        missed = (measured - reached).clip(0) * (measured > reached)[:, :1]
        counts = Counts(*np.stack([missed, reached], axis=2).transpose(1, 0, 2).copy())
        if not counts.people.any():
            raise InputError(
                f"Nobody in {source} has both exposure and every demographic. Fill them in, or leave it out."
            )
        factor, adjusted = to_population_mix(self.cells, counts, source)
        return counts.scaled(factor), sums.record + adjusted

    def _warnings(self, panel: Panel) -> Record:
        warnings = []
        if (lost := 1 - len(panel.cell) / self.panel_rows) > NOTABLE_LOSS:
            warnings.append(
                f"{lost:.0%} of the rows of {self.roster.source} were left out, and the rest stand for them."
            )
        if unobserved := self.cells.population @ self.cells.unobserved(panel.cell) / self.cells.population.sum():
            levels = listed(self._unobserved_levels(panel), 5)
            warnings.append(
                f"Reach in {unobserved:.2%} of the population is the model's alone: no panelist has {levels}."
            )
        if not (panel.outcome == INCREMENTAL).any():
            warnings.append("No panelist was reached online and missed by TV, so incremental reach may well be zero.")
        return Record(warnings=tuple(warnings))

    def _unobserved_levels(self, panel: Panel) -> list[str]:
        return [
            f'{demographic.name} "{demographic.levels[code]}"'
            for demographic, codes in zip(self.cells.demographics, self.cells.codes.T, strict=True)
            for code in np.setdiff1d(codes[self.cells.population > 0], codes[panel.cell])
        ]


def read_panels(
    panel: TableLike | Logged,
    online_panel: TableLike | Logged | Counted | None,
    census: TableLike | Margins | None,
    columns: Columns,
    request: Request,
) -> Panels:
    logged = panel if isinstance(panel, Logged) else None
    if request.window and (logged is None or not isinstance(online_panel, Logged | None)):
        raise InputError("A date window needs each panel as a roster and a log with dates. Leave out start and end.")
    table = _read_panel(panel, columns, request)
    population, roster = read_population(table, census, columns, logged)
    exposures = column_exposures(table, request) if logged is None else logged_exposures(table, logged, request)
    record = roster.record + exposures.record + population.record + _options(columns, request, logged, census)

    online = _read_online(online_panel, columns, request, exposures)
    online_codes, usable = roster.codes[:0], np.zeros(0, bool)
    if online is not None:
        spelt = Spelt.read(online.table, columns)
        online_codes, usable = spelt.codes(population.demographics), np.ones(len(online.table), bool)
        record += online.record
        for reason, rows in population.left_out(spelt, online_codes, online.people).items():
            record += Record(dropped=Dropped.some(online.table.name, online.people @ rows, reason))
            usable &= ~rows

    codes, cell = unique_rows(np.concatenate([population.codes, roster.codes, online_codes[usable]]))
    if len(codes) > MOST_CELLS:
        raise InputError(
            f"The demographics make {len(codes):,} cells in the census and panels, and the limit is {MOST_CELLS:,}. "
            "Leave out a demographic, or merge some levels."
        )
    census_cell, roster_cell, usable_cell = np.split(cell, np.cumsum([len(population.codes), len(roster.codes)]))
    cells = Cells(
        population.demographics, codes, sum_by(census_cell, population.people, len(codes)), population.in_people
    )
    online_cell = np.full(len(usable), -1)
    online_cell[usable] = usable_cell
    return Panels(cells, roster, roster_cell, exposures, online, online_cell, len(table), record)


def _options(columns: Columns, request: Request, logged: Logged | None, census: object) -> Record:
    orders = [
        name if levels is None else f"{name} ({' < '.join(map(str, levels))})"
        for name, levels in columns.orders.items()
    ]
    return Record.of_options(
        tv=request.tv,
        online=request.online,
        demographics=list(columns.demographics),
        ordered=orders or None,
        weight=columns.weight,
        household=columns.household,
        start=request.window.start,
        end=request.window.end,
        minimum_days=logged and logged.minimum_days,
        period_days=logged and logged.period_days,
        weight_cap=census.cap if isinstance(census, Margins) else None,
    )


def _read_panel(panel: TableLike | Logged, columns: Columns, request: Request) -> Table:
    wanted = [*columns.demographics, *(name for name in (columns.weight, columns.household) if name is not None)]
    if isinstance(panel, Logged):
        table = read_table(
            panel.roster, "the panel", [*wanted, panel.person, *["days"] * (panel.minimum_days is not None)]
        )
    else:
        if clash := set(wanted) & set(request.columns):
            raise InputError(f'The column "{clash.pop()}" is named as an exposure and as something else. Choose one.')
        table = read_table(panel, "the panel", [*wanted, *request.columns], others=request.has_pattern)
    check_size(table)
    return table


def _read_online(
    source: TableLike | Logged | Counted | None, columns: Columns, request: Request, exposures: Exposures
) -> OnlineSource | None:
    if source is None:
        return None
    if isinstance(source, Logged):
        return logged_source(source, columns, request, len(exposures.online_columns))
    if isinstance(source, Counted):
        return counted_source(source, columns, len(exposures.online_columns))
    return wide_source(source, columns, exposures.online_columns)
