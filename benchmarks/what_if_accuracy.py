"""Score what-ifs against a known truth: python -m benchmarks.what_if_accuracy MODE [--data FOLDER] [--panels N]

changes   the error in each change of reach, over that of a Poisson mixture for each medium with the media independent
groups    bias and coverage for age and gender groups, and of reach at 3+
tv        what online's incremental reach would have cost on TV
split     the share of the true best gain that the best split gets, and false claims of a gain

With --data, `changes` adds real page views from msnbc_page_views.csv.gz: a column for each section of the site.
"""

import argparse
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq, minimize
from scipy.stats import poisson

import audiencekit as ak
from benchmarks.surveys import available, survey
from benchmarks.viewing import PEOPLE, SHAPES, Viewers, viewers, without_demographics

MOVED, MORE = {"tv": 0.85, "video": 1.6, "social": 1.6}, {"tv": 2.2, "video": 1.5, "social": 2}
MISSED = {"tv": 1.05, "video": 1.25, "social": 1.5}
# What the last point of reach costs in each medium.
PRICES = {"TV too dear": (2, 1, 1), "video too dear": (1, 2, 1), "none to gain": (1, 1, 1)}
# Each has the chance that a page view carries the advertisement. What a meter misses is learned from impressions.
PAGES = {
    "half as much": ({"frontpage": 0.5, "news": 0.5, "sports": 0.5}, 0.5),
    "twice as much": ({"frontpage": 2, "news": 2, "local": 2, "misc": 2}, 0.3),
    "budget moved": ({"frontpage": 0.6, "news": 1.5, "business": 2, "on_air": 1.3}, 0.3),
    "three times": ({"frontpage": 3, "misc": 3, "local": 3}, 0.2),
    "meter misses": ({"frontpage": 1.25, "news": 1.4, "misc": 1.1}, 0.5),
}


def cases(data: Path | None) -> Iterator[tuple[str, Viewers, Mapping[str, float]]]:
    for name, (factors, served) in PAGES.items() if available("msnbc_page_views", data) else ():
        yield f"pages, {name}", without_demographics(survey("msnbc_page_views", data), factors, served), factors
    for shape in SHAPES:
        yield f"{shape}, TV to online", viewers(shape), MOVED
        yield f"{shape}, more of all", viewers(shape), MORE
    for shape in ("lognormal", "targeted"):
        yield f"{shape}, meter misses", viewers(shape), MISSED


def mixture_reach(counts: np.ndarray, factor: float) -> np.ndarray:
    """Before and after, from the maximum-likelihood mixture of Poisson rates on a grid."""
    values, people = np.unique(counts, return_counts=True)
    rates = np.append(0, np.geomspace(0.02, counts.max(), 60))
    likelihood, weights = poisson.pmf(values[:, None], rates), np.full(len(rates), 1 / len(rates))
    for _ in range(1000):
        weights *= people / (likelihood @ weights) @ likelihood / len(counts)
    return 1 - np.exp(-np.outer([1, factor], rates)) @ weights


def figures(table: pl.DataFrame, media: int, end: str = "") -> np.ndarray:
    """Groups × each medium's reach and then net reach."""
    reach, net = (table[name + end].to_numpy().reshape(-1, media) for name in ("reach", "net"))
    return np.column_stack([reach, net[:, -1]])


def changes(panels: int, data: Path | None) -> bool:
    print(f"{'error / the baseline':34}    media      net coverage of change")
    rows = []
    for name, population, factors in cases(data):
        rng, each, errors, covered = np.random.default_rng(2027), np.array([*factors.values()], float), [], []
        start, end = (population.reached(times).mean(0) for times in (np.ones(len(each)), each))
        for seed in range(panels):
            panel = population.panel(rng)
            other = np.array([mixture_reach(panel[m].to_numpy(), factor) for m, factor in factors.items()]).T
            other, before = np.column_stack([other, 1 - (1 - other).prod(1)]), population.fit(panel, seed=seed)
            if name.endswith("meter misses"):
                delivered = PEOPLE * population.amounts.mean(0) * (population.served or 1) * each
                after = population.fit(panel, seed=seed, impressions=dict(zip(factors, delivered, strict=True)))
                bases, changed = end, np.nan
            else:
                after = before.what_if(factors)
                bases = np.array([figures(before.table(), len(each))[0], other[0]]) + end - start
                moves = after.changes()
                moves = pl.concat([moves.filter(figure="reach"), moves[-1]])
                changed = (
                    (moves["change_low"].to_numpy() <= end - start) & (end - start <= moves["change_high"].to_numpy())
                ).mean()
            found, low, high = (figures(after.table(), len(each), side)[0] for side in ("", "_low", "_high"))
            errors.append([found, other[1]] - bases)
            covered.append([np.mean((low <= end) & (end <= high)), changed])
        own, others = np.mean(np.square(errors), 0)
        rows.append([np.exp(np.log(own / others)[:-1].mean()), own[-1] / others[-1], *np.mean(covered, 0)])
        print(f"{name:34}" + "".join(f"{value:9.2f}" for value in rows[-1]), flush=True)
    found = np.array(rows)
    (media, net), coverage = np.exp(np.log(found[:, :2]).mean(0)), found[:, 2]
    print(
        f"geometric mean: media {media:.2f} (at most 0.95), net {net:.2f} (0.28); coverage {coverage.mean():.2f}"
        f" (0.92-0.98), least {coverage.min():.2f} (0.85); of changes {np.nanmean(found[:, 3]):.2f}"
    )
    return media <= 0.95 and net <= 0.28 and 0.92 <= coverage.mean() <= 0.98 and coverage.min() >= 0.85


