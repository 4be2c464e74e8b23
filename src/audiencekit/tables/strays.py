"""Two names that are probably one, mistyped."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from audiencekit.tables.values.spelling import level_key

_RARE = 0.1  # of the rows that the other spelling has
_SHORTEST_TYPO = 5  # letters; "beer" and "bear" are two words


def _bare(name: str) -> str:
    """Without accents and punctuation, except where that carries a meaning, as in 1-2, 65+ and <18."""
    letters = unicodedata.normalize("NFKD", level_key(name))
    return "".join(re.findall(r"[^\W_]|[+<>≤≥]|(?<=\d)[-_.,/ ](?=\d)|^-(?=\d)", letters))


def stray_spellings(rows: Mapping[str, float], doubted: Collection[str] = ()) -> dict[str, str]:
    """Each name that looks like a slip for a commoner one, and that one. `rows` says how often each name occurs.

    Accents and punctuation alone always make a slip. One letter more, less, changed or moved does so only for a name
    that is rare beside the other, or that the caller has reason to doubt, since Vogue and Rogue may both be meant.
    """
    strays: dict[str, str] = {}
    exact: dict[str, str] = {}
    near: dict[str, str] = {}
    for name in sorted(rows, key=lambda name: (name in doubted, -rows[name], name)):
        bare = _bare(name)
        if bare and level_key(meant := exact.setdefault(bare, name)) != level_key(name):
            strays[name] = meant
        # A letter that stands alone, as in "Spring B", tells names apart just as a digit does.
        marks = " ".join(re.findall(r"\d+|(?<![^\W_])[^\W\d_]{1,2}(?![^\W_])|[+<>]", name.casefold()))
        if sum(map(str.isalpha, bare)) >= _SHORTEST_TYPO:
            for form in (bare, *(bare[:place] + bare[place + 1 :] for place in range(len(bare)))):
                meant = near.setdefault(f"{form} {marks}", name)
                suspect = rows[name] <= _RARE * rows[meant] or (name in doubted and meant not in doubted)
                if suspect and level_key(meant) != level_key(name):
                    strays.setdefault(name, meant)
    return strays
