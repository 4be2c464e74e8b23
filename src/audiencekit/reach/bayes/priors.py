"""What is expected of each source's bias and each pair's dependence, and what one campaign shows of them.

Both are averages over the population, in log odds. A bias is keyed by the source's name and the medium, and a
dependence by the set of its two media.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from audiencekit.stats.joint.prior import Belief

# A source can be as good as unbiased, but two media are never quite independent.
USUAL_BIAS = Belief(0.0, 0.1, measured=False, least=0.02)
USUAL_DEPENDENCE = Belief(0.0, 0.1, measured=False, least=0.1)


@dataclass(frozen=True)
class Priors:
    """Whatever is left out gets the usual belief."""

    bias: Mapping[tuple[str, str], Belief] = field(default_factory=dict)
    dependence: Mapping[frozenset[str], Belief] = field(default_factory=dict)


class Finding(NamedTuple):
    """Free of any prior on it. The error is huge where the data say nothing."""

    estimate: float
    standard_error: float


@dataclass(frozen=True)
class Findings:
    bias: Mapping[tuple[str, str], Finding]
    dependence: Mapping[frozenset[str], Finding]