def groups(panels: int, data: Path | None) -> bool:
    print(f"{'in points':18} worst bias coverage    least  3+ bias coverage")
    least = []
    for shape in SHAPES:
        population, rng, each = viewers(shape), np.random.default_rng(7), np.array([*MORE.values()])
        chances = pl.DataFrame(population.reached(each)).with_columns(population.people.select("age", "gender"))
        truth = np.vstack(
            [chances.group_by(by).agg(pl.mean("^column.*$")).sort(by)[:, 1:].to_numpy() for by in ("age", "gender")]
        )
        often = (population.counts(each, rng, np.arange(len(population.people)).repeat(5)).sum(1) >= 3).mean()
        errors, covered, at_three = [], [], []
        for seed in range(panels):
            after = population.fit(population.panel(rng), seed=seed).what_if(MORE)
            table = pl.concat([after.table(by).drop(by) for by in ("age", "gender")])
            found, low, high = (figures(table, 3, side) for side in ("", "_low", "_high"))
            errors.append(found - truth)
            # An interval of a model cannot hold a reach of exactly 0.
            covered.append((low - 0.002 * (truth == 0) <= truth) & (truth <= high))
            row = after.frequency(up_to=3).row(-1, named=True)
            at_three.append([100 * (row["net"] - often), row["net_low"] <= often <= row["net_high"]])
        least.append(np.mean(covered))
        row = [100 * np.abs(np.mean(errors, 0)).max(), least[-1], np.mean(covered, 0).min(), *np.mean(at_three, 0)]
        print(f"{shape:20}" + "".join(f"{value:9.2f}" for value in row), flush=True)
    return min(least) >= 0.9


def tv(panels: int, data: Path | None) -> bool:
    print(f"{'':34}    truth  median over it, with a figure, coverage")
    coverage = []
    for shape in SHAPES[:5]:
        for weight in (0.25, 1):
            people = viewers(shape).people.select("age", "gender", "tv", online=pl.col("video") * weight)
            population, rng = Viewers(people, ("tv", "online")), np.random.default_rng(11)
            net = population.reached(np.ones(2))[:, 2].mean()

            def gap(factor: float, population: Viewers = population, net: float = net) -> float:
                return population.reached(np.array([factor, 0]))[:, 0].mean() - net

            truth = brentq(gap, 1, 1000) - 1 if gap(1000) > 0 else np.inf
            options = {"demographics": ["age", "gender"], "census": population.census, "tv_spend": 1}
            fits = (ak.incremental_reach(population.panel(rng), seed=seed, **options) for seed in range(panels))
            rows = pl.concat(fit.cost()[-1] for fit in fits).select(pl.col("^spend.*$").fill_null(np.inf))
            found, low, high = rows.to_numpy().T
            # With no lower limit either, all that is claimed is that it takes more than five times the delivery.
            coverage.append(np.mean((low.clip(max=4) <= truth) & (truth <= high)))
            row = [truth, np.median(found) / truth if truth < 4 else np.nan, np.isfinite(found).mean(), coverage[-1]]
            print(f"{f'{shape}, {80 * weight:.0f} GRPs online':34}" + "".join(f"{x:9.2f}" for x in row), flush=True)
    return np.mean(coverage) >= 0.9


def true_best(population: Viewers, spend: np.ndarray) -> np.ndarray:
    """As factors."""
    budget = {"type": "eq", "fun": lambda factors: (factors - 1) @ spend / spend.sum()}
    return minimize(
        lambda factors: -100 * population.reached(factors)[:, -1].mean(),
        np.ones(len(spend)),
        bounds=[(0, 3)] * len(spend),
        constraints=budget,
        tol=1e-9,
    ).x


def split(panels: int, data: Path | None) -> bool:
    print(f"{'':34} true gain, share won, coverage, claimed")
    rows, false = [], []
    for shape in SHAPES[:-1]:
        population, rng = viewers(shape), np.random.default_rng(13)
        actual = population.reached(np.ones(3))[:, -1].mean()
        # At prices in proportion to the media's slopes, the actual split is the best one.
        slopes = np.array([population.reached(1 + 1e-4 * step)[:, -1].mean() - actual for step in np.eye(3)])
        for name, prices in PRICES.items():
            spend, found = slopes * prices, []
            most = population.reached(true_best(population, spend))[:, -1].mean() - actual
            for seed in range(panels):
                fit = population.fit(population.panel(rng), seed=seed, spend=dict(zip(MORE, spend, strict=True)))
                own = fit.best_split()
                gain = population.reached(own.table()["factor"].to_numpy())[:, -1].mean() - actual
                won = np.nan if name == "none to gain" else gain / most
                found.append([won, own.gain_low <= gain <= own.gain_high, own.credible])
            (false if name == "none to gain" else rows).append(row := np.mean(found, 0))
            print(f"{f'{shape}, {name}':34}" + "".join(f"{value:10.2f}" for value in (100 * most, *row)), flush=True)
    won, claimed, covered = np.mean(rows, 0)[0], np.mean(false, 0)[2], np.mean(rows + false, 0)[1]
    print(f"share won {won:.2f} (at least 0.90), coverage {covered:.2f}, false claims {claimed:.3f} (at most 0.05)")
    return won >= 0.9 and claimed <= 0.05


def main() -> None:
    modes = {mode.__name__: mode for mode in (changes, groups, tv, split)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("--data", type=Path, help="a folder with msnbc_page_views.csv.gz")
    parser.add_argument("--panels", type=int, default=40, help="of 6,000 people, for each case")
    given = parser.parse_args()
    sys.exit(not modes[given.mode](given.panels, given.data))


if __name__ == "__main__":
    main()
