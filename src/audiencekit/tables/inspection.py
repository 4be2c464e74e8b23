"""What a check sees while a job reads its files. During one, a problem that can be stepped over is only noted."""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.record import Input


@dataclass
class Inspection:
    problems: dict[str, None] = field(default_factory=dict)  # in the order found, each once
    inputs: dict[str, Input] = field(default_factory=dict)  # by the file's name; a scan's rows are -1 until counted
    headers: dict[str, Sequence[str]] = field(default_factory=dict)
    contents: dict[tuple[str, str], str] = field(default_factory=dict)  # by file and heading
    result: Any = None


current: ContextVar[Inspection | None] = ContextVar("inspection", default=None)


def refuse_or_note(problem: str) -> None:
    """The caller must be able to go on, with figures that nobody will see."""
    if (inspection := current.get()) is None:
        raise InputError(problem)
    inspection.problems[problem] = None


def note_input(found: Input) -> None:
    if inspection := current.get():
        inspection.inputs.setdefault(found.name, found)


def in_words(kind: str, values: pl.Series) -> str:
    known = values.drop_nulls()
    if not len(known):
        return "blank throughout"
    if kind == "levels":
        found = f"{known.n_unique():,} level{'s' * (known.n_unique() > 1)}: {listed(known.unique().sort(), 8)}"
    elif kind == "identifiers":
        found = f"IDs such as {known.min()!s}"
    else:
        ends = (f"{end:,.10g}" if isinstance(end, float) else str(end) for end in (known.min(), known.max()))
        found = f"{kind} from {' to '.join(ends)}"
    return f"{found}, and blanks" if values.null_count() else found
