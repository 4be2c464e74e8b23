"""A census given as margins: reading them, and raking the panel to them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress, product

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.inputs.demographics.census import LARGEST_SHARES_TOTAL, require_units
from audiencekit.reach.inputs.demographics.levels import Spelt
from audiencekit.reach.inputs.demographics.published import chosen_rows
from audiencekit.reach.inputs.demographics.scales import Scale
from audiencekit.reach.inputs.repeats import refuse_double_counting
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.shapes import Margins, several
from audiencekit.reach.model.counts import Demographic
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, unique_rows
from audiencekit.stats.raking import Margin, rake
from audiencekit.tables import Table, each_file, level_key, read_table

# Whole percentages can add up to 99 or 101. Anything further apart is a contradiction, not rounding.
ROUNDING = 0.0105


@dataclass(frozen=True)
class Stated:
    """One margin as the user gave it."""

    source: str
    names: tuple[str, ...]
    population: dict[tuple[str, ...], float]  # by the keys of its levels

    @property
    def total(self) -> float:
        return sum(self.population.values())

    def labels(self, place: int) -> list[str]:
        return list(dict.fromkeys(row[place] for row in self.population))

    def shares(self, names: Sequence[str]) -> dict[tuple[str, ...], float]:
        shares: dict[tuple[str, ...], float] = {}
        for levels, people in self.population.items():
            kept = tuple(levels[self.names.index(name)] for name in names)
            shares[kept] = shares.get(kept, 0) + people / self.total
        return shares

    def __str__(self) -> str:
        return f"the margin of {' by '.join(self.names)} in {self.source}"


def rake_to_margins(
    margins: Margins,
    stated: Sequence[Stated],
    demographics: Sequence[Demographic],
    panel: str,
    codes: IntArray,
    weights: FloatArray,
) -> tuple[FloatArray, Record]:
    """Each panelist's share of the population, in the census's own units."""
    total, rescaled = _common_total(stated)
    targets = [_target(margin, demographics, codes, total, panel) for margin in stated]
    ceiling = None if margins.cap is None else np.full(len(weights), margins.cap * total / len(weights))
    raked = rake(weights * (total / weights.sum()), targets, ceiling=ceiling, rounds=500)
    if raked.gap > ROUNDING or (ceiling is not None and _cap_binds(raked.gap, weights, targets)):
        remedy = (
            "Merge sparse levels" if margins.cap is None else f"Raise the cap of {margins.cap:g}, merge sparse levels"
        )
        raise InputError(
            f"No weights for {panel} meet all the margins: one is still {raked.gap:.1%} of the population out. "
            f"{remedy} or check that the margins describe one population."
        )
    relative = raked.weights / raked.weights.mean()
    note = (
        f"{panel} was raked to {listed(' by '.join(margin.names) for margin in stated)}, to within {raked.gap:.2%}. "
        f"Weights run from {relative.min():.2f} to {relative.max():.2f} times their mean, and the design effect went "
        f"from {np.mean((weights / weights.mean()) ** 2):.2f} to {np.mean(relative**2):.2f}."
    )
    return raked.weights * (total / raked.weights.sum()), rescaled + Record(adjustments=(note,))


def _cap_binds(gap: float, weights: FloatArray, targets: Sequence[Margin]) -> bool:
    """Whether the cap, and not the margins' own rounding, is what leaves a gap."""
    return gap > 1e-4 and gap > 2 * rake(weights, targets, rounds=500).gap


def read_margins(margins: Margins, request: Request) -> tuple[list[Stated], Record]:
    """In their own labels, until they are `converted`."""
    stated, record, tables, names = [], Record(), [], request.demographics
    for source in each_file(list(several(margins.tables))):
        table = read_table(source, "the margins", ["population"], [*names, "demographic", "level"], others=True)
        table = chosen_rows(table, request)
        numbers = table.numbers("population", minimum=0, required=True).to_numpy()
        (people, scaled), unused = table.people("population"), 0
        for rows, columns in _split(table, names):
            if not columns:
                unused += int(rows.sum())
                continue
            # Percentages and shares may stand beside thousands.
            relative = any(abs(numbers[rows].sum() / whole - 1) <= ROUNDING for whole in (1, 100))
            part, amounts = table.filter(rows), (numbers if relative else people.to_numpy())[rows]
            found = {name: part.levels(column) for name, column in columns.items()}
            used = [*columns.values(), "population"]
            refuse_double_counting(part, [index for _, index in found.values()], amounts, used, census=True)
            levels = [([*texts, "no answer"], index) for texts, index in Spelt.of(part, found, request).levels.values()]
            population: dict[tuple[str, ...], float] = {}
            for row, amount in enumerate(amounts.tolist()):
                keys = tuple(texts[index[row]] for texts, index in levels)
                population[keys] = population.get(keys, 0) + amount
            stated.append(Stated(table.name, tuple(columns), population))
            tables.append((table, stated[-1].total))
        if unused == len(table):
            raise InputError(
                f"{table.name} has no margin for any of the demographics: {listed(names)}. Give it a column for each, "
                'blank where a row is not about it, or the columns "demographic", "level" and "population".'
            )
        dropped = Dropped.some(table.name, unused, "not about the demographics in use")
        record += table.record + scaled + Record(dropped=dropped)
    stated.sort(key=lambda margin: (-len(margin.names), margin.names))
    _common_total(stated)
    for table, total in tables:
        require_units(table, total)
    return stated, record


