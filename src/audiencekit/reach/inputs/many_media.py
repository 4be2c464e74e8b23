"""The option `media`, with any number of further sources."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from audiencekit.reach.inputs.panels import Panels, read_panels
from audiencekit.reach.inputs.request import Media, Names, PanelOptions, Request
from audiencekit.reach.inputs.shapes import PanelLike, SourceLike, several

MediaLike: TypeAlias = Names | Mapping[str, Names]
Sources: TypeAlias = SourceLike | Sequence[SourceLike] | None


def read_media(
    panel: PanelLike,
    sources: Sources,
    options: PanelOptions,
    media: MediaLike,
    campaigns: Names | None = None,
    *,
    many: bool = True,
) -> Panels:
    request = Request.checked(Media.named(media), campaigns, many, **options)
    further = [] if sources is None else several(sources)
    return read_panels(panel, {f"source {place}": each for place, each in enumerate(further, 1)}, request)
