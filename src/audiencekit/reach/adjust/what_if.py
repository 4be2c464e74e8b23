"""A what-if as the user gives it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.adjust.official import Official, by_medium, require_number
from audiencekit.reach.adjust.scaling import MOST_FACTOR, Scaling
from audiencekit.record import Record

MEANING = (
    "A what-if means more or less weight in the same weeks, on the same schedule and at the same prices. "
    "More weeks would reach more people than it shows."
)


def scenario(
    scaling: Scaling, official: Official, factors: Mapping[str, float] | None, spend: Mapping[str, float] | None
) -> tuple[Scaling, Official, Record]:
    """The scaling and the spend that follow from some media's factors or new spend."""
    if factors is None and spend is None:
        raise InputError('A what-if needs factors, such as {"tv": 0.85}, or a new spend for some media.')
    media = scaling.measured.campaign.data.media
    asked = dict(by_medium("A what-if", {} if factors is None else factors))
    amounts = by_medium("A what-if's spend", {} if spend is None else spend)
    for name, value in (*asked.items(), *amounts.items()):
        require_choice("The medium of a what-if", name, media)
        require_number(f'The what-if for "{name}"', value)
        if not value >= 0:
            raise InputError(f'The what-if for "{name}" is {value:g}. It must be 0 or more: for 15% less, give 0.85.')
    for name, amount in amounts.items():
        if name in asked:
            raise InputError(f'The what-if has both a factor and a spend for "{name}". Give one.')
        if name not in official.spend:
            raise InputError(f'A new spend on "{name}" needs its actual spend. Give that too, or give a factor.')
        asked[name] = amount / official.spend[name]
    further = np.array([asked.get(name, 1) for name in media], float)
    for medium in np.flatnonzero(further != 1).tolist():
        require_possible(scaling, medium, further[medium], "A what-if")

    scaled = scaling.times(further)
    spent = {name: amount * asked.get(name, 1) for name, amount in official.spend.items() if asked.get(name, 1)}
    changed = {name: factor for name, factor in zip(media, scaled.asked.tolist(), strict=True) if factor != 1}
    said = ", ".join(f"{name} × {factor:.3g}" for name, factor in asked.items() if factor != 1)
    record = Record(adjustments=(f"These figures are a what-if, with {said}. {MEANING}",), options={"what_if": changed})
    return scaled, replace(official, spend=spent), record if said else Record()


def require_possible(scaling: Scaling, medium: int, factor: float, asker: str) -> None:
    scaling.measured.require_counts(medium, asker)
    if factor <= scaling.most(medium) * (1 + 1e-9):
        return
    name, total = scaling.measured.campaign.data.media[medium], factor * scaling.asked[medium]
    if total > MOST_FACTOR:
        raise InputError(
            f'{asker} has "{name}" at {total:g} times its actual delivery, but the panel cannot say what more than '
            f"{MOST_FACTOR:g} times would reach. A factor is a multiple: for 15% more, give 1.15."
        )
    cap = scaling.measured.response.caps[medium]
    raise InputError(
        f'No panelist saw "{name}" more than {cap} times, which looks like a frequency cap. '
        f"Under it, the panel cannot say whom more than {scaling.most(medium):.2f} times its delivery would reach."
    )
