"""Score reach across many media against a known truth, beside what an analyst would do without us.

A survey stands for the population. The single-source panel and each further source are
drawn from it.

    python -m benchmarks.media_accuracy

Scored: each medium's reach, unique reach and incremental reach, and the campaign's net reach. The
baselines are the panel's direct count and random duplication (every source pooled, media independent).
With --data FOLDER, the scenarios of ces2020_media and atus_media are scored too, as a set of their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import score_sets
from benchmarks.reach_accuracy import EVERYONE, USUAL, show
from benchmarks.surveys import ordered, sample, survey

REPLICATES = 30
GROUPS = ["age", "gender"]
FIGURES = ("reach", "unique", "incremental", "net")
LIMITS = {"groups": 0.30, "total": 0.75, "worst": 1.15}


@dataclass(frozen=True)
class Source:
    media: tuple[str, ...]
    size: int
    volunteers: pl.Expr = EVERYONE  # who can join: the source of its bias


@dataclass(frozen=True)
class Scenario:
    name: str
    people: pl.DataFrame
    media: Mapping[str, float]  # each column, and the chance that one of its users saw the campaign
    sources: Sequence[Source]
    demographics: tuple[str, ...] = USUAL
    size: int = 6000

    def census(self) -> pl.DataFrame:
        return (
            self.people.group_by(self.demographics)
            .agg(population=pl.col("weight").sum() * 1000)
            .sort(self.demographics)
        )

    def truth(self, by: Sequence[str]) -> np.ndarray:
        return direct(self.people.with_columns(pl.col(m) * d for m, d in self.media.items()), list(self.media), by)

    def draws(self, count: int = REPLICATES) -> Iterator[tuple[pl.DataFrame, list[pl.DataFrame]]]:
        rng = np.random.default_rng(2027)
        for _ in range(count):
            panel = self._sample(Source(tuple(self.media), self.size), rng)
            yield panel, [self._sample(source, rng) for source in self.sources]

    def _sample(self, source: Source, rng: np.random.Generator) -> pl.DataFrame:
        rows = sample(self.people.filter(source.volunteers), source.size, rng)
        served = {
            m: pl.col(m) * pl.Series(rng.random(source.size) < self.media[m]).cast(pl.Int64) for m in source.media
        }
        return rows.select(*self.demographics, **served)


def built_in_scenarios() -> list[Scenario]:
    cces, yrbss, nhis, col = *map(survey, ("cces2016", "yrbss", "nhis2009")), pl.col
    voters, pupils = ("age", "gender", "education", "income"), ("age", "gender", "race")
    faith, politics = ("prays_daily", "worships_weekly", "religious", "born_again"), ("liberal", "moderate")
    return [
        Scenario(
            "voters, four large",
            cces,
            {"democrat": 1, "prays_daily": 0.7, "moderate": 1, "born_again": 0.5},
            [Source(("prays_daily", "born_again"), 13000)],
            voters,
        ),
        Scenario(
            "voters, four small",
            cces,
            {"religious": 1, "liberal": 0.08, "independent": 0.2, "born_again": 0.1},
            [Source(("liberal",), 20000), Source(("independent",), 13000), Source(("born_again",), 10000)],
            voters,
        ),
        Scenario(
            "voters, eight",
            cces,
            {**dict.fromkeys(faith, 0.8), **dict.fromkeys(politics, 0.3), "democrat": 0.2, "independent": 0.5},
            [Source(faith, 15000), Source(politics, 13000)],
            voters,
        ),
        Scenario(
            "voters, two on one medium",
            cces,
            {"religious": 0.8, "liberal": 0.2, "moderate": 0.2},
            [Source(("liberal",), 13000), Source(politics, 13000, col("worships_weekly") == 0)],
            voters,
            2000,
        ),
        Scenario(
            "pupils, badly biased",
            yrbss,
            {"tv_2h_plus": 1, "active_daily": 0.5, "sleeps_8h": 0.5},
            [Source(("active_daily", "sleeps_8h"), 13000, col("lifts_weights") == 1)],
            pupils,
            2000,
        ),
        Scenario(
            "pupils, nested",
            yrbss,
            {"tv_any": 0.9, "tv_2h_plus": 0.5, "cycles": 0.3, "lifts_weights": 0.2},
            [Source(("tv_2h_plus",), 13000), Source(("cycles", "lifts_weights"), 13000)],
            pupils,
            2000,
        ),
        Scenario(
            "couples, no further source",
            nhis,
            {"insured": 0.7, "excellent_health": 0.5, "large_family": 0.4},
            [],
            size=2000,
        ),
    ]


def media_scenarios(folder: Path) -> list[Scenario]:
    ces, atus, col = survey("ces2020_media", folder), survey("atus_media", folder), pl.col
    social, paper, radio = "social_media", "newspaper_online", "radio_news"
    networks = ("tv_abc", "tv_cbs", "tv_nbc", "tv_cnn", "tv_fox_news")
    return [
        Scenario(
            "four media, large",
            ces,
            {"tv_news": 1, social: 0.5, paper: 0.7, radio: 0.7},
            [Source((social, paper), 13000)],
        ),
        Scenario(
            "four media, small",
            ces,
            {"tv_news": 1, social: 0.04, paper: 0.05, radio: 0.1},
            [Source((social,), 20000), Source((paper,), 13000), Source((radio,), 10000)],
        ),
        Scenario(
            "one source biased",
            ces,
            {"tv_local_news": 1, social: 0.1, paper: 0.2},
            [Source((social,), 13000), Source((paper,), 13000, col(social) == 1)],
        ),
        Scenario(
            "a larger TV panel too",
            ces,
            {"tv_national_news": 0.8, social: 0.1, paper: 0.1},
            [Source(("tv_national_news",), 30000), Source((social, paper), 13000)],
            size=2000,
        ),
        Scenario(
            "eight, some that overlap",
            ces,
            {**dict.fromkeys(networks, 0.8), social: 0.15, paper: 0.2, radio: 0.3},
            [Source(networks, 15000), Source((social, paper), 13000)],
        ),
        Scenario("no further source", ces, {"tv_news": 0.7, social: 0.2, paper: 0.3, "newspaper_print": 1}, []),
        Scenario(
            "diary, four media",
            atus,
            {"tv_2h_plus": 1, "computer_leisure": 1, "games": 1, "reading": 0.5},
            [Source(("computer_leisure", "games"), 13000)],
        ),
        Scenario(
            "diary, rare media",
            atus,
            {"tv_2h_plus": 1, "radio": 1, "music": 1, "cinema": 1, "email": 0.3},
            [Source(("music", "email"), 20000), Source(("radio",), 13000)],
        ),
        Scenario(
            "diary, badly biased",
            atus,
            {"tv_any": 0.8, "email": 1, "games": 1},
            [Source(("email", "games"), 13000, col("games") + col("computer_leisure") > 0)],
        ),
    ]


def figures(chance: np.ndarray) -> np.ndarray:
    """Rows × media × FIGURES, from each row's independent chance of exposure to each medium."""
    missed = 1 - chance
    net = 1 - missed.cumprod(1)
    unique = np.column_stack([chance[:, m] * np.delete(missed, m, 1).prod(1) for m in range(chance.shape[1])])
    return np.stack([chance, unique, np.diff(net, prepend=0), net], 2)


