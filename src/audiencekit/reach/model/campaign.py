"""One campaign as the panels measured it."""

import datetime as dt
from dataclasses import dataclass

from audiencekit.reach.model.counts import ReachData
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Exposure:
    """What one medium delivered to each panelist."""

    count: FloatArray  # NaN where unmeasured
    first_day: FloatArray | None = None  # days from the campaign's start, infinite for those never reached

    @property
    def has_frequency(self) -> bool:
        """False for yes/no data, which cannot be told from a campaign that nobody saw twice."""
        return bool((self.count > 1).any())

    @property
    def is_yes_no(self) -> bool:
        """A medium that reached nobody has no frequency either, but it hides none."""
        return bool((self.count > 0).any()) and not self.has_frequency

    def of(self, people: IntArray) -> "Exposure":
        return Exposure(self.count[people], None if self.first_day is None else self.first_day[people])


@dataclass(frozen=True)
class Campaign:
    """The counts that estimators use, and the detail that they leave out, in the order of `data.panel`."""

    name: str | None
    data: ReachData
    person: IntArray  # each panelist's place in the roster, the same in every campaign
    exposures: tuple[Exposure, ...]  # in the order of `data.media`
    period: tuple[dt.date, dt.date] | None  # the first and last day, where the log has dates
    record: Record
