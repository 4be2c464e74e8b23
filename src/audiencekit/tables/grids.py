"""Thousands of yes-or-no columns as one matrix. Columns that are stored alike are read together."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.tables.table import Table
from audiencekit.tables.values.answers import is_unanswered, yes_or_no
from audiencekit.tables.values.spelling import NO_NUMBER, as_text, level_key
from audiencekit.tables.values.typed import labelled_exposure

YES, NO, BLANK = 1, 0, -1
_UNREAD = -2
_MOST_VALUES = 50


class Coding(NamedTuple):
    """The codes or labels that mean yes and no, as `level_key` spells them. "" stands for a blank."""

    yes: frozenset[str] = frozenset()
    no: frozenset[str] = frozenset()


def variable_labels(table: Table) -> Mapping[str, str]:
    return table._origin.questions


def yes_no_grid(table: Table, columns: Sequence[str], codings: Sequence[Coding], remedy: str) -> NDArray[np.int8]:
    """Columns × rows of YES, NO and BLANK. Any other answer is refused with the `remedy`."""
    stored, labels = dict(zip(table._frame.columns, table._frame, strict=True)), table._origin.labels
    alike = defaultdict(list)
    for place, (name, coding) in enumerate(zip(columns, codings, strict=True)):
        alike[stored[name].dtype, tuple(labels.get(name, {}).items()), coding].append(place)
    grid = np.empty((len(columns), len(table)), np.int8)
    for (kind, labelled, coding), places in alike.items():
        cells = pl.concat([stored[columns[place]] for place in places])
        cells = cells.fill_nan(None) if kind.is_float() else cells
        if kind == pl.String and not (labelled or any(coding)):
            digits = cells.cast(pl.Int8, strict=False)  # compared many times faster than text
            cells = digits.rechunk() if digits.null_count() == cells.null_count() else cells
        # Stored as distances from _UNREAD, so that each value's cells are marked by one addition.
        found = _marks(cells.is_null()) * np.int8(_answer(None, {}, coding) - _UNREAD)
        for tried in range(_MOST_VALUES + 1):
            if found[first := int(found.argmin())]:
                break
            answer = _answer(cells[first], dict(labelled), coding)
            if answer == _UNREAD or tried == _MOST_VALUES:
                table.refuse(columns[places[first // len(table)]], first % len(table), remedy)
            found += _marks(cells.eq_missing(cells[first])) * np.int8(answer - _UNREAD)
        grid[places] = found.reshape(len(places), -1) + _UNREAD
    return grid


def _marks(chosen: pl.Series) -> NDArray[np.int8]:
    return chosen.to_numpy().view(np.int8)


def _answer(value: Any, labels: Mapping[Any, str], coding: Coding) -> int:
    text = as_text(value)
    spellings = {level_key(text), level_key(labels.get(value, text))}
    if spellings & coding.yes:
        return YES
    if spellings & coding.no:
        return NO
    if text.casefold() in NO_NUMBER or is_unanswered(labels.get(value, text)) or all(coding):
        return BLANK
    meant = as_text(labelled_exposure(value, labels)) if labels else text
    answer = {"1": 1.0, "0": 0.0}.get(meant, yes_or_no(meant))
    return _UNREAD if answer is None else int(answer)
