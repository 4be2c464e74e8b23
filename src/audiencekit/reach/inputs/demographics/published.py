"""A census as offices publish it: long or wide, with totals, for several years or areas, in bands of its own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NoReturn

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.demographics.labels import has_bands, is_age, is_no_answer, spans
from audiencekit.reach.inputs.demographics.levels import Labels, Spelt, relabelled
from audiencekit.reach.inputs.demographics.scales import BLANK, Scale, expanded
from audiencekit.reach.inputs.repeats import how_to_choose, refuse_double_counting
from audiencekit.reach.inputs.request import Request
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.tables import Table, TableLike, band_span, level_key, names_everyone, read_table, sort_levels
from audiencekit.tables.roles import header_key, how_to_name, words
from audiencekit.tables.units import without_unit
from audiencekit.tables.values.synonyms import meaning_key

ADULT = 18  # a panel that starts at this age or below leaves out the younger by design
ROUNDING = 0.005  # by which a total may differ from the sum of its parts
_YEAR = re.compile(r"(?<![\d$£€-])(199|20[0-9])\d(?![\d+-])")
_FILLER = re.compile(r"(?i)(?<![a-z])(population|pop|persons|people|estimate|count|number|ages?|aged)(?![a-z])")


@dataclass(frozen=True)
class Rows:
    """A census in the common levels."""

    codes: IntArray
    people: FloatArray
    origin: IntArray  # each one's entry in the census
    record: Record


@dataclass(frozen=True)
class Census:
    """One entry for each number in the file."""

    spelt: Spelt
    people: FloatArray
    row: IntArray  # of the table
    column: str  # one that holds people
    record: Record

    def refuse(self, name: str, entry: int, problem: str) -> NoReturn:
        table, (texts, index) = self.spelt.table, self.spelt.levels[name]
        if table.has(name):
            table.refuse(name, int(self.row[entry]), problem)
        raise InputError(f'{table.name} has {name} "{texts[index[entry]]}". {problem}')

    def without(self, unwanted: BoolArray, reason: str) -> "Census":
        levels = {}
        for name, (texts, index) in self.spelt.levels.items():
            used, kept = np.unique(index[~unwanted], return_inverse=True)
            blanks = np.count_nonzero(used == BLANK)
            levels[name] = [texts[place] for place in used[blanks:]], kept - blanks
        dropped = Dropped.some(self.spelt.table.name, len(np.unique(self.row[unwanted])), reason)
        spelt, record = replace(self.spelt, levels=levels), self.record + Record(dropped=dropped)
        return Census(spelt, self.people[~unwanted], self.row[~unwanted], self.column, record)

    def rows(self, scales: Sequence[Scale], panel: IntArray, weight: FloatArray) -> Rows:
        """What the census does not say of its people is taken from its other rows or, at first, from the panel's."""
        given = {name: set(texts) for name, (texts, _) in self.spelt.levels.items()}
        if all(given.get(each.demographic.name) == set(each.demographic.levels) for each in scales):
            codes = self.spelt.coded(scales).codes
            if codes.min() >= 0:
                return Rows(codes, self.people, np.arange(len(codes)), self.record)
        codes, shares, notes, source = np.full((len(self.row), len(scales)), BLANK), [], [], self.spelt.table.name
        for place, scale in enumerate(scales):
            name, size = scale.demographic.name, len(scale.demographic.levels)
            if name in self.spelt.levels:
                texts, codes[:, place] = self.spelt.levels[name]
                parts, own = scale.parts(texts), scale.read(texts)[0]
                mix = scale.people @ parts
                parts[own == BLANK] = ratio(mix, mix.sum())
                notes += [f"In {source}, {said}." for said in [scale.described(texts, own)] if said]
                if (cut := (parts > 0) & (parts < 1 - 1e-6) & (own != BLANK)[:, None]).any():
                    divided = listed(text for text, some in zip(texts, cut.any(1), strict=True) if some)
                    notes.append(f"People in {name} {divided} of {source} were taken to be spread evenly, to cut them.")
            else:
                known = (panel[:, place] >= 0) & (panel[:, place] < size)
                parts, mix = np.empty((0, size)), sum_by(panel[known, place], weight[known], size) + 1e-9
                notes.append(f"{source} has no {name}, so its mix within the census's groups is the panel's.")
            shares.append(np.vstack([parts, ratio(mix, mix.sum())]))
        origin, levels, share = expanded(codes, shares)
        people = self.people[origin] * share
        if not people.any():
            raise InputError(f"Nobody in {source} is within the stated bands. Check them against its own.")
        if (lost := 1 - people.sum() / self.people.sum()) > 1e-6:
            notes.append(f"{lost:.1%} of {source} is outside the stated bands, and does not count.")
        return Rows(levels, people, origin, self.record + Record(adjustments=tuple(notes)))


