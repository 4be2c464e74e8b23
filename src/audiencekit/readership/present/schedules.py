"""A schedule's tables, for one view of one result."""

from functools import cache

import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.result import IssueAudiences
from audiencekit.report.view import NamedTable, View

OPTIONS = ("schedule", "schedule_by", "curve", "guarantee", "up_to")
_ONLY = {"guarantee": "total", "up_to": "frequency"}
_ABOUT = {
    "total": "The schedule's delivery in all",
    "frequency": "People who see each number of insertions or more, with any to come",
}


def schedule_tables(result: IssueAudiences, view: View) -> dict[str, NamedTable]:
    """By how each sums the schedule up. There are none without a schedule."""
    if (schedule := view.schedule) is None:
        if given := view.options.keys() & {*OPTIONS}:
            raise InputError(f"{min(given)} applies only with a schedule. Give one, or leave it out.")
        return {}

    @cache
    def frame(by: str) -> pl.DataFrame:
        curve, guarantee = view.curve if by == "week" else None, view.guarantee if by == "total" else None
        return result.schedule(schedule, by=by, curve=curve, guarantee=guarantee, up_to=view.up_to)

    @cache
    def notes() -> list[str]:
        return result.schedule_notes(schedule)

    def table(by: str) -> NamedTable:
        return NamedTable(
            "schedule",
            _ABOUT.get(by, f"Delivery by {by}"),
            compute=lambda result, **options: frame(by),
            takes=[name for name in OPTIONS if _ONLY.get(name, by) == by],
            sheet=f"Schedule by {by}",
            empty="The schedule has none of these titles.",
            notes=lambda result: notes(),
        )

    usual = ("total", "title", "insertion", *(["frequency"] if result._net else []), "week", view.schedule_by)
    return {by: table(by) for by in usual}
