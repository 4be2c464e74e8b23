"""Many campaigns measured on the same panels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

import polars as pl

from audiencekit.display.styles import counted
from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.model.groups import By
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.results.differences import between_campaigns
from audiencekit.reach.results.fit import Fit
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.tables import level_key

if TYPE_CHECKING:
    from audiencekit.reach.norms.norms import Norms

F = TypeVar("F", bound=Fit)


class _NoFitError(InputError, KeyError):
    """A refusal that `in` and `get` understand too."""

    __str__ = InputError.__str__  # KeyError's would put it in quotes


@dataclass(frozen=True, eq=False, repr=False)
class CampaignReach(Result, Mapping[str, F]):
    """Each campaign's fit, by name, and the reason for each one that has none."""

    fits: Mapping[str, F]
    failures: Mapping[str, str]
    record: Record

    @property
    def presented_by(self) -> str:  # type: ignore[override]
        return next(iter(self.fits.values())).many_presented_by

    def __getitem__(self, campaign: str) -> F:
        for name in (*self.fits, *self.failures):
            if level_key(name) == level_key(str(campaign)):
                if name in self.failures:
                    raise _NoFitError(f'Campaign "{name}" failed: {self.failures[name]}')
                return self.fits[name]
        raise _NoFitError(
            f'There is no campaign "{campaign}".{near_match(str(campaign), self.fits)} Try: {listed(self.fits)}.'
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def table(self, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Every campaign's reach table. A failed one has just its flag."""
        rows = self.each(lambda fit: fit.table_among_many(by, targets))
        failed = {"campaign": list(self.failures), "flag": [f"failed: {why}" for why in self.failures.values()]}
        return pl.concat([rows, pl.DataFrame(failed, schema=dict.fromkeys(failed, pl.String))], how="diagonal")

    def difference(self, first: str, second: str, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each figure of the first campaign less the second's, with an interval that allows for their shared panel."""
        one, other = self[first], self[second]
        return between_campaigns(
            (one.campaign, one.tabulator),
            (other.campaign, other.tabulator),
            one.groups(by, targets),
            *one.labelled_figures(),
        )

    def norms(self, *, names: bool = True) -> "Norms":
        """What these campaigns teach about the next on the same panels. With `names=False` they hold no campaign's."""
        from audiencekit.reach.norms.learning import Fitted, learn
        from audiencekit.reach.norms.norms import Norms

        fits = {
            name: Fitted(
                fit.campaign, fit.scaling.measured.estimate, fit.tabulator, fit.official.spend, fit.settings.category
            )
            for name, fit in self.fits.items()
        }
        # A failed campaign's refusal may quote a respondent's ID, and other notes may name campaigns.
        warnings = [text for text in self.record.warnings if not any(why in text for why in self.failures.values())]
        record = replace(self.record, warnings=tuple(warnings), options={}) if names else Record(self.record.inputs)
        if self.failures:
            record += Record(warnings=(f"The norms lack {counted(len(self.failures), 'campaign')} that failed.",))
        return Norms(learn(fits, names=names), record)

    def each(self, table: Callable[[F], pl.DataFrame]) -> pl.DataFrame:
        """One table from every fit, stacked under a `campaign` column: `each(lambda fit: fit.frequency())`."""
        tables = {name: table(fit) for name, fit in self.fits.items()}
        if any("campaign" in rows.columns for rows in tables.values()):
            raise InputError('The demographic "campaign" has the name of a column in the results. Rename it.')
        return pl.concat(
            (rows.select(pl.lit(name).alias("campaign"), pl.all()) for name, rows in tables.items()), how="diagonal"
        )
