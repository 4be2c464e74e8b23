"""How many interviews an issue-specific survey needs (the paper's section II and note i)."""

import math
from dataclasses import dataclass
from numbers import Real

import polars as pl

from audiencekit.errors import InputError
from audiencekit.record import Record
from audiencekit.report.result import Result


@dataclass(frozen=True, repr=False)
class SurveySize(Result):
    share: float
    relative_error: float  # the standard error of an issue's audience, as a share of that audience
    sample_size: int  # interviews that ask about each issue
    annual_sample: int
    weekly_sample: int
    record: Record
    presented_by = "audiencekit.readership.present.survey_size:SurveySizePresenter"

    def table(self) -> pl.DataFrame:
        return pl.DataFrame([{name: value for name, value in vars(self).items() if name != "record"}])


def survey_size(
    share: float,
    *,
    relative_error: float | None = None,
    sample_size: int | None = None,
    issues_per_year: int = 52,
    issues_per_interview: int = 8,
    design_effect: float = 1.0,
) -> SurveySize:
    """The sample that gives an issue's audience a relative standard error, or the error that a sample gives.

    Args:
        share: The share of the population who read an average issue.
        relative_error: The wanted standard error as a share of the audience: 0.1 is 10%.
        sample_size: Or the interviews that ask about each issue, over all its weeks.
        issues_per_year: How often the title appears.
        issues_per_interview: How many of its issues one respondent is asked about.
        design_effect: How many times weighting enlarges the variance.

    Example:
        >>> ak.survey_size(0.05, relative_error=0.1).sample_size
        1900
    """
    options = dict(locals())
    for name, value in options.items():
        if value is None and name in ("relative_error", "sample_size"):
            continue
        least, most = (1e-6, 1 - 1e-6) if name in ("share", "relative_error") else (1, 1e9)
        if not isinstance(value, Real) or not least <= float(value) <= most:
            wanted = "a share between 0 and 1, such as 0.05 for 5%" if most < 1 else "a number from 1 to 1e9"
            raise InputError(f"{name} is {value!r}. Give {wanted}.")

    unit_variance = design_effect * (1 - share) / share
    if sample_size is None and relative_error is not None:
        sample_size = math.ceil(unit_variance / relative_error**2 * (1 - 1e-12))
    elif sample_size is None or relative_error is not None:
        raise InputError("Give either relative_error, to get the sample size, or sample_size, to get the error.")
    annual = math.ceil(sample_size * issues_per_year / issues_per_interview)
    error = math.sqrt(unit_variance / sample_size)
    return SurveySize(
        share, error, math.ceil(sample_size), annual, math.ceil(annual / 52), Record.of_options(**options)
    )
