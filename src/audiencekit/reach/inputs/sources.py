"""A further source, reduced in its own engine to a few sums for each combination of demographics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, near_match, require_choice
from audiencekit.reach.inputs.exposures import Choices, read_exposures
from audiencekit.reach.inputs.logs.checks import Lazy
from audiencekit.reach.inputs.repeats import refuse_copies, refuse_double_counting, refuse_repeated_people
from audiencekit.reach.inputs.request import Request
from audiencekit.reach.inputs.shapes import Counted
from audiencekit.reach.model.outcomes import outcome_of
from audiencekit.record import Dropped, Record
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray
from audiencekit.tables import Scan, Table, TableLike, level_key, read_table, scan_table

# Demographics × campaigns × exposure values. More than this means that some column is an ID.
MOST_COMBINATIONS = 5_000_000
FIRST_ROWS = 20_000
MOST_IDS = 1_000_000  # are compared with each other; comparing more would cost more than the count itself
_BETWEEN = "\x1f"  # one campaign's exposures, joined as text


@dataclass(frozen=True)
class Sums:
    """People, Σw and Σw² to add to an outcome, for some rows of a reduced source."""

    media: tuple[str, ...]
    rows: IntArray
    outcome: IntArray
    amounts: FloatArray
    record: Record

    @classmethod
    def of_reached(
        cls, media: Sequence[str], rows: IntArray, measured: FloatArray, outcome: IntArray, reached: FloatArray
    ) -> "Sums":
        """From those measured and those reached on each row. Whoever is not reached has the outcome 0."""
        outcomes, amounts = np.concatenate([0 * outcome, outcome]), np.concatenate([measured - reached, reached])
        return cls(tuple(media), np.tile(rows, 2), outcomes, amounts, Record())


@dataclass(frozen=True, eq=False)
class Reduced:
    table: Table  # the demographics of each reduced row
    people: FloatArray  # on each row, with nobody counted twice
    sums: Callable[[str | None], Sums]
    record: Record


def wide_source(source: TableLike, role: str, request: Request, campaigns: Mapping[str | None, Choices]) -> Reduced:
    """One row a person, and columns for each medium and campaign that it measures."""
    choices = (parts for media in campaigns.values() for sets in media.values() for parts in sets)
    names = list(dict.fromkeys(column for parts in choices for column in parts))
    required = names if len(names) == 1 else []
    optional = [*request.demographics, *names, *request.optional("weight"), *request.row_keys]
    scan = scan_table(request.further_source(source), role, required, optional, alone=True)
    layouts = {name: _layout(scan, media) for name, media in campaigns.items()}
    blocks = list(dict.fromkeys(filter(None, (sum(layout.values(), ()) for layout in layouts.values()))))
    if not blocks:
        raise InputError(f"{scan.name} has no column of exposure. Name it one of: {listed(names)}.")
    if ids := [scan.key(name) for name in request.row_keys if scan.has(name)]:
        refuse_repeated_people(scan.collect(scan.frame.select(ids).head(FIRST_ROWS)), request)
    people, groups = weighted(scan, request), [*map(scan.key, filter(scan.has, request.demographics))]
    keys = [*groups, *map(scan.key, blocks[0])]
    if len(blocks) > 1:
        carried = [name for name in (*groups, "_weight") if name in people.collect_schema()]
        texts = {f"_{place}": _joined(map(scan.key, block)) for place, block in enumerate(blocks)}
        people = people.select(*carried, **texts)
        people = people.unpivot(list(texts), index=carried, variable_name="_block", value_name="_exposure")
        keys = [*groups, "_block", "_exposure"]
    reduced, sums = reduce_people(scan, people, keys)
    if role_of_ids := next(filter(scan.has, request.optional("person", "id")), None):
        _refuse_repeated_ids(scan, role_of_ids, int(reduced["_rows"].sum()) // len(blocks), request)
    else:
        own = reduced.filter(_block="_0") if len(blocks) > 1 else reduced
        refuse_copies(scan.name, own["_rows"].to_numpy().astype(np.int64))
    table = scan.as_table(reduced)
    rows_of = rows_by(reduced["_block"]) if len(blocks) > 1 else {"_0": np.arange(len(reduced))}

    def campaign_sums(name: str | None) -> Sums:
        if not (layout := layouts[name]):
            columns = listed(f'"{sets[0][0]}"' for sets in campaigns[name].values())
            raise InputError(f"{scan.name} has no column {columns}. Add it, or run this campaign without that source.")
        block = sum(layout.values(), ())
        rows, own = rows_of[f"_{blocks.index(block)}"], table
        if len(blocks) > 1:
            split = reduced["_exposure"][rows].str.splitn(_BETWEEN, len(block)).struct.rename_fields(block)
            own = scan.as_table(split.struct.unnest().select(pl.all().replace("", None)))
        counts = [np.sum([read_exposures(own, column) for column in parts], 0) for parts in layout.values()]
        blank = np.isnan(np.sum(counts, 0))
        dropped = Dropped.some(scan.name, sums[rows, 0] @ blank, f'a blank in "{" or ".join(block)}"')
        outcome = outcome_of([count > 0 for count in counts])
        return Sums(tuple(layout), rows, outcome, sums[rows] * ~blank[:, None], Record(dropped=dropped))

    once = np.bincount(rows_of["_0"], minlength=len(reduced)) > 0
    return Reduced(table, sums[:, 0] * once, campaign_sums, table.record + scan_record(scan, role, reduced, once))


def _refuse_repeated_ids(scan: Scan, role: str, rows: int, request: Request) -> None:
    """In a larger source, a sample of IDs is followed through all its rows, which finds any sizeable overlap."""
    if rows <= FIRST_ROWS:
        return
    ids, key = scan.frame.select(scan.key(role)), nw.col(scan.key(role))
    if rows > MOST_IDS and scan.holds_integers(role):
        ids = ids.filter(key % (rows // MOST_IDS * 30 + 7) == 0)
    elif rows > MOST_IDS:
        first = scan.fetch(ids.select(key.cast(nw.String)).drop_nulls().head(FIRST_ROWS)).to_series()
        ends = (first.str.tail(length) for length in range(1, 99))
        ending = (
            next((end[0] for end in ends if (end == end[0]).sum() * rows < MOST_IDS * len(end)), "")
            if len(first)
            else ""
        )
        ids = ids.filter(key.cast(nw.String).str.ends_with(ending))
    again = ids.drop_nulls().group_by(scan.key(role)).agg(_rows=nw.len()).filter(nw.col("_rows") > 1)
    found = scan.fetch(again.sort(scan.key(role)).head(10)).select(role)
    refuse_repeated_people(scan.as_table(pl.concat([found, found])), request)


def _joined(columns: Iterable[str]) -> nw.Expr:
    texts = [nw.col(column).cast(nw.String) for column in columns]
    return texts[0] if len(texts) == 1 else nw.concat_str((text.fill_null("") for text in texts), separator=_BETWEEN)


def _layout(scan: Scan, media: Choices) -> dict[str, tuple[str, ...]]:
    """The columns of each medium that the source measures."""
    layout = {}
    for medium, sets in media.items():
        if whole := [parts for parts in sets if all(map(scan.has, parts))]:
            layout[medium] = whole[0]
        elif partial := [parts for parts in sets if any(map(scan.has, parts))]:
            raise InputError(
                f"{scan.name} has only some of the columns of {medium}: {listed(partial[0])}. "
                "Give it them all, or make each a medium of its own."
            )
    return layout


def counted_source(counted: Counted, role: str, request: Request, campaigns: int) -> Reduced:
    borrowed = request.media.borrowed
    if counted.medium is None and len(borrowed) > 1:
        raise InputError(f"Say which of {listed(borrowed)} {role} measures, with ak.Counted(..., medium=...).")
    require_choice("medium", medium := counted.medium or borrowed[0], borrowed)
    measures = [counted.people, counted.reached]
    required = [*measures, *(["campaign"] if campaigns > 1 else [])]
    table = read_table(counted.cells, role, required, [*request.demographics, "campaign"], others=True)
    people, reached = (table.numbers(name, minimum=0, required=True).to_numpy() for name in measures)
    for name, faults, problem in (
        (counted.people, people % 1 > 0, "Give the number of people measured, not a weighted or projected figure."),
        (counted.reached, reached % 1 > 0, "Give the number of people reached, not a share or a weighted figure."),
        (counted.reached, reached > people, f'That is more than "{counted.people}". Count people, not impressions.'),
    ):
        if faults.any():
            table.refuse(name, int(faults.argmax()), problem)
    keys, rows_of = list(filter(table.has, request.demographics)), {"": np.arange(len(table))}
    if table.has("campaign"):
        table.refuse_strays("campaign")
        keys, rows_of = [*keys, "campaign"], rows_by(table.text("campaign", required=True))
    refuse_double_counting(table, [table.levels(name)[1] for name in keys], people, [*keys, *measures])
    names = {level_key(name): name for name in rows_of}

    def campaign_sums(name: str | None) -> Sums:
        rows = rows_of[names[find_campaign(name, names, table.name)]]
        measured, exposed = (np.repeat(count[rows, None], 3, 1) for count in (people, reached))
        return Sums.of_reached([medium], rows, measured, np.ones(len(rows), np.int64), exposed)

    return Reduced(table, people / max(len(rows_of), 1), campaign_sums, table.record)


def find_campaign(name: str | None, names: Mapping[str, str], source: str) -> str:
    """A campaign's key among a source's names. A source with no campaign column has just the campaign ""."""
    if name is None and len(names) > 1:
        raise InputError(f"{source} has {len(names)} campaigns: {listed(names.values())}. Choose one with campaign.")
    for key in names:
        if name is None or key in ("", level_key(name)):
            return key
    raise InputError(
        f'{source} has no campaign "{name}".{near_match(str(name), names.values())} '
        "Use one spelling in every file, or run this campaign without that source."
    )


def weighted(scan: Scan, request: Request) -> Lazy:
    """The source with "_weight", if it has weights. An unreadable one is -1, for `reduce_people` to find."""
    if "weight" not in request.roles or not scan.has("weight"):
        return scan.frame
    return scan.frame.with_columns(_weight=scan.number("weight").fill_null(-1.0))


def reduce_people(scan: Scan, people: Lazy, keys: Sequence[str]) -> tuple[pl.DataFrame, FloatArray]:
    """The one group-by that the engine runs: the keys, and people, Σw and Σw² for each."""
    sums = {"_rows": nw.len()}
    if has_weights := "_weight" in people.collect_schema():
        weight = nw.col("_weight")
        people = people.with_columns(_people=(weight > 0).cast(nw.Int64), _squared=weight * weight)
        sums |= {name: nw.col(name).sum() for name in ("_people", "_weight", "_squared")} | {"_least": weight.min()}
    reduced = scan.fetch(people.group_by(*keys).agg(**sums).head(MOST_COMBINATIONS + 1))
    if not len(reduced):
        raise InputError(f"{scan.name} has no people. Leave it out, or give it one row for each person.")
    if len(reduced) > MOST_COMBINATIONS:
        raise InputError(
            f"{scan.name} has over {MOST_COMBINATIONS:,} combinations of demographics, campaigns and exposures. "
            "Check that none of those columns is an ID, give exposures as 0 and 1, or run fewer campaigns at once."
        )
    if not has_weights:
        return reduced, np.repeat(reduced["_rows"].to_numpy().astype(float)[:, None], 3, 1)
    if (reduced["_least"] < 0).any():
        faulty = scan.collect(scan.frame.filter(scan.number("weight").fill_null(-1.0) < 0).select("weight").head(1))
        faulty.numbers("weight", minimum=0, required=True)
        faulty.refuse("weight", 0, "It is not a weight. Use plain numbers.")
    return reduced, reduced.select(pl.col("_people", "_weight", "_squared").cast(pl.Float64)).to_numpy()


def scan_record(scan: Scan, role: str, reduced: pl.DataFrame, once: BoolArray) -> Record:
    """`once` marks reduced rows that count everyone once."""
    rows = int(reduced["_rows"].to_numpy()[once].sum())
    people = int(reduced["_people"].to_numpy()[once].sum()) if "_people" in reduced.columns else rows
    inputs = (scan.as_input(role.removeprefix("the "), rows),)
    return Record(inputs, Dropped.some(scan.name, rows - people, "a weight of 0"))


def rows_by(keys: pl.Series) -> dict[str, IntArray]:
    grouped = keys.to_frame("key").with_row_index("row").drop_nulls().group_by("key").agg("row").sort("key")
    return {key: rows.to_numpy().astype(np.int64) for key, rows in zip(grouped["key"], grouped["row"], strict=True)}
