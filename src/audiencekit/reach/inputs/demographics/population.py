"""Who counts: the demographics, their population, and which rows of a panel belong to it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.census import LARGEST_SHARES_TOTAL, Observed, check_against_panel
from audiencekit.reach.inputs.demographics.labels import has_bands, is_no_answer
from audiencekit.reach.inputs.demographics.levels import (
    MOST_ORDERED_LEVELS,
    Coded,
    Spelt,
    choose_scales,
    how_to_band,
    how_to_recode,
)
from audiencekit.reach.inputs.demographics.margins import Stated, converted, rake_to_margins, read_margins
from audiencekit.reach.inputs.demographics.published import read_census
from audiencekit.reach.inputs.demographics.scales import BEYOND, UNKNOWN, Scale, expanded
from audiencekit.reach.inputs.demographics.sets import is_whole
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.roster import Roster, read_roster
from audiencekit.reach.inputs.shapes import Logged, Margins
from audiencekit.reach.model.counts import Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, sum_by
from audiencekit.tables import Table, level_key
from audiencekit.tables.inspection import refuse_or_note

OUTSIDE = "a group that has no population"
# With no census to define the levels, a few online panelists may have one that the small panel happens to lack.
MOST_UNMATCHED = 0.1
MOST_BEYOND = 0.6  # of a source, outside the bands; more would be codes or other units, not a wider audience


@dataclass(frozen=True)
class Population:
    scales: tuple[Scale, ...]
    codes: IntArray  # rows that may repeat a cell
    people: FloatArray
    in_people: bool
    source: str  # the file whose levels these are
    from_census: bool
    record: Record
    borrowed: tuple[int, ...] = ()  # the demographics that the census lacks, whose mix is the panel's
    raked: tuple[int, ...] = ()  # those that have margins
    # A population that comes from a panel with blanks is made again for each campaign, once those people are placed.
    weigh: Callable[[IntArray, FloatArray], tuple[FloatArray, Record]] | None = None

    @property
    def demographics(self) -> tuple[Demographic, ...]:
        return tuple(scale.demographic for scale in self.scales)

    def left_out(
        self, spelt: Spelt, coded: Coded, people: FloatArray, narrowed: Collection[str]
    ) -> dict[str, BoolArray]:
        """A source's rows that cannot be used, by reason. Only in `narrowed` demographics may bands go beyond ours."""
        unknown, outside = np.zeros((2, len(people)), bool)
        for demographic, level, cover, own in zip(
            self.demographics, coded.codes.T, coded.covers, self.codes.T, strict=True
        ):
            if level.min() <= UNKNOWN:
                name, beyond = demographic.name, level == BEYOND
                meant = name in narrowed and (people @ beyond < MOST_BEYOND * people.sum() or _banded(spelt, name))
                unknown |= (stray := (level == UNKNOWN) | (beyond & (not meant)))
                outside |= beyond
                if stray.any() and (self.from_census or people @ unknown > MOST_UNMATCHED * people.sum()):
                    label, count = spelt.commonest(name, people * stray)
                    refuse_or_note(
                        f'{self.source} has no row for {name} "{label}", which {count:,.0f} panelists in '
                        f"{spelt.table.name} have. Its levels of {name} are: {listed(demographic.levels)}. "
                        f"Use one spelling in both files, or say what it means with {how_to_recode(name, label)}. "
                        + (f"People outside stated bands are left out. {how_to_band(name)}" if beyond.any() else "")
                    )
            if not (sizes := sum_by(own, self.people, len(demographic.levels))).all():
                empty = cover.share @ sizes == 0
                outside |= empty[level.clip(0)] & (level >= 0)
        reasons = {f"a level that {self.source} lacks": unknown, OUTSIDE: outside & ~unknown}
        return {reason: rows for reason, rows in reasons.items() if rows.any()}


def _banded(spelt: Spelt, name: str) -> bool:
    return has_bands(spelt.levels[name][0])


