"""The method section: enough to repeat the run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from audiencekit.display.blocks import Facts
from audiencekit.display.styles import counted
from audiencekit.record import Dropped, Record
from audiencekit.report.document import Result
from audiencekit.tables import Source

_OWN_OPTIONS = ("tv_reach", "tv_spend", "online_spend")


def whole_record(result: Result) -> Record:
    """A result's record, with what was done to each of its campaigns if it has several."""
    own: dict[str, Record] = {name: fit.record for name, fit in getattr(result, "fits", {}).items()}
    record = result.record
    times = Counter(note for part in own.values() for note in _notes(part))
    for name, part in own.items():
        tag = {note: "" if times[note] == len(own) else f"{name}: " for note in _notes(part)}
        record += Record(
            part.inputs,
            tuple(replace(dropped, source=tag[dropped] + dropped.source) for dropped in part.dropped),
            tuple(tag[note] + note for note in part.adjustments),
            tuple(tag[note] + note for note in part.warnings),
            {f"{key} ({name})": part.options[key] for key in _OWN_OPTIONS if key in part.options},
        )
    notes = {name: tuple(dict.fromkeys(getattr(record, name))) for name in ("dropped", "adjustments", "warnings")}
    return Record(tuple(dict.fromkeys(record.inputs)), **notes, options=record.options, version=record.version)


def _notes(record: Record) -> set[Dropped | str]:
    return {*record.dropped, *record.adjustments, *record.warnings}


def dropped_in_words(dropped: Dropped) -> str:
    return f"{dropped.source}: {counted(dropped.rows, 'row')} ({dropped.reason})."


def record_facts(record: Record) -> dict[str, Facts]:
    """Each part of a record under its heading."""
    inputs = [
        (item.role.capitalize(), ", ".join(filter(None, (item.name, counted(item.rows, "row"), item.read_as))))
        for item in record.inputs
    ]
    options = [(name, _typed(value)) for name, value in record.options.items()]
    parts = {
        "Inputs": inputs,
        "Rows dropped": _numbered(map(dropped_in_words, record.dropped)),
        "Adjustments": _numbered(record.adjustments),
        "Warnings": _numbered(record.warnings),
        "Options": [*options, ("version", f"audiencekit {record.version}")],
    }
    return {heading: Facts(items) for heading, items in parts.items() if items}


def _numbered(notes: Iterable[str]) -> list[tuple[str, str]]:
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
