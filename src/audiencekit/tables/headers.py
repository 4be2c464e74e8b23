"""Finding the header among a file's first rows, and the wanted columns within it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.numbers import is_number
from audiencekit.tables.source import MOST_COLUMNS, require_within
from audiencekit.tables.spelling import level_key, tidy

HEAD_ROWS = 100  # how far down a header is looked for


@lru_cache(maxsize=4096)
def header_key(name: str) -> str:
    return re.sub(r"(?<!\d)[-_.]|[-_.](?!\d)", "", level_key(name))


@dataclass(frozen=True)
class Wanted:
    required: tuple[str, ...]
    optional: tuple[str, ...]
    others: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.required + self.optional))

    def count_in(self, row: Sequence[str]) -> int:
        return len({header_key(name) for name in self.names} & {header_key(cell) for cell in row})

    def all_in(self, row: Sequence[str]) -> bool:
        return {header_key(name) for name in self.required} <= {header_key(cell) for cell in row}

    def places(self, source: str, header: Sequence[str]) -> dict[str, int]:
        """Each column to keep, under the name it was asked for, and its place in the header."""
        require_within(source, len(header), MOST_COLUMNS, "columns")
        keys = [header_key(cell) for cell in header]
        places: dict[str, int] = {}
        for name in self.names:
            key = header_key(name)
            found = [place for place, cell in enumerate(header) if cell == name]
            found = found or [place for place, other in enumerate(keys) if other == key]
            if len(found) > 1:
                raise _repeated(source, name)
            if found:
                places[name] = found[0]
            elif name in self.required:
                named = [tidy(cell)[:40] for cell in header if tidy(cell)]
                raise InputError(
                    f'{source} has no column "{name}".{near_match(name, named)} Its columns are: {listed(named, 30)}.'
                )
        if self.others:
            for place in sorted(set(range(len(header))) - set(places.values())):
                if (name := tidy(header[place])) in places:
                    raise _repeated(source, name)
                if name:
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
