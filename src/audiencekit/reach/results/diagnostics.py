"""Evidence on whether borrowing was justified, and on what it gained."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from audiencekit.reach.model.groups import Groups, select_groups
from audiencekit.reach.model.outcomes import Figure
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.stats.arrays import ratio
from audiencekit.stats.intervals import wilson


@dataclass(frozen=True, repr=False)
class Diagnostics:
    _tabulator: Tabulator

    @cached_property
    def checks(self) -> pl.DataFrame:
        """How far the sources agree and the media depend on each other, each with a grade and a verdict."""
        from audiencekit.reach.bayes.checks import assumption_checks

        own: pl.DataFrame | None = getattr(self._tabulator.estimate.working, "checks", None)
        return assumption_checks(self._tabulator.data) if own is None else own

    @cached_property
    def against_norms(self) -> pl.DataFrame:
        """Each bias and dependence over its norm, and the chance that the campaign is unlike the past ones in it."""
        from audiencekit.reach.bayes.estimator import model_of
        from audiencekit.reach.bayes.standing import against_norms

        return against_norms(model_of(self._tabulator.estimate))

    @cached_property
    def gain(self) -> pl.DataFrame:
        """The effective sample size gained, for everyone and for a typical group of each demographic."""
        cells = self._tabulator.data.cells
        breakdowns = {"everyone": self._tabulator.everyone} | {
            demographic.name: select_groups(cells, demographic.name) for demographic in cells.demographics
        }
        rows = [{"breakdown": name, **_gain(self._tabulator, groups)} for name, groups in breakdowns.items()]
        return pl.DataFrame(rows).fill_nan(None)

    def __repr__(self) -> str:
        return f"checks: {self.checks}\ngain: {self.gain}"


def _gain(tabulator: Tabulator, groups: Groups) -> dict[str, float]:
    """How large a panel would have to be for a direct count's interval to be as narrow as the fit's."""
    last = Figure("incremental", len(tabulator.data.media) - 1)
    incremental = tabulator.figures(groups, tabulator.sets([last])).column(0)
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
