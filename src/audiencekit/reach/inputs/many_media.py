"""The option `media`, with any number of further sources."""

from collections.abc import Mapping, Sequence, Set
from typing import TypeAlias

from audiencekit.errors import InputError
from audiencekit.reach.inputs.panels import Panels, read_panels
from audiencekit.reach.inputs.request import Media, Names, PanelOptions, Request
from audiencekit.reach.inputs.shapes import Counted, Logged, PanelLike, SourceLike, several
from audiencekit.tables.files import as_source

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
    if isinstance(media, Set):
        raise InputError("media is a set, which has no order. Give a list, since each medium adds to those before it.")
    request = Request.checked(Media.named(media), campaigns, many, **options)
    further = [] if sources is None else several(sources)
    if _identity(panel) in map(_identity, further):
        raise InputError("The panel is also given as a further source, which would count its people twice.")
    return read_panels(panel, {f"source {place}": each for place, each in enumerate(further, 1)}, request)


def _identity(source: SourceLike) -> object:
    if isinstance(source, Counted):
        return source
    table = as_source(source.roster if isinstance(source, Logged) else source)
    return table.path or id(table.data), table.sheet
