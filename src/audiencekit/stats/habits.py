"""Repeated yes-or-no answers of people who differ in habit, and whose habit comes and goes.

Each person belongs to a class with its own chance m of a yes, and the classes' shares are free. A person is also in
a spell or out of one, for a share m of the time. That leaves the chance at m, and makes two answers of one person
correlate by strength × exp(−gap / length).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audiencekit.stats.arrays import FloatArray, IntArray

CHANCES = np.array([1e-7, 1e-7, 0.006, 0.02, 0.05, 0.11, 0.2, 0.3, 0.45, 0.6, 0.75, 0.88, 0.98])  # two for "never"
UNSEEN, NO, YES = range(3)
ROUNDS = 50  # of three EM steps each; what it has not settled by then, the answers hardly tell apart
_CLASSES = np.column_stack([1 - CHANCES, CHANCES])  # the time spent out of a spell and in one


@dataclass(frozen=True)
class Spells:
    strength: float
    length: float

    @property
    def chances(self) -> FloatArray:
        """Of a yes, for each class, out of a spell and in one."""
        pull = np.sqrt(self.strength)
        return np.asarray(CHANCES[:, None] * (1 - pull) + np.array([0, pull]))

    def moved(self, state: FloatArray, gap: float) -> FloatArray:
        """The last two axes are the class and the spell."""
        kept = np.exp(-gap / self.length)
        moved: FloatArray = kept * state + (1 - kept) * (state[..., :1] + state[..., 1:]) * _CLASSES
        return moved

    def likelihoods(self, patterns: IntArray, times: FloatArray, seen: FloatArray) -> FloatArray:
        """Patterns × classes. `patterns` has a column for each time. `seen`, times × classes, is the share reported."""
        state = np.tile(_CLASSES, (len(patterns), 1, 1))
        for answers, gap, share in zip(patterns.T, np.abs(np.diff(times, prepend=times[0])), seen, strict=True):
            yes = share[:, None] * self.chances
            state = self.moved(state, gap) * np.array([np.ones_like(yes), 1 - yes, yes])[answers]
        return np.asarray(np.maximum(state[..., 0] + state[..., 1], 1e-300))

    def matched(self, shares: FloatArray, means: FloatArray) -> FloatArray:
        """Occasions × classes × spell: chances that give these means, as if every class had more or fewer tries."""
        rates, weights = -np.log1p(-self.chances), shares[:, None] * _CLASSES
        tries, means = np.zeros(len(means)), np.minimum(means, 1 - 1e-9)
        for _ in range(200):  # the mean is concave in the tries, so Newton's steps rise to it
            missed = np.exp(-tries[:, None, None] * rates) * weights
            gap = means - (weights.sum() - missed.sum((1, 2)))
            if np.abs(gap).max(initial=0) < 1e-13:
                break
            tries += gap / (missed * rates).sum((1, 2))
        chances: FloatArray = -np.expm1(-tries[:, None, None] * rates)
        return chances

    def counts(self, chances: FloatArray, times: FloatArray, steps: IntArray, most: int) -> FloatArray:
        """Counts × classes: the chance of each count under `most`, where a yes at each time adds its step."""
        state = np.zeros((most, *_CLASSES.shape))
        state[0] = _CLASSES
        for yes, gap, step in zip(chances, np.diff(times, prepend=times[0]), steps, strict=True):
            before = self.moved(state, gap)
            state = before * (1 - yes)
            state[step:] += before[: max(most - step, 0)] * yes
        counts: FloatArray = state.sum(2)
        return counts


def _kinds() -> Iterator[Spells]:
    yield Spells(0, 1)
    for strength in (0.08, 0.2, 0.45):
        yield from (Spells(strength, length) for length in (1.5, 4, 12))


KINDS = tuple(_kinds())  # lengths are in weeks


def unseen_growth(shares: FloatArray, asked: float, occasions: int) -> float:
    """By what part more people would ever say yes, if their number kept growing as it does at `asked` occasions.

    The classes make growth slow down beyond that, but answers about so few occasions cannot show that it does.
    """
    if occasions <= asked:
        return 0.0
    rates = -np.log1p(-CHANCES)
    known, modelled = -np.expm1(-np.outer([asked, occasions], rates)) @ shares
    elasticity = asked * (rates * np.exp(-asked * rates)) @ shares / known
    return float(max(min(known * (occasions / asked) ** elasticity, 1) / modelled - 1, 0))


def class_shares(
    likelihoods: FloatArray, counts: FloatArray, start: FloatArray, prior: FloatArray | float = 0.0
) -> FloatArray:
    """Samples × classes, by EM. `counts` is samples × patterns, and `prior` is imagined people in each class."""

    def step(shares: FloatArray) -> FloatArray:
        shares = shares * (counts[:, None] / (shares @ likelihoods.mT) @ likelihoods) + (prior + 1e-12)
        return np.asarray(shares / shares.sum(2, keepdims=True))

    # Neighbouring classes give much the same answers, so plain EM crawls, and stops too near its start. Each round
    # leaps along two steps' path (Varadhan and Roland's SQUAREM), in square roots so that shares stay above 0.
    shares = step(np.broadcast_to(start, (len(counts), len(CHANCES)))[:, None])
    for turn in range(ROUNDS):
        before, once, twice = np.sqrt([shares, shares := step(shares), step(shares)])
        path, bend = once - before, twice - 2 * once + before
        leap = np.sqrt((path**2).sum(2, keepdims=True) / ((bend**2).sum(2, keepdims=True) + 1e-30))
        leap = leap.clip(1, 2 + turn**2)
        shares = step((before + 2 * leap * path + leap**2 * bend) ** 2)
    return step(step(shares))[:, 0]
