"""Which panels to buy: the precision that given sizes bring, and the sizes that a given precision needs."""

import math
from dataclasses import dataclass, field
from numbers import Real

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.pair import INCREMENTAL
from audiencekit.reach.paper.closed_forms import ASSUMPTIONS
from audiencekit.reach.paper.precision import Precision, precisions
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.stats.arrays import NORMAL_95, FloatArray

# With fewer incrementally reached panelists than this, a normal interval is a poor guide.
FEW_EVENTS = 10
# A margin this wide that also swamps the figure was meant in points.
MISTYPED_MARGIN = 0.1
_SMALLEST, _LARGEST = 1e-6, 1e12
_COLUMNS = {
    "estimator": pl.String,
    "panel_size": pl.Int64,
    "online_panel_size": pl.Int64,
    "standard_error": pl.Float64,
    "margin": pl.Float64,
    "equivalent_panelists": pl.Int64,
    "gain": pl.Int64,
    "cost": pl.Float64,
    "bias": pl.Float64,
    "assumption": pl.String,
    "note": pl.String,
}


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """Panel sizes and precision for each of the four closed-form estimators."""

    record: Record
    _rows: pl.DataFrame = field(repr=False)
    presented_by = "audiencekit.reach.present.plan:PlanPresenter"

    def table(self) -> pl.DataFrame:
        """One row an estimator.

        `margin` is half the width of a 95% interval. `equivalent_panelists` is the size of single-source
        panel that would be as precise with no assumption, and `gain` is that less `panel_size`. `bias` is
        how far off the estimator is at the reach levels given, and is no part of `margin`.
        """
        return self._rows.clone()


@dataclass(frozen=True)
class _Question:
    panel_size: int | None
    online_panel_size: int | None
    margin: float | None
    budget: float | None
    costs: tuple[float, float] | None

    def sizes(self, precision: Precision) -> tuple[int, int | None]:
        """The two panel sizes that answer the question. The second is None when no online panel can."""
        variance = None if self.margin is None else (self.margin / NORMAL_95) ** 2
        match self.panel_size, self.online_panel_size, variance, self.budget, self.costs:
            case int(panel), online, None, None, _:
                return panel, online or 0
            case int(panel), None, float(wanted), None, _:
                return panel, precision.online_size_for(wanted, panel)
            case None, None, float(wanted), None, (panel_cost, online_cost):
                return precision.cheapest(wanted, panel_cost, online_cost)
            case None, online, float(wanted), None, _:
                return precision.panel_size_for(wanted, online or 0), online or 0
            case None, None, None, float(budget), (panel_cost, online_cost):
                return precision.most_precise(budget, panel_cost, online_cost)
        raise InputError(
            "These options do not make one question. Give panel_size and online_panel_size to get the margin;"
            " margin and one size to get the other size; margin and both costs to get the cheapest mix;"
            " or budget and both costs to get the most precise mix."
        )


def plan_panels(
    *,
    tv: float,
    online: float,
    incremental: float | None = None,
    panel_size: int | None = None,
    online_panel_size: int | None = None,
    margin: float | None = None,
    panel_cost: float | None = None,
    online_panel_cost: float | None = None,
    budget: float | None = None,
    group_share: float = 1.0,
    design_effect: float = 1.0,
    online_design_effect: float = 1.0,
) -> Plan:
    """Work out the precision of incremental reach from panel sizes, or the sizes from a precision.

    Give both sizes to get the margin, `margin` and one size to get the other, `margin` and both costs
    to get the cheapest mix, or `budget` and both costs to get the most precise mix.

    Args:
        tv: Expected TV reach, as a share from 0 to 1.
        online: Expected online reach.
        incremental: Expected share reached online and not by TV. Without it the media are independent.
        panel_size: People in the single-source panel.
        online_panel_size: People in the online-only panel.
        margin: Wanted half-width of the 95% interval, as a share: 0.005 is half a point.
        panel_cost: Cost of one single-source panelist.
        online_panel_cost: Cost of one online panelist.
        budget: The most that both panels may cost.
        group_share: To plan for one group, its share of each panel. The reach levels are then the group's.
        design_effect: How many times weights and households enlarge the panel's variance.
        online_design_effect: The same for the online panel.

    Example:
        >>> import audiencekit as ak
        >>> plan = ak.plan_panels(tv=0.5, online=0.2, margin=0.01)
        >>> plan.table().select("estimator", "panel_size").row(0)
        ('direct', 3458)
    """
    options = {name: value for name, value in locals().items() if value is not None}
    _check(options)
    shares = _outcome_shares(tv, online, incremental)
    question = _Question(
        None if panel_size is None else int(panel_size),
        None if online_panel_size is None else int(online_panel_size),
        None if margin is None else float(margin),
        None if budget is None else float(budget),
        None if panel_cost is None or online_panel_cost is None else (float(panel_cost), float(online_panel_cost)),
    )
    found = precisions(shares, group_share / design_effect, group_share / online_design_effect)
    rows = pl.DataFrame([_row(name, found[name], found["direct"], question) for name in found], _COLUMNS)
    warnings = []
    if margin is not None and margin >= shares[INCREMENTAL]:
        doubt = (
            f"A margin of {margin:.2%} is no smaller than the incremental reach itself, {shares[INCREMENTAL]:.2%}."
            " The margin is a share: 0.005 is half a point."
        )
        if margin >= MISTYPED_MARGIN:
            raise InputError(doubt)
        warnings.append(doubt)
    return Plan(Record(warnings=tuple(warnings), options=options), rows if question.costs else rows.drop("cost"))


