"""What a fitted campaign gives, whatever its media. Its two views differ only in how they lay the figures out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.methods import METHODS
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.groups import By, Groups, select_groups
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.outcomes import Figure, membership
from audiencekit.reach.model.pair import as_pair
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.model.targets import Target, Targets
from audiencekit.reach.planner.steps import Steps, exposure_steps, weekly_steps
from audiencekit.reach.results.comparison import comparison_table
from audiencekit.reach.results.diagnostics import Diagnostics
from audiencekit.reach.results.differences import between_targets
from audiencekit.record import Record
from audiencekit.report.result import Result

# These load SciPy, so they are imported by the methods that need them.
if TYPE_CHECKING:
    from audiencekit.reach.paper.trees.working import DeirWorking
    from audiencekit.reach.planner.splitting import Splitter


class _NotDeirError(InputError, AttributeError):
    """A refusal that `hasattr` understands too."""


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

    def overlaps(self, by: By = None, *, targets: Targets | None = None, least: float = 0.001) -> pl.DataFrame:
        """The share reached by each combination of media and no others, largest first, down to `least`."""
        names = self.combinations()

        def rows(groups: Groups) -> pl.DataFrame:
            found = self.tabulator.figures(groups, np.eye(len(names) + 1, dtype=bool)[1:])
            people = found.scaled(groups.population[:, None]).columns("share_people")
            order = np.argsort(-found.estimate.round(12), kind="stable") + len(names) * np.arange(len(groups))[:, None]
            flags = self.tabulator.flags_for(groups, self.campaign.data.panel_counts.people[:, 1:], "such")
            return groups.long({"media": names, **found.columns("share"), **people, "flag": flags})[order.ravel()]

        return self._table(by, targets, rows).filter(pl.col("share") >= least)

    def combinations(self) -> list[str]:
        """The name of each outcome that has some medium."""
        return [" + ".join(compress(self.media, reached)) for reached in membership(len(self.media))[1:]]

    def compare(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Incremental reach by every method, beside the direct count, random duplication and the other closed forms."""
        return comparison_table(as_pair(self.campaign.data), self._every_method, self.groups(by, targets))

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
        return self._table(by, targets, self._delivery_rows)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Verdicts on the method's assumptions, and the effective sample size gained."""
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

    def groups(self, by: By = None, targets: Targets | None = None) -> Groups:
        return select_groups(self.campaign.data.cells, by, targets) if by or targets else self.tabulator.everyone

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

    def _cost_columns(self, groups: Groups, paid: Mapping[Figure, float]) -> dict[str, NDArray[Any]]:
        from audiencekit.reach.planner.cost import cost_columns, delivery_cost_columns

        counted = any(self.campaign.exposures[figure.medium].has_frequency for figure in paid)
        delivery = self._delivery_rows(groups) if counted else None
        *columns, note = cost_columns(self.tabulator, groups, paid).items()
        return dict([*columns, *delivery_cost_columns(self.campaign, groups, paid, delivery).items(), note])

    def _delivery_rows(self, groups: Groups) -> pl.DataFrame:
        from audiencekit.reach.planner.delivery import delivery_rows

        return delivery_rows(self.campaign, self._splitter, groups, self._flags)

    def _table(self, by: By, targets: Targets | None, rows: Callable[[Groups], pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(map(rows, self.tabulator.blocks(self.groups(by, targets))))

    @cached_property
    def _splitter(self) -> "Splitter":
        from audiencekit.reach.planner.splitting import Splitter

        return Splitter(self.campaign, self.tabulator, self.settings.seed)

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
