"""A fitted campaign in TV and online, with a column for each figure."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.reach.model.groups import By, Column, Groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.pair import FIGURES, ONLINE, REACHED, TV, as_pair
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.planner.steps import Steps
from audiencekit.reach.results.fit import Fit
from audiencekit.reach.results.pair_table import pair_rows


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

    def cost(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Cost per point, GRP and thousand people or impressions, and what the incremental reach would cost on TV."""
        from audiencekit.reach.planner.cost import on_tv_columns, paid_for

        names = {FIGURES[name]: name for name in ("tv", "online", "incremental")}
        paid = paid_for(names, self.campaign.data.media, self.official.spend)

        def rows(groups: Groups) -> pl.DataFrame:
            labels, columns = [names[figure] for figure in paid], self._cost_columns(groups, paid)
            if (spend := paid.get(FIGURES["tv"])) and self.campaign.exposures[TV].has_frequency:
                on_tv = on_tv_columns(self.scaling, self.tabulator, groups, spend)
                labels.append("incremental on tv")
                unknown = np.full((len(groups), 1), np.nan)
                columns = {name: np.hstack([values, on_tv.get(name, unknown)]) for name, values in columns.items()}
            return groups.long({"reach": labels, **columns})

        return self._table(by, targets, rows)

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
