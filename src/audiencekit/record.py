"""What went into a result and what was done to it: enough to repeat the run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import SupportsFloat

from audiencekit.version import __version__


@dataclass(frozen=True)
class Input:
    role: str  # "panel", "census", "readings"
    name: str  # the file's name, or "data frame"
    rows: int
    paths: tuple[Path, ...] = field(default=(), repr=False, compare=False)  # only so that none is overwritten
    read_as: str = ""  # the answers given about its numbers, dates and columns
    headings: tuple[tuple[str, str | None], ...] = field(default=(), repr=False, compare=False)  # by role


@dataclass(frozen=True)
class Dropped:
    source: str
    rows: int
    reason: str

    @classmethod
    def some(cls, source: str, rows: SupportsFloat, reason: str) -> tuple["Dropped", ...]:
        """One entry, or none when no row was dropped."""
        return (cls(source, round(float(rows)), reason),) if float(rows) else ()


@dataclass(frozen=True)
class Record:
    """Each step returns the record of its own work, and the steps' records are added up."""

    inputs: tuple[Input, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    adjustments: tuple[str, ...] = ()  # whole sentences, each with the adjustment's size
    warnings: tuple[str, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)
    version: str = __version__

    @classmethod
    def of_options(cls, **options: object) -> "Record":
        """The options that were given a value."""
        return cls(options={name: value for name, value in options.items() if value is not None})

    def __add__(self, other: "Record") -> "Record":
        return Record(
            self.inputs + other.inputs,
            self.dropped + other.dropped,
            self.adjustments + other.adjustments,
            self.warnings + other.warnings,
            {**self.options, **other.options},
        )