def direct(people: pl.DataFrame, media: Sequence[str], by: Sequence[str]) -> np.ndarray:
    """Groups × media × FIGURES, weighted, with the groups in sorted order."""
    group = people.select(pl.struct(by).rank("dense") - 1).to_series().to_numpy() if by else np.zeros(len(people), int)
    weight = people["weight"].to_numpy()
    sums = np.zeros((group.max() + 1, len(media), len(FIGURES)))
    np.add.at(sums, group, figures(people.select(media).to_numpy().astype(float)) * weight[:, None, None])
    return sums / np.bincount(group, weight)[:, None, None]


def baselines(case: Scenario, panel: pl.DataFrame, sources: Sequence[pl.DataFrame]) -> list[np.ndarray]:
    media = list(case.media)
    pooled = pl.concat([panel, *sources], how="diagonal").group_by(GROUPS).agg(pl.col(media).mean()).sort(GROUPS)
    return [direct(panel.with_columns(weight=1.0), media, GROUPS), figures(pooled.select(media).to_numpy())]


def product(case: Scenario, panel: pl.DataFrame, sources: Sequence[pl.DataFrame], seed: int) -> list[np.ndarray]:
    """The estimate, then its lower and upper bounds. Each has the groups, then everyone."""
    fit = ak.media_reach(
        panel,
        sources,
        media=list(case.media),
        demographics=list(case.demographics),
        ordered=ordered(case.demographics),
        census=case.census(),
        seed=seed,
    )
    place = pl.col("medium").cast(pl.String).replace_strict({m: k for k, m in enumerate(case.media)})
    tables = [fit.table(by=by).sort(*(pl.col(x).cast(pl.String) for x in by), place) for by in (GROUPS, [])]
    shape = (-1, len(case.media), len(FIGURES))
    return [
        np.concatenate([table.select(f + end for f in FIGURES).to_numpy().reshape(shape) for table in tables])
        for end in ("", "_low", "_high")
    ]


