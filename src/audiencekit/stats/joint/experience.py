"""Departures that like data have measured before: what one data set shows of them, and their use as its priors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray, from_logs
from audiencekit.stats.joint.design import CellDesign, Factor, Kind
from audiencekit.stats.joint.posterior import Known, Posterior
from audiencekit.stats.joint.tables import logistic
from audiencekit.stats.random_effects import SPREADS, RandomEffects, log_prior

# The scales of the priors on how far a constant and a level's effect vary between data sets, and on the usual effects.
CONSTANT_SPREAD, PATTERN_SPREAD, USUAL_PATTERN = 0.2, 0.1, 0.2
# The chance that a data set is unlike the earlier ones, and its further deviation: none, a drift or a break.
ESCAPE, ESCAPED_CONSTANT, ESCAPED_PATTERN = 0.02, np.array([[0], [0.4], [1.5]]), 0.5
FREE = 25.0  # the variance of effects that are left to the data
NO_EVIDENCE = 10.0  # the standard error of a level that has none
MOST_KEPT = 0.98  # of the data's own variance in a posterior, since a normal prior cannot add to it


class Effects(NamedTuple):
    """How far each level of a factor is from the average."""

    estimates: FloatArray
    errors: FloatArray  # widened so that the levels can be taken as independent


class Standing(NamedTuple):
    """One data set's departure beside the earlier ones'."""

    gap: float
    gap_error: float  # if it were like them
    common_error: float  # the part of that which other new data sets may share
    surprise: float  # the chance of so wide a gap, if it were
    escape: float  # the chance that it is not
    escaped_factors: tuple[int, ...] = ()


Inform = Callable[[Posterior], tuple[Posterior, list[Standing | None]]]  # `informed`, given its other arguments


@dataclass(frozen=True)
class Experience:
    constant: RandomEffects
    correlation: float  # between data sets' errors, the next one's included
    patterns: Mapping[int, RandomEffects]  # the levels' effects, by factor
    added_variance: float = 0.0  # for departures that vary together, whose errors would otherwise be taken to cancel

    def posterior(self, estimate: float, variance: float) -> tuple[float, float, Standing]:
        """The constant's mean and variance, given the next data set's estimate of it and that estimate's variance."""
        from scipy.special import ndtr  # slow to load, and a fit without norms never gets here

        past = self.constant
        common, gap = past.common_error[:, 0], estimate - past.mean[:, 0]
        # The error that the estimate shares with the mean cancels in their gap, and stays in the posterior.
        shared = common * np.minimum(common, np.sqrt(self.correlation * variance))
        usual = past.spread**2 + self.added_variance + past.own_variance[:, 0] + common**2
        before = usual + ESCAPED_CONSTANT**2
        total = before + variance - 2 * shared
        chances = np.array([[1 - ESCAPE], [ESCAPE / 2], [ESCAPE / 2]]) * past.weight
        fit = np.log(chances + 1e-300) - (gap**2 / total + np.log(total)) / 2
        weight, gain = from_logs(fit), (before - shared) / total
        means = past.mean[:, 0] + gain * gap
        mean = float((weight * means).sum())
        after = float((weight * (before - gain**2 * total + (means - mean) ** 2)).sum())
        below = float(past.weight @ ndtr(gap / np.sqrt(total[0])))
        errors = np.sqrt([past.weight @ total[0], past.centre_variance[0] + self.correlation * variance]).tolist()
        standing = Standing(float(past.weight @ gap), errors[0], errors[1], 2 * min(below, 1 - below), weight[1:].sum())
        return mean, after, standing


def level_effects(posterior: Posterior, factors: Sequence[Factor]) -> list[dict[int, Effects]]:
    """For each departure, each factor's effects as the data alone estimate them.

    The levels' own effects are freed too: what their prior shrank away would be put down to the departure, in the same
    direction in every data set.
    """
    variance, mains = posterior.mode.variance.copy(), list(_mains(posterior.design, factors))
    for main in mains:
        # A level with a fixed constant is nearly a sum of the departures, and would leave them nothing to show.
        variance[np.ix_(variance[:, 0] >= 1, main.columns)] = FREE
    free = posterior.under(variance)
    mean, root = free.mean.reshape(variance.shape), free.root.reshape(*variance.shape, -1)
    found: list[dict[int, Effects]] = [{} for _ in posterior.beliefs]
    for factor, columns, basis in ((main.factor, main.columns, main.basis) for main in mains):
        roots = root[posterior.levels :, columns]
        squares = np.vecdot(basis @ (roots @ roots.mT), basis) * len(basis) / len(columns)
        errors = np.where(basis.any(1), np.sqrt(squares).clip(1e-3, NO_EVIDENCE), NO_EVIDENCE)
        for own, *effects in zip(found, mean[posterior.levels :, columns] @ basis.T, errors, strict=True):
            own[factor] = Effects(*effects)
    return found


