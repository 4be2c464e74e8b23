"""How the estimators share out their work, and how a caller that already uses every core stops them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from operator import call
from typing import TypeVar

Result = TypeVar("Result")

_single = ContextVar("single_threaded", default=False)


@contextmanager
def single_threaded() -> Iterator[None]:
    """Within this block, in this thread, an estimator starts no threads and shows no progress bar."""
    token = _single.set(True)
    try:
        yield
    finally:
        _single.reset(token)


def is_single_threaded() -> bool:
    return _single.get()


def in_threads(calls: Sequence[Callable[[], Result]], threads: int) -> list[Result]:
    """Each call's result."""
    if threads == 1 or is_single_threaded():
        return list(map(call, calls))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(call, calls))
