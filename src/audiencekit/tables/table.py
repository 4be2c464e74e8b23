"""A table in memory, whose columns are read as what the caller knows them to be."""

from collections.abc import Callable, Collection
from functools import partial, wraps
from typing import Any, NoReturn, TypeVar, cast

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.record import Record
from audiencekit.tables.column import Codes, Distinct, factorize
from audiencekit.tables.inspection import current, in_words
from audiencekit.tables.levels import read_levels
from audiencekit.tables.source import LINE, MOST_DISTINCT, Origin, Source, settle_with
from audiencekit.tables.strays import stray_spellings
from audiencekit.tables.units import PEOPLE_IN, units_named
from audiencekit.tables.values import typed
from audiencekit.tables.values.answers import suspected_code
from audiencekit.tables.values.clocks import coarse_epochs, coarse_timestamps
from audiencekit.tables.values.conventions import Conventions
from audiencekit.tables.values.identifiers import LARGEST_EXACT, ROUNDED, identifier_expression
from audiencekit.tables.values.spelling import as_text, level_key

_MOST_PEOPLE = 9e9
_UNREADABLE = (pl.List, pl.Array, pl.Struct, pl.Map, pl.Object, pl.Binary, pl.Duration, pl.BaseExtension)
_MOST_LISTED = 5  # refused values of one column, in a check

Reader = TypeVar("Reader", bound=Callable[..., Any])


def _inspected(read: Reader) -> Reader:
    """During a check, a refused value is noted and another row's stands in for it, so that the job goes on."""

    @wraps(read)
    def reader(table: "Table", column: str, *args: Any, **options: Any) -> Any:
        if (inspection := current.get()) is None:
            return read(table, column, *args, **options)
        refused, kind = np.zeros(len(table), bool), read.__name__
        first = InputError()
        for turn in range(20 * _MOST_LISTED):
            try:
                found = read(table, column, *args, **options)
            except InputError as error:
                if table._refused_row is None:
                    raise
                row, table._refused_row = table._refused_row, None
                stored, key = table._frame[column], (table.name, table.heading(column))
                same = stored.eq_missing(stored.slice(row, 1)).to_numpy()
                inspection.contents[key] = f"{kind}, with a problem"
                # A value that is wrong beside the others, such as a code, or an ID, has no stand-in.
                if (refused := refused | same).all() or kind == "identifiers":
                    if turn:
                        break
                    raise
                remedy = str(error).rpartition(". ")[2]
                if turn < _MOST_LISTED and (not turn or "ak.Source" not in remedy):
                    inspection.problems[str(error)] = None
                first = first if turn else error
                rows = np.where(refused, int(refused.argmin()), np.arange(len(table)))
                table._frame = table._frame.with_columns(stored.gather(rows))
            else:
                values = pl.Series([*found[0], None], dtype=pl.String).gather(found[1]) if kind == "levels" else found
                inspection.contents.setdefault((table.name, table.heading(column)), in_words(kind, values))
                return found
        raise first

    return cast(Reader, reader)


