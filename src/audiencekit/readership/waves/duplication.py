"""Who reads several covers and several titles, learned from respondents' rows.

Within a title, `stats.habits` gives each pattern of answers its chance of belonging to each class of reader. Between
titles, the same respondents carry their classes. A few covers show a class only roughly, which would make titles look
less alike than they are. So the classes' shares are learned apart for people whom their other titles and demographics
make more and less likely readers.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from audiencekit.readership.waves.respondents import Answers, Grid, Respondents
from audiencekit.stats import habits
from audiencekit.stats.arrays import BoolArray, FloatArray, IntArray, ratio, sum_by, unique_rows
from audiencekit.stats.habits import CHANCES, KINDS, Spells, class_shares
from audiencekit.stats.isotonic import rising
from audiencekit.tables.grids import NO, YES

MOST_RESPONDENTS = 80_000  # the latest
FEWEST_READERS = 30
MOST_PATTERNS = 1500  # beyond it, a sample of them chooses the kind of spells
MOST_STRATA, STRATUM_READERS = 6, 150
BORROWED = 20  # imagined people in each stratum, with the whole title's habits
RESAMPLES = 12
SCREEN_WEEKS = 26
FALSE_PASS = 1  # the class of non-readers who pass the screen
LOYAL = 0.5  # of issues read


@dataclass(frozen=True)
class Habits:
    """One title's. Respondents with the same answers and stratum share a cell."""

    spells: Spells
    cell: NDArray[np.int32]
    classes: FloatArray  # cells × classes
    longest_gap: int  # in days, between two covers that someone was asked
    covers: float  # how many one person was asked, with a young cover counting in part
    screens: Grid
    resampled: list[tuple[Spells, FloatArray]]  # each with what it adds to the classes' shares, for each reader


