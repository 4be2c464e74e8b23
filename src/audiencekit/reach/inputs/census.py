"""A census of joint cells, and the adjustment of a panel's weights to a population."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.levels import BLANK, Spelt
from audiencekit.reach.inputs.shapes import Columns
from audiencekit.reach.model.counts import Cells, Counts, Demographic
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.raking import Margin, rake
from audiencekit.tables import TableLike, level_key, read_table

TOTAL = re.compile(r"(sub-?|grand)?totals?|all(ages|adults|persons|people|regions)?|bothsexes|everyone")  # as keys
# A census that adds up to no more than this holds shares, percentages or parts per thousand.
LARGEST_SHARES_TOTAL = 1010
# In a tiny panel the margins may be unattainable, and raking would then drive some weights to zero.
WIDEST_ADJUSTMENT = 50.0


@dataclass(frozen=True)
class Census:
    spelt: Spelt
    population: FloatArray  # of each row
    record: Record


def read_census(source: TableLike, columns: Columns) -> Census:
    table = read_table(source, "the census", [*columns.demographics, "population"], others=True)
    population = table.numbers("population", minimum=0, required=True).to_numpy()
    if not population.sum():
        raise InputError(f'{table.name} has no population: its "population" column is empty or all zero.')
    spelt = Spelt.read(table, columns)
    for name, (_, index) in spelt.levels.items():
        if (index == BLANK).any():
            table.refuse(
                name,
                int(index.argmin()),
                "Every census row needs every demographic. Delete the row if it is a total. "
                "If the rows are margins, give the file as --margins, or as ak.Margins in Python.",
            )
    others = [name for name in table.columns if name not in (*columns.demographics, "population")]
    for name, (texts, index) in (spelt.levels | {name: table.levels(name) for name in others}).items():
        totals = [place for place, text in enumerate(texts) if TOTAL.fullmatch(level_key(text))]
        if totals and len(texts) > 1:
            table.refuse(name, int(np.argmax(index == totals[0])), "A total would count people twice. Delete its rows.")
    rows = np.column_stack([index for _, index in spelt.levels.values()])
    cells = len(unique_rows(rows)[0])
    if cells == len(table):
        return Census(spelt, population, table.record)
    over = f" over {listed(others)}" if others else ""
    note = f"{table.name} was summed{over} from {len(table):,} rows to {cells:,} cells, {population.sum():,.0f} in all."
    return Census(spelt, population, table.record + Record(adjustments=(note,)))


def refuse_misspelt_level(
    census: Census, demographics: Sequence[Demographic], codes: IntArray, panel: IntArray
) -> None:
    """A level that no panelist has, whose rows are just those that a level spelt much like it lacks."""
    for place, (demographic, level) in enumerate(zip(demographics, panel.T, strict=True)):
        panelists = np.bincount(level[level >= 0], minlength=len(demographic.levels))
        if panelists.all():
            continue
        cells, occupied = set(map(tuple, codes.tolist())), set(map(tuple, panel.tolist()))
        for stray, meant in product(np.flatnonzero(panelists == 0), np.flatnonzero(panelists)):
            typed, other = demographic.levels[stray], demographic.levels[meant]
            if not _spelt_alike(typed, other):
                continue
            rows = np.flatnonzero(codes[:, place] == stray)
            corrected = {(*cell[:place], meant, *cell[place + 1 :]) for cell in codes[rows].tolist()}
            if corrected & occupied and not corrected & cells:
                problem = f'No panelist has that level, and the same row for "{other}" is missing. Use one spelling.'
                census.spelt.table.refuse(demographic.name, int(rows[0]), problem)


def _spelt_alike(typed: str, other: str) -> bool:
    same_numbers = re.findall(r"\d+", typed) == re.findall(r"\d+", other)
    return same_numbers and (level_key(other) in level_key(typed) or bool(near_match(typed, [other])))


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
