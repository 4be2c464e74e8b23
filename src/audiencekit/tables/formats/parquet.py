"""A Parquet file, or a folder of parts as Spark, Hive and Polars write them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from audiencekit.errors import InputError

# These keep overwritten and deleted rows on disk, and only their log says which files count.
_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi", "metadata/*.metadata.json": "an Iceberg"}
_OTHER_TABLES = (".csv", ".tsv", ".gz", ".orc", ".avro", ".xlsx", ".xls", ".sav", ".dta")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def scan_parquet(path: Path) -> pl.LazyFrame:
    if not path.is_dir():
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    refuse_logged_tables(path)
    partitions = defaultdict(list)
    for file in filter(_is_part, files_below(path, {})):
        # Polars would also take columns from the folders above the one given.
        named = (folder.partition("=") for folder in file.relative_to(path).parts[:-1] if "=" in folder)
        partitions[tuple((unquote(key), unquote(value)) for key, _, value in named)].append(file)
    if not partitions:
        raise InputError(f"{path} is a folder with no Parquet files. Give a file, or a folder of Parquet files.")
    first = next(iter(partitions))
    schema, parts = pl.read_parquet_schema(partitions[first][0]), []
    for pairs, files in partitions.items():
        if dict(pairs).keys() != dict(first).keys():
            raise InputError(
                f"{files[0]} is not in the same key=value folders as {partitions[first][0]}. Move or remove one."
            )
        keys = {key: pl.lit(None if text == _NO_VALUE else text, pl.String) for key, text in pairs if key not in schema}
        parts.append(pl.scan_parquet(files, glob=False, hive_partitioning=False, schema=schema).with_columns(**keys))
    return pl.concat(parts)


def refuse_logged_tables(path: Path) -> None:
    for folder in path.resolve().parents:
        _refuse_logged_table(folder, path)


def _refuse_logged_table(folder: Path, given: Path) -> None:
    for pattern, kind in _LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"{given} belongs to {kind} table, whose files may hold rows that were overwritten or deleted. "
                "Export it as plain Parquet or, in Python, pass the frame that Polars, DuckDB or Spark reads from it."
            )


def files_below(path: Path, seen: dict[Path, Path]) -> Iterator[Path]:
    """Every file below a folder, through links, but for _SUCCESS, checksums and unfinished parts."""
    if (earlier := seen.setdefault(path.resolve(strict=True), path)) != path:
        raise InputError(f"{path} is the same as {earlier} through a link, so its rows would count twice. Remove one.")
    if not path.is_dir():
        yield path
        return
    _refuse_logged_table(path, path)
    for entry in sorted(path.iterdir()):
        if not entry.name.startswith((".", "_")) or (entry.name[0] == "_" and "=" in entry.name):
            yield from files_below(entry, seen)


def is_parquet(file: Path) -> bool:
    """Hive and Athena give their parts no extension, so those are known by their first bytes."""
    if file.suffix.lower() in (".parquet", ".pq"):
        return True
    if not file.is_file():
        return False
    with file.open("rb") as opened:
        return opened.read(4) == b"PAR1"


def _is_part(file: Path) -> bool:
    if not (found := is_parquet(file)) and file.suffix.lower() in _OTHER_TABLES:
        raise InputError(f"{file} is not Parquet, so it would be left out of its folder. Convert it, or move it.")
    return found
