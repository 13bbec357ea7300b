"""The flow that compares variants on stored data, over several seeds or folds."""

from prefect import flow

from weibo_mood.flows.defaults import workspace_at
from weibo_mood.flows.experiment import conduct
from weibo_mood.flows.findings import Findings
from weibo_mood.stages.studies.options import Options
from weibo_mood.stages.studies.plans import Comparison, plan_comparison


@flow(name="compare", flow_run_name="Compare variants")
def compare(home: str, comparison: Comparison, options: Options | None = None) -> Findings:
    """Train each variant several times, and set it against the baseline. Moves no champion."""
    workspace = workspace_at(home)
    return conduct(workspace, plan_comparison(workspace, comparison, options or Options()))
