"""What a fitted campaign gives, whatever its media. Its two views differ only in how they lay the figures out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import By, Groups, select_groups
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.model.targets import Target, Targets
from audiencekit.reach.planner.steps import Steps, exposure_steps, weekly_steps
from audiencekit.reach.results.diagnostics import Diagnostics
from audiencekit.reach.results.differences import between_targets
from audiencekit.record import Record
from audiencekit.report.result import Result

# These load SciPy, so they are imported by the methods that need them.
if TYPE_CHECKING:
    from audiencekit.reach.planner.splitting import Splitter


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result, ABC):
    campaign: Campaign
    settings: Settings
    official: Official
    tabulator: Tabulator
    record: Record
    many_presented_by: ClassVar[str]  # as `presented_by`, for many such campaigns

    @classmethod
    def of(cls, campaign: Campaign, settings: Settings, official: Official) -> Self:
        estimate, adjusted = official.applied(campaign.data, settings.estimate(campaign.data))
        record = campaign.record + settings.record + Record.of_options(campaign=campaign.name) + adjusted
        return cls(campaign, settings, official, Tabulator(campaign.data, estimate), record)

    @classmethod
    def figures(cls, media: Sequence[str]) -> dict[str, tuple[str, str]]:
        """The columns that a table of campaigns' official figures may have, each with its kind and medium."""
        return {f"{medium}_{kind.name}": (kind.name, medium) for kind in fields(Official) for medium in media}

    @property
    def method(self) -> Method:
        return self.settings.method

    @property
    def media(self) -> tuple[str, ...]:
        return self.campaign.data.media

    @abstractmethod
    def table(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """The main figures."""

    def table_among_many(self, by: By, targets: Targets | None) -> pl.DataFrame:
        return self.table(by, targets=targets)

    def difference(self, first: Target, second: Target) -> pl.DataFrame:
        """Each figure in the first target less the same in the second, with its interval."""
        return between_targets(self.tabulator, self.groups(None, [first, second]), *self.labelled_figures())

    def frequency(self, by: By = None, *, targets: Targets | None = None, up_to: int = 10) -> pl.DataFrame:
        """Reach at 1+, 2+… exposures in each medium and in the media together (net), and what a medium adds to that."""
        steps = exposure_steps(self.campaign, self._splitter.donors, self._series_figures(), up_to)
        return self._table(by, targets, lambda groups: self._series_rows(groups, steps, "gain"))

    def build_up(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each medium's reach, and net and incremental reach, up to the end of each week."""
        steps = weekly_steps(self.campaign, self._splitter.donors, self._series_figures())
        return self._table(by, targets, lambda groups: self._series_rows(groups, steps, "incremental"))

    def delivery(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Impressions, GRPs, average frequency and on-target share for each medium."""
        from audiencekit.reach.planner.delivery import delivery_rows

        return self._table(
            by, targets, lambda groups: delivery_rows(self.campaign, self._splitter, groups, self._flags)
        )

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Verdicts on the method's assumptions, and the effective sample size gained."""
        return Diagnostics(self.tabulator)

    def groups(self, by: By = None, targets: Targets | None = None) -> Groups:
        return select_groups(self.campaign.data.cells, by, targets)

    @abstractmethod
    def labelled_figures(self) -> tuple[Mapping[str, Sequence[str]], Sequence[Figure]]:
        """The main table's figures, and the columns that name them when each has a row."""

    @abstractmethod
    def _series_figures(self) -> Sequence[Figure]:
        """Those of frequency and build-up."""

    @abstractmethod
    def _series_rows(self, groups: Groups, steps: Steps, added: str) -> pl.DataFrame:
        """`added` names the column of what a medium adds."""

    def _flags(self, groups: Groups, media: Sequence[int]) -> NDArray[np.str_]:
        return self.tabulator.flags(groups, media)

    def _table(self, by: By, targets: Targets | None, rows: Callable[[Groups], pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(map(rows, self.tabulator.blocks(self.groups(by, targets))))

    @cached_property
    def _splitter(self) -> "Splitter":
        from audiencekit.reach.planner.splitting import Splitter

        return Splitter(self.campaign, self.tabulator, self.settings.seed)
