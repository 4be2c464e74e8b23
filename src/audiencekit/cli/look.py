"""The options that dress a report."""

from dataclasses import dataclass
from pathlib import Path

from cyclopts import Parameter

from audiencekit.display.look import Look


@Parameter(name="*", group="Look of a report ([look] in an option file)")
@dataclass(frozen=True, kw_only=True)
class LookOptions:
    title: str = ""
    """In place of the report's own."""
    client: str = ""
    """Whom the report is prepared for."""
    logo: Path | None = None
    """A PNG or JPEG file."""
    accent: str = Look.accent
    """The colour of banners and headings."""
    currency_symbol: str = ""
    """Written before amounts of money."""
    template: Path | None = None
    """The .pptx or .potx file that a deck is built on."""

    def chosen(self) -> Look:
        return Look(**vars(self))
