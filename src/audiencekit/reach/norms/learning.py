"""From fitted campaigns to the evidence that norms keep of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from audiencekit.errors import InputError
from audiencekit.progress import track
from audiencekit.reach.bayes.estimator import model_of
from audiencekit.reach.bayes.model import Model, blas, cell_factors, fit_model
from audiencekit.reach.model.campaign import Campaign
from audiencekit.reach.model.estimate import Estimate
from audiencekit.reach.model.outcomes import membership
from audiencekit.reach.model.tabulator import Tabulator
from audiencekit.reach.norms import quantities
from audiencekit.reach.norms.pools import FEWEST_CAMPAIGNS
from audiencekit.reach.norms.quantities import Quantity, fingerprint
from audiencekit.reach.norms.stored import History, Measurement, PastCampaign, Pattern
from audiencekit.stats.arrays import FloatArray, IntArray, ratio, sum_by
from audiencekit.stats.joint.experience import NO_EVIDENCE, Effects, level_effects
from audiencekit.tables import level_key

FEWEST_IN_LEVEL = 10  # panelists, below which a level's figure could tell of one of them and is not kept
WIDEST_ERROR = 3.0  # beyond which a campaign says nothing of a quantity
BUNDLES = 8192  # households are added up in this many bundles, which leaves their sums' correlations as they were
MOST_CORRELATION = 0.95
TOO_FEW = f"Norms need {FEWEST_CAMPAIGNS} campaigns or more, and this run has one. Run the past campaigns together."


class Fitted(NamedTuple):
    campaign: Campaign
    estimate: Estimate  # before any official figures
    tabulator: Tabulator
    spend: Mapping[str, float]
    category: str | None


class _Found(NamedTuple):
    measurement: Measurement
    influence: FloatArray  # each bundle of households' part in its error


def learn(fits: Mapping[str, Fitted], *, names: bool) -> History:
    if len(fits) < FEWEST_CAMPAIGNS:
        raise InputError(TOO_FEW)
    data = [fit.campaign.data for fit in fits.values()]
    sources: dict[str, set[str]] = defaultdict(set)
    for source in (source for each in data for source in each.sources):
        sources[source.name] |= set(source.media)
    if len({source.name for source in data[0].sources}) < len(data[0].sources):
        raise InputError("Norms know a source by its file's name, and two sources have the same. Rename one.")
    spelling: dict[str, str] = {}
    categories = [fit.category and spelling.setdefault(level_key(fit.category), fit.category) for fit in fits.values()]
    with blas().limit(limits=1):
        found = [list(_measure(fit)) for fit in track(fits.values(), "Norms", len(fits))]
    campaigns = [
        PastCampaign(name=name if names else None, category=category, measurements=measurements)
        for name, category, measurements in zip(fits, categories, _correlated(found, categories), strict=True)
    ]
    # In an order that says nothing of their names.
    campaigns.sort(key=lambda campaign: [each.fingerprint for each in campaign.measurements])
    return History(
        data[0].media,
        {name: tuple(sorted(media)) for name, media in sources.items()},
        {each.name: list(each.levels) for each in data[0].cells.demographics},
        campaigns,
    )


def _measure(fit: Fitted) -> Iterator[_Found]:
    # The model's evidence is free of its priors on bias and dependence, so a fit that had norms serves too.
    model = model_of(fit.estimate) or fit_model(fit.campaign.data, None, None)
    bundle = _bundles(fit.campaign)
    yield from _departures(model, bundle)
    yield from _figures(fit, bundle)


def _bundles(campaign: Campaign) -> IntArray:
    household = campaign.data.panel.household
    first = np.full(household.max() + 1, campaign.person.max())
    np.minimum.at(first, household, campaign.person)
    return first[household] % BUNDLES


def _departures(model: Model, bundle: IntArray) -> Iterator[_Found]:
    data, panel, joint = model.data, model.data.panel, model.joint
    reached = membership(len(data.media))
    chances = joint.tables[:, model.outcomes] @ reached
    residuals = dict(zip(data.media, (reached[panel.outcome] - chances[panel.cell]).T, strict=True))
    varies = dict(zip(data.media, np.ptp(reached[np.unique(panel.outcome)].astype(int), axis=0), strict=True))
    people = data.panel_counts.people.sum(1)
    shown = [
        np.bincount(codes, people, len(each.levels)) >= FEWEST_IN_LEVEL
        for codes, each in zip(data.cells.codes.T, data.cells.demographics, strict=True)
    ]

    def pattern(factor: int, effects: Effects) -> Pattern:
        estimates, errors = effects.estimates.clip(-100, 100) * shown[factor], effects.errors
        return Pattern(estimates.round(3).tolist(), np.where(shown[factor], errors, NO_EVIDENCE).round(3).tolist())

    biases = [(quantities.bias(data.sources[place].name, medium), place) for place, medium in model.biases]
    pairs = [(quantities.dependence(pair), None) for pair in model.pairs]
    for posterior, own in ((joint.margins, biases), (joint.pairs, pairs)):
        if posterior is None or not own:
            continue
        constants = (values[posterior.levels :] for values in posterior.mode.constants())
        patterns = level_effects(posterior, cell_factors(data.cells))
        for (quantity, place), estimate, variance, effects in zip(own, *constants, patterns, strict=True):
            if place is None:
                seen = all(varies[medium] for medium in quantity.media)
            else:
                # A source that saw nobody did not track the campaign.
                source = data.sources[place]
                column = membership(len(source.media))[:, source.media.index(quantity.media[0])]
                seen = source.counts.people[:, column].any()
            if seen and variance < WIDEST_ERROR**2:
                by_name = {data.cells.demographics[key].name: pattern(key, each) for key, each in effects.items()}
                terms = panel.weight * np.prod([residuals[medium] for medium in quantity.media], axis=0)
                found = _measurement(quantity, estimate, np.sqrt(variance), fingerprint(data, quantity, place))
                yield _Found(replace(found, patterns=by_name), sum_by(bundle, terms, BUNDLES))


def _figures(fit: Fitted, bundle: IntArray) -> Iterator[_Found]:
    """The panel's direct counts, since their error can be taken out of a distribution and a model's shrinkage cannot.

    They are moved as far as official figures moved the fit.
    """
    data, panel = fit.campaign.data, fit.campaign.data.panel
    weight, everyone = data.panel_counts.weight.sum(0), fit.tabulator.everyone
    moved = ratio(everyone.mean(fit.tabulator.estimate.shares), everyone.mean(fit.estimate.shares), empty=1.0)[0]
    for quantity in quantities.figures(data.media):
        spend, (added, reach) = (
            fit.spend.get(quantity.media[-1]),
            quantities.figure_sets(data.media, quantity.media[-1]),
        )
        if not weight[reach].any() or (quantity.measure == "cost_per_point" and not spend):
            continue
        rest = {"incremental": ~added, "share_of_medium": reach & ~added}.get(quantity.measure)
        # Half a person on each side keeps a logarithm finite, and nearly unbiased.
        slope = added / (weight @ added + 0.5) - (1 / weight.sum() if rest is None else rest / (weight @ rest + 0.5))
        terms = panel.weight * slope[panel.outcome]
        least = sum(1 / (weight @ side + 0.5) for side in (added, rest) if side is not None and not weight[side].any())
        error = np.sqrt((np.bincount(panel.household, terms) ** 2).sum() + least)
        shares = np.array([added, reach]) @ (weight * moved) + [0.5, 1]
        estimate = quantities.on_log_scale(quantity.measure, shares / (weight @ moved + 1), spend)
        found = _measurement(quantity, float(estimate), error, fingerprint(data, quantity))
        yield _Found(found, sum_by(bundle, terms, BUNDLES))


def _measurement(quantity: Quantity, estimate: float, error: float, mark: str) -> Measurement:
    """Rounded here, so that norms give the same figures before and after they are saved."""
    estimate, error = round(float(np.clip(estimate, -100, 100)), 4), max(round(float(error), 4), 1e-4)
    return Measurement(**quantity._asdict(), estimate=estimate, standard_error=error, fingerprint=mark)


def _correlated(found: list[list[_Found]], categories: list[str | None]) -> Iterator[list[Measurement]]:
    """Each error's mean correlation with the others, from the sum of their influences at unit length."""
    groups: dict[tuple[Quantity, str | None], dict[str, FloatArray]] = defaultdict(dict)
    for own, category in zip(found, categories, strict=True):
        for measurement, influence in own:
            influence /= np.linalg.norm(influence) or 1
            for among in {None, category}:
                groups[Quantity.of(measurement), among][measurement.fingerprint] = influence
    sums = {key: np.sum(list(each.values()), axis=0) for key, each in groups.items()}

    def mean(key: tuple[Quantity, str | None], influence: FloatArray) -> float:
        found = (sums[key] - influence) @ influence / max(len(groups[key]) - 1, 1)
        return round(float(np.clip(found, 0, MOST_CORRELATION)), 3)

    for own, category in zip(found, categories, strict=True):
        yield [
            replace(
                each,
                correlation=mean((Quantity.of(each), None), influence),
                correlation_in_category=mean((Quantity.of(each), category), influence) if category else 0.0,
            )
            for each, influence in own
        ]
