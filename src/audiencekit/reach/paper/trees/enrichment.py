"""Data enrichment for incremental reach (DEIR): section 5 of the paper, with the variants of its appendix A.4."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.pair import Pair
from audiencekit.reach.paper.deir_options import DeirOptions
from audiencekit.reach.paper.threads import in_threads
from audiencekit.reach.paper.trees import blending
from audiencekit.reach.paper.trees.blending import blend, held_out_errors, weight_grid
from audiencekit.reach.paper.trees.bootstrap import bootstrap
from audiencekit.reach.paper.trees.folds import (
    FOLDS,
    LIMITS,
    SAW_ONLINE,
    SAW_ONLINE_GIVEN_TV,
    SAW_ONLINE_ONLY,
    SAW_TV,
    YES_OR_NO,
    FoldedPanels,
    OnlineFolds,
    tree_sums,
)
from audiencekit.reach.paper.trees.shares import four_shares
from audiencekit.reach.paper.trees.working import DeirWorking, Search
from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.compiled import CORES
from audiencekit.stats.tree import (
    TOTAL,
    WEIGHT,
    Features,
    features_of,
    first_least,
    fold_cutoffs,
    grow,
    leaves_at,
    locate,
    node_sums,
    pruning_sequence,
)

_MOST_THREADS = 4  # each holds a tally of its own, and there are only ten folds


def deir(data: Pair, *, intervals: bool, seed: int, variant: DeirOptions | None = None) -> Estimate:
    """Blend the panel's incremental reach with imputed versions of it, within the leaves of a tree.

    The tree's size and the blend's weights are chosen together by cross-validation.
    """
    options = variant or DeirOptions()
    shares, search = _enrich(FoldedPanels.draw(data, np.random.SeedSequence(seed)), options)
    draws = bootstrap(partial(_shares, options=options), data, seed) if intervals else None
    return Estimate(shares, draws, bootstrapped=intervals, working=DeirWorking.of(data, options, search))


@dataclass(frozen=True)
class _Imputed:
    """Table 5.1 for all of the panel or part of it."""

    observed: FloatArray  # a tree's sums of incremental reach
    sums: FloatArray  # cells × the columns of `blending`
    tv: FloatArray


def _shares(sample: FoldedPanels, options: DeirOptions) -> FloatArray:
    return _enrich(sample, options)[0]


def _enrich(sample: FoldedPanels, options: DeirOptions) -> tuple[FloatArray, Search]:
    # With no online panel D1 is empty and D3 repeats D2.
    data_sets = tuple(name for name in options.data_sets if name == "D2" or sample.data.sources)
    features, grid = sample.features, weight_grid(data_sets)
    observed = tree_sums(sample.tally.sum(0), SAW_ONLINE_ONLY)
    tree = grow(features, observed, LIMITS)
    sequence = pruning_sequence(tree, LIMITS.complexity)

    def fold_errors(fold: int, online: OnlineFolds) -> FloatArray:
        part = _impute(sample, sample.tally_without(fold), online, data_sets)
        part.sums[:, blending.HELD_WEIGHT :] = (observed - part.observed)[:, WEIGHT : TOTAL + 1]
        fitted = grow(features, part.observed, LIMITS)
        cutoffs = fold_cutoffs(tree, sequence, fitted)
        return held_out_errors(fitted, cutoffs, node_sums(fitted, features, part.sums), grid)

    online = [sample.online.resampled(sample.rng) if options.resample_online else sample.online for _ in range(FOLDS)]
    calls: list[Callable[[], Any]] = [partial(fold_errors, fold, online[fold]) for fold in range(FOLDS)]
    calls += [partial(_impute, sample, sample.tally, sample.online, data_sets)]
    calls += [partial(sample.panel_share, SAW_ONLINE_GIVEN_TV)]
    *by_fold, whole, online_given_tv = in_threads(calls, min(CORES, _MOST_THREADS))
    sums = node_sums(tree, features, whole.sums)
    # The first term holds nobody out, so it is zero, or NaN where the final tree could not attain the weights.
    errors = held_out_errors(tree, sequence, sums, grid) + sum(by_fold)

    size, point = divmod(first_least(errors.ravel()), grid.shape[1])
    leaves, leaf = leaves_at(tree, sequence[size]), locate(tree, features, sequence[size])
    by_node = np.zeros(len(sums))
    by_node[leaves] = blend(sums, leaves, grid)[:, point]
    shares = four_shares(by_node[leaf], whole.tv, online_given_tv)
    return shares, Search(tree, features, sequence, grid, errors / sums[0, blending.PANEL_WEIGHT], size, point, by_node)


def _impute(sample: FoldedPanels, tally: FloatArray, online: OnlineFolds, data_sets: tuple[str, ...]) -> _Imputed:
    """Fit the imputation trees to a tally of the panel, and total each data set's incremental reach by cell."""
    observed = tree_sums(tally.sum(0), SAW_ONLINE_ONLY)
    tv, saw_online = sample.fit(tree_sums(tally, SAW_TV)), tree_sums(tally, SAW_ONLINE)
    missed_by_tv = observed[:, WEIGHT] * (1 - tv)
    sums = np.zeros((len(observed), blending.COLUMNS))
    sums[:, blending.D0], sums[:, blending.PANEL_WEIGHT] = observed[:, TOTAL], observed[:, WEIGHT]
    if "D1" in data_sets:
        # Outcomes are tv + 2 × online, so each cell's four read as two cells with two outcomes each.
        by_online = tree_sums(tally.reshape(FOLDS, -1, 2, 2), YES_OR_NO)
        tv_given_online = sample.fit(by_online, _with_online_exposure(sample.data))[1::2]
        reached = online.sums.sum(0)
        sums[:, blending.D1] = reached[:, TOTAL] * (1 - tv_given_online)
        sums[:, blending.ONLINE_WEIGHT] = reached[:, WEIGHT]
        sums[:, blending.POPULATION] = sample.data.cells.population
    if "D2" in data_sets:
        sums[:, blending.D2] = sample.fit(saw_online) * missed_by_tv
    if "D3" in data_sets:
        sums[:, blending.D3] = sample.fit(saw_online + online.sums) * missed_by_tv
    return _Imputed(observed, sums, tv)


def _with_online_exposure(data: Pair) -> Features:
    """Every cell twice, missed online and then reached, with that as one more feature."""
    cells = data.cells
    codes = np.column_stack([cells.codes.repeat(2, axis=0), np.tile([0, 1], len(cells))])
    positions = [*(demographic.positions for demographic in cells.demographics), np.arange(2.0)]
    return features_of(codes, positions, [*(demographic.ordered for demographic in cells.demographics), True])
