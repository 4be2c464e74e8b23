"""The tables of a readership result, by the names that the command gives them, and how each is shown."""

from collections.abc import Sequence

import polars as pl

from audiencekit.display.blocks import Block, Column, Table, Text, column, label
from audiencekit.errors import InputError
from audiencekit.readership.result import IssueAudiences
from audiencekit.readership.schedule import GROSS_NOTE
from audiencekit.report import wording
from audiencekit.report.view import View

TABLES = tuple(wording.READERSHIP_SHEETS)
SERIES = [label("title", "Title"), label("breakdown", "Breakdown"), label("group", "Group")]
ISSUES = [
    column("issue_date"),
    column("audience", interval=True),
    column("index", interval=True),
    column("raw_index"),
    column("readers_per_copy", spare=True),
    column("weeks", spare=True),
    column("status"),
    column("flag"),
]
COLUMNS: dict[str, Sequence[Column]] = {
    "issues": ISSUES,
    "titles": [
        *map(column, ("average_audience", "issues")),
        column("provisional", spare=True),
        *map(column, ("volatility", "above", "below")),
        column("persistence_p", "Issues differ, p"),
        column("pace_p", "Paces differ, p"),
        column("flagged", spare=True),
    ],
    "changes": [*map(column, ("issue_date", "change", "previous_index", "index", "index_change", "audience"))],
}


def named_table(result: IssueAudiences, name: str) -> pl.DataFrame:
    """Each name but "issues" is that of the result's method."""
    table: pl.DataFrame = getattr(result, "table" if name == "issues" else name.replace("-", "_"))()
    return table


def readership_table(result: IssueAudiences, view: View) -> pl.DataFrame:
    name = view.choice(TABLES)
    if view.schedule is None:
        if given := view.options.keys() - {"table"}:
            raise InputError(f"{given.pop()} applies only with a schedule. Give one, or leave it out.")
        return named_table(result, name)
    if name != "issues":
        raise InputError("schedule and table each choose what to give. Use one at a time.")
    return schedule_table(result, view, view.schedule_by)


def schedule_table(result: IssueAudiences, view: View, by: str) -> pl.DataFrame:
    assert view.schedule is not None
    return result.schedule(view.schedule, by=by, curve=view.curve if by == "week" else None)


def shown(frame: pl.DataFrame, name: str, caption: str = "") -> Block:
    """One table, with "total" written for a title's total wherever groups stand beside it."""
    if frame.is_empty():
        return Text(wording.NOTHING.get(name, "There are no rows to show."))
    if frame["group"].is_not_null().any():
        frame = frame.with_columns(pl.col("group").fill_null("total"))
    rest = COLUMNS.get(name) or Table.whole(frame.drop("title", "breakdown", "group", strict=False)).columns
    # A group's name says enough, unless two breakdowns share it.
    groups = frame.select("breakdown", "group").unique()
    labels = [each for each in SERIES if each.name != "breakdown" or groups["group"].is_duplicated().any()]
    return Table(frame, [*labels, *rest], caption)


def schedule_blocks(result: IssueAudiences, view: View, by: Sequence[str]) -> list[Block]:
    tables = [shown(schedule_table(result, view, each), "schedule", wording.SCHEDULE[each]) for each in by]
    return [Text(GROSS_NOTE), *tables]
