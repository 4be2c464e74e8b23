"""The panel, the further sources and the census, read once, from which any campaign's counts can be taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.blanks import place_people, place_sums, with_a_place
from audiencekit.reach.inputs.census import to_population_mix
from audiencekit.reach.inputs.exposures import Exposures, column_exposures
from audiencekit.reach.inputs.levels import BLANK, Spelt
from audiencekit.reach.inputs.logs import ignored
from audiencekit.reach.inputs.panel_logs import logged_exposures
from audiencekit.reach.inputs.population import Population, read_population
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.roster import Roster, numbered_households, read_panel_table
from audiencekit.reach.inputs.shapes import Counted, Logged, PanelLike, SourceLike, several
from audiencekit.reach.inputs.source_logs import logged_source
from audiencekit.reach.inputs.sources import Reduced, counted_source, wide_source
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.counts import Cells, Counts, Panel, ReachData, SourceCounts
from audiencekit.reach.model.outcomes import outcome_of
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by, unique_rows
from audiencekit.tables import level_key
from audiencekit.tables.files import as_source
from audiencekit.tables.roles import how_to_name

MOST_CELLS = 50_000
# Losing or guessing about more of a panel than this is worth a warning as well as a count.
NOTABLE_SHARE = 0.2


@dataclass(frozen=True)
class Panels:
    """A row's cell is -1 if it is left out, and len(cells) + k if only the levels in `partial[k]` are known."""

    media: tuple[str, ...]
    population: Population
    cells: Cells
    partial: IntArray
    roster: Roster
    roster_cell: IntArray
    exposures: Exposures
    sources: Sequence[tuple[Reduced, IntArray]]
    record: Record

    @property
    def campaigns(self) -> list[str | None]:
        return list(self.exposures.chosen)

    def label(self, name: str | None) -> str:
        return name or self.exposures.found[0]

    def campaign(self, name: str | None) -> Campaign:
        measured, roster, outcomes = self.exposures.measure(name), self.roster, 2 ** len(self.media)
        counts = [exposure.count[roster.row] for exposure in measured.exposures]
        blank, outcome = np.isnan(sum(counts)), outcome_of([count > 0 for count in counts])
        if blank.all():
            raise InputError(f"Nobody in {roster.source} has exposure measured in all of {listed(self.media)}.")
        cells, cell, weight, record = self.cells, self.roster_cell, roster.weight, self.record + measured.record
        if cell.max() >= len(cells):
            days = [each.first_day[roster.row] for each in measured.exposures if each.first_day is not None]
            order, cell = (
                np.lexsort([*days, *counts, weight if roster.household is None else roster.household, weight]),
                cell.copy(),
            )
            kind = np.where(blank, outcomes, outcome)
            cell[order] = place_people(cells, self.partial, cell[order], kind[order], weight[order])
        if self.population.weigh:
            weight, weighed = self.population.weigh(cells.codes[cell], weight)
            cells, record = replace(cells, population=sum_by(cell, weight, len(cells))), record + weighed

        known = np.flatnonzero(~blank)
        slot = (cell * outcomes + outcome)[known]
        # NumPy sorts 16-bit keys by radix, in linear time.
        person = known[np.argsort(slot.astype(np.min_scalar_type(outcomes * len(cells))), kind="stable")]
        household = numbered_households(roster.household, person)
        panel = Panel(len(cells), cell[person], outcome[person], weight[person], household, outcomes)
        factor, adjusted = to_population_mix(cells, panel.counts(), roster.source)
        panel = replace(panel, weight=panel.weight * factor[panel.cell])

        record += Record(dropped=Dropped.some(roster.source, blank.sum(), "a blank exposure")) + adjusted
        further = [self._source_counts(*source, cells, name) for source in self.sources]
        for source, _ in further:
            self._refuse_only_the_reached(source, panel)
        record = sum((own for _, own in further), record) + self._warnings(cells, panel)
        data = ReachData(cells, panel, self.media, tuple(source for source, _ in further))
        exposures = tuple(exposure.of(roster.row[person]) for exposure in measured.exposures)
        return Campaign(name, data, person, exposures, measured.period, record)

    def _source_counts(
        self, source: Reduced, cell: IntArray, cells: Cells, campaign: str | None
    ) -> tuple[SourceCounts, Record]:
        own, name = source.sums(campaign), source.table.name
        shape = (1 + len(cells) + len(self.partial), 2 ** len(own.media))
        slot = (cell[own.rows] + 1) * shape[1] + own.outcome
        sums = np.array([sum_by(slot, part, shape[0] * shape[1]).reshape(shape)[1:] for part in own.amounts.T])
        # The count of people is exact, so it says when a difference of weights is only rounding.
        sums = sums.clip(0) * (sums[0] > 0)
        if not sums[0, : len(cells)].any():
            raise InputError(
                f"Nobody in {name} has both exposure and every demographic. Fill them in, or leave it out."
            )
        counts = Counts(*(place_sums(cells, self.partial, sums) if len(self.partial) else sums))
        factor, adjusted = to_population_mix(cells, counts, name)
        return SourceCounts(name, own.media, counts.scaled(factor)), own.record + adjusted

    def _refuse_only_the_reached(self, source: SourceCounts, panel: Panel) -> None:
        if source.counts.people[:, 0].any():
            return
        reach = np.mean(panel.outcome & sum(2 ** self.media.index(medium) for medium in source.media) > 0)
        if reach < 0.9 and reach ** source.counts.people.sum() < 1e-9:
            raise InputError(
                f"Everyone in {source.name} was reached, against {reach:.0%} of the panel. Add the people who were "
                "measured and not reached, since a list of the exposed says nothing about reach."
            )

    def _warnings(self, cells: Cells, panel: Panel) -> Record:
        warnings = []
        if (lost := 1 - len(panel.cell) / self.roster.rows) > NOTABLE_SHARE:
            warnings.append(
                f"{lost:.0%} of the rows of {self.roster.source} were left out, and the rest stand for them."
            )
        if unobserved := cells.population @ cells.unobserved(panel.cell) / cells.population.sum():
            levels = [
                f'{demographic.name} "{demographic.levels[code]}"'
                for demographic, codes in zip(cells.demographics, cells.codes.T, strict=True)
                for code in np.setdiff1d(codes[cells.population > 0], codes[panel.cell])
            ]
            warnings.append(
                f"Reach in {unobserved:.2%} of the population is the model's alone: "
                f"no panelist has {listed(levels, 5)}."
            )
        found = np.bincount(panel.outcome)
        for place, medium in list(enumerate(self.media))[1:]:
            if not found[2**place :: 2 ** (place + 1)].any():
                warnings.append(
                    f"No panelist was reached by {medium} and missed by {listed(self.media[:place])}, "
                    "so its incremental reach may well be zero."
                )
        return Record(warnings=tuple(warnings))


