"""The options `tv` and `online`, as two media of which a further source measures the second."""

from audiencekit.errors import InputError
from audiencekit.reach.inputs.panels import Panels, read_panels
from audiencekit.reach.inputs.request import Media, Names, PanelOptions, Request
from audiencekit.reach.inputs.shapes import Logged, PanelLike, SourceLike, several


def read_two_media(
    panel: PanelLike,
    online_panel: SourceLike | None,
    options: PanelOptions,
    tv: Names = "tv",
    online: Names = "online",
    campaigns: Names | None = None,
    *,
    many: bool = True,
) -> Panels:
    """A list is a medium's several values in a log. Among columns it has one for each campaign."""
    parts, by_campaign = {"tv": tuple(several(tv)), "online": tuple(several(online))}, {}
    tvs, onlines = parts.values()
    if not isinstance(panel, Logged) and max(len(tvs), len(onlines)) > 1:
        if len(tvs) not in (1, len(onlines)) or "*" in "".join(tvs + onlines):
            raise InputError(
                f"There are {len(tvs)} TV columns for {len(onlines)} online columns. Give one for each, or one for "
                "them all, or one pattern for each medium."
            )
        by_campaign = {name: {"tv": (tvs[k % len(tvs)],), "online": (name,)} for k, name in enumerate(onlines)}
        if len(by_campaign) < len(onlines):
            raise InputError("An online column is listed twice. It names its campaign, so list each one once.")
        if not (many or campaigns):
            raise InputError("tv and online each name one column. For several campaigns, use ak.campaign_reach.")
    request = Request.checked(
        Media(parts, ("online",), {"tv": tv, "online": online}, by_campaign), campaigns, many, **options
    )
    return read_panels(panel, {} if online_panel is None else {"the online panel": online_panel}, request)