def informed(
    posterior: Posterior, factors: Sequence[Factor], measured: Sequence[Experience | None]
) -> tuple[Posterior, list[Standing | None]]:
    """The posterior with priors from whichever of its departures were measured, and how each of those stands."""
    rows = {row: each for row, each in enumerate(measured, posterior.levels) if each is not None}
    if not rows:
        return posterior, [None] * len(measured)
    mode, mains = posterior.mode, list(_mains(posterior.design, factors))
    estimates, variances = mode.constants()
    after = {row: each.posterior(estimates[row], variances[row]) for row, each in rows.items()}
    centre, variance = np.zeros_like(mode.variance), np.full_like(mode.variance, np.nan)
    patterns = [
        (row, main)
        for row, each in rows.items()
        for main in mains
        if main.factor in each.patterns and after[row][2].escape < 0.5
    ]
    for row, main in patterns:
        at = row, main.columns
        centre[at], variance[at] = _coefficients(rows[row].patterns[main.factor], main)

    fitted, own, own_variance = _evidence(posterior, centre, np.where(np.isnan(variance), mode.variance, variance))
    escaped: dict[int, list[int]] = {row: [] for row in rows}
    for row, main in patterns:
        at = row, main.columns
        total = variance[at] + own_variance[at] + np.array([[0], [ESCAPED_PATTERN**2]])
        escape = from_logs(np.log([1 - ESCAPE, ESCAPE]) - (own[at] ** 2 / total + np.log(total)).sum(1) / 2)[1]
        variance[at] += escape * ESCAPED_PATTERN**2
        if escape > 0.5:
            escaped[row] += [main.factor]

    standings: list[Standing | None] = [None] * len(measured)
    for row, (mean, left, standing) in after.items():
        # The normal prior that gives the same posterior. Earlier constants were estimated without the patterns, so
        # it moves by as much as they move this one.
        kept = min(left / variances[row], MOST_KEPT)
        variance[row, 0] = variances[row] * kept / (1 - kept)
        centre[row, 0] = own[row, 0] + _convexity(posterior, fitted, row) + (mean - estimates[row]) / (1 - kept)
        standings[row - posterior.levels] = standing._replace(escaped_factors=tuple(escaped[row]))
    return replace(posterior, known=Known(centre, variance)), standings


@dataclass(frozen=True, eq=False)
class _Main:
    """A factor's main effects. Equal ones, as every data set of one population has, share `_coefficients`."""

    factor: int
    columns: IntArray
    block: IntArray  # of each column, from 0
    basis: FloatArray  # levels × columns, with zeros for a level that no cell has

    @cached_property
    def _key(self) -> tuple[bytes, bytes]:
        return self.block.tobytes(), self.basis.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Main) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)


def _mains(design: CellDesign, factors: Sequence[Factor]) -> Iterator[_Main]:
    owner = [block.factors[0] if block.kind in (Kind.MAIN, Kind.CURVE) else -1 for block in design.blocks]
    block = np.repeat(np.arange(len(owner)), design.sizes)
    for place, factor in enumerate(factors):
        if len(columns := np.flatnonzero(np.take(owner, block) == place)):
            basis = np.zeros((factor.levels, len(columns)))
            basis[factor.level] = design.matrix[:, columns]
            yield _Main(place, columns, block[columns] - block[columns[0]], basis)


@lru_cache(maxsize=1024)
def _coefficients(pattern: RandomEffects, main: _Main) -> tuple[FloatArray, FloatArray]:
    """The columns' usual coefficients, and the variances of the next data set's about them."""
    columns, blocks = np.column_stack([main.basis, main.basis.any(1)]).astype(float), main.block[-1] + 1
    weighted = columns.T / pattern.centre_variance
    covariance = np.linalg.inv(weighted @ columns + np.eye(len(weighted)) / FREE)
    estimate, error = (covariance @ (weighted @ pattern.centre))[:-1], covariance.diagonal()[:-1]
    # Each block is shrunk toward no pattern, as far as its size is in doubt.
    total = (USUAL_PATTERN * SPREADS[:, None]) ** 2 + error
    misfit = (estimate**2 / total + np.log(total)) @ np.eye(blocks)[main.block]
    weight, kept = from_logs(log_prior()[:, None] - misfit / 2, 0)[:, main.block], 1 - error / total
    mean = (weight * kept).sum(0) * estimate
    variance = (weight * (kept * error + (kept * estimate - mean) ** 2)).sum(0)
    return mean, variance + pattern.weight @ pattern.spread**2 / blocks


def _evidence(
    posterior: Posterior, centre: FloatArray, variance: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Each coefficient's mean; its distance from its centre by the data, given the others' priors; and its variance."""
    fitted = posterior.under(variance, centre)
    mean, left = fitted.mean.reshape(variance.shape), np.vecdot(fitted.root, fitted.root).reshape(variance.shape)
    error = 1 / np.maximum(1 / left - 1 / variance, 1e-6)
    return mean, (mean - centre) / left * error, error


def _convexity(posterior: Posterior, coefficients: FloatArray, row: int) -> float:
    """How far a new pattern in a shift raises its variable's total, which the expanded likelihood cannot see."""
    mode, precision = posterior.mode, posterior.mode.evidence.precision[:, row]
    if not posterior.levels or mode.variance[0, 0] < 1:
        return 0.0  # the departure is no variable's shift
    weight = precision[:, row] / precision[:, row].sum()
    change = posterior.design.matrix[posterior.observed] @ (coefficients[row] - mode.coefficients[row])
    chance = logistic(mode.about[:, precision[:, : posterior.levels].sum(0).argmax()])
    return float(weight @ ((0.5 - chance) * (change - weight @ change) ** 2))
