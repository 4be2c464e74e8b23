"""audiencekit study"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from audiencekit.cli.options import Intervals, Output, Reading, Seed, deliver, names
from audiencekit.cli.panels import LogOptions, PanelOptions

if TYPE_CHECKING:
    from audiencekit.reach.paper.deir_options import DeirOptions


@Parameter(name="*", group="Simulation")
@dataclass(frozen=True, kw_only=True)
class SimulationOptions:
    methods: list[str] | None = None
    """Any of bayes, deir, panel_only, fusion and odds_ratio_fusion (default: the first four)."""
    variants: list[str] | None = None
    """Variants of DEIR to add, such as D1+D2 or D2+D3+resampled."""
    campaign: list[str] | None = None
    """A campaign to run, of a log's or a pattern's (default: all). Repeat it for more."""
    panel_size: int | None = None
    """People in each simulated panel (default: as many as PANEL has, when both panels are given)."""
    online_panel_size: int | None = None
    """People in each simulated online panel (default: as many as ONLINE-PANEL has)."""
    replicates: int = 100
    """How many pairs of panels to draw."""
    by: list[str] | None = None
    """The groups to score beside cells and the total, such as age,gender (default: the first demographic)."""
    workers: int | None = None
    """Processes to use (default: one for each core). The result does not depend on it."""

    def arguments(self) -> dict[str, Any]:
        from audiencekit.reach.study.api import METHODS

        return {
            "methods": [*(names(self.methods) or METHODS), *map(_variant, names(self.variants))],
            "campaigns": self.campaign,
            "panel_size": self.panel_size,
            "online_panel_size": self.online_panel_size,
            "replicates": self.replicates,
            "by": names(self.by),
            "workers": self.workers,
        }


def study(
    panel: Annotated[Path, Parameter(help="The population: a single-source panel or a large survey.")],
    online_panel: Annotated[Path | None, Parameter(help="The population of online panelists (default: PANEL).")] = None,
    *,
    panels: PanelOptions,
    logs: LogOptions = LogOptions(),
    simulation: SimulationOptions = SimulationOptions(),
    intervals: Intervals = True,
    seed: Seed = 0,
    table: Annotated[
        Literal["summary", "replicates"], Parameter(help="Which table to print or save.", group="Output")
    ] = "summary",
    output: Output = None,
    reading: Reading = Reading(),
) -> None:
    """Score the reach methods on panels drawn from your own data."""
    from audiencekit.reach.study.api import reach_study
    from audiencekit.report.view import View

    (tv, online), given = panels.media(), logs.panels(panel, online_panel, reading)
    options = panels.options(reading, logs)
    found = reach_study(
        *given, tv=tv, online=online, intervals=intervals, seed=seed, **simulation.arguments(), **options
    )
    reading.require_used(found.record)
    deliver(found, output, View(table))


def _variant(text: str) -> "DeirOptions":
    from audiencekit.reach.paper.deir_options import DeirOptions

    parts = [part.strip() for part in text.split("+")]
    data_sets: list[Any] = [part for part in parts if part.lower() != "resampled"]
    return DeirOptions(data_sets or DeirOptions.data_sets, resample_online=len(data_sets) < len(parts))
