"""Results as text."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

from audiencekit.display.blocks import Block, Facts, Section
from audiencekit.render.text import as_text
from audiencekit.report.files import RENDERERS, save_view
from audiencekit.report.records import dropped_in_words
from audiencekit.report.result import Result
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


def present(result: Result, output: Path | None, view: View) -> None:
    """Print or save a result. Its notes go to standard error, so that they are seen when the rest is piped."""
    presenter = result._presenter(view)
    if output is None:
        view.require_taken([presenter.asked], presenter.tables.values())
        _print(presenter.printed(), sys.stdout)
    else:
        save_view(presenter, output)
    record, notes = presenter.record(private=True), []
    for kind, texts in (
        ("Dropped", [dropped_in_words(dropped) for dropped in record.dropped]),
        ("Adjusted", record.adjustments),
        ("Warning", record.warnings),
        ("Note", presenter.asides() if output and output.suffix.lower() not in RENDERERS else ()),
    ):
        notes += [(kind, text) for text in texts[:MOST_NOTES]]
        if len(texts) > MOST_NOTES:
            notes.append((kind, f"{len(texts) - MOST_NOTES:,} more, which an .html or .xlsx report lists."))
    said = _said.get(set())
    if notes := [note for note in notes if note not in said]:
        said.update(notes)
        _print([Facts(notes)], sys.stderr, "" if output else "\n")


def _print(parts: Iterable[Block | Section], stream: TextIO, lead: str = "") -> None:
    encoding = stream.encoding or "utf-8"
    print(lead + as_text(parts).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
