"""The names and wording of the paper's four methods, and the assumptions that they are told apart by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from audiencekit.reach.model.method import Method
from audiencekit.reach.paper.deir_options import DeirOptions

if TYPE_CHECKING:
    from audiencekit.reach.model.counts import ReachData
    from audiencekit.reach.model.estimate import Estimate

SAME_PANELS = "the online panel is reached online at the same rate as the population (IDA)"
INDEPENDENT_MEDIA = "TV and online exposure are independent (CIA)"
BOTH_ASSUMPTIONS = f"{INDEPENDENT_MEDIA}, and {SAME_PANELS}"


class TreeMethod(Method):
    """Runs the function of its name in `paper.trees`."""

    interval_note = "Intervals come from a bootstrap of the whole procedure."
    two_media = True

    def estimate(self, data: "ReachData", *, intervals: bool, seed: int) -> "Estimate":
        from audiencekit.reach.model.pair import as_pair
        from audiencekit.reach.paper import trees

        found: Estimate = getattr(trees, self.name)(as_pair(data), intervals=intervals, seed=seed, **vars(self))
        return found


@dataclass(frozen=True)
class Deir(TreeMethod):
    variant: DeirOptions | None = None

    name = "deir"
    title = "DEIR"
    description = (
        "Data enriched incremental reach (DEIR; Chen, Koehler, Owen, Remy and Shi) fits a regression tree to the"
        " single-source panel and to imputed data sets, and chooses the tree's size and their weights by"
        " cross-validation."
    )
    assumption = "borrows from the online panel and from independence by cross-validated weights"
    reliance = "The estimate weighs both assumptions by cross-validation, so a failure can bias it somewhat."
    relies_on = ("agreement", "independence")

    @property
    def label(self) -> str:
        if self.variant is None or self.variant == DeirOptions():
            return self.name
        resampled = "+resampled" if self.variant.resample_online else ""
        return f"{self.name} {'+'.join(self.variant.data_sets) or 'D0'}{resampled}"

    @property
    def options(self) -> Mapping[str, object]:
        return vars(self.variant) if self.variant else {}


class PanelOnly(TreeMethod):
    name = "panel_only"
    title = "Panel-only tree"
    description = "A regression tree, pruned by cross-validation, is fitted to the single-source panel alone."
    assumption = "none, apart from equal reach within each segment"
    reliance = "The estimate uses neither assumption."


class Fusion(TreeMethod):
    name = "fusion"
    title = "Fusion"
    description = "Fusion multiplies online reach in both panels by the share of similar people whom TV missed."
    assumption = BOTH_ASSUMPTIONS
    reliance = "The estimate relies on both assumptions, so a failure biases it."
    relies_on = ("agreement", "independence")


class OddsRatioFusion(TreeMethod):
    name = "odds_ratio_fusion"
    title = "Odds-ratio fusion"
    description = (
        "Odds-ratio fusion takes online reach from both panels, and the dependence between TV and online from the"
        " single-source panel."
    )
    assumption = SAME_PANELS
    reliance = "The estimate relies on the first assumption, so its failure biases it."
    relies_on = ("agreement",)
