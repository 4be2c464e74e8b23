"""How a campaign's biases and dependences stand against its norms, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from audiencekit.errors import listed
from audiencekit.reach.bayes.assumptions import Assumption, agreement, independence
from audiencekit.reach.bayes.model import Model
from audiencekit.stats.arrays import NORMAL_95
from audiencekit.stats.joint.experience import Standing

UNUSUAL = 0.01  # the chance of so wide a gap, below which it is worth a look
FEWEST_TOGETHER, DRIFTED = 3, 3.0  # campaigns, and the standard errors by which their mean gap shows a change


def standings(model: Model) -> Iterator[tuple[Assumption, Standing]]:
    """Those that had norms, in the order of the other checks."""
    data, found = model.data, dict(zip((*model.biases, *model.pairs), model.joint.standings, strict=True))
    for place, source in enumerate(data.sources):
        for medium in source.media:
            if standing := found.get((place, medium)):
                yield agreement(data, source.name, medium), standing
    for place, first in enumerate(data.media):
        for second in data.media[place + 1 :]:
            if standing := found[frozenset((first, second))]:
                yield independence(data, first, second), standing


def graded(model: Model, subject: str, standing: Standing) -> tuple[str, str]:
    """A grade and a verdict. Only a failure means that norms were set aside."""
    subject = subject[0].upper() + subject[1:]
    if standing.escape > 0.5:
        return "fail", f"{subject} contradicts the norms, so the estimate escaped them and rests on this campaign."
    if standing.escaped_factors:
        names = listed(model.data.cells.demographics[place].name for place in standing.escaped_factors)
        return "fail", f"{subject} contradicts the norms' pattern by {names}, so the estimate escaped that pattern."
    if standing.surprise < UNUSUAL:
        return "review", f"{subject} is unusual for the norms, so they counted for less."
    return "pass", f"{subject} is in line with the norms, which the estimate used."


def against_norms(model: Model | None) -> pl.DataFrame:
    rows = (
        [
            (
                assumption.measure,
                *np.exp(standing.gap + NORMAL_95 * standing.gap_error * np.array([0, -1, 1])),
                standing.escape,
                *graded(model, assumption.subject, standing),
            )
            for assumption, standing in standings(model)
        ]
        if model
        else []
    )
    figures = dict.fromkeys(("ratio", "ratio_low", "ratio_high", "escape"), pl.Float64)
    return pl.DataFrame(rows, {"measure": pl.String, **figures, "grade": pl.String, "verdict": pl.String}, orient="row")


def escapes(model: Model) -> tuple[str, ...]:
    verdicts = (graded(model, assumption.subject, standing) for assumption, standing in standings(model))
    return tuple(verdict for grade, verdict in verdicts if grade == "fail")


def drifts(models: Iterable[Model]) -> Iterator[str]:
    """Changes that are too small for one campaign to show, but that many show together."""
    found = defaultdict(list)
    for assumption, standing in (each for model in models for each in standings(model)):
        found[assumption.subject].append((standing.gap, standing.gap_error**2, standing.common_error))
    for subject, rows in found.items():
        gap, variance, common = np.array(rows).T
        weight = 1 / variance / (1 / variance).sum()
        error = np.sqrt(weight**2 @ variance + (weight @ common) ** 2)
        if len(rows) >= FEWEST_TOGETHER and abs(weight @ gap) > DRIFTED * error:
            yield (
                f"Over these {len(rows)} campaigns, {subject} has moved from the norms: its ratio is "
                f"{np.exp(weight @ gap):.2f} times theirs. Estimates that did not escape them may be biased. If a "
                "supplier or the mix of sites has changed, make the norms again from recent campaigns."
            )
