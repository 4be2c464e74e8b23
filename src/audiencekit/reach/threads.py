"""Lets a caller that already uses every core stop the estimators from doing the same."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_single = ContextVar("single_threaded", default=False)


@contextmanager
def single_threaded() -> Iterator[None]:
    """Within this block, in this thread, a bootstrap starts no threads and shows no progress bar."""
    token = _single.set(True)
    try:
        yield
    finally:
        _single.reset(token)


def is_single_threaded() -> bool:
    return _single.get()
