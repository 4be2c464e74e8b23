"""Evidence on the assumptions: that each source agrees with the panel, and that each pair of media is independent.

The figures come from a prior that barely shrinks them, so that borrowing cannot hide a failure.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import polars as pl

from audiencekit.reach.bayes.assumptions import Assumption, agreement, independence, is_tv_and_online, nobody_reached
from audiencekit.reach.bayes.model import Model, blas, fit_model
from audiencekit.reach.bayes.standing import graded, standings
from audiencekit.reach.model.counts import Cells, Counts, ReachData
from audiencekit.reach.model.outcomes import membership
from audiencekit.stats.arrays import NORMAL_95, FloatArray, ratio, sum_by, unique_rows
from audiencekit.stats.joint.design import Block
from audiencekit.stats.joint.tables import logistic
from audiencekit.stats.joint.variation import most_varying

SIGNIFICANCE = 0.01  # for a difference between demographic groups


@dataclass(frozen=True)
class Check:
    check: str
    measure: str
    grade: str
    verdict: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None


def assumption_checks(data: ReachData) -> pl.DataFrame:
    """A row for each medium of each source, then for each pair, graded pass, review or fail from the data alone."""
    return model_checks(fit_model(data, None, None))


def model_checks(model: Model) -> pl.DataFrame:
    with blas().limit(limits=1):
        rows = [*_biases(model), *_dependences(model), *([_like_norms(model)] if model.had_norms else [])]
    figures = dict.fromkeys(("estimate", "low", "high"), pl.Float64)
    schema = {"check": pl.String, "measure": pl.String, **figures, "grade": pl.String, "verdict": pl.String}
    return pl.DataFrame([vars(row) for row in rows], pl.Schema(schema))


def _biases(model: Model) -> Iterator[Check]:
    data, posterior = model.data, model.joint.margins
    if not data.sources and is_tv_and_online(data):
        unused = agreement(data, "", "online")
        yield Check(unused.check, unused.measure, "n/a", "Not applicable: there is no online panel to borrow from.")
    if not data.sources:
        return
    fitted, tests = posterior.under(posterior.mode.variance), most_varying(posterior)
    predictors, in_panel = posterior.predictors(fitted.mean), _reached(data.panel_counts, data.media)
    for place, source in enumerate(data.sources):
        for medium, in_source in _reached(source.counts, source.media).items():
            assumption = agreement(data, source.name, medium)
            if (place, medium) not in model.biases or not in_panel[medium] + in_source:
                yield Check(assumption.check, assumption.measure, "review", nobody_reached(medium))
                continue
            departure = model.biases.index((place, medium))
            columns = [model.media.index(medium), posterior.levels + departure]
            chances = logistic(predictors[:, columns].cumsum(1))  # in the panel, then in the source
            reach = data.cells.population @ chances
            slopes = data.cells.population[:, None] * chances * (1 - chances) / reach
            gradient = np.zeros_like(predictors)
            gradient[:, columns] = slopes @ [[-1, 0], [1, 1]]
            check = _graded(assumption, np.log(reach[1] / reach[0]), posterior.standard_error(fitted, gradient))
            check = _with_variation(check, assumption, data.cells, tests[departure], np.log(chances) @ [-1, 1])
            yield replace(check, verdict=check.verdict + assumption.on_failure) if check.grade == "fail" else check


def _dependences(model: Model) -> Iterator[Check]:
    data, posterior = model.data, model.joint.pairs
    if posterior is None:
        return
    fitted, tests = posterior.under(posterior.mode.variance), most_varying(posterior)
    predictors, reached = posterior.predictors(fitted.mean), _reached(data.panel_counts, data.media)
    mix = data.cells.population / data.cells.population.sum()
    for pair in combinations(data.media, 2):
        assumption = independence(data, *pair)
        if any(reached[medium] in (0, len(data.panel.cell)) for medium in pair):
            verdict = "Too little data to tell: one medium reached every panelist or none."
            yield Check(assumption.check, assumption.measure, "review", verdict)
            continue
        departure = model.pairs.index(frozenset(pair))
        chosen = np.arange(predictors.shape[1]) == posterior.levels + departure
        ratios = predictors @ chosen
        check = _graded(assumption, mix @ ratios, posterior.standard_error(fitted, np.outer(mix, chosen)))
        yield _with_variation(check, assumption, data.cells, tests[departure], ratios)


def _like_norms(model: Model) -> Check:
    """The worst grade of any bias or dependence that had norms, with every verdict that has it."""
    check, measure = "the campaign is like its norms", "each bias and dependence relative to its norm"
    found = [graded(model, assumption.subject, standing) for assumption, standing in standings(model)]
    for worst in ("fail", "review"):
        if verdicts := [verdict for grade, verdict in found if grade == worst]:
            return Check(check, measure, worst, " ".join(verdicts))
    if not found:
        return Check(check, measure, "n/a", "Not applicable: the norms say nothing of these sources and media.")
    return Check(check, measure, "pass", "The campaign is in line with the norms, which the estimate used.")


def _reached(counts: Counts, media: tuple[str, ...]) -> dict[str, float]:
    return dict(zip(media, counts.people.sum(0) @ membership(len(media)), strict=True))


def _graded(assumption: Assumption, log_ratio: float, error: float) -> Check:
    """A pass needs the whole interval within the margin, and a failure an interval that leaves out 1."""
    estimate, low, high = np.exp(log_ratio + NORMAL_95 * error * np.array([0, -1, 1])).tolist()
    least, most = 1 / assumption.margin, assumption.margin
    direction = assumption.higher if estimate > 1 else assumption.lower
    if least <= low and high <= most:
        grade, verdict = "pass", f"{assumption.holds}."
    elif low <= 1 <= high:
        grade, verdict = "review", f"Too little data to tell whether {assumption.subject} matters."
    elif least <= estimate <= most:
        grade, verdict = "review", f"{direction}, though perhaps by too little to matter."
    else:
        grade, verdict = "fail", f"{direction}."
    return Check(assumption.check, assumption.measure, grade, verdict, estimate, low, high)


def _with_variation(
    check: Check, assumption: Assumption, cells: Cells, test: tuple[Block, float] | None, shift: FloatArray
) -> Check:
    """Report a failure that differs between groups, even one that averages out. `shift` is each cell's log ratio."""
    if test is None or test[1] >= SIGNIFICANCE:
        return check
    places = list(test[0].factors)
    codes, group = unique_rows(cells.codes[:, places])
    people = sum_by(group, cells.population, len(codes))
    means = ratio(sum_by(group, cells.population * shift, len(codes)), people, empty=np.nan)
    demographics = [cells.demographics[place] for place in places]
    highest, lowest = (
        " and ".join(
            f'"{demographic.levels[code]}"' for demographic, code in zip(demographics, codes[row], strict=True)
        )
        for row in (np.nanargmax(means), np.nanargmin(means))
    )
    names = " and ".join(demographic.name for demographic in demographics)
    differs = f"differs by {names}: the ratio is highest for {highest} and lowest for {lowest}."
    if check.grade == "fail":
        return replace(check, verdict=f"{check.verdict[:-1]}, by an amount that {differs}")
    wide = np.nanmax(means) - np.nanmin(means) > 2 * np.log(assumption.margin)
    return replace(
        check, grade="fail" if wide else "review", verdict=f"The average hides that {assumption.subject} {differs}"
    )
