"""Saving a result in the format that its file name asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from audiencekit.errors import InputError, listed
from audiencekit.report.document import Result, kind_of
from audiencekit.report.view import View
from audiencekit.tables import Source, TableLike, write_table, written_whole

if TYPE_CHECKING:
    from audiencekit.reach.model.targets import Targets

FORMATS = (".csv", ".tsv", ".parquet", ".xlsx", ".html")


def save(
    result: Result,
    path: str | PathLike[str],
    *,
    table: str | None = None,
    breakdowns: Sequence[str | Sequence[str]] = (),
    targets: "Targets | None" = None,
    up_to: int = 10,
    schedule: TableLike | None = None,
    schedule_by: str = "insertion",
    curve: TableLike | Sequence[float] | None = None,
) -> None:
    """Write a report (.html or .xlsx) or one table (.csv, .tsv or .parquet), whole or not at all.

    Args:
        table: A name that the command's --table takes, or "difference". A report gains it if it lacks it.
        breakdowns: For reach, such as ["age", ["age", "gender"]]. A report has each demographic by default.
        targets: For reach, custom groups, as `table()` takes them.
        up_to: For reach, the most exposures in the frequency table.
        schedule: For readership, insertions to evaluate, as `schedule()` takes them.
        schedule_by: "insertion", "title", "total" or "week".
        curve: For a schedule's delivery by week, the share of an audience reached by each week.
    """
    view = View.checked(breakdowns, targets, table, up_to=up_to)
    save_view(result, Path(path), replace(view, schedule=schedule, schedule_by=schedule_by, curve=curve))


def save_view(result: Result, path: Path, view: View) -> None:
    kind = kind_of(result, view)
    named = (given.path if isinstance(given, Source) else given for given in (view.schedule, view.curve))
    inputs = [*(source.path for source in result.record.inputs), *named]
    check_destination(path, (Path(source) for source in inputs if isinstance(source, str | PathLike)))
    match path.suffix.lower():
        case ".html":
            from audiencekit.report.page import write_page as write
        case ".xlsx":
            from audiencekit.report.workbook import write_workbook as write
        case _:
            return write_table(kind.table(result, view), path)
    with written_whole(path) as draft:
        return write(kind.report(result, view), draft)


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f'The output "{path}" has no known format. End its name in one of: {listed(FORMATS)}.')
    if not path.expanduser().parent.is_dir():
        raise InputError(f'The output "{path}" is in a folder that does not exist. Make the folder first.')
    target = path.expanduser().resolve()
    for source in (source.expanduser() for source in inputs):
        if source.exists() and any(place.exists() and place.samefile(source) for place in (target, *target.parents)):
            raise InputError(f'The output "{path}" would overwrite the input {source}. Choose another name.')
