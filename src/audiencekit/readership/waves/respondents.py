"""Every respondent's answers, packed: a byte for each screen, and two bits for each cover after a passed screen."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import names_total, refuse_first
from audiencekit.record import Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.tables import Source, Table, TableLike
from audiencekit.tables.grids import BLANK, YES

FEWEST_YESES = 20  # with never a no, before that is more than chance
MOST_GROUPS = 200  # in one breakdown
CROSS = " × "
Grid = NDArray[np.int8]


@dataclass(frozen=True)
class Block:
    """What a run of consecutive respondents said of one title."""

    start: int
    screens: Grid
    issues: IntArray  # on-sale days
    bits: NDArray[np.uint8]  # shown and read × issues × those who passed the screen

    @classmethod
    def of(cls, start: int, screens: Grid, issues: IntArray, covers: Grid) -> "Block":
        """`covers` is issues × respondents."""
        answers = covers.compress(screens == YES, axis=1)
        return cls(start, screens.copy(), issues, np.packbits([answers != BLANK, answers == YES], axis=2))


@dataclass(frozen=True)
class Answers:
    """One title's. `screens` has an entry for each respondent, and the last three for each cover that was answered."""

    screens: Grid
    issues: IntArray  # on-sale days, rising
    person: IntArray
    issue: IntArray  # a place among `issues`
    read: BoolArray


@dataclass(frozen=True)
class Respondents:
    source: str
    people: pl.DataFrame  # `date`, `weight`, and each demographic and breakdown under its `group_column`
    titles: Mapping[str, Sequence[Block]]
    breakdowns: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # those of the breakdowns that are a custom target and the rest

    @property
    def days(self) -> IntArray:
        return self.people["date"].cast(pl.Int64).to_numpy()

    @property
    def weights(self) -> FloatArray:
        return self.people["weight"].to_numpy()

    def renamed(self, names: Mapping[str, str]) -> "Respondents":
        titles = defaultdict[str, list[Block]](list)
        for title, blocks in self.titles.items():
            titles[names.get(title, title)] += blocks
        return replace(self, titles=dict(titles))

    def groups(self, breakdown: str | None) -> tuple[list[str | None], IntArray]:
        """A breakdown's groups, and each respondent's place among them. Someone in none comes after the last."""
        if breakdown is None:
            return [None], np.zeros(len(self.people), np.int64)
        column = self.people[group_column(breakdown)]
        names = column.drop_nulls().unique().sort().to_list()
        return names, column.cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(len(names)).to_numpy()

    def answers(self, title: str, among: BoolArray | None = None) -> Answers:
        """Given `among`, blocks with none of those respondents are passed over."""
        screens = np.full(len(self.people), BLANK, np.int8)
        issues = np.unique(np.concatenate([block.issues for block in self.titles[title]]))
        person, issue, read = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0, bool)]
        for block in self.titles[title]:
            rows = slice(block.start, block.start + len(block.screens))
            if among is None or among[rows].any():
                screens[rows] = np.maximum(screens[rows], block.screens)  # a renamed title may have two
                passed = np.flatnonzero(block.screens == YES) + block.start
                shown, said = np.unpackbits(block.bits, axis=2, count=len(passed)).view(bool)
                kept = slice(None) if shown.all() else shown.ravel()
                person.append(np.tile(passed, len(shown))[kept])
                issue.append(np.searchsorted(issues, block.issues).repeat(len(passed))[kept])
                read.append(said.ravel()[kept])
        return Answers(screens, issues, np.concatenate(person), np.concatenate(issue), np.concatenate(read))


def breakdown_columns(by: object) -> dict[str, list[str]]:
    """Each breakdown's name and columns. A list within `by` crosses its columns."""
    items = [by] if isinstance(by, str) else list(by) if isinstance(by, Iterable) else [by]
    crossed: list[list[Any]] = [list(item) if isinstance(item, list | tuple) else [item] for item in items]
    if not all(columns and all(isinstance(name, str) for name in columns) for columns in crossed):
        raise InputError(f'by is {by!r}. Name columns, as ["gender", "age"], or cross them, as [["gender", "age"]].')
    return {CROSS.join(columns): columns for columns in crossed}


def group_column(breakdown: str) -> str:
    return f"by {breakdown}"


def weight_column(source: TableLike, weight: str | None) -> str | None:
    unweighted = isinstance(source, Source) and source.stated_columns(["weight"], ()).get("weight", "") is None
    return None if unweighted else weight


def read_weights(table: Table, column: str | None) -> pl.Series:
    if column is None:
        return pl.ones(len(table), eager=True)
    weights = table.numbers(column, minimum=0, required=True)
    if not weights.sum():
        raise InputError(f'{table.name} has only zeros in column "{column}". Give each respondent a weight.')
    refuse_first(table, column, (weights > 0) & ~weights.is_between(1e-100, 1e100), "That is no weight.")
    return weights


def read_groups(table: Table, column: str) -> pl.Series:
    groups = table.text(column)
    refuse_first(table, column, names_total(groups), "That name is kept for a title's total. Give the group another.")
    return groups


def require_few(source: str, column: str, groups: pl.Series) -> None:
    names = groups.drop_nulls().unique().sort()
    if not 1 <= len(names) <= MOST_GROUPS:
        raise InputError(
            f'Column "{column}" in {source} has {len(names):,} different values ({listed(names, 3) or "blanks"}). '
            f"A breakdown has from 1 to {MOST_GROUPS} groups. Group its values, or leave it out."
        )


def overruled_record(source: str, overruled: int, upheld: int, screen: str) -> Record:
    """Of claims to have read an issue that follow a failed screen, and a passed one."""
    if overruled >= FEWEST_YESES and overruled > upheld:
        raise InputError(
            f"Most claims in {source} to have read an issue follow a no in {screen}. Check its coding: "
            "yes, or 1, is for those who passed the screen."
        )
    note = f"{overruled:,} claims in {source} to have read an issue follow a failed screen and count as no."
    return Record(adjustments=(note,) if overruled else ())
