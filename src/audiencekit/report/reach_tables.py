"""Which tables of a reach result to show, and for which groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.campaigns import CampaignReach
from audiencekit.reach.groups import By
from audiencekit.reach.result import ReachFit
from audiencekit.reach.targets import Targets

BY_GROUP = {
    "reach": ReachFit.table,
    "compare": ReachFit.compare,
    "frequency": ReachFit.frequency,
    "delivery": ReachFit.delivery,
    "build-up": ReachFit.build_up,
    "cost": ReachFit.cost,
}
WHOLE: dict[str, Callable[[ReachFit], pl.DataFrame]] = {
    "checks": lambda fit: fit.diagnostics.checks,
    "gain": lambda fit: fit.diagnostics.gain,
    "segments": lambda fit: fit.segments,
    "cross-validation": lambda fit: fit.cross_validation,
}


@dataclass(frozen=True)
class View:
    breakdowns: tuple[tuple[str, ...], ...] = ()
    targets: Targets | None = None
    table: str = "reach"
    up_to: int = 10

    @classmethod
    def checked(
        cls,
        breakdowns: Sequence[str | Sequence[str]] = (),
        targets: Targets | None = None,
        table: str | None = None,
        *,
        compare: bool = False,
        difference: bool = False,
        up_to: int = 10,
    ) -> "View":
        asked = {name for name in (table, compare and "compare", difference and "difference") if name}
        if len(asked) > 1:
            raise InputError(f"Ask for one table at a time, not for {' and '.join(sorted(asked))}.")
        name = asked.pop() if asked else "reach"
        require_choice("table", name, [*BY_GROUP, *WHOLE, "difference"])
        lists = ((by,) if isinstance(by, str) else tuple(by) for by in breakdowns)
        return cls(tuple(dict.fromkeys(lists)), targets, name, up_to)


def reach_table(result: ReachFit | CampaignReach, view: View) -> pl.DataFrame:
    """The view's table. Several breakdowns are stacked, with a `breakdown` column to tell them apart."""
    if view.table in WHOLE:
        return result.each(WHOLE[view.table]) if isinstance(result, CampaignReach) else WHOLE[view.table](result)
    if len(view.breakdowns) < 2:
        return _grouped(result, view, view.breakdowns[0] if view.breakdowns else None)
    tables = [_grouped(result, view, by).with_columns(breakdown=pl.lit(", ".join(by))) for by in view.breakdowns]
    stacked = pl.concat(tables, how="diagonal")
    figures = set.intersection(*(set(table.columns) for table in tables))
    demographics = {name.casefold() for by in view.breakdowns for name in by}
    labels = [name for name in stacked.columns if name.casefold() in demographics or name not in figures]
    first = [name for name in ("campaign", "target", "breakdown") if name in figures]
    return stacked.select(*first, *labels, *(name for name in stacked.columns if name not in (*first, *labels)))


def _grouped(result: ReachFit | CampaignReach, view: View, by: By) -> pl.DataFrame:
    if view.table == "difference":
        return _difference(result, view, by)
    if view.table == "reach":
        return result.table(by, targets=view.targets)
    options = {"up_to": view.up_to} if view.table == "frequency" else {}
    table = partial(BY_GROUP[view.table], by=by, targets=view.targets, **options)
    return result.each(table) if isinstance(result, CampaignReach) else table(result)


def _difference(result: ReachFit | CampaignReach, view: View, by: By) -> pl.DataFrame:
    if isinstance(result, CampaignReach):
        if len(campaigns := [*result.fits, *result.failures]) != 2:
            raise InputError(f"A difference needs two campaigns, not {len(campaigns)}. Choose them with --campaign.")
        return result.difference(campaigns[0], campaigns[1], by, targets=view.targets)
    if by or not isinstance(view.targets, list | tuple) or len(view.targets) != 2:
        raise InputError("A difference needs two campaigns, or two targets and no breakdown. Give --target twice.")
    return result.difference(*view.targets)
