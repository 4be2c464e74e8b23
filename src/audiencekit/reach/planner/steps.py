"""Who counts as reached at each number of exposures, or by the end of each week."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from audiencekit.errors import InputError
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.outcomes import Figure
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray

MOST_EXPOSURES = 100
MOST_WEEKS = 160


@dataclass(frozen=True)
class Donors:
    """The panelists who stand for each outcome. One who stands for another outcome than their own comes again."""

    person: IntArray
    saw: BoolArray  # donors × media, of the outcome that they stand for

    def exposures(self, campaign: Campaign) -> FloatArray:
        """Donors × media."""
        counts = np.column_stack([each.count[self.person] for each in campaign.exposures])
        return np.where(self.saw, counts.clip(1), 0)


@dataclass(frozen=True)
class Steps:
    labels: Mapping[str, NDArray[Any]]
    counted: Mapping[Figure, BoolArray]  # donors × steps

    def __len__(self) -> int:
        return len(next(iter(self.labels.values())))


def media_with_counts(campaign: Campaign) -> list[int]:
    if any(exposure.has_frequency for exposure in campaign.exposures):
        return [place for place, exposure in enumerate(campaign.exposures) if not exposure.is_yes_no]
    raise InputError("Frequency needs counts of exposures, but no panelist has more than one in any medium.")


def exposure_steps(campaign: Campaign, donors: Donors, figures: Sequence[Figure], up_to: int) -> Steps:
    """A figure that needs the counts of a yes/no medium is left out."""
    if not 1 <= up_to <= MOST_EXPOSURES:
        raise InputError(f"Frequency can be shown up to 1 to {MOST_EXPOSURES} exposures, not {up_to}.")
    known, exposures, least = set(media_with_counts(campaign)), donors.exposures(campaign), np.arange(1, up_to + 1)
    able = [each for each in figures if known >= {each.medium, *range(0 if each.kind == "reach" else each.medium)}]
    return Steps({"exposures": least}, {figure: figure.holds(exposures[:, None], least) for figure in able})


def weekly_steps(campaign: Campaign, donors: Donors, figures: Sequence[Figure]) -> Steps:
    """Someone is incremental only until an earlier medium reaches them, so that figure can fall."""
    first_days = [each.first_day[donors.person] for each in campaign.exposures if each.first_day is not None]
    if campaign.period is None or len(first_days) < len(campaign.exposures):
        raise InputError("Build-up needs the panel as a roster and a log, with a date on every row of the log.")
    start, end = campaign.period
    last_day = (end - start).days
    if last_day >= 7 * MOST_WEEKS:
        raise InputError(
            f"The log runs from {start} to {end}, and build-up takes at most {MOST_WEEKS} weeks. "
            "Look for a mistyped date, or choose a window with start and end."
        )
    ends = np.minimum(np.arange(6, last_day + 7, 7), last_day)
    # A stand-in donor who never saw the medium counts as reached on the last day.
    reached = (np.column_stack(first_days).clip(max=last_day)[:, None] <= ends[:, None]) & donors.saw[:, None]
    labels = {"week": np.arange(1, len(ends) + 1), "week_ending": np.datetime64(start) + ends}
    return Steps(labels, {figure: figure.holds(reached) for figure in figures})
