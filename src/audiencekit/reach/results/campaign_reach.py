"""Many campaigns measured on the same panels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from audiencekit.errors import InputError, listed, near_match
from audiencekit.reach.model.groups import By
from audiencekit.reach.model.pair import REACHED, as_pair
from audiencekit.reach.model.targets import Targets
from audiencekit.reach.results.differences import between_campaigns
from audiencekit.reach.results.reach_fit import ReachFit
from audiencekit.record import Record
from audiencekit.report.result import Result
from audiencekit.tables import level_key


class _NoFitError(InputError, KeyError):
    """A refusal that `in` and `get` understand too."""

    __str__ = InputError.__str__  # KeyError's would put it in quotes


@dataclass(frozen=True, eq=False, repr=False)
class CampaignReach(Result, Mapping[str, ReachFit]):
    """Each campaign's fit, by name, and the reason for each one that has none."""

    fits: Mapping[str, ReachFit]
    failures: Mapping[str, str]
    record: Record
    presented_by = "audiencekit.reach.present.campaigns:ManyCampaigns"

    def __getitem__(self, campaign: str) -> ReachFit:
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
        """Every campaign's reach table, with the online panel's own reach. A failed one has just its flag."""

        def rows(fit: ReachFit) -> pl.DataFrame:
            groups = fit.groups(by, targets)
            weight = as_pair(fit.campaign.data).online_counts.weight
            direct = pl.Series(groups.total(weight[:, REACHED])) / pl.Series(groups.total(weight.sum(1)))
            table = fit.table(by, targets=targets)
            return table.insert_column(
                table.get_column_index("panelists"), direct.fill_nan(None).alias("online_panel_reach")
            )

        failed = {"campaign": list(self.failures), "flag": [f"failed: {why}" for why in self.failures.values()]}
        return pl.concat(
            [self.each(rows), pl.DataFrame(failed, schema=dict.fromkeys(failed, pl.String))], how="diagonal"
        )

    def difference(self, first: str, second: str, by: By = None, *, targets: Targets | None = None) -> pl.DataFrame:
        """Each figure of the first campaign less the second's, with an interval that allows for their shared panel."""
        one, other = self[first], self[second]
        return between_campaigns(
            (one.campaign, one.tabulator),
            (other.campaign, other.tabulator),
            one.groups(by, targets),
            *one.labelled_figures(),
        )

    def each(self, table: Callable[[ReachFit], pl.DataFrame]) -> pl.DataFrame:
        """One table from every fit, stacked under a `campaign` column: `each(lambda fit: fit.frequency())`."""
        tables = {name: table(fit) for name, fit in self.fits.items()}
        if any("campaign" in rows.columns for rows in tables.values()):
            raise InputError('The demographic "campaign" has the name of a column in the results. Rename it.')
        return pl.concat(
            (rows.select(pl.lit(name).alias("campaign"), pl.all()) for name, rows in tables.items()), how="diagonal"
        )
