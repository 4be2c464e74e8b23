"""The online source, reduced in its own engine to a few sums for each combination of demographics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.inputs.exposures import read_exposures
from audiencekit.reach.inputs.joins import Lazy
from audiencekit.reach.inputs.shapes import Columns, Counted, several
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.tables import Scan, Table, TableLike, level_key, read_table, scan_table

ROLE = "the online panel"
# Demographics × campaigns × exposure values. More than this means that some column is an ID.
MOST_COMBINATIONS = 5_000_000


@dataclass(frozen=True)
class Sums:
    """People, Σw and Σw² for one campaign, on some rows of a reduced source."""

    rows: IntArray
    measured: FloatArray
    reached: FloatArray
    record: Record


@dataclass(frozen=True)
class OnlineSource:
    table: Table  # the demographics of each reduced row
    people: FloatArray  # on each row, with nobody counted twice
    sums: Callable[[str | None], Sums]
    record: Record


def wide_source(source: TableLike, columns: Columns, campaigns: Mapping[str | None, Sequence[str]]) -> OnlineSource:
    """One row a person, and one column a campaign."""
    names = [column for choices in campaigns.values() for column in choices]
    required = [*columns.demographics, *(names if len(names) == 1 else [])]
    scan = scan_table(source, ROLE, required, [*names, *several(columns.weight or ())], alone=True)
    column_of = {name: next(filter(scan.has, choices), choices[0]) for name, choices in campaigns.items()}
    present = list(dict.fromkeys(filter(scan.has, column_of.values())))
    if not present:
        raise InputError(f"{scan.name} has no column of online exposure. Name it one of: {listed(names)}.")
    lone = len(present) == 1
    groups, exposures = list(map(scan.key, columns.demographics)), list(map(scan.key, present))
    people, keys = weighted(scan, columns), [*groups, *exposures]
    if not lone:
        carried = [name for name in (*groups, "_weight") if name in people.collect_schema()]
        people = people.select(*carried, nw.col(exposures).cast(nw.String))
        people = people.unpivot(exposures, index=carried, variable_name="_column", value_name="_exposure")
        keys = [*groups, "_column", "_exposure"]
    reduced, sums = reduce_people(scan, people, keys, columns)
    table = scan.as_table(reduced)
    rows_of = {present[0]: np.arange(len(reduced))} if lone else rows_by(reduced["_column"].replace(exposures, present))

    def campaign_sums(name: str | None) -> Sums:
        column = column_of[name]
        if column not in rows_of:
            raise InputError(f'{scan.name} has no column "{column}". Add it, or run this campaign without that panel.')
        rows, own = rows_of[column], table
        if not lone:
            own = scan.as_table(reduced["_exposure"][rows].to_frame(column))
        count = read_exposures(own, column)[:, None]
        blank = Dropped.some(scan.name, sums[rows, 0] @ np.isnan(count[:, 0]), f'a blank in "{column}"')
        return Sums(rows, sums[rows] * (count >= 0), sums[rows] * (count > 0), Record(dropped=blank))

    once = np.bincount(rows_of[present[0]], minlength=len(reduced)) > 0
    record = table.record + scan_record(scan, columns, reduced, once)
    return OnlineSource(table, sums[:, 0] * once, campaign_sums, record)


def counted_source(counted: Counted, columns: Columns, campaigns: int) -> OnlineSource:
    required = [*columns.demographics, counted.people, counted.reached, *["campaign"] * (campaigns > 1)]
    table = read_table(counted.cells, ROLE, required, ["campaign"])
    people, reached = (
        table.numbers(name, minimum=0, required=True).to_numpy() for name in (counted.people, counted.reached)
    )
    for name, faults, problem in (
        (counted.people, people % 1 > 0, "Give the number of people measured, not a weighted or projected figure."),
        (counted.reached, reached % 1 > 0, "Give the number of people reached, not a share or a weighted figure."),
        (counted.reached, reached > people, f'That is more than "{counted.people}". Count people, not impressions.'),
    ):
        if faults.any():
            table.refuse(name, int(faults.argmax()), problem)
    names = (
        table.text("campaign", required=True)
        if table.has("campaign")
        else pl.Series([""] * len(table), dtype=pl.String)
    )
    rows_of = rows_by(names)

    def campaign_sums(name: str | None) -> Sums:
        found = find_campaign(name, list(rows_of), table.name)
        if found is None:
            raise InputError(f'{table.name} has no campaign "{name}".{near_match(str(name), rows_of)}')
        rows = rows_of[found]
        return Sums(rows, np.repeat(people[rows, None], 3, 1), np.repeat(reached[rows, None], 3, 1), Record())

    return OnlineSource(table, people / max(len(rows_of), 1), campaign_sums, table.record)


def find_campaign(name: str | None, found: Sequence[str], source: str) -> str | None:
    """The source's spelling of a campaign. A source with no campaign column has just the campaign ""."""
    if name is None and len(found) > 1:
        raise InputError(f"{source} has {len(found)} campaigns: {listed(sorted(found))}. Choose one with campaign.")
    return next((own for own in found if name is None or level_key(own) in ("", level_key(name))), None)


