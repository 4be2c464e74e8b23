"""Synthetic panels of any size for the benchmarks. No test or estimator was tuned on them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.surveys import ORDERED

USUAL = {"age": 6, "gender": 2, "education": 4, "employed": 2}
EIGHT = USUAL | {"income": 3, "region": 4, "race": 3, "children": 2}


@dataclass(frozen=True)
class Market:
    """A population whose cells differ in their exposure to both media."""

    levels: dict[str, int]
    census: pl.DataFrame
    tv_rate: np.ndarray
    online_rate: np.ndarray

    @classmethod
    def of(cls, levels: dict[str, int] = USUAL, cells: int | None = None, seed: int = 11) -> "Market":
        rng = np.random.default_rng(seed)
        codes = np.indices(tuple(levels.values())).reshape(len(levels), -1).T
        codes = codes[np.sort(rng.permutation(len(codes))[:cells])]
        columns = {
            name: code + 1 if name in ORDERED else np.array([f"{name}_{k}" for k in range(count)])[code]
            for (name, count), code in zip(levels.items(), codes.T, strict=True)
        }

        def rate(base: float, by_age: float) -> np.ndarray:
            effects = (rng.normal(0, 0.15, count)[code] for count, code in zip(levels.values(), codes.T, strict=True))
            return base * np.exp(sum(effects) + by_age * (codes[:, 0] / levels["age"] - 0.5))

        census = pl.DataFrame(columns | {"population": rng.integers(20_000, 60_000, len(codes))})
        return cls(levels, census, rate(2.0, 1.0), rate(0.25, -1.2))

    def sample(self, size: int, seed: int, campaigns: int = 0) -> pl.DataFrame:
        """People with counts of exposures in `tv` and `online`, or in `tv_0`, `online_0`… for several campaigns."""
        rng = np.random.default_rng(seed)
        share = self.census["population"].to_numpy() / self.census["population"].sum()
        cell, taste = rng.choice(len(share), size, p=share), rng.gamma(2, 0.5, size)
        exposures = {
            medium + suffix: rng.poisson(rate[cell] * taste)
            for suffix in [f"_{number}" for number in range(campaigns)] or [""]
            for medium, rate in (("tv", self.tv_rate), ("online", self.online_rate))
        }
        return self.census.drop("population")[cell].with_columns(**exposures)

    def panels(self, scale: int = 1, seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The paper's two panels, with yes/no exposures, or a multiple of them."""
        panel, online = (
            self.sample(size * scale, 2 * seed + k).with_columns(pl.col("tv", "online").clip(0, 1))
            for k, size in enumerate((6_000, 13_000))
        )
        return panel, online.drop("tv")

    @property
    def options(self) -> dict:
        ordered = [name for name in self.levels if name in ORDERED]
        return {"demographics": list(self.levels), "ordered": ordered, "census": self.census}

    def flags(self, folder: Path) -> list[str]:
        """The same options for the command line, with the census written to a folder."""
        self.census.write_csv(folder / "census.csv")
        lists = [f"--{name}={','.join(self.options[name])}" for name in ("demographics", "ordered")]
        return [*lists, f"--census={folder / 'census.csv'}"]


def as_log(people: pl.DataFrame, media: tuple[str, ...], seed: int = 0) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A roster, and a log with one row for each exposure over eight weeks."""
    roster = people.drop("tv", "online").with_row_index("person")
    rows = [(np.repeat(np.arange(len(people)), people[medium]), medium) for medium in media]
    log = pl.concat(pl.DataFrame({"person": person}).with_columns(medium=pl.lit(medium)) for person, medium in rows)
    day = np.datetime64("2026-01-05") + np.random.default_rng(seed).integers(56, size=len(log))
    return roster, log.with_columns(date=day)
