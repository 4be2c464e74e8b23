"""A progress bar for long runs."""

import sys
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.console import Console

Step = TypeVar("Step")


def track(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """Yield the steps, with a bar that shows only on a terminal and vanishes at the end."""
    if not sys.stderr.isatty():
        yield from steps
        return
    from rich import progress

    yield from progress.track(steps, description, total, console=_console(), transient=True)


@cache
def _console() -> "Console":
    """On one console, a bar within another goes below it. On two, they would overwrite each other."""
    from rich.console import Console

    return Console(stderr=True)
