"""Incremental reach and issue-specific magazine audiences, from a small trusted survey and a large cheap one."""

import ast
from importlib import import_module
from pathlib import Path

# Names load on first use, so that importing the package loads no numerical library.
_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes())
_HOMES = {name.name: line.module for line in _STUB.body for name in line.names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'audiencekit' has no attribute {name!r}")
    home = _HOMES[name]
    return import_module(f"{home}.{name}") if home == __name__ else getattr(import_module(home), name)


def __dir__() -> list[str]:
    return list(__all__)
