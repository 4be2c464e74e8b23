"""What is new in a release: the issues that became final, and the provisional ones and how they moved."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import polars as pl

from audiencekit.display import charts as ink
from audiencekit.display.blocks import Block, Caution, Finding, Section, Table, Text, Tiles
from audiencekit.display.charts import Chart, Ranges, Series
from audiencekit.display.styles import Style, counted, day
from audiencekit.readership.labels import ISSUE
from audiencekit.readership.present.title import issue_in_words
from audiencekit.readership.present.wording import column

MOST_CHARTED = 36  # issues
FINAL = pl.col("status") == "final"
_MEASURED_TO = pl.col("issue_date") + pl.duration(weeks="weeks")
_LABELS = [column("title"), column("group", "Group shown"), column("issue_date")]
_FIGURES = column.each("audience index", interval=True)
_MOVE = [column("previous_index", "Last release"), column("index_change", "Change", Style.CHANGE)]
_REVISIONS = {
    "restated": "restated",
    "withdrawn": "withdrawn",
    "readings corrected": "left as published, though readings were corrected",
}
_PROVISIONAL = "They are still being measured, so their figures may move. An average issue has index 100."


@dataclass(frozen=True)
class Week:
    totals: pl.DataFrame  # of each title
    changes: pl.DataFrame | None  # if there is a previous release

    @cached_property
    def date(self) -> dt.date:
        """The end of the last week that was measured."""
        return cast(dt.date, self.totals.select(_MEASURED_TO.max()).item())

    @cached_property
    def rows(self) -> pl.DataFrame:
        """With no previous release to go by, what is new is what the last week of readings brought."""
        if self.changes is None:
            return self.totals.with_columns(fresh=FINAL & (self.date - dt.timedelta(weeks=1) < _MEASURED_TO))
        moves = self.changes.select(*ISSUE, "change", "previous_index", "index_change")
        rows = self.totals.join(moves, on=ISSUE, how="left", nulls_equal=True, maintain_order="left")
        return rows.with_columns(fresh=FINAL & pl.col("change").is_in(["now final", "new"]).fill_null(False))

    def summary(self) -> list[Block]:
        final, open_ = self.rows.filter("fresh"), self.rows.filter(~FINAL)
        when = f"In the week to {day(self.date)}" if self.changes is None else "Since the last release"
        still = (
            f"{len(open_):,} {'is' if len(open_) == 1 else 'are'} provisional" if len(open_) else "none is provisional"
        )
        became = counted(len(final), "issue") if len(final) else "no issue"
        blocks: list[Block] = [Finding(f"{when}, {became} became final, and {still}.")]
        for row in final.drop_nulls("index").sort("index").tail(1).rows(named=True):
            which = "The strongest to become final was" if len(final) > 1 else "The final one is"
            blocks.append(Text(f"{which} {_named(row)}: {issue_in_words(row)}. An average issue has index 100."))
        tiles = [
            ("Became final", len(final), "issues, now fixed"),
            ("Above average", len(final.filter(pl.col("index_low") > 100)), "of those, credibly"),
            ("Below average", len(final.filter(pl.col("index_high") < 100)), "of those, credibly"),
            ("Provisional", len(open_), "still being measured"),
        ]
        blocks += [*self._revisions(), Tiles([(name, f"{count:,}", detail) for name, count, detail in tiles])]
        table = Table(final, [*_LABELS, *_FIGURES, *_MOVE, column("flag")], "The issues that became final.")
        return [*blocks, table] if len(final) else blocks

    def _revisions(self) -> list[Block]:
        if self.changes is None:
            return []
        issues = self.changes.select("title", "issue_date", "change").unique()
        counts = {words: len(issues.filter(change=change)) for change, words in _REVISIONS.items()}
        said = "; ".join(f"{counted(count, 'issue')} {words}" for words, count in counts.items() if count)
        return [Caution(f"Among figures published before: {said}. The table of changes lists them.")] if said else []

    def provisional(self) -> list[Section]:
        if (rows := self.rows.filter(~FINAL).drop_nulls("index")).is_empty():
            return []
        row = rows.sort("index").row(-1, named=True)
        finding = f"The strongest provisional issue is {_named(row)}, at index {row['index']:.0f}."
        if self.changes is not None and len(moved := rows.filter(pl.col("index_change").abs() >= 0.05)):
            row = moved.sort(pl.col("index_change").abs()).row(-1, named=True)
            way = f"{'up' if row['index_change'] > 0 else 'down'} {abs(row['index_change']):.1f} points"
            finding = f"The provisional issue that moved most is {_named(row)}, {way} to index {row['index']:.0f}."
        table = Table(rows, [*_LABELS, *_FIGURES, *_MOVE, column("weeks", "Weeks measured"), column("flag")])
        drawn = [_chart(rows)] if len(rows) <= MOST_CHARTED else []
        return [Section("Provisional issues", [Finding(finding), Text(_PROVISIONAL), *drawn, table], chapter="Summary")]


def _named(row: dict[str, object]) -> str:
    return f"{row['title']} of {day(row['issue_date'])}"


def _chart(rows: pl.DataFrame) -> Chart:
    places = [f"{row['title']}, {row['issue_date'].day} {row['issue_date']:%b}" for row in rows.rows(named=True)]
    series = [Series.of("This release", rows, "index", ink.VERMILION, "o")]
    if "previous_index" in rows.columns:
        series.append(Series("Last release", rows["previous_index"].to_list(), ink.GREY, "D"))
    axis = "Index" + ", with 95% intervals" * rows["index_low"].is_not_null().any()
    return Ranges("Provisional issues", places, series, axis, ("Average issue", 100), shares=False)