def chosen_rows(table: Table, request: Request) -> Table:
    """The rows for the year, area or levels that the user chose."""
    columns = {header_key(name): column for column in table.columns for name in (table.heading(column), column)}
    for name, values in request.census_rows.items():
        if (column := columns.get(header_key(name))) is None:
            raise InputError(
                f'{table.name} has no column "{name}" to choose rows by.{near_match(name, table.columns)} '
                f"Its columns are: {listed(table.columns)}."
            )
        texts, index = table.levels(column)
        places = {level_key(text): place for place, text in enumerate(texts)}
        if missing := [value for value in values if level_key(value) not in places]:
            hint = near_match(missing[0], texts)
            raise InputError(f'{table.name} has no {name} "{missing[0]}".{hint} It has: {listed(texts)}.')
        table = table.filter(np.isin(index, [places[level_key(value)] for value in values]))
    return table


def read_census(source: TableLike, panel: Spelt, request: Request) -> Census:
    table = read_table(source, "the census", [], [*request.demographics, "population"], others=True)
    given = [name for name in request.demographics if table.has(name)]
    lacking = {name: panel.levels[name][0] for name in request.demographics if name not in given}
    table, spare, other_years = _chosen(table, [x for x in table.columns if x not in (*given, "population")], request)
    columns, totals = _columns_of_people(table, spare, lacking, request)
    if not columns or not (given or any(columns.values())):
        read_table(source, "the census", [*given, "population"] if given else request.demographics)  # which refuses it
    spare = [column for column in spare if column not in (*columns, *totals)]
    _refuse_misnamed(table, spare, {name: x for name, x in lacking.items() if name not in next(iter(columns.values()))})
    levels, record = {name: table.levels(name) for name in given}, Record()
    if spare or any(_names_total(text) for texts, _ in levels.values() for text in texts):
        table, record = _without_totals(table, given, spare)
        levels = {name: table.levels(name) for name in given}

    found = [table.people(column, required=True) for column in columns]
    numbers = np.column_stack([people.to_numpy() for people, _ in found])
    if not numbers.sum():
        raise InputError(f'{table.name} has no population: its "{next(iter(columns))}" column is empty or all zero.')
    for name, (_, index) in levels.items():
        if (index == BLANK).any():
            table.refuse(
                name,
                int(index.argmin()),
                "Every census row needs every demographic. Delete the row if it is a total. "
                "If the rows are margins, give the file as --margins, or as ak.Margins in Python.",
            )
    used, indexes = [*given, *columns, *totals, *other_years], [index for _, index in levels.values()]
    if (cells := refuse_double_counting(table, indexes, numbers.sum(1), used, census=True)) < len(table):
        over = f" over {listed(spare)}" if spare else ""
        note = (
            f"{table.name} was summed{over} from {len(table):,} rows to {cells:,} cells, {numbers.sum():,.0f} in all."
        )
        record += Record(adjustments=(note,))

    row, column = np.divmod(np.arange(numbers.size), len(columns))
    entries: dict[str, Labels] = {name: (texts, index[row]) for name, (texts, index) in levels.items()}
    for name in next(iter(columns.values())):
        entries[name] = relabelled([own.get(name) for own in columns.values()], column)
        record += Record(adjustments=(f"The levels of {name} in {table.name} were read from its headings.",))
    spelt = Spelt.of(table, entries, request)
    census = Census(spelt, numbers.ravel(), row, next(iter(columns)), table.record + found[0][1] + record)
    for name in entries:
        census = _without_subtotals(census, name)
    for total in totals[:1] if len(totals) == 1 else ():
        _check_total(census, total)
    for name in filter(is_age, entries.keys() - request.bands.keys()):
        census = _without_children(census, name, panel)
    return census


