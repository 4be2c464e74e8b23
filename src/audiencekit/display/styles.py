"""How numbers, dates and users' text are written out."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

ENDS = ("_low", "_high")  # of an interval's columns
# Control characters, and the marks that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


class Style(Enum):
    TEXT = auto()
    NOTE = auto()  # long or repeated text, which a terminal sets as a footnote
    FLAG = auto()  # a note that calls for care
    GRADE = auto()
    CODE = auto()  # text for machines, which is not worth a taller row
    DATE = auto()
    STEP = auto()  # a whole number that says which row it is
    SHARE = auto()
    POINTS = auto()  # a difference between shares
    PEOPLE = auto()  # an estimate, shown to three significant figures
    WHOLE = auto()
    CHANGE = auto()
    TENTHS = auto()
    HUNDREDTHS = auto()
    MONEY = auto()
    P_VALUE = auto()
    NUMBER = auto()  # on no known scale

    @property
    def is_text(self) -> bool:
        return self in (Style.TEXT, Style.NOTE, Style.FLAG, Style.GRADE, Style.CODE)

    @property
    def is_label(self) -> bool:
        """Whether a column at the left of a table says which row it is."""
        return self in (Style.TEXT, Style.DATE, Style.STEP)


def figure_name(name: str) -> str:
    """The figure that a column holds, or whose interval it ends."""
    return name.removesuffix("_low").removesuffix("_high")


def style_of(values: "pl.Series", wanted: Style) -> Style:
    """The wanted style, as far as the column's type allows."""
    if values.dtype.is_integer():
        return wanted if wanted is Style.STEP else Style.WHOLE
    if values.dtype.is_numeric():
        return Style.NUMBER if wanted.is_text else wanted
    return Style.DATE if values.dtype.is_temporal() else wanted if wanted.is_text else Style.TEXT


def printable(text: object) -> str:
    """Text as typed, with each character that would act on a terminal or a page spelt out as its escape."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def share_decimals(shares: Iterable[float | None]) -> int:
    """Decimals of a percentage that give two significant figures to all but the smallest quarter of these."""
    sizes = sorted(abs(share) for share in shares if share)
    small = sizes[(len(sizes) - 1) // 4] if sizes else 1
    return 1 if small >= 0.01 else 2 if small >= 0.001 else 3


def significant(value: float, figures: int) -> float:
    return round(value, figures - 1 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else value


def in_words(amount: float, figures: int = 2) -> str:
    """Such as "8.9 million", "750,000" or, for a spend that was given in millions, "3.1"."""
    rounded = significant(amount, figures)
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if rounded >= size:
            return f"{rounded / size:,.{max(figures - len(str(int(rounded / size))), 0)}f} {word}"
    return f"{rounded:,g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def day(date: Any) -> str:
    return f"{date.day} {date:%b %Y}"


def writer(style: Style, column: Sequence[Any]) -> Callable[[Any], str]:
    """The function that writes each value of one column, all to the same precision."""
    if style.is_text or style is Style.DATE:
        return day if style is Style.DATE else _text
    sizes = [abs(value) for value in column if value and math.isfinite(value)] or [1]
    if style in (Style.SHARE, Style.MONEY):
        # What an optimiser leaves of a zero is no reason for more decimals.
        least = 1e-6 * max(sizes)
        sizes = [size for size in sizes if size > least]
    match style:
        case Style.SHARE:
            return f"{{:z.{share_decimals(sizes)}%}}".format
        case Style.POINTS:
            decimals = share_decimals([max(min(sizes), 0.001)])
            return lambda value: _signed(100 * value, decimals)
        case Style.PEOPLE if min(sizes) >= 1e5 and max(sizes) >= 1e6:
            return _millions
        case Style.MONEY:
            return ("{:,.2f}" if min(sizes) < 1000 else "{:,.0f}").format
        case Style.NUMBER:
            return f"{{:z,.{min(max(3 - math.floor(math.log10(min(sizes))), 0), 6)}f}}".format
    return _WRITERS[style]


def _text(value: object) -> str:
    return "yes" if value is True else "no" if value is False else printable(value)


def _signed(value: float, decimals: int) -> str:
    return f"{value:+,.{decimals}f}" if round(value, decimals) else f"{0:.{decimals}f}"


def _millions(people: float) -> str:
    return f"{people / 1e6:z,.{2 if abs(people) < 9.995e6 else 1 if abs(people) < 99.95e6 else 0}f}m"


_WRITERS: dict[Style, Callable[[Any], str]] = {
    Style.PEOPLE: lambda value: f"{significant(value, 3):z,.0f}",
    Style.STEP: "{:z,.0f}".format,
    Style.WHOLE: "{:z,.0f}".format,
    Style.CHANGE: lambda value: _signed(value, 1),
    Style.TENTHS: "{:z,.1f}".format,
    Style.HUNDREDTHS: "{:z,.2f}".format,
    Style.P_VALUE: lambda value: "<0.001" if value < 0.0009995 else f"{value:.3f}",
}
