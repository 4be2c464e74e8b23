"""Incremental reach and issue-specific magazine audiences, from a small trusted survey and a large cheap one."""

from importlib import import_module
from typing import TYPE_CHECKING

from audiencekit.errors import InputError
from audiencekit.version import __version__

if TYPE_CHECKING:
    from audiencekit import charts
    from audiencekit.reach.api import campaign_reach, incremental_reach
    from audiencekit.reach.inputs.shapes import Counted, Logged, Margins
    from audiencekit.reach.paper.deir_options import DeirOptions
    from audiencekit.reach.paper.panel_sizes import plan_panels
    from audiencekit.reach.results.reach_fit import ReachFit
    from audiencekit.reach.study.api import reach_study
    from audiencekit.readership.api import issue_audiences
    from audiencekit.readership.result import IssueAudiences
    from audiencekit.readership.sizing import survey_size
    from audiencekit.readership.waves import Waves
    from audiencekit.regression.api import enriched_regression
    from audiencekit.report.files import save
    from audiencekit.stats.james_stein import james_stein
    from audiencekit.tables import Source

# Names load on first use, so that importing the package loads no numerical library.
_HOMES: dict[str, str] = {
    "Source": "tables",
    "Waves": "readership.waves",
    "issue_audiences": "readership.api",
    "IssueAudiences": "readership.result",
    "james_stein": "stats.james_stein",
    "survey_size": "readership.sizing",
    "reach_study": "reach.study.api",
    "incremental_reach": "reach.api",
    "campaign_reach": "reach.api",
    "ReachFit": "reach.results.reach_fit",
    "Logged": "reach.inputs.shapes",
    "Counted": "reach.inputs.shapes",
    "Margins": "reach.inputs.shapes",
    "save": "report.files",
    "enriched_regression": "regression.api",
    "plan_panels": "reach.paper.panel_sizes",
    "DeirOptions": "reach.paper.deir_options",
}

__all__ = [
    "Counted",
    "DeirOptions",
    "InputError",
    "IssueAudiences",
    "Logged",
    "Margins",
    "ReachFit",
    "Source",
    "Waves",
    "__version__",
    "campaign_reach",
    "charts",
    "enriched_regression",
    "incremental_reach",
    "issue_audiences",
    "james_stein",
    "plan_panels",
    "reach_study",
    "save",
    "survey_size",
]


def __getattr__(name: str) -> object:
    if name == "charts":
        return import_module("audiencekit.charts")
    if name not in _HOMES:
        raise AttributeError(f"module 'audiencekit' has no attribute {name!r}")
    return getattr(import_module(f"audiencekit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