def read_panels(panel: PanelLike, sources: Mapping[str, SourceLike], request: Request) -> Panels:
    """Each further source comes under what to call it in the record, such as "source 2"."""
    logged, given = panel if isinstance(panel, Logged) else None, [panel, *sources.values()]
    if request.has_window and not all(isinstance(each, Logged) for each in given):
        raise InputError("A date window needs each panel as a roster and a log with dates. Leave out start and end.")
    tables = (as_source(each) for each in sources.values() if not isinstance(each, Logged | Counted))
    files = [(table.path or id(table.data), table.sheet) for table in tables]
    if len(set(files)) < len(files):
        raise InputError("A further source is given twice, which would count its people twice. Give each one once.")
    table = read_panel_table(panel, request)
    population, roster = read_population(table, request, logged)
    exposures = column_exposures(table, request) if logged is None else logged_exposures(table, logged, request)
    record = roster.record + exposures.record + population.record + request.record
    record += _spreading(population, roster.codes, np.ones(len(roster.row)), roster.source)

    reduced, rows, usable = [], [population.codes, roster.codes], []
    for role, source in sources.items():
        reduced.append(own := _read_source(source, role, request, exposures))
        spelt = Spelt.read(own.table, request)
        codes, kept, name = spelt.codes(population.demographics), np.ones(len(own.table), bool), own.table.name
        record += own.record
        for reason, left_out in population.left_out(spelt, codes, own.people).items():
            record += Record(dropped=Dropped.some(name, own.people @ left_out, reason))
            kept &= ~left_out
        if "weight" in roster.record.options and not isinstance(source, Counted) and not own.table.has("_weight"):
            record += Record(adjustments=(f"{name} has no column of weights, so its people count equally.",))
        record += _spreading(population, codes[kept], own.people[kept], name)
        rows.append(codes[kept])
        usable.append(kept)
    _refuse_idle_options(given, request, record)

    cells, partial, (_, roster_cell, *kept_cells) = _cells(population, rows)
    source_cells = [np.full(len(kept), -1) for kept in usable]
    for cell, kept, kept_cell in zip(source_cells, usable, kept_cells, strict=True):
        cell[kept] = kept_cell
    further = list(zip(reduced, source_cells, strict=True))
    return Panels(
        tuple(request.media.parts), population, cells, partial, roster, roster_cell, exposures, further, record
    )


