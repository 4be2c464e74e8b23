"""A schedule's net reach and frequency, as tables."""

import numpy as np
import polars as pl

from audiencekit.readership.schedules.gross import summed
from audiencekit.readership.schedules.insertions import ENDS, TARGET, TO_COME
from audiencekit.readership.schedules.net import Net
from audiencekit.stats.intervals import Interval

_NET = [f"{name}_net{end}" for name in ("delivered", "projected") for end in ENDS]


def of_each(rows: pl.DataFrame) -> pl.DataFrame:
    """One issue's net reach is its audience, however many insertions it has."""
    return rows.select(
        (pl.col(f"audience{end}") * pl.col("insertions").sign()).alias(f"delivered_net{end}") for end in ENDS
    )


def with_net(sums: pl.DataFrame, rows: pl.DataFrame, keys: list[str], net: Net) -> pl.DataFrame:
    """The net reach of the measured insertions and, if any are to come, of them all."""
    figures = []
    for part in rows.partition_by(keys) if len(rows) else ():
        measured = part.filter(pl.col("status") != TO_COME)
        delivered = _reach(measured, net, 1)
        projected = _reach(part, net, 1) if len(measured) < len(part) else delivered
        figures.append(
            [
                end
                for found in (delivered, projected)
                for end in ((found[0].estimate[0], found[0].low[0], found[0].high[0]) if found else (None,) * 3)
            ]
        )
    table = sums.hstack(pl.DataFrame(figures, dict.fromkeys(_NET, pl.Float64), orient="row")).with_columns(
        pl.col(f"delivered_net{end}").clip(upper_bound=pl.col(f"delivered_gross{end}")) for end in ENDS
    )
    table = table.with_columns(frequency=pl.col("delivered_gross") / pl.col("delivered_net"))
    return table.drop(_NET[3:]) if (rows["status"] != TO_COME).all() else table


def by_frequency(rows: pl.DataFrame, net: Net, up_to: int) -> pl.DataFrame:
    """The people who see each number of the insertions or more, those to come included."""
    parts = []
    for part in rows.partition_by(TARGET):
        most = min(up_to, int(part["insertions"].sum()))
        if most and (found := _reach(part, net, most)):
            figures = {**found[0].columns("net"), **found[0].scaled(1 / found[1]).columns("share")}
            parts.append(
                part.select(TARGET)[[0] * most].hstack(pl.DataFrame({"at_least": np.arange(most) + 1, **figures}))
            )
    schema = {**dict.fromkeys(TARGET, pl.String()), "at_least": pl.Int64()}
    return pl.concat(parts) if parts else pl.Schema(schema).to_frame()


def _reach(rows: pl.DataFrame, net: Net, most: int) -> tuple[Interval, float] | None:
    rows = rows.filter(pl.col("insertions") > 0)
    if rows.is_empty() or rows["people"].null_count():
        return None
    ends = (pl.coalesce(f"delivered_gross{end}", f"forecast_gross{end}").alias(f"gross{end}") for end in ENDS)
    gross, low, high = summed(rows.with_columns(ends), TARGET, "gross").drop(TARGET).row(0)
    return net.reach(rows, (1 - (low or 0) / gross, (high or gross) / gross - 1), most) if gross else None
