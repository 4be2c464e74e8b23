"""Data enriched linear regression on tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal

import numpy as np
import polars as pl

from audiencekit.errors import InputError, require_choice
from audiencekit.record import Dropped, Record
from audiencekit.regression.design import Design
from audiencekit.report.result import Result
from audiencekit.stats.arrays import BoolArray
from audiencekit.stats.enriched import (
    Enrichment,
    Sample,
    cross_validated_penalty,
    enrich,
    first_redundant_column,
    plug_in_penalty,
)
from audiencekit.tables import Table, TableLike, read_table

# Chen et al. prove the plug-in's gain from these sizes up.
PROVEN_COEFFICIENTS, PROVEN_DEGREES_OF_FREEDOM = 5, 10


@dataclass(frozen=True, repr=False)
class Regression(Result):
    """A linear model of the population that the small sample stands for."""

    penalty: float  # λ: 0 is the small sample alone, and infinity is pooling
    variance_ratio: float  # τ, as used in the fit
    borrowed: float  # the large sample's weight, averaged over the model's directions
    record: Record
    _design: Design = field(repr=False)
    _fits: Enrichment = field(repr=False)
    presented_by = "audiencekit.regression.present:RegressionPresenter"

    def table(self) -> pl.DataFrame:
        """One row a coefficient, beside each sample's own. A level is measured from its predictor's first level."""
        fits, units = self._fits, self._design.to_own_units()
        basis = units @ fits.basis
        columns = {
            "predictor": [name for name, _ in self._design.terms],
            "level": pl.Series([level for _, level in self._design.terms], dtype=pl.String),
            "coefficient": units @ fits.coefficients(self.penalty, self.variance_ratio),
            "small_sample": basis @ fits.small.position,
            "small_sample_standard_error": np.sqrt(((basis @ fits.small.covariance) * basis).sum(1)),
            "large_sample": np.where(fits.known_in_large(units), basis @ fits.large.position, np.nan),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    def predict(self, rows: TableLike) -> pl.Series:
        """The expected outcome of each row of a table, or null where a predictor is blank."""
        numeric, categorical = self._design.numeric, list(self._design.levels)
        table = read_table(rows, "the rows to predict", [*numeric, *categorical], others=not (numeric or categorical))
        complete = _complete(table, numeric, categorical)
        predicted = np.full(len(table), np.nan)
        coefficients = self._fits.coefficients(self.penalty, self.variance_ratio)
        predicted[complete] = self._design.matrix(table.filter(complete)) @ coefficients
        return pl.Series(str(self.record.options["outcome"]), predicted, nan_to_null=True)


def enriched_regression(
    small: TableLike,
    large: TableLike,
    *,
    outcome: str,
    numeric: str | Sequence[str] = (),
    categorical: str | Sequence[str] = (),
    weight: str | None = None,
    penalty: float | Literal["plug-in", "cross-validation"] = "plug-in",
    variance_ratio: float | Literal["estimate"] = 1.0,
) -> Regression:
    """Fit a linear model to a small trusted sample, borrowing from a large one as far as the two agree.

    Args:
        small: The sample that represents the population: a path or a data frame.
        large: A sample with the same columns, whose coefficients may be biased.
        outcome: The numeric column to predict, such as minutes viewed.
        numeric: Predictors that enter as amounts.
        categorical: Predictors with a coefficient for each level.
        weight: A column of sampling weights, in one sample or both.
        penalty: λ, from 0 (the small sample alone) to `math.inf` (pooling). "plug-in" takes the λ of
            least estimated risk, and "cross-validation" that of least leave-one-out error in the small sample.
        variance_ratio: τ, the small sample's error variance over the large one's, or "estimate".

    Example:
        >>> fit = ak.enriched_regression("panel.csv", "online.csv", outcome="online_chrome", categorical="age")
        >>> fit.table()["level"].to_list()[:3]
        [None, '25-34', '35-44']
    """
    numeric, categorical = ([names] if isinstance(names, str) else list(names) for names in (numeric, categorical))
    _check([outcome, *numeric, *categorical], penalty, variance_ratio)
    options = {"outcome": outcome, "numeric": numeric, "categorical": categorical, "weight": weight}
    record = Record(options={**options, "penalty": penalty, "variance_ratio": variance_ratio})
    tables = []
    for source, role in ((small, "the small sample"), (large, "the large sample")):
        table, reading = _read(source, role, [outcome, *numeric], categorical, weight)
        tables.append(table)
        record += reading
    if weight is not None and not any(table.has(weight) for table in tables):
        raise InputError(f'Neither {tables[0].name} nor {tables[1].name} has the weight column "{weight}".')

    design = Design.of(tables[0], numeric, categorical)
    samples = [_sample(table, design, outcome, weight) for table in tables]
    _require_enough(tables[0].name, samples[0], design)
    fits = enrich(*samples)
    if math.isnan(fits.large.error_variance):
        raise InputError(f"{tables[1].name} has only {len(tables[1]):,} usable rows. Give the small sample first.")
    ratio = _estimated_ratio(fits) if isinstance(variance_ratio, str) else float(variance_ratio)
    if penalty == "plug-in":
        chosen = plug_in_penalty(fits, ratio)
    elif penalty == "cross-validation":
        chosen = cross_validated_penalty(fits, samples[0], ratio)
    else:
        chosen = float(penalty)
    record += Record(warnings=_warnings(tables, len(design.terms), penalty))
    return Regression(chosen, ratio, float(fits.borrowed(chosen, ratio).mean()), record, design, fits)


def _check(columns: list[str], penalty: float | str, variance_ratio: float | str) -> None:
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f'"{repeated[0]}" is named twice among the outcome and the predictors. Name it once.')
    if isinstance(penalty, str):
        require_choice("penalty", penalty, ["plug-in", "cross-validation"])
    elif not isinstance(penalty, Real) or not penalty >= 0:
        raise InputError(f'penalty cannot be {penalty!r}. Give a number from 0 up, "plug-in" or "cross-validation".')
    if variance_ratio != "estimate" and not (isinstance(variance_ratio, Real) and 0 < float(variance_ratio) < math.inf):
        raise InputError(f'variance_ratio cannot be {variance_ratio!r}. Give a number above 0, or "estimate".')


def _read(
    source: TableLike, role: str, numeric: list[str], categorical: list[str], weight: str | None
) -> tuple[Table, Record]:
    """A sample's usable rows, and the record of those left out."""
    table = read_table(source, role, [*numeric, *categorical], [] if weight is None else [weight])
    record, usable = table.record, _complete(table, numeric, categorical)
    left_out = {"the outcome or a predictor is blank": ~usable}
    if weight is not None and table.has(weight):
        left_out["the weight is zero"] = usable & (table.numbers(weight, minimum=0, required=True).to_numpy() == 0)
        usable = usable & ~left_out["the weight is zero"]
    elif weight is not None:
        record += Record(warnings=(f'{table.name} has no column "{weight}", so its rows count equally.',))
    if not usable.any():
        raise InputError(f"{table.name} has no row with the outcome, every predictor and a weight above zero.")
    dropped = tuple(Dropped(table.name, int(rows.sum()), reason) for reason, rows in left_out.items() if rows.any())
    return table.filter(usable), record + Record(dropped=dropped)


