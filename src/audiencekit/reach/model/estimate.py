"""What every reach estimator returns. Tables, intervals and reports are written once, on this."""

from collections.abc import Callable
from dataclasses import dataclass

from audiencekit.stats.arrays import FloatArray, IntArray

# Cell indices in, an array of cells × 4 outcomes × draws out. A cell's draws are the same on every
# call, whichever cells come with it, so that callers can sum a chunk of cells at a time.
Draws = Callable[[IntArray], FloatArray]


@dataclass(frozen=True)
class Estimate:
    shares: FloatArray  # cells × (neither, TV only, incremental, both); each row sums to 1
    draws: Draws | None = None
    # A bootstrap cannot see events that the panel lacks, so its intervals are given a floor.
    bootstrapped: bool = False
    tv_is_exact: bool = False  # everyone's TV reach is an official figure
    working: object = None  # the estimator's own working, such as DEIR's weights and segments
