"""The four closed-form estimators of section 3 of Chen et al., with the delta-method variances of A.1 to A.3."""

from dataclasses import dataclass

import numpy as np

from audiencekit.reach.model.counts import Counts, Panel
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, REACHED, TV_ONLY, Pair
from audiencekit.reach.paper.methods import BOTH_ASSUMPTIONS, INDEPENDENT_MEDIA, SAME_PANELS
from audiencekit.stats.arrays import NORMAL_95, FloatArray, IntArray, ratio, sum_by

ASSUMPTIONS = {
    "direct": "none",
    "ida": SAME_PANELS,
    "random_duplication": INDEPENDENT_MEDIA,
    "ida_and_cia": BOTH_ASSUMPTIONS,
}

# V, Y and Z of a person with each of the four outcomes.
_V = np.eye(4)[INCREMENTAL]
_Y = np.eye(4)[[TV_ONLY, BOTH]].sum(0)
_Z = np.eye(4)[[INCREMENTAL, BOTH]].sum(0)
# A variance below this is rounding error on zero.
_NO_VARIANCE = 1e-24


@dataclass(frozen=True)
class Linearised:
    """An estimator's value and derivatives in each group, which is all that the delta method needs."""

    value: FloatArray
    by_panel_shares: FloatArray  # groups × 4 outcomes
    by_online_reach: FloatArray

    def panel_variance(self, covariance: FloatArray) -> FloatArray:
        """The variance that comes from the panel, given the covariance of its four outcome shares."""
        variance: FloatArray = np.einsum("gi,gij,gj->g", self.by_panel_shares, covariance, self.by_panel_shares)
        return np.maximum(variance, 0)

    def online_variance(self, variance_of_reach: FloatArray) -> FloatArray:
        """The variance that comes from the online panel, which is independent of the other."""
        return self.by_online_reach**2 * variance_of_reach


def linearised(shares: FloatArray, online_reach: FloatArray, panel_part: FloatArray) -> dict[str, Linearised]:
    """The estimators at the panel's outcome shares, the online panel's reach and f = n / (n + N)."""
    v, y, z = shares @ _V, shares @ _Y, shares @ _Z
    pooled = panel_part * z + (1 - panel_part) * online_reach
    unduplicated = ratio(v, z)  # the paper takes 0/0 as 0
    lift = ratio(pooled, z)
    zero = np.zeros_like(v)

    def at(value: FloatArray, by_v: FloatArray, by_y: FloatArray, by_z: FloatArray, by_zb: FloatArray) -> Linearised:
        return Linearised(value, np.outer(by_v, _V) + np.outer(by_y, _Y) + np.outer(by_z, _Z), by_zb)

    return {
        # θ_S = V
        "direct": at(v, zero + 1, zero, zero, zero),
        # θ_I = (f Z + F Z_B) V / Z
        "ida": at(
            pooled * unduplicated, lift, zero, (panel_part - lift) * unduplicated, (1 - panel_part) * unduplicated
        ),
        # θ_C = Z (1 − Y)
        "random_duplication": at(z * (1 - y), zero, -z, 1 - y, zero),
        # θ_IC = (f Z + F Z_B) (1 − Y)
        "ida_and_cia": at(pooled * (1 - y), zero, -pooled, panel_part * (1 - y), (1 - panel_part) * (1 - y)),
    }


def closed_forms(data: Pair, group: IntArray, groups: int) -> dict[str, tuple[FloatArray, FloatArray]]:
    """Each estimator's incremental reach and standard error in each group, NaN where it has no panelist.

    `group` is each cell's group, or -1 for a cell in none. A standard error leaves out the bias that an
    estimator has when its assumption fails.
    """
    # Cells in no group are gathered in a spare one, which is dropped at the end.
    group, slots = np.where(group < 0, groups, group), groups + 1
    panel, online = data.panel_counts.grouped(group, slots), data.online_counts.grouped(group, slots)
    shares = ratio(panel.weight, panel.weight.sum(1, keepdims=True))
    covariance, households = _covariance_of_shares(data.panel, group, shares)
    online_reach, variance_of_reach = _online_reach(online)
    panel_part = ratio(panel.effective_people, panel.effective_people + online.effective_people)
    # Where every household is alike the delta method gives zero. Wilson's limit for a count of none stands in.
    unseen = (NORMAL_95 / (households + NORMAL_95**2)) ** 2

    def reported(values: FloatArray) -> FloatArray:
        return np.where(households > 0, values, np.nan)[:groups]

    found = {}
    for name, estimator in linearised(shares, online_reach, panel_part).items():
        from_panel = estimator.panel_variance(covariance)
        variance = np.where(from_panel > _NO_VARIANCE, from_panel, unseen)
        variance += estimator.online_variance(variance_of_reach)
        found[name] = reported(estimator.value), reported(np.sqrt(variance))
    return found


def _covariance_of_shares(panel: Panel, group: IntArray, shares: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each group's covariance of weighted shares with households as clusters, and its effective households."""
    groups = len(shares)
    pairs, pair = np.unique(panel.household * groups + group[panel.cell], return_inverse=True)
    sums = sum_by(pair * 4 + panel.outcome, panel.weight, len(pairs) * 4).reshape(-1, 4)
    weight, owner = sums.sum(1), pairs % groups
    total = sum_by(owner, weight, groups)
    residual = ratio(sums - weight[:, None] * shares[owner], total[owner, None])
    covariance = sum_by(owner, residual[:, :, None] * residual[:, None, :], groups)
    return covariance, ratio(total**2, sum_by(owner, weight**2, groups))


def _online_reach(online: Counts) -> tuple[FloatArray, FloatArray]:
    """The weighted share reached in each group, and its variance."""
    total = online.weight.sum(1)
    reach = ratio(online.weight[:, REACHED], total)
    deviation = np.eye(2)[REACHED] - reach[:, None]
    return reach, ratio((online.weight_squared * deviation**2).sum(1), total**2)
