"""Checks on the options of `issue_audiences`."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import polars as pl

from audiencekit.errors import InputError, date_range, iso_day, require_choice
from audiencekit.readership.inputs.currency import Editions
from audiencekit.readership.inputs.readings import MOST_WEEKS
from audiencekit.readership.labels import describe, known_title
from audiencekit.readership.methods.weighting import WEIGHTINGS, Weighting, read_curves
from audiencekit.readership.release.stored import IS_FINAL
from audiencekit.readership.title import DateArray, Period
from audiencekit.record import Record
from audiencekit.tables import TableLike

LEAST_SAMPLE = 10  # less is 1.500 meant as 1500
Restate = bool | str | Sequence[str | tuple[str, dt.date | str]]


@dataclass(frozen=True)
class Restatement:
    titles: frozenset[str]  # restated whole
    issues: frozenset[tuple[str, dt.date]]

    def dates(self, title: str) -> DateArray:
        return np.array([day for name, day in self.issues if name == title], "datetime64[D]")

    @property
    def names(self) -> pl.Expr:
        """Whether a row's issue is restated by name."""
        return pl.format("{} {}", "title", "issue_date").is_in([f"{title} {day}" for title, day in self.issues])

    @property
    def covers(self) -> pl.Expr:
        whole = pl.col("title").is_in(list(self.titles))
        return whole | self.names if self.issues else whole


def restatement(
    restate: Restate, previous: pl.DataFrame, measured: Sequence[str], names: Mapping[str, str]
) -> Restatement:
    """`names` gives each former title's present name."""
    if restate and previous.is_empty():
        raise InputError("restate refits the figures of an earlier release. Give that release as previous.")
    known = sorted({*previous["title"].unique(), *measured})
    if not isinstance(restate, Sequence | Mapping | set):
        return Restatement(frozenset(known if restate else ()), frozenset())
    titles, issues = set(), set()
    for item in [restate] if isinstance(restate, str) else restate.items() if isinstance(restate, Mapping) else restate:
        try:
            name, day = (item, None) if isinstance(item, str) else (item[0], iso_day(*item[1:]))
        except (TypeError, ValueError, LookupError):
            raise InputError(f'restate has {item!r}. Give a title, or an issue as ("Title", "2025-06-02").') from None
        title = known_title("restate", name, [*known, *names])
        title = names.get(title, title)
        if day is None:
            titles.add(title)
            continue
        final = previous.filter(IS_FINAL, title=title)["issue_date"]
        if day not in final:
            nearest = f" The nearest is {min(final, key=lambda other: abs(other - day))}." if len(final) else ""
            raise InputError(f"restate names {day}, which is not a final issue of {describe(title)}.{nearest}")
        issues.add((title, day))
    return Restatement(frozenset(titles), frozenset(issues))


def require_sample_size(sample_size: object) -> None:
    if sample_size is not None and not (isinstance(sample_size, Real) and LEAST_SAMPLE <= float(sample_size) <= 1e9):
        raise InputError(
            f"sample_size is {sample_size!r}. Give the effective sample size of a week, from {LEAST_SAMPLE} to 1e9, "
            "with no mark between the thousands."
        )


def chosen_weighting(name: str, curve: TableLike | Sequence[float] | None) -> tuple[Weighting, Record]:
    require_choice("weighting", name, WEIGHTINGS)
    if (name == "time-compensated") != (curve is not None):
        raise InputError(
            'weighting "time-compensated" and an accumulation curve go together. Give both, or neither. '
            "The curve is the share of an issue's audience that is reached by each week."
        )
    curves, record = (None, Record()) if curve is None else read_curves(curve)
    return Weighting(name, curves), record


def require_companions(
    waves: bool, targets: object, population: object, attributes: object, method: str, sharpen: bool
) -> None:
    """Options that need another."""
    for name, value in (("targets", targets or None), ("population", population)):
        if value is not None and not waves:
            raise InputError(
                f"{name} needs the respondents' own rows. Give waves in place of readings, or leave it out."
            )
    if population is not None and not (isinstance(population, Real) and 1 <= float(population) < 1e10):
        raise InputError(f"population is {population!r}. Give the number of people that the currency covers.")
    if sharpen and (attributes is None or method != "bayes"):
        raise InputError("sharpen needs attributes, and the method bayes.")


def base_period(base: Sequence[dt.date | str] | None) -> Period | None:
    if base is None:
        return None
    start, end = date_range("base", base)
    if start is None or end is None:
        raise InputError(f"base is {base!r}. Give its first and last date, such as 2025-01-01 and 2025-06-30.")
    return start, end


def require_usable_base(
    period: Period | None, readings: pl.DataFrame, previous: pl.DataFrame, currencies: Mapping[str, Editions]
) -> None:
    """Some titles may have their own period, or have been launched after this one, but not all of them."""
    if period is None:
        return
    latest = [editions.periods[0] for editions in currencies.values()]
    if len(latest) == readings["title"].n_unique() and not {None, period} & {*latest}:
        raise InputError("Every title's currency has its own start and end, which are its base. Leave out base.")
    issues = pl.concat(rows.select("title", "issue_date").unique() for rows in (readings, previous)).unique()
    if not issues.filter(pl.col("issue_date").is_between(*period))["title"].is_duplicated().any():
        raise InputError(
            f"Every title has fewer than two final issues in the base period, {period[0]} to {period[1]}. "
            f"The issues run from {issues['issue_date'].min()!s} to {issues['issue_date'].max()!s}."
        )


def final_weeks(
    stated: int | Mapping[str, int] | None, titles: Sequence[str], frozen: Mapping[str, int]
) -> dict[str, int]:
    """The final week of each title for which one is stated. `frozen` are those of figures that stay as they are."""
    if stated is None:
        return {}
    weeks: dict[str, int] = {}
    for name, week in (stated if isinstance(stated, Mapping) else dict.fromkeys(titles, stated)).items():
        if not isinstance(week, Integral) or not 1 <= week <= MOST_WEEKS:
            raise InputError(f"final_week is {week!r}. Give a whole number of weeks, from 1 to {MOST_WEEKS}.")
        if not isinstance(stated, Mapping) and frozen.get(name, week) != week:
            raise InputError(
                f"The final week is {week}, but the figures of {describe(name)} were made final at week "
                f'{frozen[name]}. To change it for new issues, name the title, as --final-week "{name}={week}".'
            )
        weeks[name if name in titles else known_title("final_week", name, titles)] = int(week)
    return weeks
