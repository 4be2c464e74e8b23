"""python -m benchmarks.norms_accuracy [scorecard | five | changed | media] [--replicates N] [--data FOLDER]

What past campaigns teach about the next, against a known truth. A world is a pair of panels drawn once from a
population, on which past and new campaigns are measured. The baseline is the same estimator without norms.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

import audiencekit as ak
from benchmarks.surveys import available, ordered, survey

NEW = 10
col = pl.col


@dataclass(frozen=True)
class World:
    name: str
    survey: str
    sites: tuple[str, ...]  # each campaign runs on one of these, and on one of the channels
    channels: tuple[str, ...]
    volunteers: str | None = None  # what the online panel's members are three times as likely to do
    capture: float = 1.0  # the share of exposed people whom the online panel's meter sees
    by_age: float = 0.0  # how much less of it sees the oldest than the youngest, as a logarithm
    spread: float = 0.0  # how much it varies between campaigns, likewise
    reach: tuple[float, float] = (0.006, 0.04)
    change: float = 1.0  # what it is multiplied by after the norms were made
    past: int = 40
    sizes: tuple[int, int] = (6000, 20000)
    homes: bool = False  # whether panelists come in pairs who see the same, with unequal weights


def worlds(data: Path | None) -> list[World]:
    found = [
        World("unbiased supplier", "invented", ("light",), ("channel", "narrow_channel")),
        World("dependent media", "invented", ("light", "heavy", "rival"), ("channel", "narrow_channel")),
        World("heavy users volunteer", "invented", ("heavy", "light"), ("channel",), volunteers="heavy"),
        World("meter misses the old", "invented", ("light",), ("channel",), capture=0.7, by_age=0.7),
        World("meter varies a little", "invented", ("light", "heavy"), ("channel",), capture=0.7, spread=0.08),
        World("meter varies a lot", "invented", ("light", "heavy"), ("channel",), capture=0.6, spread=0.25),
        World("same few people each time", "invented", ("niche",), ("channel",), capture=0.8, reach=(0.015, 0.03)),
        World("households and weights", "invented", ("light", "heavy"), ("channel",), capture=0.8, homes=True),
        World("large campaigns", "invented", ("light", "heavy"), ("channel",), capture=0.8, reach=(0.05, 0.3)),
        World("American Time Use Survey", "atus_media", ("computer_leisure", "games"), ("tv_any",), capture=0.8),
        World(
            "Cooperative Election Study", "ces2020_media", ("social_media", "radio_news"), ("tv_news",), "radio_news"
        ),
    ]
    return [world for world in found if world.survey == "invented" or available(world.survey, data)]


def invented(size: int = 60_000) -> pl.DataFrame:
    """Synthetic people whose habits follow demographics and two hidden traits, by thresholds and not by logits."""
    rng = np.random.default_rng(0)
    age, gender, education = rng.choice(5, size, p=[0.12, 0.2, 0.3, 0.23, 0.15]), *rng.integers(0, [2, 3], (size, 2)).T
    screens, taste = rng.standard_t(5, (2, size))
    leanings = {
        "channel": 0.25 * age + 0.7 * screens - 0.2,
        "narrow_channel": 0.3 * age + 0.4 * screens + 0.5 * taste - 0.3 * gender - 0.4,
        "light": 0.7 - 0.2 * age + 0.2 * gender,
        "heavy": 0.2 - 0.3 * np.abs(age - 1) + 0.2 * education + 0.6 * screens,
        "rival": 0.2 * education - 0.5 * screens + 0.3 * taste - 0.2,
        "niche": 0.4 * taste - 0.1 * age - 1.8,
    }
    habits = {name: (leaning + rng.normal(size=size) > 0).astype(int) for name, leaning in leanings.items()}
    return pl.DataFrame({"age": age, "gender": gender, "education": education, **habits, "weight": 1.0})


def measure(
    world: World, people: pl.DataFrame, rng: np.random.Generator, media: int = 2
) -> tuple[pl.DataFrame, pl.DataFrame, np.ndarray]:
    """Both panels, and each campaign's true incremental reach in its last medium: for everyone, then by age."""
    weight, age = people["weight"].to_numpy(), people["age"].rank("dense").to_numpy().astype(int) - 1
    place = age / age.max() - 0.5

    def sample(chances: np.ndarray, size: int) -> np.ndarray:
        return rng.choice(len(people), size, p=chances / chances.sum())

    keen = 1 + 2 * people[world.volunteers].to_numpy() if world.volunteers else 1
    favoured, copies = (1 + people[world.channels[0]].to_numpy(), 2) if world.homes else (np.ones(len(people)), 1)
    panel, online = sample(weight * favoured, world.sizes[0] // copies), sample(weight * keen, world.sizes[1])
    in_panel, in_online, truths = {}, {}, []
    for k in range(world.past + NEW):
        missed = 1 - (tv := people[rng.choice(world.channels)].to_numpy() * rng.uniform(0.8, 1))
        in_panel[f"tv_{k:03}"] = tv[panel] > rng.random(len(panel))
        for name in ("video", "online")[3 - media :]:
            aimed = people[rng.choice(world.sites)].to_numpy() * np.exp(rng.normal(0, 1) * place)
            web = (aimed * np.exp(rng.uniform(*np.log(world.reach))) / np.average(aimed, weights=weight)).clip(0, 1)
            seen = world.capture * np.exp(rng.normal(0, world.spread) - world.by_age * place)
            seen = seen * (world.change if k >= world.past else 1)
            in_panel[f"{name}_{k:03}"] = web[panel] > rng.random(len(panel))
            in_online[f"{name}_{k:03}"] = (web * seen)[online] > rng.random(len(online))
            added, missed = weight * web * missed, missed * (1 - web)
        truths.append([added.sum() / weight.sum(), *(np.bincount(age, added) / np.bincount(age, weight))])
    known = people.select("age", "gender", "education")
    first = known[panel].with_columns(**in_panel)
    if world.homes:
        first = pl.concat([first.with_columns(weight=1 / favoured[panel], household=np.arange(len(panel)))] * copies)
        first = first.with_row_index("person")
    return first, known[online].with_columns(**in_online), np.array(truths)


def population(world: World, data: Path | None) -> pl.DataFrame:
    return invented() if world.survey == "invented" else survey(world.survey, data)


def options(people: pl.DataFrame) -> dict[str, object]:
    names = ["age", "gender", "education"]
    census = people.group_by(names).agg(population=2e8 * col("weight").sum() / people["weight"].sum())
    return {"demographics": names, "ordered": ordered(names), "census": census}


def score(world: World, data: Path | None, replicates: int, media: int = 2) -> list[float]:
    """Squared error and width over the baseline's, and coverage: for everyone, then by age; then the share escaping."""
    rng, people, runs, escaped = np.random.default_rng(2027), population(world, data), [], []
    given = options(people) | {"media": ["tv_*", *("video_*", "online_*")[3 - media :]]}
    names = [f"{k:03}" for k in range(world.past + NEW)]
    for _ in range(replicates):
        panel, online, truths = measure(world, people, rng, media)
        norms = ak.campaign_reach(panel, online, campaigns=names[:-NEW], intervals=False, **given).norms()
        fits = [ak.campaign_reach(panel, online, campaigns=names[-NEW:], norms=each, **given) for each in (norms, None)]
        runs.append([_figures(each) / truths[-NEW:, :, None] for each in fits])
        escaped += [fit.diagnostics.against_norms["grade"].eq("fail").any() for fit in fits[0].values()]
    estimate, low, high = np.moveaxis(np.concatenate(runs, 1), 3, 0)
    found = []
    for part in (slice(1), slice(1, None)):
        error, width = (each[:, :, part].mean((1, 2)) for each in ((estimate - 1) ** 2, high - low))
        found += [error[0] / error[1], width[0] / width[1], ((low <= 1) & (high >= 1))[0, :, part].mean()]
    return [*found, ((low <= 1) & (high >= 1))[0, :, 1:].mean(0).min(), np.mean(escaped)]


def _figures(fits: ak.CampaignReach) -> np.ndarray:
    tables = (fits.table(by).filter(medium="online").select("^incremental(_low|_high)?$") for by in (None, "age"))
    return np.concatenate([table.to_numpy().reshape(NEW, -1, 3) for table in tables], axis=1)


def cases(study: str, data: Path | None) -> Iterator[World]:
    for world in worlds(data):
        if study == "changed" and world.name == "meter varies a little":
            for change in (1, 0.9, 0.8, 0.67, 0.5, 0.33):
                yield replace(world, name=f"the meter sees {change:g} times as much", spread=0.03, change=change)
        elif study == "media" and world.name in ("dependent media", "heavy users volunteer", "large campaigns"):
            yield replace(world, past=20)
        elif study in ("scorecard", "five"):
            yield replace(world, past=5 if study == "five" else 40)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.norms_accuracy", description=__doc__)
    parser.add_argument("study", nargs="?", default="scorecard", choices=["scorecard", "five", "changed", "media"])
    parser.add_argument("--replicates", type=int, default=12, help=f"pairs of panels, each with {NEW} new campaigns")
    parser.add_argument("--data", type=Path, help="a folder of further surveys")
    asked = parser.parse_args()
    headings = ("error", "width", "coverage", "age error", "age width", "age cover", "worst age", "escaped")
    print(f"{'with norms / without':34}" + "".join(f"{heading:>10}" for heading in headings))
    rows = []
    for world in cases(asked.study, asked.data):
        rows.append(score(world, asked.data, asked.replicates, 3 if asked.study == "media" else 2))
        print(f"{world.name:34}" + "".join(f"{figure:10.2f}" for figure in rows[-1]), flush=True)
    if asked.study != "changed":
        print(f"{'mean':34}" + "".join(f"{figure:10.3f}" for figure in np.mean(rows, 0)))


if __name__ == "__main__":
    main()
