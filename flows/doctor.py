"""`doctor`: checks the set-up, and changes nothing. It never contacts Weibo."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from weibo_mood.errors import NoModelError, WeiboMoodError
from weibo_mood.flows.downloads import downloads
from weibo_mood.flows.servers import running_servers
from weibo_mood.flows.status import ROOM_TO_TRAIN
from weibo_mood.flows.up import free_port
from weibo_mood.settings import load_settings
from weibo_mood.stages.models.hub import on_disk
from weibo_mood.stages.plan import Choice, plan_variants
from weibo_mood.stages.registry.address import team_server
from weibo_mood.stages.registry.lookup import find_model
from weibo_mood.stages.scoring.scorer import Scorer
from weibo_mood.stages.starter_rules import may_start_from_the_starter
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(workspace: Workspace) -> Iterator[Finding]:
    for name, check in _CHECKS.items():
        try:
            yield Finding(name, True, check(workspace))
        except Exception as error:  # Whatever is wrong, the other checks are still wanted.
            yield Finding(name, False, str(error))
            if name == "settings":
                return


def _settings(workspace: Workspace) -> str:
    settings = load_settings(workspace)
    variants = ", ".join(variant.name for variant in plan_variants(settings, Choice()))
    return f"{len(settings.topics)} topics; trains {variants}"


def _disk(workspace: Workspace) -> str:
    folder = next(path for path in (workspace.home, *workspace.home.parents) if path.exists())
    tempfile.TemporaryFile(dir=folder).close()
    free = shutil.disk_usage(folder).free
    if free < ROOM_TO_TRAIN:
        raise WeiboMoodError(f"{free / 2**30:.1f} GiB free, and training needs 4. Free some.")
    return f"{free / 2**30:.0f} GiB free at {workspace.home}"


def _warehouse(workspace: Workspace) -> str:
    datasets = dataset_summaries(Warehouse(workspace))
    return f"{sum(row['texts'] for row in datasets):,} texts in {len(datasets)} data sets"


def _hardware(workspace: Workspace) -> str:
    from weibo_mood.stages.models.hardware import pick_hardware

    recipe = plan_variants(load_settings(workspace), Choice())[-1].recipe
    return f"trains on {pick_hardware(recipe.device, recipe.precision)}"


def _encoders(workspace: Workspace) -> str:
    settings = load_settings(workspace)
    if may_start_from_the_starter(settings, Choice(), []):
        return "none needed for Chinese text, as the starter model is fine-tuned"
    names = downloads(plan_variants(settings, Choice()))
    states = (f"{n} {'is on disk' if on_disk(n) else 'will be downloaded'}" for n in names)
    return "; ".join(states) or "none needed"


def _champion(workspace: Workspace) -> str:
    try:
        found = find_model(workspace, None, load_settings(workspace).label_set)
    except NoModelError:
        return "none yet"
    Scorer(found.folder).predict("你好")
    return f"{found.name} loads and answers"


def _servers(workspace: Workspace) -> str:
    if running := running_servers(workspace):
        return f"`up` is running: {', '.join(running.values())}"
    settings, notes = load_settings(workspace), []
    if os.environ.get("PREFECT_API_URL"):
        from weibo_mood.flows.session import prefect_session

        with prefect_session(workspace):
            notes.append("the team's Prefect server answers")
    else:
        notes.append(f"port {free_port(settings, 'prefect')} is free for Prefect")
    if not team_server():  # A team's registry has been asked for the champion already.
        notes.append(f"port {free_port(settings, 'mlflow')} is free for MLflow")
    return "; ".join(notes)


def _crawling(workspace: Workspace) -> str:
    from weibo_mood.crawlers import cookie

    settings = load_settings(workspace)
    if all(topic.base_url for topic in settings.topics):
        return "no topic needs a Weibo login"
    file = settings.crawl.cookie_file
    if not cookie.read_cookie(file and workspace.home / file.expanduser()):
        raise WeiboMoodError(
            f"The topics need a cookie: set {cookie.VARIABLE} or crawl.cookie_file."
        )
    return "a cookie is set; `weibo-mood crawl check` tries it"


_CHECKS: dict[str, Callable[[Workspace], str]] = {
    "settings": _settings,
    "disk": _disk,
    "warehouse": _warehouse,
    "hardware": _hardware,
    "encoders": _encoders,
    "champion": _champion,
    "servers": _servers,
    "crawling": _crawling,
}
