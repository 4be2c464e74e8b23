"""A progress bar for long runs."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Step = TypeVar("Step")


def track(steps: Iterable[Step], description: str, total: int) -> Iterator[Step]:
    """Yield the steps, with a bar that shows only on a terminal and vanishes at the end."""
    if not sys.stderr.isatty():
        yield from steps
        return
    from rich import progress
    from rich.console import Console

    yield from progress.track(steps, description, total, console=Console(stderr=True), transient=True)
