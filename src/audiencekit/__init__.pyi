# The public names. Type checkers read this list, and so does __init__.py.

from audiencekit import charts as charts
from audiencekit.errors import InputError as InputError
from audiencekit.reach.api import campaign_reach as campaign_reach
from audiencekit.reach.api import incremental_reach as incremental_reach
from audiencekit.reach.inputs.shapes import Counted as Counted
from audiencekit.reach.inputs.shapes import Logged as Logged
from audiencekit.reach.inputs.shapes import Margins as Margins
from audiencekit.reach.paper.deir_options import DeirOptions as DeirOptions
from audiencekit.reach.paper.panel_sizes import Plan as Plan
from audiencekit.reach.paper.panel_sizes import plan_panels as plan_panels
from audiencekit.reach.results.campaign_reach import CampaignReach as CampaignReach
from audiencekit.reach.results.reach_fit import ReachFit as ReachFit
from audiencekit.reach.study.api import reach_study as reach_study
from audiencekit.reach.study.result import Study as Study
from audiencekit.readership.api import issue_audiences as issue_audiences
from audiencekit.readership.result import IssueAudiences as IssueAudiences
from audiencekit.readership.sizing import SurveySize as SurveySize
from audiencekit.readership.sizing import survey_size as survey_size
from audiencekit.readership.waves import Waves as Waves
from audiencekit.regression.api import Regression as Regression
from audiencekit.regression.api import enriched_regression as enriched_regression
from audiencekit.report.files import save as save
from audiencekit.stats.james_stein import james_stein as james_stein
from audiencekit.tables import Source as Source
from audiencekit.version import __version__ as __version__
