"""A command's options from a TOML file."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from cyclopts.config import Dict

from audiencekit.errors import InputError, listed, near_match


def read_config(path: Path, command: str, commands: Sequence[str]) -> Dict:
    """Keys are option names, at the top of the file or in a table named for the command."""
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    names = [name for name in commands if not name.startswith("-")]
    tables = {
        name: table for name, table in keys.items() if isinstance(table, dict) and name not in ("order", "column")
    }
    for name in tables.keys() - set(names):
        raise InputError(
            f"{path} has a table [{name}], which is no command.{near_match(name, names)} Use: {listed(names)}."
        )
    options = {name: value for name, value in keys.items() if name not in tables} | tables.get(command, {})
    if tables and not options:
        raise InputError(f"{path} has options for {listed(tables)}, but none for {command}.")
    # Under the command's name, since Cyclopts would pass over a top-level key that spells a command.
    typed = {name.replace("_", "-"): _as_typed(name, value) for name, value in options.items()}
    return Dict({command: typed}, source=str(path))


def _as_typed(name: str, value: object) -> object:
    """`by`, `column` and `order` may be written as in Python: [["age", "gender"]] and {income = ["low", "high"]}."""
    match name, value:
        case "by", list(breakdowns):
            return [",".join(map(str, by)) if isinstance(by, list) else by for by in breakdowns]
        case "column", dict(headings):
            return [f"{role}={heading}" for role, heading in headings.items()]
        case "order", dict(orders):
            return [
                f"{key}={'|'.join(map(str, levels)) if isinstance(levels, list) else levels}"
                for key, levels in orders.items()
            ]
    return value
