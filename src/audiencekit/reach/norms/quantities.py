"""The quantities that norms are kept on, as one campaign has them."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from audiencekit.reach.model.counts import Counts, ReachData
from audiencekit.reach.model.outcomes import Figure, membership, outcome_sets
from audiencekit.reach.norms.stored import Measure, Measurement
from audiencekit.stats.arrays import BoolArray, FloatArray

FIGURES: tuple[Measure, ...] = ("incremental", "share_of_medium", "cost_per_point")


class Quantity(NamedTuple):
    measure: Measure
    media: tuple[str, ...]
    source: str | None = None

    @classmethod
    def of(cls, measurement: Measurement) -> "Quantity":
        return cls(measurement.measure, measurement.media, measurement.source)


def bias(source: str, medium: str) -> Quantity:
    return Quantity("bias", (medium,), source)


def dependence(pair: frozenset[str] | tuple[str, str]) -> Quantity:
    return Quantity("dependence", tuple(sorted(pair)))


def figures(media: tuple[str, ...]) -> Iterator[Quantity]:
    """What a medium adds depends on which media come before it, though not on their order."""
    for place in range(1, len(media)):
        yield from (Quantity(measure, (*sorted(media[:place]), media[place])) for measure in FIGURES)


def figure_sets(media: tuple[str, ...], medium: str) -> BoolArray:
    """The outcomes of the medium's incremental reach, then those of its reach."""
    return outcome_sets([Figure(kind, media.index(medium)) for kind in ("incremental", "reach")], len(media))


def on_log_scale(measure: Measure, shares: FloatArray, spend: float | None) -> FloatArray:
    """From the shares of `figure_sets`. Shares become log odds, so that their quartiles stay between 0 and 1."""
    incremental, reach = np.maximum(shares, 1e-12)
    if measure == "cost_per_point":
        return np.asarray(np.log((spend or np.nan) / (100 * incremental)))
    rest = (1 if measure == "incremental" else reach) - incremental
    return np.asarray(np.log(incremental / np.maximum(rest, 1e-12)))


def on_own_scale(measure: Measure, value: FloatArray) -> FloatArray:
    return np.exp(value) if measure == "cost_per_point" else 1 / (1 + np.exp(-value))


def fingerprint(data: ReachData, quantity: Quantity, source: int | None = None) -> str:
    """A digest of unweighted totals, which no choice of demographics, census, names or other media changes."""
    totals = _totals(data.panel_counts, data.media, quantity.media)
    if source is not None:
        totals += _totals(data.sources[source].counts, data.sources[source].media, quantity.media)
    return sha256(str(totals).encode()).hexdigest()[:12]


def _totals(counts: Counts, media: tuple[str, ...], wanted: tuple[str, ...]) -> list[int]:
    outcome = membership(len(media))[:, [media.index(medium) for medium in wanted]] @ 2 ** np.arange(len(wanted))
    return [round(total) for total in np.bincount(outcome, counts.people.sum(0)).tolist()]
