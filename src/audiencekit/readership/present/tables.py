"""The list of readership's tables. The command reads it, so it loads no numerical library."""

from collections.abc import Sequence
from typing import Any

from audiencekit.display.blocks import Column
from audiencekit.readership.present.wording import column
from audiencekit.report.view import EVERYWHERE, NamedTable, by_name

_NO_MODEL = "A stored release has no model. Run its readings again for this table."


def _table(name: str, about: str, columns: Sequence[Column] = (), **rest: Any) -> NamedTable:
    """Unless it is given other places, it has a sheet in the workbook."""
    usual: dict[str, Any] = {"places": ["workbook"], "sheet": name.replace("-", " ").capitalize()}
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
    ),
    _table(
        "titles",
        "Each title's and group's issues, volatility and tests",
        [
            *column.each("average_audience issues"),
            column("provisional", spare=True),
            *column.each("trend volatility"),
            column("course_volatility", spare=True),
            *column.each("above below"),
            column("persistence_p", "Issues differ, p"),
            column("pace_p", "Paces differ, p"),
            column("flagged", spare=True),
        ],
    ),
    _table(
        "standouts",
        "The issues that are credibly above or below average",
        empty="No issue is credibly above or below average.",
    ),
    _table(
        "course-standouts",
        "The issues that are credibly above or below their title's course",
        compute=lambda result: result.standouts("course"),
        places=(),
        empty="No issue is credibly above or below its title's course.",
    ),
    _table("course", "Each title's course, and how each issue did against it", places=(), empty=_NO_MODEL),
    _table("forecast", "The issues of the next 13 weeks", empty="Closed titles and stored releases have no forecast."),
    _table(
        "breaks",
        "The changes of supplier and freak weeks that were taken out",
        available=lambda result: len(result.breaks()) > 0,
        places=("printout", "page", "workbook"),
        title="Breaks in the survey",
        empty="No break was declared or found.",
    ),
    _table(
        "drivers",
        "Each attribute's effect on an issue's audience, in percent, net of trend, season and the other attributes",
        available=lambda result: len(result.drivers()) > 0,
        places=("page", "workbook"),
        title="What drives an issue",
        introduction="A level is compared with the title's average issue. An effect need not be a cause.",
        empty="There are no attributes to fit. Give a table of them.",
    ),
    _table(
        "competitive-sets",
        "Each title's share of its set's audience, and its index against the set's, by month",
        available=lambda result: len(result.competitive_sets()) > 0,
        places=("page", "workbook"),
        empty="No title here is in a competitive set. Give a table of sets.",
    ),
    _table(
        "changes",
        "What differs from the previous release",
        column.each("issue_date change previous_index index index_change audience"),
        available=lambda result: any(source.role == "previous release" for source in result.record.inputs),
        empty="Nothing has changed since the last release.",
    ),
    _table(
        "skipped",
        "The titles and groups that could not be estimated",
        available=lambda result: len(result.skipped()) > 0,
        places=EVERYWHERE,
        title="Not estimated",
        empty="Every title and group was estimated.",
    ),
    _table("readings", "The readings as used, with filled gaps marked", places=()),
    _table("persistence", "Whether issues that start above the median stay there", places=()),
    _table("above-median", "Whether each reading is above its week's median", places=()),
    _table("persistence-counts", "How many issues were above the median in each number of weeks", places=()),
    _table("mri-working", "The working of the paper's shrinkage rule", sheet="MRI working", places=()),
    _table("pace", "How fast each issue builds", places=()),
    _table("pace-test", "Whether issues build at different speeds", places=()),
    _table("accumulation", "The share of an issue's audience built by each week"),
    _table(
        "seasonality", "The index of each calendar month", empty="The seasonal pattern needs two years of final issues."
    ),
    _table(
        "year-on-year",
        "Each issue against the one a year before",
        places=(),
        empty="No issue has one a year before it.",
    ),
)
