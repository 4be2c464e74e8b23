"""Files that appear whole or not at all."""

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

import polars as pl

from audiencekit.errors import InputError

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_FORMULA = r"^('*[-=+@\t\r])"


@contextmanager
def written_whole(path: str | PathLike[str]) -> Iterator[Path]:
    """A temporary path with the same extension, which takes the place of `path` if nothing goes wrong."""
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".{secrets.token_hex(8)}{target.suffix}"
    try:
        draft.touch(0o600 if target.is_file() else 0o666, exist_ok=False)
        yield draft
        if target.is_file():
            _copy_permissions(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written ({error.strerror or error}). "
            "Check that its folder exists, that the disk has room and that no other program has it open."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(earlier: Path, draft: Path) -> None:
    """Whoever could not read the earlier file cannot read the new one."""
    before = earlier.stat()
    with suppress(OSError, AttributeError):  # some users and systems cannot choose a file's group
        os.chown(draft, -1, before.st_gid)
    with suppress(OSError):  # nor do all disks keep modes
        shutil.copystat(earlier, draft)
        os.utime(draft)
        if draft.stat().st_gid != before.st_gid:
            draft.chmod(before.st_mode & 0o707)


def _guarded(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running text as a formula. `read_table` takes it off again."""
    return text.cast(pl.String).str.replace(_FORMULA, "'$1")


def write_table(frame: pl.DataFrame, path: str | PathLike[str]) -> None:
    extension = Path(path).suffix.lower()
    if extension not in (*_SEPARATORS, ".parquet"):
        raise InputError(f'A table cannot be saved as "{Path(path).name}". End the name in .csv, .tsv or .parquet.')
    with written_whole(path) as draft:
        if extension == ".parquet":
            # Polars would report a full disk as a fault in the data.
            frame.write_parquet(packed := io.BytesIO())
            draft.write_bytes(packed.getbuffer())
            return
        texts = [_guarded(column) for column in frame if isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum)]
        header = _guarded(pl.Series(frame.columns))
        # Excel takes a file for UTF-8 only if it has a byte-order mark, which ASCII is better without.
        marked = any(text.str.contains(r"[^\x00-\x7f]").any() for text in (header, *texts))
        guarded = frame.with_columns(texts).rename(dict(zip(frame.columns, header, strict=True)))
        guarded.write_csv(draft, separator=_SEPARATORS[extension], include_bom=marked)
