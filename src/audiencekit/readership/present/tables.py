"""The list of readership's tables. The command reads it, so it loads no numerical library."""

from collections.abc import Sequence
from typing import Any

from audiencekit.display.blocks import Column
from audiencekit.readership.present.wording import column
from audiencekit.report.view import NamedTable, by_name

_WORKBOOK = ("workbook",)


def _table(name: str, about: str, columns: Sequence[Column] = (), **rest: Any) -> NamedTable:
    """Unless it is given places, it appears only when it is asked for."""
    usual: dict[str, Any] = {"places": (), "sheet": name.replace("-", " ").capitalize()}
    return NamedTable(name, about, columns, **usual | rest)


TABLES = by_name(
    _table(
        "issues",
        "Every issue of every title and group. Next week's release can take this workbook as its previous one",
        [
            *column.each("issue_date audience index raw_index", interval=True),
            *column.each("readers_per_copy weeks", spare=True),
            *column.each("status flag"),
        ],
        compute=lambda result: result.table(),
        places=_WORKBOOK,
    ),
    _table(
        "titles",
        "Each title's and group's issues, volatility and tests",
        [
            *column.each("average_audience issues"),
            column("provisional", spare=True),
            *column.each("volatility above below"),
            column("persistence_p", "Issues differ, p"),
            column("pace_p", "Paces differ, p"),
            column("flagged", spare=True),
        ],
        places=_WORKBOOK,
    ),
    _table(
        "standouts",
        "The issues that are credibly above or below average",
        places=_WORKBOOK,
        empty="No issue is credibly above or below average.",
    ),
    _table(
        "changes",
        "What differs from the previous release",
        column.each("issue_date change previous_index index index_change audience"),
        available=lambda result: any(source.role == "previous release" for source in result.record.inputs),
        places=_WORKBOOK,
        empty="Nothing has changed since the last release.",
    ),
    _table(
        "skipped",
        "The titles and groups that could not be estimated",
        available=lambda result: len(result.skipped()) > 0,
        places=("printout", "page", "workbook"),
        title="Not estimated",
        empty="Every title and group was estimated.",
    ),
    _table("readings", "The readings as used, with filled gaps marked"),
    _table("persistence", "Whether issues that start above the median stay there"),
    _table("above-median", "Whether each reading is above its week's median"),
    _table("persistence-counts", "How many issues were above the median in each number of weeks"),
    _table("mri-working", "The working of the paper's shrinkage rule", sheet="MRI working"),
    _table("pace", "How fast each issue builds"),
    _table("pace-test", "Whether issues build at different speeds"),
    _table("accumulation", "The share of an issue's audience built by each week", places=_WORKBOOK),
    _table(
        "seasonality",
        "The index of each calendar month",
        places=_WORKBOOK,
        empty="The seasonal pattern needs two years of final issues.",
    ),
    _table(
        "year-on-year",
        "Each issue against the one a year before",
        places=_WORKBOOK,
        empty="No issue has one a year before it.",
    ),
)
