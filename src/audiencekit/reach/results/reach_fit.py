"""A fitted campaign in TV and online, with a column for each figure."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.methods import METHODS
from audiencekit.reach.model.groups import By, Column, Groups
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.pair import FIGURES, ONLINE, REACHED, TV, as_pair
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.planner.steps import Steps
from audiencekit.reach.results.comparison import comparison_table
from audiencekit.reach.results.fit import Fit
from audiencekit.reach.results.pair_table import pair_rows

if TYPE_CHECKING:
    from audiencekit.reach.paper.trees.working import DeirWorking


class _NotDeirError(InputError, AttributeError):
    """A refusal that `hasattr` understands too."""


class ReachFit(Fit):
    """One campaign's reach. Every table has a row for everyone, or for each group of `by` within each of `targets`.

    A target is text such as "women 25-54: gender=female, age=25-54", or a mapping from demographics to
    levels. `targets` is one such text, a list of them, or a mapping from names to targets.

    Example:
        >>> import audiencekit as ak, polars as pl
        >>> exposures = {"tv": [1, 0, 0] * 200, "online": [1, 0, 0, 0, 0] * 120}
        >>> panel = pl.DataFrame({"age": ["18-34", "35+"] * 300, **exposures})
        >>> fit = ak.incremental_reach(panel, demographics="age")
        >>> fit.table(by="age")["incremental"].round(2).to_list()
        [0.13, 0.13]
    """

    presented_by = "audiencekit.reach.present.campaign:OneCampaign"
    many_presented_by = "audiencekit.reach.present.campaigns:ManyCampaigns"

    @classmethod
    def figures(cls, media: Sequence[str]) -> dict[str, tuple[str, str]]:
        """Online's reach is what this view is there to estimate."""
        return {name: figure for name, figure in super().figures(media).items() if name != "online_reach"}

    def table(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Incremental, TV, online, both, TV-only and net reach, as shares and people, with 95% intervals."""
        return self._table(by, targets, partial(pair_rows, self.tabulator))

    def table_among_many(self, by: By, targets: Targets | None) -> pl.DataFrame:
        """With the online panel's own reach, as in the paper's Table 2.1."""
        groups, table = self.groups(by, targets), self.table(by, targets=targets)
        weight = as_pair(self.campaign.data).online_counts.weight
        direct = pl.Series(groups.total(weight[:, REACHED])) / pl.Series(groups.total(weight.sum(1)))
        return table.insert_column(table.columns.index("panelists"), direct.fill_nan(None).alias("online_panel_reach"))

    def compare(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Incremental reach by every method, beside the direct count, random duplication and the other closed forms."""
        return comparison_table(self.campaign.data, self._every_method, self.groups(by, targets))

    def cost(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Cost per reach point and per thousand people, and what the incremental reach would have cost on TV."""
        from audiencekit.reach.planner.cost import cost_columns, on_tv_columns, paid_for

        names = {FIGURES[name]: name for name in ("tv", "online", "incremental")}
        paid = paid_for(names, self.campaign.data.media, self.official.spend)

        def rows(groups: Groups) -> pl.DataFrame:
            labels, columns = [names[figure] for figure in paid], cost_columns(self.tabulator, groups, paid)
            if (spend := paid.get(FIGURES["tv"])) and self.campaign.exposures[TV].has_frequency:
                on_tv = on_tv_columns(self.campaign, self.tabulator, groups, spend, self.settings.seed)
                labels.append("incremental on tv")
                columns = {name: np.hstack([values, on_tv[name]]) for name, values in columns.items()}
            return groups.long({"reach": labels, **columns})

        return self._table(by, targets, rows)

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

    def labelled_figures(self) -> tuple[Mapping[str, Sequence[str]], Sequence[Figure]]:
        return {"figure": list(FIGURES)}, list(FIGURES.values())

    def _series_figures(self) -> Sequence[Figure]:
        return [FIGURES[name] for name in ("tv", "online", "net", "incremental")]

    def _series_rows(self, groups: Groups, steps: Steps, added: str) -> pl.DataFrame:
        names = {figure: name for name, figure in FIGURES.items()} | {FIGURES["incremental"]: added}
        columns: dict[str, Column] = {}
        for figure, found in self._splitter.shares(groups, steps.counted).items():
            columns |= found.columns(names[figure])
        return groups.long({**steps.labels, **columns, "flag": self._flags(groups, [ONLINE])})

    def _flags(self, groups: Groups, media: Sequence[int]) -> NDArray[np.str_]:
        """Every row has the flag of the headline figure."""
        return self.tabulator.flags(groups, [ONLINE])

    @property
    def _deir(self) -> "DeirWorking":
        if self.method.name != "deir":
            raise _NotDeirError(f'Only method "deir" has weights and segments. This fit used "{self.method.name}".')
        return cast("DeirWorking", self.tabulator.estimate.working)

    @cached_property
    def _every_method(self) -> dict[Method, Tabulator]:
        def fitted(method: Method) -> Tabulator:
            if method is self.method:
                return self.tabulator
            return self.of(self.campaign, replace(self.settings, method=method), self.official).tabulator

        return {method: fitted(method) for method in (METHODS | {self.method.name: self.method}).values()}