def read_population(
    panel: Table, sources: Sequence[Spelt], request: Request, logged: Logged | None, daily: FloatArray | None
) -> tuple[Population, Roster, Coded]:
    spelt, given = Spelt.read(panel, request), request.census
    margins, census, record = given if isinstance(given, Margins) else None, None, Record()
    stated: list[Stated] = []
    if margins:
        stated, record = read_margins(margins, request)
        scales = _scales_for_margins(spelt, stated, sources, request)
    elif given is not None and not isinstance(given, Margins):
        census = read_census(given, spelt, request)
        scales = choose_scales(spelt, census.spelt, census.people, sources, request)
    else:
        scales = choose_scales(spelt, None, np.empty(0), sources, request)
    used = set().union(*(each.recoded for each in (spelt, *sources, *([census.spelt] if census else []))))
    if not margins and (idle := request.recodes.keys() - used):
        name = min(idle)
        raise InputError(
            f'No file has {name} "{min(request.recodes[name], default="")}" to recode. Check its spelling.'
        )
    coded = spelt.coded(scales)
    roster = read_roster(panel, coded.codes, request, logged, daily)
    demographics = [scale.demographic for scale in scales]
    lacking = [name for name in request.demographics if not margins and not (census and name in census.spelt.levels)]
    for name in lacking:
        if name not in request.recodes and len(spelt.levels[name][0]) <= MOST_ORDERED_LEVELS:
            panel.refuse_strays(name)

    whole = is_whole(roster.codes, coded.covers)
    if census:
        rows = census.rows(scales, roster.codes, roster.weight)
        in_people, name = census.people.sum() > LARGEST_SHARES_TOTAL, census.spelt.table.name
        borrowed = tuple(map(request.demographics.index, lacking))
        population = Population(scales, rows.codes, rows.people, in_people, name, True, rows.record, borrowed)
    else:
        codes, weight = _first_guess(roster, coded, whole)
        population = Population(scales, codes, weight, False, panel.name, False, record)
    for reason, unwanted in population.left_out(spelt, coded, np.ones(len(panel)), request.bands).items():
        roster, whole = roster.without(unwanted[roster.row], reason), whole[~unwanted[roster.row]]
    if not whole.any() and not (roster.codes >= 0).all(1).any():
        raise InputError(f"Nobody in {panel.name} has every demographic. Fill them in, or leave one out.")
    if census:
        sample = Observed(spelt, roster.codes, coded.covers, roster.weight, roster.household)
        check_against_panel(census, scales, rows, sample, request)
        return population, roster, coded

    weigh: Callable[[IntArray, FloatArray], tuple[FloatArray, Record]] = partial(_as_weighted, panel.name)
    if margins:
        stated = converted(stated, scales)
        weigh = partial(rake_to_margins, margins, stated, demographics, panel.name)
    in_people = any(margin.total > LARGEST_SHARES_TOTAL for margin in stated)
    raked = tuple(place for place, name in enumerate(request.demographics) if any(name in x.names for x in stated))
    population = replace(population, in_people=in_people, raked=raked, weigh=weigh)
    if whole.all():
        weight, weighed = weigh(roster.codes, roster.weight)
        codes, people = roster.codes[weight > 0], weight[weight > 0]
        population = replace(population, codes=codes, people=people, record=record + weighed, weigh=None)
        roster = (replace(roster, weight=weight) if margins else roster).without(weight == 0, OUTSIDE)
    return population, roster, coded


def _first_guess(roster: Roster, coded: Coded, whole: BoolArray) -> tuple[IntArray, FloatArray]:
    """The panel as the population, with a band that spans several levels shared among them."""
    if whole.all():
        return roster.codes, roster.weight
    answered = (roster.codes >= 0).all(1)
    row, codes, share = expanded(roster.codes[answered], [cover.share for cover in coded.covers])
    return codes, roster.weight[answered][row] * share / sum_by(row, share, 1)[row]


def _scales_for_margins(
    panel: Spelt, stated: Sequence[Stated], sources: Sequence[Spelt], request: Request
) -> tuple[Scale, ...]:
    """The panel's levels, unless its values must be grouped into the coarsest bands that the margins have."""
    offered: dict[str, tuple[list[str], FloatArray]] = {}
    for margin in stated:
        for place, name in enumerate(margin.names):
            labels, own = margin.labels(place), {x for x in panel.levels[name][0] if not is_no_answer(x)}
            differs = has_bands(labels) and not {*map(level_key, own)} <= {*map(level_key, labels)}
            if differs and (name not in offered or len(labels) < len(offered[name][0])):
                offered[name] = labels, np.array([*margin.shares([name]).values()])
    # One table, in which each row has one demographic's label.
    people, levels, first = np.concatenate([[], *(shares for _, shares in offered.values())]), {}, 0
    for name, (labels, _) in offered.items():
        index = np.arange(len(people)) - first
        levels[name], first = (labels, np.where((index >= 0) & (index < len(labels)), index, -1)), first + len(labels)
    return choose_scales(panel, Spelt(panel.table, levels), people, sources, request)


def _as_weighted(panel: str, codes: IntArray, weight: FloatArray) -> tuple[FloatArray, Record]:
    note = f"With no census, the population is the {len(codes):,} panelists of {panel}, as weighted."
    return weight / weight.mean(), Record(adjustments=(note,))
