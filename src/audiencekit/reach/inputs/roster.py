"""The people of the single-source panel, whatever they were exposed to."""

from dataclasses import dataclass, replace

import numpy as np

from audiencekit.errors import InputError
from audiencekit.reach.inputs.repeats import refuse_repeated_people
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.shapes import Logged, PanelLike
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.tables import Table, read_table

MOST_PANELISTS = 1_000_000
LARGEST_MEAN_HOUSEHOLD = 12


@dataclass(frozen=True)
class Roster:
    """The panelists in use, sorted by weight and household so that the file's order cannot matter."""

    source: str
    rows: int  # that the file has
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
        return replace(
            self, row=self.row[people], codes=self.codes[people], weight=self.weight[people], household=household
        )


def read_panel_table(panel: PanelLike, request: Request) -> Table:
    required, optional, patterns = list(request.demographics), request.optional("weight", "household"), False
    if isinstance(panel, Logged):
        required += ["person"]
        if panel.daily_weights is None:
            (optional if panel.minimum_days is None and panel.period_days is None else required).append("days")
    else:
        names = request.media.names
        if clash := {*required, *request.roles.values()} & {*names}:
            raise InputError(f'The column "{clash.pop()}" is named as an exposure and as something else. Choose one.')
        required += [name for name in names if "*" not in name]
        optional, patterns = [*optional, *request.row_keys], any("*" in name for name in names)
    table = read_table(request.panel_source(panel), "the panel", required, optional, others=patterns)
    if not len(table):
        raise InputError(f"{table.name} has no panelists. It needs a header and one row for each person.")
    if len(table) > MOST_PANELISTS:
        raise InputError(
            f"{table.name} has {len(table):,} rows, and the single-source panel can have {MOST_PANELISTS:,}. "
            "It needs one row for each person; exposures that are listed one to a row go in a log."
        )
    return table


def read_roster(
    table: Table, codes: IntArray, request: Request, logged: Logged | None, daily: FloatArray | None
) -> Roster:
    """`daily` is each row's mean daily weight, which replaces the roster's own."""
    found = {role: table.heading(role) for role in request.optional("weight", "household") if table.has(role)}
    weight = table.numbers("weight", minimum=0, required=True).to_numpy() if "weight" in found else np.ones(len(table))
    weight = weight if daily is None else daily
    household = _households(table, named=bool(request.roles["household"])) if "household" in found else None
    if logged is None:
        refuse_repeated_people(table, request, household)
    record = table.record + Record(options=found)
    roster = Roster(table.name, len(table), np.arange(len(table)), codes, weight, household, record)
    if found or daily is not None:
        roster = roster.of(np.lexsort([weight] if household is None else [household, weight]))
    roster = roster.without(roster.weight == 0, "a weight of 0" if daily is None else "no day in tabulation")
    if logged is None or logged.minimum_days is None or logged.daily_weights is not None:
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


def _households(table: Table, *, named: bool) -> IntArray:
    """Households numbered by the order of their IDs. Someone with no ID lives alone, and gets -1."""
    households: IntArray = table.identifiers("household").rank("dense").cast(int).fill_null(0).to_numpy() - 1
    if not named and np.count_nonzero(households >= 0) > LARGEST_MEAN_HOUSEHOLD * (households.max() + 1):
        heading = table.heading("household")
        raise InputError(
            f'Column "{heading}" in {table.name} has {households.max() + 1:,} values, too few for IDs. '
            f'Say --household none (household=False in Python) or, if it does group people, --household "{heading}".'
        )
    return households


def numbered_households(household: IntArray | None, people: IntArray) -> IntArray:
    """The households of these panelists, as 0, 1, 2…"""
    alone = np.arange(len(people))
    if household is None:
        return alone
    theirs = household[people]
    return np.unique(np.where(theirs < 0, -1 - alone, theirs), return_inverse=True)[1]
