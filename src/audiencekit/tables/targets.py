"""Custom targets as people type them, such as women 25-54, and the levels that they stand for."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from audiencekit.errors import InputError, listed, near_match
from audiencekit.tables.values.spelling import band_span, level_key
from audiencekit.tables.values.synonyms import meaning_key

# "women 25-54: gender=female, age=25-54", or {"gender": "female", "age": "25-54"}.
Target = str | Mapping[str, object]
Targets = str | Sequence[Target] | Mapping[str, Target]
Conditions = list[tuple[str, list[str]]]  # each demographic, with its alternatives

EXAMPLE = '"women 25-54: gender=female, age=25-54"'


def parse_targets(targets: Targets) -> dict[str, Conditions]:
    if isinstance(targets, Mapping):
        parsed = [(str(name), _parse(target)[1]) for name, target in targets.items()]
    else:
        parsed = [_parse(target) for target in ([targets] if isinstance(targets, str) else targets)]
    named: dict[str, Conditions] = {}
    for name, conditions in parsed:
        if name in named:
            raise InputError(f'Two targets are called "{name}". Give each its own name, as in {EXAMPLE}.')
        for column in (column for column, _ in conditions if column.endswith(("<", ">", "!"))):
            raise InputError(
                f'The target "{name}" compares with {column[-1]}=. Give levels or a range after a plain =, '
                "as in age=35+ or region=north|south."
            )
        named[name] = conditions
    return named


def _parse(target: Target) -> tuple[str, Conditions]:
    if isinstance(target, Mapping):
        conditions = [
            (name, [str(v) for v in values] if isinstance(values, list | tuple | set | range) else [str(values)])
            for name, values in target.items()
        ]
        if not all(values for _, values in conditions):
            raise InputError(
                f"The target {dict(target)} has a demographic with no levels. Give it one, or leave it out."
            )
        return ", ".join(f"{name}={'|'.join(values)}" for name, values in conditions) or "everyone", conditions
    named = re.fullmatch(r"(?:([^=]*):)?\s*([^=:]+=.*)", str(target).strip())
    if not named:
        raise InputError(
            f'The target "{target}" names no demographic. Write it like {EXAMPLE}, with | between alternatives, '
            'or in Python like targets={"women": {"gender": "female"}}.'
        )
    # A comma starts a new condition only if a name and "=" follow, since levels can hold commas.
    parts = (part.partition("=") for part in re.split(r"[,;]\s*(?=[^,;=<>]+=)", named[2]))
    return (named[1] or named[2]).strip(), [(name.strip(), values.split("|")) for name, _, values in parts]


def levels_in(name: str, levels: Sequence[str], value: str) -> NDArray[np.bool_]:
    """The levels that a value stands for: one level, or a range of numbers or of whole bands."""
    for key in (level_key, meaning_key):
        if (same := np.array([key(level) == key(value) for level in levels])).any():
            return same
    wanted, spans = _inclusive(value), [_inclusive(level) for level in levels]
    low, high = np.array([span or (math.nan, math.nan) for span in spans]).T
    known = f"Its levels are: {listed(levels)}."
    inside = same if wanted is None else (wanted[0] <= low) & (high <= wanted[1])
    if wanted is not None:
        for level, span in zip(levels, spans, strict=True):
            if span is None and re.search(r"\d", level) and any(spans):
                raise InputError(
                    f'It is not clear whether {name} "{level}" is within "{value.strip()}". '
                    f"List the levels that you want, with | between them. {known}"
                )
        # Bands such as 18-25 and 25-35 share an edge, which then belongs to the band that is inside.
        shared = ((high == wanted[0]) & (wanted[0] in low[inside])) | ((low == wanted[1]) & (wanted[1] in high[inside]))
        if (cut := (low <= wanted[1]) & (wanted[0] <= high) & ~inside & ~shared).any():
            raise InputError(
                f'{name} "{value.strip()}" cuts through the band "{levels[cut.argmax()]}". '
                f"A target must be made of whole bands. {known}"
            )
    if not inside.any():
        hint = near_match(value, levels)
        if "," in value or "=" in value:
            hint = " Put | between levels, and a comma between demographics."
        raise InputError(f'{name} has no level "{value.strip()}".{hint} {known}')
    return inside


def _inclusive(text: str) -> tuple[float, float] | None:
    """A band's least and greatest whole number: "under 35" ends at 34."""
    if (span := band_span(text)) is None:
        return None
    low, high = span
    if re.match(r"\s*(<(?!=)|under|below|less|fewer|younger|unter|moins)", text, re.IGNORECASE):
        high -= 1
    if re.match(r"\s*(>(?!=)|over|above|more|greater|older|über|plus de)", text, re.IGNORECASE):
        low += 1
    return low, high
