"""The entry point for issue-specific audiences."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl

from audiencekit.errors import InputError, listed, require_choice, require_seed
from audiencekit.readership import options
from audiencekit.readership.analyses.drivers import with_attributes
from audiencekit.readership.inputs.attributes import read_attributes
from audiencekit.readership.inputs.currency import read_currency
from audiencekit.readership.inputs.fieldwork import complete_weeks
from audiencekit.readership.inputs.memberships import Members
from audiencekit.readership.inputs.readings import read_readings
from audiencekit.readership.labels import ISSUE, SERIES, in_order, known_title, spelt_like
from audiencekit.readership.market import Market
from audiencekit.readership.methods.breaks import BreakSearch, Declared, declared_breaks
from audiencekit.readership.methods.estimate import METHODS
from audiencekit.readership.release import lifetimes
from audiencekit.readership.release.break_records import breaks_text, stored_breaks
from audiencekit.readership.release.carrying import carry_forward
from audiencekit.readership.release.released import released_titles
from audiencekit.readership.release.stored import SCHEMA, former_titles, read_release
from audiencekit.readership.release.table import issue_table
from audiencekit.readership.result import IssueAudiences
from audiencekit.readership.run import Run
from audiencekit.readership.schedules.cover_dates import Covers, cover_months
from audiencekit.readership.schedules.net import Net
from audiencekit.readership.waves.duplication import Duplication
from audiencekit.readership.waves.reduction import Readings, Waves, read_waves, readings_of
from audiencekit.readership.waves.targets import Ties
from audiencekit.record import Record
from audiencekit.tables import TableLike
from audiencekit.tables.targets import Targets


def issue_audiences(
    readings: TableLike | Waves | Readings,
    currency: TableLike | None = None,
    *,
    method: Literal["bayes", "mri", "raw"] = "bayes",
    sample_size: float | None = None,
    weighting: Literal["indexed", "simple", "time-compensated"] = "indexed",
    curve: TableLike | Sequence[float] | None = None,
    final_week: int | Mapping[str, int] | None = None,
    base: Sequence[dt.date | str] | None = None,
    previous: TableLike | None = None,
    restate: options.Restate = False,
    renamed: Mapping[str, str] | None = None,
    closed: str | Sequence[str] = (),
    breaks: Declared | None = None,
    find_breaks: bool = True,
    targets: Targets | None = None,
    population: float | None = None,
    attributes: TableLike | None = None,
    sharpen: bool = False,
    sets: TableLike | Members | None = None,
    publishers: TableLike | Members | None = None,
    seed: int = 0,
) -> IssueAudiences:
    """Estimate how each issue's audience compares with its title's average issue, and how many people that is.

    Args:
        readings: The share who have read each issue in each week since publication: `title`, `issue_date`,
            `week`, `read`, `sample_size`, and optionally `breakdown` and `group`. Or one column a week.
            Or `Waves` of single respondents.
        currency: Average-issue audiences in people: `title`, `audience`, and optionally `breakdown`,
            `group`, `circulation`, `final_week`, and the `start` and `end` of the issues that a figure describes.
            Of several periods the latest is used. Without a currency there are indices only.
        method: "bayes" (a variance-components model), "mri" (the paper's rule) or "raw" (no shrinkage).
        sample_size: The effective sample size of readings that have none of their own.
        weighting: How weeks count in an index: "indexed" (equally), "simple" or "time-compensated".
        curve: For "time-compensated", the share of an issue's audience reached by each week.
        final_week: The week after which an issue is final, for all titles or by title. By default it is
            the last week in which the title's issues are usually measured.
        base: The first and last date of the period whose final issues average to a currency that has no
            `start` and `end`. By default it is all final issues.
        previous: An earlier `table()`. Its final figures are kept, and new issues are put on its base
            until a currency with a later period comes.
        restate: Refit final figures of `previous` too: True for all, or a list of titles and (title, date) issues.
        renamed: Titles' old names, each with its new one. The release remembers them.
        closed: Titles whose readings have ended, so that all their issues are final.
        breaks: The first days of new panel suppliers. Their effects are measured and taken out. Or a mapping from
            each day to what the new supplier multiplies readings by, if that is known.
        find_breaks: Search for changes of supplier and freak weeks that were not declared.
        targets: With `Waves`, custom groups such as "women 18-34: gender=female, age=18-34".
        population: With `Waves`, the people that the currency covers, for net reach. By default it is implied by
            the currency and the readings.
        attributes: `title`, `issue_date` and a column for each attribute, such as the topic, for `drivers()`.
        sharpen: Let the attributes inform the estimates and forecasts too.
        sets: Competitive sets, as a table of `set` and `title` or as each set's list of titles.
        publishers: Likewise, a table of `publisher` and `title`, for `only()` and `by_publisher()`.
        seed: For the persistence test and the intervals of net reach. The estimates of audiences use no random draws.

    Example:
        >>> ak.issue_audiences("readings.csv", "currency.csv").table()["title"].n_unique()
        3
    """
    require_choice("method", method, METHODS)
    options.require_sample_size(sample_size)
    require_seed(seed)
    period = options.base_period(base)
    week_weights, curve_record = options.chosen_weighting(weighting, curve)

    if isinstance(readings, Waves) and sample_size is not None:
        raise InputError("Waves give their own sample sizes. Leave out sample_size.")
    options.require_companions(isinstance(readings, Waves), targets, population, attributes, method, sharpen)
    respondents = None
    if isinstance(readings, Waves):
        respondents, record = read_waves(readings, targets or ())
        rows, counting = readings_of(respondents)
        record += counting
    else:
        given = readings.table() if isinstance(readings, Readings) else readings
        rows, record = read_readings(given, sample_size, notice=attributes is None)
    rows, fieldwork_record = complete_weeks(rows, respondents.source if respondents else record.inputs[0].name)
    earlier, earlier_record = (SCHEMA.to_frame(), Record()) if previous is None else read_release(previous)
    earlier = spelt_like(earlier, rows)
    names = lifetimes.new_names(renamed, rows, earlier)
    record += fieldwork_record + earlier_record + _renaming_record(names, earlier)
    rows, earlier = lifetimes.renamed_readings(rows, names), lifetimes.renamed_release(earlier, names)
    respondents = respondents and respondents.renamed(names)
    titles = rows["title"].unique().sort().to_list()
    known = sorted({*titles, *earlier["title"].unique()})
    ended = {known_title("closed", name, known) for name in ([closed] if isinstance(closed, str) else closed)}
    lifetimes.refuse_unstated_renames(rows, earlier, ended)
    silent = lifetimes.silent_titles(rows)
    if previous is not None:
        ended |= silent

    currencies, currency_record = (
        ({}, Record())
        if currency is None
        else read_currency(currency, rows, names, respondents.targets if respondents else ())
    )
    restatement = options.restatement(restate, earlier, titles, names)
    if currency is None and restate is not True and earlier["audience"].is_not_null().any():
        raise InputError(
            "The previous release has audiences, and issues that became final now would be frozen without them. "
            "Give the currency again."
        )
    options.require_usable_base(period, rows, earlier, currencies)
    standing = lifetimes.without_redated(earlier, rows, restatement)
    released = released_titles(standing)
    frozen_weeks = {name: each.final_week for name, each in released.items() if name not in restatement.titles}
    weeks = options.final_weeks(final_week, titles, frozen_weeks)

    search = BreakSearch(declared_breaks(breaks), stored_breaks(earlier), find_breaks, remove=method == "bayes")
    run = Run(
        method,
        week_weights,
        period,
        restatement,
        weeks,
        ended,
        currencies,
        released,
        search,
        Ties(respondents) if respondents else None,
    )
    estimates, skipped, found, run_record = run.estimate(rows, record.inputs[0].name)
    covers: Covers = {}
    if attributes is not None:
        described, reading = read_attributes(
            attributes, pl.concat(each.select(ISSUE) for each in (rows, earlier)), names
        )
        estimates, fitting = with_attributes(estimates, described, sharpen=sharpen)
        covers, run_record = cover_months(described), run_record + reading + fitting
    fresh = issue_table(estimates, rows, method, weighting, with_currency=currency is not None)
    table, release_record = carry_forward(fresh, standing, restatement, ended)
    table = table.with_columns(
        former_titles=lifetimes.former_titles_column(names), breaks=pl.lit(breaks_text(found), pl.String)
    )

    market, market_record = Market.read(table, estimates, known, names, sets, publishers)
    net = None
    if respondents and currencies:
        final_weeks = {each.title.name: each.title.final_week for each in estimates}
        net = Net.of(Duplication(respondents, final_weeks, int(seed)), table, estimates, population)

    record += market_record + currency_record + curve_record + run_record + release_record
    record += Record.of_options(
        method=method,
        sample_size=sample_size,
        weighting=weighting,
        curve=curve if isinstance(curve, list | tuple) else None,
        final_week=final_week,
        base=period and [str(day) for day in period],
        restate=restate or None,
        renamed=renamed,
        closed=closed or None,
        breaks=breaks or None,
        find_breaks=None if find_breaks else False,
        targets=targets,
        population=population,
        sharpen=sharpen or None,
        seed=seed,
    )
    fresh = fresh.select(SCHEMA.names())
    return IssueAudiences(
        method,
        record,
        table,
        fresh,
        earlier,
        skipped,
        tuple(estimates),
        int(seed),
        tuple(found),
        frozenset(ended | silent),
        market,
        net,
        covers,
    )


def open_release(
    release: TableLike, *, sets: TableLike | Members | None = None, publishers: TableLike | Members | None = None
) -> IssueAudiences:
    """A stored release as a result, with nothing refitted. `sets` and `publishers` are as for `issue_audiences`.

    Example:
        >>> ak.save(ak.issue_audiences("readings.csv", "currency.csv"), "release.csv")
        >>> ak.open_release("release.csv").only("Synthetic Monthly").table()["title"].n_unique()
        1
    """
    table, record = read_release(release, "release")
    table, titles = in_order(table), table["title"].unique().sort().to_list()
    market, market_record = Market.read(table, (), titles, former_titles(table), sets, publishers)
    skipped = pl.Schema(dict.fromkeys([*SERIES, "reason"], pl.String())).to_frame()
    note = "A stored release holds figures and no model, so it has no course, forecasts, tests or net reach."
    record += market_record + Record(adjustments=(note,))
    method = table.sort("issue_date")["method"][-1]
    require_choice("method", method, METHODS)
    return IssueAudiences(
        method, record, table, table, table, skipped, (), 0, tuple(stored_breaks(table)), frozenset(), market
    )


def _renaming_record(names: Mapping[str, str], earlier: pl.DataFrame) -> Record:
    moved = [f'"{old}" as "{names[old]}"' for old in sorted({*earlier["title"].unique()} & {*names})]
    return Record(
        adjustments=(f"The previous release's figures go on under a new name: {listed(moved)}.",) if moved else ()
    )
