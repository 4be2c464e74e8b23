"""Who counts: the demographics, their population, and which rows of a panel belong to it."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.census import LARGEST_SHARES_TOTAL, read_census, refuse_misspelt_level
from audiencekit.reach.inputs.levels import BLANK, UNKNOWN, Spelt
from audiencekit.reach.inputs.margins import rake_to_margins
from audiencekit.reach.inputs.roster import Roster, read_roster
from audiencekit.reach.inputs.shapes import Columns, Logged, Margins
from audiencekit.reach.model.counts import Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, sum_by
from audiencekit.tables import Table, TableLike

OUTSIDE = "a group that has no population"
# With no census to define the levels, a few online panelists may have one that the small panel happens to lack.
MOST_UNMATCHED = 0.1


@dataclass(frozen=True)
class Population:
    demographics: tuple[Demographic, ...]
    codes: IntArray  # rows that may repeat a cell
    people: FloatArray
    in_people: bool
    source: str  # the file whose levels these are
    from_census: bool
    record: Record

    def left_out(self, spelt: Spelt, codes: IntArray, people: FloatArray) -> dict[str, BoolArray]:
        """A panel's rows that cannot be used, by reason. No row has two."""
        if (unknown := (codes == UNKNOWN).any(1)).any() and (
            self.from_census or people @ unknown > MOST_UNMATCHED * people.sum()
        ):
            place, level, count = spelt.unknown_level(codes, people)
            demographic = self.demographics[place]
            raise InputError(
                f'{self.source} has no row for {demographic.name} "{level}", which {count:,.0f} panelists in '
                f"{spelt.table.name} have. Its levels of {demographic.name} are: {listed(demographic.levels)}. "
                "Use one spelling in both files, or leave the value blank where it is not known."
            )
        reasons, taken = {f"a level that {self.source} lacks": unknown}, unknown.copy()
        for demographic, level in zip(self.demographics, codes.T, strict=True):
            reasons[f'a blank in "{demographic.name}"'] = (level == BLANK) & ~taken
            taken |= level == BLANK
        for demographic, level, own in zip(self.demographics, codes.T, self.codes.T, strict=True):
            if (empty := sum_by(own, self.people, len(demographic.levels)) == 0).any():
                reasons[OUTSIDE] = reasons.get(OUTSIDE, False) | (empty[level.clip(0)] & ~taken)
        return {reason: rows for reason, rows in reasons.items() if rows.any()}


def read_population(
    panel: Table, census: TableLike | Margins | None, columns: Columns, logged: Logged | None
) -> tuple[Population, Roster]:
    spelt = Spelt.read(panel, columns)
    if census is None or isinstance(census, Margins):
        demographics = spelt.demographics(columns)
        roster = read_roster(panel, spelt.codes(demographics), columns, logged)
        for place, demographic in enumerate(demographics):
            roster = roster.without(roster.codes[:, place] == BLANK, f'a blank in "{demographic.name}"')
        if census is None:
            people = roster.weight / roster.weight.mean()
            note = f"With no census, the population is the {len(people):,} panelists of {panel.name}, as weighted."
            record = Record(adjustments=(note,))
        else:
            people, record = rake_to_margins(census, demographics, roster.codes, roster.weight, panel.name)
            roster = replace(roster, weight=people).without(people == 0, OUTSIDE)
            people = roster.weight
        in_people = census is not None and people.sum() > LARGEST_SHARES_TOTAL
        return Population(demographics, roster.codes, people, in_people, panel.name, False, record), roster

    joint = read_census(census, columns)
    demographics = joint.spelt.demographics(columns)
    in_people = joint.population.sum() > LARGEST_SHARES_TOTAL
    name = joint.spelt.table.name
    population = Population(
        demographics, joint.spelt.codes(demographics), joint.population, in_people, name, True, joint.record
    )
    codes = spelt.codes(demographics)
    roster = read_roster(panel, codes, columns, logged)
    for reason, rows in population.left_out(spelt, codes, np.ones(len(codes))).items():
        roster = roster.without(rows[roster.row], reason)
    refuse_misspelt_level(joint, demographics, population.codes, codes)
    return population, roster
