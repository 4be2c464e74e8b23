"""A report before it has a format, and the module that describes each kind of result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

import polars as pl

from audiencekit.display.blocks import Block, Section
from audiencekit.errors import InputError
from audiencekit.record import Record
from audiencekit.report.view import View


class Result(Protocol):
    @property
    def record(self) -> Record: ...

    def table(self) -> pl.DataFrame: ...

    def digest(self) -> list[Block]: ...


@dataclass(frozen=True)
class Report:
    title: str
    subject: str  # which campaign or titles
    summary: Sequence[Block]
    sections: Sequence[Section]
    method: Sequence[Block]
    record: Record


class Kind(Protocol):
    """What a module must have to present one kind of result."""

    OPTIONS: Collection[str]  # the parts of a View that apply

    def table(self, result: Any, view: View) -> pl.DataFrame: ...

    def printed(self, result: Any, view: View) -> list[Section]: ...

    def report(self, result: Any, view: View) -> Report: ...


# By name, so that showing one job's result never imports the other job.
_KINDS = {"ReachFit": "reach", "CampaignReach": "campaigns", "IssueAudiences": "readership", "Study": "study"}


def kind_of(result: Result, view: View) -> Kind:
    name = type(result).__name__
    if not isinstance(getattr(result, "record", None), Record):
        raise InputError(f"A {name} cannot be saved. Give the result itself, and choose its table with table=.")
    kind = cast(Kind, import_module(f"audiencekit.report.kinds.{_KINDS.get(name, 'plain')}"))
    for option in view.options:
        if option not in kind.OPTIONS:
            raise InputError(f"{option} does not apply to this result ({name}). Leave it out.")
    return kind
