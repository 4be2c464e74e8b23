"""A record in words: enough to repeat the run."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from audiencekit.display.blocks import Facts, Section
from audiencekit.display.styles import counted
from audiencekit.record import Dropped, Record
from audiencekit.tables import Source


def dropped_in_words(dropped: Dropped) -> str:
    return f"{dropped.source}: {counted(dropped.rows, 'row')} ({dropped.reason})."


def record_sections(record: Record) -> list[Section]:
    inputs = [
        (item.role.capitalize(), ", ".join(filter(None, (item.name, counted(item.rows, "row"), item.read_as))))
        for item in record.inputs
    ]
    options = [(name, _typed(value)) for name, value in record.options.items()]
    parts = {
        "Inputs": inputs,
        "Rows dropped": _unnamed(map(dropped_in_words, record.dropped)),
        "Adjustments": _unnamed(record.adjustments),
        "Warnings": _unnamed(record.warnings),
        "Options": [*options, ("version", f"audiencekit {record.version}")],
    }
    return [Section(heading, [Facts(items)]) for heading, items in parts.items() if items]


def _unnamed(notes: Iterable[str]) -> list[tuple[str, str]]:
    return [("", note) for note in notes] or [("", "None.")]


def _typed(value: object) -> str:
    """An option as it could be typed again. A file goes by its name alone, since its folder is no client's business."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.15g}"
        case Mapping():
            return "; ".join(f"{key}: {_typed(part)}" for key, part in value.items()) or "none"
        case list() | tuple():
            nested = any(isinstance(part, list | tuple) or "," in str(part) for part in value)
            return ("; " if nested else ", ").join(map(_typed, value)) or "none"
        case Source():
            return _typed(value.path or value.data)
        case PathLike():
            return Path(value).name
    return "data frame" if hasattr(value, "columns") else str(value)
