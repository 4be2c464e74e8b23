"""What all results share: each names a presenter, which turns it into blocks."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

import polars as pl

from audiencekit.display.blocks import Block, Facts, Finding, Report, Section, Sheet, Table, Text, Vocabulary, shortened
from audiencekit.display.styles import Style
from audiencekit.errors import require_choice
from audiencekit.record import Record
from audiencekit.report.records import record_sections
from audiencekit.report.view import NamedTable, Place, T, View, by_name

MOST_ROWS, MOST_WARNINGS = 20, 5  # in a result's own printout
INTERVALS = (
    "95% interval",
    "Shown in brackets, as a bar, or in data files as _low and _high. It allows for sampling error, and not for"
    " errors of measurement or for bias in the trusted sample.",
)
ONE_TABLE = by_name(NamedTable("table", "Every figure", places=["workbook"]))


class Result:
    """It prints compactly in a terminal and a notebook, and can be saved. Its dataclass must set `repr=False`."""

    record: Record
    presented_by: ClassVar[str]  # "module:Class", which loads only when the result is shown

    def _presenter(self, view: View) -> "Presenter[Any, Any]":
        presenter: Presenter[Any, Any] = resolve_name(self.presented_by)(self, view)
        return presenter

    def _compact(self) -> list[Block]:
        warnings = [("Warning", warning) for warning in self.record.warnings[:MOST_WARNINGS]]
        if (rest := len(self.record.warnings) - MOST_WARNINGS) > 0:
            warnings.append(("", f"{rest:,} more are in record.warnings."))
        return [*shortened(self._presenter(View()).digest(), MOST_ROWS), Facts(warnings)]

    def __repr__(self) -> str:
        from audiencekit.render.text import as_text

        return as_text(self._compact())

    def _repr_html_(self) -> str:
        from audiencekit.render.html import as_html

        return "".join(map(as_html, self._compact()))


R = TypeVar("R", bound=Result)


class Presenter(Generic[R, T]):
    """One view of one result. A job gives the title, the tables and the digest, and any other part that differs."""

    title: ClassVar[str]
    column: ClassVar[Vocabulary] = Vocabulary()
    tables: Mapping[str, T]
    stored_as: ClassVar[Sequence[str]] = ()  # the extension of a result that can be kept and read again

    def __init__(self, result: R, view: View) -> None:
        self.result, self.view, self.main = result, view, next(iter(self.tables.values()))
        require_choice("table", view.table or self.main.name, self.tables)
        self.asked = self.tables[view.table or self.main.name]

    def digest(self) -> list[Block]:
        """The finding and the main figures, which printouts and reports open with."""
        raise NotImplementedError

    def frame(self, table: T) -> pl.DataFrame:
        """A table as it is saved alone."""
        return table.frame(self.result, **{name: getattr(self.view, name) for name in table.takes})

    def has(self, table: T) -> bool:
        return table.available(self.result)

    def notes(self, table: T) -> Sequence[str]:
        return table.notes(self.result)

    def listed(self, place: Place) -> list[T]:
        """The table asked for, if it would be missing, and those that belong in this place."""
        usual = [table for table in self.tables.values() if place in table.places and self.has(table)]
        return usual if self.asked in (self.main, *usual) else [self.asked, *usual]

    def shown(self, table: T, frame: pl.DataFrame) -> Table:
        return Table(
            frame,
            table.columns or self.column.whole(frame.columns),
            f"{table.about}.",
            currency=self.view.look.currency,
        )

    def section(self, table: T, *, charts: bool = False) -> Section:
        frame = self.frame(table)
        blocks: list[Block] = [Text(text) for text in (table.introduction, *self.notes(table)) if text]
        if frame.is_empty():
            return Section(table.heading, [*blocks, Text(table.empty)])
        shown = self.shown(table, frame)
        if charts:
            blocks = [*self.finding(table, shown), *blocks, *table.charts(self.result, frame, self.view)]
        return self.placed(table, [*blocks, *table.show(self.result, shown)])

    def finding(self, table: T, shown: Table) -> list[Block]:
        return [Finding(text)] if (text := table.finding(self.result, shown)) else []

    def placed(self, table: T, blocks: Sequence[Block]) -> Section:
        return Section(table.heading, blocks, technical=table.technical and table is not self.asked)

    def sheet(self, table: T) -> Sheet:
        about = ". ".join([table.about, *self.notes(table)])
        name = table.sheet or table.name.capitalize()
        return Sheet(name, about, partial(self.frame, table), partial(self.style, table))

    def style(self, table: T, name: str) -> Style:
        return next((column for column in table.columns if column.name == name), self.column(name)).style

    def printed(self) -> list[Section]:
        if self.asked is not self.main:
            return [Section("", self.section(self.asked).blocks)]
        return [Section("", self.digest()), *map(self.section, self.listed("printout"))]

    def subject(self) -> str:
        return ""

    def summary(self) -> Sequence[Block]:
        return self.digest()

    def sections(self) -> list[Section]:
        return [self.section(table, charts=True) for table in self.listed("page")]

    def sheets(self) -> list[Sheet]:
        return [self.sheet(table) for table in self.listed("workbook")]

    def method(self) -> list[Block]:
        return []

    def record(self, *, private: bool = False) -> Record:
        """Only a `private` one, for the analyst's own terminal, may quote the input files' rows."""
        options = self.view.options
        files = {name: Path(file) for name in ("schedule", "curve") if isinstance(file := options.get(name), str)}
        return self.result.record + Record(options=options | files)

    def asides(self) -> Sequence[str]:
        """What a file of one table cannot say for itself."""
        return self.notes(self.asked)

    def stored(self) -> str:
        """The text of that file."""
        raise NotImplementedError

    def report(self) -> Report:
        record, look = self.record(), self.view.look
        sections = sorted(self.sections(), key=lambda section: section.technical)
        parts = self.subject(), self.summary(), record.warnings, sections, self.sheets(), self.method()
        return Report(look.title or self.title, *parts, record_sections(record), look)
