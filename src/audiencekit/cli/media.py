"""Options that name media, or give a figure for each."""

import re
from collections.abc import Callable

from audiencekit.errors import InputError


def named_media(values: list[str]) -> dict[str, list[str]]:
    """From tv,online=youtube+meta. Only after = does + merge, and not where it ends a name such as Disney+."""
    media: dict[str, list[str]] = {}
    for text in (text for value in values for text in value.split(",") if text.strip()):
        name, mark, merged = (part.strip() for part in text.partition("="))
        if name in media:
            raise InputError(f'--media has "{name}" twice. Name each medium once.')
        parts = re.split(r"\|" if "|" in merged else r"\+(?!\s*(?:\+|$))", merged) if mark else [name]
        media[name] = [part.strip() for part in parts if part.strip()]
    return media


def by_medium(
    option: str, values: list[str] | None, read: Callable[[str, str], float | None], **given: float | None
) -> dict[str, float]:
    """From tv=9,000,000,meta=4e5, beside those `given` by options of their own."""
    figures = {medium: figure for medium, figure in given.items() if figure is not None}
    # A comma starts another only if a name and = follow, since numbers can hold commas.
    for text in (text for value in values or () for text in re.split(r",(?=[^,=]+=)", value)):
        medium, _, typed = (part.strip() for part in text.rpartition("="))
        if not medium or (figure := read(f"{option} {medium}", typed)) is None:
            raise InputError(f'{option} is "{text}". Write each medium and its figure, as in tv={typed or 1}.')
        if medium in figures:
            raise InputError(f'{option} is given twice for "{medium}". Give it once.')
        figures[medium] = figure
    return figures
