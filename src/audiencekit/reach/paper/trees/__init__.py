"""The reach paper's estimators, all built on regression trees."""

from audiencekit.reach.paper.trees.comparisons import fusion, odds_ratio_fusion, panel_only
from audiencekit.reach.paper.trees.enrichment import deir
from audiencekit.reach.paper.trees.working import DeirWorking

__all__ = ["DeirWorking", "deir", "fusion", "odds_ratio_fusion", "panel_only"]
