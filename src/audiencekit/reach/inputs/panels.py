"""The panel, the further sources and the census, read once, from which any campaign's counts can be taken."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.levels import Coded, Spelt
from audiencekit.reach.inputs.demographics.placings import NEGLIGIBLE, Loose, Placings
from audiencekit.reach.inputs.demographics.population import Population, read_population
from audiencekit.reach.inputs.demographics.sets import Sets, find_sets, is_whole, with_a_place
from audiencekit.reach.inputs.exposures import Exposures, column_exposures
from audiencekit.reach.inputs.logs.checks import ignored
from audiencekit.reach.inputs.repeats import refuse_copies
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.roster import Roster, read_panel_table
from audiencekit.reach.inputs.shapes import Counted, Logged, PanelLike, SourceLike, several
from audiencekit.reach.inputs.sources import Reduced, counted_source, wide_source
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.counts import Cells, Panel, SourceCounts
from audiencekit.reach.model.outcomes import outcome_of
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import FloatArray, IntArray, sum_by, unique_rows
from audiencekit.tables import Table, level_key
from audiencekit.tables.files import as_source
from audiencekit.tables.roles import how_to_name

MOST_CELLS = 50_000
# Losing more of a panel than this is worth a warning as well as a count.
NOTABLE_SHARE = 0.2


@dataclass(frozen=True)
class Panels:
    """A row's cell is -1 if it is left out, and len(cells) + k if it stands for its source's set k."""

    media: tuple[str, ...]
    population: Population
    cells: Cells
    roster: Roster
    roster_sets: Sets
    roster_cell: IntArray
    exposures: Exposures
    sources: Sequence[tuple[Reduced, Sets, IntArray]]
    anonymous: bool  # whether the panel has no IDs to show a repeated row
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
        if self.anonymous:
            self._refuse_copies(counts)
        order = roster.row[:0]
        if len(self.roster_sets):
            days = [each.first_day[roster.row] for each in measured.exposures if each.first_day is not None]
            household = roster.weight if roster.household is None else roster.household
            order = np.lexsort([*days, *counts, household, roster.weight])
        further = [self._loose(*source, name) for source in self.sources]
        panelists = (roster, self.roster_sets, self.roster_cell, np.where(blank, outcomes, outcome), order)
        placings = Placings(self.media, self.population, self.cells, *panelists, [own for own, _ in further])
        data, person, adjusted = placings.best()
        for source in data.sources:
            self._refuse_only_the_reached(source, data.panel)
        dropped = Record(dropped=Dropped.some(roster.source, blank.sum(), measured.why_blank))
        record = sum((own for _, own in further), self.record + measured.record + dropped + adjusted)
        record += self._warnings(data.cells, data.panel)
        exposures = tuple(exposure.of(roster.row[person]) for exposure in measured.exposures)
        return Campaign(name, data, person, exposures, measured.period, record)

    def _refuse_copies(self, counts: Sequence[FloatArray]) -> None:
        if np.gcd.reduce(np.bincount(self.roster_cell)) > 1:
            columns = [np.unique(column, return_inverse=True)[1] for column in (self.roster.weight, *counts)]
            kind = unique_rows(np.column_stack([self.roster_cell, *columns]))[1]
            refuse_copies(self.roster.source, np.bincount(kind), kind[np.argsort(self.roster.row)])

    def _loose(self, source: Reduced, sets: Sets, cell: IntArray, campaign: str | None) -> tuple[Loose, Record]:
        own, name = source.sums(campaign), source.table.name
        shape = (1 + len(self.cells) + len(sets), 2 ** len(own.media))
        slot = (cell[own.rows] + 1) * shape[1] + own.outcome
        sums = np.array([sum_by(slot, part, shape[0] * shape[1]).reshape(shape)[1:] for part in own.amounts.T])
        # The count of people is exact, so it says when a difference of weights is only rounding.
        sums = sums.clip(0) * (sums[0] > 0)
        if not sums[0].any():
            raise InputError(f"Nobody in {name} has exposure measured and is in the population. Leave it out.")
        # Files of one name, from different folders, must be told apart in the checks.
        if before := [each for each, *_ in self.sources if each.table.name == name].index(source):
            name = f"{name} ({before + 1})"
        return Loose(name, own.media, sets, sums), own.record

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
    exposures = _read_exposures(table, logged, request)
    reduced = [_read_source(source, role, request, exposures) for role, source in sources.items()]
    spellings = [Spelt.read(own.table, request) for own in reduced]
    population, roster, coded = read_population(table, spellings, request, logged, exposures.weight)
    record = roster.record + exposures.record + population.record + request.record + coded.record
    rows, usable = [replace(coded, codes=roster.codes)], []
    record += _sharing(rows[0], np.ones(len(roster.row)), roster.source)

    for source, own, spelt in zip(sources.values(), reduced, spellings, strict=True):
        coded, kept, name = spelt.coded(population.scales), np.ones(len(own.table), bool), own.table.name
        record += own.record + coded.record
        for reason, left_out in population.left_out(spelt, coded, own.people, request.demographics).items():
            record += Record(dropped=Dropped.some(name, own.people @ left_out, reason))
            kept &= ~left_out
        if "weight" in roster.record.options and not isinstance(source, Counted) and not own.table.has("_weight"):
            record += Record(adjustments=(f"{name} has no column of weights, so its people count equally.",))
        rows.append(replace(coded, codes=coded.codes[kept]))
        record += _sharing(rows[-1], own.people[kept], name)
        usable.append(kept)
    _refuse_idle_options(given, request, record)

    cells, (in_roster, *in_sources) = _cells(population, rows)
    further = []
    for own, kept, (sets, kept_cell) in zip(reduced, usable, in_sources, strict=True):
        cell = np.full(len(kept), -1)
        cell[kept] = kept_cell
        further.append((own, sets, cell))
    anonymous = logged is None and not any(map(table.has, request.optional("person", "id")))
    media = tuple(request.media.parts)
    return Panels(media, population, cells, roster, *in_roster, exposures, further, anonymous, record)


def _read_exposures(table: Table, logged: Logged | None, request: Request) -> Exposures:
    if logged is None:
        return column_exposures(table, request)
    from audiencekit.reach.inputs.logs.panel import logged_exposures

    return logged_exposures(table, logged, request)


def _read_source(source: SourceLike, role: str, request: Request, exposures: Exposures) -> Reduced:
    if isinstance(source, Logged):
        from audiencekit.reach.inputs.logs.source import logged_source

        return logged_source(source, role, request, len(exposures.chosen))
    if isinstance(source, Counted):
        return counted_source(source, role, request, len(exposures.chosen))
    return wide_source(source, role, request, exposures.chosen)


def _cells(population: Population, sources: Sequence[Coded]) -> tuple[Cells, list[tuple[Sets, IntArray]]]:
    """The cells that occur in the population or a source, and for each source its sets and its rows' places."""
    populated = population.codes[population.people > 0]
    codes = [with_a_place(own.codes, own.covers, populated) for own in sources]
    wholes = [is_whole(rows, own.covers) for rows, own in zip(codes, sources, strict=True)]
    known = [
        population.codes,
        *(rows if whole.all() else rows[whole] for rows, whole in zip(codes, wholes, strict=True)),
    ]
    found, place = unique_rows(np.concatenate(known))
    if len(found) > MOST_CELLS:
        raise InputError(
            f"The demographics make {len(found):,} cells in the census and panels, and the limit is {MOST_CELLS:,}. "
            "Leave out a demographic, or merge some levels."
        )
    first, *places = np.split(place, np.cumsum([*map(len, known)])[:-1])
    cells = Cells(population.demographics, found, sum_by(first, population.people, len(found)), population.in_people)
    located = []
    for own, rows, whole, place in zip(sources, codes, wholes, places, strict=True):
        loose = np.flatnonzero(~whole)
        (sets, own_set), cell = find_sets(rows[loose], own.covers, cells), np.empty(len(rows), np.int64)
        cell[whole], cell[loose] = place, len(cells) + own_set
        located.append((sets, cell))
    return cells, located


def _sharing(coded: Coded, people: FloatArray, source: str) -> Record:
    if not (count := people @ ~is_whole(coded.codes, coded.covers)):
        return Record()
    note = (
        f"{count:,.0f} people in {source}, with a blank or a wider group, were spread over the levels that fit them, "
        "by the population and their exposure."
    )
    if count > NEGLIGIBLE * people.sum():
        note += " Intervals allow for that."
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