def converted(stated: Sequence[Stated], scales: Sequence[Scale]) -> list[Stated]:
    """Margins by the keys of the common levels. A label that fits none is kept, to be refused."""
    found, by_name = [], {scale.demographic.name: scale for scale in scales}
    for margin in stated:
        meanings = []
        for place, name in enumerate(margin.names):
            labels, keys = margin.labels(place), [*map(level_key, by_name[name].demographic.levels)]
            parts = (dict(compress(zip(keys, row, strict=True), row)) for row in by_name[name].parts(labels))
            meanings.append({label: own or {level_key(label): 1.0} for label, own in zip(labels, parts, strict=True)})
        population: dict[tuple[str, ...], float] = {}
        for row, people in margin.population.items():
            for pieces in product(*(meaning[label].items() for meaning, label in zip(meanings, row, strict=True))):
                key, shares = zip(*pieces, strict=True)
                population[key] = population.get(key, 0) + people * math.prod(shares)
        found.append(replace(margin, population=population))
    _check_overlaps(found)
    return found


def _split(table: Table, names: Sequence[str]) -> Iterator[tuple[BoolArray, dict[str, str]]]:
    """The rows of each margin in a table, and the column that holds each of its demographics."""
    if table.has("demographic") and table.has("level"):
        table.levels("level", required=True)
        texts, index = table.levels("demographic", required=True)
        for place, text in enumerate(texts):
            yield index == place, {name: "level" for name in names if level_key(name) == level_key(text)}
        return
    columns = [name for name in table.columns if name != "population"]
    filled = np.array([table.levels(name)[1] >= 0 for name in columns], np.int64).reshape(len(columns), len(table))
    kinds, kind = unique_rows(filled.T)
    for place, fills in enumerate(kinds):
        yield kind == place, {name: name for name in names if name in columns and fills[columns.index(name)]}


def _common_total(stated: Sequence[Stated]) -> tuple[float, Record]:
    """Margins may mix people with percentages or shares. Those of a kind must agree."""
    in_people = [margin for margin in stated if margin.total > LARGEST_SHARES_TOTAL]
    total = float(np.median([margin.total for margin in in_people or stated]))
    gaps = []
    for margin in stated:
        gap = min(abs(margin.total / whole - 1) for whole in (total or 1, 1, 100, 1000))
        if gap > ROUNDING or not margin.total:
            totals = listed(f"{' by '.join(other.names)} {other.total:,.6g}" for other in stated)
            raise InputError(
                f"The margins in {margin.source} contradict each other, since their totals differ: {totals}. "
                "Look for a missing or repeated level, or for margins of different populations."
            )
        gaps.append(gap)
    note = f"The margins were rescaled to one total, {total:,.6g}, by at most {max(gaps):.2%}."
    return total, Record(adjustments=(note,) if max(gaps) > 1e-9 else ())


def _check_overlaps(stated: Sequence[Stated]) -> None:
    for one, other in combinations(stated, 2):
        shared = [name for name in one.names if name in other.names]
        mine, theirs = one.shares(shared), other.shares(shared)
        for levels in sorted(mine.keys() | theirs.keys()):
            if abs(mine.get(levels, 0) - theirs.get(levels, 0)) > ROUNDING:
                raise InputError(
                    f"The margins contradict each other: {_described(shared, levels)} is {mine.get(levels, 0):.1%} of "
                    f"{one} and {theirs.get(levels, 0):.1%} of {other}. Correct one, or leave it out."
                )


def _target(margin: Stated, demographics: Sequence[Demographic], codes: IntArray, total: float, panel: str) -> Margin:
    places = [place for place, demographic in enumerate(demographics) if demographic.name in margin.names]
    combined, level = unique_rows(codes[:, places])
    keys = [
        tuple(level_key(demographics[place].levels[code]) for place, code in zip(places, row, strict=True))
        for row in combined
    ]
    for key, people in zip(keys, np.bincount(level), strict=True):
        if key not in margin.population:
            raise InputError(
                f"There is no row for {_described(margin.names, key)} in {margin}, but {people:,} panelists in {panel} "
                f"have it. Its rows are: {listed(' '.join(row) for row in margin.population)}. "
                "Use one spelling in both files."
            )
    for key, people in margin.population.items():
        if people and key not in keys:
            raise InputError(
                f"No panelist in {panel} has {_described(margin.names, key)}, so {margin} cannot be met. "
                "Merge that level with another, or delete the row if it is a total."
            )
    return Margin(level, np.array([margin.population[key] for key in keys]) * (total / margin.total))


def _described(names: Sequence[str], levels: Sequence[str]) -> str:
    return " with ".join(f'{name} "{level}"' for name, level in zip(names, levels, strict=True))
