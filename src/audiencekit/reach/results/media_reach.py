"""A fitted campaign in any number of media, with a row for each medium."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from audiencekit.reach.model.groups import By, Column, Groups
from audiencekit.reach.model.outcomes import Figure, Kind
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.planner.steps import Steps
from audiencekit.reach.results.fit import Fit
from audiencekit.stats.intervals import Interval

KINDS: tuple[Kind, ...] = ("reach", "unique", "incremental", "net")
SERIES_KINDS: tuple[Kind, ...] = ("reach", "net", "incremental")
COST_KINDS: tuple[Kind, ...] = ("reach", "incremental")


class MediaReach(Fit):
    """One campaign's reach in each of its media. `by` and `targets` are as for `ReachFit`.

    Example:
        >>> import audiencekit as ak, polars as pl
        >>> exposures = {"tv": [1, 0, 0] * 200, "radio": [1, 0, 0, 0, 0] * 120, "press": [1, 0] * 300}
        >>> panel = pl.DataFrame({"age": ["18-34"] * 300 + ["35+"] * 300, **exposures})
        >>> fit = ak.media_reach(panel, media=["tv", "radio", "press"], demographics="age")
        >>> fit.table()["net"].round(1).to_list()
        [0.3, 0.5, 0.7]
    """

    presented_by = "audiencekit.reach.present.media:OneInMedia"
    many_presented_by = "audiencekit.reach.present.media:ManyInMedia"

    def table(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each medium's reach, as shares and people, with 95% intervals.

        `unique` is reach by no other medium, `incremental` by none before it, and `net` by it or one before it.
        """
        return self._table(by, targets, self._rows)

    def cost(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Cost per point and thousand people of each medium's reach and incremental reach, and of its impressions."""
        from audiencekit.reach.planner.cost import paid_for

        offered = [Figure(kind, medium) for medium in range(len(self.media)) for kind in COST_KINDS]
        paid = paid_for(offered, self.media, self.official.spend)
        return self._table(
            by,
            targets,
            lambda groups: groups.long(self._labels(list(paid)) | self._cost_columns(groups, paid)),
        )

    def labelled_figures(self) -> tuple[Mapping[str, Sequence[str]], Sequence[Figure]]:
        figures = [Figure(kind, medium) for medium in range(len(self.media)) for kind in KINDS]
        return self._labels(figures), figures

    def _labels(self, figures: Sequence[Figure]) -> dict[str, list[str]]:
        return {"medium": [self.media[each.medium] for each in figures], "figure": [each.kind for each in figures]}

    def _rows(self, groups: Groups) -> pl.DataFrame:
        tabulator, places, population = self.tabulator, range(len(self.media)), groups.population[:, None]
        shares = tabulator.shares(groups)
        columns: dict[str, Column] = {}
        people: dict[str, Column] = {}
        for kind in KINDS:
            found = tabulator.figures(groups, tabulator.sets(Figure(kind, medium) for medium in places), shares)
            columns |= found.columns(kind)
            people |= found.scaled(population).columns(f"{kind}_people")
        evidence = {"panelists": tabulator.panelists(groups)[:, None], "flag": self._flags(groups, places)}
        return groups.long({"medium": self.media, "population": population, **columns, **people, **evidence})

    def _series_figures(self) -> Sequence[Figure]:
        return [Figure(kind, medium) for medium in range(len(self.media)) for kind in SERIES_KINDS]

    def _series_rows(self, groups: Groups, steps: Steps, added: str) -> pl.DataFrame:
        found = self._splitter.shares(groups, steps.counted)
        places = [medium for medium in range(len(self.media)) if Figure("reach", medium) in found]
        unknown = Interval.from_draws(np.full((len(groups), len(steps)), np.nan), None)
        columns: dict[str, Column] = {}
        for kind in SERIES_KINDS:
            each = [found.get(Figure(kind, medium), unknown) for medium in places]
            columns |= Interval.side_by_side(each).columns(added if kind == "incremental" else kind)
        labels = {name: np.tile(values, len(places)) for name, values in steps.labels.items()}
        media, flags = np.take(self.media, places).repeat(len(steps)), self._flags(groups, places).repeat(len(steps), 1)
        return groups.long({"medium": media, **labels, **columns, "flag": flags})
