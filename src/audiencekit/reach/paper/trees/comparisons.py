"""The estimators that the paper sets beside its own: the panel alone, and two kinds of data fusion."""

from collections.abc import Callable

import numpy as np

from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, NEITHER, TV_ONLY, Pair
from audiencekit.reach.paper.trees.bootstrap import bootstrap
from audiencekit.reach.paper.trees.folds import SAW_ONLINE_GIVEN_TV, SAW_ONLINE_ONLY, SAW_TV, FoldedPanels
from audiencekit.reach.paper.trees.shares import four_shares
from audiencekit.stats.arrays import FloatArray, ratio, sum_by


def panel_only(data: Pair, *, intervals: bool, seed: int) -> Estimate:
    """A tree of incremental reach in the single-source panel. The online panel is ignored."""
    return _estimate(_panel_only, data, intervals, seed)


def fusion(data: Pair, *, intervals: bool, seed: int) -> Estimate:
    """Online reach from both panels and TV reach from one, taken as independent given the demographics."""
    return _estimate(_fusion, data, intervals, seed)


def odds_ratio_fusion(data: Pair, *, intervals: bool, seed: int) -> Estimate:
    """Fusion's two reaches, joined by the single-source panel's odds ratio in place of independence."""
    return _estimate(_odds_ratio_fusion, data, intervals, seed)


def _estimate(method: Callable[[FoldedPanels], FloatArray], data: Pair, intervals: bool, seed: int) -> Estimate:
    shares = method(FoldedPanels.draw(data, np.random.SeedSequence(seed)))
    return Estimate(shares, bootstrap(method, data, seed) if intervals else None, bootstrapped=intervals)


def _panel_only(sample: FoldedPanels) -> FloatArray:
    return four_shares(*map(sample.panel_share, (SAW_ONLINE_ONLY, SAW_TV, SAW_ONLINE_GIVEN_TV)))


def _fusion(sample: FoldedPanels) -> FloatArray:
    tv, online = sample.panel_share(SAW_TV), sample.pooled_online_share()
    return four_shares(online * (1 - tv), tv, online)


def _odds_ratio_fusion(sample: FoldedPanels) -> FloatArray:
    tv, online = sample.panel_share(SAW_TV), sample.pooled_online_share()
    # The strata are the segments within which both reaches are flat. Single cells can be too thin to hold a pair.
    pairs, stratum = np.unique(np.round(tv + 1j * online, 11), return_inverse=True)
    tables = sum_by(stratum, sample.tally[..., 1].sum(0), len(pairs))
    both = _overlap(tv, online, *_mantel_haenszel(tables))
    return four_shares(online - both, tv, ratio(both, tv))


def _mantel_haenszel(tables: FloatArray) -> tuple[float, float]:
    """The common odds ratio of strata × outcomes as a numerator and a denominator, since either may be zero."""
    size = tables.sum(1)
    agree = float(ratio(tables[:, BOTH] * tables[:, NEITHER], size).sum())
    differ = float(ratio(tables[:, TV_ONLY] * tables[:, INCREMENTAL], size).sum())
    return (agree, differ) if agree + differ > 0 else (1.0, 1.0)


def _overlap(tv: FloatArray, online: FloatArray, agree: float, differ: float) -> FloatArray:
    """The share reached by both that solves differ × both × neither = agree × TV only × incremental."""
    linear, constant = agree * (tv + online) + differ * (1 - tv - online), agree * tv * online
    # The discriminant as a sum of terms that are never negative, so that nothing cancels.
    mixed = 2 * agree * differ * (tv * (1 - tv) + online * (1 - online))
    root = np.sqrt((agree * (tv - online)) ** 2 + (differ * (1 - tv - online)) ** 2 + mixed.clip(0))
    both: FloatArray = ratio(2 * constant, linear + root).clip(np.maximum(tv + online - 1, 0), np.minimum(tv, online))
    return both
