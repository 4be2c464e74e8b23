"""Yes and no, as surveys and spreadsheets spell them."""

import re

from audiencekit.tables.spelling import tidy

_YES = "yes|y|true|t|ja|oui|si|sí|sim|wahr|vrai|exposed|reached|seen|read|selected|checked|mentioned"
_NO = f"no|n|false|f|nein|nee|non|não|falsch|faux|never|unexposed|unchecked|not (?:{_YES})"
_UNANSWERED = re.compile(
    r"don.?t know|do not know|dk|not sure|unsure|refus\w*|declined|no (answer|response|data)|missing|skipped"
    r"|not (asked|shown|answered|applicable|measured)|prefer not.*"
)


def yes_or_no(text: str) -> float | None:
    """1 for "Yes" or "Yes, saw it", 0 for "No", and None for anything else."""
    answer = re.split(r"\s*[,:(]|\s+[-–]\s", tidy(text).casefold().replace("_", " "), maxsplit=1)[0]
    return 1.0 if re.fullmatch(_YES, answer) else 0.0 if re.fullmatch(_NO, answer) else None


def is_unanswered(label: str) -> bool:
    """Whether a value label says that there is no answer, though its code was not declared missing."""
    return all(_UNANSWERED.fullmatch(part.strip()) for part in tidy(label).casefold().split("/"))
