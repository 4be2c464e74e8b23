"""Replicates run on several cores, and come back in order."""

import signal
import threading
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager

import joblib
import scipy.linalg  # noqa: F401 (a limit on threads reaches only the libraries that are already loaded)
from threadpoolctl import threadpool_limits

from audiencekit.progress import track
from audiencekit.reach.study.replicate import Experiment, Score


def run_replicates(
    experiments: Sequence[Experiment], replicates: int, workers: int | None
) -> Generator[list[Score], None, None]:
    """Every replicate of the first experiment, then of the next. Closing the generator early ends the workers."""
    # Linear algebra is kept to one thread, so that no sum's order depends on the number of workers.
    tasks = (joblib.delayed(each.run)(replicate) for each in experiments for replicate in range(replicates))
    total = len(experiments) * replicates
    # Loky's workers never import the caller's script, which therefore needs no __main__ guard.
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        parallel = joblib.Parallel(min(workers or joblib.cpu_count(), total), return_as="generator", max_nbytes=None)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")  # joblib's remark on closing early
        with _ctrl_c_ignored():
            results = parallel(tasks)
        with closing(results):
            yield from track(results, "Simulating", total)


@contextmanager
def _ctrl_c_ignored() -> Iterator[None]:
    """Workers started in this block inherit the setting, so Ctrl-C stops the caller alone, who then ends them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
