"""Starts `compare` and `study` from Python. Bad input is refused before Prefect starts."""

from weibo_mood.flows.downloads import fetch_encoders
from weibo_mood.flows.findings import Findings
from weibo_mood.flows.session import prefect_session
from weibo_mood.stages.models.variants import BASELINE, VARIANTS
from weibo_mood.stages.studies.grid import Plan
from weibo_mood.stages.studies.options import Options
from weibo_mood.stages.studies.plans import Comparison, plan_comparison, plan_study
from weibo_mood.stages.studies.trials import Trials
from weibo_mood.workspace import Workspace


def launch_compare(workspace: Workspace, comparison: Comparison, options: Options) -> Findings:
    _fetch_encoders(workspace, plan_comparison(workspace, comparison, options), "")
    with prefect_session(workspace):
        from weibo_mood.flows.compare import compare

        return compare(str(workspace.home), comparison, options)


def launch_study(workspace: Workspace, source: str, options: Options) -> Findings:
    remedy = "In a study, name another with --substitute {}=OTHER."
    _fetch_encoders(workspace, plan_study(workspace, source, options), remedy)
    with prefect_session(workspace):
        from weibo_mood.flows.study import study

        return study(str(workspace.home), source, options)


def _fetch_encoders(workspace: Workspace, plan: Plan, remedy: str) -> None:
    store = Trials(workspace)
    runs = store.all_runs(plan)
    # A finished run is something to report, and needs no encoder.
    fetch_encoders([VARIANTS[BASELINE] if store.get(r.id) else r.variant for r in runs], remedy)
