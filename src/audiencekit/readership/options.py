"""Checks on the options of `issue_audiences`."""

import datetime as dt
from collections.abc import Mapping, Sequence
from numbers import Integral, Real

from audiencekit.errors import InputError, near_match, require_choice
from audiencekit.readership.base import Period
from audiencekit.readership.readings import MOST_WEEKS
from audiencekit.readership.weighting import WEIGHTINGS, Weighting, read_curves
from audiencekit.record import Record
from audiencekit.tables import TableLike, level_key


def require_sample_size(sample_size: object) -> None:
    if sample_size is not None and not (isinstance(sample_size, Real) and 1 <= float(sample_size) <= 1e9):
        raise InputError(f"sample_size is {sample_size!r}. Give the effective sample size of a week, from 1 to 1e9.")


def require_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed is {seed!r}. Give a whole number, 0 or more.")


def chosen_weighting(name: str, curve: TableLike | Sequence[float] | None) -> tuple[Weighting, Record]:
    require_choice("weighting", name, WEIGHTINGS)
    if (name == "time-compensated") != (curve is not None):
        raise InputError(
            'weighting "time-compensated" and an accumulation curve go together. Give both, or neither. '
            "The curve is the share of an issue's audience that is reached by each week."
        )
    curves, record = (None, Record()) if curve is None else read_curves(curve)
    return Weighting(name, curves), record


def base_period(base: Sequence[dt.date | str] | None) -> Period | None:
    if base is None:
        return None
    try:
        start, end = (dt.datetime.fromisoformat(str(day).strip()).date() for day in base)
    except (TypeError, ValueError):
        raise InputError(
            f"base is {base!r}. Give its first and last date, such as 2025-01-01 and 2025-06-30."
        ) from None
    if start > end:
        raise InputError(f"base runs from {start} to {end}. Give the earlier date first.")
    return start, end


def final_weeks(stated: int | Mapping[str, int] | None, titles: Sequence[str]) -> dict[str, int]:
    """The final week of each title for which one is stated."""
    if stated is None:
        return {}
    known = {level_key(title): title for title in titles}
    weeks: dict[str, int] = {}
    for name, week in (stated if isinstance(stated, Mapping) else dict.fromkeys(titles, stated)).items():
        if not isinstance(week, Integral) or not 1 <= week <= MOST_WEEKS:
            raise InputError(f"final_week is {week!r}. Give a whole number of weeks, from 1 to {MOST_WEEKS}.")
        if level_key(str(name)) not in known:
            hint = near_match(str(name), titles) or " Use the readings' spelling."
            raise InputError(f'final_week names "{name}", which is not a title of the readings.{hint}')
        weeks[known[level_key(str(name))]] = int(week)
    return weeks
