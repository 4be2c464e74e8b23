"""Each title's average-issue audience, from the probability survey."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.readership.labels import (
    SERIES,
    TOTAL,
    Group,
    describe,
    read_labels,
    refuse_first,
    refuse_repeats,
    spelt_like,
)
from audiencekit.readership.readings import whole_weeks
from audiencekit.readership.title import Period
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import SMALLEST_PLAIN_POPULATION, Table, TableLike, read_table, stray_spellings, summed_levels
from audiencekit.tables.units import PEOPLE_IN

ROUNDING_GAP = 0.01  # between a breakdown's sum and the total, as a share of the total
FEWEST_PER_COPY, MOST_PER_COPY = 0.1, 100  # readers; beyond them one of the two figures has another unit
FEWEST_PLAIN_COPIES = 10_000
_PERIOD = ["start", "end"]
_EDITION = ["title", *_PERIOD]
_UNDATED = pl.col("start").is_null()


@dataclass(frozen=True)
class Currency:
    audiences: dict[Group, float]  # each breakdown adds up to the total exactly
    circulation: float | None
    period: Period | None  # of the issues that it describes
    record: Record = field(default_factory=Record)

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
        return list(dict.fromkeys(row if row[0] else None for row in self.rows.select(_PERIOD).iter_rows()))

    @property
    def final_week(self) -> int | None:
        return next(iter(self.rows["final_week"].drop_nulls()), None)

    def of(self, period: Period | None) -> Currency:
        rows = self.rows.filter(start=period[0], end=period[1]) if period else self.rows.filter(_UNDATED)
        return _title_currency(self.source, rows, self.measured, period)


def read_currency(
    source: TableLike, readings: pl.DataFrame, names: Mapping[str, str]
) -> tuple[dict[str, Editions], Record]:
    """For each title of the readings. `names` maps former titles to today's."""
    optional = ["breakdown", "group", "circulation", "final_week", *_PERIOD]
    table = read_table(source, "currency", ["title", "audience"], optional)
    measured = readings.select(SERIES).unique()
    rows, record = _checked_rows(table)
    former = pl.DataFrame({"title": list(names)}, {"title": pl.String})
    rows = spelt_like(rows, pl.concat([measured, former], how="diagonal"))
    # For one period, the rows under a title's present name replace those under a former one.
    rows = rows.with_columns(pl.col("title").replace(names), former=pl.col("title").is_in(list(names)))
    rows = rows.filter(pl.col("former") == pl.col("former").min().over(_EDITION))
    rows = rows.sort(SERIES).sort("end", "start", descending=True, nulls_last=True, maintain_order=True)
    _refuse_slips(table.name, rows, measured)
    _require_units(table, rows, readings)
    _require_totals(table.name, rows, readings)
    by_title = rows.partition_by("title", as_dict=True)
    currencies = {}
    for (title,), series in measured.sort(SERIES).partition_by("title", as_dict=True).items():
        if (title,) not in by_title:
            hint = near_match(title, rows["title"].unique())
            record += Record(warnings=(f"{table.name} has no {describe(title)}.{hint}",))
            continue
        groups = [Group(*row) for row in series.select("breakdown", "group").iter_rows()]
        currencies[title] = Editions(table.name, by_title[title,], groups)
    if not currencies:
        raise InputError(
            f"{table.name} has none of the readings' titles ({listed(measured['title'].unique().sort())}). "
            f"Its titles are: {listed(rows['title'].unique().sort())}. Use one spelling in both files."
        )
    return currencies, record


def _refuse_slips(source: str, rows: pl.DataFrame, measured: pl.DataFrame) -> None:
    """A title or breakdown that the two files spell differently would go without its currency."""
    for column in ("title", "breakdown"):
        ours, theirs = ({*frame[column].drop_nulls()} for frame in (rows, measured))
        for stray, meant in stray_spellings(dict.fromkeys(ours ^ theirs, 1), ours - theirs).items():
            if stray in ours and meant in theirs:
                raise InputError(
                    f'{source} has the {column} "{stray}", and the readings have "{meant}". Use one spelling in both.'
                )


def _require_totals(source: str, rows: pl.DataFrame, readings: pl.DataFrame) -> None:
    """Groups stand in for a missing total only if they are everyone, which their samples show."""
    whole = pl.col("breakdown").is_null()
    summed = rows.filter(~whole.any().over(_EDITION), pl.len().over(*_EDITION, "breakdown") > 1)
    sizes = readings.join(summed, on="title", how="semi").group_by(SERIES).agg(pl.mean("sample_size"))
    sizes = sizes.with_columns(share=pl.col("sample_size") / pl.col("sample_size").filter(whole).max().over("title"))
    parts = summed.unique(SERIES).join(sizes, on=SERIES, how="left").group_by("title", "breakdown")
    short = parts.agg(pl.sum("share"), known=pl.col("share").is_not_null().all()).filter("known", pl.col("share") < 0.8)
    for title, breakdown, share, _ in short.sort("title", "breakdown").head(1).iter_rows():
        raise InputError(
            f"{source} has no total for {describe(title)}, and its {breakdown} groups hold only {share:.0%} of the "
            "sample, so their sum is not one. Give the total, and every group."
        )


