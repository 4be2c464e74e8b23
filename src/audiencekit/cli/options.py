"""Options that mean the same in every command, and the way that a result leaves."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, overload

from cyclopts import Parameter

from audiencekit.errors import InputError, listed

if TYPE_CHECKING:
    from audiencekit.record import Record
    from audiencekit.report.result import Result
    from audiencekit.report.view import View
    from audiencekit.tables import Source

Output = Annotated[
    Path | None,
    Parameter(help="Save as .csv, .tsv, .parquet, .xlsx, .html or .pptx instead of printing.", group="Output"),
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
    time_zone: str | None = None
    """Where timestamps that have a zone get their day, such as America/New_York. By default, UTC."""
    column: list[str] | None = None
    """Which column plays a role, as campaign="Campaign Name", or that none does, as weight=none. Repeat it for more.
    It holds in every file that has the column. For one file, write log.csv:count=Views."""
    units: Literal["people", "thousands", "millions"] | None = None
    """What a census or a currency counts in, where the file does not say."""

    def _answers(self) -> Iterator[tuple[str, str, str | None]]:
        """Each --column as its file (or ""), role and heading."""
        for text in self.column or ():
            left, _, heading = (part.strip() for part in text.partition("="))
            file, _, role = left.rpartition(":")
            if not role or not heading:
                raise InputError(f'--column is "{text}". Write a role and a heading, as in campaign="Campaign Name".')
            yield file, role, None if heading.lower() == "none" else heading

    def require_used(self, record: "Record") -> None:
        """Refuses an answer that no file of the run had a use for."""
        from audiencekit.tables.files import file_format
        from audiencekit.tables.roles import header_key

        read = [(path, *answer) for item in record.inputs for path in item.paths for answer in item.headings]
        for file, role, heading in self._answers():
            found = [own for path, its, own in read if its == role and _is_named(path, file)]
            if header_key(heading or "") not in (header_key(own or "") for own in found):
                raise InputError(
                    f"--column {role}={heading or 'none'} fits no file{f' called {file}' if file else ''}. Check the "
                    f"heading, and the role. Those that were read are: {listed(dict.fromkeys(x[1] for x in read), 30)}."
                )
        if self.sheet and not any(file_format(path) == "workbook" for path, *_ in read):
            raise InputError("--sheet applies only to a workbook, and no file is one. Leave it out.")
        if self.units and "units" not in record.options:
            raise InputError("--units applies only to a census, margins or a currency. Leave it out.")

    @overload
    def source(self, path: Path) -> "Source": ...
    @overload
    def source(self, path: None) -> None: ...
    def source(self, path: Path | None) -> "Source | None":
        """A file with these options. `book.xlsx#Census` names a sheet, so that one workbook can hold several tables."""
        from audiencekit.tables.source import SharedSource

        if path is None:
            return None
        file, sheet = split_sheet(path)
        files = split_files(file)
        answers = list(self._answers())
        own = {role: heading for name, role, heading in answers if name and any(_is_named(x, name) for x in files)}
        shared = [(role, heading) for name, role, heading in answers if not name]
        return SharedSource(
            files if len(files) > 1 else file,
            offered=shared,
            sheet=sheet or self.sheet,
            decimal=self.decimal,
            dates=self.dates,
            time_zone=self.time_zone,
            columns=own,
            units=self.units,
        )


def _is_named(path: Path, name: str) -> bool:
    return name in ("", path.name) or Path(name).resolve() == path.resolve()


def split_sheet(path: Path) -> tuple[Path, str | None]:
    name, mark, sheet = path.name.partition("#")
    return (path.with_name(name), sheet) if name and mark and not path.exists() else (path, None)


def split_files(path: Path) -> list[Path]:
    """`may.csv,june.csv` is one table in two files."""
    with suppress(OSError):  # a long list is too long a name
        if path.exists():
            return [path]
    return [Path(name) for name in names([str(path)])] or [path]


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
    from audiencekit.report.terminal import present
    from audiencekit.report.view import View
    from audiencekit.tables.inspection import current

    if inspection := current.get():
        inspection.result = result
    present(result, output, view or View())
