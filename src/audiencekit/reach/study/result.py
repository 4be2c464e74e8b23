"""What a study found."""

from dataclasses import dataclass, field

import polars as pl

from audiencekit.record import Record
from audiencekit.report.result import Result


@dataclass(frozen=True, repr=False)
class Study(Result):
    """How close each method came to the true incremental reach, over many simulated pairs of panels."""

    record: Record
    _summary: pl.DataFrame = field(repr=False)
    _replicates: pl.DataFrame = field(repr=False)
    presented_by = "audiencekit.reach.present.study:StudyPresenter"

    def table(self) -> pl.DataFrame:
        """One row for each `campaign` and `method`.

        truth: the population's incremental reach.
        relative_rmse: the root of `mse`, over `truth`.
        relative_rmse_error: its Monte Carlo standard error.
        mse: the squared error of a demographic cell, averaged over the population and the replicates.
        bias_share: squared bias as a share of `mse`. The rest is variance.
        group_relative_rmse, total_relative_rmse: as `relative_rmse`, for the `by` groups and for everyone.
        group_coverage, total_coverage: how often the 95% intervals held the truth. Null without intervals.
        """
        return self._summary.clone()

    def replicates(self) -> pl.DataFrame:
        """One row for each `campaign`, `method` and `replicate`: the data of the paper's Figures 6.1 and 6.2.

        relative_error: the root mean squared error over cells, divided by the true incremental reach.
        incremental: the estimate for everyone.

        Within a replicate every method has the same panels, so their errors can be plotted against each other.
        """
        return self._replicates.clone()
