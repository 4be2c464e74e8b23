"""Audiences by issue. A page has each title's total, and the workbook has its groups too."""

from functools import partial
from typing import Any

import polars as pl

from audiencekit.charts.drawing import readership as drawing
from audiencekit.charts.drawing.canvas import Easel
from audiencekit.display import digests
from audiencekit.display.blocks import Block, Chart, Facts, Section, Sheet, Table, Text, Tile, Tiles
from audiencekit.display.styles import counted, day, in_words
from audiencekit.errors import listed
from audiencekit.readership.labels import SERIES
from audiencekit.readership.result import IssueAudiences
from audiencekit.readership.schedule import GROSS_NOTE
from audiencekit.record import Record
from audiencekit.report import wording
from audiencekit.report.document import Report
from audiencekit.report.readership_tables import ISSUES, TABLES, named_table, schedule_blocks, schedule_table, shown
from audiencekit.report.readership_tables import readership_table as table
from audiencekit.report.view import View

__all__ = ["OPTIONS", "printed", "report", "table"]

OPTIONS = ("table", "schedule", "schedule_by", "curve")
SHEETS = ("issues", "titles", "standouts", "accumulation", "seasonality", "year-on-year", "skipped")
SIGNIFICANCE = 0.05
NO_BREAK = "\u00a0"
MOST_PRINTED = 60  # rows of issues
MOST_LISTED = 2000  # rows of any one table on a page


