"""The agency's own look for its reports."""

import io
import re
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from audiencekit.display.charts import INK
from audiencekit.errors import InputError

MOST_LOGO_BYTES = 5_000_000


class Logo(NamedTuple):
    content: bytes
    kind: str  # its media type
    width: int
    height: int

    def within(self, width: float, height: float) -> tuple[float, float]:
        """The largest size that fits, in the same units."""
        scale = min(width / self.width, height / self.height)
        return scale * self.width, scale * self.height


@dataclass(frozen=True, kw_only=True)
class Look:
    """How pages, workbooks and slides are dressed. No figure depends on it.

    Args:
        title: In place of the report's own, such as "Spring campaign review".
        client: Whom it is prepared for.
        logo: A PNG or JPEG file.
        accent: The colour of banners and headings, as "#C8102E". Charts keep theirs, which suit colour-blind readers.
        currency_symbol: Written before amounts of money, such as "£" or "CHF".
        template: A .pptx or .potx file, whose layouts, fonts and colours a deck takes. Its slides are left out.

    Example:
        >>> fit = ak.incremental_reach("panel.csv", tv="tv_chrome", online="online_chrome", demographics="age")
        >>> ak.save(fit, "deck.pptx", look=ak.Look(client="Synthetic Drinks", accent="#7A1F5C", currency_symbol="£"))
    """

    title: str = ""
    client: str = ""
    logo: str | PathLike[str] | None = None
    accent: str = "#12304A"
    currency_symbol: str = ""
    template: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if not (found := re.fullmatch(r"#?((?:[0-9A-F]{3}){1,2})", str(self.accent).strip().upper())):
            raise InputError(f'accent is "{self.accent}". Give a colour in hexadecimal, such as "#C8102E".')
        object.__setattr__(self, "accent", "#" + "".join(digit * (6 // len(found[1])) for digit in found[1]))
        if len(self.currency_symbol) > 5:
            raise InputError(f'currency_symbol is "{self.currency_symbol}". Give up to five letters, as "£" or "CHF".')
        for name, file in self.files.items():
            if not file.is_file():
                raise InputError(f"The {name} {file} is not there. Check the path.")
        _ = self.picture  # so that a bad one is refused before the work starts

    @property
    def files(self) -> dict[str, Path]:
        given = {"logo": self.logo, "template": self.template}
        return {name: Path(file).expanduser() for name, file in given.items() if file is not None}

    @cached_property
    def picture(self) -> Logo | None:
        if (file := self.files.get("logo")) is None:
            return None
        from PIL import Image

        if file.stat().st_size > MOST_LOGO_BYTES:
            raise InputError(f"The logo {file} is over {MOST_LOGO_BYTES // 10**6} MB. Save a smaller one.")
        try:
            with Image.open(io.BytesIO(content := file.read_bytes()), formats=["PNG", "JPEG"]) as image:
                image.load()
                return Logo(content, Image.MIME[str(image.format)], *image.size)
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise InputError(f"The logo {file} cannot be read as a picture. Save it as a PNG or a JPEG.") from None

    @property
    def currency(self) -> str:
        """What stands before an amount. Letters need a space after them."""
        symbol = self.currency_symbol.strip()
        return symbol + "\u00a0" * symbol[-1:].isalpha()

    @property
    def on_accent(self) -> str:
        """The colour of text on the accent."""
        return INK if self._is_pale else "#FFFFFF"

    @property
    def heading(self) -> str:
        """The colour of headings on white."""
        return INK if self._is_pale else self.accent

    @property
    def _is_pale(self) -> bool:
        """Whether its contrast with white is under about 4 to 1."""
        red, green, blue = ((part / 255) ** 2.2 for part in bytes.fromhex(self.accent[1:]))
        return bool(0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.22)
