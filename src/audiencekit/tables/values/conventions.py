"""What a table shows of how it writes numbers and dates, for values that could be read in two ways."""

from collections.abc import Sequence
from dataclasses import dataclass

import narwhals as nw
import polars as pl

from audiencekit.tables.source import Origin, Source
from audiencekit.tables.values.dates import date_readings
from audiencekit.tables.values.numbers import PATTERNS, marks_shown, proves

_EVIDENCE_VALUES = 2_000  # of each other column


@dataclass(frozen=True)
class Conventions:
    frame: pl.DataFrame
    origin: Origin
    source: Source

    def decimal_mark(self, texts: pl.Series, doubtful: str) -> str | None:
        """How to read `doubtful`, such as 1.234: as the user says, or its column proves, or the rest of the file."""
        if self.source.decimal:
            return self.source.decimal
        column = nw.from_native(texts.to_frame("text"), eager_only=True)
        proofs = column.select(**{mark: proves(nw.col("text"), mark).any() for mark in PATTERNS})
        marks = {mark for mark in PATTERNS if proofs[mark][0]}
        marks = marks or {mark for values in self._columns() for mark in marks_shown(values)}
        if marks:
            return marks.pop() if len(marks) == 1 else None
        # A program that separates values by commas uses them within numbers for thousands.
        return "point" if "," in doubtful and self.origin.separator == "," else None

    def date_orders(self) -> set[str]:
        """The orders of day and month that any column proves."""
        found = (date_readings(text) for values in self._columns() for text in values if "." not in text)
        return {order for each in found if len(each) == 1 for order in each}

    def _columns(self) -> list[Sequence[str]]:
        """Values of each column of text, with the first rows of the columns that nobody asked for."""
        texts = self.frame.select(pl.col(pl.String))
        kept = [column.drop_nulls().unique().sort().head(_EVIDENCE_VALUES).to_list() for column in texts]
        width = max(map(len, self.origin.sample), default=0)
        return [*kept, *zip(*(row for row in self.origin.sample if len(row) == width), strict=True)]
