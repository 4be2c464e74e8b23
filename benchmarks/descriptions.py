"""What it costs when sources describe people differently, against a synthetic truth.

The population is made person by person. Exposure follows exact age along curves, and a hidden appetite for TV that the
viewing classes only partly show. Every case takes the same samples as the clean files, and then spoils them.
"""

import os
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure

REPLICATES = int(os.environ.get("REPLICATES", "200"))
PANELISTS, ONLINE_PANELISTS = 3_000, 13_000
BANDS, CROSSING = [18, 25, 35, 45, 55, 65], [18, 30, 50, 60]
DEMOGRAPHICS = ["age", "gender", "region"]
TV, ONLINE = pl.col("tv"), pl.col("online")
FIGURES = {"incremental": ONLINE * (1 - TV), "tv": TV, "online": ONLINE}

Spoil = Callable[[pl.DataFrame, pl.DataFrame, np.random.Generator], tuple[pl.DataFrame, pl.DataFrame]]


def banded(years: np.ndarray, starts: list[int]) -> np.ndarray:
    labels = [f"{low}-{high - 1}" for low, high in pairwise(starts)] + [f"{starts[-1]}+"]
    return np.array(labels)[np.digitize(years, starts[1:])]


def population(size: int = 400_000) -> pl.DataFrame:
    rng = np.random.default_rng(5)
    years = np.minimum(rng.triangular(10, 35, 95, 2 * size), rng.uniform(40, 140, 2 * size)).astype(int)
    years = years[years >= 18][:size]
    female, region, appetite = rng.random(size) < 0.51, rng.integers(4, size=size), rng.normal(size=size)
    viewing = appetite + (years - 45) / 25 + 0.2 * female
    online = -0.4 - (years - 40) / 30 + 0.4 * female * np.exp(-(((years - 35) / 12) ** 2)) + 0.1 * (region == 0)
    return pl.DataFrame(
        {
            "years": years,
            "age": banded(years, BANDS),
            "gender": np.where(female, "female", "male"),
            "region": np.array(["north", "east", "south", "west"])[region],
            "viewing": np.array(["light", "medium", "heavy"])[np.digitize(viewing, [-0.5, 0.5])],
            "tv": (viewing + rng.normal(0, 0.8, size) > -0.5).astype(int),
            "online": (online - 0.2 * appetite + rng.normal(size=size) > 0).astype(int),
        }
    )


def _crossing(people: pl.DataFrame) -> pl.DataFrame:
    return people.with_columns(age=banded(people["years"].to_numpy(), CROSSING))


def _unanswered(people: pl.DataFrame, rng: np.random.Generator, *, telling: bool = False) -> pl.DataFrame:
    """15% do not give their age. If that is `telling`, those reached online refuse three times as often."""
    chance = 1 + 2 * telling * people["online"].to_numpy()
    refused = rng.random(len(people)) < 0.15 * chance / chance.mean()
    return people.with_columns(age=pl.when(pl.Series(refused)).then(pl.lit("Refused")).otherwise("age"))


CASES: dict[str, Spoil] = {
    "clean": lambda panel, online, rng: (panel, online),
    "online bands cross": lambda panel, online, rng: (panel, _crossing(online)),
    "15% refuse their age": lambda panel, online, rng: (_unanswered(panel, rng), _unanswered(online, rng)),
    "the exposed refuse more": lambda *given: tuple(_unanswered(each, given[2], telling=True) for each in given[:2]),
    "panel bands cross": lambda panel, online, rng: (_crossing(panel), online),
    "no gender online": lambda panel, online, rng: (panel, online.drop("gender")),
    "viewing in the panel only": lambda panel, online, rng: (panel, online),
}
WITHIN_A_TENTH = ("online bands cross", "15% refuse their age", "the exposed refuse more")


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    people, clean = population(), {}
    census = people.group_by(DEMOGRAPHICS).agg(population=pl.len() * 100)
    for case, spoil in CASES.items():
        by = "viewing" if "viewing" in case else "gender" if "gender" in case else "age"
        errors, covered = _scores(people, census, spoil, ["age", "gender"] if case == "clean" else [by])
        clean = clean or errors
        for name in ("total", by) if by in clean else ("total",):
            limit = {"at_most": 1.1} if case in WITHIN_A_TENTH else {}
            if case != "clean":
                yield Figure(f"{case}: RMSE over clean, {name}", errors[name] / clean[name], "x", **limit)
        yield Figure(f"{case}: coverage", 100 * covered.mean(), "%", at_least=93)
        for figure, groups in zip(FIGURES, covered.T, strict=True):
            yield Figure(f"{case}: coverage in the worst group, {figure}", 100 * groups.min(), "%", at_least=90)


def _scores(people: pl.DataFrame, census: pl.DataFrame, spoil: Spoil, breakdowns: list[str]) -> tuple[dict, np.ndarray]:
    """The RMSE of incremental reach in total and by each breakdown, and the coverage of each group's figures."""
    means = {name: figure.mean() for name, figure in FIGURES.items()}
    truths = {"total": people.select(**means)} | {by: people.group_by(by).agg(**means).sort(by) for by in breakdowns}
    options = {"demographics": list(dict.fromkeys(DEMOGRAPHICS + breakdowns)), "ordered": "age", "census": census}
    errors, covered = {name: [] for name in truths}, []
    for seed in range(REPLICATES):
        rng = np.random.default_rng(seed)
        panel, online = (people[rng.integers(len(people), size=size)] for size in (PANELISTS, ONLINE_PANELISTS))
        fit = ak.incremental_reach(*spoil(panel, online.drop("tv", "viewing"), rng), **options, seed=seed)
        covered.append([])
        for by, truth in truths.items():
            table = fit.table() if by == "total" else fit.table(by=by).sort(by)
            errors[by].append((table["incremental"] - truth["incremental"]).to_numpy())
            hits = (truth[x].is_between(table[f"{x}_low"], table[f"{x}_high"]) for x in FIGURES)
            covered[-1] += zip(*hits, strict=True)
    return {name: float(np.sqrt(np.mean(np.square(own)))) for name, own in errors.items()}, np.mean(covered, 0)
