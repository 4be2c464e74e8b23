"""How a closed-form estimator's variance depends on the two panel sizes, and the sizes that meet a target."""

import math
from dataclasses import dataclass

import numpy as np

from audiencekit.reach.model.pair import BOTH, INCREMENTAL
from audiencekit.reach.paper.closed_forms import linearised
from audiencekit.stats.arrays import FloatArray

# Sizes are rounded up, and this keeps rounding error from adding a panelist.
_SLACK = 1e-9
# Whole numbers near the unrounded optimum that are tried for the panel's size.
_NEARBY = range(-2, 4)


@dataclass(frozen=True)
class Precision:
    """Each variance of A.1 to A.3 is own / n + shared / (n + N), for effective panel sizes n and N."""

    expected: float  # what the estimator tends to in large panels
    own: float
    shared: float
    # Effective sample size for each person recruited.
    panel_yield: float
    online_yield: float

    def variance(self, panel_size: float, online_size: float) -> float:
        n = panel_size * self.panel_yield
        return self.own / n + self.shared / (n + online_size * self.online_yield)

    def online_size_for(self, variance: float, panel_size: int) -> int | None:
        """The smallest online panel that gives this variance, or None when none does."""
        if self.variance(panel_size, 0) <= variance * (1 + _SLACK):
            return 0
        n = panel_size * self.panel_yield
        room = variance - self.own / n
        if self.shared <= 0 or room <= variance * _SLACK:
            return None
        return _rounded_up((self.shared / room - n) / self.online_yield)

    def panel_size_for(self, variance: float, online_size: int) -> int:
        """The smallest panel that gives this variance: the positive root of a quadratic in n."""
        big = online_size * self.online_yield
        half = (self.own + self.shared - variance * big) / (2 * variance)
        n = half + math.sqrt(half**2 + self.own * big / variance)
        return max(1, _rounded_up(n / self.panel_yield))

    def cheapest(self, variance: float, panel_cost: float, online_cost: float) -> tuple[int, int]:
        """The two sizes that give this variance at the least cost."""
        mix = self._best_mix(panel_cost, online_cost)
        best = int(self.variance(1, mix) / variance)
        sizes = [(self.panel_size_for(variance, 0), 0)]
        for panel_size in (best + step for step in _NEARBY if best + step > 0):
            if (online_size := self.online_size_for(variance, panel_size)) is not None:
                sizes.append((panel_size, online_size))
        return min(sizes, key=lambda pair: pair[0] * panel_cost + pair[1] * online_cost)

    def most_precise(self, budget: float, panel_cost: float, online_cost: float) -> tuple[int, int]:
        """The two sizes with the least variance that a budget buys."""
        best = int(budget / (panel_cost + self._best_mix(panel_cost, online_cost) * online_cost))
        most = int(budget / panel_cost)
        sizes = [(most, 0)]
        for panel_size in (best + step for step in _NEARBY if 0 < best + step <= most):
            sizes.append((panel_size, int((budget - panel_size * panel_cost) / online_cost)))
        return min(sizes, key=lambda pair: self.variance(*pair))

    def _best_mix(self, panel_cost: float, online_cost: float) -> float:
        """Online panelists for each panelist, at the best precision for the money."""
        # The cost is (c − C) n + C (n + N), so (n + N) / n = √(shared (c − C) / (own C)), as in Neyman allocation.
        dear, cheap = panel_cost / self.panel_yield, online_cost / self.online_yield
        if self.shared <= 0 or dear <= cheap:
            return 0.0
        both_to_one = math.sqrt(self.shared * (dear - cheap) / (self.own * cheap))
        return max(both_to_one - 1, 0.0) * self.panel_yield / self.online_yield


def precisions(shares: FloatArray, panel_yield: float, online_yield: float) -> dict[str, Precision]:
    """Each estimator's precision when both panels come from a population with these four outcome shares."""
    online_reach = shares[[INCREMENTAL, BOTH]].sum(keepdims=True).repeat(2)
    covariance = np.tile(np.diag(shares) - np.outer(shares, shares), (2, 1, 1))
    found = {}
    # One panelist with no online panel (f = 1) and with an endless one (f = 0). Neither has online noise.
    for name, estimator in linearised(np.tile(shares, (2, 1)), online_reach, np.array([1.0, 0.0])).items():
        alone, own = estimator.panel_variance(covariance).tolist()
        found[name] = Precision(float(estimator.value[0]), own, alone - own, panel_yield, online_yield)
    return found


def _rounded_up(size: float) -> int:
    return math.ceil(size * (1 - _SLACK / 1000))
