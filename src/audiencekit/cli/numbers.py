"""Numbers typed as options. Cyclopts alone would round 1.500 to 2."""

import re
from collections.abc import Sequence
from typing import Any

from cyclopts import Token, convert

from audiencekit.errors import InputError


def typed_number(option: str, text: str) -> float:
    """A number in any spelling that a file may use, such as 9,000,000, 1 500, 0,5 or 41e6."""
    from audiencekit.tables.values.numbers import readings

    found = sorted(set(readings(text).values()) - {float("inf"), float("-inf")})
    if not found:
        raise InputError(f'{option} is "{text}", which is not a number. Give digits, such as 1500.')
    if len(found) > 1:
        small, large = sorted(found, key=abs)
        plain = f"{small:g}" if round(small, 2) == small else f"{small:.4f}"
        raise InputError(f'{option} is "{text}", which could be {small:g} or {large:g}. Write {plain} or {large:g}.')
    return found[0]


def convert_option(kind: Any, tokens: Sequence[Token]) -> Any:
    """Every command's converter: numbers by `typed_number`, and the rest as Cyclopts reads it."""
    if kind not in (int, float, int | None, float | None):
        return convert(kind, tokens)
    token = tokens[-1]
    option, text = token.keyword or "An argument", token.value
    # TOML has only the decimal point, and its numbers arrive as Python writes them.
    from_toml = token.source != "cli" and re.fullmatch(r"-?[0-9]+\.[0-9]*[1-9]", text)
    number = float(text) if from_toml else typed_number(option, text)
    if kind in (float, float | None):
        return number
    if not number.is_integer():
        raise InputError(f'{option} is "{text}". Give a whole number.')
    return int(text) if text.isdecimal() else int(number)
