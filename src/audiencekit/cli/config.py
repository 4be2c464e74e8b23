"""A command's options from a TOML file."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from cyclopts.config import Dict

from audiencekit.errors import InputError, listed, near_match

# The options that may be TOML tables.
_MAPPINGS = {"order", "column", "renamed", "final-week", "media", "reach", "spend", "source-log", "source-counts"}
_MAPPINGS |= {"impressions", "grps", "official-target", "what-if", "what-if-spend", "least-spend", "most-spend"}
_LEVELS = {"bands", "census-rows", "census_rows", "unsampled"}
_MAPPINGS |= {"recode", *_LEVELS}
_MAPPINGS |= {name.replace("-", "_") for name in _MAPPINGS}
_TABLES = {
    "panel",
    "sessions",
    "spots",
    "daily-weights",
    "daily_weights",
    "census",
    "figures",
    "readings",
    "currency",
    "schedule",
}  # each of which may be a list of files
_DRESSED = ("reach", "issues")  # the commands that share the table [look]


def read_config(path: Path, command: str, commands: Sequence[str]) -> Dict:
    """Keys are option names, at the top of the file or in a table named for the command."""
    try:
        keys = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    look = keys.pop("look") if isinstance(keys.get("look"), dict) else {}
    names = [name for name in commands if not name.startswith("-")]
    options_only = _MAPPINGS - set(names)
    tables = {name: table for name, table in keys.items() if isinstance(table, dict) and name not in options_only}
    for name in tables.keys() - set(names):
        raise InputError(
            f"{path} has a table [{name}], which is no command.{near_match(name, names)} Use: {listed(names)}."
        )
    options = {name: value for name, value in keys.items() if name not in tables} | tables.get(command, {})
    if tables and not options:
        raise InputError(f"{path} has options for {listed(tables)}, but none for {command}.")
    options = (look if command in _DRESSED else {}) | options
    # Under the command's name, since Cyclopts would pass over a top-level key that spells a command.
    typed = {name.replace("_", "-"): _as_typed(name, value, command) for name, value in options.items()}
    return Dict({command: typed}, source=str(path))


def _as_typed(name: str, value: object, command: str) -> object:
    """Options may be written as in Python: by = [["age", "gender"]] and order = {income = ["low", "high"]}."""
    if name == "by" and isinstance(value, list):
        return [_joined(by, "+" if command == "issues" else ",") for by in value]
    if name in _TABLES and isinstance(value, list):
        return _joined(value, ",")
    if name in ("source-log", "source_log") and isinstance(value, dict):
        return [f"{key}={log}" for key, logs in value.items() for log in (logs if isinstance(logs, list) else [logs])]
    if name.replace("_", "-") in ("what-if", "what-if-spend") and isinstance(value, dict | list):
        # Each table is one scenario, so its media stay together.
        each = (_as_typed("spend", one, command) for one in (value if isinstance(value, list) else [value]))
        return [_joined(one, ",") for one in each]
    # A closing | says that commas are part of the labels.
    if name == "recode" and isinstance(value, dict) and all(isinstance(own, dict) for own in value.values()):
        return [f"{key}:{old}={new}|" for key, own in value.items() for old, new in own.items()]
    if name in _LEVELS and isinstance(value, dict):
        return [f"{key}={_joined(part, '|')}|" for key, part in value.items()]
    if name in _MAPPINGS and isinstance(value, dict):
        return [f"{key}={_joined(part, '|')}" for key, part in value.items()]
    return value


def _joined(value: object, between: str) -> str:
    return between.join(map(str, value)) if isinstance(value, list) else str(value)
