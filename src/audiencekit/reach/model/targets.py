"""Custom targets, such as women 25-54, as sets of cells."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.model.counts import Cells, Demographic
from audiencekit.stats.arrays import BoolArray
from audiencekit.tables import band_span, level_key

# "women 25-54: gender=female, age=25-54", or {"gender": "female", "age": "25-54"}.
Target = str | Mapping[str, object]
Targets = str | Sequence[Target] | Mapping[str, Target]

EXAMPLE = '"women 25-54: gender=female, age=25-54"'


def find_demographic(cells: Cells, name: str) -> int:
    names = [demographic.name for demographic in cells.demographics]
    keys = [level_key(own) for own in names]
    if level_key(str(name)) not in keys:
        raise InputError(f'"{name}" is not among the demographics: {listed(names)}.{near_match(str(name), names)}')
    return keys.index(level_key(name))


def named_targets(cells: Cells, targets: Targets) -> dict[str, BoolArray]:
    """Each target's name, and which cells are in it."""
    if isinstance(targets, Mapping):
        parsed = [(str(name), _parse(target)[1]) for name, target in targets.items()]
    else:
        parsed = [_parse(target) for target in ([targets] if isinstance(targets, str) else targets)]
    masks: dict[str, BoolArray] = {}
    for name, conditions in parsed:
        if name in masks:
            raise InputError(f'Two targets are called "{name}". Give each its own name, as in {EXAMPLE}.')
        masks[name] = np.ones(len(cells), bool)
        for column, values in conditions:
            if column.endswith(("<", ">", "!")):
                raise InputError(
                    f'The target "{name}" compares with {column[-1]}=. Give levels or a range after a plain =, '
                    "as in age=35+ or region=north|south."
                )
            place = find_demographic(cells, column)
            masks[name] &= np.any([_levels(cells.demographics[place], v) for v in values], 0)[cells.codes[:, place]]
        if not cells.population[masks[name]].any():
            raise InputError(f'Nobody in the population is in the target "{name}". Widen it.')
    return masks


def _parse(target: Target) -> tuple[str, list[tuple[str, list[str]]]]:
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


def _levels(demographic: Demographic, value: str) -> BoolArray:
    """The levels that a value stands for: one level, or a range of numbers or of whole bands."""
    same = np.array([level_key(level) == level_key(value) for level in demographic.levels])
    if same.any():
        return same
    wanted, spans = _inclusive(value), [_inclusive(level) for level in demographic.levels]
    low, high = np.array([span or (math.nan, math.nan) for span in spans]).T
    levels = f"Its levels are: {listed(demographic.levels)}."
    inside = same if wanted is None else (wanted[0] <= low) & (high <= wanted[1])
    if wanted is not None:
        for level, span in zip(demographic.levels, spans, strict=True):
            if span is None and re.search(r"\d", level) and any(spans):
                raise InputError(
                    f'It is not clear whether {demographic.name} "{level}" is within "{value.strip()}". '
                    f"List the levels that you want, with | between them. {levels}"
                )
        # Bands such as 18-25 and 25-35 share an edge, which then belongs to the band that is inside.
        shared = ((high == wanted[0]) & (wanted[0] in low[inside])) | ((low == wanted[1]) & (wanted[1] in high[inside]))
        if (cut := (low <= wanted[1]) & (wanted[0] <= high) & ~inside & ~shared).any():
            raise InputError(
                f'{demographic.name} "{value.strip()}" cuts through the band "{demographic.levels[cut.argmax()]}". '
                f"A target must be made of whole bands. {levels}"
            )
    if not inside.any():
        hint = near_match(value, demographic.levels)
        if "," in value or "=" in value:
            hint = " Put | between levels, and a comma between demographics."
        raise InputError(f'{demographic.name} has no level "{value.strip()}".{hint} {levels}')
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
