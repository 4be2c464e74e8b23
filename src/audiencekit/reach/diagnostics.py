"""Evidence on whether borrowing was justified, and on what it gained."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from audiencekit.reach.bayes.checks import assumption_checks
from audiencekit.reach.groups import Groups, select_groups
from audiencekit.reach.table import Tabulator
from audiencekit.stats.arrays import ratio
from audiencekit.stats.intervals import wilson


@dataclass(frozen=True)
class Diagnostics:
    checks: pl.DataFrame  # the online panel's bias and the TV-online odds ratio, each with a grade and a verdict
    gain: pl.DataFrame  # the effective sample size gained, for everyone and for a typical group of each demographic


def diagnose(tabulator: Tabulator) -> Diagnostics:
    cells = tabulator.data.cells
    breakdowns = {"everyone": tabulator.everyone} | {
        demographic.name: select_groups(cells, demographic.name) for demographic in cells.demographics
    }
    rows = [{"breakdown": name, **_gain(tabulator, groups)} for name, groups in breakdowns.items()]
    return Diagnostics(assumption_checks(tabulator.data), pl.DataFrame(rows).fill_nan(None))


def _gain(tabulator: Tabulator, groups: Groups) -> dict[str, float]:
    """How large a panel would have to be for a direct count's interval to be as narrow as the fit's."""
    incremental = tabulator.figures(groups, tabulator.shares(groups))["incremental"]
    panelists = tabulator.effective_panelists(groups)
    width = incremental.high - incremental.low
    sizes = np.geomspace(1, 1e9, 2000)
    direct = wilson(incremental.estimate[:, None], sizes)
    equivalent = np.array(
        [
            np.interp(-wanted, narrowing, sizes)
            for wanted, narrowing in zip(width, direct.low - direct.high, strict=True)
        ]
    )
    gain = np.median(ratio(equivalent, panelists)[panelists > 0])
    typical = np.median(panelists[panelists > 0])
    return {"effective_panelists": typical, "equivalent_panelists": typical * gain, "gain": gain}
