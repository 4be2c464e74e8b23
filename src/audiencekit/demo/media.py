"""A synthetic campaign on TV, YouTube, Meta and connected TV, made person by person."""

import numpy as np
import polars as pl

from audiencekit.demo.campaigns import DAYS, FIRST_DAY, census_cells, named_people

# Invented: the log of the mean exposures of a typical person, and how far it follows the pulls of online and of TV.
MEDIA = {"tv": (0.6, 0.0, 1.0), "youtube": (-1.1, 1.0, 0.0), "meta": (-1.5, 0.8, 0.0), "ctv": (-2.0, 0.4, 0.3)}
# Each file's people, and the share of exposures that it records in each medium that it measures.
FILES = {
    "media.csv": (6_000, dict.fromkeys(MEDIA, 1.0)),
    "video.csv": (20_000, {"youtube": 1.0, "ctv": 1.0}),
    "social.csv": (15_000, {"meta": 0.75}),
}


def media_files(seed: int) -> dict[str, pl.DataFrame]:
    rng, (cells, share, pulls) = np.random.default_rng([seed, 4]), census_cells()
    levels, follows = np.hsplit(np.array(list(MEDIA.values())), [1])
    files = {}
    for name, (size, recorded) in FILES.items():
        cell = rng.choice(len(cells), size, p=share)
        # Heavy users of one medium tend to be heavy users of the rest.
        taste = rng.gamma(5, 1 / 5, (size, 1)) * rng.gamma(1.5, 1 / 1.5, (size, len(MEDIA)))
        rates = dict(zip(MEDIA, (taste * np.exp(levels.T + 0.7 * pulls[cell] @ follows.T)).T, strict=True))
        counts = (pl.Series(medium, rng.poisson(part * rates[medium])) for medium, part in recorded.items())
        files[name] = named_people(cells[cell], f"synthetic-{name[0]}").with_columns(counts)
    each = files["media.csv"].unpivot(list(MEDIA), index="person", variable_name="medium")
    log = each.drop("value")[np.repeat(np.arange(len(each)), each["value"])]
    log = log.with_columns(date=FIRST_DAY + pl.duration(days=pl.lit(pl.Series(rng.integers(DAYS, size=len(log))))))
    return files | {"media_log.csv": log.group_by(log.columns).len("count").sort("date", "person", "medium")}
