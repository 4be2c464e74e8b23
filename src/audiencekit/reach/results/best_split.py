"""The best split of a budget, or the least spend for a wanted reach."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Generic, Protocol, Self, TypeVar

import numpy as np
import polars as pl

from audiencekit.errors import InputError, listed, require_choice
from audiencekit.reach.adjust.official import Official, by_medium, require_number
from audiencekit.reach.adjust.scaling import Scaling
from audiencekit.reach.adjust.what_if import require_possible
from audiencekit.reach.model.groups import Groups, select_groups
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.model.targets import Target
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.stats.arrays import FloatArray
from audiencekit.stats.intervals import Interval

if TYPE_CHECKING:
    from audiencekit.reach.planner.allocation import Allocator

Bounds = Mapping[str, tuple[float | None, float | None]]

USUAL_MOST = 3.0  # times a medium's actual spend
MOST_EXPOSURES = 20
LEAST_GAIN = 1e-5


class Plannable(Protocol):
    """What a best split needs of a fitted campaign."""

    @property
    def scaling(self) -> Scaling: ...
    @property
    def official(self) -> Official: ...
    @property
    def tabulator(self) -> Tabulator: ...
    @property
    def record(self) -> Record: ...
    @property
    def media(self) -> tuple[str, ...]: ...
    def what_if(self, *, spend: Mapping[str, float]) -> Self: ...
    def net_reach(self, groups: Groups, at_least: int) -> Interval: ...


F = TypeVar("F", bound=Plannable)


@dataclass(frozen=True, eq=False, repr=False)
class BestSplit(Result, Generic[F]):
    """From `best_split`. The gain is over the actual split, scaled to the same budget. Shares are of the target.

    Example:
        >>> import audiencekit as ak
        >>> spend = {"tv": 9e6, "youtube": 6e5, "meta": 4e5}
        >>> best = ak.media_reach("media.csv", media=list(spend), demographics="age", spend=spend).best_split()
        >>> round(sum(best.spend.values()))
        10000000
    """

    spend: dict[str, float]
    actual_spend: dict[str, float]
    budget: float
    budget_low: float | None  # only for a wanted reach; None above is beyond the bounds
    budget_high: float | None
    reach: float
    reach_low: float | None
    reach_high: float | None
    gain: float
    gain_low: float | None
    gain_high: float | None
    actual_reach: float
    wanted: float | None
    target: str | None
    at_least: int
    notes: tuple[str, ...]
    what_if: F  # the campaign with this split, which has all the usual tables
    record: Record

    presented_by = "audiencekit.reach.present.best_split:BestSplitPresenter"

    @property
    def credible(self) -> bool | None:
        """Whether the split is credibly better than the actual one. None without intervals."""
        return None if self.gain_low is None else self.gain_low > LEAST_GAIN

    def table(self) -> pl.DataFrame:
        """A row for each medium. The figures of the whole split are the same on each."""
        spend, actual = (np.array(list(each.values())) for each in (self.spend, self.actual_spend))
        rows = {"actual_spend": actual, "spend": spend, "factor": spend / actual, "share": spend / self.budget}
        names = [name + end for name in ("budget", "reach", "gain") for end in ("", "_low", "_high")]
        whole = (pl.lit(getattr(self, name), pl.Float64).alias(name) for name in (*names, "actual_reach"))
        return pl.DataFrame({"medium": list(self.spend), **rows}).with_columns(
            *whole, credible=pl.lit(self.credible, pl.Boolean)
        )


def best_split(
    fit: F, budget: float | None, wanted: float | None, target: Target | None, least: int, bounds: Bounds
) -> BestSplit[F]:
    group = select_groups(fit.tabulator.data.cells, None, None if target is None else [target])
    allocator = _allocator(fit, group, least, by_medium("bounds", bounds))
    names, actual = [fit.media[place] for place in allocator.media], float(fit.net_reach(group, least).estimate[0, 0])
    best = allocator.best(_budget(allocator, budget, wanted, actual))
    spend = dict(zip(names, best.tolist(), strict=True))
    scenario, reach = fit.what_if(spend=spend), actual + allocator.change(best)
    # At more than one exposure, the what-if's own figure is split by a simulated panel, so only its width is taken.
    own = scenario.net_reach(group, least)[0]
    level = Interval(*(reach + end - own.estimate for end in (own.estimate, own.low, own.high))).clipped(0, 1)
    ends: list[float | None] = [None, None]
    if wanted is not None and fit.scaling.start.draws:
        ends = [allocator.least_budget(wanted - actual + reach - end[0]) for end in (level.high, level.low)]

    name = group.labels.get("target", [None])[0]
    options = Record.of_options(budget=budget, wanted_reach=wanted, target=name, at_least=least, bounds=bounds or None)
    return BestSplit(
        spend,
        dict(zip(names, allocator.actual.tolist(), strict=True)),
        float(best.sum()),
        ends[0],
        ends[1],
        *_figures(level),
        *_figures(allocator.gain(best, fit.scaling.measured.seed)),
        actual,
        wanted,
        name,
        least,
        _notes(fit, allocator, best, bounds),
        scenario,
        fit.record + options,
    )


def _figures(found: Interval) -> tuple[float, float | None, float | None]:
    low, high = (None if math.isnan(end[0]) else float(end[0]) for end in (found.low, found.high))
    return float(found.estimate[0]), low, high


def _allocator(fit: Plannable, group: Groups, least: int, bounds: Bounds) -> "Allocator":
    from audiencekit.reach.planner.allocation import Allocator

    scaling, spend = fit.scaling, fit.official.spend
    if not isinstance(least, Integral) or not 1 <= least <= MOST_EXPOSURES:
        raise InputError(f"at_least is {least!r}. Give a whole number of exposures from 1 to {MOST_EXPOSURES}.")
    if len(paid := [place for place, name in enumerate(fit.media) if name in spend]) < 2:
        raise InputError(f"A best split needs the actual spend on two or more of {listed(fit.media)}.")
    for place in paid if least == 1 else range(len(fit.media)):
        scaling.measured.require_counts(place, "A best split")
    actual = np.array([spend[fit.media[place]] for place in paid], float)
    low, high = 0 * actual, actual * [min(USUAL_MOST / scaling.asked[place], scaling.most(place)) for place in paid]
    high = np.maximum(high, actual)
    for name, pair in bounds.items():
        require_choice("The medium of a bound", name, [fit.media[place] for place in paid])
        row = paid.index(fit.media.index(name))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f'The bounds of "{name}" are {pair!r}. Give its least and most spend. Either may be None.')
        for amount in (amount for amount in pair if amount is not None):
            require_number(f'A bound of "{name}"', amount)
        low[row] = pair[0] or 0
        require_possible(scaling, paid[row], low[row] / actual[row], "A bound")
        high[row] = max(high[row], low[row]) if pair[1] is None else min(pair[1], actual[row] * scaling.most(paid[row]))
        if not 0 <= low[row] <= high[row]:
            raise InputError(
                f'The bounds of "{name}" are {pair!r}. Give its least spend, from 0 up, and then its most.'
            )
    return Allocator(scaling, group, least, np.array(paid), actual, low, high)


def _budget(allocator: "Allocator", budget: float | None, wanted: float | None, actual: float) -> float:
    if wanted is None:
        budget = float(allocator.actual.sum()) if budget is None else budget
        require_number("budget", budget)
        least, most = allocator.low.sum(), allocator.high.sum()
        if not (budget > 0 and least * (1 - 1e-9) <= budget <= most * (1 + 1e-9)):
            raise InputError(
                f"The budget is {budget:,.0f}, but the bounds allow only {least:,.0f} to {most:,.0f}. They are amounts "
                f"of spend, and a medium with none may take up to {USUAL_MOST:g} times its actual spend."
            )
        return budget
    if budget is not None:
        raise InputError("Give either a budget or a wanted reach.")
    require_number("The wanted reach", wanted)
    if not 0 < wanted < 1:
        raise InputError(f"The wanted reach is {wanted:g}, but it must be a share between 0 and 1.")
    if (found := allocator.least_budget(wanted - actual)) is None:
        top, cost = actual + allocator.change(allocator.high), allocator.high.sum()
        raise InputError(f"No spend within the bounds reaches {wanted:.1%}. The most is {top:.1%}, for {cost:,.0f}.")
    return found


def _notes(fit: Plannable, allocator: "Allocator", best: FloatArray, bounds: Bounds) -> tuple[str, ...]:
    names, notes = [fit.media[place] for place in allocator.media], []
    if held := [name for name in fit.media if name not in names]:
        notes.append(f"Left as delivered, since no spend was given: {listed(held)}.")
    for name, amount, actual, high in zip(names, best, allocator.actual, allocator.high, strict=True):
        if amount > high * (1 - 1e-6) and high != bounds.get(name, (None, None))[1]:
            notes.append(
                f"The split stops {name} at {amount / actual:.2g} times its actual spend, to limit extrapolation."
            )
    if flag := next(filter(None, fit.tabulator.flags(allocator.group, allocator.media.tolist())[0]), ""):
        notes.append(f"Treat this with care ({flag}).")
    return tuple(notes)
