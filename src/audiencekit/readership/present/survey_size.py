"""The size of a survey."""

from audiencekit.display.blocks import Block, Finding, Vocabulary
from audiencekit.display.styles import Style
from audiencekit.readership.analyses.sizing import SurveySize
from audiencekit.report.result import ONE_TABLE, Presenter
from audiencekit.report.view import NamedTable


class SurveySizePresenter(Presenter[SurveySize, NamedTable]):
    title, column, tables = "Survey size", Vocabulary({Style.SHARE: "share relative_error"}), ONE_TABLE

    def digest(self) -> list[Block]:
        size = self.result
        text = (
            f"For a title read by {100 * size.share:.3g}% of people, {size.sample_size:,} interviews about each issue"
            f" give its audience a relative standard error of {size.relative_error:.1%}. That takes"
            f" {size.annual_sample:,} interviews a year, or {size.weekly_sample:,} a week."
        )
        return [Finding(text)]
