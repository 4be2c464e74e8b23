"""Custom targets, such as women 25-54, as sets of cells."""

import numpy as np

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.model.counts import Cells
from audiencekit.stats.arrays import BoolArray
from audiencekit.tables import level_key
from audiencekit.tables.roles import plainly_names
from audiencekit.tables.targets import Target, Targets, levels_in, parse_targets

__all__ = ["Target", "Targets", "find_demographic", "named_targets"]


def find_demographic(cells: Cells, name: str) -> int:
    names = [demographic.name for demographic in cells.demographics]
    keys = [level_key(own) for own in names]
    if level_key(str(name)) not in keys:
        if len(alike := [place for place, key in enumerate(keys) if plainly_names(str(name), key)]) == 1:
            return alike[0]  # as "sex" names gender
        raise InputError(f'"{name}" is not among the demographics: {listed(names)}.{near_match(str(name), names)}')
    return keys.index(level_key(name))


def named_targets(cells: Cells, targets: Targets) -> dict[str, BoolArray]:
    """Each target's name, and which cells are in it."""
    masks: dict[str, BoolArray] = {}
    for name, conditions in parse_targets(targets).items():
        masks[name] = np.ones(len(cells), bool)
        for column, values in conditions:
            place = find_demographic(cells, column)
            own = cells.demographics[place]
            masks[name] &= np.any([levels_in(own.name, own.levels, value) for value in values], 0)[
                cells.codes[:, place]
            ]
        if not cells.population[masks[name]].any():
            raise InputError(f'Nobody in the population is in the target "{name}". Widen it.')
    return masks
