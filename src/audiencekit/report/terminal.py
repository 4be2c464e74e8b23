"""Results as text."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TextIO

from audiencekit.display.blocks import Block, Facts, Section
from audiencekit.display.text import as_text
from audiencekit.report.document import Result, kind_of
from audiencekit.report.method import dropped_in_words, whole_record
from audiencekit.report.view import View

MOST_NOTES = 8  # of each kind

_said: ContextVar[set[tuple[str, str]]] = ContextVar("notes_said")


@contextmanager
def each_note_once() -> Iterator[None]:
    """For several commands on the same files, whose notes would repeat."""
    token = _said.set(set())
    try:
        yield
    finally:
        _said.reset(token)


def show(result: Result, view: View) -> None:
    _print(kind_of(result, view).printed(result, view), sys.stdout)


def show_notes(result: Result, view: View, *, after_text: bool) -> None:
    """Rows dropped, adjustments and warnings go to standard error, so that they are seen when the rest is piped."""
    record, notes = whole_record(result), []
    for kind, texts in (
        ("Dropped", [dropped_in_words(dropped) for dropped in record.dropped]),
        ("Adjusted", record.adjustments),
        ("Warning", record.warnings),
    ):
        notes += [(kind, text) for text in texts[:MOST_NOTES]]
        if len(texts) > MOST_NOTES:
            notes.append((kind, f"{len(texts) - MOST_NOTES:,} more, which an .html or .xlsx report lists."))
    if view.schedule is not None and not after_text:
        from audiencekit.readership.schedule import GROSS_NOTE

        notes.append(("Note", GROSS_NOTE))
    said = _said.get(set())
    if notes := [note for note in notes if note not in said]:
        said.update(notes)
        _print([Facts(notes)], sys.stderr, "\n" * after_text)


def _print(parts: Iterable[Block | Section], stream: TextIO, lead: str = "") -> None:
    encoding = stream.encoding or "utf-8"
    print(lead + as_text(parts).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
