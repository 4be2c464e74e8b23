"""What a demographic's labels mean: no answer, a level under another name, or a stretch of numbers."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from audiencekit.stats.arrays import FloatArray
from audiencekit.tables import band_span
from audiencekit.tables.roles import words
from audiencekit.tables.values.spelling import is_band

OLDEST = 85  # where an open band of ages is taken to end, when it must be cut
LONGEST_LIFE = 125

_NO_ANSWER = re.compile(
    r"(i d |i would |i |would )?(prefer(s|red)? (not to|to not)|rather not|(do not|don t) (wish|want) to|declined? to)"
    r" (say|answer|state|disclose|respond)|refus(ed|al|e)( to (say|answer))?|declined|(i )?(do not|don ?t) know|dk|ref"
    r"|not (sure|stated|known|given|specified|set|answered|reported|disclosed|available|ascertained)|unsure|skipped"
    r"|un(known|determined|specified|disclosed|classified|answered)|no (answer|response|reply|data)|missing|n a|pnts"
    r"|keine angabe|unbekannt|weiss nicht|ne sait pas|inconnu|no sabe|no contesta|desconocido"
)
_CODED_OPEN = re.compile(r"(?i)^.*(?:(?<![a-z])(ge|lt)_?(\d+)|(?<!\d)(\d+)_up)$")  # Y_GE85, Y_LT5, AGE_RANGE_65_UP
_UNDER = re.compile(r"\W*(<(?!=)|under|below|less|fewer|younger|lt|unter|moins)", re.IGNORECASE)
_OVER = re.compile(r"\W*(>(?!=)|over|above|more|greater|older|gt|über|plus de)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def is_no_answer(label: str) -> bool:
    """Also "9. Refused" and "Don't know/Refused"."""
    text = re.sub(r"^\W*\d+\W+", "", label).casefold()
    parts = [words(part) for part in re.split(r"/| or |,", text.replace("n/a", "n a"))]
    return all(map(_NO_ANSWER.fullmatch, parts))


@lru_cache(maxsize=256)
def is_age(name: str) -> bool:
    return bool(re.search(r"\b(age|ages|agegroup|ageband|alter|altersgruppe|edad|âge|leeftijd)\b", words(name)))


def has_bands(labels: Sequence[str]) -> bool:
    return any(map(is_band, labels))


def spans(labels: Sequence[str]) -> FloatArray:
    """Where each label starts and where the next would: 18-34 is [18, 35). NaN for one that is no number or band."""
    labels = [_CODED_OPEN.sub(_in_signs, label) for label in labels]
    found = np.array([band_span(label) or (np.nan, np.nan) for label in labels], float).reshape(-1, 2)
    low, high = np.floor(found.T)
    starts, ends = set(low[low < high]), set(high[low < high])
    for place in np.flatnonzero(low < high).tolist():
        under = _UNDER.match(labels[place]) or re.search(r"\b(under|less than) |<(?!=)", labels[place])
        # Bands such as 18-25 and 25-35 share an edge, which belongs to the later one.
        if under or (
            high[place] in starts and high[place] + 1 not in starts and not _follows_over(high[place], labels)
        ):
            high[place] -= 1
        if _OVER.match(labels[place]) and (low[place] - 1 not in ends or low[place] in ends):
            low[place] += not any(_UNDER.match(x) and band_span(x) == (-np.inf, low[place]) for x in labels)
    return np.column_stack([low, high + 1])


def _in_signs(found: re.Match[str]) -> str:
    return f"<{found[2]}" if (found[1] or "").lower() == "lt" else f"{found[2] or found[3]}+"


def _follows_over(edge: float, labels: Sequence[str]) -> bool:
    return any(_OVER.match(label) and band_span(label) == (edge, np.inf) for label in labels)


def overlap(these: FloatArray, those: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The start and the end of what each of these spans shares with each of those."""
    low = np.maximum(these[:, None, 0], those[:, 0])
    return low, np.maximum(low, np.minimum(these[:, None, 1], those[:, 1]))
