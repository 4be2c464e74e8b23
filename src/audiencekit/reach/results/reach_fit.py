"""A fitted campaign, and every table that it gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import polars as pl

from audiencekit.display import Displayed, digests
from audiencekit.display.blocks import Block
from audiencekit.errors import InputError
from audiencekit.reach.fitting import Settings, fit_estimate
from audiencekit.reach.methods import METHODS
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import By, Groups, select_groups
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.model.targets import Target, Targets
from audiencekit.reach.planner.spend import Spend
from audiencekit.reach.results.comparison import comparison_table
from audiencekit.reach.results.differences import between_targets
from audiencekit.record import Record

# These modules load SciPy or Numba, so each is imported by the method that needs it.
if TYPE_CHECKING:
    from audiencekit.reach.paper.trees.working import DeirWorking
    from audiencekit.reach.planner.splitting import Splitter
    from audiencekit.reach.results.diagnostics import Diagnostics


@dataclass(frozen=True, eq=False, repr=False)
class ReachFit(Displayed):
    """One campaign's reach. Every table has a row for everyone, or for each group of `by` within each of `targets`.

    A target is text such as "women 25-54: gender=female, age=25-54", or a mapping from demographics to
    levels. `targets` is one such text, a list of them, or a mapping from names to targets.
    """

    campaign: Campaign
    settings: Settings
    spend: Spend
    tabulator: Tabulator
    record: Record

    def table(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Incremental, TV, online, both, TV-only and net reach, as shares and people, with 95% intervals."""
        return self.tabulator.table(self.groups(by, targets))

    def difference(self, first: Target, second: Target) -> pl.DataFrame:
        """Each figure in the first target less the same in the second, with its interval."""
        pair = self.groups(None, [first, second])
        return between_targets(self.tabulator, pair)

    def compare(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Incremental reach by every method, beside the direct count, random duplication and the other closed forms."""
        return comparison_table(self.campaign.data, self._every_method, self.groups(by, targets))

    def frequency(self, by: By = None, *, targets: Targets | None = None, up_to: int = 10) -> pl.DataFrame:
        """Reach at 1+, 2+… exposures for TV, online and both together (net), and the gain that online adds."""
        from audiencekit.reach.planner.frequency import frequency_table

        return frequency_table(self.campaign, self._splitter, self.groups(by, targets), up_to)

    def delivery(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Impressions, GRPs, average frequency and on-target share for each medium."""
        from audiencekit.reach.planner.frequency import delivery_table

        return delivery_table(self.campaign, self._splitter, self.groups(by, targets))

    def build_up(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Cumulative TV, online, net and incremental reach at the end of each week."""
        from audiencekit.reach.planner.build_up import build_up_table

        return build_up_table(self.campaign, self._splitter, self.groups(by, targets))

    def cost(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Cost per reach point and per thousand people, and what the incremental reach would have cost on TV."""
        from audiencekit.reach.planner.cost import cost_table

        return cost_table(self.campaign, self.tabulator, self.groups(by, targets), self.spend, self.settings.seed)

    @cached_property
    def diagnostics(self) -> "Diagnostics":
        """Verdicts on the paper's two assumptions, and the effective sample size gained."""
        from audiencekit.reach.results.diagnostics import Diagnostics

        return Diagnostics(self.tabulator)

    @property
    def weights(self) -> dict[str, float]:
        """The weight that DEIR gave each of its data sets."""
        return self._deir.weights

    @property
    def cross_validation(self) -> pl.DataFrame:
        """DEIR's cross-validated error at every tree size and set of weights."""
        return self._deir.surface

    @property
    def segments(self) -> pl.DataFrame:
        """The leaves of DEIR's tree, in words."""
        return self._deir.segments

    def digest(self) -> list[Block]:
        return digests.reach_digest(self.table(), self.campaign.data.cells.in_people)

    def groups(self, by: By = None, targets: Targets | None = None) -> Groups:
        return select_groups(self.campaign.data.cells, by, targets)

    @property
    def _deir(self) -> "DeirWorking":
        if self.settings.method != "deir":
            raise InputError(f'Only method "deir" has weights and segments. This fit used "{self.settings.method}".')
        return cast("DeirWorking", self.tabulator.estimate.working)

    @cached_property
    def _splitter(self) -> "Splitter":
        from audiencekit.reach.planner.splitting import Splitter

        return Splitter(self.campaign, self.tabulator, self.settings.seed)

    @cached_property
    def _every_method(self) -> dict[str, Tabulator]:
        def fitted(method: str) -> Tabulator:
            if method == self.settings.method:
                return self.tabulator
            data = self.campaign.data
            return Tabulator(data, fit_estimate(data, replace(self.settings, method=method, deir=None))[0])

        return {method: fitted(method) for method in METHODS}


def fit_campaign(campaign: Campaign, settings: Settings, spend: Spend) -> ReachFit:
    estimate, adjusted = fit_estimate(campaign.data, settings)
    options = settings.record + Record.of_options(campaign=campaign.name, tv_spend=spend.tv, online_spend=spend.online)
    return ReachFit(campaign, settings, spend, Tabulator(campaign.data, estimate), campaign.record + adjusted + options)
