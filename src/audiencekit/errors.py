"""The one error that users are meant to see, and the phrases that its messages share."""

import datetime as dt
from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the column, the value and the way out."""


def listed(values: Iterable[object], most: int = 12) -> str:
    """Values separated by commas, cut short when there are many."""
    names = [str(value) for value in values]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def near_match(name: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the choice nearest to a misspelt name, or nothing."""
    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(name.casefold(), by_folded, n=1)
    return f' Did you mean "{by_folded[matches[0]]}"?' if matches else ""


def require_choice(option: str, value: str, choices: Iterable[str]) -> None:
    choices = list(choices)
    if value not in choices:
        raise InputError(
            f'{option} cannot be "{value}".{near_match(str(value), choices)} Use one of: {listed(choices)}.'
        )


def require_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"seed is {seed!r}. Give a whole number, 0 or more.")


def iso_day(day: object) -> dt.date:
    """A date, or text such as 2026-03-31. Anything else raises ValueError."""
    return dt.datetime.fromisoformat(str(day).strip()).date()


def date_range(option: str, days: Iterable[dt.date | str | None]) -> tuple[dt.date | None, dt.date | None]:
    """A first and a last day, either of which may be left open."""
    try:
        start, end = (None if day is None else iso_day(day) for day in days)
    except (TypeError, ValueError):
        raise InputError(f"{option} is {days!r}. Give its first and last date, each written like 2026-03-31.") from None
    if start and end and start > end:
        raise InputError(f"{option} runs from {start} to {end}. Give the earlier date first.")
    return start, end
