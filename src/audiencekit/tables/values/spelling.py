"""Text as people type it: one spelling for each level, and the order in which bands belong."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

NO_VALUE = frozenset({"", "#N/A", "NULL", "\\N", "NaN", "nan", "<NA>"})  # blank in any column
NO_NUMBER = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "#null!", "none", "\\n", "."})

_INVISIBLE = {**dict.fromkeys(map(ord, "\x00\u200b\ufeff\u00ad\u200e\u200f")), 0xA0: " ", 0x202F: " "}
_LOOKALIKES = {**dict.fromkeys(map(ord, "‐‑‒–—―−"), "-"), **dict.fromkeys(map(ord, "‘’"), "'")}
_WHOLE = re.compile(r"(-?\d+)[.,]00?")
_EXPONENT = re.compile(r"-?(\d(\.\d+)?[eE][-+]|\d+e-)\d\d?")


@lru_cache(maxsize=4096)
def tidy(text: str) -> str:
    if not text.isascii():
        # "Ã©tÃ©" is "été" from a UTF-8 row of a file that was read as Windows-1252. Real text never mends like this.
        with suppress(UnicodeError):
            text = text.encode("cp1252").decode().encode("cp1252").decode("cp1252")
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE)).strip()


def as_text(value: object) -> str:
    """A stored value as a person would write it: 3.0 is "3", and no value is ""."""
    if isinstance(value, str):
        text = tidy(value)
        if _EXPONENT.fullmatch(text):
            return as_text(float(text))
        return whole[1] if (whole := _WHOLE.fullmatch(text)) else "" if text in NO_VALUE else text
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0.0:.15g}"
    if isinstance(value, Decimal):
        return re.sub(r"\.?0*$", "", digits) if "." in (digits := f"{value:f}") else digits
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)


@lru_cache(maxsize=4096)
def level_key(text: str) -> str:
    """What two spellings of one level share, whatever their case, spacing and kind of dash."""
    folded = unicodedata.normalize("NFKC", tidy(text)).translate(_LOOKALIKES).casefold()
    # A space between digits matters: "1 2" is not "12".
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(folded.split()))


_AMOUNT = re.compile(
    r"(?P<sign>^-)?(?P<digits>\d+(?:[.,' ]\d{3}(?!\d))*)(?:[.,](?P<part>\d+))?(?:\s?(?P<unit>[km])\b)?"
)
_BELOW = re.compile(r"^(<|≤|(under|below|less than|fewer than|younger than|up to|lt|unter|bis|moins de)(?![a-z]))")
_AND_BELOW = re.compile(r"\b(or|and|&) (under|below|less|fewer|younger)\b")
_ABOVE = re.compile(r"^(>(?!=)|(over|above|more than|greater than|older than|gt|über|plus de)(?![a-z]))")
_AND_ABOVE = re.compile(r"\+|≥|>=|\b(plus|(or|and|&) (over|above|more|older|up))\b")
_BAND_WORDS = re.compile(
    r"\b(under|below|less|fewer|younger|over|above|more|greater|older|than|up|to|and|or|plus|from|between|lt|gt"
    r"|unter|bis|über|moins|de|à|ages?|aged|old|inf)\b"
)


def _amounts(text: str) -> list[float]:
    found = list(_AMOUNT.finditer(text))
    amounts = [float(f"{m['sign'] or ''}{re.sub(r'[^0-9]', '', m['digits']) or 0}.{m['part'] or 0}") for m in found]
    scales = [{"k": 1e3, "m": 1e6, None: 1.0}[m["unit"]] for m in found]
    if len(found) == 2 and scales[0] == 1 and amounts[0] <= amounts[1]:
        scales[0] = scales[1]  # 25-50k
    return [amount * scale for amount, scale in zip(amounts, scales, strict=True)]


def _plain(level: str) -> str:
    return unicodedata.normalize("NFKC", level).translate(_LOOKALIKES).casefold().replace("_", " ").strip()


@lru_cache(maxsize=4096)
def band_span(level: str) -> tuple[float, float] | None:
    """The least and the greatest value that a level stands for."""
    text = _plain(level)
    if re.fullmatch(r"-?\d+(\.\d+)?", text):
        return float(text), float(text)
    amounts = _amounts(text)
    if len(amounts) == 2 and amounts[0] <= amounts[1]:
        return amounts[0], amounts[1]
    if len(amounts) != 1:
        return None
    if _BELOW.search(text) or _AND_BELOW.search(text):
        return -math.inf, amounts[0]
    if _ABOVE.search(text) or _AND_ABOVE.search(text):
        return amounts[0], math.inf
    return amounts[0], amounts[0]


@lru_cache(maxsize=4096)
def _units(level: str) -> frozenset[str]:
    words = _BAND_WORDS.sub(" ", _AMOUNT.sub(" ", _plain(level)))
    return frozenset(word.removesuffix("s") for word in re.findall(r"[^\W\d]+", words))


def is_band(level: str) -> bool:
    span = band_span(level)
    return span is not None and span[0] < span[1]


def sort_levels(levels: Iterable[str]) -> list[str] | None:
    """Numbers and bands (under 20, 21-30, over 60) from least to greatest, or None if there is no telling."""
    levels = list(levels)
    if len(levels) < 2:
        return levels
    numbered = {level: re.match(r"(\d+)(?:[.):]|\s+[-=])\s*[^\W\d]", level) for level in levels}  # "1. Low"
    ranks = {level: int(match[1][:18]) for level, match in numbered.items() if match}
    if len(set(ranks.values())) == len(levels):
        return sorted(levels, key=ranks.__getitem__)
    spans = {level: span for level in levels if (span := band_span(level))}
    # "6 months" and "2 years" cannot be compared by their numbers.
    units = sorted({_units(level) for level in spans}, key=len)
    if len(spans) < len(levels) or any(not few <= many for few, many in pairwise(units)):
        return None
    ordered = sorted(levels, key=spans.__getitem__)
    overlap = any(spans[low][1] > spans[high][0] or spans[low] == spans[high] for low, high in pairwise(ordered))
    return None if overlap else ordered
