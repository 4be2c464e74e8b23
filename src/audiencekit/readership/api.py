"""The entry point for issue-specific audiences."""

import datetime as dt
from collections.abc import Mapping, Sequence

from audiencekit.errors import InputError, require_choice
from audiencekit.readership import options
from audiencekit.readership.currency import read_currency
from audiencekit.readership.estimate import METHODS, TitleEstimate
from audiencekit.readership.labels import SERIES, spelt_like
from audiencekit.readership.readings import read_readings
from audiencekit.readership.release import carry_forward, release_warnings, released_titles
from audiencekit.readership.result import IssueAudiences
from audiencekit.readership.run import Run
from audiencekit.readership.stored import SCHEMA, read_release
from audiencekit.readership.table import issue_table
from audiencekit.readership.waves import Waves, reduce_waves
from audiencekit.record import Record
from audiencekit.tables import TableLike


def issue_audiences(
    readings: TableLike | Waves,
    currency: TableLike | None = None,
    *,
    method: str = "bayes",
    sample_size: float | None = None,
    weighting: str = "indexed",
    curve: TableLike | Sequence[float] | None = None,
    final_week: int | Mapping[str, int] | None = None,
    base: Sequence[dt.date | str] | None = None,
    previous: TableLike | None = None,
    restate: bool = False,
    seed: int = 0,
) -> IssueAudiences:
    """Estimate how each issue's audience compares with its title's average issue, and how many people that is.

    Args:
        readings: The share who have read each issue in each week since publication: `title`, `issue_date`,
            `week`, `read`, `sample_size`, and optionally `breakdown` and `group`. Or one column a week.
            Or `Waves` of single respondents.
        currency: Average-issue audiences in people: `title`, `audience`, and optionally `breakdown`,
            `group`, `circulation` and `final_week`. Without it there are indices only.
        method: "bayes" (a variance-components model), "mri" (the paper's rule) or "raw" (no shrinkage).
        sample_size: The effective sample size of readings that have none of their own.
        weighting: How weeks count in an index: "indexed" (equally), "simple" or "time-compensated".
        curve: For "time-compensated", the share of an issue's audience reached by each week.
        final_week: The week after which an issue is final, for all titles or by title. By default it is
            the last week in which the title's issues are usually measured.
        base: The first and last date of the period whose final issues average to the currency.
            By default it is all final issues.
        previous: An earlier `table()`. Its final figures are kept, and new issues are put on its base.
        restate: Refit the final figures of `previous` too.
        seed: For the persistence test's random draws. The estimates use none.
    """
    require_choice("method", method, METHODS)
    options.require_sample_size(sample_size)
    options.require_seed(seed)
    if restate and previous is None:
        raise InputError("restate refits the figures of an earlier release. Give that release as previous.")
    period = options.base_period(base)
    week_weights, curve_record = options.chosen_weighting(weighting, curve)

    if isinstance(readings, Waves) and sample_size is not None:
        raise InputError("Waves give their own sample sizes. Leave out sample_size.")
    rows, record = reduce_waves(readings) if isinstance(readings, Waves) else read_readings(readings, sample_size)
    series = rows.select(SERIES).unique()
    currencies, currency_record = ({}, Record()) if currency is None else read_currency(currency, series)
    earlier, earlier_record = (SCHEMA.to_frame(), Record()) if previous is None else read_release(previous)
    if currency is None and not restate and earlier["audience"].is_not_null().any():
        raise InputError(
            "The previous release has audiences, and issues that became final now would be frozen without them. "
            "Give the currency again."
        )
    earlier = spelt_like(earlier, series)
    weeks = options.final_weeks(final_week, series["title"].unique().sort().to_list())

    run = Run(method, week_weights, period, restate, weeks, currencies, released_titles(earlier))
    estimates, skipped, run_record = run.estimate(rows, record.inputs[0].name)
    fresh = issue_table(estimates, method, weighting, with_currency=currency is not None)

    record += currency_record + curve_record + earlier_record + run_record + _raking_record(estimates)
    record += Record(warnings=release_warnings(estimates, fresh, earlier, period, restate))
    record += Record.of_options(
        method=method,
        sample_size=sample_size,
        weighting=weighting,
        curve=curve if isinstance(curve, list | tuple) else None,
        final_week=final_week,
        base=period and [str(day) for day in period],
        restate=restate or None,
        seed=seed,
    )
    table = carry_forward(fresh, earlier, restate=restate)
    return IssueAudiences(method, record, table, fresh, earlier, skipped, tuple(estimates), int(seed))


def _raking_record(estimates: Sequence[TitleEstimate]) -> Record:
    most = max(estimates, key=lambda estimate: estimate.reconciled.largest_move)
    if not (move := 100 * most.reconciled.largest_move):
        return Record()
    note = "Groups were raked to each issue's total and to their currencies"
    return Record(adjustments=(f'{note}, which moved an index by at most {move:.1f} points ("{most.title.name}").',))