def printed(result: IssueAudiences, view: View) -> list[Section]:
    frame, name = table(result, view), view.choice(TABLES)
    if view.schedule is not None:
        return [Section("", [Text(GROSS_NOTE), shown(frame, "schedule", wording.SCHEDULE[view.schedule_by])])]
    if name != "issues":
        return [Section("", [shown(frame, name, f"{wording.READERSHIP_SHEETS[name]}.")])]
    sections, rows = [Section("", result.digest())], frame
    if len(frame) > MOST_PRINTED:
        totals = digests.headline_series(frame)
        latest = min(max(MOST_PRINTED // totals["title"].n_unique(), 1), 10)
        rows = totals.filter(pl.col("issue_date").rank(descending=True).over("title") <= latest)
    if rows["title"].n_unique() > MOST_PRINTED / 6:
        sections.append(Section("Latest issues", [shown(rows, name)]))
    else:
        sections += [
            Section(part["title"][0], [shown(part.drop("title"), name)]) for part in rows.partition_by("title")
        ]
    cut = [Text(wording.LATEST_ONLY.format(len(rows), len(frame)))] * (len(rows) < len(frame))
    return [*sections, *([Section("", cut)] if cut else ()), *_skipped(result), *_changes(result)]


def report(result: IssueAudiences, view: View) -> Report:
    asked = table(result, view) if view.options else None
    name, everything = view.choice(TABLES), result.table()
    totals = digests.headline_series(everything)
    sizes = result.pace_test().select(*SERIES, "size_effect")
    facts = result.titles(groups=False).join(sizes, on=SERIES, how="left", nulls_equal=True)
    overview = digests.title_overview(totals).join(
        facts.select("title", "volatility"), on="title", how="left", maintain_order="left"
    )
    anchors = [f"title-{number}" for number in range(1, len(overview) + 1)]
    summary: list[Block] = [digests.issues_finding(totals), *digests.strongest_issue(totals), _tiles(totals)]

    sections = [*_skipped(result), *_changes(result)]
    if view.schedule is not None:
        by = dict.fromkeys(("total", "title", "insertion", view.schedule_by))
        sections.append(Section("Schedule", schedule_blocks(result, view, list(by))))
    elif asked is not None and name not in ("issues", "skipped"):
        blocks = [shown(asked, name, f"{wording.READERSHIP_SHEETS[name]}.")]
        sections.append(Section(_sheet_name(name), list(digests.shortened(blocks, MOST_LISTED))))
    sections.append(Section("Each title", [Text(wording.TITLES + wording.GROUPS * (len(totals) < len(everything)))]))
    curves = digests.headline_series(result.accumulation()).partition_by("title", as_dict=True)
    tests = {row["title"]: row for row in facts.iter_rows(named=True)}
    easel = Easel()
    for anchor, rows in zip(anchors, totals.partition_by("title"), strict=True):
        title = rows["title"][0]
        sections.append(Section(title, _title(rows, curves.get((title,)), tests.get(title, {}), easel), anchor))

    dates = totals["issue_date"]
    currency = wording.CURRENCY if "audience" in everything.columns else wording.NO_CURRENCY
    return Report(
        "Issue audiences",
        f"{counted(len(overview), 'title')} · issues of {day(dates.min())} to {day(dates.max())}",
        [*summary, Table(overview, digests.OVERVIEW, links=anchors), *_sheets(result, view)],
        sections,
        [
            Text(f"{wording.READERSHIP_METHODS[result.method]} {currency} {wording.DRIFT}"),
            Facts([*wording.READERSHIP_TERMS, wording.INTERVALS]),
        ],
        result.record + Record(options=view.options),
    )


def _tiles(totals: pl.DataFrame) -> Tiles:
    final = totals.filter(status="final")
    return Tiles(
        [
            Tile("Above average", f"{(totals['index_low'] > 100).sum():,}", "issues, credibly"),
            Tile("Below average", f"{(totals['index_high'] < 100).sum():,}", "issues, credibly"),
            Tile("Final", f"{len(final):,}", "issues fully measured"),
            Tile("Provisional", f"{len(totals) - len(final):,}", "still being measured"),
        ]
    )


def _skipped(result: IssueAudiences) -> list[Section]:
    skipped = result.skipped()
    return [Section("Not estimated", [shown(skipped, "skipped")])] if len(skipped) else []


def _is_release(result: IssueAudiences) -> bool:
    return any(source.role == "previous release" for source in result.record.inputs)


def _changes(result: IssueAudiences) -> list[Section]:
    if not _is_release(result):
        return []
    counts = result.changes()["change"].value_counts().sort("change").rows()
    text = ", ".join(f"{count:,} {change}" for change, count in counts)
    return [
        Section("Since the last release", [Text(wording.CHANGES.format(text) if text else wording.NOTHING["changes"])])
    ]


def _sheet_name(table: str) -> str:
    return table.replace("-", " ").capitalize().replace("Mri", "MRI")


def _sheets(result: IssueAudiences, view: View) -> list[Sheet]:
    names = dict.fromkeys([*SHEETS, *["changes"] * _is_release(result), view.choice(TABLES)])
    sheets = [Sheet(_sheet_name(n), wording.READERSHIP_SHEETS[n], partial(named_table, result, n)) for n in names]
    for by, about in wording.SCHEDULE.items() if view.schedule is not None else ():
        sheets.append(Sheet(f"Schedule by {by}", f"{about} {GROSS_NOTE}", partial(schedule_table, result, view, by)))
    return sheets


def _title(rows: pl.DataFrame, curve: pl.DataFrame | None, facts: dict[str, Any], easel: Easel) -> list[Block]:
    latest = rows.row(-1, named=True)
    name = ", ".join(filter(None, (latest["title"], latest["group"])))
    text = f"The latest issue, of {day(latest['issue_date'])}, is {latest['status']}"
    text += "." if latest["index"] is None else f": {digests.issue_in_words(latest)}."
    if latest.get("average_audience") is not None:
        text = f"An average issue has {in_words(latest['average_audience'], 3)} readers. {text}"
    if facts.get("volatility") is not None:
        text += f" Issues typically differ from the average by {facts['volatility']:.0f}%."
    if len(flags := rows.filter(pl.col("flag") != "")["flag"]):
        text += f" Treat {counted(len(flags), 'issue')} with care ({listed(flags.unique().sort())})."
    if latest["group"] is not None:
        text = f'The title has no total, so these figures are for the group "{latest["group"]}". {text}'
    blocks: list[Block] = [Text(text), Chart(partial(drawing.issues, rows, name, easel), f"Each issue of {name}")]
    if curve is not None:
        blocks.append(Chart(partial(drawing.accumulation, curve, easel), f"How an issue of {name} builds its audience"))
    faster = "faster" if (facts.get("size_effect") or 0) > 0 else "more slowly"
    tests = [
        _in_words(wording.PERSISTENCE, facts.get("persistence_p")),
        _in_words(wording.PACE, facts.get("pace_p")),
        _in_words(wording.SIZE, facts.get("size_pace_p"), faster),
    ]
    return [*blocks, Facts(tests), Table(rows, ISSUES, f"Figures for {counted(len(rows), 'issue')}", folded=True)]


def _in_words(test: tuple[str, str, str], p_value: float | None, detail: str = "") -> tuple[str, str]:
    question, found, not_found = test
    if p_value is None:
        return question, wording.TOO_FEW_TO_TEST
    evidence = "p ≤ 0.001" if p_value <= 0.001 else f"p = {p_value:.3f}" if p_value < 0.1 else f"p = {p_value:.2f}"
    return (
        question,
        f"{found.format(detail) if p_value < SIGNIFICANCE else not_found} ({evidence.replace(' ', NO_BREAK)}).",
    )
