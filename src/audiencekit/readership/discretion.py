"""A run's record as one publisher may see it: with nothing that names or describes another's title."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from audiencekit.record import Record

_HINT = re.compile(r' Did you mean "[^"]*"\?')  # may name a title that only the currency has
_LIST = re.compile(r"(.*?): ([^:]*?)(?: and [\d,]+ more)?\.")
_TITLED_OPTIONS = ("final_week", "restate", "renamed", "closed")


def discreet(record: Record, own: Collection[str], known: Collection[str]) -> Record:
    """`known` is every title and former name of the run."""
    names = sorted({*own, *known}, key=len, reverse=True)  # the longest first, so that "Golf" is not "Golf World"
    pattern = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, names))})(?![^\W_])")

    def is_discreet(text: str) -> bool:
        return all(name in own for name in pattern.findall(text))

    def kept(notes: tuple[str, ...]) -> Iterator[str]:
        for note in (_HINT.sub("", note) for note in notes):
            if (found := _LIST.fullmatch(note)) and is_discreet(found[1]) and not pattern.sub("", found[2]).strip(", "):
                # A remark with a list of titles.
                if ours := [name for name in pattern.findall(found[2]) if name in own]:
                    yield f"{found[1]}: {', '.join(ours)}."
            elif is_discreet(note) and (pattern.search(note) or not found):  # another list may be of unmeasured titles
                yield note

    def named(file: str) -> str:
        return file if is_discreet(file) else "a file"

    return replace(
        record,
        inputs=tuple(replace(each, name=named(each.name)) for each in record.inputs),
        dropped=(),
        adjustments=tuple(kept(record.adjustments)),
        warnings=tuple(kept(record.warnings)),
        options={name: value for name, value in record.options.items() if name not in _TITLED_OPTIONS},
    )
