"""Whether a column counts people or thousands of them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Units = Literal["people", "thousands", "millions"]
PEOPLE_IN: dict[str, int] = {"people": 1, "thousands": 1000, "millions": 1_000_000}
SMALLEST_PLAIN_POPULATION = 1_000_000  # a smaller one may be a country's, in thousands

_ZEROS = (
    r"(?<![\d.,])(?:['’]?{0}'?s?|(?<=[(\[x×*])\s?1[,. ]?{0}s?|(?:(?<=[ie]n )|units?\W+)1[,. ]?{0}s?|1,?{0}s"
    r"|(?:^|(?<=\n))1[,. ]?{0} (?:persons|people))(?![,.]?\d)"
)
_WORD = (
    r"(?<![a-z])(?<!\d )(?<!\d)(?<!per )(?<![$£€] )(?:{0}s|(?:{0}|{1})(?=\s*(?:$|[)\]]|persons|people|adults|readers)))"
)
_SAYS = {
    "millions": _ZEROS.format("000[,. ]?000") + "|" + _WORD.format("million", r"mio\.?|mn|(?<=[(\[])m"),
    "thousands": _ZEROS.format("000") + "|" + _WORD.format("thousand", r"tsd\.?|tausend|milliers|ths|(?<=[(\[_])k"),
}
# These speak of thousands, and do not say that the figures are in them.
_NO_STATEMENT = re.compile(
    r"\b(?:nearest|not in|rounded (?:\w+ )?to|multiples? of)\W+(?:whole |one |ten |hundred )?"
    r"(?:thousands?|millions?|[\d,. ]*000s?)",
    re.I,
)
_GROUPED = re.compile(r"(?<![\w.,])(\d{1,3})[^\S\n]000\b|(\d)['’]000\b")  # 2 000 and 2'000, as in a base
_SUFFIX = re.compile(
    rf"[\s_,(\[x×*]*(?:in[ _])?(?:{'|'.join(_SAYS.values())}|(?<=[(\[])(?:people|persons))[)\]]?$", re.I
)


def units_named(texts: Iterable[str]) -> str | None:
    """The units in the first text that names any, as "Adults ('000s)" does."""
    texts = (_NO_STATEMENT.sub("~", _GROUPED.sub(r"\1\2,000", text)) for text in texts)
    return next((units for text in texts for units, says in _SAYS.items() if re.search(says, text, re.I)), None)


@lru_cache(maxsize=4096)
def without_unit(heading: str) -> str:
    return _SUFFIX.sub("", heading.strip())
