"""Numba kernels that are cached on disk, release the GIL, and say so when they have to be compiled."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

CORES: int = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]

_FIRST_RUN = "Compiling the tree methods for this machine. This takes some seconds and happens once."
_EVERY_RUN = (
    "Compiling the tree methods, which takes some seconds. "
    "To do it only once, set NUMBA_CACHE_DIR to a folder that you can write to."
)

# Numba checks a cached kernel against its own file only, but a kernel also holds the tree code that it calls.
# Cache files are named after kernels, so this checksum in the name keeps an upgrade from running old code.
_TREE_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("tree/*.py"))))


class _Notice(event.Listener):
    """Prints one line when the first of our kernels misses the cache."""

    text = _FIRST_RUN
    shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("audiencekit."):
            self.shown = True
            print(self.text, file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        """Numba requires this method, and there is nothing to add."""


_notice = _Notice()
event.register("numba:compile", _notice)  # type: ignore[no-untyped-call]


def kernel(function: Function) -> Function:
    """Compile on first use, or load what an earlier run compiled."""
    function.__qualname__ += f"_{_TREE_SOURCES:x}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(Function, njit(cache=True, **options)(function))
    except RuntimeError:  # Numba can write neither beside the package nor in the user's home.
        _notice.text = _EVERY_RUN
        return cast(Function, njit(**options)(function))


def step(function: Function) -> Function:
    """Part of a kernel that Python never calls and that makes no array, so it needs no reference counts."""
    # Numba has no public switch for `_nrt`, and without it a tree method takes about a fifth longer.
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, njit(forceinline=True, error_model="numpy", **options)(function))
