"""The title, breakdown and group that name a series, as every input and output has them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from audiencekit.errors import InputError, near_match
from audiencekit.tables import Table, level_key, names_everyone, sort_levels, stray_spellings

SERIES = ["title", "breakdown", "group"]
ISSUE = [*SERIES, "issue_date"]


class Group(NamedTuple):
    """Whose reading a series measures. Both parts are None for the title's total."""

    breakdown: str | None
    group: str | None


TOTAL = Group(None, None)


def names_total(labels: pl.Series) -> pl.Series:
    """Where a label is a usual name for everyone. Taken as one group among the others, it would count them twice."""
    found = [label for label in labels.drop_nulls().unique() if names_everyone(label)]
    return labels.is_in(found).fill_null(False)


def describe(title: str, group: Group = TOTAL) -> str:
    return f'"{title}"' if group == TOTAL else f'"{title}" ({group.breakdown} "{group.group}")'


def known_title(option: str, name: object, titles: Sequence[str]) -> str:
    """The title that an option names, as the files spell it."""
    for title in titles:
        if level_key(title) == level_key(str(name)):
            return title
    hint = near_match(str(name), titles) or " Use the readings' spelling."
    raise InputError(f'{option} names "{name}", which is not a title of the readings.{hint}')


def refuse_first(table: Table, column: str, wrong: pl.Series, problem: str) -> None:
    for row in wrong.arg_true().head(1):
        table.refuse(column, row, problem)


def read_labels(table: Table, title: str | None = None, targets: Collection[str] = ()) -> pl.DataFrame:
    """A table's three label columns. `title` stands in for a title column that the table lacks.

    A group among `targets`, as `level_key` spells them, is its own breakdown.
    """
    blank = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    labels = pl.DataFrame(
        {
            "title": table.text("title", required=True) if table.has("title") else blank.fill_null(title),
            **{name: table.text(name) if table.has(name) else blank for name in ("breakdown", "group")},
        }
    )
    if own := [name for name in labels["group"].drop_nulls().unique() if level_key(name) in targets]:
        labels = labels.with_columns(pl.col("breakdown").fill_null(pl.when(pl.col("group").is_in(own)).then("group")))
    everyone = names_total(labels["group"])
    total = labels["breakdown"].is_null() | names_total(labels["breakdown"]) | everyone
    refuse_first(table, "breakdown", ~total & labels["group"].is_null(), "Name its group, or leave both blank.")
    # A total may carry one name of its own, such as "homemakers", but not two, and not that of one of its groups.
    totals = labels.with_columns(pl.when(~everyone).then("group"), total=total)
    name, first_name = pl.col("group"), pl.col("group").filter(pl.col("total")).first().over("title")
    misnamed = name.ne_missing(first_name) | ~pl.col("total").all().over("title", "group")
    problem = 'Name what the group is part of, such as "gender", in a breakdown column.'
    refuse_first(table, "group", total & totals.select(misnamed).to_series(), problem)
    return labels.with_columns(pl.when(~total).then(pl.col("breakdown", "group")))


def refuse_stray_labels(table: Table, labels: pl.DataFrame) -> None:
    """A slip would start a series of its own, and leave a gap in the real one."""
    if table.has("title"):
        table.refuse_strays("title")
    for column in ("breakdown", "group"):
        # Titles may each spell a group their own way.
        rows = labels.drop_nulls(column).group_by("title", column).len().sort("title", column)
        for names in dict.fromkeys(tuple(part.drop("title").iter_rows()) for part in rows.partition_by("title")):
            for stray, meant in stray_spellings(dict(names)).items():
                problem = f'It looks like a slip for "{meant}". Use one spelling.'
                refuse_first(table, column, labels[column] == stray, problem)


def refuse_repeats(table: Table, frame: pl.DataFrame, keys: list[str]) -> None:
    """Refuse the first row of `frame`, which is in the table's order, whose keys came before."""
    repeated = ~frame.select(pl.struct(keys).is_first_distinct()).to_series()
    if repeated.any():
        row = frame.row(repeated.arg_true()[0], named=True)
        first = frame.select(pl.all_horizontal(pl.col(key).eq_missing(row[key]) for key in keys).arg_true()).item(0, 0)
        what = ", ".join(f"{key} {row[key]}" for key in keys if row[key] is not None)
        column = next(key for key in reversed(keys) if table.has(key) and row[key] is not None)
        refuse_first(table, column, repeated, f"This repeats {table.where(first)} ({what}). Keep one of the two rows.")


def spelt_like(frame: pl.DataFrame, model: pl.DataFrame) -> pl.DataFrame:
    """Labels that differ from the model's only in case or spacing, changed to the model's spelling."""
    for column in SERIES:
        known = {level_key(name): name for name in model[column].drop_nulls().unique()}
        spellings = {name: known.get(level_key(name), name) for name in frame[column].drop_nulls().unique()}
        frame = frame.with_columns(pl.col(column).replace(spellings))
    return frame


def in_order(frame: pl.DataFrame) -> pl.DataFrame:
    """By title, the total first, then each breakdown with its bands in their natural order, then by date."""
    places = []
    for (breakdown,), rows in frame.select("breakdown", "group").drop_nulls().unique().group_by("breakdown"):
        names = sorted(rows["group"])
        places += [(breakdown, name, place) for place, name in enumerate(sort_levels(names) or names)]
    order = pl.DataFrame(places, {"breakdown": pl.String, "group": pl.String, "place": pl.Int64}, orient="row")
    keys = [name for name in ("title", "breakdown", "place", "issue_date") if name in (*frame.columns, "place")]
    placed = frame.join(order, on=["breakdown", "group"], how="left", maintain_order="left")
    return placed.sort(keys, maintain_order=True).drop("place")