class Table:
    """Each reader returns one value a row, null where blank, and refuses a blank if it is `required`."""

    def __init__(
        self,
        frame: pl.DataFrame,
        origin: Origin,
        source: Source,
        record: Record,
        locate: Callable[[pl.Series], int | None] | None = None,
    ) -> None:
        """`locate` is for rows that summarise a larger source: it finds the line that holds a value."""
        self._frame, self._origin, self._source, self._locate = frame, origin, source, locate
        self._conventions = Conventions(frame, origin, source)
        self._refused_row: int | None = None
        self.name, self.record = origin.name, record
        self.columns = [column for column in frame.columns if column != LINE]

    def __len__(self) -> int:
        return len(self._frame)

    def has(self, column: str) -> bool:
        return column in self.columns

    def heading(self, column: str) -> str:
        """What the source itself calls a column."""
        return self._origin.headings.get(column) or column

    def _line(self, row: int) -> int:
        return int(self._frame[LINE][row]) if LINE in self._frame.columns else row + 1

    def where(self, row: int) -> str:
        return self.name if self._locate else self._origin.where(self._line(int(row)))

    def refuse(self, column: str, row: int, problem: str) -> NoReturn:
        stored = self._frame[column].slice(int(row), 1)
        where = self.where(row)
        if self._locate and (line := self._locate(stored)):
            where = self._origin.where(line)
        value = stored[0]
        text = value.strip() if isinstance(value, str) else as_text(value)
        if label := self._origin.labels.get(column, {}).get(value) if text else None:
            text = f"{text} = {label}"
        shown = "".join(letter if letter.isprintable() else " " for letter in text[:80])
        found = f'has "{shown}"' if shown else "is blank"
        self._refused_row = int(row)
        raise InputError(f'{where}: column "{self.heading(column)}" {found}. {problem[:1].upper()}{problem[1:]}')

    def filter(self, mask: pl.Series | NDArray[np.bool_]) -> "Table":
        frame = self._frame if LINE in self._frame.columns else self._frame.with_row_index(LINE, 1)
        return Table(frame.filter(pl.Series(mask)), self._origin, self._source, self.record, self._locate)

    @_inspected
    def levels(self, column: str, *, required: bool = False) -> tuple[list[str], Codes]:
        """The distinct texts in alphabetical order, and each row's place among them, or -1 where blank."""
        levels, codes = read_levels(self._distinct(column))
        if required:
            self._refuse_first(column, codes < 0, "Every row needs a value here.")
        return levels, codes

    def text(self, column: str, *, required: bool = False) -> pl.Series:
        levels, codes = self.levels(column, required=required)
        return pl.Series(column, [*levels, None], pl.String).gather(codes)

    def refuse_strays(self, column: str, doubted: Collection[str] = ()) -> None:
        """Refuses a level that looks like a slip for another. `doubted` is as for `stray_spellings`."""
        levels, codes = self.levels(column)
        rows = dict(zip(levels, np.bincount(codes + 1)[1:].tolist(), strict=True))
        for stray, meant in stray_spellings(rows, doubted).items():
            problem = f'It looks like a slip for "{meant}". Use one spelling or, if they are two, more different names.'
            self._refuse_first(column, codes == levels.index(stray), problem)

    def stated_order(self, column: str) -> list[str] | None:
        """The levels in the order of their codes or of an ordered category, if the source has such an order."""
        if labels := self._origin.labels.get(column):
            order = [labels.get(code) or code for code in sorted(self._distinct(column).values)]
        elif not (order := list(self._origin.orders.get(column, ()))):
            return None
        ranks = {level_key(as_text(level)): rank for rank, level in reversed(list(enumerate(order)))}
        return sorted(self.levels(column)[0], key=lambda level: ranks.get(level_key(level), len(order)))

    def has_repeats(self, column: str) -> bool:
        stored = self._stored(column)
        return stored.hash().n_unique() < len(stored)  # hashes are counted faster than texts

    @_inspected
    def identifiers(self, column: str, *, required: bool = False) -> pl.Series:
        stored = self._stored(column)
        problem = "The ID has lost its last digits by being stored as a number. Export the column as text."
        if stored.dtype.is_float():
            exact = 2.0**24 if stored.dtype == pl.Float32 else LARGEST_EXACT
            self._refuse_first(column, stored.fill_nan(None).abs() > exact, problem)
        elif stored.dtype == pl.String:
            self._refuse_first(column, stored.str.contains(ROUNDED), problem)
        frame = nw.from_native(stored.to_frame(), eager_only=True)
        found = frame.select(identifier_expression(column, frame.schema[column])).to_polars().to_series()
        return self._finished(column, found, required)

    @_inspected
    def numbers(self, column: str, minimum: float | None = None, *, required: bool = False) -> pl.Series:
        found = self._numbers(column, percentages=False)
        if minimum is not None:
            self._refuse_first(column, found.to_numpy() < minimum, f"It must be at least {minimum:g}.")
        return self._finished(column, found, required)

    def units(self, column: str, *, own: bool = False) -> str | None:
        """As the user says, or else the column's heading or unit row or, unless `own`, the table's titles and notes."""
        heading, captions = self.heading(column), self._origin.captions
        named = units_named([heading, captions.get(heading, "")])
        around = [captions.get("", ""), *(dropped.reason for dropped in self._origin.dropped)]
        return named if own else self._source.units or named or units_named(around)

    def people(self, column: str, *, required: bool = False) -> tuple[pl.Series, Record]:
        """Numbers of people in full, whatever their units. If `units` is None and they are few, call `ask_units`."""
        units = self.units(column)
        found = self.numbers(column, minimum=0, required=required) * PEOPLE_IN[units or "people"]
        record = Record.of_options(units=self._source.units)
        if units in (None, "people"):
            return found, record
        problem = f"In {units}, that is more people than there are. {settle_with('units', 'people', 'thousands')}"
        self._refuse_first(column, found.to_numpy() > _MOST_PEOPLE, problem)
        return found, record + Record(adjustments=(f'Column "{self.heading(column)}" of {self.name} is in {units}.',))

    def ask_units(self, column: str, doubt: str) -> NoReturn:
        """`doubt` says what is small, as in "adds up to 57,000"."""
        raise InputError(
            f'Column "{self.heading(column)}" in {self.name} {doubt}, which could be people or thousands. '
            + settle_with("units", "thousands", "people")
        )

    @_inspected
    def shares(self, column: str, *, required: bool = False) -> pl.Series:
        found = self._numbers(column, percentages=True)
        shares = found.to_numpy()
        if (outside := (shares < 0) | (shares > 1)).any():
            problem = "A share must be from 0 to 1."
            if not ((shares < 0) | (shares > 100)).any():
                problem += " These look like percentages: divide them by 100, or write them like 12%."
            self._refuse_first(column, outside, problem)
        return self._finished(column, found, required)

    @_inspected
    def exposures(self, column: str, *, required: bool = False) -> pl.Series:
        """Counts, with yes as 1 and no as 0."""
        stored = self._stored(column)
        if stored.dtype == pl.Boolean or (stored.dtype.is_numeric() and column not in self._origin.labels):
            found = _as_float(stored)
        else:
            distinct = self._distinct(column)
            found = distinct.spread(typed.read_exposures(distinct, self._conventions), pl.Float64)
        counts = found.to_numpy()
        wrong = (counts < 0) | (np.floor(counts) < counts) | np.isinf(counts)
        self._refuse_first(column, wrong, typed.NOT_AN_EXPOSURE)
        if code := suspected_code(counts, column):
            self._refuse_first(column, counts == code[0], code[1])
        return self._finished(column, found, required)

    @_inspected
    def dates(self, column: str, *, required: bool = False) -> pl.Series:
        stored = self._stored(column)
        if isinstance(stored.dtype, pl.Date | pl.Datetime) and not getattr(stored.dtype, "time_zone", None):
            return self._finished(column, stored.dt.date(), required)
        if isinstance(stored.dtype, pl.Datetime):
            minutes = stored.dt.truncate("1m")
            stored = minutes.replace_strict(few := minutes.unique(), self._coarse(few), return_dtype=pl.String)
        elif isinstance(stored.dtype, pl.String | pl.Categorical):
            stored = self._coarse(stored)
        elif stored.dtype.is_numeric():
            numbers, number = nw.from_native(stored.cast(pl.Float64).to_frame("n"), eager_only=True), nw.col("n")
            stored = numbers.select(nw.coalesce(coarse_epochs(number), number)).to_polars().to_series()
        distinct = self._distinct(column, stored)
        return self._finished(column, distinct.spread(typed.read_dates(distinct, self._conventions), pl.Date), required)

    def _coarse(self, timestamps: pl.Series) -> pl.Series:
        if not timestamps.cast(pl.String).str.contains(r":|[0-9]{10}").any():
            return timestamps.cast(pl.String)
        texts = nw.from_native(timestamps.cast(pl.String).to_frame("text"), eager_only=True)
        return texts.select(coarse_timestamps(nw.col("text"), self._source.time_zone)).to_polars().to_series()

    def _stored(self, column: str) -> pl.Series:
        stored = self._frame[column]
        if isinstance(stored.dtype, _UNREADABLE):
            raise InputError(f'{self.name}: column "{column}" holds {stored.dtype}. Give it as text or numbers.')
        return stored

    def _distinct(self, column: str, stored: pl.Series | None = None) -> Distinct:
        found, codes = factorize(self._stored(column) if stored is None else stored)
        if len(found) > MOST_DISTINCT:
            raise InputError(
                f'Column "{column}" in {self.name} has {len(found):,} different values, and the limit is '
                f"{MOST_DISTINCT:,}. Check that it is the right column, and not an ID."
            )
        return Distinct(found, codes, self._origin.labels.get(column, {}), partial(self.refuse, column))

    def _refuse_first(self, column: str, wrong: pl.Series | NDArray[np.bool_], problem: str) -> None:
        if wrong.any():
            self.refuse(column, wrong.arg_true()[0] if isinstance(wrong, pl.Series) else int(wrong.argmax()), problem)

    def _finished(self, column: str, found: pl.Series, required: bool) -> pl.Series:
        if required and found.null_count():
            self._refuse_first(column, found.is_null(), "Every row needs a value here.")
        return found.alias(column)

    def _numbers(self, column: str, *, percentages: bool) -> pl.Series:
        stored = self._stored(column)
        if line := self._origin.merged.get(column):
            raise InputError(
                f'{self._origin.where(line)}: column "{column}" has a number in merged cells, which could be each '
                "row's or their total. Unmerge them, and give each row its own."
            )
        if stored.dtype.is_numeric() and (labels := self._origin.labels.get(column)):
            stored = stored.cast(pl.Float64).replace(typed.labelled_numbers(labels))
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            found = _as_float(stored)
        else:
            found = typed.read_numbers(stored, percentages, self._conventions, partial(self._refuse_first, column))
        self._refuse_first(column, np.isinf(found.to_numpy()), "Give a finite number.")
        return found


def _as_float(stored: pl.Series) -> pl.Series:
    found = stored.cast(pl.Float64)
    return found.fill_nan(None) if stored.dtype.is_float() and np.isnan(found.to_numpy()).any() else found
