"""Options that mean the same in every command, and the way that a result leaves."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, overload

from cyclopts import Parameter

from audiencekit.errors import InputError

if TYPE_CHECKING:
    from audiencekit.report.document import Result
    from audiencekit.report.view import View
    from audiencekit.tables import Source

Output = Annotated[
    Path | None,
    Parameter(help="Save as .csv, .tsv, .parquet, .xlsx or .html instead of printing.", group="Output"),
]
Seed = Annotated[int, Parameter(help="Fixes the random draws.", group="Estimate")]
Intervals = Annotated[bool, Parameter(help="Give 95% intervals.", negative="--no-intervals", group="Estimate")]


@Parameter(name="*", group="Reading files")
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    """The sheet to read in each workbook, by name or number. For one file, write book.xlsx#Sheet."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where 1.234 could be read either way."""
    dates: Literal["day-first", "month-first"] | None = None
    """The order of dates, where 01/02/2026 could be read either way."""

    @overload
    def source(self, path: Path) -> "Source": ...
    @overload
    def source(self, path: None) -> None: ...
    def source(self, path: Path | None) -> "Source | None":
        """A file with these options. `book.xlsx#Census` names a sheet, so that one workbook can hold several tables."""
        from audiencekit.tables import Source

        if path is None:
            return None
        file, sheet = split_sheet(path)
        return Source(file, sheet=sheet or self.sheet, decimal=self.decimal, dates=self.dates)


def split_sheet(path: Path) -> tuple[Path, str | None]:
    name, mark, sheet = path.name.partition("#")
    return (path.with_name(name), sheet) if name and mark and not path.exists() else (path, None)


def names(values: list[str] | None) -> list[str]:
    """Names from an option that takes them with commas between, or repeated."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def share(option: str, text: str | None) -> float | None:
    """A share typed as 0.68 or 68%."""
    try:
        return None if text is None else float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise InputError(f'{option} is "{text}". Give a share such as 0.68, or a percentage such as 68%.') from None


def deliver(result: "Result", output: Path | None, view: "View | None" = None) -> None:
    """Print what the view asks for of a result, or save it."""
    from audiencekit.report.files import save_view
    from audiencekit.report.terminal import show, show_notes
    from audiencekit.report.view import View

    view = view or View()
    if output is None:
        show(result, view)
    else:
        save_view(result, output, view)
    show_notes(result, view, after_text=output is None)