def _complete(table: Table, numeric: Sequence[str], categorical: Sequence[str]) -> BoolArray:
    complete = np.ones(len(table), bool)
    for name in numeric:
        complete &= table.numbers(name).is_not_null().to_numpy()
    for name in categorical:
        complete &= table.levels(name)[1] >= 0
    return complete


def _sample(table: Table, design: Design, outcome: str, weight: str | None) -> Sample:
    weights = table.numbers(weight).to_numpy() if weight is not None and table.has(weight) else np.ones(len(table))
    return Sample(design.matrix(table), table.numbers(outcome).to_numpy(), weights / weights.mean())


def _require_enough(name: str, sample: Sample, design: Design) -> None:
    rows, terms = len(sample.outcome), design.terms
    if rows <= len(terms):
        raise InputError(f"{name} has {rows:,} usable rows for {len(terms):,} coefficients. Use fewer predictors.")
    if (column := first_redundant_column(sample)) is not None:
        predictor, level = terms[column]
        term = f'"{predictor}"' if level is None else f'level "{level}" of "{predictor}"'
        raise InputError(f"In {name}, {term} is constant or follows from the other predictors. Leave one of them out.")


def _estimated_ratio(fits: Enrichment) -> float:
    if not (fits.small.error_variance > 0 and fits.large.error_variance > 0):
        raise InputError("The model fits one sample exactly, so variance_ratio cannot be estimated. Give a number.")
    return fits.small.error_variance / fits.large.error_variance


def _warnings(tables: Sequence[Table], coefficients: int, penalty: float | str) -> tuple[str, ...]:
    small, large = tables
    warnings = []
    spare = len(small) - coefficients
    if penalty == "plug-in" and (coefficients < PROVEN_COEFFICIENTS or spare < PROVEN_DEGREES_OF_FREEDOM):
        warnings.append(
            f"Borrowing is proved to help from {PROVEN_COEFFICIENTS} coefficients and {PROVEN_DEGREES_OF_FREEDOM}"
            f" degrees of freedom. This model has {coefficients} and {spare:,}, so it may do a little worse than"
            f" {small.name} alone."
        )
    if len(small) > len(large):
        warnings.append(f"{small.name} has more rows than {large.name}. Check that the trusted sample is given first.")
    return tuple(warnings)
