"""Which tables of a reach result to show, and for which groups."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from audiencekit.display.digests import without_people
from audiencekit.errors import InputError
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.report.view import Breakdown, View

BY_GROUP: dict[str, Callable[..., pl.DataFrame]] = {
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
TABLES = (*BY_GROUP, *WHOLE, "difference")

Reach = ReachFit | CampaignReach


def fits_of(result: Reach) -> list[ReachFit]:
    return list(result.fits.values()) if isinstance(result, CampaignReach) else [result]


def reach_table(result: Reach, view: View) -> pl.DataFrame:
    """The view's table. Several breakdowns are stacked, with a `breakdown` column to tell them apart."""
    if view.choice(TABLES) in WHOLE or len(view.breakdowns) < 2:
        return grouped_table(result, view, view.breakdowns[0] if view.breakdowns else ())
    tables = [grouped_table(result, view, by).with_columns(breakdown=pl.lit(", ".join(by))) for by in view.breakdowns]
    stacked = pl.concat(tables, how="diagonal")
    labels = dict.fromkeys(name for by in view.breakdowns for name in fits_of(result)[0].groups(by).labels)
    if "breakdown" in labels:
        raise InputError('The demographic "breakdown" has the name of a column in the results. Rename it.')
    first = [name for name in ("campaign", "target", "breakdown") if name in stacked.columns and name not in labels]
    return stacked.select(pl.selectors.by_name(*first, *labels), ~pl.selectors.by_name(*first, *labels))


def grouped_table(result: Reach, view: View, by: Breakdown = ()) -> pl.DataFrame:
    """The view's table for one breakdown."""
    name = view.choice(TABLES)
    if name == "difference":
        return _difference(result, view, by)
    if name == "reach":
        return result.table(by, targets=view.targets)
    options = {"up_to": view.up_to} if name == "frequency" else {}
    table = WHOLE.get(name) or partial(BY_GROUP[name], by=by, targets=view.targets, **options)
    if not isinstance(result, CampaignReach):
        return table(result)
    # Where no campaign has the data, the first one's refusal says what is missing.
    able = {campaign: fit for campaign, fit in result.fits.items() if can_give(fit, name)}
    return replace(result, fits=able or result.fits).each(table)


def can_give(fit: ReachFit, table: str) -> bool:
    """Whether a campaign has the data for a table."""
    (tv, online), period = fit.campaign.exposures, fit.campaign.period
    match table:
        case "frequency" | "delivery":
            return tv.has_frequency or online.has_frequency
        case "build-up":
            from audiencekit.reach.planner.steps import MOST_WEEKS

            dated = tv.first_day is not None and online.first_day is not None
            return dated and period is not None and (period[1] - period[0]).days < 7 * MOST_WEEKS
        case "cost":
            return bool(fit.official.spend)
        case "segments" | "cross-validation":
            return fit.method.name == "deir"
    return True


def for_readers(result: Reach, table: pl.DataFrame) -> pl.DataFrame:
    """Without numbers of people where there is no census, since they would mislead."""
    return table if fits_of(result)[0].campaign.data.cells.in_people else without_people(table)


def _difference(result: Reach, view: View, by: Breakdown) -> pl.DataFrame:
    if isinstance(result, CampaignReach):
        if len(campaigns := [*result.fits, *result.failures]) != 2:
            raise InputError(f"A difference needs two campaigns, not {len(campaigns)}. Choose them with --campaign.")
        return result.difference(campaigns[0], campaigns[1], by, targets=view.targets)
    if by or not isinstance(view.targets, list | tuple) or len(view.targets) != 2:
        raise InputError("A difference needs two campaigns, or two targets and no breakdown. Give --target twice.")
    return result.difference(*view.targets)