def check_parts(found: np.ndarray, shares: np.ndarray) -> None:
    reach, unique, incremental, net = np.moveaxis(found, 2, 0)
    holds = {
        "incremental reach adds up to net reach": np.allclose(incremental.cumsum(1), net, atol=1e-9),
        "unique <= incremental <= reach": (unique <= incremental + 1e-9).all() and (incremental <= reach + 1e-9).all(),
        "groups add up to everyone": np.allclose(np.tensordot(shares, found[:-1], 1), found[-1], atol=1e-9),
    }
    if not all(holds.values()):
        raise SystemExit(f"does not hold: {[name for name, held in holds.items() if not held]}")


def scored(values: np.ndarray) -> np.ndarray:
    """Each distinct figure once: the first medium's incremental is its reach, and the last's is its unique."""
    return np.concatenate([values[..., 0], values[..., 1], values[..., 1:-1, 2], values[..., -1:, 3]], -1)


def score(case: Scenario) -> tuple[np.ndarray, np.ndarray, float]:
    """Error over each baseline's by group and in total, as geometric means over the figures, and coverage."""
    shares = case.census().group_by(GROUPS).agg(pl.col("population").sum()).sort(GROUPS)["population"].to_numpy()
    shares = shares / shares.sum()
    truth = scored(np.concatenate([case.truth(GROUPS), case.truth([])]))
    errors, covered = [], []
    for seed, (panel, sources) in enumerate(case.draws()):
        found, low, high = product(case, panel, sources, seed)
        check_parts(found, shares)
        covered.append((scored(low) <= truth) & (truth <= scored(high)))
        others = [np.concatenate([b, np.tensordot(shares, b, 1)[None]]) for b in baselines(case, panel, sources)]
        squares = (scored(np.array([found, *others])) - truth) ** 2
        errors.append([shares @ squares[:, :-1], squares[:, -1]])
    own, count, duplication = np.moveaxis(np.mean(errors, 0), 1, 0)
    return np.exp(np.log(own / count).mean(1)), np.exp(np.log(own / duplication).mean(1)), float(np.mean(covered))


def report(cases: Sequence[Scenario]) -> bool:
    print(f"{'squared error over':26}  direct count   duplication\n{'':26} groups  total groups  total  coverage")
    rows = []
    for case in cases:
        rows.append(np.hstack(score(case)))
        show(case.name, *rows[-1])
    groups, total, *duplication = np.exp(np.log(np.array(rows)[:, :4]).mean(0))
    worst, coverage = np.array(rows)[:, :2].max(), np.array(rows)[:, 4]
    print(
        f"of direct: groups {groups:.2f}, total {total:.2f}, worst {worst:.2f}"
        f" (at most {', '.join(map(str, LIMITS.values()))});"
        f" of duplication: {duplication[0]:.2f}, {duplication[1]:.2f};"
        f" coverage {coverage.mean():.2f} (0.93-0.97), least {coverage.min():.2f} (0.90)"
    )
    accurate = groups <= LIMITS["groups"] and total <= LIMITS["total"] and worst <= LIMITS["worst"]
    return accurate and 0.93 <= coverage.mean() <= 0.97 and coverage.min() >= 0.90


if __name__ == "__main__":
    score_sets(__doc__, report, built_in_scenarios, media_scenarios)