@dataclass(frozen=True)
class Duplication:
    respondents: Respondents
    final_weeks: Mapping[str, int]
    seed: int
    _learned: dict[str, Habits | None] = field(default_factory=dict)

    @cached_property
    def used(self) -> BoolArray:
        days = self.respondents.days
        used: BoolArray = days >= np.sort(days)[-MOST_RESPONDENTS:][0]
        return used

    @cached_property
    def weights(self) -> FloatArray:
        """They add up to the effective sample size."""
        weights = self.respondents.weights[self.used]
        return np.asarray(weights * weights.sum() / (weights @ weights))

    def members(self, breakdown: str | None, group: str | None) -> BoolArray:
        names, codes = self.respondents.groups(breakdown)
        return np.asarray(codes[self.used] == (names.index(group) if group in names else -1))

    def of(self, title: str) -> Habits | None:
        """None if too few of its readers were asked."""
        if title not in self._learned:
            self._learned[title] = self._learn(title) if title in self.respondents.titles else None
        return self._learned[title]

    @cached_property
    def _leanings(self) -> dict[str, NDArray[np.float32]]:
        """For each title, everyone's reading of it as their other titles and demographics predict it."""
        titles, groups = sorted(self.respondents.titles), map(self.respondents.groups, self.respondents.breakdowns)
        dummies = [codes[self.used] == place for names, codes in groups for place in range(len(names))]
        scores = np.zeros((len(titles) + len(dummies), len(self.weights)), np.float32)
        for row, values in zip(scores, [*titles, *dummies], strict=True):
            own = self._score(values) if isinstance(values, str) else values.astype(float)
            if (known := ~np.isnan(own)).any():
                row[known] = ratio(own[known] - own[known].mean(), own[known].std())
        # Ridge regression of each score on all the others, from one inverse.
        precision = np.linalg.inv(scores @ scores.T + 10.0 * len(scores) * np.eye(len(scores)))
        slopes = np.eye(len(scores)) - precision / np.diag(precision)[:, None]
        return dict(zip(titles, slopes[: len(titles)].astype(np.float32) @ scores, strict=True))

    def _score(self, title: str) -> FloatArray:
        score = np.full(len(self.used), np.nan)
        for block in self.respondents.titles[title]:
            if self.used[rows := slice(block.start, block.start + len(block.screens))].any():
                passed = block.screens == YES
                shown, read = np.unpackbits(block.bits, axis=2, count=int(passed.sum())).sum(1)
                score[rows][block.screens == NO] = 0
                score[rows][passed] = np.sqrt((read + 0.25) / (shown + 1))
        return score[self.used]

    def _learn(self, title: str) -> Habits | None:
        answers = self.respondents.answers(title, self.used)
        screens, weights = answers.screens[self.used], self.weights
        passed = np.flatnonzero(screens == YES)
        grid, longest = self._by_age(answers, self.final_weeks.get(title, 0))
        if np.count_nonzero((grid == habits.YES).any(1)) < FEWEST_READERS:
            return None
        ages = np.flatnonzero(grid.any(0))
        patterns, pattern = unique_rows(grid[:, ages])
        counts = sum_by(pattern, weights[passed], len(patterns))
        built = rising(ratio(counts @ (patterns == habits.YES), counts @ (patterns != habits.UNSEEN)))
        seen = np.maximum(built / built[-1], 1e-3)[:, None].repeat(len(CHANCES), 1)

        failed = float(weights @ (screens == NO))
        gap = float(np.median(np.diff(answers.issues))) / 7 if len(answers.issues) > 1 else SCREEN_WEEKS
        asked = _Questions(patterns, counts, ages.astype(float), seen, failed, max(gap, 1))
        asked = asked.repaced().repaced()
        spells, shares, resampled = _fitted(asked, np.random.default_rng([self.seed, *title.encode()]))
        # The last pattern stands for those who were not asked the screen.
        likelihoods = np.vstack([asked.likelihoods(spells), np.ones(len(CHANCES))])
        kind = np.where(screens == NO, len(patterns), len(patterns) + 1)
        kind[passed] = pattern
        stratum = _strata(self._leanings[title], passed)
        strata, kinds = int(stratum.max()) + 1, len(likelihoods)
        cell = stratum * kinds + kind
        people = sum_by(cell, weights, strata * kinds).reshape(strata, kinds)
        own = class_shares(likelihoods[:-1], people[:, :-1], shares, BORROWED * shares / shares[1:].sum())
        classes = own[:, None] * likelihoods
        classes /= classes.sum(2, keepdims=True)
        covers = max(float(np.average((patterns != habits.UNSEEN) @ seen[:, 0], weights=counts)), 1)
        classes = classes.reshape(-1, len(CHANCES))
        return Habits(spells, cell.astype(np.int32), classes, longest, covers, screens, resampled)

    def _by_age(self, answers: Answers, final_week: int) -> tuple[IntArray, int]:
        """Those who passed the screen × weeks since publication, and the longest gap between one person's covers."""
        passed = (answers.screens == YES) & self.used
        days = self.respondents.days[answers.person] - answers.issues[answers.issue]
        kept = passed[answers.person] & (days >= 0) & (days < 7 * final_week)
        grid = np.zeros((np.count_nonzero(passed), max(final_week, 1)), np.int64)
        row, days = (np.cumsum(passed) - 1)[answers.person[kept]], days[kept]
        grid[row, days // 7] = np.where(answers.read[kept], habits.YES, habits.NO)
        oldest = np.zeros(len(grid), np.int64)
        np.maximum.at(oldest, row, days)
        return grid, int((oldest[row] - days).max(initial=0))


@dataclass(frozen=True)
class _Questions:
    """The patterns of answers of those who passed a title's screen."""

    patterns: IntArray
    counts: FloatArray
    ages: FloatArray  # of the patterns' covers, in weeks
    seen: FloatArray  # ages × classes: the share of an issue's readers who have read it by then
    failed: float  # how many failed the screen
    gap: float  # the weeks between issues

    @property
    def start(self) -> FloatArray:
        """Of the classes' shares. What the answers leave open stays near it, so the rarer habits are the commoner."""
        passed = self.counts.sum()
        start: FloatArray = np.append([self.failed, 0.1 * passed], 0.1 * passed / np.sqrt(CHANCES[2:]))
        return np.asarray(start / start.sum())

    def repaced(self) -> "_Questions":
        """Loyal readers read sooner than occasional ones. Taken as alike, too many would seem to be loyal."""
        likelihoods = self.likelihoods(KINDS[0])
        classes = likelihoods[:-1] * class_shares(likelihoods, np.append(self.counts, self.failed)[None], self.start)
        classes *= (self.counts / classes.sum(1))[:, None]
        seen = self.seen.copy()
        for part in (CHANCES < LOYAL, CHANCES >= LOYAL):
            read = classes[:, part].sum(1) @ (self.patterns == habits.YES)
            expected = classes[:, part] @ CHANCES[part] @ (self.patterns != habits.UNSEEN)
            built = rising((read + BORROWED * seen[:, part].mean(1)) / (expected + BORROWED))
            seen[:, part] = np.maximum(built / built[len(built) * 3 // 4 :].mean(), 1e-3).clip(max=1)[:, None]
        return replace(self, seen=seen)

    def likelihoods(self, spells: Spells) -> FloatArray:
        """Of each pattern and then of failing the screen, which is to have read no issue for SCREEN_WEEKS.

        So someone who failed may yet read a later issue. One class of non-readers passes the screen all the same.
        """
        # The time holds a number of issues that need not be whole, so the oldest counts in part.
        issues = max(SCREEN_WEEKS, self.ages[-1] + 1) / self.gap
        ages = (np.arange(np.ceil(issues)) + 0.5) * self.gap - 0.5
        seen = np.column_stack([np.interp(ages, self.ages, own) for own in self.seen.T])
        both = np.full((2, len(ages)), habits.NO)
        both[0, -1], part = habits.UNSEEN, len(ages) - issues
        none = np.array([[part, 1 - part]]) @ spells.likelihoods(both, ages, seen)
        none[0, FALSE_PASS] = 0
        none *= self.failed > 0
        found = spells.likelihoods(self.patterns, self.ages, self.seen)
        silent = (self.patterns != habits.YES).all(1)
        found[silent] = np.maximum(found[silent] - none, 1e-6 * found[silent])
        return np.vstack([found, none + 1e-300])


def _fitted(asked: _Questions, rng: np.random.Generator) -> tuple[Spells, FloatArray, list[tuple[Spells, FloatArray]]]:
    """The likeliest kind of spells, its classes' shares, and how resamples change them."""
    if len(asked.patterns) > MOST_PATTERNS:
        chance = np.minimum(asked.counts * MOST_PATTERNS / asked.counts.sum(), 1)
        kept = rng.random(len(chance)) < chance
        asked = replace(asked, patterns=asked.patterns[kept], counts=(asked.counts / chance)[kept])
    likelihoods, counts = np.array([asked.likelihoods(kind) for kind in KINDS]), np.append(asked.counts, asked.failed)
    # A few covers hardly tell a light reader from a false pass of the screen, so each kind is also tried without any.
    truthful = likelihoods.copy()
    truthful[..., FALSE_PASS] *= asked.failed == 0
    likelihoods, kinds = np.vstack([truthful, likelihoods]), KINDS * 2
    shares = class_shares(likelihoods, np.tile(counts, (len(kinds), 1)), asked.start)
    logs = np.log(likelihoods @ shares[..., None])[..., 0]
    # Each parameter must earn its place: two for spells, and one for false passes.
    cost = np.array([2.0 * (kind.strength > 0) + (place >= len(KINDS)) for place, kind in enumerate(kinds)])
    support = softmax(logs @ counts - cost).reshape(2, -1)
    best = int(support.sum(0).argmax())
    usual = np.average(shares[best :: len(KINDS)], 0, support[:, best])
    # Resamples pay no such cost and start apart, so that they differ in whatever the answers leave open.
    redrawn = rng.gamma(counts, size=(RESAMPLES, len(counts)))
    chosen = (redrawn @ logs.T + rng.gumbel(size=(RESAMPLES, len(kinds)))).argmax(1)
    others = class_shares(likelihoods[chosen], redrawn, asked.start * rng.exponential(size=(RESAMPLES, len(CHANCES))))
    moves = (others - usual) / usual[2:].sum()
    return KINDS[best], usual, [(kinds[kind], move) for kind, move in zip(chosen, moves, strict=True)]


def _strata(leaning: NDArray[np.float32], passed: IntArray) -> IntArray:
    """Half of the cuts part the title's readers evenly, and half part everyone."""
    cuts = min(len(passed) // STRATUM_READERS, MOST_STRATA) // 2
    places = np.arange(1, cuts + 1) / (cuts + 1)
    edges = np.unique(
        [np.quantile(values, places) for values in (leaning[passed], leaning[:: len(leaning) // 5000 + 1])]
    )
    return np.searchsorted(edges, leaning)
