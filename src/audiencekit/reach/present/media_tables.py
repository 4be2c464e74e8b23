"""How reach's tables differ when they have a row for each medium. Any table that is not named here is the same."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb
from typing import Any

import polars as pl

from audiencekit.display.blocks import Block, Table
from audiencekit.display.styles import Style
from audiencekit.reach.present import media_charts
from audiencekit.reach.present.evidence import verdicts
from audiencekit.reach.present.table import ReachTable
from audiencekit.reach.present.tables import TABLES
from audiencekit.reach.present.wording import CAMPAIGN, MEDIUM, column, own_title, sentence
from audiencekit.reach.results.fit import Fit

MOST_UNFOLDED = 16  # rows under a chart
MOST_PAIRS_IN_WORDS = 3
_PAIRS = "Odds ratios among similar people, with other media held fixed. Above 1, a pair overlaps more than by chance."


def folded(result: object, table: Table) -> list[Block]:
    long = len(table.frame) > MOST_UNFOLDED
    return [replace(table, caption=table.caption or "The figures", folded=True) if long else table]


def _costs(fit: Fit, table: Table) -> list[Block]:
    """The first medium's incremental reach is all of its reach."""
    return [replace(table, frame=table.frame.remove(medium=fit.media[0], figure="incremental"))]


def _yes_or_no(fit: Fit) -> list[str]:
    note = "{} is left out, and so is any net figure that includes it: no panelist has more than one exposure to it."
    media = zip(fit.media, fit.campaign.exposures, strict=True)
    return [note.format(own_title(name)) for name, exposure in media if exposure.is_yes_no]


def _ratios(checks: pl.DataFrame, caption: str = "") -> Table:
    frame = checks.rename({"low": "estimate_low", "high": "estimate_high"})
    figures = [column("estimate", "Ratio", interval=True), column("grade")]
    return Table(frame, [CAMPAIGN, column("check", "Assumption"), *figures], caption)


def _checks(fit: Fit, table: Table) -> Iterator[Block]:
    """Pairs follow the sources, and grow too many to read as sentences."""
    pairs, first = comb(len(fit.media), 2), sum(len(source.media) for source in fit.campaign.data.sources)
    listed = pl.int_range(pl.len()).is_between(first, first + pairs - 1) & (pairs > MOST_PAIRS_IN_WORDS)
    yield verdicts(table.frame.filter(~listed))
    if pairs > MOST_PAIRS_IN_WORDS:
        yield _ratios(table.frame.filter(listed), _PAIRS)


_CHANGES: dict[str, dict[str, Any]] = {
    "reach": {
        "about": "Each medium's reach, unique and incremental reach, and the net reach so far",
        "columns": [
            MEDIUM,
            *column.each("reach unique incremental net", interval=True),
            column("incremental_people", "People added", spare=True),
            column("panelists", spare=True),
            column("flag"),
        ],
    },
    "overlaps": {"places": ("page", "workbook"), "available": lambda fit: len(fit.media) > 1, "show": folded},
    "compare": {"places": ()},
    "checks": {
        "about": "Each source's agreement with the panel and each pair's independence, graded",
        "introduction": "A further source may disagree with the panel, and two media may tend to reach the same"
        " people. A ratio of 1 means that neither happens.",
        "available": lambda fit: len(fit.media) > 1 or bool(fit.campaign.data.sources),
        "show": _checks,
        "show_many": lambda campaigns, table: folded(campaigns, _ratios(table.frame)),
    },
    "gain": {"notes": lambda fit: [f"These are for the incremental reach of {own_title(fit.media[-1])}."]},
    "frequency": {
        "columns": [
            MEDIUM,
            column("exposures", "At least"),
            *column.each("reach net", interval=True),
            column("gain", style=Style.SHARE, interval=True),
            column("flag"),
        ],
        "notes": _yes_or_no,
        "show": folded,
        "charts": lambda fit, frame, view: [media_charts.frequency(fit.media, frame)],
        "terms": [
            ("Reach at k+", "The share exposed k times or more. Net counts a medium together with those before it."),
            ("Gain at k+", "Those whom a medium took to k exposures, when those before it had not."),
        ],
    },
    "delivery": {"notes": _yes_or_no, "columns": [MEDIUM, *TABLES["delivery"].columns[1:]]},
    "build-up": {
        "columns": [MEDIUM, *column.each("week_ending reach net incremental flag", interval=True)],
        "introduction": "Cumulative reach at the end of each week. A medium's incremental reach can fall, as one listed"
        " before it reaches the same people.",
        "show": folded,
        "charts": lambda fit, frame, view: [media_charts.build_up(fit.media, frame)],
    },
    "cost": {
        "columns": [MEDIUM, column("figure", "Set against", words=sentence), *TABLES["cost"].columns[1:]],
        "show": _costs,
    },
    "difference": {"columns": [MEDIUM, column("figure", words=sentence), *TABLES["difference"].columns[1:]]},
}


def media_tables() -> dict[str, ReachTable]:
    return {name: replace(table, **_CHANGES.get(name, {})) for name, table in TABLES.items()}
