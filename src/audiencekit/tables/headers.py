"""Finding the header among a file's first rows, and the wanted columns within it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.numbers import is_number
from audiencekit.tables.roles import ROLES, header_key, how_to_name, looks_like, plainly_names
from audiencekit.tables.rows import is_unit_row
from audiencekit.tables.source import MOST_COLUMNS, Source, require_within
from audiencekit.tables.spelling import tidy
from audiencekit.tables.units import without_unit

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
        return sum(map(bool, self._found(row).values()))

    def all_in(self, row: Sequence[str]) -> bool:
        found = self._found(row)
        return all(found[name] for name in self.required)

    def _stated(self, header: Sequence[str]) -> Mapping[str, str | None]:
        return self.source.stated_columns(self.names, header) if self.source else {}

    def _found(self, header: Sequence[str]) -> dict[str, list[int]]:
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
        stated, found = self._stated(header), self._found(header)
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
                raise InputError(
                    f"{source} has {quoted}, which may be its {name} column. "
                    + how_to_name(name, headings[0], optional=not required)
                )
            if not own and (required or stated.get(name)):
                heading, named = stated.get(name) or name, [tidy(cell)[:40] for cell in header if tidy(cell)]
                way_out = f" {how_to_name(name, 'HEADING', optional=False)}" if heading in ROLES else ""
                raise InputError(
                    f'{source} has no column "{heading}".{near_match(heading, named)} '
                    f"Its columns are: {listed(named, 30)}.{way_out}"
                )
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
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], wanted: Wanted) -> int:
    """The row that names the most wanted columns. Titles and export details may come before it."""
    widths = [filled(row) for row in rows]
    first_wide = next(place for place, width in enumerate(widths) if width >= 0.6 * max(widths))
    # Further down, a row that holds a number is data, even if a value in it spells a column's name.
    candidates = [place for place, row in enumerate(rows) if place <= first_wide or not any(map(is_number, row))]
    return max(candidates, key=lambda place: (wanted.count_in(rows[place]), place >= first_wide, -place))


def captions(rows: Sequence[Sequence[str]], header: int) -> dict[str, str]:
    """Where units may stand: the cell below each heading, and under "" the titles above them all."""
    below = rows[header + 1] if header + 1 < len(rows) and is_unit_row(rows[header + 1]) else ()
    titles = "\n".join(",".join(filter(None, row)) for row in rows[:header])
    return {**dict(zip(map(tidy, rows[header]), below, strict=False)), "": titles}
