"""Labels that differ in more than spelling, and mean the same."""

from functools import lru_cache

from audiencekit.tables.values.spelling import level_key

_MEANINGS = {
    **dict.fromkeys(("f", "females", "woman", "women"), "female"),
    **dict.fromkeys(("m", "males", "man", "men"), "male"),
}


@lru_cache(maxsize=4096)
def meaning_key(label: str) -> str:
    """What "Women", "Females" and "F" share."""
    return _MEANINGS.get(key := level_key(label), key)
