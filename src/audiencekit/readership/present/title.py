"""One series of a title: its sentences and its charts."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from audiencekit.display import charts as ink
from audiencekit.display.blocks import Facts, Text
from audiencekit.display.charts import Chart, Lines, Series
from audiencekit.display.styles import ENDS, counted, day, in_words
from audiencekit.errors import listed
from audiencekit.readership.labels import ISSUE, SERIES
from audiencekit.readership.present import wording

SIGNIFICANCE = 0.05
NO_BREAK = "\u00a0"
Row = Mapping[str, Any]


def issue_in_words(row: Row) -> str:
    """Such as "7.1 million readers, index 112, 95% interval 105 to 120"."""
    parts = [f"{in_words(row['audience'], 3)} readers"] if row.get("audience") is not None else []
    parts.append(f"index {row['index']:.0f}")
    if row["index_low"] is not None:
        parts.append(f"95% interval {row['index_low']:.0f} to {row['index_high']:.0f}")
    return ", ".join(parts)


def in_brief(rows: pl.DataFrame, facts: Row) -> Text:
    latest = rows.row(-1, named=True)
    text = f"The latest issue, of {day(latest['issue_date'])}, is {latest['status']}"
    text += "." if latest["index"] is None else f": {issue_in_words(latest)}."
    if latest.get("average_audience") is not None:
        text = f"An average issue has {in_words(latest['average_audience'], 3)} readers. {text}"
    if facts.get("volatility") is not None:
        text += f" Issues typically differ from the average by {facts['volatility']:.0f}%."
    if len(flags := rows.filter(pl.col("flag") != "")["flag"]):
        text += f" Treat {counted(len(flags), 'issue')} with care ({listed(flags.unique().sort())})."
    if latest["group"] is not None:
        text = f'The title has no total, so these figures are for the group "{latest["group"]}". {text}'
    return Text(text)


def tests(facts: Row) -> Facts:
    faster, answers = "faster" if (facts.get("size_effect") or 0) > 0 else "more slowly", []
    for name, (question, found, not_found) in wording.TESTS.items():
        if (p := facts.get(name)) is None:
            answers.append((question, "There are too few final issues to tell."))
            continue
        evidence = "p ≤ 0.001" if p <= 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
        answer = found.format(faster) if p < SIGNIFICANCE else not_found
        answers.append((question, f"{answer} ({evidence.replace(' ', NO_BREAK)})."))
    return Facts(answers)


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
