"""A schedule's net reach and frequency: the issue audiences, with the duplication that respondents show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import stdtrit

from audiencekit.errors import InputError, listed
from audiencekit.readership.labels import TOTAL
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.waves.duplication import FEWEST_READERS, RESAMPLES, Duplication, Habits
from audiencekit.stats.arrays import NORMAL_95, BoolArray, FloatArray, IntArray, ratio
from audiencekit.stats.habits import CHANCES, Spells, unseen_growth
from audiencekit.stats.intervals import Interval
from audiencekit.tables.grids import BLANK

GROSS_ONLY = (
    "Gross audiences count a reader once for each insertion. Readings do not show who reads several issues, so they "
    "cannot give net reach: that needs the respondents' own rows."
)
NET = "Gross audiences count a reader once for each insertion, and net reach counts a reader once."
MOST_SHARE = 0.95  # of the population, that an audience may be
MOST_OVERSTATED = 1.5  # a web panel's reading over the population's, which an implied population hides
_FEW_RESAMPLES = float(stdtrit(RESAMPLES, 0.975)) / NORMAL_95
_STEP = 0.01  # by which audiences are cut to find how reach moves with them


@dataclass(frozen=True)
class _Bought:
    """One title's insertions, for one group."""

    habits: Habits
    cell: IntArray  # of each member of the group
    shares: FloatArray  # of the group in each class
    kept: float  # the share of the survey's readers whom the currency bears out
    moved: float  # how far the survey's reading is from the currency's, on the log scale
    audiences: FloatArray  # as shares of the group
    weeks: FloatArray
    insertions: IntArray

    def counts(self, most: int, scale: float = 1, other: tuple[Spells, FloatArray] | None = None) -> FloatArray:
        """Counts under `most` × classes. Given `other` habits, their mean over the group instead."""
        spells, shares = self.habits.spells, self.shares
        if other:
            spells, shares = other[0], np.maximum(shares + shares[2:].sum() * other[1], 1e-12)
            shares /= shares.sum()
        chances = spells.matched(shares, scale * self.audiences / self.kept)
        counts = self.kept * spells.counts(chances, self.weeks, self.insertions, most)
        counts[0] += 1 - self.kept
        return counts @ shares[:, None] if other else counts

    def each(self, most: int, scale: float = 1) -> FloatArray:
        """Counts under `most` × members."""
        return (self.counts(most, scale) @ self.habits.classes.T).take(self.cell, axis=1)


