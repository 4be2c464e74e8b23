"""Finding the header among a file's first rows, and the wanted columns within it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.inspection import current, refuse_or_note
from audiencekit.tables.roles import ROLES, header_key, how_to_name, looks_like, plainly_names
from audiencekit.tables.rows import further_headings, is_unit_row
from audiencekit.tables.source import MOST_COLUMNS, Source, require_within
from audiencekit.tables.units import without_unit
from audiencekit.tables.values.numbers import is_number
from audiencekit.tables.values.spelling import tidy

HEAD_ROWS = 100  # how far down a header is looked for


@dataclass(frozen=True)
class Wanted:
    """One search of a source for columns. Each is wanted under a name of ours, its role, whatever its heading."""

    required: tuple[str, ...]
    optional: tuple[str, ...]
    others: bool = False
    source: Source | None = None
    headings: dict[str, str | None] = field(default_factory=dict)  # found by `places`; None where the user said none

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.required + self.optional))

    def count_in(self, row: Sequence[str]) -> int:
        return sum(map(bool, self.found_in(row).values()))

    def all_in(self, row: Sequence[str]) -> bool:
        found = self.found_in(row)
        return all(found[name] for name in self.required)

    def _stated(self, header: Sequence[str]) -> Mapping[str, str | None]:
        return self.source.stated_columns(self.names, header) if self.source else {}

    def found_in(self, header: Sequence[str]) -> dict[str, list[int]]:
        """The places that each role could have: as the user says, or under its own name, or under a plain one."""
        stated, keys, found = self._stated(header), [header_key(cell) for cell in header], {}
        for name in self.names:
            heading = stated.get(name, name)
            key = None if heading is None else header_key(heading)
            exact = [place for place, cell in enumerate(header) if cell == heading]
            found[name] = exact or [place for place, other in enumerate(keys) if other == key]
        taken = {place for places in found.values() for place in places}
        for name in (name for name in self.names if not found[name] and name not in stated):
            free = ((place, without_unit(cell)) for place, cell in enumerate(header) if place not in taken)
            key = header_key(name)
            found[name] = [place for place, cell in free if header_key(cell) == key or plainly_names(cell, name)]
        return found

    def places(self, source: str, header: Sequence[str]) -> dict[str, int]:
        """Each column to keep, under the name it was asked for, and its place in the header."""
        require_within(source, len(header), MOST_COLUMNS, "columns")
        stated, found, missing = self._stated(header), self.found_in(header), None
        if inspection := current.get():
            inspection.headers[source] = list(map(tidy, header))
        if unknown := sorted(stated.keys() - found.keys()):
            raise InputError(
                f'No "{unknown[0]}" is read from {source}.{near_match(unknown[0], found)} '
                f"Its columns can be named for: {listed(found)}."
            )
        places = {name: own[0] for name, own in found.items() if own}
        spare = [place for place in range(len(header)) if place not in places.values() and tidy(header[place])]
        for name, own in found.items():
            if len({header_key(header[place]) for place in own}) < len(own):
                raise _repeated(source, name)
            required, open_places = name in self.required, [] if name in stated else spare
            alike = own or [place for place in open_places if looks_like(header[place], name, required=required)]
            if alike and len(own) != 1:
                headings = [tidy(header[place]) for place in alike]
                quoted = listed(f'"{heading}"' for heading in headings)
                refuse_or_note(
                    f"{source} has {quoted}, which may be its {name} column. "
                    + how_to_name(name, headings[0], optional=not required)
                )
                places[name] = alike[0]
            elif not own and (required or stated.get(name)):
                heading, named = stated.get(name) or name, [tidy(cell)[:40] for cell in header if tidy(cell)]
                way_out = f" {how_to_name(name, 'HEADING', optional=False)}" if heading in ROLES else ""
                missing = (
                    f'{source} has no column "{heading}".{near_match(heading, named)} '
                    f"Its columns are: {listed(named, 30)}.{way_out}"
                )
                refuse_or_note(missing)
        if missing:
            raise InputError(missing)
        self.headings.update({**stated, **{name: tidy(header[place]) for name, place in places.items()}})
        for place in spare if self.others else ():
            if (name := tidy(header[place])) in self.headings.keys() & stated.keys():
                continue  # it bears the name of a role that the user gave to another column, or to none
            if name in places:
                raise _repeated(source, name)
            places[name] = place
        return places


def _repeated(source: str, name: str) -> InputError:
    return InputError(f'{source} has more than one column called "{name}". Rename or remove all but one.')


def filled(row: Sequence[str]) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> int:
    """The row that names the most wanted columns. Titles and export details may come before it."""
    widths = [filled(row) for row in rows]
    first_wide = next(place for place, width in enumerate(widths) if width >= 0.6 * max(widths))
    # Further down, a row that holds a number is data, even if a value in it spells a column's name.
    candidates = [place for place, row in enumerate(rows) if place <= first_wide or not any(map(is_number, row))]
    return max(candidates, key=lambda place: (wanted.count_in(rows[place]), place >= first_wide, -place))


@dataclass(frozen=True)
class Head:
    """A table's header, which may take several rows."""

    top: int  # the place of its main row
    further: int  # rows below that one
    headings: list[str]
    captions: dict[str, str]  # where units may stand: the cell below each heading, and under "" the titles
    questions: dict[str, str]  # what the next row says of each heading


def read_head(rows: Sequence[Sequence[str]], wanted: Wanted) -> Head:
    top = find_header(rows, wanted)
    headings, further = list(rows[top]), further_headings(rows[top], rows[top + 1 :])
    below = list(rows[top + 1 : top + 1 + further])
    above = [row for row in rows[max(top - 1, 0) : top] if len(row) == len(headings) and filled(row) > 1]
    # A question may stand in one row and its options, such as TV and Online, in the next.
    for row in (*below, *(row for row in above if not any(map(is_number, row)))):
        own = wanted.found_in(headings)
        taken = {place for places in own.values() for place in places}
        for name, places in wanted.found_in(row[: len(headings)]).items():
            if not own[name] and name in wanted.required:
                headings = [row[k] if k in {*places} - taken else cell for k, cell in enumerate(headings)]
    for row in below:
        headings = [cell if cell.strip() or k >= len(row) else row[k] for k, cell in enumerate(headings)]
    units = next(filter(is_unit_row, rows[top + further + 1 : top + further + 2]), ())
    titles = "\n".join(",".join(filter(None, row)) for row in rows[:top])
    names = list(map(tidy, headings))
    captions = {**dict(zip(names, units, strict=False)), "": titles}
    return Head(top, further, headings, captions, dict(zip(names, next(iter(below), ()), strict=False)))
