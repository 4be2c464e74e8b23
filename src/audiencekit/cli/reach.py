"""audiencekit reach"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from audiencekit.cli.options import Intervals, Output, Reading, Seed, deliver, names, share
from audiencekit.cli.panels import LogOptions, PanelOptions
from audiencekit.errors import InputError
from audiencekit.reach.present.tables import TABLES

if TYPE_CHECKING:
    from audiencekit.reach.paper.deir_options import DeirOptions

    TableName = str
else:
    TableName = Literal[tuple(TABLES)]


@Parameter(name="*", group="Estimate")
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    method: Literal["bayes", "deir", "panel_only", "fusion", "odds_ratio_fusion"] = "bayes"
    """The estimator."""
    data_sets: list[str] | None = None
    """For deir, the imputed data sets beside D0 (default: D2,D3)."""
    resample_online: bool = False
    """For deir, bootstrap the online panel in each fold."""

    def chosen(self) -> "str | DeirOptions":
        from audiencekit.reach.paper.deir_options import DeirOptions

        if self.data_sets is None and not self.resample_online:
            return self.method
        if self.method != "deir":
            raise InputError("--data-sets and --resample-online apply only with --method deir.")
        data_sets: list[Any] = names(self.data_sets)
        return DeirOptions(data_sets or DeirOptions.data_sets, self.resample_online)


@Parameter(name="*", group="Campaigns")
@dataclass(frozen=True, kw_only=True)
class CampaignOptions:
    campaign: list[str] | None = None
    """A campaign to run, of a log's or a pattern's (default: all). Repeat it for more. With one pair of columns, the
    name that the report shows."""
    tv_reach: str | None = None
    """The official TV reach to match, as 0.68 or 68%."""
    tv_spend: float | None = None
    """What TV cost."""
    online_spend: float | None = None
    """What online cost."""
    figures: Path | None = None
    """For many campaigns, a table with campaign and any of tv_reach, tv_spend and online_spend."""


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class ViewOptions:
    by: list[str] | None = None
    """A breakdown, such as age or age,gender. Repeat it for several."""
    target: list[str] | None = None
    """A custom group: "women 25-54: gender=female, age=25-54". Repeat it for several."""
    table: TableName | None = None
    """Which table to print or save (default: reach)."""
    compare: bool = False
    """Set every method beside the direct count and random duplication."""
    difference: bool = False
    """Give the first less the second of two campaigns, or else of two targets."""
    up_to: int = 10
    """The most exposures in the frequency table."""


def reach(
    panel: Annotated[Path, Parameter(help="The single-source panel: demographics, TV and online.")],
    online_panel: Annotated[Path | None, Parameter(help="The larger panel: demographics and online.")] = None,
    *,
    panels: PanelOptions,
    logs: LogOptions = LogOptions(),
    campaigns: CampaignOptions = CampaignOptions(),
    method: MethodOptions = MethodOptions(),
    intervals: Intervals = True,
    seed: Seed = 0,
    view: ViewOptions = ViewOptions(),
    output: Output = None,
    reading: Reading = Reading(),
) -> None:
    """Who an online campaign reached that TV did not."""
    from audiencekit.reach.api import one_or_many
    from audiencekit.reach.fitting import Settings
    from audiencekit.reach.inputs.two_media import read_two_media
    from audiencekit.report.view import View

    shown = View.checked(
        [names([breakdown]) for breakdown in view.by or ()],
        view.target,
        view.table,
        compare=view.compare,
        difference=view.difference,
        up_to=view.up_to,
    )
    settings = Settings.of(method.chosen(), intervals, seed)
    options = panels.options(reading, logs)
    read = read_two_media(*logs.panels(panel, online_panel, reading), options, *panels.media(), campaigns.campaign)
    own = {"tv_spend": campaigns.tv_spend, "online_spend": campaigns.online_spend}
    result = one_or_many(
        read, settings, reading.source(campaigns.figures), {"tv_reach": share("--tv-reach", campaigns.tv_reach), **own}
    )
    reading.require_used(result.record)
    deliver(result, output, view=shown)
