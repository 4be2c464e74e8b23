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
from benchmarks.media_accuracy import FIGURES as KINDS
from benchmarks.media_accuracy import direct
from benchmarks.surveys import available, demographics, outcomes, survey, synthetic_homes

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
    measured = [(case, _coverage) for case in cases] + [(case, _media_coverage) for case in _four_media()]
    for case, coverage in measured:
        for figure, share in coverage(case).items():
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


def _media_coverage(case: Case) -> dict[str, float]:
    """The same for `media_reach`, over the total, age and gender, and over the media."""
    names, media, rng = demographics(case.people), outcomes(case.people), np.random.default_rng(0)
    census = case.people.group_by(names).agg(population=pl.col("weight").sum() * 1000)
    breakdowns = [[], ["age"], ["gender"]]
    truths, covered = [direct(case.people, media, by).reshape(-1, len(KINDS)) for by in breakdowns], []
    for seed in range(REPLICATES):
        options = {"demographics": names, "ordered": ["age", "education"], "census": census, "seed": seed}
        fit = ak.media_reach(*case.draw(rng), media=media, **options, **case.options)
        for by, truth in zip(breakdowns, truths, strict=True):
            table = fit.table(by=by).sort(by, maintain_order=True) if by else fit.table()
            low, high = (table.select(kind + end for kind in KINDS).to_numpy() for end in ("_low", "_high"))
            covered.append(((low <= truth) & (truth <= high)).mean(0))
    return dict(zip(KINDS, np.mean(covered, 0), strict=True))


def _four_media() -> list[Case]:
    """A further source measures the second and third media."""
    weighted, homes, rng = survey("nhis2009"), synthetic_homes(0.3), np.random.default_rng(2)
    # Connected TV goes with the home and its TV viewing, and radio with being online.
    connected = pl.Series(rng.random(homes["household"].max() + 1) < 0.3)[homes["household"]]
    luck = pl.Series(rng.random(len(homes)))
    homes = homes.with_columns(
        connected=(connected & (luck < 0.5 + 0.4 * TV)).cast(pl.Int64),
        radio=(pl.Series(rng.random(len(homes))) < 0.05 + 0.1 * ONLINE).cast(pl.Int64),
    )

    def source(people: pl.DataFrame, rng: np.random.Generator) -> list[pl.DataFrame]:
        rows = _rows(people, ONLINE_PANELISTS, rng)
        return [rows.drop(outcomes(rows)[::3])]

    return [
        Case(
            "four media, real weights",
            weighted,
            lambda rng: (_rows(weighted, PANELISTS, rng), source(weighted, rng)),
            {"weight": "weight"},
        ),
        Case(
            "four media, households",
            homes,
            lambda rng: (_recruited(homes, rng), source(homes, rng)),
            {"household": "home"},
        ),
    ]


def _real_weights(rows: pl.DataFrame, fourth: str, online: str, tv: str) -> Case:
    """Rows are drawn with equal chances, so only their weights make a panel stand for the population."""
    people = rows.select(*DEMOGRAPHICS[:3], fourth, "weight", tv=tv, online=online)

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        return _rows(people, PANELISTS, rng), _rows(people, ONLINE_PANELISTS, rng).drop("tv")

    return Case(f"real weights, {online}", people, draw, {"weight": "weight"})


def _households(online_rate: float) -> Case:
    """Whole households are recruited, and their members mostly see the same TV."""
    people = synthetic_homes(online_rate)

    def draw(rng: np.random.Generator) -> tuple[pl.DataFrame, object]:
        return _recruited(people, rng), _rows(people, ONLINE_PANELISTS, rng).drop("tv")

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


def _recruited(people: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Whole homes, numbered in `home`. The people are sorted by household."""
    household = people["household"].to_numpy()
    homes = rng.integers(household[-1] + 1, size=PANELISTS * (household[-1] + 1) // len(people))
    rows = pl.DataFrame({"first": household.searchsorted(homes), "end": household.searchsorted(homes + 1)})
    rows = rows.with_row_index("home").select("home", row=pl.int_ranges("first", "end")).explode("row")
    return people[rows["row"]].with_columns(rows["home"])


def _rows(people: pl.DataFrame, size: int, rng: np.random.Generator) -> pl.DataFrame:
    return people[rng.integers(len(people), size=size)]
