"""The one error that users are meant to see, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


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
