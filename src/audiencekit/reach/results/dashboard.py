"""Every figure of a result in one long table."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.planner.steps import MOST_WEEKS
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.fit import Fit
from audiencekit.reach.results.media_reach import MediaReach

_TEXTS = ("campaign", "window", "breakdown", "group", "medium", "measure")
SCHEMA = pl.Schema(
    dict.fromkeys(_TEXTS, pl.String) | dict.fromkeys(("value", "low", "high"), pl.Float64) | {"flag": pl.String}
)
_KEYS = ("exposures", "week", "breakdown", "group")
_OF_PEOPLE = "people|population|impressions|per_thousand"


def dashboard(
    result: Fit | CampaignReach[Any],
    breakdowns: Sequence[str | Sequence[str]] = (),
    *,
    targets: Targets | None = None,
    up_to: int = 10,
) -> pl.DataFrame:
    """A row for each campaign, window, group, medium and measure, with the same columns whatever the media.

    Args:
        result: One campaign's fit, or many.
        breakdowns: Such as ["age", ["age", "gender"]]. By default, each demographic. Everyone is always there.
        targets: Custom groups, as `table()` takes them. Any `breakdowns` are taken within them too.
        up_to: The most exposures at which reach is given.

    Example:
        >>> fit = ak.incremental_reach("panel.csv", tv="tv_chrome", online="online_chrome", demographics="age")
        >>> ak.dashboard(fit).filter(medium="online", measure="incremental")["group"].head(2).to_list()
        ['everyone', '18-24']
    """
    if not isinstance(result, Fit | CampaignReach):
        raise InputError(f"A dashboard is made from a reach result, not from a {type(result).__name__}.")
    fits, failed = ({"": result}, {}) if isinstance(result, Fit) else (result.fits, result.failures)
    asked = [
        [by] if isinstance(by, str) else by for by in ([breakdowns] if isinstance(breakdowns, str) else breakdowns)
    ]
    parts = [pl.DataFrame(schema=SCHEMA)]
    for name, fit in fits.items():
        # Either view has the same estimate, and this one has a row for each medium.
        media = MediaReach(**{field.name: getattr(fit, field.name) for field in fields(fit)})
        cells = fit.campaign.data.cells
        groupings = [(by, None) for by in ((), *(asked or ([each.name] for each in cells.demographics)))]
        for by, within in [*groupings, *((by, targets) for by in ((), *asked) if targets)]:
            rows = pl.concat(_figures(media, by, within, up_to), how="diagonal").with_columns(
                campaign=pl.lit(_name(name, fit))
            )
            # Without a census, numbers of people would mislead.
            rows = rows if cells.in_people else rows.filter(~pl.col("measure").str.contains(_OF_PEOPLE))
            parts.append(rows.drop_nulls("value").select(SCHEMA.names()).cast(SCHEMA))
    parts += [pl.DataFrame({"campaign": name, "flag": "failed: could not be estimated"}) for name in failed]
    return pl.concat(parts, how="diagonal")


def _name(given: str, fit: Fit) -> str | None:
    factors = ", ".join(f"{medium} × {factor:.3g}" for medium, factor in fit.scenario.items())
    return " ".join(filter(None, (given or fit.campaign.name, factors and f"(what-if: {factors})"))) or None


def _figures(fit: MediaReach, by: Sequence[str], targets: Targets | None, up_to: int) -> Iterator[pl.DataFrame]:
    labels, campaign = list(fit.groups(by, targets).labels), fit.campaign
    options, days = fit.record.options, campaign.period or (None, None)
    start, end = options.get("start", days[0]), options.get("end", days[1])
    period = pl.lit(f"{start}/{end}" if start and end else None, pl.String)

    def long(table: pl.DataFrame, measure: pl.Expr | None = None, window: pl.Expr = period) -> pl.DataFrame:
        group = table.select(pl.concat_str(labels, separator=", ")).to_series() if labels else pl.lit("everyone")
        table = table.drop(labels).with_columns(group=group, breakdown=pl.lit(", ".join(labels) or "everyone"))
        numbers = table.select(pl.selectors.numeric()).columns
        return pl.concat(
            table.select(
                "breakdown",
                "group",
                "medium",
                "flag",
                window=window,
                measure=pl.concat_str(pl.lit(name), measure if measure is not None else pl.lit("")),
                **{
                    new: (pl.col(old) if old in numbers else pl.lit(None)).cast(pl.Float64)
                    for new, old in (("value", name), ("low", f"{name}_low"), ("high", f"{name}_high"))
                },
            )
            for name in numbers
            if name not in _KEYS and not name.endswith(("_low", "_high"))
        )

    yield long(fit.table(by, targets=targets))
    overlaps = fit.overlaps(by, targets=targets)
    yield long(overlaps.rename(lambda name: name if name in labels else _overlap_name(name)))
    if any(exposure.has_frequency for exposure in campaign.exposures):
        yield long(fit.frequency(by, targets=targets, up_to=up_to), pl.format("_{}_plus", "exposures"))
        yield long(fit.delivery(by, targets=targets))
    dated = all(exposure.first_day is not None for exposure in campaign.exposures)
    if dated and campaign.period and (campaign.period[1] - campaign.period[0]).days < 7 * MOST_WEEKS:
        to_date = pl.format("{}/{}", pl.lit(str(start)), "week_ending")
        yield long(fit.build_up(by, targets=targets), pl.lit("_to_date"), to_date)
    if fit.official.spend:
        cost = fit.cost(by, targets=targets).rename({"note": "flag"})
        own, added = cost.filter(figure="reach"), cost.filter(figure="incremental")
        yield long(own)
        yield long(added.drop("spend", "per_grp", "per_thousand_impressions", strict=False), pl.lit("_incremental"))


def _overlap_name(name: str) -> str:
    return "medium" if name == "media" else name.replace("share", "only")
