"""One title from readings to audiences. Nothing here sees another title."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audiencekit.readership.inputs.attributes import Attribute
from audiencekit.readership.inputs.currency import Currency
from audiencekit.readership.methods.base import Indexed, index_title
from audiencekit.readership.methods.bayes import Model, bayes
from audiencekit.readership.methods.mri import mri
from audiencekit.readership.methods.raw import raw, raw_index
from audiencekit.readership.methods.reconcile import Reconciled, reconcile
from audiencekit.readership.methods.totals import with_currency_series
from audiencekit.readership.methods.weighting import Weighting
from audiencekit.readership.release.released import Released
from audiencekit.readership.title import Period, Title
from audiencekit.stats.arrays import BoolArray, FloatArray

METHODS = ("bayes", "mri", "raw")


@dataclass(frozen=True)
class TitleEstimate:
    """Arrays are series × issues. Each is worked out when it is first asked for."""

    indexed: Indexed
    method: str
    period: Period | None
    currency: Currency | None
    released: Released | None
    attributes: Sequence[Attribute] = ()
    sharpened: bool = False  # whether the attributes inform the estimates

    @classmethod
    def of(
        cls,
        title: Title,
        method: str,
        weighting: Weighting,
        period: Period | None,
        currency: Currency | None,
        released: Released | None,
    ) -> "TitleEstimate":
        if currency is not None:
            title = with_currency_series(title, currency, period, released)
        return cls(index_title(title, weighting, period, released), method, period, currency, released)

    @property
    def title(self) -> Title:
        return self.indexed.title

    @cached_property
    def raw_index(self) -> FloatArray:
        return raw_index(self.indexed)

    @cached_property
    def model(self) -> Model:
        """The default method's fit, which is also where pace and volatility come from under any method."""
        return bayes(self.indexed)

    @cached_property
    def best_model(self) -> Model:
        """The fit that gives indices and forecasts."""
        informed = self.sharpened and self.attributes
        return bayes(self.indexed, [each.covariate for each in self.attributes]) if informed else self.model

    @cached_property
    def reconciled(self) -> Reconciled:
        index = self.best_model.index if self.method == "bayes" else {"mri": mri, "raw": raw}[self.method](self.indexed)
        if self.currency is None:
            return Reconciled(index, index.scaled(np.nan), np.zeros_like(index.estimate))
        return reconcile(self.indexed, index, self.currency, self.released)

    @property
    def has_base(self) -> BoolArray:
        """Of each series: whether any base issue had a reader."""
        return np.asarray(self.indexed.weights.any(1))

    @property
    def measured(self) -> BoolArray:
        """Whether a series has readings of its own for an issue."""
        return (self.title.weeks > 0) & self.has_base[:, None]

    @property
    def settled(self) -> BoolArray:
        """The measured final issues, which are what a title's statistics describe."""
        return self.measured & self.title.final
