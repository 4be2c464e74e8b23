"""How the estimators share out their work, and how a caller that already uses every core stops them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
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
    """Each call's result. This thread works too, since a call may be shorter than the time to wake a waiting one."""
    if threads == 1 or is_single_threaded():
        return [call() for call in calls]
    waiting = iter(list(enumerate(calls)))

    def work() -> dict[int, Result]:
        return {place: call() for place, call in waiting}

    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        try:
            results = work()
        finally:
            deque(waiting, maxlen=0)  # after Ctrl-C, no more calls start
    for other in others:
        results |= other.result()
    return [results[place] for place in range(len(calls))]
