"""Yes and no, as surveys and spreadsheets spell and code them."""

import re

import numpy as np
from numpy.typing import NDArray

from audiencekit.errors import listed
from audiencekit.tables.values.spelling import tidy

_YES = "yes|y|true|t|ja|oui|si|sí|sim|wahr|vrai|exposed|reached|seen|read|selected|checked|mentioned"
_NO = f"no|n|false|f|nein|nee|non|não|falsch|faux|never|unexposed|unchecked|not (?:{_YES})"
_UNANSWERED = re.compile(
    r"don.?t know|do not know|dk|not sure|unsure|refus\w*|declined|no (answer|response|data)|missing|skipped"
    r"|not (asked|shown|answered|applicable|measured)|prefer not.*"
)
_NO_ANSWER = (7, 8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9997, 9998, 9999, 99999)
_LONGEST_SCALE = 10


def yes_or_no(text: str) -> float | None:
    """1 for "Yes" or "Yes, saw it", 0 for "No", and None for anything else."""
    answer = re.split(r"\s*[,:(]|\s+[-–]\s", tidy(text).casefold().replace("_", " "), maxsplit=1)[0]
    return 1.0 if re.fullmatch(_YES, answer) else 0.0 if re.fullmatch(_NO, answer) else None


def is_unanswered(label: str) -> bool:
    """Whether a value label says that there is no answer, though its code was not declared missing."""
    return all(_UNANSWERED.fullmatch(part.strip()) for part in tidy(label).casefold().split("/"))


def suspected_code(counts: NDArray[np.float64], column: str) -> tuple[float, str] | None:
    """A value among supposed counts that is more likely an answer's code, and why."""
    if not (counts > 1).any():
        return None
    named_as_count = bool(re.search(r"(?i)count$|impressions|frequency", column))
    rows = np.bincount(counts[counts <= _NO_ANSWER[-1]].astype(np.int64))
    rows_of = {int(value): int(rows[value]) for value in rows.nonzero()[0]}
    plain = [value for value in rows_of if value not in _NO_ANSWER]
    most = max(plain, default=0)
    # Where there are blanks, they may be the zeros of true counts, which the caller asks about.
    longest = 2 if np.isnan(counts).any() else _LONGEST_SCALE
    if not named_as_count and 0 not in rows_of and most <= longest and len(rows_of) > 1:
        shown = f"{listed(list(rows_of)[:-1])} and {max(rows_of)}"
        return list(rows_of)[1], (
            f"The column has {shown} but no 0, which looks like codes for yes and no. Recode them as 1 and 0, "
            'or if they are counts end the heading in "count".'
        )
    for code in (value for value in rows_of if value in _NO_ANSWER):
        # Counts thin out gradually. A code stands far above them all, or is commoner than all the counts near it.
        near = sum(rows_of[value] for value in plain if value > code / 2)
        if code > _LONGEST_SCALE:
            is_code = rows_of[code] >= 5 * near + 2 or (code > 10 * most and not named_as_count)
            if most > code:  # so the heap is no ceiling, at which larger counts were cut off
                beside = (rows_of[value] for value in plain if abs(value - code) <= code / 10)
                is_code |= rows_of[code] >= 5 * max(beside, default=0) + 10
        else:
            is_code = not named_as_count and most <= 2 and rows_of[code] >= (2 if most <= 1 else 5)
        if is_code:
            return code, "Among the other values it looks like a code for no answer. Leave those cells blank."
    return None
