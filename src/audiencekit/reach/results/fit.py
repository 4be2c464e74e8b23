"""What a fitted campaign gives, whatever its media. Its two views differ only in how they lay the figures out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.adjust.scaling import Measured, Scaling
from audiencekit.reach.adjust.what_if import scenario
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
from audiencekit.stats.intervals import Interval

# These load SciPy, so they are imported by the methods that need them.
if TYPE_CHECKING:
    from audiencekit.reach.paper.trees.working import DeirWorking
    from audiencekit.reach.planner.splitting import Splitter
    from audiencekit.reach.results.best_split import BestSplit


class _NotDeirError(InputError, AttributeError):
    """A refusal that `hasattr` understands too."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result, ABC):
    campaign: Campaign
    settings: Settings
    official: Official
    tabulator: Tabulator
    record: Record
    scaling: Scaling
    scenarios: Mapping[str, "Fit | BestSplit[Fit]"] = field(default_factory=dict)  # for its reports
    many_presented_by: ClassVar[str]  # as `presented_by`, for many such campaigns

    @classmethod
    def of(cls, campaign: Campaign, settings: Settings, official: Official) -> Self:
        adjusted = official.record(campaign.data.media)
        estimate, informed = settings.informed_estimate(campaign)
        scaling = Scaling.none(Measured(campaign, estimate, settings.seed))
        if official.matched:
            from audiencekit.reach.adjust.matching import match

            scaling, notes = match(scaling.measured, official)
            adjusted += Record(adjustments=notes)
        record = campaign.record + settings.record + Record.of_options(campaign=campaign.name) + informed + adjusted
        return cls(campaign, settings, official, Tabulator(campaign.data, scaling.estimate()), record, scaling)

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
        steps = exposure_steps(self._panel, self._splitter.donors, self._series_figures(), up_to)
        return self._table(by, targets, lambda groups: self._series_rows(groups, steps, "gain"))

    def build_up(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each medium's reach, and net and incremental reach, up to the end of each week."""
        steps = weekly_steps(self._panel, self._splitter.donors, self._series_figures())
        return self._table(by, targets, lambda groups: self._series_rows(groups, steps, "incremental"))

    def delivery(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Impressions, GRPs, average frequency and on-target share for each medium."""
        return self._table(by, targets, self._delivery_rows)

    @property
    def factors(self) -> dict[str, float]:
        """Each medium's delivery over what the panel saw, after any official figures and what-if."""
        return dict(zip(self.media, (self.scaling.matched * self.scaling.asked).tolist(), strict=True))

    def what_if(self, factors: Mapping[str, float] | None = None, *, spend: Mapping[str, float] | None = None) -> Self:
        """The campaign with some media's delivery multiplied by `factors`, or bought with a new `spend`.

        That is more or less weight in the same weeks, on the same schedule and at the same prices, and not more weeks.
        The result has all the usual tables, and `changes`.
        """
        scaling, official, record = scenario(self.scaling, self.official, factors, spend)
        tabulator = Tabulator(self.campaign.data, scaling.estimate())
        return type(self)(self.campaign, self.settings, official, tabulator, self.record + record, scaling)

    @property
    def scenario(self) -> dict[str, float]:
        """In a what-if, the factor of each medium that differs from the actual campaign."""
        return {
            name: factor for name, factor in zip(self.media, self.scaling.asked.tolist(), strict=True) if factor != 1
        }

    def with_scenarios(self, scenarios: "Sequence[Fit | BestSplit[Fit]] | Mapping[str, Fit | BestSplit[Fit]]") -> Self:
        """The same result, whose printouts and reports also show these of its what-ifs and best splits."""
        from audiencekit.reach.results.changes import named_scenarios

        return replace(self, scenarios=named_scenarios(self.scaling, scenarios))

    def what_ifs(self) -> dict[str, "Fit"]:
        return {name: each if isinstance(each, Fit) else each.what_if for name, each in self.scenarios.items()}

    def best_splits(self) -> dict[str, "BestSplit[Fit]"]:
        return {name: each for name, each in self.scenarios.items() if not isinstance(each, Fit)}

    def changes(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each figure of a what-if, or of each of `with_scenarios`, beside the actual one, and the change."""
        from audiencekit.reach.results.changes import change_rows, stacked

        if self.scenarios:
            return stacked({name: each.changes(by, targets=targets) for name, each in self.what_ifs().items()})
        return self._table(
            by, targets, lambda groups: change_rows(self.scaling, self.tabulator, groups, *self.labelled_figures())
        )

    def curves(
        self, by: By = None, *, targets: Targets | None = None, factors: Iterable[float] | None = None
    ) -> pl.DataFrame:
        """Each medium's reach, and the whole plan's net reach, against GRPs and spend, from 0 to 3 times the actual."""
        from audiencekit.reach.planner.curves import checked_factors, curve_rows

        points, spend = checked_factors(factors), self.official.spend
        if not any(each.has_frequency for each in self.campaign.exposures):
            self.scaling.measured.require_counts(0, "A reach curve")

        def rows(groups: Groups) -> pl.DataFrame:
            return curve_rows(self.scaling, self.tabulator, groups, points, self._delivery_rows(groups), spend)

        return self._table(by, targets, rows)

    def best_split(
        self,
        budget: float | None = None,
        *,
        reach: float | None = None,
        target: Target | None = None,
        at_least: int = 1,
        bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    ) -> "BestSplit[Self]":
        """The split of a budget that most raises net reach, among the media that have a spend and counts.

        Args:
            budget: The amount to split. By default, what was spent.
            reach: In place of a budget, the net reach wanted, as a share. The result is then the least spend for it.
            target: Whose reach to raise. By default, everyone's.
            at_least: The exposures, in all media together, that it takes to count as reached.
            bounds: Any medium's least and most spend. By default, from 0 to 3 times its actual spend.
        """
        from audiencekit.reach.results.best_split import best_split

        return best_split(self, budget, reach, target, at_least, bounds or {})

    def net_reach(self, groups: Groups, at_least: int) -> Interval:
        """Groups × 1, with the exposures in all media counted together."""
        net = Figure("net", len(self.media) - 1)
        if at_least == 1:
            return self.tabulator.figures(groups, self.tabulator.sets([net]))
        counted = net.holds(self._splitter.donors.exposures(self._panel)[:, None], at_least)
        return self._splitter.shares(groups, {net: counted})[net]

    def yardstick(self) -> pl.DataFrame:
        """Incremental reach, its share of the medium's and its cost per point, beside the quartiles in the norms."""
        from audiencekit.reach.norms.matching import Match
        from audiencekit.reach.norms.yardstick import placing

        if (norms := self.settings.norms) is None:
            raise InputError("A yardstick needs past campaigns. Give norms (--norms FILE).")
        return placing(Match(norms.pools, self.campaign, self.settings.category), self.tabulator, self.official.spend)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """Verdicts on the method's assumptions, and the effective sample size gained."""
        return Diagnostics(Tabulator(self.campaign.data, self.scaling.start))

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

        return delivery_rows(self.scaling, self._unscaled_splitter, self.tabulator, groups, self._flags)

    def _table(self, by: By, targets: Targets | None, rows: Callable[[Groups], pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(map(rows, self.tabulator.blocks(self.groups(by, targets))))

    @cached_property
    def _splitter(self) -> "Splitter":
        from audiencekit.reach.planner.splitting import Splitter

        return Splitter(self._panel, self.tabulator, self.settings.seed)

    @cached_property
    def _unscaled_splitter(self) -> "Splitter":
        from audiencekit.reach.planner.splitting import Splitter

        return Splitter(self.campaign, Tabulator(self.campaign.data, self.scaling.start), self.settings.seed)

    @cached_property
    def _panel(self) -> Campaign:
        scaling = self.scaling
        return scaling.measured.response.simulated(scaling.factors) if scaling.changes_delivery else self.campaign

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
            other = self.of(self.campaign, replace(self.settings, method=method), self.official).scaling
            return Tabulator(self.campaign.data, other.times(self.scaling.asked).estimate())

        methods = (METHODS | {self.method.name: self.method}).values()
        return {method: fitted(method) for method in track(methods, "Fitting each method", len(methods))}
