"""The demo: the main flow on sample comments, with a local stand-in for Weibo.

A language model wrote the samples and chose their labels. They show the pipeline at work, and
say nothing about accuracy on real posts.
"""

from pathlib import Path

from weibo_mood.crawlers.stand_in import stand_in
from weibo_mood.errors import InputError
from weibo_mood.flows.launch import launch_run
from weibo_mood.flows.outcome import Outcome, Request
from weibo_mood.progress import log
from weibo_mood.settings import Topic
from weibo_mood.stages.ingest.options import ImportOptions
from weibo_mood.stages.plan import Choice
from weibo_mood.stages.registry.address import team_server
from weibo_mood.warehouse.query import dataset_summaries
from weibo_mood.warehouse.store import Warehouse
from weibo_mood.workspace import Workspace

_LABELLED = Path(__file__).with_name("demo_labelled.csv")
_TOPIC_TEXTS = Path(__file__).with_name("demo_topic.txt")
_LABELLED_SET, _TOPIC_SET, _KEYWORD = "demo-samples", "demo-春运", "春运"


def run_demo(workspace: Workspace, choice: Choice, language: str | None) -> Outcome:
    if team_server():
        raise InputError(
            "The demo would add its model to your team's registry. Unset MLFLOW_TRACKING_URI."
        )
    stored = {row["dataset"] for row in dataset_summaries(Warehouse(workspace))}
    if not stored <= {_LABELLED_SET, _TOPIC_SET}:
        raise InputError(
            f"{workspace.home} holds your own data, and the demo's samples would mix with it. "
            "Give --home another folder."
        )
    log.info("The demo's comments are model-written and model-labelled, not real posts.")
    texts = _TOPIC_TEXTS.read_text(encoding="utf-8").splitlines()
    with stand_in(texts, keyword=_KEYWORD) as url:
        request = Request(
            files=[str(_LABELLED)],
            importing=ImportOptions(dataset=_LABELLED_SET),
            topics=[Topic(keyword=_KEYWORD, dataset=_TOPIC_SET, base_url=url)],
            choice=choice,
            language=language,
        )
        return launch_run(workspace, request)


def next_steps(home: Path) -> list[str]:
    at = f'--home "{home}"'
    return [
        "These scores come from a few hundred model-labelled samples. What to try next:",
        f'  weibo-mood predict {at} "排了三个小时的队，结果告诉我卖完了"',
        f"  weibo-mood models show {at}",
        f'  weibo-mood sql {at} "SELECT mood, count(*) FROM predictions GROUP BY mood"',
        f"  weibo-mood up {at}      (the Prefect and MLflow UIs)",
        "  weibo-mood run your-labelled-file.csv      (a model of your own)",
    ]
