"""Each title's average-issue audience, from the probability survey."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.readership.inputs.currency_rows import (
    EDITION,
    FEWEST_PER_COPY,
    MOST_PER_COPY,
    PERIOD,
    UNDATED,
    checked_rows,
    refuse_slips,
    require_totals,
    require_units,
)
from audiencekit.readership.labels import (
    SERIES,
    TOTAL,
    Group,
    describe,
    spelt_like,
)
from audiencekit.readership.title import Period
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import TableLike, read_table, summed_levels

ROUNDING_GAP = 0.01  # between a breakdown's sum and the total, as a share of the total


@dataclass(frozen=True)
class Currency:
    audiences: dict[Group, float]  # each breakdown adds up to the total exactly
    circulation: float | None
    period: Period | None  # of the issues that it describes
    record: Record = field(default_factory=Record)
    errors: Mapping[Group, float] = field(default_factory=dict)  # relative, of those that the web survey gave

    def of(self, groups: tuple[Group, ...]) -> FloatArray:
        return np.array([self.audiences.get(group, np.nan) for group in groups])


@dataclass(frozen=True)
class Editions:
    """Every currency given for one title. Only the one in use has to agree with today's groups."""

    source: str
    rows: pl.DataFrame  # the latest first
    measured: list[Group]

    @property
    def periods(self) -> list[Period | None]:
        """The latest first, and last of all None for a currency with no dates."""
        return list(dict.fromkeys(row if row[0] else None for row in self.rows.select(PERIOD).iter_rows()))

    @property
    def final_week(self) -> int | None:
        return next(iter(self.rows["final_week"].drop_nulls()), None)

    def of(self, period: Period | None) -> Currency:
        rows = self.rows.filter(start=period[0], end=period[1]) if period else self.rows.filter(UNDATED)
        return _title_currency(self.source, rows, self.measured, period)


def read_currency(
    source: TableLike, readings: pl.DataFrame, names: Mapping[str, str], targets: Collection[str] = ()
) -> tuple[dict[str, Editions], Record]:
    """For each title of the readings. `names` maps former titles to today's. `targets` need no rows."""
    optional = ["breakdown", "group", "circulation", "final_week", *PERIOD]
    table = read_table(source, "currency", ["title", "audience"], optional)
    measured = readings.select(SERIES).unique()
    rows, record = checked_rows(table)
    former = pl.DataFrame({"title": list(names)}, {"title": pl.String})
    rows = spelt_like(rows, pl.concat([measured, former], how="diagonal"))
    # For one period, the rows under a title's present name replace those under a former one.
    rows = rows.with_columns(pl.col("title").replace(names), former=pl.col("title").is_in(list(names)))
    rows = rows.filter(pl.col("former") == pl.col("former").min().over(EDITION))
    rows = rows.sort(SERIES).sort("end", "start", descending=True, nulls_last=True, maintain_order=True)
    refuse_slips(table.name, rows, measured)
    require_units(table, rows, readings)
    require_totals(table.name, rows, readings)
    by_title = rows.partition_by("title", as_dict=True)
    currencies = {}
    for (title,), series in measured.sort(SERIES).partition_by("title", as_dict=True).items():
        if (title,) not in by_title:
            hint = near_match(title, rows["title"].unique())
            record += Record(warnings=(f"{table.name} has no {describe(title)}.{hint}",))
            continue
        groups = [Group(*row) for row in series.select("breakdown", "group").iter_rows()]
        stated = set(by_title[title,]["breakdown"])
        groups = [group for group in groups if group.breakdown in stated or group.breakdown not in targets]
        currencies[title] = Editions(table.name, by_title[title,], groups)
    if not currencies:
        raise InputError(
            f"{table.name} has none of the readings' titles ({listed(measured['title'].unique().sort())}). "
            f"Its titles are: {listed(rows['title'].unique().sort())}. Use one spelling in both files."
        )
    return currencies, record


def _title_currency(source: str, rows: pl.DataFrame, measured: list[Group], period: Period | None) -> Currency:
    title = rows["title"][0]
    stated = {Group(*row[:2]): row[2] for row in rows.select("breakdown", "group", "audience").iter_rows()}
    breakdowns = {
        name: {group: people for group, people in stated.items() if group.breakdown == name}
        for name in dict.fromkeys(group.breakdown for group in [*measured, *stated])
        if name is not None
    }
    record = Record()
    for name, groups in breakdowns.items():
        if whole := _summed_group(groups, measured, stated.get(TOTAL)):
            stated.setdefault(TOTAL, groups.pop(whole))
            note = f'In {source}, {name} "{whole.group}" is the sum of the other groups, and is taken as the total.'
            record += Record(adjustments=(note,))
    sums = [sum(groups.values()) for groups in breakdowns.values() if len(groups) > 1]
    total = stated.get(TOTAL) or next(filter(None, sums), None)
    audiences = {TOTAL: total} if total else {}
    for name in dict.fromkeys(group.breakdown for group in measured if group.breakdown is not None):
        if not (groups := breakdowns[name]):
            record += Record(warnings=(f"{source} has no {name} rows for {describe(title)}: they get no audiences.",))
            continue
        _require_groups(source, title, [group for group in measured if group.breakdown == name], groups)
        scale = _rounding_scale(source, f"{name} groups of {describe(title)}", sum(groups.values()), total)
        audiences |= {group: people * scale for group, people in groups.items()}
        if round(scale, 5) != 1:
            note = f"The currency's {name} groups of {describe(title)} were scaled by {scale:.5f} to meet its total."
            record += Record(adjustments=(note,))
    circulation = next(iter(rows["circulation"].drop_nulls()), None)
    if total and circulation and not FEWEST_PER_COPY <= total / circulation <= MOST_PER_COPY:
        note = f"{source} gives {describe(title)} {total:,.0f} readers and {circulation:,.0f} copies"
        raise InputError(f'{note}. Give both in full, or head the one that is in thousands like "circulation (000s)".')
    return Currency(audiences, circulation, period, record)


def _summed_group(groups: dict[Group, float], measured: list[Group], total: float | None) -> Group | None:
    """The group that the others add up to, if it is also the stated total or has no readings while they all have."""
    names, people = list(groups), np.array([list(groups.values())])
    if len(names) < 3 or not summed_levels(people, place := int(people.argmax()), ROUNDING_GAP):
        return None
    if total is not None:
        return names[place] if abs(people.max() - total) <= ROUNDING_GAP * total else None
    return names[place] if names[place] not in measured else None


def _require_groups(source: str, title: str, measured: list[Group], stated: dict[Group, float]) -> None:
    for group in measured:
        if group not in stated:
            raise InputError(
                f"{source} has no audience for {describe(title, group)}, which the readings have. Its groups are: "
                f"{listed(known.group for known in stated)}. Add the row, or use one spelling in both files."
            )


def _rounding_scale(source: str, what: str, found: float, total: float | None) -> float:
    if total is None:
        return 1.0
    if abs(found - total) > ROUNDING_GAP * total:
        raise InputError(
            f'{source}, column "audience": the {what} add up to {found:,.0f}, but its total is {total:,.0f}. '
            f"A gap over {ROUNDING_GAP:.0%} is more than rounding. Give every group of the breakdown, without overlap."
        )
    return total / found
