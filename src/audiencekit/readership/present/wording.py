"""The words for readership's columns, and the prose that belongs to no one table."""

from audiencekit.display.blocks import Vocabulary
from audiencekit.display.styles import Style

column = Vocabulary(
    {
        Style.NOTE: "reason",
        Style.FLAG: "flag",
        Style.CODE: "base_curve",
        Style.STEP: "week weeks_above month at_least",
        Style.SHARE: "share share_* read standard_error shortfall_chance",
        Style.WHOLE: "*index *course against_set average_audience sample_size lowest highest",
        Style.PEOPLE: "population *audience audience_change *_gross net *_net toward_guarantee guaranteed shortfall",
        Style.CHANGE: "change index_change pace size_effect trend effect",
        Style.TENTHS: "*volatility readers_per_copy expected chi_square",
        Style.HUNDREDTHS: "frequency survey_week_error residual_error f weight factor",
        Style.MONEY: "cost cpm planned_cpm",
        Style.P_VALUE: "*p_value *_p",
    },
    {
        "issue_date": "Issue",
        "earlier_issue_date": "Earlier issue",
        "average_audience": "Average issue",
        "readers_per_copy": "Per copy",
        "delivered_gross": "Delivered",
        "planned_gross": "Planned",
        "forecast_gross": "Forecast",
        "delivered_net": "Net reach",
        "projected_net": "Net reach, with those to come",
        "toward_guarantee": "Toward the guarantee",
        "shortfall_chance": "Chance of a shortfall",
        "make_goods": "Make-goods",
        "net": "People",
        "effect": "Effect, %",
        "trend": "Trend, % a year",
        "factor": "Readings multiplied by",
        "cumulative_delivered_gross": "Delivered to date",
        "cumulative_planned_gross": "Planned to date",
        "cpm": "CPM",
        "planned_cpm": "Planned CPM",
        "p_value": "p",
        "cv": "CV",
        "sampling_cv": "Sampling CV",
        "true_cv": "True CV",
        "mean_true_cv": "Mean true CV",
        "df": "df",
        "r": "r",
    },
)

METHODS = {
    "bayes": (
        "A variance-components model of each title separates real differences between issues from sampling error"
        " and from errors shared by a survey week. It shrinks each issue toward its title's course, which is its"
        " trend and season, by as much as its sample warrants."
    ),
    "mri": "Raw indices are shrunk toward 100 by the rule of Frankel, Baim, Galin and Agresti.",
    "raw": "Indices are the survey's own, with no shrinkage.",
}
CURRENCY = "Audiences are scaled so that the final issues of a title's base period average to its currency."
NO_CURRENCY = "No currency was given, so there are indices only."
DRIFT = "A slow drift in the weekly survey cannot be told from a real trend in readers."
TERMS = [
    ("Average issue", "The currency: the title's average-issue audience in the trusted survey."),
    ("Index", "An issue's audience, where the title's average issue is 100. The raw index is before shrinkage."),
    ("Provisional", "The issue is still being measured, so its figure may move."),
    ("Above or below average", "Issues whose 95% interval leaves out 100. About 1 in 20 may do so by chance."),
    ("Volatility", "The standard deviation of a title's true indices, net of sampling error, in index points."),
    ("Course", "The index to be expected at an issue's date, from its title's trend and season."),
    ("Against course", "An issue's audience, where its title's course at that date is 100."),
    ("Pace", "How fast an issue builds. At +5 its index is 5% higher at any age than at twice that age."),
    ("Flag", "The figure rests on few readers, weeks or issues, or has no currency."),
]
TITLES = (
    "Points are estimates and bars are their 95% intervals. Crosses are the survey's raw figures, before shrinkage."
    " The green line is the title's course, and diamonds are forecasts."
)
LATEST_ONLY = "These are the latest issues of each title's total: {:,} of {:,} rows. Save them all with --output."
CHANGES = "Rows that differ, counting each title's total and groups: {}."
# For each p-value: its question, then the answer when the test finds something, and when it does not.
TESTS = {
    "persistence_p": (
        "Do issues differ?",
        "Yes. Issues that start above the median tend to stay there",
        "There is no clear sign that they differ by more than sampling error",
    ),
    "pace_p": (
        "Do they build alike?",
        "No. Some issues find their readers faster than others",
        "No clear difference in pace",
    ),
    "size_pace_p": (
        "Does size affect pace?",
        "Yes. Larger issues build {}",
        "No clear link between an issue's size and its pace",
    ),
}
