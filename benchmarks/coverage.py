"""How often the default estimator's 95% intervals hold the truth, in samples that are not simple random ones.

Each case is a population with a known truth and a way to draw both panels from it. The cases with real weights
take a real survey as the population. The rest are synthetic.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.surveys import available, demographics, survey, synthetic_homes

REPLICATES = 400  # a total's coverage then has a standard error of one point
DEMOGRAPHICS = ["age", "gender", "education", "region"]
PANELISTS, ONLINE_PANELISTS = 6_000, 13_000
WEIGHTED = {  # each survey's fourth demographic, and what stands for online and for TV
    "nhis2009": ("employed", [("excellent_health", "large_family"), ("poor_health", "insured")]),
    "atus_media": ("region", [("computer_leisure", "tv_2h_plus"), ("reading", "tv_4h_plus"), ("cinema", "tv_any")]),
}

TV, ONLINE = pl.col("tv"), pl.col("online")
FIGURES = {"incremental": ONLINE * (1 - TV), "tv": TV, "online": ONLINE, "both": TV * ONLINE}
FIGURES["net"] = TV + FIGURES["incremental"]


@dataclass(frozen=True)
class Case:
    name: str
    people: pl.DataFrame  # the demographics, tv, online and weight
    draw: Callable[[np.random.Generator], tuple[pl.DataFrame, object]]
    options: dict[str, str]


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    cases = [_households(online_rate=0.3), _households(online_rate=0.03), _huge_source(0.05), _huge_source(0.5)]
    for name, (fourth, pairs) in WEIGHTED.items():
        if available(name, data):
            cases += [_real_weights(survey(name, data), fourth, *pair) for pair in pairs]
    for case in cases:
        for figure, share in _coverage(case).items():
            nearer_limit = {"at_least": 92} if share < 0.95 else {"at_most": 98}
            yield Figure(f"{case.name}: {figure}", 100 * share, "%", **nearer_limit)


def _coverage(case: Case) -> dict[str, float]:
    """For each figure, the share of intervals that cover, with each breakdown counting equally."""
    weight, rng = pl.col("weight"), np.random.default_rng(0)
    names = demographics(case.people)
    breakdowns = [[], *([name] for name in names if name != "education")]
    census = case.people.group_by(names).agg(population=weight.sum() * 1000)
    means = {name: (figure * weight).sum() / weight.sum() for name, figure in FIGURES.items()}
    truths = [
        case.people.group_by(by).agg(**means).sort(by) if by else case.people.select(**means) for by in breakdowns
    ]
    covered = []
    for seed in range(REPLICATES):
        options = {"demographics": names, "ordered": ["age", "education"], "census": census, "seed": seed}
        fit = ak.incremental_reach(*case.draw(rng), **options, **case.options)
        for by, truth in zip(breakdowns, truths, strict=True):
            table = fit.table(by=by).sort(by) if by else fit.table()
            covered.append([truth[x].is_between(table[f"{x}_low"], table[f"{x}_high"]).mean() for x in FIGURES])
    return dict(zip(FIGURES, np.mean(covered, 0), strict=True))


def _real_weights(rows: pl.DataFrame, fourth: str, online: str, tv: str) -> Case:
    """Rows are drawn with equal chances, so only their weights make a panel stand for the population."""
    people = rows.select(*DEMOGRAPHICS[:3], fourth, "weight", tv=tv, online=online)

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        return _rows(people, PANELISTS, rng), _rows(people, ONLINE_PANELISTS, rng).drop("tv")

    return Case(f"real weights, {online}", people, draw, {"weight": "weight"})


def _households(online_rate: float) -> Case:
    """Whole households are recruited, and their members mostly see the same TV."""
    people = synthetic_homes(online_rate)
    homes = people["household"].n_unique()

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        recruited = pl.DataFrame({"household": rng.integers(homes, size=PANELISTS * homes // len(people))})
        panel = recruited.with_row_index("home").join(people, on="household")
        return panel, _rows(people, ONLINE_PANELISTS, rng).drop("tv")

    return Case(f"households, online reach near {online_rate:.0%}", people, draw, {"household": "home"})


def _huge_source(bias: float) -> Case:
    """50 million people whose log odds of online reach are off by `bias`, and by a third as much again by group."""
    people = synthetic_homes(online_rate=0.1)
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


def _rows(people: pl.DataFrame, size: int, rng: np.random.Generator) -> pl.DataFrame:
    return people[rng.integers(len(people), size=size)]
