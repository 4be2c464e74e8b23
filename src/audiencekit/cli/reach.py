"""audiencekit reach"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from audiencekit.cli.look import LookOptions
from audiencekit.cli.media import by_medium, named_media
from audiencekit.cli.numbers import typed_number
from audiencekit.cli.options import Intervals, Output, Reading, Seed, deliver, names, share
from audiencekit.cli.panels import LogOptions, PanelOptions, lone_source
from audiencekit.cli.scenarios import ScenarioOptions
from audiencekit.errors import InputError
from audiencekit.reach.present.tables import TABLES

if TYPE_CHECKING:
    from audiencekit.reach.adjust.official import Official
    from audiencekit.reach.paper.deir_options import DeirOptions
    from audiencekit.report.result import Result

    TableName = str
else:
    TableName = Literal[tuple(TABLES)]


@Parameter(name="*", group="Estimate")
@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    method: Literal["bayes", "deir", "panel_only", "fusion", "odds_ratio_fusion"] = "bayes"
    """The estimator. All but bayes are the paper's, for two media."""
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
    reach: list[str] | None = None
    """Official reach to match, by medium: tv=68%,youtube=0.21."""
    impressions: list[str] | None = None
    """Impressions delivered to people in the census population, to match, by medium: youtube=41e6."""
    grps: list[str] | None = None
    """Official GRPs to match, by medium: tv=420."""
    official_target: list[str] | None = None
    """Whom a medium's official figures count, if not everyone: "tv=women 25-54: gender=female, age=25-54"."""
    spend: list[str] | None = None
    """What each medium cost: tv=9e6,youtube=600000."""
    tv_reach: str | None = None
    """The official TV reach to match, as 0.68 or 68%."""
    tv_spend: float | None = None
    """What TV cost."""
    online_spend: float | None = None
    """What online cost."""
    figures: Path | None = None
    """For many campaigns, a table with campaign and any medium's figures, in columns such as tv_reach and tv_spend."""

    def official(self) -> "Official":
        from audiencekit.reach.adjust.official import Official

        reach = by_medium("--reach", self.reach, share, tv=share("--tv-reach", self.tv_reach))
        spend = by_medium("--spend", self.spend, typed_number, tv=self.tv_spend, online=self.online_spend)
        impressions = by_medium("--impressions", self.impressions, typed_number)
        grps = by_medium("--grps", self.grps, typed_number)
        targets = {name.strip(): rest for name, _, rest in (text.partition("=") for text in self.official_target or ())}
        if not all("=" in target for target in targets.values()):
            raise InputError(
                '--official-target takes a medium and then its target, as in "tv=gender=female, age=25-54".'
            )
        return Official.of(reach=reach, spend=spend, impressions=impressions, grps=grps, target=targets)


@Parameter(name="*", group="Norms")
@dataclass(frozen=True, kw_only=True)
class NormsOptions:
    norms: Path | None = None
    """What past campaigns on the same panels taught, as the priors and the yardstick of these."""
    category: str | None = None
    """The campaign's category in the norms. For many campaigns, --figures may have a column of them."""
    names: Annotated[bool, Parameter(negative="--no-names")] = True
    """Keep the campaigns' names in the norms that --output FILE.json makes from them."""

    def saved(self, result: "Result", output: Path | None) -> "Result":
        """The run's norms, if the output is their kind of file."""
        if not self.are_made(output):
            return result
        from audiencekit.reach.norms.learning import TOO_FEW
        from audiencekit.reach.results.campaign_reach import CampaignReach

        if not isinstance(result, CampaignReach):
            raise InputError(TOO_FEW)
        return result.norms(names=self.names)

    def are_made(self, output: Path | None) -> bool:
        return output is not None and output.suffix.lower() == ".json"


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
    panel: Annotated[Path, Parameter(help="The single-source panel: demographics and every medium.")],
    sources: Annotated[
        list[Path] | None,
        Parameter(alias="--online-panel", help="Larger panels, each with demographics and some of the media."),
    ] = None,
    *,
    media: Annotated[
        list[str] | None,
        Parameter(
            help="Columns or log values, each adding to those before it: tv,youtube,meta. To name or merge them, "
            "tv,online=youtube+meta. Without it the media are --tv and --online.",
            group="Panels",
        ),
    ] = None,
    panels: PanelOptions,
    logs: LogOptions = LogOptions(),
    campaigns: CampaignOptions = CampaignOptions(),
    scenarios: ScenarioOptions = ScenarioOptions(),
    method: MethodOptions = MethodOptions(),
    norms: NormsOptions = NormsOptions(),
    intervals: Intervals = True,
    seed: Seed = 0,
    view: ViewOptions = ViewOptions(),
    output: Output = None,
    look: LookOptions = LookOptions(),
    reading: Reading = Reading(),
) -> None:
    """Who each medium of a campaign reached, and what it added to the others."""
    from audiencekit.reach.fitting import Settings
    from audiencekit.reach.inputs.many_media import read_media
    from audiencekit.reach.inputs.two_media import read_two_media
    from audiencekit.reach.results.media_reach import MediaReach
    from audiencekit.reach.results.reach_fit import ReachFit
    from audiencekit.reach.running import check_media, one_or_many
    from audiencekit.report.view import View

    shown = View.checked(
        [names([breakdown]) for breakdown in view.by or ()],
        view.target,
        view.table,
        compare=view.compare,
        difference=view.difference,
        up_to=view.up_to,
        look=look.chosen(),
    )
    if not norms.names and not norms.are_made(output):
        raise InputError("--no-names applies only when norms are made. Add --output norms.json, or leave it out.")
    settings = Settings.of(method.chosen(), intervals and not norms.are_made(output), seed, norms.norms, norms.category)
    settings = settings if norms.are_made(output) else settings.for_use()
    options = panels.options(reading, logs)
    first, further = logs.sources(panel, sources or [], reading)
    figures, official = reading.source(campaigns.figures), campaigns.official()
    result: Result
    if media:
        if panels.tv or panels.online:
            raise InputError("Give either --media, or --tv and --online.")
        check_media(named := named_media(media), settings, official)
        read = read_media(first, further, options, named, campaigns.campaign)
        result = one_or_many(MediaReach, read, settings, figures, official)
    else:
        read = read_two_media(first, lone_source(further), options, *panels.media(), campaigns.campaign)
        result = one_or_many(ReachFit, read, settings, figures, official)
    reading.require_used(result.record)
    deliver(norms.saved(scenarios.added_to(result, view.table), output), output, view=shown)