def _row(name: str, precision: Precision, direct: Precision, question: _Question) -> dict[str, object]:
    panel_size, online_size = question.sizes(precision)
    if max(panel_size, online_size or 0) > _LARGEST:
        raise InputError(f"The plan needs over {_LARGEST:,.0f} panelists. Check margin, budget and the costs.")
    bias = round(precision.expected - direct.expected, 12) + 0.0
    row = {"estimator": name, "assumption": ASSUMPTIONS[name], "panel_size": panel_size, "bias": bias}
    if online_size is None:
        return {**row, "note": _out_of_reach(precision, panel_size, question.margin or 0.0)}
    variance = precision.variance(panel_size, online_size)
    equivalent = round(direct.variance(1, 0) / variance)
    notes = []
    if abs(bias) > math.sqrt(variance) / 2:
        notes.append(
            f"The reach levels given break the CIA: the estimate is off by {100 * bias:+.2f} points, "
            "on top of the margin."
        )
    if (events := direct.expected * panel_size * precision.panel_yield) < FEW_EVENTS:
        notes.append(f"The panel would hold about {events:.1f} incrementally reached people, so the margin is rough.")
    return {
        **row,
        "online_panel_size": online_size,
        "standard_error": math.sqrt(variance),
        "margin": NORMAL_95 * math.sqrt(variance),
        "equivalent_panelists": equivalent,
        "gain": equivalent - panel_size,
        "cost": question.costs and panel_size * question.costs[0] + online_size * question.costs[1],
        "note": " ".join(notes) or None,
    }


def _out_of_reach(precision: Precision, panel_size: int, margin: float) -> str:
    least = min(precision.variance(panel_size, 0), precision.variance(panel_size, math.inf))
    needed = math.floor(panel_size * least / (margin / NORMAL_95) ** 2)
    return (
        f"No online panel size reaches this margin: with {panel_size:,} panelists the limit is"
        f" {NORMAL_95 * math.sqrt(least):.3%}. The single-source panel needs more than {needed:,} people."
    )


def _check(options: dict[str, float]) -> None:
    for name, value in options.items():
        if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
            raise InputError(f"{name} cannot be {value!r}. Give a number.")
        if name in ("tv", "online", "incremental", "margin", "group_share"):
            valid = _SMALLEST <= value < 1 or (name == "group_share" and value == 1)
            remedy = f"a share between {_SMALLEST:f} and 1, such as 0.12 for 12%"
        elif name.endswith("size"):
            least = int(name == "panel_size")
            valid, remedy = least <= value <= _LARGEST and value == int(value), f"a whole number of people from {least}"
        else:
            valid, remedy = _SMALLEST <= value <= _LARGEST, f"a number from {_SMALLEST:f} to {_LARGEST:,.0f}"
        if not valid:
            raise InputError(f"{name} cannot be {value}. Give {remedy}.")
    if ("panel_cost" in options) != ("online_panel_cost" in options):
        raise InputError("Only one cost is given. Give both panel_cost and online_panel_cost.")
    if options.get("budget", math.inf) < options.get("panel_cost", 0):
        raise InputError(f"A budget of {options['budget']} buys no panelist at a cost of {options['panel_cost']}.")


def _outcome_shares(tv: float, online: float, incremental: float | None) -> FloatArray:
    if incremental is None:
        incremental = online * (1 - tv)
    both = online - incremental
    shares = np.array([1 - tv - incremental, tv - both, incremental, both])
    if both <= 0 or shares.min() < -1e-12:
        raise InputError(
            f"incremental cannot be {incremental} when tv is {tv} and online is {online}."
            f" Give a share above {max(0, online - tv):g} and below {min(online, 1 - tv):g}."
        )
    return np.asarray(np.maximum(shares, 0), float)
