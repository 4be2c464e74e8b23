"""Evidence on the paper's two assumptions: that the two panels agree, and that TV and online are independent.

The figures come from a prior that barely shrinks them, so that borrowing cannot hide a failure.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audiencekit.reach.bayes.models import Model, Models, blas, fit_models
from audiencekit.reach.model.counts import Cells
from audiencekit.reach.model.pair import BOTH, INCREMENTAL, NEITHER, REACHED, TV_ONLY, Pair
from audiencekit.stats.arrays import FloatArray, ratio, sum_by, unique_rows
from audiencekit.stats.intervals import Interval
from audiencekit.stats.logit.prior import sizeable_shift
from audiencekit.stats.logit.variation import most_varying

OPEN_PRIOR = sizeable_shift(least=2.0)
SIGNIFICANCE = 0.01  # for a difference between demographic groups
CHUNK = 512  # cells whose draws are in memory at once


@dataclass(frozen=True)
class Assumption:
    check: str
    measure: str
    margin: float  # a ratio within this factor of 1 is as good as 1
    holds: str
    higher: str
    lower: str
    subject: str


NO_BIAS = Assumption(
    check="the two panels agree",
    measure="online reach in the online panel relative to the panel",
    margin=1.1,
    holds="The two panels agree on online reach to within 10%",
    higher="The online panel finds more online reach than the single-source panel",
    lower="The online panel finds less online reach than the single-source panel",
    subject="the gap between the panels",
)
EITHER_PANEL = " Either panel's meter or sample may be the cause."
INDEPENDENCE = Assumption(
    check="TV and online are independent",
    measure="TV-online odds ratio within demographic cells",
    margin=1.25,
    holds="TV and online exposure are close to independent among similar people",
    higher="People reached online are more likely than similar people to be reached by TV",
    lower="People reached online are less likely than similar people to be reached by TV",
    subject="the overlap of TV and online",
)


@dataclass(frozen=True)
class Check:
    check: str
    measure: str
    grade: str
    verdict: str
    estimate: float | None = None
    low: float | None = None
    high: float | None = None


def assumption_checks(data: Pair) -> pl.DataFrame:
    """One row for each assumption, graded pass, review or fail. It depends on the data alone."""
    with blas().limit(limits=1):
        return model_checks(data, fit_models(data))


def model_checks(data: Pair, models: Models) -> pl.DataFrame:
    with blas().limit(limits=1):
        rows = [_bias(data, models.online), _dependence(data, models.no_tv)]
    figures = dict.fromkeys(("estimate", "low", "high"), pl.Float64)
    schema = {"check": pl.String, "measure": pl.String, **figures, "grade": pl.String, "verdict": pl.String}
    return pl.DataFrame([vars(row) for row in rows], pl.Schema(schema))


def _bias(data: Pair, model: Model) -> Check:
    if not data.sources:
        return Check(NO_BIAS.check, NO_BIAS.measure, "n/a", "Not applicable: there is no online panel to borrow from.")
    if not data.panel_counts.people[:, [INCREMENTAL, BOTH]].any() and not data.online_counts.people[:, REACHED].any():
        return Check(NO_BIAS.check, NO_BIAS.measure, "review", "Too little data to tell: nobody was reached online.")
    weights, rng = model.posterior.mixture.weights(OPEN_PRIOR), np.random.default_rng(0)
    sample, population = model.posterior.sample(model.coefficient_draws(weights, rng), rng), data.cells.population
    chunks = np.array_split(np.arange(len(population)), -(-len(population) // CHUNK))
    panel, online = (sum(population[cells] @ sample.chances(cells, arm) for cells in chunks) for arm in range(2))
    shift = np.diff(np.log(model.posterior.chances(weights)), axis=0)[0]
    check = _with_variation(_graded(NO_BIAS, ratio(online, panel)), NO_BIAS, data.cells, model, shift)
    return replace(check, verdict=check.verdict + EITHER_PANEL) if check.grade == "fail" else check


def _dependence(data: Pair, model: Model) -> Check:
    people = data.panel_counts.people.sum(0)[[[NEITHER, TV_ONLY], [INCREMENTAL, BOTH]],]
    if not (people.sum(0).all() and people.sum(1).all()):
        verdict = "Too little data to tell: one medium reached every panelist or none."
        return Check(INDEPENDENCE.check, INDEPENDENCE.measure, "review", verdict)
    posterior = model.posterior
    weights = posterior.mixture.weights(OPEN_PRIOR)
    # The columns are centred on the population, so the shift's constant is its average.
    constant = model.coefficient_draws(weights, np.random.default_rng(0))[-posterior.columns.shifts]
    shift = -posterior.base_and_shift(weights)[1]
    return _with_variation(
        _graded(INDEPENDENCE, np.exp(-constant, dtype=float)), INDEPENDENCE, data.cells, model, shift
    )


def _graded(assumption: Assumption, draws: FloatArray) -> Check:
    """A pass needs the whole interval within the margin, and a failure an interval that leaves out 1."""
    found = Interval.from_draws(np.median(draws, keepdims=True), draws[None])
    estimate, low, high = (float(value[0]) for value in (found.estimate, found.low, found.high))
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


def _with_variation(check: Check, assumption: Assumption, cells: Cells, model: Model, shift: FloatArray) -> Check:
    """Report a failure that differs between groups, even one that averages out. `shift` is each cell's log ratio."""
    test = most_varying(model.posterior)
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