def _chosen(table: Table, spare: list[str], request: Request) -> tuple[Table, list[str], list[str]]:
    """The chosen rows. A year may choose among the spare columns instead, which gives those kept and the others."""
    years = {column: found[0] for column in spare if (found := _YEAR.search(column))}
    key = next((name for name in request.census_rows if header_key(name) == "year"), None)
    if key is None or not years or "year" in map(header_key, spare):
        return chosen_rows(table, request), spare, []
    if len(chosen := request.census_rows[key]) != 1 or chosen[0] not in years.values():
        raise InputError(f"{table.name} has columns for {listed(dict.fromkeys(years.values()))}. Choose one of them.")
    others = [column for column, year in years.items() if year != chosen[0]]
    rest = replace(request, census_rows={name: own for name, own in request.census_rows.items() if name != key})
    return chosen_rows(table, rest), [column for column in spare if column not in others], others


def _columns_of_people(
    table: Table, spare: Sequence[str], lacking: Mapping[str, Sequence[str]], request: Request
) -> tuple[dict[str, dict[str, str]], list[str]]:
    """Each with the levels that its heading names, and any that hold their totals."""
    wide = {column: own for column in spare if lacking and (own := _levels_named(column, lacking, request))}
    wide = {column: own for column, own in wide.items() if own.keys() == max(wide.values(), key=len).keys()}
    if len(wide) < 2 and table.has("population"):
        return {"population": {}}, []
    totals = [column for column in (*spare, "population") if table.has(column) and _is_total(column)]
    sexes = {column: meaning_key(_bare(column)) for column in spare if meaning_key(_bare(column)) in ("female", "male")}
    # Where the file is divided by something that is not in use, its total serves, or else the sum of the sexes.
    columns = wide if len(wide) > 1 else {column: {} for column in totals or (sexes if len(sexes) > 1 else ())}
    kinds: dict[object, str] = {}
    for column, own in columns.items():
        if (other := kinds.setdefault((sexes.get(column), *map(meaning_key, own.values())), column)) != column:
            raise InputError(
                f'{table.name} has the columns "{other}" and "{column}" for the same people. Choose a year with '
                f"{how_to_choose('year', 'YEAR')}, or keep one. {how_to_name('population', column, optional=False)}"
            )
    return columns, totals if len(wide) > 1 else []


def _bare(heading: str) -> str:
    return _FILLER.sub(" ", _YEAR.sub(" ", without_unit(heading).replace("_", " "))).strip(" :;,/|()-")


def _is_total(heading: str) -> bool:
    bare = _bare(heading).casefold()
    return names_everyone(heading) or names_everyone(bare) or bare == "both" or not (bare or is_age(heading))


def _levels_named(heading: str, lacking: Mapping[str, Sequence[str]], request: Request) -> dict[str, str]:
    """The level of each demographic that a heading such as "Males", "18 to 24 years" or "F_18_24" names."""
    text = re.sub(r"(?<=\d)_(?=\d)", "-", heading)
    text, found = _bare(re.sub(r"^([^\W\d_]+)(?=\d)", r"\1 ", text)), {}
    for name, labels in lacking.items():
        known = {meaning_key(label) for label in labels if band_span(label) is None} | {*request.recodes.get(name, ())}
        tokens = list(re.finditer(r"[^\s:;,/|()]+", text))
        runs = (text[a.start() : b.end()] for place, a in enumerate(tokens) for b in reversed(tokens[place:]))
        if run := next((run for run in runs if {meaning_key(run), level_key(run)} & known), None):
            found[name], text = run, re.sub(rf"(?<!\w){re.escape(run)}(?!\w)", "", text, count=1).strip(" :;,/|()-")
    span = band_span(text)
    for name, labels in lacking.items() if span and not re.search(r"(?i)total|median|mean|%", text) else ():
        if name not in found and (has_bands(labels) or all(map(band_span, labels[:3]))):
            return found | {name: text}
    return {} if text else found


def _refuse_misnamed(table: Table, spare: Sequence[str], lacking: Mapping[str, Sequence[str]]) -> None:
    """A census that has a demographic under another heading must not pass for one that lacks it."""
    for name, labels in lacking.items():
        for column in spare:
            texts = table.levels(column)[0]
            shared = {*map(meaning_key, texts)} & {*map(meaning_key, labels)}
            alike = get_close_matches(name.casefold(), words(column).split(), cutoff=0.8)
            if 2 * len(shared) > len(labels) or (len(texts) > 1 and (alike or _same_bands(texts, labels))):
                raise InputError(
                    f'{table.name} has no column "{name}", but has "{column}". '
                    f"{how_to_name(name, column, optional=False)} If that is something else, remove it."
                )


