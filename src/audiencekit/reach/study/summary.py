"""From one campaign's scores to its rows of the study's two tables."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from audiencekit.reach.study.replicate import Experiment, Score
from audiencekit.stats.arrays import ratio


def summarise(
    campaign: str, labels: Sequence[str], experiment: Experiment, replicates: Iterable[list[Score]]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each method, and a row for each method and replicate."""
    population, groups = experiment.population, experiment.groups
    mix, group_mix = (people / people.sum() for people in (population.cells.population, groups.population))
    truth = population.overall_truth
    summed_errors, figures = np.zeros((len(mix), len(labels))), []
    for scores in replicates:
        errors = np.column_stack([score.errors for score in scores])
        summed_errors += errors
        coverages = np.transpose([(score.group_coverage, score.total_coverage) for score in scores])
        figures.append([mix @ errors**2, group_mix @ groups.mean(errors) ** 2, mix @ errors, *coverages])
    # Each is methods × replicates.
    by_cell, by_group, total_error, group_coverage, total_coverage = np.transpose(figures, (1, 2, 0))
    count, mse = len(figures), by_cell.mean(1)
    # The mean error's square also holds 1/count of the variance, which would pass for bias in a short study.
    squared_bias = (count * mix @ (summed_errors / count) ** 2 - mse) / (count - 1)
    summary = {
        "campaign": campaign,
        "method": labels,
        "truth": truth,
        "relative_rmse": np.sqrt(mse) / truth,
        "relative_rmse_error": ratio(by_cell.std(1, ddof=1), 2 * np.sqrt(count * mse)) / truth,
        "mse": mse,
        "bias_share": ratio(squared_bias, mse).clip(0, 1),
        "group_relative_rmse": np.sqrt(by_group.mean(1)) / truth,
        "total_relative_rmse": np.sqrt((total_error**2).mean(1)) / truth,
        "group_coverage": group_coverage.mean(1),
        "total_coverage": total_coverage.mean(1),
    }
    each = {
        "campaign": campaign,
        "method": np.repeat(labels, count),
        "replicate": np.tile(np.arange(1, count + 1), len(labels)),
        "relative_error": np.sqrt(by_cell).ravel() / truth,
        "incremental": truth + total_error.ravel(),
    }
    return pl.DataFrame(summary, nan_to_null=True), pl.DataFrame(each)
