"""A census of joint cells, and the adjustment of a panel's weights to a population."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.levels import BLANK, Spelt
from audiencekit.reach.inputs.repeats import parts_of, refuse_double_counting
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.model.counts import Cells, Counts, Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.raking import Margin, rake
from audiencekit.tables import (
    SMALLEST_PLAIN_POPULATION,
    Table,
    TableLike,
    band_span,
    level_key,
    names_everyone,
    read_table,
    stray_spellings,
)

# A census that adds up to no more than this holds shares, percentages or parts per thousand.
LARGEST_SHARES_TOTAL = 1010
# In a tiny panel the margins may be unattainable, and raking would then drive some weights to zero.
WIDEST_ADJUSTMENT = 50.0
# More of a population than this, in a level that no panelist has, is a total or is not what the panel describes.
MOST_UNOBSERVED = 0.45
# A sparse census may lack cells that hold a panelist or two. Those that hold this many must be few.
CROWD, MOST_IN_MISSING_CELLS = 5, 0.005


@dataclass(frozen=True)
class Census:
    spelt: Spelt
    population: FloatArray  # of each row
    record: Record


def require_units(table: Table, total: float) -> None:
    if table.units("population") is None and LARGEST_SHARES_TOTAL < total < SMALLEST_PLAIN_POPULATION:
        table.ask_units("population", f"adds up to {total:,.0f}")


def read_census(source: TableLike, request: Request) -> Census:
    columns = [*request.demographics, "population"]
    table = read_table(source, "the census", columns, others=True)
    population, scaled = table.people("population", required=True)
    if not population.sum():
        raise InputError(f'{table.name} has no population: its "population" column is empty or all zero.')
    spelt = Spelt.read(table, request)
    for name, (texts, index) in spelt.levels.items():
        if (index == BLANK).any():
            table.refuse(
                name,
                int(index.argmin()),
                "Every census row needs every demographic. Delete the row if it is a total. "
                "If the rows are margins, give the file as --margins, or as ak.Margins in Python.",
            )
        if len(texts) > 1 and (totals := [place for place, text in enumerate(texts) if names_everyone(text)]):
            table.refuse(name, int(np.argmax(index == totals[0])), "A total would count people twice. Delete its rows.")
    people, record = population.to_numpy(), table.record + scaled
    cells = refuse_double_counting(table, [index for _, index in spelt.levels.values()], people, columns)
    if cells < len(table):
        over = f" over {listed(others)}" if (others := [name for name in table.columns if name not in columns]) else ""
        note = f"{table.name} was summed{over} from {len(table):,} rows to {cells:,} cells, {people.sum():,.0f} in all."
        record += Record(adjustments=(note,))
    return Census(spelt, people, record)


def check_against_panel(census: Census, demographics: Sequence[Demographic], codes: IntArray, panel: IntArray) -> None:
    """The panel shows which of a census's levels are not groups of their own, and which cells it should have."""
    table = census.spelt.table
    for place, demographic in enumerate(demographics):
        level, own = codes[:, place], panel[:, place]
        panelists = np.bincount(own + 1, minlength=len(demographic.levels) + 1)[1:]
        people = sum_by(level, census.population, len(panelists))
        for unseen in np.flatnonzero((panelists == 0) & (people > 0)).tolist():
            context = unique_rows(np.delete(codes, place, 1))[1]
            if problem := _doubt(demographic.levels, panelists, unseen, level, context, census.population):
                table.refuse(
                    demographic.name, int(np.argmax(level == unseen)), f"No panelist has that level, {problem}"
                )
    if len(unique_rows(codes)[0]) < math.prod(len(demographic.levels) for demographic in demographics):
        _refuse_missing_cells(table.name, demographics, codes, panel[(panel >= 0).all(1)])
    require_units(table, census.population.sum())


def _refuse_missing_cells(census: str, demographics: Sequence[Demographic], codes: IntArray, whole: IntArray) -> None:
    cells, cell = unique_rows(np.concatenate([codes, whole]))
    missing = np.bincount(cell[len(codes) :], minlength=len(cells))
    missing[cell[: len(codes)]] = 0
    if missing[missing >= min(CROWD, max(2, len(whole) / 100))].sum() > MOST_IN_MISSING_CELLS * len(whole):
        named = zip(demographics, cells[missing.argmax()], strict=True)
        group = " with ".join(f'{demographic.name} "{demographic.levels[code]}"' for demographic, code in named)
        raise InputError(
            f"{census} has no row for {group}, which {missing.max():,} panelists have. "
            "Add the row, with a population of 0 if they are not to count."
        )


def _doubt(
    levels: Sequence[str], panelists: IntArray, unseen: int, level: IntArray, context: IntArray, people: FloatArray
) -> str | None:
    """Why a level that the panel lacks is not just a rare one."""
    name, seen = levels[unseen], list(compress(levels, panelists))
    for other in seen:
        if (one := band_span(name)) and (two := band_span(other)) and one[0] < two[1] and two[0] < one[1]:
            return f'and it overlaps "{other}", so people would count twice. Keep bands that do not overlap.'
        alike = name in stray_spellings({other: 1, name: 0}) or (context.any() and level_key(other) in level_key(name))
        if alike and not np.isin(context[level == unseen], context[level == levels.index(other)]).any():
            return f'and the same row for "{other}" is missing. Use one spelling.'
    if parts := parts_of(level, context, people, unseen):
        return f"and it is the sum of {listed(levels[part] for part in parts)}. Delete a total's rows."
    if (share := people[level == unseen].sum() / people.sum()) > MOST_UNOBSERVED:
        return f"though it is {share:.0%} of the census. Delete it if it is a total or outside the panel's scope."
    return None


def to_population_mix(cells: Cells, counts: Counts, name: str) -> tuple[FloatArray, Record]:
    """A factor for each cell that gives a source the population's margins, and weights that average 1.

    Margins are matched, not cells, since a cell of a few people would get a wild weight.
    """
    weight, people = counts.weight.sum(1), counts.people.sum()
    margins = []
    for demographic, level in zip(cells.demographics, cells.codes.T, strict=True):
        size = len(demographic.levels)
        wanted = sum_by(level, cells.population, size) * (sum_by(level, weight, size) > 0)
        if wanted.any():
            margins.append(Margin(level, wanted * (weight.sum() / wanted.sum())))
    raked = rake(weight, margins, tolerance=1e-4, rounds=25).weights
    factor = ratio(raked, weight, empty=1.0).clip(1 / WIDEST_ADJUSTMENT, WIDEST_ADJUSTMENT)
    scaled = factor * (people / (factor @ weight))
    if np.ptp(factor) < 0.005:
        return scaled, Record()
    note = (
        f"Weights in {name} were adjusted to the population's margins by factors from {factor.min():.2f} to "
        f"{factor.max():.2f}. The design effect is then {scaled**2 @ counts.weight_squared.sum(1) / people:.2f}."
    )
    return scaled, Record(adjustments=(note,))