def _require_units(table: Table, rows: pl.DataFrame, readings: pl.DataFrame) -> None:
    """An audience over the share who read it is about the population."""
    if table.units("audience") is not None:
        return
    shares = readings.group_by(SERIES).agg(pl.mean("read")).filter(pl.col("read") > 0)
    keys = ["title", "breakdown", "start", "end"]
    both = rows.join(shares, on=SERIES, how="left", nulls_equal=True)
    both = both.with_columns(pl.col("read").fill_null(pl.mean("read").over("title"))).drop_nulls("read")
    # Copies that suit the audience vouch for it, unless they are so few as to be in thousands too.
    copies = pl.col("circulation").max().over(_EDITION)
    vouched = (copies >= FEWEST_PLAIN_COPIES) & (pl.col("audience").max().over(_EDITION) >= FEWEST_PER_COPY * copies)
    implied = (
        both.filter(~vouched.fill_null(False)).group_by(keys).agg(people=(pl.col("audience") / pl.col("read")).sum())
    )
    least = implied.group_by(_EDITION).agg(pl.max("people")).filter(pl.col("people") < SMALLEST_PLAIN_POPULATION)
    for title, people in least.sort("people", "title").head(1).select("title", "people").iter_rows():
        table.ask_units("audience", f"gives {describe(title)} readers that imply a population of {people:,.0f}")


def _checked_rows(table: Table) -> tuple[pl.DataFrame, Record]:
    if not len(table):
        raise InputError(f"There are no rows in {table.name}. Give each title's average-issue audience.")
    audience, record = table.people("audience", required=True)
    rows = read_labels(table).with_columns(
        audience=audience,
        circulation=_copies(table, audience) if table.has("circulation") else pl.lit(None, pl.Float64),
        final_week=whole_weeks(table, "final_week", required=False) if table.has("final_week") else None,
    )
    rows = _with_periods(table, rows)
    refuse_repeats(table, rows, [*_PERIOD, *SERIES])
    too_few = rows["breakdown"].is_null() & (rows["audience"] < 1)
    refuse_first(table, "audience", too_few, "Give the average-issue audience in people, not as a share.")
    refuse_first(table, "circulation", rows["circulation"] <= 0, "Give the copies of an average issue, or a blank.")
    for column in ("circulation", "final_week"):
        differs = rows.select(pl.col(column) != pl.col(column).drop_nulls().first().over(_EDITION)).to_series()
        refuse_first(table, column, differs, "An earlier row of this title has another value. Give one for the title.")
    return rows, table.record + record


def _copies(table: Table, audience: pl.Series) -> pl.Series:
    """Circulation is in its own heading's units, or else in the audience's if it cannot be in full."""
    copies = table.numbers("circulation")
    if (units := table.units("circulation", own=True)) is None:
        too_few = (audience > MOST_PER_COPY * copies).drop_nulls()
        units = table.units("audience") if too_few.all() else None
    return copies * PEOPLE_IN[units or "people"]


def _with_periods(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    if table.has("start") != table.has("end"):
        raise InputError(f'{table.name} needs both "start" and "end", or neither: the issues that a figure describes.')
    if not table.has("start"):
        return rows.with_columns(pl.lit(None, pl.Date).alias(name) for name in _PERIOD)
    rows = rows.with_columns(table.dates(name) for name in _PERIOD)
    for name, other in (_PERIOD, _PERIOD[::-1]):
        refuse_first(table, name, rows[name].is_null() & rows[other].is_not_null(), "Give both dates, or neither.")
    refuse_first(table, "end", rows["end"] < rows["start"], "The period ends before it starts.")
    # A title's only period may be written on just one of its rows.
    alone = (pl.struct(SERIES).is_unique().all() & (pl.struct(_PERIOD).filter(~_UNDATED).n_unique() == 1)).over("title")
    rows = rows.with_columns(
        pl.when(alone).then(pl.col(name).max().over("title")).otherwise(name).alias(name) for name in _PERIOD
    )
    adrift = _UNDATED & ((~_UNDATED).any() & ~(_UNDATED & pl.col("breakdown").is_null()).any()).over("title")
    refuse_first(table, "start", rows.select(adrift).to_series(), "This title has several periods. Date every row.")
    return rows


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
