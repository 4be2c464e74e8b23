"""Every chart of the reports, as a Matplotlib figure. None uses pyplot or changes Matplotlib's settings.

Args:
    by, targets, target, up_to: As the result's tables take them. By default a chart is of everyone.
    tv: For TV and online, False leaves out TV and net reach, which enlarges the online lines.
    title, group, breakdown: A series. `breakdown` is needed only where two have a group of that name.
    campaign: One of a study's. By default, the first.

Example:
    >>> chrome = {"demographics": "age", "tv": "tv_chrome", "online": "online_chrome", "intervals": False}
    >>> fit = ak.incremental_reach("panel.csv", "online.csv", method="deir", **chrome)
    >>> ak.charts.incremental(fit, by="age").savefig("age.png", dpi=200)
    >>> figures = [ak.charts.reach(fit, "age"), ak.charts.methods(fit), ak.charts.deir_weights(fit)]
    >>> logged = ak.incremental_reach(ak.Logged("panel.csv", "log.csv"), demographics="age", campaign="chrome")
    >>> figures = [ak.charts.frequency(logged, "age=18-34", tv=False), ak.charts.build_up(logged)]
    >>> issues = ak.issue_audiences("readings.csv", "currency.csv")
    >>> figures = [chart(issues, "Synthetic Weekly", "women") for chart in (ak.charts.issues, ak.charts.accumulation)]
    >>> study = ak.reach_study("panel.csv", "online.csv", replicates=3, workers=1, **chrome)
    >>> figures = [ak.charts.study_pairs(study, "deir", "fusion"), ak.charts.study_errors(study)]
"""

from typing import Any

import polars as pl
from matplotlib.figure import Figure

from audiencekit.errors import InputError, require_choice
from audiencekit.reach.model.groups import By
from audiencekit.reach.model.targets import Target, Targets
from audiencekit.reach.present import charts as _reach
from audiencekit.reach.present import media_charts as _media
from audiencekit.reach.present import study as _study
from audiencekit.reach.results.campaign_reach import CampaignReach
from audiencekit.reach.results.fit import Fit
from audiencekit.reach.results.media_reach import MediaReach
from audiencekit.reach.study.result import Study
from audiencekit.readership.frames import headline_series
from audiencekit.readership.present import title as _title
from audiencekit.readership.result import IssueAudiences
from audiencekit.render.figures import draw

__all__ = [
    "accumulation",
    "build_up",
    "deir_weights",
    "frequency",
    "incremental",
    "issues",
    "methods",
    "overlap",
    "reach",
    "study_errors",
    "study_pairs",
]

MOST_ROWS = 500


def reach(result: Fit | CampaignReach[Any], by: By = None, *, targets: Targets | None = None) -> Figure:
    """Those reached by TV only, by both media and online only. With `media`, each medium's reach, alone and shared."""
    table, labels = _rows(result, by, targets)
    return draw(_media.unique(table, labels[:-1]) if _in_media(result) else _reach.split(table, labels))


def incremental(result: Fit | CampaignReach[Any], by: By = None, *, targets: Targets | None = None) -> Figure:
    """Incremental reach with its intervals, for each group or campaign. With `media`, each medium's, stacked."""
    table, labels = _rows(result, by, targets)
    if _in_media(result):
        return draw(_media.stacked(table, labels[:-1]))
    return draw(
        _reach.incremental(table, labels, result.table()["incremental"][0] if isinstance(result, Fit) else None)
    )


def overlap(fit: Fit, target: Target | None = None) -> Figure:
    """A Venn diagram of two or three media, or bars for the largest combinations of more."""
    return draw(_media.overlap(_one(fit), [target] if target else None))


def methods(fit: Fit, by: By = None, *, targets: Targets | None = None) -> Figure:
    """Every method beside the direct count, as in the paper's Figure 4.1. It fits the other methods."""
    _rows(_one(fit), by, targets)
    labels = list(fit.groups(by, targets).labels)
    return draw(_reach.methods(fit, fit.compare(by, targets=targets), labels))


def deir_weights(fit: Fit) -> Figure:
    """The simplex of DEIR's weights, shaded by cross-validated error, with the chosen point ringed."""
    return draw(_reach.weights(_one(fit).cross_validation, fit.weights))


def frequency(fit: Fit, target: Target | None = None, *, up_to: int = 10, tv: bool = True) -> Figure:
    """Reach at each number of exposures or more, for everyone or one target."""
    table = _one(fit).frequency(targets=[target] if target else None, up_to=up_to)
    return draw(_media.frequency(fit.media, table) if _in_media(fit) else _reach.frequency(table, tv=tv))


def build_up(fit: Fit, target: Target | None = None, *, tv: bool = True) -> Figure:
    """Cumulative reach by week, for everyone or one target."""
    table = _one(fit).build_up(targets=[target] if target else None)
    return draw(_media.build_up(fit.media, table) if _in_media(fit) else _reach.build_up(table, tv=tv))


def issues(result: IssueAudiences, title: str, group: str | None = None, *, breakdown: str | None = None) -> Figure:
    """A title's audience by issue, or one group's, with its course and forecast."""
    rows = _series(result.table(), title, group, breakdown)
    return draw(_title.issues_chart(rows, result.course(), result.forecast()))


def accumulation(
    result: IssueAudiences, title: str, group: str | None = None, *, breakdown: str | None = None
) -> Figure:
    """The share of an issue's final audience that is built by each week, for all, large and small issues."""
    return draw(_title.accumulation_chart(_series(result.accumulation(), title, group, breakdown)))


def study_pairs(study: Study, method: str, against: str, campaign: str | None = None) -> Figure:
    """One method's error against another's in each replicate, as in the paper's Figures 6.1 and 6.2."""
    for name in (method, against):
        require_choice("method", name, study.table()["method"].unique(maintain_order=True))
    return draw(_study.pairs(study.replicates(), _campaign(study, campaign), method, against))


def study_errors(study: Study, campaign: str | None = None) -> Figure:
    """Each method's mean squared error, split into squared bias and variance."""
    return draw(_study.errors(study.table(), _campaign(study, campaign)))


def _in_media(result: Fit | CampaignReach[Any]) -> bool:
    return isinstance(result if isinstance(result, Fit) else next(iter(result.values())), MediaReach)


def _one(fit: Fit) -> Fit:
    if not isinstance(fit, Fit):
        raise InputError('This chart shows one campaign. Choose it by name, as in result["spring"].')
    return fit


def _rows(result: Fit | CampaignReach[Any], by: By, targets: Targets | None) -> tuple[pl.DataFrame, list[str]]:
    table = result.table(by, targets=targets).drop_nulls("incremental")
    if len(table) > MOST_ROWS:
        raise InputError(f"A chart takes at most {MOST_ROWS} rows, not {len(table):,}. Choose a coarser breakdown.")
    return table, table.columns[: table.get_column_index("population")]


def _series(table: pl.DataFrame, title: str, group: str | None, breakdown: str | None) -> pl.DataFrame:
    for name, value in (("title", title), ("breakdown", breakdown), ("group", group)):
        if value is not None:
            require_choice(name, value, table[name].drop_nulls().unique(maintain_order=True))
            table = table.filter(pl.col(name) == value)
    if group is not None and table["breakdown"].n_unique() > 1:
        raise InputError(f'"{title}" has a group "{group}" in several breakdowns. Say which with breakdown=.')
    return headline_series(table)


def _campaign(study: Study, campaign: str | None) -> str:
    names = study.table()["campaign"].unique(maintain_order=True).to_list()
    require_choice("campaign", campaign or names[0], names)
    return campaign or str(names[0])
