"""The two-media case, which the paper's methods and the TV and online tables are written for."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from audiencekit.errors import InputError, listed
from audiencekit.reach.model.counts import Cells, Counts, Panel, ReachData, SourceCounts
from audiencekit.reach.model.outcomes import Figure

TV, ONLINE = range(2)
# A panelist's outcome is tv + 2 × online.
NEITHER, TV_ONLY, INCREMENTAL, BOTH = range(4)
# In the online panel the outcome is online alone.
REACHED = 1

FIGURES = {
    "incremental": Figure("incremental", ONLINE),
    "tv": Figure("reach", TV),
    "online": Figure("reach", ONLINE),
    "both": Figure("duplicated", ONLINE),
    "tv_only": Figure("unique", TV),
    "net": Figure("net", ONLINE),
}


class Pair(ReachData):
    """Two media, called TV and online, and at most one further source, which measures online."""

    @classmethod
    def of(cls, cells: Cells, panel: Panel, online_counts: Counts) -> "Pair":
        source = SourceCounts("the online panel", ("online",), online_counts)
        return cls(cells, panel, ("tv", "online"), (source,) if online_counts.people.any() else ())

    @cached_property
    def online_counts(self) -> Counts:
        """All zero when there is no online panel."""
        return self.sources[0].counts if self.sources else Counts(*np.zeros((3, len(self.cells), 2)))


def require_two(media: Sequence[str]) -> None:
    if len(media) != 2:
        raise InputError(
            f"The paper's methods are for two media, not {len(media)}: {listed(media)}. "
            "Use the default method, or merge the media into two."
        )


def as_pair(data: ReachData) -> Pair:
    """Data that is more than a pair is refused, since leaving some out would change what the figures mean."""
    require_two(data.media)
    if [source.media for source in data.sources] not in ([], [data.media[ONLINE:]]):
        given = listed(f"{source.name} ({' and '.join(source.media)})" for source in data.sources)
        raise InputError(
            f"The paper's methods take one further source, of {data.media[ONLINE]} alone. They were given {given}. "
            "Use the default method."
        )
    return Pair(data.cells, data.panel, data.media, data.sources)
