"""Least-squares regression trees on sums per cell, which behave like rpart's `anova` trees."""

from audiencekit.stats.tree.growing import grow
from audiencekit.stats.tree.layout import PEOPLE, SQUARES, TOTAL, WEIGHT, Features, Limits, Tree, features_of
from audiencekit.stats.tree.pruning import leaves_at, locate, node_sums, pruning_sequence
from audiencekit.stats.tree.validation import cross_validate, first_least, fold_cutoffs

__all__ = [
    "PEOPLE",
    "SQUARES",
    "TOTAL",
    "WEIGHT",
    "Features",
    "Limits",
    "Tree",
    "cross_validate",
    "features_of",
    "first_least",
    "fold_cutoffs",
    "grow",
    "leaves_at",
    "locate",
    "node_sums",
    "pruning_sequence",
]
