"""A segment in words, such as "age 18-34, not employed"."""

import re
from collections.abc import Sequence
from itertools import compress

from audiencekit.reach.model.counts import Demographic
from audiencekit.stats.arrays import BoolArray

_NO_AND_YES = (("0", "1"), ("no", "yes"), ("n", "y"), ("false", "true"))
# Often coded 0 and 1, but nobody is "not gender".
_NEVER_YES_OR_NO = ("gender", "sex")
_BAND = re.compile(r"(\d+)(?:\s*[-–—]\s*(\d+)|\s*(\+))?")


def segment_in_words(demographics: Sequence[Demographic], allowed: Sequence[BoolArray]) -> str:
    """`allowed` marks the segment's levels of each demographic."""
    phrases = [_phrase(d, kept) for d, kept in zip(demographics, allowed, strict=True) if not kept.all()]
    return ", ".join(phrases) or "everyone"


def _phrase(demographic: Demographic, allowed: BoolArray) -> str:
    name = demographic.name
    kept, others = list(compress(demographic.levels, allowed)), list(compress(demographic.levels, ~allowed))
    answers = tuple(sorted(level.casefold() for level in demographic.levels))
    if answers in _NO_AND_YES and name.casefold() not in _NEVER_YES_OR_NO:
        return name if kept[0].casefold() == answers[1] else f"not {name}"
    if demographic.ordered and len(kept) > 1:
        return f"{name} {_span(kept[0], kept[-1])}"
    if len(kept) > max(len(others), 3):
        return f"{name} other than {' or '.join(others)}"
    return f"{name} {' or '.join(kept)}"


def _span(lowest: str, highest: str) -> str:
    """From one level to another, with bands joined: 18-24 to 25-34 is 18-34."""
    low, high = _BAND.fullmatch(lowest), _BAND.fullmatch(highest)
    if not (low and high):
        return f"{lowest} to {highest}"
    return f"{low[1]}+" if high[3] else f"{low[1]}-{high[2] or high[1]}"
