"""Numbers written as text, with either decimal mark and any thousands separator.

The rules are patterns, so that the same ones serve a single value here and a whole column inside an engine.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import narwhals as nw

from audiencekit.tables.values.spelling import NO_NUMBER

SPACES = " \t\r\n\u00a0\u202f\u2009\x00"
_GAP = "[ '’\u00a0\u202f\u2009]"


def _pattern(mark: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:{thousands}[0-9]{{3}})+|(?:{_GAP}[0-9]{{3}})+)"
    lakhs = f"[1-9][0-9]?(?:{thousands}[0-9]{{2}})+{thousands}[0-9]{{3}}"
    return f"^[-+]?(?:(?:[0-9]+|{grouped}|{lakhs})(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?$"


PATTERNS = {"point": _pattern("[.]", ","), "comma": _pattern(",", "[.]")}
_COMPILED = {mark: re.compile(pattern) for mark, pattern in PATTERNS.items()}
_NOT_DIGITS = {"point": f",|{_GAP}", "comma": f"[.]|{_GAP}"}
EITHER_MARK = "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"  # 1.234 and 1,234
_TO_ASCII = {**{0xFF01 + step: 0x21 + step for step in range(94)}, ord("−"): ord("-")}


def plain_digits(text: str) -> str:
    """Full-width digits and the typeset minus as their keyboard forms."""
    return text.translate(_TO_ASCII).strip(SPACES)


def readings(text: str) -> dict[str, float]:
    """The value under each decimal mark with which the text is a number."""
    digits = plain_digits(text)
    return {
        mark: float(re.sub(_NOT_DIGITS[mark], "", digits).replace(",", "."))
        for mark, pattern in _COMPILED.items()
        if pattern.match(digits)
    }


@lru_cache(maxsize=4096)
def is_number(text: str) -> bool:
    return bool(readings(text.strip().removesuffix("%")))


def is_blank(text: str) -> bool:
    return text.strip(SPACES).lower() in NO_NUMBER


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that a column's values prove, or none if it is not a column of numbers."""
    marks: set[str] = set()
    for text in texts:
        found = readings(text.strip().removesuffix("%"))
        if len(found) == 1:
            marks.update(found)
        elif not found and not is_blank(text):
            return set()
    return marks


def proves(text: nw.Expr, mark: str) -> nw.Expr:
    return text.str.contains(PATTERNS[mark]) & text.str.contains("[.,]") & ~text.str.contains(EITHER_MARK)


def number_expression(text: nw.Expr, mark: str | None, *, stated: bool) -> nw.Expr:
    """Trimmed text as Float64, or null. `mark` settles 1.234; if the user `stated` it, the other mark is no number."""
    marks = [mark] if mark and stated else sorted(PATTERNS, key=lambda other: other != mark)
    values = []
    for each in marks:
        fits = text.str.contains(PATTERNS[each])
        digits = text.str.replace_all(_NOT_DIGITS[each], "")
        digits = digits.str.replace_all(",", ".", literal=True) if each == "comma" else digits
        values.append(nw.when(fits if mark else fits & ~text.str.contains(EITHER_MARK)).then(digits))
    return nw.coalesce(values).cast(nw.Float64)
