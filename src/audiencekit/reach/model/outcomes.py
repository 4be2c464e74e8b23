"""An outcome is the set of media that reached someone, with bit k for medium k. A figure is a set of outcomes."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray

# Each further medium doubles the outcomes, and with them time and memory.
MOST_MEDIA = 10

Kind = Literal["reach", "unique", "duplicated", "incremental", "net"]


def membership(media: int) -> BoolArray:
    """Outcomes × media: whether the outcome includes the medium."""
    return (np.arange(2**media)[:, None] & 2 ** np.arange(media)) > 0


def outcome_of(reached: Sequence[BoolArray]) -> IntArray:
    """Each person's outcome, from whom each medium reached."""
    return np.asarray(sum(saw * 2**place for place, saw in enumerate(reached)), np.int64)


class Figure(NamedTuple):
    """Those reached by a medium: at all, by no other, by another too, by none before it, or by it or one before it."""

    kind: Kind
    medium: int

    def holds(self, exposures: FloatArray | BoolArray, least: IntArray | int = 1) -> BoolArray:
        """Who counts, given exposures with media on the last axis, when it takes `least` of them to be reached."""
        own: BoolArray = exposures[..., self.medium] >= least
        if self.kind == "reach":
            return own
        if self.kind in ("unique", "duplicated"):
            others: BoolArray = np.delete(exposures, self.medium, -1).sum(-1) >= least
            return own & (others if self.kind == "duplicated" else ~others)
        before = exposures[..., : self.medium].sum(-1)
        net: BoolArray = before + exposures[..., self.medium] >= least
        return net if self.kind == "net" else net & (before < least)


def outcome_sets(figures: Iterable[Figure], media: int) -> BoolArray:
    """Figures × outcomes: which outcomes each figure counts."""
    reached = membership(media)
    return np.array([figure.holds(reached) for figure in figures])
