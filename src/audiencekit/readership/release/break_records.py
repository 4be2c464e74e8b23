"""Breaks as a table for people, and as the text that a release stores."""

import datetime as dt
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from audiencekit.errors import InputError
from audiencekit.readership.methods.breaks import Break
from audiencekit.stats.arrays import NORMAL_95

_NUMBER = r"(-?[0-9]\.[0-9]+)"
_DAY = r"([0-9]{4}-[01][0-9]-[0-3][0-9])"
_ONE = rf"(step|week) {_DAY} (found|declared|stated) (sharp|gradual) {_NUMBER} {_NUMBER} {_NUMBER}"
STORED_BREAKS = f"^({_ONE}(; |$))+$"


def break_table(breaks: Sequence[Break]) -> pl.DataFrame:
    rows = [
        (each.start, "step" if each.lasting else "one week", each.source, *np.exp(each.size + each.error * sides))
        for each in breaks
        for sides in [NORMAL_95 * np.array([0, -1, 1])]
    ]
    figures = dict.fromkeys(("factor", "factor_low", "factor_high"), pl.Float64)
    return pl.DataFrame(rows, {"date": pl.Date, "kind": pl.String, "source": pl.String, **figures}, orient="row")


def breaks_text(breaks: Sequence[Break]) -> str | None:
    texts = (
        f"{'step' if each.lasting else 'week'} {each.start} {each.source} {'gradual' if each.gradual else 'sharp'} "
        f"{each.size:.6f} {min(each.error, 1):.6f} {min(each.spread, 1):.6f}"
        for each in breaks
    )
    return "; ".join(texts) or None


def stored_breaks(release: pl.DataFrame) -> list[Break]:
    text = release["breaks"].drop_nulls().max() or ""
    try:
        return [
            Break(dt.date.fromisoformat(day), kind == "step", source, timing == "gradual", *map(float, figures))
            for kind, day, source, timing, *figures in re.findall(_ONE, str(text))
        ]
    except ValueError:
        raise InputError(f'The previous release has "{text!s}" in "breaks". Pass it as it was written.') from None
