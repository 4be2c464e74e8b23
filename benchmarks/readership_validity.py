"""Whether the readership figures can be believed: a hold-out, coverage, and the tests' size and power."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.magazines import Survey, table_1

SERIES = 1000
# 5%, and three standard errors of a rate measured on this many series.
MOST_FALSE = round(0.05 + 3 * (0.05 * 0.95 / SERIES) ** 0.5, 3)

DESIGNS = {
    "weekly": Survey(),
    "no survey-week error": Survey(survey_week=0),
    "strong survey-week error": Survey(survey_week=0.15),
    "monthly": Survey(issues=12, weeks=16, days_apart=30.4, share=0.05),
    "a fifth missing": Survey(gaps=0.2),
    "two readers a week": Survey(share=0.01, sample_size=250),
    "five issues": Survey(issues=5),
}
MORE_DESIGNS = {
    "steady": Survey(spread=0.03),
    "volatile": Survey(spread=0.5, share=0.05),
    "read by most": Survey(share=0.6, spread=0.1),
    "two issues": Survey(issues=2),
    "three issues": Survey(issues=3),
    "weeks with no readers": Survey(share=0.004, sample_size=100),
    "six groups": Survey(groups=6, sample_size=400),
    "six groups with a common weekly error": Survey(groups=6, sample_size=400, panel_week=0.08),
    "six groups of 40": Survey(groups=6, sample_size=40),
}


def holdout_error(method: str) -> float:
    """The root mean squared error of Table I's weeks 1 to 4 as a forecast of the raw index of weeks 5 to 8."""
    early = ak.issue_audiences(table_1().filter(pl.col("week") <= 4), method=method).table()
    late = ak.issue_audiences(table_1().filter(pl.col("week") > 4), method="raw").table()
    return float(np.sqrt(((early["index"] - late["index"]) ** 2).mean()))


def accuracy(readings: pl.DataFrame, method: str, status: str = "final") -> tuple[float, float]:
    """Mean squared error against the truth, and the share of 95% intervals that hold it."""
    keys = ["title", "group", "issue_date"]
    table = ak.issue_audiences(readings, method=method).table().filter(status=status)
    both = table.join(readings.select(*keys, "truth").unique(keys), on=keys, nulls_equal=True)
    truth = pl.col("truth")
    return both.select(
        error=((pl.col("index") - truth) ** 2).mean(), held=truth.is_between("index_low", "index_high").mean()
    ).row(0)


def rejections(survey: Survey, table: str, column: str = "p_value") -> float:
    """The share of series in which a test rejects at 5%."""
    found = getattr(ak.issue_audiences(survey.draw(1), method="raw"), table)()
    return float((found[column] <= 0.05).fill_null(False).mean())


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    others = {method: holdout_error(method) for method in ("mri", "raw")}
    for method, error in others.items():
        yield Figure(f"Table I hold-out, RMSE in index points: {method}", error, "")
    yield Figure(
        "Table I hold-out, RMSE in index points: bayes", holdout_error("bayes"), "", at_most=min(others.values())
    )

    for name, survey in (DESIGNS | MORE_DESIGNS).items():
        readings = replace(survey, titles=min(max(3600 // survey.issues // survey.groups, 40), 300)).draw(0)
        scores = {method: accuracy(readings, method) for method in ("bayes", "mri", "raw")}
        for method in ("mri", "raw"):
            yield Figure(f"{name}: squared error of bayes over {method}", scores["bayes"][0] / scores[method][0], "x")
        for method in ("bayes", "raw"):
            yield Figure(f"{name}: coverage of {method}", scores[method][1], "", at_least=0.9)
    for method in ("bayes", "mri", "raw"):
        coverage = accuracy(Survey(titles=200, in_field=True).draw(0), method, "provisional")[1]
        yield Figure(f"provisional issues: coverage of {method}", coverage, "", at_least=0.9)

    for name, design in DESIGNS.items():
        # With nothing shared, a title's groups are independent series, and ten at a time are quicker to run.
        survey = replace(design, titles=SERIES // 10, groups=10, taste=0)
        false = {
            "persistence": rejections(replace(survey, spread=0, pace=0), "persistence"),
            "pace": rejections(replace(survey, pace=0), "pace_test"),
            "size and pace": rejections(replace(design, titles=SERIES), "pace_test", "size_p_value"),
        }
        for test, rate in false.items():
            yield Figure(f"{name}: false rejections, {test}", rate, "", at_most=MOST_FALSE)

    survey = Survey(titles=200)
    yield Figure("power, persistence: issues differ by 5%", rejections(replace(survey, spread=0.05), "persistence"), "")
    yield Figure("power, pace: slopes differ by 0.06", rejections(replace(survey, pace=0.06), "pace_test"), "")
    power = rejections(replace(survey, size_pace=0.3), "pace_test", "size_p_value")
    yield Figure("power, size and pace: slope 0.03 more for 10% more readers", power, "")
