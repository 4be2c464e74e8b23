"""A synthetic population's reading of every issue, and a web survey of more such people.

Nothing here has the estimator's shape. Interests are normal factors, occasional readers' appetite is continuous and
drifts, subscribers read sooner and come and go, and the screen is whether someone read any issue in half a year.
"""

import datetime as dt
from dataclasses import dataclass

import numpy as np
import polars as pl

FIRST_MONDAY = dt.date(2024, 1, 1)
ADULTS = 50_000_000
SCREEN_WEEKS = 26


@dataclass(frozen=True)
class Readers:
    titles: int = 6
    survey_weeks: int = 40
    interviews: int = 1000  # a week
    population: int = 150_000
    overlap: float = 0.7  # how strongly interests draw people to several titles
    drift: float = 0.5  # of an occasional reader's log appetite, which forgets itself in two months
    lapse: float = 0.005  # the share of subscribers replaced each week
    shown: float = 1.0  # the share of covers that someone who passed the screen is asked about
    fixed: bool = False  # whether those who pass the screen are a set apart, and nobody else ever reads
    overclaim: float = 0.0  # the share who pass the screen whatever they read
    keen: float = 0.0  # how far the web panel leans toward people who read everything

    def draw(self, seed: int) -> "Survey":
        rng = np.random.default_rng(seed)
        count = self.survey_weeks * self.interviews
        day = np.sort(rng.integers(0, 7 * self.survey_weeks, count))
        # The respondents come first, and then the population.
        traits = rng.normal(size=(count + self.population, 4))
        traits[:count, 0] += self.keen
        woman, age = rng.random(len(traits)) < 0.5, rng.integers(18, 80, len(traits))
        traits[:, 1] += 0.8 * (woman - 0.5) - (age - 48) / 40
        gender = np.where(woman, "female", "male")
        columns = {"respondent": np.arange(count), "date": np.datetime64(FIRST_MONDAY) + day}
        columns |= {"weight": rng.gamma(8, 1 / 8, count), "gender": gender[:count], "age": age[:count]}
        series, codebook, truth = [pl.Series(name, values) for name, values in columns.items()], [], {}
        for number in range(self.titles):
            name, apart, weeks = f"Synthetic {number}", *((1, 8), (4, 16), (2, 10))[number % 3]
            on_sale = 7 * np.arange(-SCREEN_WEEKS, self.survey_weeks + 13, apart) + number % 7
            interest = self.overlap * (traits[:, 0] + traits[:, 1 + number % 2]) / 2**0.5
            read, loyal = self._reading(
                rng, interest + rng.normal(0, (1 - self.overlap**2) ** 0.5, len(traits)), on_sale
            )
            if self.fixed:
                regular = interest + rng.normal(0, 0.5, len(traits)) > 0.7
                read &= regular
            delay = rng.exponential(np.where(loyal, 0.8, 1.6) * weeks)
            ages = day - on_sale[:, None] + 0.5
            said = read[:, :count] & (delay[:, :count] < ages)
            passed = regular[:count] if self.fixed else (said & (ages < 7 * SCREEN_WEEKS)).any(0)
            passed = passed | (rng.random(count) < self.overclaim)
            series.append(pl.Series(f"s{number}", passed.astype(np.int8)))
            codebook.append((f"s{number}", name, None))
            for issue in np.flatnonzero(on_sale >= 0):
                date = FIRST_MONDAY + dt.timedelta(int(on_sale[issue]))
                truth[name, date] = (read[issue] & (delay[issue] < 7 * weeks - 3.5))[count:]
                asked = passed & (ages[issue] > 0) & (ages[issue] < 7 * weeks) & (rng.random(count) < self.shown)
                if asked.any():
                    answers = pl.Series(f"c{number}_{issue}", np.where(asked, said[issue], np.nan), nan_to_null=True)
                    series.append(answers.cast(pl.Int8))
                    codebook.append((answers.name, name, date))
        book = pl.DataFrame(codebook, {"column": pl.String, "title": pl.String, "issue_date": pl.Date}, orient="row")
        return Survey(pl.DataFrame(series), book, truth, gender[count:], age[count:], self.survey_weeks)

    def _reading(self, rng, interest, on_sale):
        """Issues × people: who reads, and who subscribes."""
        size, gap = rng.normal(0, 0.5), (on_sale[1] - on_sale[0]) / 7
        chance = 1 / (1 + np.exp(5.2 - size - rng.normal(0, 0.4) - 1.6 * interest))
        loyal, mood, kept = rng.random(len(interest)) < chance, rng.normal(size=len(interest)), np.exp(-gap / 9)
        reads, loyals = [], []
        for appeal in rng.normal(0, 0.2, len(on_sale)):
            luck = rng.random((3, len(interest)))
            loyal = np.where(luck[0] < self.lapse * gap, luck[1] < chance, loyal)
            mood = kept * mood + (1 - kept**2) ** 0.5 * rng.normal(size=len(mood))
            appetite = np.exp(-4.3 + size + appeal + 1.5 * interest + self.drift * mood)
            reads.append(luck[2] < np.where(loyal, 0.9, appetite / (1 + appetite)))
            loyals.append(loyal)
        return np.array(reads), np.array(loyals)


@dataclass(frozen=True)
class Survey:
    waves: pl.DataFrame
    codebook: pl.DataFrame
    truth: dict  # by title and issue, who in the population reads it
    gender: np.ndarray
    age: np.ndarray
    weeks: int

    def issues(self, title: str) -> list[dt.date]:
        """Those that the survey saw to their end."""
        last = FIRST_MONDAY + dt.timedelta(weeks=self.weeks - (8, 16, 10)[int(title.split()[1]) % 3])
        return [date for name, date in self.truth if name == title and date <= last]

    @property
    def titles(self) -> list[str]:
        return list(dict.fromkeys(title for title, _ in self.truth))

    def currency(self) -> pl.DataFrame:
        rows = [
            (
                title,
                group and "gender",
                group,
                ADULTS * np.mean([self.truth[title, day] & who for day in self.issues(title)]),
            )
            for title in self.titles
            for group, who in ((None, True), *((name, self.gender == name) for name in ("female", "male")))
        ]
        return pl.DataFrame(rows, ["title", "breakdown", "group", "audience"], orient="row")

    def schedule(self, insertions: int, titles: int, rng: np.random.Generator) -> pl.DataFrame:
        """Different issues, of at most this many titles."""
        pool = [(title, day) for title in rng.choice(self.titles, titles, replace=False) for day in self.issues(title)]
        rows = [pool[place] for place in rng.permutation(len(pool))[:insertions]]
        return pl.DataFrame(rows, ["title", "issue_date"], orient="row")

    def reach(self, schedule: pl.DataFrame, who=True, at_least: int = 1) -> float:
        seen = np.sum([self.truth[issue] for issue in schedule.select("title", "issue_date").rows()], 0)
        return ADULTS * ((seen >= at_least) & who).mean()
