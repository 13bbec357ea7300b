"""The flow that runs a paper's experiment, or a user's own, from its TOML file."""

from prefect import flow

from weibo_mood.flows.defaults import workspace_at
from weibo_mood.flows.experiment import conduct
from weibo_mood.flows.findings import Findings
from weibo_mood.stages.studies.options import Options
from weibo_mood.stages.studies.plans import plan_study


@flow(name="study", flow_run_name="Study {source}")
def study(home: str, source: str, options: Options | None = None) -> Findings:
    """Train a study's rows, write its tables and figures, and judge its claims."""
    workspace = workspace_at(home)
    return conduct(workspace, plan_study(workspace, source, options or Options()))
