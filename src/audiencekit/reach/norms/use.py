"""Norms at work in a run."""

from collections.abc import Iterable

from audiencekit.reach.bayes.estimator import model_of
from audiencekit.reach.bayes.method import Bayes
from audiencekit.reach.bayes.standing import drifts, escapes
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.method import Method
from audiencekit.reach.model.placed import estimate_placed
from audiencekit.reach.norms.matching import Match
from audiencekit.reach.norms.norms import Norms
from audiencekit.record import Record


def estimate_with(
    norms: Norms, category: str | None, campaign: Campaign, method: Method, *, intervals: bool, seed: int
) -> tuple[Estimate, Record]:
    match = Match(norms.pools, campaign, category)
    match.require_media()
    if not isinstance(method, Bayes):
        note = f'The method "{method.name}" takes no priors, so the norms serve only as a yardstick.'
        return estimate_placed(method, campaign.data, intervals=intervals, seed=seed), Record(warnings=(note,))
    priors, record = match.priors()
    estimate = estimate_placed(Bayes(priors), campaign.data, intervals=intervals, seed=seed)
    model = model_of(estimate)
    return estimate, record + Record(warnings=escapes(model) if model else ())


def changes(estimates: Iterable[Estimate]) -> Record:
    """What a run's campaigns show together. It changes none of their figures."""
    return Record(warnings=tuple(drifts(filter(None, map(model_of, estimates)))))
