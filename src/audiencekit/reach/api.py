"""The ways in: one campaign in any media, one in TV and online, or many on the same panels."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack, overload

from audiencekit.errors import InputError
from audiencekit.reach.adjust.official import Official
from audiencekit.reach.fitting import Settings
from audiencekit.reach.inputs.many_media import MediaLike, Sources, read_media
from audiencekit.reach.inputs.request import Names, PanelOptions
from audiencekit.reach.inputs.shapes import PanelLike, SourceLike, several
from audiencekit.reach.inputs.two_media import read_two_media
from audiencekit.reach.methods import MethodLike
from audiencekit.reach.model.targets import Target
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.media_reach import MediaReach
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.reach.running import check_media, fit_each
from audiencekit.tables import TableLike

if TYPE_CHECKING:
    from audiencekit.reach.norms.norms import NormsLike


def media_reach(
    panel: PanelLike,
    sources: Sources = None,
    *,
    media: MediaLike,
    campaign: str | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    norms: "NormsLike | None" = None,
    category: str | None = None,
    reach: Mapping[str, float] | None = None,
    impressions: Mapping[str, float] | None = None,
    grps: Mapping[str, float] | None = None,
    official_target: Mapping[str, Target] | None = None,
    spend: Mapping[str, float] | None = None,
    **options: Unpack[PanelOptions],
) -> MediaReach:
    """Estimate each medium's reach, what it adds to the others, and their net reach.

    `demographics`, which is required, and the other arguments are those of `incremental_reach`.

    Args:
        panel: The single-source panel, which measures every medium.
        sources: Further panels, logs or counts. Each measures the media that it has columns or log rows for.
        media: Columns, or values of a log's `medium`, in the order in which each adds to those before it.
            A mapping names them or merges several: {"tv": "tv", "online": ["youtube", "meta"]}.
        method: The paper's methods take two media, and one further source of the second.
        reach: Any medium's official reach, as a share, for the estimate to match.
        impressions: Any medium's delivered impressions, to people in the census population.
        grps: The same, per 100 of those people.
        official_target: For any medium, the target that its official figures count, if it is not everyone.
        spend: What any medium cost, for `cost()`.

    Example:
        >>> import audiencekit as ak
        >>> media = {"tv": "tv_chrome", "online": "online_chrome"}
        >>> fit = ak.media_reach("panel.csv", ["online.csv"], media=media, demographics="age")
        >>> fit.table()["medium"].to_list()
        ['tv', 'online']
    """
    settings = Settings.of(method, intervals, seed, norms, category).for_use()
    official = Official.of(reach=reach, spend=spend, impressions=impressions, grps=grps, target=official_target)
    check_media(media, settings, official)
    panels = read_media(panel, sources, options, media, campaign, many=False)
    return MediaReach.of(panels.campaign(panels.campaigns[0]), settings, official)


def incremental_reach(
    panel: PanelLike,
    online_panel: SourceLike | None = None,
    *,
    tv: Names = "tv",
    online: Names = "online",
    campaign: str | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    norms: "NormsLike | None" = None,
    category: str | None = None,
    tv_reach: float | None = None,
    tv_spend: float | None = None,
    online_spend: float | None = None,
    impressions: Mapping[str, float] | None = None,
    grps: Mapping[str, float] | None = None,
    official_target: Mapping[str, Target] | None = None,
    **options: Unpack[PanelOptions],
) -> ReachFit:
    """Estimate who an online campaign reached that TV did not. It is `media_reach` for two media.

    Args:
        panel: The single-source panel, with demographics and both exposures.
        online_panel: The larger source, with demographics and online exposure.
        tv: The column of TV exposure, as yes/no or counts. With a log, one or several values of its `medium`.
        online: The same for online exposure.
        demographics: The columns that describe a person. Required.
        ordered: The demographics whose levels have an order, or a mapping from each to its levels, lowest first.
        census: Demographics and `population`, or `Margins`. Without it the population is the panel's own mix.
        weight: The column of weights, on any scale. One called "weight" is used unless this is False.
        household: The column of households' IDs. One called "household" is used unless this is False.
        window: The first and last day of the logs to use. Either may be None.
        bands: The bands that every file is converted to, such as {"age": ["18-34", "35+"]}. Others do not count.
        recode: What labels mean in every file, such as {"gender": {"1": "male", "2": "female", "9": None}}.
        census_rows: The rows of the census to use, such as {"year": 2025, "area": ["Wales", "Scotland"]}.
        unsampled: Levels of the census that the panel lacks by design, whose reach the model is to guess.
        campaign: Which campaign of a log to use. With columns, the name that a report shows.
        method: The estimator's name, or `DeirOptions` for a variant of DEIR.
        intervals: Whether to give 95% intervals.
        seed: Fixes the random draws.
        norms: What past campaigns taught, from `campaign_reach(...).norms()` or its file: priors, and a yardstick.
        category: The campaign's, where the norms are kept apart by category.
        tv_reach: The official TV reach, as a share, for the estimate to match.
        tv_spend: What TV cost, for `cost()`.
        online_spend: What online cost.
        impressions: Those delivered to people in the census population, by "tv" or "online", for the estimate to match.
        grps: The same, per 100 of those people.
        official_target: For "tv" or "online", the target that its official figures count, if it is not everyone.

    Example:
        >>> import audiencekit as ak
        >>> columns = {"tv": "tv_chrome", "online": "online_chrome", "demographics": ["age", "gender"]}
        >>> fit = ak.incremental_reach("panel.csv", "online.csv", census="census.csv", **columns)
        >>> fit.table(by="gender")["gender"].to_list()
        ['female', 'male']
    """
    settings = Settings.of(method, intervals, seed, norms, category).for_use()
    official = Official.of(
        reach={"tv": tv_reach},
        spend={"tv": tv_spend, "online": online_spend},
        impressions=impressions,
        grps=grps,
        target=official_target,
    )
    panels = read_two_media(panel, online_panel, options, tv, online, campaign, many=False)
    return ReachFit.of(panels.campaign(panels.campaigns[0]), settings, official)


@overload
def campaign_reach(
    panel: PanelLike, online_panel: Sources = None, *, media: MediaLike, **options: Any
) -> CampaignReach[MediaReach]: ...
@overload
def campaign_reach(
    panel: PanelLike, online_panel: SourceLike | None = None, *, media: None = None, **options: Any
) -> CampaignReach[ReachFit]: ...
def campaign_reach(  # type: ignore[misc]  # the overloads leave the options to this signature
    panel: PanelLike,
    online_panel: Sources = None,
    *,
    tv: Names = "tv",
    online: Names = "online",
    media: MediaLike | None = None,
    sources: Sources = None,
    campaigns: Names | None = None,
    method: MethodLike = "bayes",
    intervals: bool = True,
    seed: int = 0,
    norms: "NormsLike | None" = None,
    category: str | None = None,
    figures: TableLike | None = None,
    **options: Unpack[PanelOptions],
) -> CampaignReach[Any]:
    """Estimate many campaigns from one reading of the panels.

    Each gets what `incremental_reach` would give it or, with `media`, what `media_reach` would. The other arguments
    are theirs.

    Args:
        tv: A column for each campaign, one for them all, or a pattern such as "tv_*". With a log, its medium.
        online: A column for each campaign, or a pattern such as "online_*". With a log, its medium.
        media: In place of those two, any media, as patterns such as "youtube_*" or as values of a log.
        sources: With `media`, the further sources. They may also come second, in place of the online panel.
        campaigns: The ones to run. By default, all.
        figures: A table with `campaign`, and any medium's official figures and spend, as in `tv_reach` and `tv_spend`.
            A column `category` keeps norms apart.

    Example:
        >>> import audiencekit as ak
        >>> fits = ak.campaign_reach("panel.csv", "online.csv", tv="tv_*", online="online_*", demographics="age")
        >>> list(fits)
        ['soap1', 'soap2', 'soap3', 'beer', 'salt', 'chrome']
    """
    settings = Settings.of(method, intervals, seed, norms, category)
    further = [source for given in (online_panel, sources) if given is not None for source in several(given)]
    if media is not None:
        if (tv, online) != ("tv", "online"):
            raise InputError("Give either media, or tv and online.")
        check_media(media, settings, Official())
        return fit_each(MediaReach, read_media(panel, further, options, media, campaigns), settings, figures)
    if len(further) > 1:
        raise InputError('Several further sources need media, such as media=["tv_*", "online_*"].')
    panels = read_two_media(panel, next(iter(further), None), options, tv, online, campaigns)
    return fit_each(ReachFit, panels, settings, figures)