@dataclass(frozen=True)
class Net:
    duplication: Duplication
    issues: pl.DataFrame
    population: float
    stated: bool

    @classmethod
    def of(
        cls,
        duplication: Duplication,
        issues: pl.DataFrame,
        estimates: Sequence[TitleEstimate],
        population: float | None,
    ) -> "Net":
        largest = float(np.nan_to_num(issues["audience"].to_numpy()).max())
        if population is not None:
            if largest > population:
                raise InputError(
                    f"population is {population:,.0f}, but an issue has {largest:,.0f} readers. Give it in people."
                )
            return cls(duplication, issues, population, True)
        implied = [
            each.currency.audiences[TOTAL] / share
            for each in estimates
            if each.currency and TOTAL in each.currency.audiences and (share := _final_share(each))
        ]
        # Web panels overstate reading, so the population is nearer the larger of these.
        return cls(duplication, issues, max(float(np.quantile(implied or [0], 0.75)), largest / MOST_SHARE), False)

    @cached_property
    def _usual(self) -> dict[tuple[str, str | None, str | None], float]:
        """Each series' mean audience, over the issues that the respondents were asked about."""
        first = self.duplication.respondents.people["date"].filter(self.duplication.used).min()
        recent = pl.col("audience").filter(pl.col("issue_date") >= first).mean()
        means = self.issues.group_by("title", "breakdown", "group").agg(recent.fill_null(pl.mean("audience")))
        return {row[:3]: row[3] for row in means.iter_rows()}

    def reach(self, rows: pl.DataFrame, spread: tuple[float, float], most: int = 1) -> tuple[Interval, float] | None:
        """The people who see 1 to `most` or more of one group's insertions, and the group's population.

        `rows` have `title`, `issue_date`, `insertions` and `people`. `spread` is their gross audience's interval, as
        shares of it. There is no answer if a title's readers are too few.
        """
        members = self.duplication.members(rows["breakdown"][0], rows["group"][0])
        weights = self.duplication.weights[members]
        if not members.any() or any(self.duplication.of(title) is None for title in rows["title"].unique()):
            return None
        people = self.population * weights.sum() / self.duplication.weights.sum()
        size, weights = weights.sum(), weights / weights.sum()
        bought = list(self._bought(rows, members, weights, people))
        reached, lower = (1 - _together(bought, most, scale).cumsum(0) for scale in (1, 1 - _STEP))
        reach = reached @ weights
        slope = (reach - lower @ weights) / _STEP

        # Resampling a title's habits moves its own reach, and the schedule's in proportion. The moves are
        # summed before they are squared, since what the model assumes of one title it assumes of all.
        gross = np.zeros(len(weights))
        moves, total, unseen = np.zeros((RESAMPLES, most)), np.zeros(most), np.zeros(most)
        for title in bought:
            own, *others = (
                1 - title.counts(most, other=other)[:, 0].cumsum()
                for other in [(title.habits.spells, 0 * CHANCES), *title.habits.resampled]
            )
            moves += np.array(others) - own
            total += own
            unseen += own * unseen_growth(title.shares, title.habits.covers, len(title.weeks))
            gross += 1 - title.each(1)[0]
        part = reach / np.maximum(total, reach + 1e-12)
        variance = (moves**2).mean(0) * (_FEW_RESAMPLES * part) ** 2
        # Which titles the same people read is known only from these respondents.
        between = reached - ratio(reach, gross @ weights)[:, None] * gross
        variance += between**2 @ weights / size * (len(bought) > 1)
        # Either readers or keenness may be all of the gap to the currency, and the estimate lies halfway.
        sizes = [title.audiences.sum() for title in bought]
        doubt = (reach - slope) * np.average([title.moved for title in bought], weights=sizes) / 2
        variance += doubt**2
        below, above = (np.hypot(slope * side, NORMAL_95 * np.sqrt(variance)) for side in spread)
        # Light readers whom the covers missed can only add to reach, but may move a higher frequency either way.
        below, above = np.hypot(below, part * unseen * (np.arange(most) > 0)), above + part * unseen
        if not self.stated:
            # Among more people, the same audiences overlap less.
            more = (reach - slope) * np.log(MOST_OVERSTATED)
            below, above = np.hypot(below, more.clip(max=0)), np.hypot(above, more.clip(min=0))
        return Interval(reach, reach - below, reach + above).clipped(0, 1).scaled(people), people

    def _bought(self, rows: pl.DataFrame, members: BoolArray, weights: FloatArray, people: float) -> Iterator[_Bought]:
        issues = rows.group_by("title", "issue_date").agg(pl.sum("insertions"), pl.first("people"))
        for own in issues.sort("title", "issue_date").partition_by("title"):
            habits = self.duplication.of(title := own["title"][0])
            assert habits is not None
            cell = habits.cell[members].astype(np.int64)
            shares = np.bincount(cell, weights, len(habits.classes)) @ habits.classes
            usual = self._usual[title, rows["breakdown"][0], rows["group"][0]] / people
            # Where the survey finds more reading than the currency, it may have too many readers or too keen ones.
            level = float(usual / (shares @ CHANCES)) or 1
            kept = float(np.clip(np.sqrt(level), min(4 * usual, 1) or 1, 1))
            weeks = own["issue_date"].cast(pl.Int64).to_numpy() / 7
            audiences = own["people"].to_numpy() / people
            yield _Bought(
                habits, cell, shares, kept, abs(np.log(level)), audiences, weeks, own["insertions"].to_numpy()
            )

    def notes(self, rows: pl.DataFrame) -> list[str]:
        """What a reader must know of the net reach of these insertions."""
        spans = rows.group_by("title").agg((pl.max("issue_date") - pl.min("issue_date")).dt.total_days()).sort("title")
        habits = {title: self.duplication.of(title) for title in spans["title"]}
        known = {title: own for title, own in habits.items() if own}
        long = [
            f"{title} ({days / 7:.0f} weeks against {known[title].longest_gap / 7:.0f})"
            for title, days in spans.iter_rows()
            if title in known and days > known[title].longest_gap
        ]
        asked = np.array([own.screens != BLANK for own in known.values()], np.float32).reshape(len(known), -1)
        apart = [" and ".join(np.array(list(known))[pair]) for pair in np.argwhere(np.triu(asked @ asked.T == 0))]
        population = f"It takes the population as {self.population:,.0f}"
        notes = [f"{NET} {population}{'' if self.stated else ', which the currency and the readings imply'}."]
        for names, note in (
            (
                long,
                "Duplication is extrapolated where insertions are further apart than any two covers asked together",
            ),
            (apart, "Nobody was asked about both of these, so only what they share with other titles links them"),
            (
                habits.keys() - known,
                f"There is no net reach for titles with under {FEWEST_READERS} readers in the sample",
            ),
        ):
            notes += [f"{note}: {listed(sorted(names))}."] if names else []
        return notes


def _together(bought: Sequence[_Bought], most: int, scale: float) -> FloatArray:
    """Counts under `most` × members, over all the titles. Given a person's classes, titles are independent."""
    counts = bought[0].each(most, scale)
    for title in bought[1:]:
        own, before = title.each(most, scale), counts
        counts = before * own[0]
        for step in np.flatnonzero(own[1:].any(1)) + 1:
            counts[step:] += before[: most - step] * own[step]
    return counts


def _final_share(estimate: TitleEstimate) -> float:
    curve = estimate.indexed.base.curve[0]
    return float(np.nan_to_num(curve[len(curve) // 2 :]).max()) if estimate.title.groups[0] == TOTAL else 0.0