def weighted(scan: Scan, columns: Columns) -> Lazy:
    """The source with "_weight", if it has weights. An unreadable one is -1, for `reduce_people` to find."""
    if columns.weight is None or not scan.has(columns.weight):
        return scan.frame
    return scan.frame.with_columns(_weight=scan.number(columns.weight).fill_null(-1.0))


def reduce_people(scan: Scan, people: Lazy, keys: Sequence[str], columns: Columns) -> tuple[pl.DataFrame, FloatArray]:
    """The one group-by that the engine runs: the keys, and people, Σw and Σw² for each."""
    sums = {"_rows": nw.len()}
    if has_weights := columns.weight is not None and scan.has(columns.weight):
        weight = nw.col("_weight")
        people = people.with_columns(_people=(weight > 0).cast(nw.Int64), _squared=weight * weight)
        sums |= {name: nw.col(name).sum() for name in ("_people", "_weight", "_squared")} | {"_least": weight.min()}
    reduced = scan.fetch(people.group_by(*keys).agg(**sums).head(MOST_COMBINATIONS + 1))
    if not len(reduced):
        raise InputError(f"{scan.name} has no people. Leave the online panel out, or give it one row for each person.")
    if len(reduced) > MOST_COMBINATIONS:
        raise InputError(
            f"{scan.name} has over {MOST_COMBINATIONS:,} combinations of demographics, campaigns and exposures. "
            "Check that none of those columns is an ID, or run fewer campaigns at once."
        )
    if not has_weights:
        return reduced, np.repeat(reduced["_rows"].to_numpy().astype(float)[:, None], 3, 1)
    if (reduced["_least"] < 0).any():
        faulty = weighted(scan, columns).filter(nw.col("_weight") < 0).select(scan.key(str(columns.weight))).head(1)
        scan.collect(faulty).numbers(str(columns.weight), minimum=0, required=True)
        raise InputError(
            f'Column "{columns.weight}" in {scan.name} has a value that is not a weight. Use plain numbers.'
        )
    return reduced, reduced.select(pl.col("_people", "_weight", "_squared").cast(pl.Float64)).to_numpy()


def scan_record(scan: Scan, columns: Columns, reduced: pl.DataFrame, once: BoolArray) -> Record:
    """`once` marks reduced rows that count everyone once."""
    rows = int(reduced["_rows"].to_numpy()[once].sum())
    record = Record(inputs=(scan.as_input("online panel", rows),))
    if "_people" in reduced.columns:
        weightless = rows - int(reduced["_people"].to_numpy()[once].sum())
        return record + Record(dropped=Dropped.some(scan.name, weightless, "a weight of 0"))
    if columns.weight is None:
        return record
    return record + Record(adjustments=(f'{scan.name} has no column "{columns.weight}", so its people count equally.',))


def rows_by(keys: pl.Series) -> dict[str, IntArray]:
    grouped = keys.to_frame("key").with_row_index("row").drop_nulls().group_by("key").agg("row").sort("key")
    return {key: rows.to_numpy().astype(np.int64) for key, rows in zip(grouped["key"], grouped["row"], strict=True)}
