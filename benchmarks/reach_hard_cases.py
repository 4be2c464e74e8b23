"""Reach where an assumption fails differently in each age group, on panels too small to show it clearly.

    python -m benchmarks.reach_hard_cases

Real pairs of panels look like this. An opt-in panel can be a third off on a platform's share, in
either direction. Two platforms can be unrelated among the young, while among the old nearly everyone
on the smaller one is on the larger. The baseline is the panel's direct count.

The faults are put into a real survey. With --data FOLDER, they are put into ces2020_media too.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import score_sets
from benchmarks.reach_accuracy import Scenario, beside_truth, fit, show
from benchmarks.surveys import survey

REPLICATES = 150
LIMITS = {"age": 0.48, "worst total": 1.35, "least coverage": 0.90, "least in one age": 0.70}
col = pl.col


def by_age(first: float, last: float) -> pl.Expr:
    place = col("age").rank("dense") - 1
    return first + (last - first) * place / place.max()


def volunteering(online: str, log_odds: pl.Expr) -> pl.Expr:
    """Who joins, so that the odds of `online` among them are shifted by `log_odds`."""
    return col("luck") < (log_odds * (2 * col(online) - 1)).clip(None, 0).exp()


def built_in_scenarios() -> list[Scenario]:
    people = survey("cces2016").with_columns(employed=(col("income") > 2).cast(pl.Int64))
    return scenarios(people.rename({"prays_daily": "web", "religious": "social", "democrat": "news"}))


def media_scenarios(folder: Path) -> list[Scenario]:
    people = survey("ces2020_media", folder)
    return scenarios(people.rename({"newspaper_online": "web", "social_media": "social", "tv_news": "news"}))


def scenarios(people: pl.DataFrame) -> list[Scenario]:
    """The people need the usual demographics, two online outcomes called web and social, and one for TV called news."""
    people = people.with_columns(luck=np.random.default_rng(0).random(len(people)))
    web, small = "web", (800, 3000)
    turning = people.with_columns(tv=col("news") * (col("luck") > (by_age(0.35, -0.35) * (2 * col(web) - 1)).clip(0)))
    # A youthful platform, and a general one that its older users nearly all share.
    young = col("luck") < by_age(0.5, -2.5).exp().clip(0, 0.9)
    nested = people.with_columns(app=col("social") * young, other=np.random.default_rng(1).random(len(people)))
    nested = nested.with_columns(
        tv=(col("other") < pl.when(col("app") == 1).then(by_age(0.76, 0.98)).otherwise(by_age(0.55, 0.6))).cast(
            pl.Int64
        )
    )
    return [
        Scenario("nested among the old", nested, "app", "tv", sizes=small),
        Scenario("nested, smaller campaign", nested, "app", "tv", delivery=0.15),
        Scenario("bias among the old", people, web, "news", volunteers=volunteering(web, by_age(0, 0.8)), sizes=small),
        Scenario(
            "bias among the young",
            people,
            "social",
            "news",
            volunteers=volunteering("social", by_age(-0.9, 0)),
            sizes=small,
        ),
        Scenario("bias that turns", people, web, "news", volunteers=volunteering(web, by_age(-0.5, 0.5)), sizes=small),
        Scenario(
            "even bias, rare campaign", people, web, "news", delivery=0.08, volunteers=volunteering(web, pl.lit(0.45))
        ),
        Scenario("dependence that turns", turning, web, "tv", delivery=0.25),
    ]


def score(case: Scenario) -> list[float]:
    """Squared error over the direct count's, then coverage: each by age and in total. Last, the worst age's."""
    truth = case.truth()
    errors, covered = [], []
    for panels in case.draws(REPLICATES):
        result = fit(case, panels, truth.drop("truth"))
        direct = panels[0].group_by("age").agg(direct=(col("online") * (1 - col("tv"))).mean())
        ages, total = (beside_truth(result.table(by=by), truth, by) for by in (["age"], []))
        ages = ages.join(direct.cast({"age": pl.String}), on="age").sort("age")
        shares = (ages["population"] / ages["population"].sum()).to_numpy()
        gaps = ages.select(col("incremental", "direct") - col("truth")).to_numpy()
        errors.append([shares @ gaps**2, (shares @ gaps) ** 2])
        covered.append(
            [x for t in (ages, total) for x in t["truth"].is_between(t["incremental_low"], t["incremental_high"])]
        )
    own, direct = np.mean(errors, 0).T
    *in_ages, in_total = np.mean(covered, 0)
    return [*own / direct, np.mean(in_ages), in_total, min(in_ages)]


def report(cases: Sequence[Scenario]) -> bool:
    print(f"{'':26} error / direct       coverage\n{'':26}    age  total    age  total  worst")
    rows = []
    for case in cases:
        rows.append(score(case))
        show(case.name, *rows[-1])
    rows = np.array(rows)
    found = [np.exp(np.log(rows[:, 0]).mean()), rows[:, 1].max(), rows[:, 2:4].min(), rows[:, 4].min()]
    print(", ".join(f"{name} {x:.2f} ({limit})" for (name, limit), x in zip(LIMITS.items(), found, strict=True)))
    age, total, coverage, in_one = LIMITS.values()
    return found[0] <= age and found[1] <= total and found[2] >= coverage and found[3] >= in_one


if __name__ == "__main__":
    score_sets(__doc__, report, built_in_scenarios, media_scenarios)
