"""Norms as users hold them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.reach.norms.pools import Pool, Pools
from audiencekit.reach.norms.quantities import FIGURES
from audiencekit.reach.norms.stored import History, as_json, read_history
from audiencekit.reach.norms.yardstick import quartiles
from audiencekit.record import Input, Record
from audiencekit.report.result import Result
from audiencekit.stats.arrays import NORMAL_95
from audiencekit.stats.random_effects import RandomEffects

NormsLike: TypeAlias = "Norms | str | PathLike[str]"

_LABELS = dict.fromkeys(("category", "measure", "source", "media"), pl.String) | {"campaigns": pl.Int64}
_RATIOS = dict.fromkeys(("ratio", "ratio_low", "ratio_high", "spread"), pl.Float64)


@dataclass(frozen=True, eq=False, repr=False)
class Norms(Result):
    """What past campaigns on the same panels teach about the next. `ak.save` writes them to a .json file.

    Example:
        >>> import audiencekit as ak
        >>> options = {"tv": "tv_*", "online": "online_*", "demographics": "age"}
        >>> past = ak.campaign_reach("panel.csv", "online.csv", campaigns=["soap1", "soap2", "beer"], **options)
        >>> ak.save(past.norms(), "norms.json")
        >>> ak.Norms.read("norms.json").priors()["measure"].to_list()
        ['bias', 'dependence']
        >>> fit = ak.incremental_reach("panel.csv", "online.csv", campaign="salt", norms="norms.json", **options)
        >>> fit.yardstick()["figure"].to_list()
        ['incremental', 'share_of_medium']
    """

    history: History
    record: Record
    path: Path | None = None
    presented_by = "audiencekit.reach.present.norms:NormsPresenter"

    @classmethod
    def read(cls, norms: NormsLike) -> "Norms":
        """The norms in a file."""
        if isinstance(norms, Norms):
            return norms
        if not isinstance(norms, str | PathLike):
            raise InputError(f"norms is a {type(norms).__name__}. Give what norms() returns, or its .json file.")
        history = read_history(norms)
        return cls(history, Record(inputs=(_input(history, Path(norms)),)), Path(norms))

    @property
    def as_input(self) -> Input:
        return _input(self.history, self.path)

    @cached_property
    def pools(self) -> Pools:
        return Pools(self.history)

    def table(self) -> pl.DataFrame:
        """The median and quartiles of past campaigns' figures, net of sampling error. No category means all."""
        return quartiles(self.pools)

    def priors(self) -> pl.DataFrame:
        """The usual ratio of odds for each bias and dependence, and the factor by which campaigns typically differ."""
        rows = [labels | next(_ratios(pool.constant)) for labels, pool in self._departures()]
        return pl.DataFrame(rows, _LABELS | _RATIOS).sort("category", "measure", "media", maintain_order=True)

    def patterns(self) -> pl.DataFrame:
        """Each of those ratios in each level of each demographic, relative to everyone's."""
        rows = [
            labels | {"demographic": name, "level": level} | ratios
            for labels, pool in self._departures()
            for name, effects in pool.patterns.items()
            for level, ratios in zip(self.history.demographics[name], _ratios(effects), strict=True)
        ]
        schema = _LABELS | dict.fromkeys(("demographic", "level"), pl.String) | _RATIOS
        return pl.DataFrame(rows, schema).sort("category", "measure", "media", maintain_order=True)

    def to_json(self) -> str:
        """The text of their file."""
        rounded = pl.selectors.float().round_sig_figs(4)
        tables = {"yardstick": self.table(), "priors": self.priors()}
        return as_json(self.history, {name: table.with_columns(rounded).to_dicts() for name, table in tables.items()})

    def _departures(self) -> Iterator[tuple[dict[str, Any], Pool]]:
        for quantity in (each for each in self.pools.evidence if each.measure not in FIGURES):
            for pool in self.pools.each_category(quantity):
                labels = pool.category, quantity.measure, quantity.source, " + ".join(quantity.media), len(pool)
                yield dict(zip(_LABELS, labels, strict=True)), pool


def _input(history: History, path: Path | None) -> Input:
    return Input(
        "norms", path.name if path else "made in this program", len(history.campaigns), (path,) if path else ()
    )


def _ratios(effects: RandomEffects) -> Iterator[dict[str, float]]:
    for centre, half in zip(effects.centre, NORMAL_95 * np.sqrt(effects.centre_variance), strict=True):
        logs = [centre, centre - half, centre + half, effects.median_spread]
        yield dict(zip(_RATIOS, np.exp(logs).tolist(), strict=True))
