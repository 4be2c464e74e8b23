"""A result that has one table, such as a plan or a survey size."""

import polars as pl

from audiencekit.display.blocks import Section, Sheet
from audiencekit.display.styles import Style
from audiencekit.report.document import Report, Result
from audiencekit.report.view import View

OPTIONS = ()
TITLES = {"Plan": "Panel plan", "SurveySize": "Survey size", "Regression": "Enriched regression"}


def table(result: Result, view: View) -> pl.DataFrame:
    return result.table()


def printed(result: Result, view: View) -> list[Section]:
    return [Section("", result.digest())]


def report(result: Result, view: View) -> Report:
    title = TITLES.get(type(result).__name__, "Result")
    sheet = Sheet("Table", "Every figure", result.table, {"gain": Style.WHOLE})
    return Report(title, "", [*result.digest(), sheet], [], [], result.record)
