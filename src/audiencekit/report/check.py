"""A trial run of a job, which lists what was understood of each file and the problems together."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, is_dataclass, replace
from inspect import signature
from os import PathLike
from typing import Any

import polars as pl

from audiencekit.errors import InputError, listed
from audiencekit.record import Record
from audiencekit.report.records import dropped_in_words
from audiencekit.tables import Source, read_table
from audiencekit.tables.inspection import Inspection, current
from audiencekit.tables.roles import header_key, plainly_names

# What a job can do without, each with the arguments that go with it.
_PARTS = (
    ("census", "margins", "weight_cap"),
    ("sources", "online_panel", "online_log", "counted"),
    *((name,) for name in ("source_log", "source_counts", "figures", "currency", "previous", "schedule")),
)
_TABLES = {"panel", "roster", "log", "sessions", "spots", "daily_weights", "cells", "tables", "readings", "waves"}
_TABLES |= {name for part in _PARTS for name in part}
_READERS = {
    **dict.fromkeys(("weight", "population", "audience", "sample_size", "people", "reached", "days"), "numbers"),
    **dict.fromkeys(("date", "issue_date"), "dates"),
    **dict.fromkeys(("count", "tv", "online"), "exposures"),
}
_MOST_ALIKE = 8  # columns that hold the same, such as covers, before they share a line
_MOST_COLUMNS = 30  # that are printed for one file


@dataclass(frozen=True, repr=False)
class Check:
    """What `check` found. Print it, or read its parts."""

    columns: pl.DataFrame  # file, role, rows, heading, used_as and holds
    notes: tuple[str, ...]  # what was dropped, adjusted or warned of
    problems: tuple[str, ...]
    finished: bool  # whether the job ran to its end, so that no problem can hide another

    @property
    def ok(self) -> bool:
        return not self.problems

    def __repr__(self) -> str:
        lines = []
        for (file, role, rows), own in self.columns.group_by("file", "role", "rows", maintain_order=True):
            lines.append(f"{file}: {role}" + ("" if rows is None else f", {rows:,} rows"))
            used = own.filter(pl.col("used_as").is_not_null() | pl.col("holds").is_not_null())
            many = pl.col("used_as").is_null() & (pl.len().over("holds", "used_as") > _MOST_ALIKE)
            single = used.filter(~many)
            for heading, name, holds in single.select("heading", "used_as", "holds").head(_MOST_COLUMNS).rows():
                named = f" (as {name})" if name and header_key(name) != header_key(heading) else ""
                lines.append(f"  {heading}{named}{f': {holds}' if holds else ''}")
            lines += [f"  and {len(single) - _MOST_COLUMNS:,} more columns"] * (len(single) > _MOST_COLUMNS)
            alike = used.filter(many).group_by("holds", maintain_order=True).agg("heading")
            lines += [f"  {listed(headings)}: {holds}" for holds, headings in alike.rows()]
            if rest := [x for x in own["heading"] if x not in used["heading"]]:
                lines.append(f"  not read: {listed(rest)}")
        if self.notes:
            lines += ["", *self.notes]
        count = len(self.problems)
        lines += ["", f"{count} problem{'s' * (count > 1)}:" if count else "No problems."]
        lines += [f"{place:3}. {problem}" for place, problem in enumerate(self.problems, 1)]
        lines += ["The job could not run to its end, so check again once these are mended."] * (not self.finished)
        return "\n".join("".join(x if x.isprintable() else " " for x in line) for line in lines).lstrip("\n")


def check(job: Callable[..., Any], /, *tables: Any, **options: Any) -> Check:
    """Try a job on its files, and list what was understood of each and the problems together.

    Args:
        job: `incremental_reach`, `media_reach`, `campaign_reach` or `issue_audiences`.
        tables: The job's own arguments, and so are the options.

    Example:
        >>> import audiencekit as ak
        >>> ak.check(ak.incremental_reach, "panel.csv", tv="tv_beer", online="online_beer", demographics="age").ok
        True
    """
    if not callable(job):
        raise InputError("Give the job first and then its arguments, as in ak.check(ak.issue_audiences, readings).")
    arguments = dict(signature(job).bind_partial(*tables).arguments) | options
    inspection = Inspection()
    token = current.set(inspection)
    try:
        if not (finished := _ran(job, arguments, inspection, whole=True)):
            _look_further(job, arguments, inspection)
    finally:
        current.reset(token)
    return _summary(inspection, finished)


def _ran(job: Callable[..., Any], arguments: Mapping[str, Any], inspection: Inspection, *, whole: bool = False) -> bool:
    try:
        result = job(**arguments)
    except InputError as error:
        # A job that lacks some parts may complain of just that, but then it names no file.
        names = (*inspection.headers, *inspection.inputs, "There is no file")
        if whole or (any(name in str(error) for name in names) and not str(error).startswith("--")):
            inspection.problems[str(error)] = None
        return False
    except Exception:
        if not inspection.problems:
            raise
        return False  # it stumbled on a value that stood in for a refused one
    inspection.result = inspection.result if result is None else result  # a command hands its own over
    for name, problem in getattr(inspection.result, "failures", {}).items() if whole else ():
        inspection.problems[f"{name}: {problem}"] = None
    return True


def _look_further(job: Callable[..., Any], arguments: Mapping[str, Any], inspection: Inspection) -> None:
    """Past the problem that stopped the job: each optional part on its own, and then each file on its own."""
    given = dict(_leaves(arguments))
    parts = [part for part in _PARTS if given.keys() & part]
    for part in parts:
        bare = _changed(arguments, {name: None for other in parts if other != part for name in other if name in given})
        several = [
            (name, value)
            for name in ("sources", "source_counts")
            if name in part and isinstance(value := given.get(name), list | tuple)
        ]
        for own in [{str(name): [each]} for name, value in several for each in value] or [{}]:
            _ran(job, _changed(bare, own), inspection)
    if parts:
        _ran(job, _changed(arguments, {name: None for part in parts for name in part if name in given}), inspection)
    inspection.result = None
    for name, value in _leaves(arguments):
        for table in (value if isinstance(value, list | tuple) else [value]) if name in _TABLES else ():
            if isinstance(table, str | PathLike | Source) and not name.startswith("source_"):
                with suppress(InputError):
                    _read_alone(table, name.replace("_", " "), given.get("reading"), inspection)


def _read_alone(table: Any, role: str, reading: Any, inspection: Inspection) -> None:
    """The columns whose headings say what they must hold."""
    source = reading.source(table) if reading else table if isinstance(table, Source) else Source(table)
    try:
        found = read_table(replace(source, columns={}), role, (), others=True)
    except InputError as error:
        if "which is the limit" not in str(error):
            inspection.problems[str(error)] = None
        return
    for column in (column for column in found.columns if (found.name, column) not in inspection.contents):
        for name, reader in _READERS.items():
            if header_key(column) == header_key(name) or plainly_names(column, name):
                getattr(found, reader)(column)


def _leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each argument that has a value, by name, at any depth of option groups and shapes."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from _leaves(each) if is_dataclass(each) else ()
    elif isinstance(value, Mapping) or (is_dataclass(value) and not isinstance(value, Source)):
        for name, own in (value if isinstance(value, Mapping) else vars(value)).items():
            if own is not None and own is not False:
                yield name, own
                yield from () if isinstance(own, Mapping) else _leaves(own)


def _changed(arguments: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    def group(value: Any) -> Any:
        own = vars(value).keys() & changes if is_dataclass(value) and not isinstance(value, type) else ()
        return replace(value, **{name: changes[name] for name in own}) if own else value

    return {name: changes[name] if name in changes else group(value) for name, value in arguments.items()}


def _summary(inspection: Inspection, finished: bool) -> Check:
    record: Record = getattr(inspection.result, "record", Record())
    rows = []
    for name, found in (inspection.inputs | {each.name: each for each in record.inputs if each.paths}).items():
        roles = {heading: role for role, heading in found.headings if heading}
        header = inspection.headers.get(name) or inspection.headers.get(found.paths[-1].name if found.paths else "", ())
        for heading in filter(None, dict.fromkeys([*roles, *header])):
            holds = inspection.contents.get((name, heading))
            rows.append((name, found.role, found.rows if found.rows >= 0 else None, heading, roles.get(heading), holds))
    schema = dict.fromkeys(("file", "role", "rows", "heading", "used_as", "holds"), pl.String) | {"rows": pl.Int64}
    notes = [f"Dropped: {dropped_in_words(each)}" for each in record.dropped]
    notes += [f"Adjusted: {each}" for each in record.adjustments] + [f"Warning: {each}" for each in record.warnings]
    # With stand-ins for refused values, what the job went on to do means nothing.
    shown = () if inspection.problems else tuple(notes)
    return Check(pl.DataFrame(rows, schema, orient="row"), shown, tuple(inspection.problems), finished)
