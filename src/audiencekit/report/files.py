"""Saving a result in the format that its file name asks for."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

from audiencekit.display.look import Look
from audiencekit.errors import InputError, listed
from audiencekit.report.result import Presenter, Result
from audiencekit.report.view import View
from audiencekit.tables import Source, TableLike, write_table, written_whole

RENDERERS = {
    ".xlsx": "audiencekit.render.workbook:write_workbook",
    ".html": "audiencekit.render.page:write_page",
    ".pptx": "audiencekit.render.slides:write_slides",
}
FORMATS = (".csv", ".tsv", ".parquet", *RENDERERS)


def save(
    result: Result,
    path: str | PathLike[str],
    *,
    table: str | None = None,
    breakdowns: Sequence[str | Sequence[str]] = (),
    targets: str | Sequence[object] | Mapping[str, object] | None = None,
    up_to: int = 10,
    schedule: TableLike | None = None,
    schedule_by: Literal["insertion", "title", "total", "week", "frequency"] = "insertion",
    guarantee: float | None = None,
    curve: TableLike | Sequence[float] | None = None,
    look: Look | None = None,
) -> None:
    """Write a report (.html, .xlsx or .pptx) or one table (.csv, .tsv or .parquet), whole or not at all.

    Norms can also be written as .json, which `norms=` reads.

    Args:
        result: What a function of the package returned.
        path: The file, whose extension picks the format.
        table: A name that the command's --table takes, or "difference". A report gains it if it lacks it.
        breakdowns: For reach, such as ["age", ["age", "gender"]]. A report has each demographic by default.
        targets: For reach, custom groups, as `table()` takes them.
        up_to: The most exposures in a frequency table.
        schedule: For readership, insertions to evaluate, as `schedule()` takes them.
        schedule_by: How to sum up the schedule.
        guarantee: The gross audience guaranteed for the whole schedule.
        curve: For a schedule's delivery by week, the share of an audience reached by each week.
        look: A report's title, client, logo, colour, currency symbol and template.

    Example:
        >>> fit = ak.incremental_reach("panel.csv", tv="tv_chrome", online="online_chrome", demographics="age")
        >>> ak.save(fit, "frequency.csv", table="frequency", breakdowns=["age"], up_to=5)
    """
    if not isinstance(result, Result):
        name = type(result).__name__
        raise InputError(f"A {name} cannot be saved. Give the result itself, and choose its table with table=.")
    rest: dict[str, Any] = {"up_to": up_to, "schedule": schedule, "schedule_by": schedule_by, "curve": curve}
    view = View.checked(breakdowns, targets, table, guarantee=guarantee, look=look or Look(), **rest)
    save_view(result._presenter(view), Path(path))


def save_view(presenter: Presenter[Any, Any], path: Path) -> None:
    view, renderer = presenter.view, RENDERERS.get(path.suffix.lower())
    named = (given.path if isinstance(given, Source) else given for given in (view.schedule, view.curve))
    inputs = [*(path for source in presenter.result.record.inputs for path in source.paths), *named]
    inputs += view.look.files.values()
    check_destination(
        path, (Path(source) for source in inputs if isinstance(source, str | PathLike)), presenter.stored_as
    )
    if path.suffix.lower() in presenter.stored_as:
        if view.options:
            raise InputError(f'"{path}" holds the whole of the result, so {listed(view.options)} does not apply.')
        with written_whole(path) as draft:
            draft.write_text(presenter.stored(), encoding="utf-8")
        return
    view.require_taken(presenter.listed("workbook") if renderer else [presenter.asked], presenter.tables.values())
    if renderer is None:
        write_table(presenter.frame(presenter.asked), path)
    else:
        with written_whole(path) as draft:
            resolve_name(renderer)(presenter.report(), draft)


def check_destination(path: Path, inputs: Iterable[Path], own_formats: Sequence[str] = ()) -> None:
    if path.suffix.lower() not in (formats := (*FORMATS, *own_formats)):
        hint = " Only the norms() of many campaigns are saved as .json." if path.suffix.lower() == ".json" else ""
        raise InputError(f'The output "{path}" has no known format. End its name in one of: {listed(formats)}.{hint}')
    if not path.expanduser().parent.is_dir():
        raise InputError(f'The output "{path}" is in a folder that does not exist. Make the folder first.')
    target = path.expanduser().resolve()
    for source in (source.expanduser() for source in inputs):
        if source.exists() and any(place.exists() and place.samefile(source) for place in (target, *target.parents)):
            raise InputError(f'The output "{path}" would overwrite the input {source}. Choose another name.')