def _read_source(source: SourceLike, role: str, request: Request, exposures: Exposures) -> Reduced:
    if isinstance(source, Logged):
        return logged_source(source, role, request, len(exposures.chosen))
    if isinstance(source, Counted):
        return counted_source(source, role, request, len(exposures.chosen))
    return wide_source(source, role, request, exposures.chosen)


def _cells(population: Population, rows: Sequence[IntArray]) -> tuple[Cells, IntArray, list[IntArray]]:
    """The cells that occur in the population's rows and the others, the partly known ones, and each row's place."""
    codes = np.concatenate(rows)
    if codes.min() == BLANK:
        codes = with_a_place(codes, population.codes[population.people > 0])
        found, place = unique_rows(np.column_stack([(codes == BLANK).any(1), codes + 1]))
        whole, partial = np.split(found[:, 1:] - 1, [np.count_nonzero(found[:, 0] == 0)])
    else:
        (whole, place), partial = unique_rows(codes), codes[:0]
    if len(whole) > MOST_CELLS:
        raise InputError(
            f"The demographics make {len(whole):,} cells in the census and panels, and the limit is {MOST_CELLS:,}. "
            "Leave out a demographic, or merge some levels."
        )
    places = np.split(place, np.cumsum([*map(len, rows)])[:-1])
    people = sum_by(places[0], population.people, len(whole))
    return Cells(population.demographics, whole, people, population.in_people), partial, places


def _spreading(population: Population, codes: IntArray, people: FloatArray, source: str) -> Record:
    blank = codes == BLANK
    if not blank.any():
        return Record()
    names = [each.name for each, some in zip(population.demographics, blank.any(0), strict=True) if some]
    count = people @ blank.any(1)
    note = (
        f"{count:,.0f} people in {source} with a blank in {listed(names)} were spread over the levels, "
        "by their other demographics and their exposure."
    )
    if count > NOTABLE_SHARE * people.sum():
        return Record(warnings=(f"{note} Intervals for those levels take this as known, and are too narrow.",))
    return Record(adjustments=(note,))


def _refuse_idle_options(given: Sequence[SourceLike], request: Request, record: Record) -> None:
    roles = {role for each in record.inputs for role, heading in each.headings if heading}
    if isinstance(given[0], Logged) and request.campaigns and "campaign" not in roles:
        raise InputError(
            f'"{request.campaigns[0]}" cannot be chosen, since the log has no campaign column. Leave campaign out if '
            f"the log holds just that one. {how_to_name('campaign', 'HEADING', optional=False)}"
        )
    reasons = {level_key(dropped.reason) for dropped in record.dropped}
    for name in (name for each in given if isinstance(each, Logged) for name in several(each.ignore)):
        if level_key(ignored(name)) not in reasons:
            raise InputError(f'No log has rows of the medium "{name}" to ignore. Check its spelling, or leave it out.')
