"""Chances within classes when rates are multiplied. Bit k of an outcome is set if variable k has any event.

Above 1, a unit keeps its events and gains more. Below 1, each event is kept with that chance. A variable's `lift`
multiplies the odds of gaining a first event, for a population whose odds of having one are that many times the model's.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammainc, gammaln

from audiencekit.stats.arrays import FloatArray, ratio


def transitions(weights: FloatArray, means: FloatArray, multiples: FloatArray, lifts: FloatArray) -> FloatArray:
    """Outcomes × outcomes: the chance of each outcome afterwards, given that before. Means are classes × variables."""
    steps = _steps(means, multiples, lifts)
    # Two halves of the variables, joined by one matrix product, so that classes × outcomes² is never formed.
    half = len(steps) // 2
    low, high = (_kronecker(part, len(weights)) for part in (steps[:half], steps[half:]))
    joint = np.tensordot(high * weights[:, None, None], low, (0, 0)).transpose(0, 2, 1, 3).reshape(2 ** len(steps), -1)
    return ratio(joint, joint.sum(1, keepdims=True))


def members(weights: FloatArray, means: FloatArray, shares: FloatArray) -> FloatArray:
    """Classes × outcomes: these shares of the outcomes, spread over the classes."""
    joint = weights[:, None] * outcome_chances(means)
    return joint * ratio(shares, joint.sum(0))


def share_with_none(members: FloatArray, means: FloatArray, multiples: FloatArray, lifts: FloatArray) -> float:
    """The share of `members` left with no event at all. It agrees with `transitions`, at far less cost."""
    steps = _steps(means, multiples, lifts)
    for stay in ratio(steps[..., 0], steps.sum(-1))[::-1]:
        members = (stay[:, None] @ members.reshape(len(members), 2, -1))[:, 0]
    return float(members.sum())


def outcome_chances(means: FloatArray) -> FloatArray:
    """Classes × outcomes."""
    sides = np.stack([np.exp(-means.T), -np.expm1(-means.T)], axis=-1)
    return _kronecker(sides[..., None], len(means))[..., 0]


def chance_of_least(means: FloatArray, caps: Sequence[int | None], least: int) -> FloatArray:
    """The chance that the variables, on the last axis, have `least` events or more between them."""
    binding = [(place, cap) for place, cap in enumerate(caps) if cap is not None and cap < least]
    free = np.delete(means, [place for place, _ in binding], -1).sum(-1)
    short = _poisson(free, least)
    for place, cap in binding:
        own = np.concatenate([_poisson(means[..., place], cap), gammainc(cap, means[None, ..., place])])
        short = np.stack([sum(own[n] * short[k - n] for n in range(min(k, cap) + 1)) for k in range(least)])
    enough: FloatArray = 1 - short.sum(0)
    return enough


def capped_mean(means: FloatArray, cap: int) -> FloatArray:
    expected: FloatArray = cap - np.tensordot(cap - np.arange(cap), _poisson(means, cap), 1)
    return expected


def _poisson(means: FloatArray, below: int) -> FloatArray:
    counts = np.arange(below).reshape(-1, *[1] * means.ndim)
    chances: FloatArray = np.exp(counts * np.log(means.clip(1e-300)) - means - gammaln(counts + 1))
    return chances


def _steps(means: FloatArray, multiples: FloatArray, lifts: FloatArray) -> FloatArray:
    """Variables × classes × none or some before × none or some after."""
    # Past this mean a count of none has no chance that a float can hold, and could not be conditioned on.
    before = means.T.clip(max=60)
    after = before * multiples[:, None]
    lesser, more = np.minimum(before, after), (after - before).clip(0)
    stays, gains = np.exp(-more), -np.expm1(-more) * lifts[:, None]
    none, lost = np.exp(-before) / (stays + gains), -np.exp(-lesser) * np.expm1(lesser - before)
    steps = [none * stays, none * gains, lost, -np.expm1(-lesser)]
    return np.stack(steps, axis=-1).reshape(*before.shape, 2, 2)


def _kronecker(steps: FloatArray, classes: int) -> FloatArray:
    product = np.ones((classes, 1, 1))
    for step in steps:
        product = (step[:, :, None, :, None] * product[:, None, :, None]).reshape(classes, 2 * product.shape[1], -1)
    return product
