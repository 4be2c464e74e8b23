"""Who counts: the demographics, their population, and which rows of a panel belong to it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.census import LARGEST_SHARES_TOTAL, check_against_panel, read_census
from audiencekit.reach.inputs.levels import BLANK, UNKNOWN, Spelt
from audiencekit.reach.inputs.margins import rake_to_margins, read_margins
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.roster import Roster, read_roster
from audiencekit.reach.inputs.shapes import Logged, Margins
from audiencekit.reach.model.counts import Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, sum_by
from audiencekit.tables import Table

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
    # A population that comes from a panel with blanks is made again for each campaign, once those people are placed.
    weigh: Callable[[IntArray, FloatArray], tuple[FloatArray, Record]] | None = None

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
        outside = np.zeros(len(codes), bool)
        for demographic, level, own in zip(self.demographics, codes.T, self.codes.T, strict=True):
            if (empty := sum_by(own, self.people, len(demographic.levels)) == 0).any():
                outside |= empty[level.clip(0)] & (level >= 0)
        reasons = {f"a level that {self.source} lacks": unknown, OUTSIDE: outside & ~unknown}
        return {reason: rows for reason, rows in reasons.items() if rows.any()}


def read_population(panel: Table, request: Request, logged: Logged | None) -> tuple[Population, Roster]:
    spelt, census = Spelt.read(panel, request), request.census
    if census is None or isinstance(census, Margins):
        demographics = spelt.demographics(request)
        roster = read_roster(panel, spelt.codes(demographics), request, logged)
        return _from_panel(panel, demographics, roster, census)
    joint = read_census(census, request)
    demographics, name = joint.spelt.demographics(request), joint.spelt.table.name
    in_people = joint.population.sum() > LARGEST_SHARES_TOTAL
    population = Population(
        demographics, joint.spelt.codes(demographics), joint.population, in_people, name, True, joint.record
    )
    codes = spelt.codes(demographics)
    roster = read_roster(panel, codes, request, logged)
    for reason, rows in population.left_out(spelt, codes, np.ones(len(codes))).items():
        roster = roster.without(rows[roster.row], reason)
    check_against_panel(joint, demographics, population.codes, roster.codes)
    return population, roster


def _from_panel(
    panel: Table, demographics: tuple[Demographic, ...], roster: Roster, margins: Margins | None
) -> tuple[Population, Roster]:
    """The panel stands for the population, as it is weighted or once it is raked."""
    weigh, record = partial(_as_weighted, panel.name), Record()
    if margins is None:
        for demographic in demographics:
            panel.refuse_strays(demographic.name)
    else:
        stated, record = read_margins(margins, [demographic.name for demographic in demographics])
        weigh = partial(rake_to_margins, margins, stated, demographics, panel.name)
    if not (whole := (roster.codes != BLANK).all(1)).any():
        raise InputError(f"Nobody in {panel.name} has every demographic. Fill them in, or leave one out.")
    weight = roster.weight.copy()
    weight[whole], weighed = weigh(roster.codes[whole], weight[whole])
    in_people = margins is not None and weight[whole].sum() > LARGEST_SHARES_TOTAL
    counted = whole & (weight > 0)
    population = Population(demographics, roster.codes[counted], weight[counted], in_people, panel.name, False, record)
    if whole.all():
        population = replace(population, record=record + weighed)
        roster = replace(roster, weight=weight) if margins else roster
    else:
        population = replace(population, weigh=weigh)
    return population, roster.without(weight == 0, OUTSIDE)


def _as_weighted(panel: str, codes: IntArray, weight: FloatArray) -> tuple[FloatArray, Record]:
    note = f"With no census, the population is the {len(codes):,} panelists of {panel}, as weighted."
    return weight / weight.mean(), Record(adjustments=(note,))
