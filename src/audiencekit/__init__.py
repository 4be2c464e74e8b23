"""Incremental reach and issue-specific magazine audiences, from a small trusted survey and a large cheap one."""

from importlib import import_module
from typing import TYPE_CHECKING

from audiencekit.errors import InputError
from audiencekit.version import __version__

if TYPE_CHECKING:
    from audiencekit.reach.planning import plan_panels
    from audiencekit.regression.api import enriched_regression

# Names load on first use, so that importing the package loads no numerical library.
_HOMES: dict[str, str] = {
    "enriched_regression": "regression.api",
    "plan_panels": "reach.planning",
}

__all__ = ["InputError", "__version__", "enriched_regression", "plan_panels"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'audiencekit' has no attribute {name!r}")
    return getattr(import_module(f"audiencekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
