"""Each attribute's effect on an issue's audience, net of its title's course and of the other attributes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from audiencekit.errors import listed
from audiencekit.progress import track
from audiencekit.readership.inputs.attributes import FEWEST_ISSUES, title_attributes
from audiencekit.readership.methods.bayes import informed_fit
from audiencekit.readership.methods.estimate import TitleEstimate
from audiencekit.record import Record
from audiencekit.stats.arrays import NORMAL_95
from audiencekit.stats.staggered.covariates import FREE, Informed

_SCHEMA = {
    **dict.fromkeys(("title", "attribute", "level"), pl.String),
    "issues": pl.Int64,
    **dict.fromkeys(("effect", "effect_low", "effect_high"), pl.Float64),
}
_LEAST_LEARNED = 0.1  # the most of its prior's variance that an effect may keep, and be reported


def with_attributes(
    estimates: Sequence[TitleEstimate], attributes: pl.DataFrame, *, sharpen: bool
) -> tuple[list[TitleEstimate], Record]:
    rows, informed, unusable = attributes.partition_by("title", as_dict=True), [], defaultdict(list)
    for estimate in estimates:
        usable, others = title_attributes(rows.get((estimate.title.name,), attributes.clear()), estimate.title.dates)
        informed.append(replace(estimate, attributes=usable, sharpened=sharpen))
        for name in others:
            unusable[name].append(estimate.title.name)
    need = f"it must vary over {FEWEST_ISSUES} or more measured issues, with two or more issues to a level on average"
    notes = (
        f'The attribute "{name}" is not used, since {need}: {listed(titles)}.' for name, titles in unusable.items()
    )
    return informed, Record(warnings=tuple(notes))


def drivers(estimates: Sequence[TitleEstimate]) -> pl.DataFrame:
    informed = [estimate for estimate in estimates if estimate.attributes]
    rows = [row for estimate in track(informed, "Fitting attributes", len(informed)) for row in _effects(estimate)]
    return pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)


def _effects(estimate: TitleEstimate) -> Iterator[tuple[object, ...]]:
    """On the title's total or, where it has none, on the mean of its first breakdown."""
    indexed, title = estimate.indexed, estimate.title
    part = next(part for part in title.breakdowns if estimate.has_base[part].any())
    alone = replace(title, groups=title.groups[part], shares=title.shares[part], sizes=title.sizes[part])
    base = replace(indexed.base, curve=indexed.base.curve[part])
    indexed = replace(indexed, title=alone, base=base, weights=indexed.weights[part])
    outlook = informed_fit(indexed, [each.covariate for each in estimate.attributes], shrunk=False).outlooks[0]
    assert isinstance(outlook.course, Informed)
    for attribute, place in zip(estimate.attributes, outlook.course.effects, strict=True):
        terms = np.zeros((len(attribute.changes), outlook.variances.shape[1]))
        terms[:, place] = attribute.contrasts
        found = outlook.joint.of(terms, 0)
        logs = found.mean[0] + NORMAL_95 * np.array([[0], [-1], [1]]) * np.sqrt(found.variance[0])
        # Two attributes that always go together cannot be told apart.
        logs[:, found.variance[0] > _LEAST_LEARNED * FREE * (terms**2).sum(1)] = np.nan
        for change, issues, ends in zip(attribute.changes, attribute.issues, 100 * np.expm1(logs.T), strict=True):
            yield title.name, attribute.name, change, issues, *ends
