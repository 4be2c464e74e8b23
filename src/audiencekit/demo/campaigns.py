"""Synthetic panels and a census, with the panel sizes and reach levels of Table 2.1 in Chen et al."""

import datetime as dt
from itertools import product

import numpy as np
import polars as pl

from audiencekit.stats.arrays import BoolArray, FloatArray

PANEL, ONLINE_PANEL, POPULATION = 6_322, 12_821, 250_000_000
# Percent reached: online, on TV and incrementally in the panel, and online in the online panel.
CAMPAIGNS = {
    "soap1": (0.63, 67.67, 0.30, 0.67),
    "soap2": (0.65, 70.69, 0.27, 0.55),
    "soap3": (1.95, 64.41, 0.78, 1.83),
    "beer": (0.86, 56.87, 0.37, 0.85),
    "salt": (2.12, 77.49, 0.49, 1.91),
    "chrome": (11.87, 67.87, 3.49, 12.32),
}
# Invented: each level's share of the population, and its pull on online and on TV exposure, in log odds.
DEMOGRAPHICS = {
    "age": {
        "18-24": (0.12, 0.7, -0.7),
        "25-34": (0.18, 0.5, -0.4),
        "35-44": (0.17, 0.1, -0.1),
        "45-54": (0.16, -0.2, 0.2),
        "55-64": (0.16, -0.6, 0.4),
        "65+": (0.21, -1.0, 0.7),
    },
    "gender": {"female": (0.51, -0.1, 0.1), "male": (0.49, 0.1, -0.1)},
    "education": {"1": (0.1, -0.4, 0.2), "2": (0.3, -0.1, 0.1), "3": (0.28, 0.1, 0.0), "4": (0.32, 0.2, -0.2)},
    "employed": {"no": (0.4, 0.0, 0.2), "yes": (0.6, 0.0, -0.1)},
}
FIRST_DAY, DAYS = dt.date(2026, 3, 2), 56


def census_cells() -> tuple[pl.DataFrame, FloatArray, FloatArray]:
    """Each cell's levels, its share of the population, and its pulls on online and on TV."""
    cells = pl.DataFrame(list(product(*DEMOGRAPHICS.values())), schema=list(DEMOGRAPHICS), orient="row")
    traits = np.array(list(product(*(levels.values() for levels in DEMOGRAPHICS.values()))))
    return cells, traits[:, :, 0].prod(1), traits[:, :, 1:].sum(1)


def campaign_files(seed: int) -> dict[str, pl.DataFrame]:
    rng = np.random.default_rng(seed)
    cells, share, pulls = census_cells()
    online_pull, tv_pull = pulls.T
    panel_cell, online_cell = (rng.choice(len(cells), size, p=share) for size in (PANEL, ONLINE_PANEL))
    panel = named_people(cells[panel_cell], "synthetic-p")
    online_panel = named_people(cells[online_cell], "synthetic-w")
    roster, log = panel, []
    for name, (online_reach, tv_reach, incremental, online_panel_reach) in CAMPAIGNS.items():
        on_tv = _likeliest(tv_pull[panel_cell], tv_reach * PANEL, rng)
        online = np.zeros(PANEL, bool)
        for among, percent in ((~on_tv, incremental), (on_tv, online_reach - incremental)):
            online[among] = _likeliest(online_pull[panel_cell][among], percent * PANEL, rng)
        for medium, reached, mean in (("tv", on_tv, 4 * np.exp(tv_pull[panel_cell] / 2)), ("online", online, 1.5)):
            counts = reached * (1 + rng.negative_binomial(2, 2 / (2 + mean), PANEL))
            panel = panel.with_columns(pl.Series(f"{medium}_{name}", counts))
            log.append(
                pl.DataFrame({"person": roster["person"][np.repeat(np.arange(PANEL), counts)]}).with_columns(
                    medium=pl.lit(medium), campaign=pl.lit(name)
                )
            )
        reached = _likeliest(online_pull[online_cell], online_panel_reach * ONLINE_PANEL, rng)
        online_panel = online_panel.with_columns(pl.Series(f"online_{name}", reached.astype(int)))
    entries = pl.concat(log)
    days = pl.Series(rng.integers(DAYS, size=len(entries)))
    entries = entries.with_columns(date=FIRST_DAY + pl.duration(days=pl.lit(days)))
    counted = (
        entries.group_by("person", "medium", "campaign", "date")
        .len("count")
        .sort("date", "person", "campaign", "medium")
    )
    census = cells.with_columns(
        population=pl.Series((share * POPULATION).round().astype(int)), source=pl.lit("synthetic")
    )
    return {"panel.csv": panel, "online.csv": online_panel, "census.csv": census, "log.csv": counted}


def named_people(demographics: pl.DataFrame, prefix: str) -> pl.DataFrame:
    ids = pl.Series("person", [f"{prefix}{number:05}" for number in range(1, len(demographics) + 1)])
    return demographics.insert_column(0, ids)


def _likeliest(pull: FloatArray, hundredths: float, rng: np.random.Generator) -> BoolArray:
    """Just this many hundredths of a person, chosen as a logistic model would choose them."""
    chosen = np.zeros(len(pull), bool)
    chosen[np.argsort(-pull - rng.logistic(size=len(pull)))[: round(hundredths / 100)]] = True
    return chosen
