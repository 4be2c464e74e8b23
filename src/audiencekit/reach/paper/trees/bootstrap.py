"""A bootstrap of a whole tree method: its folds, its trees, their pruning and its weights."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from threading import Event

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from audiencekit.progress import track
from audiencekit.reach.model.estimate import Draws
from audiencekit.reach.model.pair import Pair
from audiencekit.reach.paper.threads import is_single_threaded, single_threaded
from audiencekit.reach.paper.trees.folds import FoldedPanels
from audiencekit.stats.arrays import FloatArray, IntArray
from audiencekit.stats.compiled import CORES

RESAMPLES = 200

# A running resample holds about this much memory, and all of them together stay within the budget.
_BYTES_PER_CELL, _BYTES_PER_PANELIST = 4_000, 80
_BUDGET = 2**30


@dataclass(frozen=True)
class _Resample:
    """One resample's shares. Trees give most cells the same few rows, so each row is kept once."""

    rows: FloatArray
    row: NDArray[np.unsignedinteger]  # of each cell

    @classmethod
    def of(cls, shares: FloatArray) -> "_Resample":
        _, first, row = np.unique(shares.view("V32").ravel(), return_index=True, return_inverse=True)
        return cls(shares[first], row.astype(np.min_scalar_type(len(first))))


@dataclass(frozen=True)
class _Resamples(Draws):
    resamples: list[_Resample]

    def __call__(self, cells: IntArray) -> FloatArray:
        return np.stack([resample.rows[resample.row[cells]] for resample in self.resamples], axis=-1)


def bootstrap(method: Callable[[FoldedPanels], FloatArray], data: Pair, seed: int) -> Draws:
    """Each resample has a seed of its own, so the number of threads cannot change the draws."""
    seeds, cancelled = np.random.SeedSequence(seed).spawn(RESAMPLES), Event()

    def run(own_seed: np.random.SeedSequence) -> _Resample:
        with single_threaded():
            return _Resample.of(method(FoldedPanels.draw(data, own_seed, resample=True, cancelled=cancelled)))

    if is_single_threaded():
        return _Resamples([run(own_seed) for own_seed in seeds])
    each = _BYTES_PER_CELL * len(data.cells) + _BYTES_PER_PANELIST * len(data.panel.cell)
    threads = min(CORES, max(2, _BUDGET // each))
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        try:
            futures = [pool.submit(run, own_seed) for own_seed in seeds]
            return _Resamples(list(track(map(_awaited, futures), "Bootstrapping", RESAMPLES)))
        finally:
            # After Ctrl-C, waiting resamples never start and running ones stop at their next tree.
            cancelled.set()
            pool.shutdown(cancel_futures=True)


def _awaited(future: Future[_Resample]) -> _Resample:
    # Once Polars is loaded, Ctrl-C no longer breaks a wait that has no time limit.
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()
