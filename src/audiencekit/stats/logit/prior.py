"""The prior on the blocks' standard deviations, on the scale of log odds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.logit.design import Block, Kind

P = dict(
    main=0.2,
    curve=0.1,
    pair=0.06,
    cell=0.06,
    common=0.5,
    kind=0.5,
    factor=0.6,
    own=0.4,
    shift=1.0,
    ratio=0.3,
    offset=0.3,
    sown=0.4,
    pl=0.5,
)


@dataclass(frozen=True)
class ScalePrior:
    """Log standard deviations are `centre` + `loadings` × independent standard normal causes."""

    centre: FloatArray
    loadings: FloatArray  # blocks × causes; the first cause scales the whole shift


def scale_prior(base: Sequence[Block], shift: Sequence[Block]) -> ScalePrior:
    blocks = [*base, *shift]
    kind = np.array([block.kind for block in blocks])
    shifted = np.arange(len(blocks)) >= len(base)
    varies = kind != Kind.CONSTANT
    centre = np.log([10, P["main"], P["curve"], P["pair"], P["cell"]])[kind] + shifted * np.log(P["ratio"])
    centre[len(base)] = np.log(1.0)
    factors = np.zeros((len(blocks), 1 + max((max(b.factors) for b in blocks if b.factors), default=0)))
    for row, block in enumerate(blocks):
        for factor in block.factors:
            factors[row, factor] = P["factor"] * (P["pl"] if block.kind == Kind.PAIR else 1)
    causes = [
        P["shift"] * (shifted & varies),
        P["common"] * varies,
        P["kind"] * (kind[:, None] == np.arange(1, len(Kind))),
        factors,
        np.diag(np.where(shifted, P["sown"], P["own"]) * varies),
    ]
    return ScalePrior(centre, np.column_stack(causes))


def shift_prior() -> tuple[FloatArray, FloatArray, FloatArray]:
    """Scales for the shift's varying terms, deviations for its constant, and the log prior of each pair."""
    scales = np.exp(np.linspace(-2.5, 2.5, 11))
    constants = np.exp(np.linspace(np.log(0.01), np.log(3), 12))
    z = np.log(scales)[:, None]
    gap = np.log(constants / P.get("c0", 0.1)) - P.get("tie", 1.0) * z
    conditional = np.exp(-0.5 * (gap / P.get("cs", 1.0)) ** 2) + 1e-3
    conditional /= conditional.sum(1, keepdims=True)
    return scales, constants, np.log(conditional) - 0.5 * (z / P.get("ts", 1.2)) ** 2
