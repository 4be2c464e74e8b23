"""Synthetic panels on which many campaigns were measured, person by person, with their true figures."""

import numpy as np
import polars as pl

import audiencekit as ak

AGES = ["18-29", "30-44", "45-59", "60+"]
OPTIONS = {"demographics": ["age", "gender"], "ordered": "age"}
TWO = {"tv": "tv_*", "online": "online_*"}
TV = 0.6


def people(size, rng):
    age = np.arange(size) % 4
    frame = pl.DataFrame({"age": np.take(AGES, age), "gender": np.take(["f", "m"], np.arange(size) // 4 % 2)})
    return frame, age, rng.random(size)


def panels(captures, *, seed=0, reach=0.04, sizes=(4000, 24000), users=1.0, by_age=0.0, media=("online",)):
    """A campaign c00, c01… for each share that the source's meter sees. Only the share `users` can be reached."""
    rng = np.random.default_rng(seed)
    (panel, _, use), (source, age, source_use) = (people(size, rng) for size in sizes)
    for k, (capture, own, slope) in enumerate(np.broadcast(captures, reach, by_age)):
        panel = panel.with_columns(pl.Series(f"tv_c{k:02}", rng.random(sizes[0]) < TV))
        for medium in media:
            seen = capture * np.exp(slope * (age - 1.5)) * own / users * (source_use < users)
            panel = panel.with_columns(
                pl.Series(f"{medium}_c{k:02}", rng.random(sizes[0]) < own / users * (use < users))
            )
            source = source.with_columns(pl.Series(f"{medium}_c{k:02}", rng.random(sizes[1]) < seen))
    return panel, source


def names(*span):
    return [f"c{k:02}" for k in range(*span)]


def run(data, campaigns=None, **options):
    return ak.campaign_reach(*data, campaigns=campaigns, **({} if "media" in options else TWO) | OPTIONS | options)


def one(data, campaign, **options):
    return ak.incremental_reach(*data, tv=f"tv_{campaign}", online=f"online_{campaign}", **OPTIONS | options)


def width(fit, **rows):
    return (
        fit.table()
        .filter(True, **rows)
        .select(pl.col("incremental_high") - pl.col("incremental_low"))
        .to_series()
        .mean()
    )
