"""What is expected of each source's bias and each pair's dependence. Both are population averages, in log odds."""

from collections.abc import Mapping
from dataclasses import dataclass

from audiencekit.stats.joint.experience import Experience
from audiencekit.stats.joint.prior import Belief

# A source can be as good as unbiased, but two media are never quite independent.
USUAL_BIAS = Belief(0.0, 0.1, least=0.02)
USUAL_DEPENDENCE = Belief(0.0, 0.1, least=0.1)


@dataclass(frozen=True)
class ReachPriors:
    """What norms have measured. Whatever is left out gets the usual belief."""

    bias: Mapping[tuple[int, str], Experience]  # by the source's place in the data, and the medium
    dependence: Mapping[frozenset[str], Experience]
