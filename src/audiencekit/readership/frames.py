"""From each title's arrays to one tidy frame."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audiencekit.progress import track
from audiencekit.readership.labels import TOTAL, in_order
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.readership.options import chosen_weighting
from audiencekit.readership.title import Title

# A mask whose first axis is the series, and columns that broadcast to it.
Cells = tuple[NDArray[np.bool_], Mapping[str, Any]]


def gather(estimates: Sequence[TitleEstimate], cells: Callable[[TitleEstimate], Cells], task: str) -> pl.DataFrame:
    """A row for each cell that a title's mask keeps, labelled with its series. NaN becomes null."""
    if not estimates:
        return gather([_specimen()], cells, task).clear()
    labels: list[tuple[str, str | None, str | None]] = []
    series, parts = [], []
    for estimate in track(estimates, task, len(estimates)):
        mask, columns = cells(estimate)
        series.append(len(labels) + np.nonzero(mask)[0])
        labels += [(estimate.title.name, *group) for group in estimate.title.groups]
        parts.append({name: np.broadcast_to(values, mask.shape)[mask] for name, values in columns.items()})
    named = pl.DataFrame(labels, dict.fromkeys(("title", "breakdown", "group"), pl.String), orient="row")
    found = pl.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]}, nan_to_null=True)
    return in_order(named[np.concatenate(series)].hstack(found))


def shared_errors(estimate: TitleEstimate) -> Cells:
    """How much of each measured issue's error its title's other issues have too."""
    return estimate.measured, {"issue_date": estimate.title.dates, "shared": estimate.best_model.shared}


@cache
def _specimen() -> TitleEstimate:
    """Any title at all, to give a table of no titles its columns."""
    dates, shares = np.arange(0, 21, 7).astype("datetime64[D]"), np.linspace(0.1, 0.2, 6).reshape(1, 3, 2)
    title = Title("", (TOTAL,), dates, shares, np.full_like(shares, 1000), np.ones(3, bool))
    return TitleEstimate.of(title, "bayes", chosen_weighting("indexed", None)[0], None, None, None)


def headline_series(table: pl.DataFrame) -> pl.DataFrame:
    """Each title's total, or its first group where it has no total."""
    return table.filter(pl.col(name).eq_missing(pl.col(name).first().over("title")) for name in ("breakdown", "group"))
