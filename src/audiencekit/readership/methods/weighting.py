"""Section III: how much each week since publication counts in an issue's index."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from audiencekit.errors import InputError, near_match
from audiencekit.readership.inputs.readings import whole_weeks
from audiencekit.readership.labels import refuse_first, refuse_repeats
from audiencekit.record import Record
from audiencekit.stats.arrays import FloatArray, ratio
from audiencekit.tables import TableLike, level_key, read_table

WEIGHTINGS = ("indexed", "simple", "time-compensated")


@dataclass(frozen=True)
class Curves:
    """The user's accumulation curves: the share of an issue's final audience reached by each week."""

    source: str
    by_title: dict[str | None, FloatArray]  # under each title's level_key, and under None for any other title

    def of(self, title: str) -> FloatArray:
        curve = self.by_title.get(level_key(title), self.by_title.get(None))
        if curve is None:
            hint = near_match(title, filter(None, self.by_title))
            raise InputError(f'{self.source} has no curve for "{title}".{hint} Add one, or one with a blank title.')
        return curve


def read_curves(source: TableLike | Sequence[float]) -> tuple[Curves, Record]:
    """From a table of `week`, `share` and optionally `title`, or from the shares of weeks 1, 2, and so on."""
    if isinstance(source, Sequence | np.ndarray) and not isinstance(source, str):
        source = pl.DataFrame({"share": [str(share) for share in source]}).with_row_index("week", 1)
    table = read_table(source, "curve", ["week", "share"], ["title"])
    rows = pl.DataFrame(
        {"week": whole_weeks(table, "week", required=True), "share": table.shares("share", required=True)}
    ).with_columns(title=table.text("title") if table.has("title") else pl.lit(None, pl.String))
    refuse_repeats(table, rows, ["title", "week"])
    falls = rows.select(pl.col("share").diff().over("title", order_by="week") < 0).to_series()
    refuse_first(table, "share", falls | (rows["share"] == 0), "Give cumulative shares, above 0 and never falling.")
    by_title = {}
    for (title,), curve in rows.sort("week").partition_by("title", as_dict=True).items():
        # Weeks that the table skips lie on a straight line, from nobody at publication.
        weeks, shares = (np.append(0, curve[name].to_numpy()) for name in ("week", "share"))
        by_title[title and level_key(title)] = np.interp(np.arange(1, weeks[-1] + 1), weeks, shares)
    return Curves(table.name, by_title), table.record


@dataclass(frozen=True)
class Weighting:
    name: str
    curves: Curves | None

    def weights(self, title: str, average: FloatArray) -> FloatArray:
        """Weights on each week's index, series × weeks, given the average issue's readings.

        The paper weights readings by K_j, which weights their indices by K_j × the average reading.
        """
        average = np.nan_to_num(average)
        weights = (average > 0).astype(float) if self.name == "indexed" else average
        if self.curves is not None:
            weights = weights / self._expected(self.curves, title, average.shape[1])
        return ratio(weights, weights.sum(1, keepdims=True))

    @staticmethod
    def _expected(curves: Curves, title: str, weeks: int) -> FloatArray:
        curve = curves.of(title)
        if len(curve) < weeks and curve[-1] < 1:
            raise InputError(
                f'{curves.source} stops at week {len(curve)}, short of 100%, but "{title}" is measured to week '
                f"{weeks}. Add the later weeks."
            )
        return np.append(curve, np.ones(weeks))[:weeks]


def log_age(weights: FloatArray) -> FloatArray:
    """Log weeks since publication, centred so that an issue's pace leaves its index alone."""
    logs = np.log(np.arange(1, weights.shape[1] + 1))
    centred: FloatArray = logs - (weights * logs).sum(1, keepdims=True)
    return centred