def _same_bands(these: Sequence[str], those: Sequence[str]) -> bool:
    """Whether two columns of numbers or bands run over much the same range, as ages and incomes do not."""
    if not (has_bands(these) or has_bands(those)):
        return False
    own, theirs = (np.nan_to_num(spans(each), posinf=0, neginf=0).max(initial=0) for each in (these, those))
    return bool(0 < own < 3 * theirs < 9 * own)


def _names_total(label: str) -> bool:
    return names_everyone(label) or level_key(label) == "persons"


def _without_totals(table: Table, given: Sequence[str], spare: Sequence[str]) -> tuple[Table, Record]:
    """A demographic's total is left out. In any other column, the total stands for all the rest."""
    record = Record()
    for name in (*given, *spare):
        texts, index = table.levels(name)
        totals = [place for place, text in enumerate(texts) if _names_total(text)]
        if totals and len(texts) > len(totals):
            kept = ~np.isin(index, totals) if name in given else index == totals[0]
            cell = unique_rows(np.column_stack([0 * index, *(table.levels(own)[1] + 1 for own in given)]))[1]
            if name in given or np.isin(cell, cell[kept]).all():
                reason = f"a total of {name}" if name in given else f'being part of {name} "{texts[totals[0]]}"'
                table = table.filter(kept)
                record += Record(dropped=Dropped.some(table.name, (~kept).sum(), reason))
    return table, record


def _without_subtotals(census: Census, name: str) -> Census:
    """Leaves out a band such as 16-64 that is the sum of the finer ones within it."""
    texts, index = census.spelt.levels[name]
    if not has_bands(texts) or sort_levels(texts):
        return census
    own, people = spans(texts), sum_by(index + 1, census.people, len(texts) + 1)[1:]
    within = (own[:, :1] <= own[:, 0]) & (own[:, 1] <= own[:, 1:]) & (own[:, None] != own).any(2)
    parts = within & ~within.any(1)
    summed = (parts.sum(1) > 1) & (np.abs(parts @ people - people) <= ROUNDING * people)
    return census.without(np.append(summed, False)[index], f"a subtotal of {name}") if summed.any() else census


def _check_total(census: Census, column: str) -> None:
    table = census.spelt.table
    parts, total = sum_by(census.row, census.people, len(table)), table.numbers(column).to_numpy()
    total = total * (table.people(census.column)[0].to_numpy().sum() / table.numbers(census.column).to_numpy().sum())
    if (wrong := (parts > 0) & (np.abs(parts - total) > 4 * ROUNDING * total + 2)).any():
        problem = f"The columns that were read as its parts add up to {parts[wrong.argmax()]:,.0f}."
        table.refuse(column, int(wrong.argmax()), f"{problem} Head each part with a level that the panel has.")


def _without_children(census: Census, name: str, panel: Spelt) -> Census:
    """A census has every age, and a panel starts at one. A band that holds that age keeps its share of years."""
    answers = [label for label in panel.levels[name][0] if not is_no_answer(label)]
    texts, index = census.spelt.levels[name]
    if set(texts) <= set(answers):
        return census
    own, first = spans(texts).clip(0), spans(answers)[:, 0].min(initial=np.inf)
    if not (2 <= first <= ADULT and np.nanmax(own[:, 0], initial=0) > 2 * ADULT and (own[:, 0] < first).any()):
        return census
    cut = (own[:, 0] < first) & (first < own[:, 1]) & np.isfinite(own[:, 1])
    kept, labels = np.where(own[:, 1] <= first, 0.0, 1.0), list(texts)
    for place in np.flatnonzero(cut):
        kept[place] = (own[place, 1] - first) / (own[place, 1] - own[place, 0])
        labels[place] = f"{first:g}-{own[place, 1] - 1:g}"
    kept, source = np.append(kept, 1)[index], census.spelt.table.name
    note = (
        f"{panel.table.name} starts at {name} {first:g}, so the younger "
        f"{1 - census.people @ kept / census.people.sum():.1%} of {source} does not count."
    )
    spelt = replace(census.spelt, levels=census.spelt.levels | {name: relabelled(labels, index)})
    census = replace(
        census, spelt=spelt, people=census.people * kept, record=census.record + Record(adjustments=(note,))
    )
    return census.without(kept == 0, f"{name} under {first:g}")
