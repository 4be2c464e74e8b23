"""What is known of a campaign from outside the panels."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.adjust.official_reach import match_reach, refuse_implausible
from audiencekit.reach.model.counts import ReachData
from audiencekit.reach.model.estimate import Estimate
from audiencekit.record import Record


@dataclass(frozen=True)
class Official:
    """Each medium's official reach among everyone, and what it cost, for the media that have them."""

    reach: Mapping[str, float] = field(default_factory=dict)
    spend: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, reach: Mapping[str, float | None], spend: Mapping[str, float | None]) -> "Official":
        return cls(*({name: value for name, value in each.items() if value is not None} for each in (reach, spend)))

    def __post_init__(self) -> None:
        for medium, share in self.reach.items():
            if not 0 < share < 1:
                hint = f" For {share:g}%, give {share / 100:g}." if 1 < share < 100 else ""
                raise InputError(f"{medium}_reach is {share:g}, but it must be a share between 0 and 1.{hint}")
        for medium, amount in self.spend.items():
            if not 0 < amount < math.inf:
                raise InputError(f"{medium}_spend is {amount:g}, but spend must be a positive amount.")

    def applied(self, data: ReachData, estimate: Estimate) -> tuple[Estimate, Record]:
        """The estimate, moved to agree with these figures."""
        options = {}
        for kind, figures in vars(self).items():
            for medium, value in figures.items():
                require_choice(f"The medium of {kind}", medium, data.media)
                options[f"{medium}_{kind}"] = value
        record = Record(options=options)
        # By name, so that the order in which the media are listed changes nothing.
        for medium, share in sorted(self.reach.items()):
            refuse_implausible(data, medium, share)
            estimate, moved = match_reach(data, estimate, medium, share)
            record += moved
        return estimate, record
