"""The files that an argument stands for: one, a list, a pattern or a folder."""

import hashlib
import re
from collections import defaultdict
from dataclasses import replace
from os import PathLike
from pathlib import Path

import narwhals as nw

from audiencekit.errors import InputError, near_match
from audiencekit.tables.formats.parquet import files_below, is_parquet, refuse_logged_tables
from audiencekit.tables.source import Source, TableLike

_FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".sav", ".zsav", ".dta"), "labelled"),
}
# Anything else in a folder is read or refused, so that no rows are left out in silence.
_NO_TABLE = re.compile(
    r"(?i)(~\$|read_?me).*|thumbs\.db|.*\.(pdf|md|docx?|pptx?|rtf|html?|png|jpe?g|ini|toml|md5|sha\d*|crc|done|sps|do)"
)


def file_format(path: Path) -> str:
    return "parquet" if path.is_dir() else _FORMATS.get(path.suffix.lower(), "text")


def matches(pattern: Path) -> list[Path]:
    """What a path stands for. A name that exists is never a pattern, though it may hold brackets."""
    if pattern.exists():
        return [pattern]
    fixed = next((folder for folder in pattern.parents if folder.is_dir()), Path())
    found = fixed.glob(str(pattern.relative_to(fixed)))
    return sorted(path for path in found if not path.name.startswith((".", "_")) and not _NO_TABLE.fullmatch(path.name))


def as_source(given: TableLike) -> Source:
    """The argument as a Source whose data is a frame, a list, or a Path that exists or matches something."""
    source = given if isinstance(given, Source) else Source(given)
    if isinstance(source.data, nw.DataFrame | nw.LazyFrame):
        return replace(source, data=source.data.to_native())
    if not isinstance(source.data, str | PathLike):
        return source
    try:
        path = Path(source.data).expanduser()
        if source.data and (found := matches(path)) and all(each.is_file() or each.is_dir() for each in found):
            return replace(source, data=path)
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f'"{str(source.data)[:200]}" cannot be opened as a file ({type(error).__name__}).') from None
    raise InputError(f'There is no file "{source.data}".{near_match(path.name, beside) or " Check the path."}')


def each_file(given: TableLike, *, split_parquet: bool = True) -> list[Source]:
    """Each file or frame with the argument's answers. Parquet in key=value folders stays one table."""
    parts = _parts(as_source(given), split_parquet)
    if len(parts) > 1:
        _refuse_copies([part.data for part in parts if isinstance(part.data, Path)])
    return parts


def _parts(source: Source, split_parquet: bool) -> list[Source]:
    data = source.data
    if isinstance(data, list | tuple):
        if not data:
            raise InputError("A list of files is empty. Give at least one.")
        own = (each if isinstance(each, Source) else replace(source, data=each) for each in data)
        return [part for each in own for part in _parts(as_source(each), split_parquet)]
    if not isinstance(data, Path) or data.is_file():
        return [source]
    found = matches(data)
    paths = [path for each in found for path in (_in_folder(each, split_parquet) if each.is_dir() else [each])]
    fixed = next(folder for folder in (data, *data.parents) if folder.is_dir())
    for path in paths:
        folders = (path if path.is_dir() else path.parent).relative_to(fixed).parts
        if keyed := [name for name in folders if "=" in name]:
            raise InputError(
                f"{path} is in the folder {keyed[0]}, and such a folder becomes a column only within a whole folder "
                "of Parquet files. Give that, or put the column in each file and rename the folders."
            )
        if path.suffix.lower() in (".parquet", ".pq"):
            refuse_logged_tables(path)
    return [replace(source, data=path) for path in dict.fromkeys(paths)]


def _in_folder(folder: Path, split_parquet: bool) -> list[Path]:
    try:
        files = [file for file in files_below(folder, {}) if not _NO_TABLE.fullmatch(file.name)]
        parquet = any(map(is_parquet, files))
    except (OSError, RuntimeError) as error:
        raise InputError(f"{folder} cannot be read ({error}). Check its links and permissions.") from None
    if not files:
        raise InputError(f"{folder} is a folder with no tables in it. Check the path.")
    plain = all(file.parent == folder and file.suffix.lower() in _FORMATS for file in files)
    return [folder] if parquet and not (split_parquet and plain) else files


def _refuse_copies(paths: list[Path]) -> None:
    alike = defaultdict(list)
    for path in paths:
        alike[path.resolve() if file_format(path) == "parquet" else path.stat().st_size].append(path)
    for group in (group for group in alike.values() if len(group) > 1):
        seen: dict[bytes, Path] = {}
        for path in group:
            digest = b""
            if file_format(path) != "parquet":
                with path.open("rb") as file:
                    if file.readline() and not file.read(2).strip():
                        continue  # a header alone, as on a day with no rows
                    file.seek(0)
                    digest = hashlib.file_digest(file, "sha256").digest()
            if digest in seen:
                raise InputError(f"{path} is the same as {seen[digest]}, so its rows would count twice. Remove one.")
            seen[digest] = path
