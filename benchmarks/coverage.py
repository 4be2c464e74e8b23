"""How often the default estimator's 95% intervals hold the truth, in samples that are not simple random ones.

Each case is a population with a known truth and a way to draw both panels from it. The cases with real weights
take the American Time Use Survey as the population and need the reference folder. The rest are synthetic.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure

REPLICATES = 400  # a total's coverage then has a standard error of one point
DEMOGRAPHICS = ["age", "gender", "education", "region"]
BREAKDOWNS = ([], ["age"], ["gender"], ["region"])
PANELISTS, ONLINE_PANELISTS = 6_000, 13_000

TV, ONLINE = pl.col("tv"), pl.col("online")
FIGURES = {"incremental": ONLINE * (1 - TV), "tv": TV, "online": ONLINE, "both": TV * ONLINE}
FIGURES["net"] = TV + FIGURES["incremental"]


@dataclass(frozen=True)
class Case:
    name: str
    people: pl.DataFrame  # the demographics, tv, online and weight
    draw: Callable[[np.random.Generator], tuple[pl.DataFrame, object]]
    options: dict[str, str]


def run(folder: Path, reference: Path | None) -> Iterator[Figure]:
    cases = [_households(online_rate=0.3), _households(online_rate=0.03), _huge_source(0.05), _huge_source(0.5)]
    if reference is not None:
        survey = pl.read_csv(reference / "data" / "atus_media.csv.gz")
        pairs = [("computer_leisure", "tv_2h_plus"), ("reading", "tv_4h_plus"), ("cinema", "tv_any")]
        cases += [_real_weights(survey, *pair) for pair in pairs]
    for case in cases:
        for figure, share in _coverage(case).items():
            nearer_limit = {"at_least": 92} if share < 0.95 else {"at_most": 98}
            yield Figure(f"{case.name}: {figure}", 100 * share, "%", **nearer_limit)


def _coverage(case: Case) -> dict[str, float]:
    """For each figure, the share of intervals that cover, with each breakdown counting equally."""
    weight, rng = pl.col("weight"), np.random.default_rng(0)
    census = case.people.group_by(DEMOGRAPHICS).agg(population=weight.sum())
    means = {name: (figure * weight).sum() / weight.sum() for name, figure in FIGURES.items()}
    truths = [
        case.people.group_by(by).agg(**means).sort(by) if by else case.people.select(**means) for by in BREAKDOWNS
    ]
    covered = []
    for seed in range(REPLICATES):
        options = {"demographics": DEMOGRAPHICS, "ordered": ["age", "education"], "census": census, "seed": seed}
        fit = ak.incremental_reach(*case.draw(rng), **options, **case.options)
        for by, truth in zip(BREAKDOWNS, truths, strict=True):
            table = fit.table(by=by).sort(by) if by else fit.table()
            covered.append([truth[x].is_between(table[f"{x}_low"], table[f"{x}_high"]).mean() for x in FIGURES])
    return dict(zip(FIGURES, np.mean(covered, 0), strict=True))


def _real_weights(survey: pl.DataFrame, online: str, tv: str) -> Case:
    """Rows are drawn with equal chances, so only their weights make a panel stand for the population."""
    people = survey.select(*DEMOGRAPHICS, "weight", tv=tv, online=online)

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        return _rows(people, PANELISTS, rng), _rows(people, ONLINE_PANELISTS, rng).drop("tv")

    return Case(f"real weights, {online}", people, draw, {"weight": "weight"})


def _households(online_rate: float) -> Case:
    """Whole households are recruited, and their members mostly see the same TV."""
    people = _population(online_rate)
    homes = people["household"].n_unique()

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        recruited = pl.DataFrame({"household": rng.integers(homes, size=PANELISTS * homes // len(people))})
        panel = recruited.with_row_index("home").join(people, on="household")
        return panel, _rows(people, ONLINE_PANELISTS, rng).drop("tv")

    return Case(f"households, online reach near {online_rate:.0%}", people, draw, {"household": "home"})


def _huge_source(bias: float) -> Case:
    """50 million people whose log odds of online reach are off by `bias`, and by a third as much again by group."""
    people = _population(online_rate=0.1)
    cells = people.group_by(DEMOGRAPHICS).agg(ONLINE.mean(), pl.len()).sort(DEMOGRAPHICS)
    groups = [
        cells.select(pl.struct(by).rank("dense")).to_series() for by in (["age"], ["gender", "region"], DEMOGRAPHICS)
    ]

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        shift = bias * (1 + sum(rng.normal(0, 1 / 3, len(cells) + 1)[group.to_numpy()] for group in groups))
        odds = (cells["online"] / (1 - cells["online"])).to_numpy() * np.exp(shift)
        size = rng.multinomial(50_000_000, cells["len"] / len(people))
        counts = cells.select(DEMOGRAPHICS).with_columns(people=size, reached=rng.binomial(size, odds / (1 + odds)))
        return _rows(people, PANELISTS, rng), ak.Counted(counts)

    return Case(f"50 million online, bias {bias:g}", people, draw, {})


def _population(online_rate: float, homes: int = 400_000) -> pl.DataFrame:
    """Homes of one to five people, who share a region, a taste for media and often an age."""
    rng = np.random.default_rng(1)
    home = np.repeat(np.arange(homes), rng.choice(5, homes, p=[0.28, 0.35, 0.16, 0.13, 0.08]) + 1)
    size = len(home)

    def shared(chance: float, values: np.ndarray) -> np.ndarray:
        """Each person takes their home's value with this chance, and otherwise a stranger's."""
        return values[np.where(rng.random(size) < chance, home, rng.integers(homes, size=size))]

    age, education = shared(0.6, rng.integers(6, size=homes)), shared(0.5, rng.integers(4, size=homes))
    region, gender, taste = rng.integers(4, size=homes)[home], rng.integers(2, size=size), rng.normal(size=homes)[home]
    tv_odds = np.array([-0.3, -0.2, 0.2, 0.5, 0.9, 1.0])[age] + 0.15 * (gender - education) + 0.1 * region + 0.5 * taste
    online_odds = np.array([0.3, 0.5, 0.2, -0.1, -0.4, -0.7])[age] + 0.1 * (education - 1.5) + 0.4 * taste
    online_odds += np.log(online_rate / (1 - online_rate)) + 0.2 * (gender - 0.5) * (age < 2)
    return pl.DataFrame(
        {
            "household": home,
            "age": age,
            "education": education,
            "gender": np.array(["female", "male"])[gender],
            "region": np.array(["east", "north", "south", "west"])[region],
            "tv": (shared(0.85, rng.logistic(size=homes)) < tv_odds).astype(int),
            "online": (rng.logistic(size=size) < online_odds).astype(int),
            "weight": 1.0,
        }
    )


def _rows(people: pl.DataFrame, size: int, rng: np.random.Generator) -> pl.DataFrame:
    return people[rng.integers(len(people), size=size)]
