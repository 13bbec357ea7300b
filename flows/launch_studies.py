"""Starts `compare` and `study` from Python. Bad input is refused before Prefect starts."""

from weibo_mood.errors import WeiboMoodError
from weibo_mood.flows.findings import Findings
from weibo_mood.flows.session import prefect_session
from weibo_mood.progress import log
from weibo_mood.stages.models.hub import locate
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
    """Say now, not hours in, that an encoder can't be had. Stop only if no run is left."""
    store = Trials(workspace)
    runs = store.all_runs(plan)
    missing = {}
    for encoder in sorted({run.variant.encoder or "" for run in runs if not store.get(run.id)}):
        try:
            if encoder:
                locate(encoder)
        except WeiboMoodError as error:
            missing[encoder] = type(error)(f"{error} {remedy.format(encoder)}".strip())
    if all(run.variant.encoder in missing for run in runs):
        raise next(iter(missing.values()))
    for problem in missing.values():
        log.warning("%s", problem)
