"""One series of a title: its sentences and its charts."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from audiencekit.display import charts as ink
from audiencekit.display.blocks import Block, Caution, Finding, Table, Text
from audiencekit.display.charts import Chart, Lines, Series
from audiencekit.display.styles import ENDS, Style, counted, day, in_words
from audiencekit.errors import listed
from audiencekit.readership.labels import ISSUE, SERIES
from audiencekit.readership.present import wording
from audiencekit.readership.present.wording import column

SIGNIFICANCE = 0.05
NO_BREAK = "\u00a0"
Row = Mapping[str, Any]


def issue_in_words(row: Row) -> str:
    """Such as "7.1 million readers, index 112 (95% interval 105 to 120)"."""
    parts = [f"{in_words(row['audience'], 3)} readers"] if row.get("audience") is not None else []
    parts.append(f"index {row['index']:.0f}")
    if row["index_low"] is not None:
        parts[-1] += f" (95% interval {row['index_low']:.0f} to {row['index_high']:.0f})"
    return ", ".join(parts)


def in_brief(rows: pl.DataFrame, facts: Row, forecast: pl.DataFrame) -> list[Block]:
    """`forecast` may hold other series too."""
    latest, final = rows.row(-1, named=True), rows.filter(status="final").drop_nulls("index")
    lead = final.row(-1, named=True) if len(final) else latest
    finding = f"{lead['title']}'s latest {lead['status']} issue, of {day(lead['issue_date'])}, "
    said = []
    if lead["index"] is None:
        finding += "has no figure"
    elif lead.get("audience") is None:
        finding += f"has index {lead['index']:.0f}"
    else:
        finding += f"had {in_words(lead['audience'], 3)} readers"
        said.append(
            f"That is index {lead['index']:.0f}, where an average issue has {in_words(lead['average_audience'], 3)}."
        )
    if lead["issue_date"] != latest["issue_date"] and latest["index"] is not None:
        said.append(f"The newest, of {day(latest['issue_date'])}, is {latest['status']}: {issue_in_words(latest)}.")
    own = (row for row in forecast.iter_rows(named=True) if all(row[name] == latest[name] for name in SERIES))
    if (coming := next(own, None)) and coming["index"] is not None:
        said.append(f"The forecast for {day(coming['issue_date'])} is {issue_in_words(coming)}.")
    if facts.get("volatility") is not None:
        said.append(f"Issues typically differ from the average by {facts['volatility']:.0f}%.")
    blocks: list[Block] = [Finding(f"{finding}."), Text(" ".join(said))]
    if latest["group"] is not None:
        blocks.append(Caution(f'The title has no total, so these figures are for the group "{latest["group"]}".'))
    if len(flags := rows.filter(pl.col("flag") != "")["flag"]):
        blocks.append(Caution(f"Treat {counted(len(flags), 'issue')} with care ({listed(flags.unique().sort())})."))
    return blocks


def groups(rows: pl.DataFrame) -> list[Table]:
    """Those of one issue."""
    if rows.is_empty():
        return []
    columns = [*column.each("breakdown group average_audience"), *column.each("audience index flag", interval=True)]
    return [Table(rows, columns, f"Groups in the {rows['status'][0]} issue of {day(rows['issue_date'][0])}.")]


def tests(facts: pl.DataFrame) -> Table:
    def answer(row: Row, name: str, found: str, not_found: str) -> str:
        if (p := row[name]) is None:
            return "There are too few final issues to tell."
        evidence = "p ≤ 0.001" if p <= 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
        said = found.format("faster" if (row["size_effect"] or 0) > 0 else "more slowly")
        return f"{said if p < SIGNIFICANCE else not_found} ({evidence.replace(' ', NO_BREAK)})."

    rows = facts.rows(named=True)
    answers = {name: [answer(row, name, *words) for row in rows] for name, (_, *words) in wording.TESTS.items()}
    questions = [column(name, question, Style.TEXT) for name, (question, *_) in wording.TESTS.items()]
    return Table(pl.DataFrame({"title": facts["title"], **answers}), [column("title"), *questions])


def issues_chart(rows: pl.DataFrame, course: pl.DataFrame, forecast: pl.DataFrame) -> Chart:
    """Audiences against the currency line, or indices against 100 where there is no currency.

    `course` and `forecast` may hold other series too.
    """
    in_people = "audience" in rows.columns and rows["audience"].is_not_null().any()
    figure, name = "audience" if in_people else "index", ", ".join(filter(None, (rows["title"][0], rows["group"][0])))
    unit = pl.col("course_audience") / pl.col("course") if in_people and "course_audience" in course.columns else 1
    course = course.select(*ISSUE, *(pl.col("course" + end) * unit for end in ("", *ENDS)))
    to_come = forecast.join(rows.head(1), on=SERIES, how="semi", nulls_equal=True).with_columns(
        status=pl.lit("to come")
    )
    rows = pl.concat([rows.join(course, on=ISSUE, how="left", nulls_equal=True), to_come], how="diagonal_relaxed")
    rows = rows.sort("issue_date")
    average = rows["average_audience"].forward_fill() if in_people else pl.repeat(100.0, len(rows), eager=True)
    series = [
        Series.of("Final", rows, figure, ink.BLUE, "o", where=rows["status"] == "final"),
        Series.of("Provisional", rows, figure, ink.VERMILION, "o", where=rows["status"] == "provisional", hollow=True),
        Series("Raw", (rows["raw_index"] / 100 * average).to_list(), ink.MUTED, "x"),
        Series.of("Course", rows, "course", ink.GREEN, "", "solid"),
        Series.of("Forecast", rows, figure, ink.GREEN, "D", where=rows["status"] == "to come", hollow=True),
        Series("Currency" if in_people else "Average", average.to_list(), ink.INK, line="steps"),
    ]
    return Lines(f"{name}: {figure} by issue", rows["issue_date"].to_list(), series, shares=False, width=5.8)


def accumulation_chart(rows: pl.DataFrame) -> Chart:
    series = [
        Series.of("All issues", rows, "share", ink.BLUE, "o", "solid"),
        Series.of("Large", rows, "share_large_issues", ink.ORANGE, "", "dashed"),
        Series.of("Small", rows, "share_small_issues", ink.GREEN, "", "dotted"),
    ]
    return Lines("How an issue's audience builds", rows["week"].to_list(), series, "Weeks since publication", width=3.4)
