"""The model's columns: main effects and pair interactions, in blocks that share a variance."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray

CURVE_COLUMNS = 20  # the smoothest shapes of an ordered factor; the cells' own terms take finer detail
CURVE_COLUMNS_IN_PAIRS = 6  # enough for a campaign aimed at some age bands of one gender
PAIR_COLUMNS = 320  # bounds the cost, which grows with the square of the number of columns


class Kind(IntEnum):
    CONSTANT = 0
    MAIN = 1  # an unordered factor's levels, or an ordered one's trend
    CURVE = 2  # an ordered factor's departures from its trend
    PAIR = 3
    CELL = 4


@dataclass(frozen=True)
class Factor:
    level: IntArray  # of each cell
    levels: int
    positions: FloatArray | None = None  # of each level, when they are ordered


@dataclass(frozen=True)
class Block:
    kind: Kind
    factors: tuple[int, ...]
    size: int


@dataclass(frozen=True)
class CellDesign:
    """Cells × columns. With unit variances, each block gives an effect whose variance is about 1."""

    matrix: FloatArray
    blocks: tuple[Block, ...]  # the constant, then main effects, then pairs

    @property
    def sizes(self) -> list[int]:
        return [block.size for block in self.blocks]

    def mains(self, columns: int) -> "CellDesign":
        """The constant and the main effects, or as many as fit in so many columns."""
        chosen = _narrowest([block for block in self.blocks if block.kind != Kind.PAIR], columns)
        kept = np.repeat([block in chosen for block in self.blocks], self.sizes)
        return CellDesign(self.matrix[:, kept], tuple(block for block in self.blocks if block in chosen))


def build_design(factors: Sequence[Factor], weight: FloatArray, columns: int) -> CellDesign:
    """Columns centred on `weight`, one for each cell, so that the constant is the average effect.

    Pairs are added only while the design stays within `columns`.
    """
    blocks = [Block(Kind.CONSTANT, (), 1)]
    mains = [np.ones((len(weight), 1))]
    in_pairs = {}
    for index, factor in enumerate(factors):
        if factor.levels < 2:
            continue
        share = np.bincount(factor.level, weight, factor.levels) / weight.sum()
        if factor.positions is None or factor.levels == 2:
            bases = {Kind.MAIN: _contrasts(share)}
            for_pairs = bases[Kind.MAIN]
        else:
            trend, curve = _trend_and_curve(factor.positions, share)
            bases = {Kind.MAIN: trend, Kind.CURVE: curve}
            for_pairs = np.hstack([trend, curve[:, :CURVE_COLUMNS_IN_PAIRS]]) / np.sqrt(2)
        blocks += [Block(kind, (index,), basis.shape[1]) for kind, basis in bases.items()]
        mains += [basis[factor.level] for basis in bases.values()]
        in_pairs[index] = for_pairs[factor.level]
    widths = {index: basis.shape[1] for index, basis in in_pairs.items()}
    candidates = [Block(Kind.PAIR, (a, b), widths[a] * widths[b]) for a, b in combinations(widths, 2)]
    pairs = _narrowest(candidates, min(PAIR_COLUMNS, columns - sum(block.size for block in blocks)))
    products = (in_pairs[pair.factors[0]][:, :, None] * in_pairs[pair.factors[1]][:, None] for pair in pairs)
    return CellDesign(
        np.hstack([*mains, *(product.reshape(len(weight), -1) for product in products)]), (*blocks, *pairs)
    )


def _narrowest(blocks: Sequence[Block], columns: int) -> list[Block]:
    """As many as fit, starting with the narrowest, which the data estimate best."""
    ordered = sorted(blocks, key=lambda block: block.size)
    return ordered[: np.searchsorted(np.cumsum([block.size for block in ordered]), columns, "right")]


def _contrasts(share: FloatArray) -> FloatArray:
    """Independent effects for the levels, less their weighted mean."""
    levels = len(share)
    # All but the last column of the reflection that swaps the last axis with the diagonal.
    mirror = np.full(levels, levels**-0.5)
    mirror[-1] -= 1
    basis = (np.eye(levels) - np.outer(mirror, mirror) * (2 / (mirror @ mirror)))[:, :-1]
    centred: FloatArray = (basis - share @ basis) * np.sqrt(levels / (levels - 1))
    return centred


def _trend_and_curve(positions: FloatArray, share: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A straight line, and the principal shapes of a random walk plus a free term for each level."""
    levels = len(share)
    even = 0.99 * share + 0.01 / levels  # a scale exists even when one level holds everyone
    place = positions - even @ positions
    place /= np.sqrt(even @ place**2)
    beyond_line = np.eye(levels) - even - np.outer(place, even * place)
    walk = -np.abs(place[:, None] - place) / 2
    covariance = beyond_line @ (walk + np.eye(levels) * 0.3 / levels) @ beyond_line.T
    variances, shapes = np.linalg.eigh(covariance)
    kept = slice(-1, -1 - min(levels - 2, CURVE_COLUMNS), -1)
    curve = shapes[:, kept] * np.sqrt(np.maximum(variances[kept], 0))
    curve /= np.sqrt(even @ (curve**2).sum(1))
    return (place - share @ place)[:, None], curve - share @ curve
