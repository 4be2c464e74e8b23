"""Guaranteed gross audiences: the shortfall, the chance of one, and the insertions that would make it good."""

from numbers import Real

import polars as pl

from audiencekit.errors import InputError
from audiencekit.stats.arrays import NORMAL_95, ratio


def require_guarantee(guarantee: object, rows: pl.DataFrame, by: str) -> None:
    if by != "total":
        raise InputError('guarantee is for the schedule\'s total. For a title or a row, add a column "guaranteed".')
    if rows.is_empty() or not rows["whole"].all():
        raise InputError('guarantee is for a schedule that has other titles too. Use a column "guaranteed" instead.')
    if isinstance(guarantee, bool) or not isinstance(guarantee, Real) or not 1 <= float(guarantee) < 1e15:
        raise InputError(f"guarantee is {guarantee!r}. Give a gross audience in people, such as 25000000.")
    if rows["guaranteed"].is_not_null().any():
        raise InputError('The schedule has its own column "guaranteed". Leave out the guarantee option.')
    if rows.n_unique(["breakdown", "group"]) > 1:
        raise InputError('The schedule aims at several audiences. Give its guarantees in a column "guaranteed".')


def shortfalls(sums: pl.DataFrame) -> pl.DataFrame:
    """From `guaranteed`, `settled` (final issues), `open` with its interval, and the audience of a `next_issue`."""
    from scipy.special import ndtr

    guaranteed = pl.col("guaranteed")
    ends = {end: pl.col("settled") + pl.col(f"open{end}").fill_null(0) for end in ("", "_low", "_high")}
    rows = sums.with_columns(
        *(figure.alias(f"toward_guarantee{end}") for end, figure in ends.items()),
        *(
            (guaranteed - ends[other]).clip(0).alias(f"shortfall{end}")
            for end, other in zip(ends, ("", "_high", "_low"), strict=True)
        ),
    )
    gap = (rows["guaranteed"] - rows["toward_guarantee"]).to_numpy()
    side = pl.when(guaranteed > ends[""]).then(ends["_high"] - ends[""]).otherwise(ends[""] - ends["_low"])
    error = rows.select(side / NORMAL_95).to_series().to_numpy()
    chance = ndtr(ratio(gap, error)) * (error > 0) + (error <= 0) * (gap > 0.5)
    return rows.with_columns(
        shortfall_chance=pl.when(guaranteed.is_not_null()).then(pl.Series(chance)),
        make_goods=((pl.col("shortfall") - 0.5).clip(0) / pl.col("next_issue")).ceil().cast(pl.Int64, strict=False),
    ).drop("settled", "^open.*$", "next_issue")
