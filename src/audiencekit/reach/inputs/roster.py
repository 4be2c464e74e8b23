"""The people of the single-source panel, whatever they were exposed to."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.inputs.shapes import Columns, Logged
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.tables import Table

MOST_PANELISTS = 1_000_000


@dataclass(frozen=True)
class Roster:
    """The panelists in use, sorted by weight and household so that the file's order cannot matter."""

    source: str
    row: IntArray  # in the file
    codes: IntArray
    weight: FloatArray
    household: IntArray | None
    record: Record

    def without(self, unwanted: BoolArray, reason: str) -> "Roster":
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"No panelist is left in {self.source}: all were left out for {reason}.")
        dropped = Record(dropped=Dropped.some(self.source, unwanted.sum(), reason))
        return replace(self.of(np.flatnonzero(~unwanted)), record=self.record + dropped)

    def of(self, people: IntArray) -> "Roster":
        household = None if self.household is None else self.household[people]
        return Roster(self.source, self.row[people], self.codes[people], self.weight[people], household, self.record)


def check_size(table: Table) -> None:
    if not len(table):
        raise InputError(f"{table.name} has no panelists. It needs a header and one row for each person.")
    if len(table) > MOST_PANELISTS:
        raise InputError(
            f"{table.name} has {len(table):,} rows, and the single-source panel can have {MOST_PANELISTS:,}. "
            "It needs one row for each person; exposures that are listed one to a row go in a log."
        )


def read_roster(table: Table, codes: IntArray, columns: Columns, logged: Logged | None) -> Roster:
    weight = np.ones(len(table))
    if columns.weight is not None:
        weight = table.numbers(columns.weight, minimum=0, required=True).to_numpy()
    household = None if columns.household is None else _households(table, columns.household)
    roster = Roster(table.name, np.arange(len(table)), codes, weight, household, table.record)
    if columns.weight is not None or household is not None:
        roster = roster.of(np.lexsort([weight] if household is None else [household, weight]))
    roster = roster.without(roster.weight == 0, "a weight of 0")
    if logged is None or logged.minimum_days is None:
        return roster
    too_few, reason = too_few_days(table, logged)
    return roster.without(too_few[roster.row], reason)


def too_few_days(table: Table, logged: Logged) -> tuple[BoolArray, str]:
    """The rows of a roster that reported on too few days, and that reason in words."""
    days, share = table.numbers("days", minimum=0, required=True).to_numpy(), logged.minimum_days or 0
    period = logged.period_days or days.max()
    if days.max() > period:
        table.refuse(
            "days", int(days.argmax()), f"That is more than the period of {period:g} days. Correct one of them."
        )
    return days < share * period - 1e-9, f"reporting on under {share:.0%} of {period:g} days"


def _households(table: Table, column: str) -> IntArray:
    """Households numbered by the order of their IDs. Someone with no ID lives alone, and gets -1."""
    households: IntArray = table.identifiers(column).rank("dense").cast(int).fill_null(0).to_numpy() - 1
    return households


def numbered_households(household: IntArray | None, people: IntArray) -> IntArray:
    """The households of these panelists, as 0, 1, 2…"""
    alone = np.arange(len(people))
    if household is None:
        return alone
    theirs = household[people]
    return np.unique(np.where(theirs < 0, -1 - alone, theirs), return_inverse=True)[1]
