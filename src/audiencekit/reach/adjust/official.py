"""What is known of a campaign from outside the panels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.model.targets import Target
from audiencekit.record import Record


@dataclass(frozen=True)
class Official:
    """Each medium's official figures and what it cost, for the media that have them."""

    reach: Mapping[str, float] = field(default_factory=dict)
    spend: Mapping[str, float] = field(default_factory=dict)
    impressions: Mapping[str, float] = field(default_factory=dict)
    grps: Mapping[str, float] = field(default_factory=dict)
    target: Mapping[str, Target] = field(default_factory=dict)  # whom a medium's figures count, if not everyone

    @classmethod
    def of(cls, **kinds: Mapping[str, Any] | None) -> "Official":
        """From arguments, any of which may be None, as may their values."""
        given = {kind: by_medium(kind, each) for kind, each in kinds.items() if each is not None}
        return cls(**{kind: {name: v for name, v in each.items() if v is not None} for kind, each in given.items()})

    def __post_init__(self) -> None:
        for kind in ("reach", "spend", "impressions", "grps"):
            for medium, value in getattr(self, kind).items():
                require_number(f"{medium}_{kind}", value)
                if kind == "reach" and not 0 < value < 1:
                    hint = f" For {value:g}%, give {value / 100:g}." if 1 < value < 100 else ""
                    raise InputError(f"{medium}_reach is {value:g}, but it must be a share between 0 and 1.{hint}")
                if not 0 < value < math.inf:
                    raise InputError(f"{medium}_{kind} is {value:g}, but {kind} must be a positive amount.")
        for medium in self.target.keys() - self.matched:
            raise InputError(f'"{medium}" has an official target, but no official impressions, GRPs or reach in it.')

    @property
    def matched(self) -> list[str]:
        """The media to match. They go by name, so that the order in which they are listed changes nothing."""
        return sorted({*self.reach, *self.impressions, *self.grps})

    def record(self, media: Sequence[str]) -> Record:
        options = {}
        for kind, figures in vars(self).items():
            for medium, value in figures.items():
                require_choice(f"The medium of {kind}", medium, media)
                options[f"{medium}_{kind}"] = value
        return Record(options=options)


def by_medium(name: str, figures: Any) -> Mapping[str, Any]:
    if not isinstance(figures, Mapping):
        raise InputError(f'{name} is {figures!r}. Give it by medium, as in {{"tv": {figures!r}}}.')
    return figures


def require_number(name: str, value: object) -> None:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise InputError(f"{name} is {value!r}. Give a number.")
