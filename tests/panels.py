"""Synthetic panels for the reach tests."""

import datetime as dt
from itertools import product

import numpy as np
import polars as pl

import audiencekit as ak

AGES = ["under 25", "25-34", "35-54", "over 54"]
DEMOGRAPHICS = ["age", "gender", "region"]
LEVELS = {"age": AGES, "gender": ["female", "male"], "region": ["NA", "east", "west"]}
METHODS = ["bayes", "deir", "panel_only", "fusion", "odds_ratio_fusion"]
FIRST_DAY = dt.date(2026, 1, 5)


def people(size, seed):
    """Exposure counts that depend on age, and on each other through a shared taste for media."""
    rng = np.random.default_rng(seed)
    codes = {name: rng.integers(len(levels), size=size) for name, levels in LEVELS.items()}
    taste = rng.gamma(1.5, 1 / 1.5, size)
    return pl.DataFrame(
        {
            "person": [f"{number:06}" for number in range(size)],
            **{name: np.array(LEVELS[name])[code] for name, code in codes.items()},
            "tv": rng.poisson(taste * (1 + codes["age"])),
            "online": rng.poisson(np.sqrt(taste) * (0.7 - 0.15 * codes["age"])),
            "weight": rng.lognormal(0, 0.4, size),
            "household": rng.integers(size // 2 + 1, size=size),
        }
    )


def census():
    cells = pl.DataFrame(list(product(*LEVELS.values())), schema=DEMOGRAPHICS, orient="row")
    return cells.with_columns(population=100_000 + 5_000 * pl.int_range(pl.len()))


PANEL, ONLINE, CENSUS = people(1500, 1), people(4000, 2).drop("tv"), census()


def fit(panel=PANEL, online_panel=ONLINE, **options):
    return ak.incremental_reach(panel, online_panel, **{"demographics": DEMOGRAPHICS, "census": CENSUS} | options)


def log_of(panel, media=("tv", "online"), seed=0, days=28):
    """One row for each exposure in a wide panel, on a random day."""
    rows = [
        panel.select("person", medium=pl.lit(medium))[np.repeat(np.arange(len(panel)), panel[medium])]
        for medium in media
    ]
    log = pl.concat(rows)
    day = pl.Series(np.random.default_rng(seed).integers(days, size=len(log)))
    return log.with_columns(date=FIRST_DAY + pl.duration(days=day))


def roster_of(panel):
    return panel.drop("tv", "online", strict=False)


def shuffled(frame, seed=5):
    return frame.sample(fraction=1, shuffle=True, seed=seed)


def assert_same(one, other, tolerance=1e-7):
    from polars.testing import assert_frame_equal

    assert_frame_equal(one, other, rel_tol=tolerance, abs_tol=1e-12)


def dropped(result):
    return {entry.reason: entry.rows for entry in result.record.dropped}
