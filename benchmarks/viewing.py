"""Populations whose reach is known at any delivery: synthetic viewing rates, and real page views."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import polars as pl
from scipy.optimize import brentq
from scipy.stats import poisson

import audiencekit as ak

SHAPES = ("gamma", "lognormal", "heavy-tailed", "some never watch", "correlated", "targeted", "capped")
PEOPLE = 1e7


@dataclass(frozen=True)
class Viewers:
    people: pl.DataFrame  # demographics and, for each medium, a viewing rate or page views
    media: tuple[str, ...]
    served: float | None = None  # the chance that a page view carries the advertisement; None for rates
    caps: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def amounts(self) -> np.ndarray:
        return self.people.select(self.media).to_numpy()

    @cached_property
    def census(self) -> pl.DataFrame:
        return self.people.group_by(pl.exclude(self.media)).agg(population=pl.len() * PEOPLE / len(self.people))

    def counts(self, factors: np.ndarray, rng: np.random.Generator, rows: np.ndarray) -> np.ndarray:
        if self.served is not None:
            return rng.binomial(self.amounts[rows], self.served * factors)
        counts = rng.poisson(self.amounts[rows] * self._multiples(factors))
        return np.minimum(counts, [self.caps.get(name, 10**9) for name in self.media])

    def reached(self, factors: np.ndarray) -> np.ndarray:
        """Each person's chance of being reached by each medium, and then by any."""
        if self.served is None:
            missed = np.exp(-self.amounts * self._multiples(factors))
        else:
            missed = (1 - self.served * factors) ** self.amounts
        return 1 - np.column_stack([missed, missed.prod(1)])

    def panel(self, rng: np.random.Generator, size: int = 6000) -> pl.DataFrame:
        rows = rng.integers(len(self.people), size=size)
        counts = self.counts(np.ones(len(self.media)), rng, rows)
        return self.people[rows].with_columns(pl.DataFrame(counts, list(self.media), orient="row"))

    def fit(self, panel: pl.DataFrame, **options: object) -> ak.MediaReach:
        demographics = self.people.drop(self.media).columns
        return ak.media_reach(panel, media=self.media, demographics=demographics, census=self.census, **options)

    def _multiples(self, factors: np.ndarray) -> np.ndarray:
        """Under a cap, it takes more than twice the rate to deliver twice the impressions."""

        def gap(multiple: float, place: int, cap: int) -> float:
            now, then = (poisson.sf(np.arange(cap), self.amounts[:20_000, [place]] * m).sum() for m in (1, multiple))
            return then / now - factors[place]

        found = np.array(factors, float)
        for place, name in enumerate(self.media):
            if name in self.caps and factors[place] != 1:
                found[place] = brentq(gap, 0, 50, (place, self.caps[name]), rtol=1e-4)
        return found


@cache
def viewers(shape: str, size: int = 100_000) -> Viewers:
    """400 GRPs of TV, which leans old, and two online media, which lean young and to each other."""
    rng = np.random.default_rng(3)
    age, woman = rng.integers(4, size=size), rng.integers(2, size=size)
    heavy, keen, *own = rng.standard_normal((4, size))
    ranked = {
        "gamma": rng.gamma(0.8, size=size),
        "heavy-tailed": rng.pareto(1.7, size).clip(max=300),
        "some never watch": rng.gamma(2, size=size) * (rng.random(size) > 0.2),
    }
    tv = np.sort(ranked[shape])[heavy.argsort().argsort()] if shape in ranked else np.exp(1.4 * heavy)
    shared = 1.2 * heavy if shape == "correlated" else 0.9 * keen - 0.3 * heavy
    video, social = (np.exp(shared + (0.4 if shape == "correlated" else 0.8) * noise - 0.3 * age) for noise in own)
    if shape == "targeted":
        video, social = video * woman, social * np.where(age < 2, 1, 0.05)
    rates = {"tv": (tv * np.exp(0.35 * age), 4), "video": (video, 0.8), "social": (social, 0.4)}
    people = {"age": np.array(["18-29", "30-44", "45-59", "60+"])[age], "gender": np.array(["male", "female"])[woman]}
    people |= {name: mean * rate / rate.mean() for name, (rate, mean) in rates.items()}
    return Viewers(pl.DataFrame(people), tuple(rates), caps={"video": 3, "social": 2} if shape == "capped" else {})


def without_demographics(people: pl.DataFrame, media: Mapping[str, float], served: float | None = None) -> Viewers:
    halves = people.select(*media, half=pl.int_range(pl.len()) % 2)
    return Viewers(halves, tuple(media), served)
