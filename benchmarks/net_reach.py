"""A schedule's net reach against a simulated truth, beside random duplication and a beta-binomial on each title."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.harness import Figure
from benchmarks.readers import ADULTS, Readers, Survey

MARKETS = {
    "usual": Readers(),
    "steady habits": Readers(drift=0, lapse=0),
    "fickle readers": Readers(drift=1, lapse=0.015),
    "close rivals": Readers(overlap=0.9),
    "unrelated titles": Readers(overlap=0.2),
    "half the covers shown": Readers(shown=0.5),
    "a fixed set of readers": Readers(fixed=True),
    "an overclaimed screen": Readers(overclaim=0.1),
    "a keen panel": Readers(keen=0.3),
    "300 a week": Readers(interviews=300),
}


def baselines(survey: Survey, listing: pl.DataFrame) -> tuple[float, float]:
    """The beta-binomial is given each title's true duplication between neighbouring issues, which flatters it."""
    shares, missed = listing.with_columns(share=pl.col("delivered_gross") / ADULTS), 1.0
    for (title,), own in shares.group_by("title"):
        reads = np.array([survey.truth[title, day] for day in survey.issues(title)])
        mean, both = reads.mean(), (reads[1:] & reads[:-1]).mean()
        total = mean * (1 - mean) / (both - mean**2) - 1
        steps = np.arange(len(own))
        missed *= np.prod((total * (1 - own["share"].mean()) + steps) / (total + steps))
    return ADULTS * (1 - (1 - shares["share"]).product()), ADULTS * (1 - missed)


def errors(readers: Readers, seed: int, schedules: int = 20, population: int | None = None) -> pl.DataFrame:
    """Each method's relative error, for schedules of 2 to 20 insertions in one to six titles."""
    survey, rng = readers.draw(seed), np.random.default_rng(seed)
    waves = ak.Waves(survey.waves, ["gender"], codebook=survey.codebook)
    result = ak.issue_audiences(waves, survey.currency(), population=population)
    rows = []
    for _ in range(schedules):
        schedule = survey.schedule(rng.integers(2, 21), rng.integers(1, readers.titles + 1), rng)
        found, truth = result.schedule(schedule, by="total").row(0, named=True), survey.reach(schedule)
        women = result.schedule(schedule.with_columns(breakdown=pl.lit("gender"), group=pl.lit("female")), by="total")
        gross = sum(survey.reach(schedule[[row]]) for row in range(len(schedule)))
        random, beta_binomial = baselines(survey, result.schedule(schedule))
        rows.append(
            {
                "insertions": len(schedule),
                "titles": schedule["title"].n_unique(),
                "gross": found["delivered_gross"] / gross - 1,
                "net": found["delivered_net"] / truth - 1,
                "women": women["delivered_net"][0] / survey.reach(schedule, survey.gender == "female") - 1,
                "random duplication": random / truth - 1,
                "beta-binomial": beta_binomial / truth - 1,
                "width": (found["delivered_net_high"] - found["delivered_net_low"]) / truth,
                "covered": found["delivered_net_low"] <= truth <= found["delivered_net_high"],
            }
        )
    return pl.DataFrame(rows)


def run(folder: Path, data: Path | None) -> Iterator[Figure]:
    cases = [(name, readers, None) for name, readers in MARKETS.items()]
    cases += [(f"{name}, population given", MARKETS[name], ADULTS) for name in ("usual", "a keen panel")]
    for name, readers, population in cases:
        found = pl.concat(errors(readers, seed, population=population) for seed in range(2))
        for method in ("net", "women", "random duplication", "beta-binomial"):
            yield Figure(f"{name}: {method}, root mean squared error", 100 * (found[method] ** 2).mean() ** 0.5, "%")
        yield Figure(f"{name}: net, bias", 100 * found["net"].mean(), "%")
        yield Figure(f"{name}: net, worst error", 100 * found["net"].abs().max(), "%")
        yield Figure(f"{name}: net, within 5%", 100 * (found["net"].abs() <= 0.05).mean(), "%")
        yield Figure(f"{name}: net, intervals that cover", 100 * found["covered"].mean(), "%")
        yield Figure(f"{name}: net, intervals' mean width", 100 * found["width"].mean(), "%")
