"""A currency file as checked rows, in people, that fit the readings."""

import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.inputs.readings import whole_weeks
from audiencekit.readership.labels import (
    SERIES,
    describe,
    read_labels,
    refuse_first,
    refuse_repeats,
)
from audiencekit.record import Record
from audiencekit.tables import SMALLEST_PLAIN_POPULATION, Table, stray_spellings
from audiencekit.tables.units import PEOPLE_IN

FEWEST_PER_COPY, MOST_PER_COPY = 0.1, 100  # readers; beyond them one of the two figures has another unit
FEWEST_PLAIN_COPIES = 10_000
PERIOD = ["start", "end"]
EDITION = ["title", *PERIOD]
UNDATED = pl.col("start").is_null()


def checked_rows(table: Table) -> tuple[pl.DataFrame, Record]:
    if not len(table):
        raise InputError(f"There are no rows in {table.name}. Give each title's average-issue audience.")
    audience, record = table.people("audience", required=True)
    rows = read_labels(table).with_columns(
        audience=audience,
        circulation=_copies(table, audience) if table.has("circulation") else pl.lit(None, pl.Float64),
        final_week=whole_weeks(table, "final_week", required=False) if table.has("final_week") else None,
    )
    rows = _with_periods(table, rows)
    refuse_repeats(table, rows, [*PERIOD, *SERIES])
    too_few = rows["breakdown"].is_null() & (rows["audience"] < 1)
    refuse_first(table, "audience", too_few, "Give the average-issue audience in people, not as a share.")
    refuse_first(table, "circulation", rows["circulation"] <= 0, "Give the copies of an average issue, or a blank.")
    for column in ("circulation", "final_week"):
        differs = rows.select(pl.col(column) != pl.col(column).drop_nulls().first().over(EDITION)).to_series()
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
        return rows.with_columns(pl.lit(None, pl.Date).alias(name) for name in PERIOD)
    # "Jun 2024" is read as its first day, but a period that ends in June has all of it.
    month = table.text("end").str.count_matches(r"\d+|\p{L}+") == 2
    month &= table.text("end").str.contains(r"(^|\D)\d{4}(\D|$)")
    rows = rows.with_columns(table.dates(name) for name in PERIOD)
    rows = rows.with_columns(end=pl.when(month).then(pl.col("end").dt.month_end()).otherwise("end"))
    for name, other in (PERIOD, PERIOD[::-1]):
        refuse_first(table, name, rows[name].is_null() & rows[other].is_not_null(), "Give both dates, or neither.")
    refuse_first(table, "end", rows["end"] < rows["start"], "The period ends before it starts.")
    # A title's only period may be written on just one of its rows.
    alone = (pl.struct(SERIES).is_unique().all() & (pl.struct(PERIOD).filter(~UNDATED).n_unique() == 1)).over("title")
    rows = rows.with_columns(
        pl.when(alone).then(pl.col(name).max().over("title")).otherwise(name).alias(name) for name in PERIOD
    )
    adrift = UNDATED & ((~UNDATED).any() & ~(UNDATED & pl.col("breakdown").is_null()).any()).over("title")
    refuse_first(table, "start", rows.select(adrift).to_series(), "This title has several periods. Date every row.")
    return rows


def refuse_slips(source: str, rows: pl.DataFrame, measured: pl.DataFrame) -> None:
    """A title or breakdown that the two files spell differently would go without its currency."""
    for column in ("title", "breakdown"):
        ours, theirs = ({*frame[column].drop_nulls()} for frame in (rows, measured))
        for stray, meant in stray_spellings(dict.fromkeys(ours ^ theirs, 1), ours - theirs).items():
            if stray in ours and meant in theirs:
                raise InputError(
                    f'{source} has the {column} "{stray}", and the readings have "{meant}". Use one spelling in both.'
                )


def require_totals(source: str, rows: pl.DataFrame, readings: pl.DataFrame) -> None:
    """Groups stand in for a missing total only if they are everyone, which their samples show."""
    whole = pl.col("breakdown").is_null()
    summed = rows.filter(~whole.any().over(EDITION), pl.len().over(*EDITION, "breakdown") > 1)
    sizes = readings.join(summed, on="title", how="semi").group_by(SERIES).agg(pl.mean("sample_size"))
    sizes = sizes.with_columns(share=pl.col("sample_size") / pl.col("sample_size").filter(whole).max().over("title"))
    parts = summed.unique(SERIES).join(sizes, on=SERIES, how="left").group_by("title", "breakdown")
    short = parts.agg(pl.sum("share"), known=pl.col("share").is_not_null().all()).filter("known", pl.col("share") < 0.8)
    for title, breakdown, share, _ in short.sort("title", "breakdown").head(1).iter_rows():
        raise InputError(
            f"{source} has no total for {describe(title)}, and its {breakdown} groups hold only {share:.0%} of the "
            "sample, so their sum is not one. Give the total, and every group."
        )


def require_units(table: Table, rows: pl.DataFrame, readings: pl.DataFrame) -> None:
    """An audience over the share who read it is about the population."""
    if table.units("audience") is not None:
        return
    shares = readings.group_by(SERIES).agg(pl.mean("read")).filter(pl.col("read") > 0)
    keys = ["title", "breakdown", "start", "end"]
    both = rows.join(shares, on=SERIES, how="left", nulls_equal=True)
    both = both.with_columns(pl.col("read").fill_null(pl.mean("read").over("title"))).drop_nulls("read")
    # Copies that suit the audience vouch for it, unless they are so few as to be in thousands too.
    copies = pl.col("circulation").max().over(EDITION)
    vouched = (copies >= FEWEST_PLAIN_COPIES) & (pl.col("audience").max().over(EDITION) >= FEWEST_PER_COPY * copies)
    implied = (
        both.filter(~vouched.fill_null(False)).group_by(keys).agg(people=(pl.col("audience") / pl.col("read")).sum())
    )
    least = implied.group_by(EDITION).agg(pl.max("people")).filter(pl.col("people") < SMALLEST_PLAIN_POPULATION)
    for title, people in least.sort("people", "title").head(1).select("title", "people").iter_rows():
        table.ask_units("audience", f"gives {describe(title)} readers that imply a population of {people:,.0f}")
